//! The GPU backend, and the only code that touches wgpu's compute side. It opens a device of its own.

mod buffers;
mod call;
mod cost;
mod kernels;
mod layout;
mod needs;
mod pacer;
mod peak;
mod pipelines;
mod program;
mod stages;
mod style;
mod tiling;
mod timer;
mod trainer;
mod trunk_program;
mod variants;
mod whole;

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use self::cost::Cost;
use self::layout::{Layout, MOST_TICKS};
use self::pipelines::Pipelines;
pub use self::timer::KernelTime;
use self::timer::Timer;
use self::trainer::GpuTrainer;
pub use self::variants::shader_sources;
use super::{DeviceInfo, DeviceKind, Room, Setup};
use crate::error::{Error, Result, require};

/// The alignment that dynamic offsets may always have.
const NUMBER_BYTES: u32 = 256;
/// Keeps every offset within the shaders' 32 bits.
const MOST_BUFFER_BYTES: u64 = 1 << 30;
/// More would leave room for few workgroups at a time.
const MOST_WORKGROUP_BYTES: u32 = 48 << 10;
/// Older versions of the lavapipe driver silently end an invocation's loops after 65,535 iterations in all.
const MOST_LOOPS: u32 = 60_000;

/// Work given to a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounts {
    /// Of training, with all runs that take one together counted once.
    pub steps: u64,
    pub dispatches: u64,
    pub submissions: u64,
    pub uploads: u64,
    pub readbacks: u64,
    /// Counted from the shapes of the dispatches.
    pub multiplications: u64,
    pub bytes: u64,
}

impl GpuCounts {
    fn add_dispatch(&mut self, cost: Cost) {
        self.dispatches += 1;
        self.multiplications += cost.multiplications;
        self.bytes += cost.bytes;
    }
}

/// A submission, and the news that it has ended.
struct Sent(wgpu::SubmissionIndex, futures_channel::oneshot::Receiver<()>);

/// The adapters that can run compute shaders, best first.
pub(super) async fn adapters() -> Vec<(DeviceInfo, wgpu::Adapter)> {
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut adapters = if cfg!(target_arch = "wasm32") {
        // A browser offers one adapter, and by default the one that saves power.
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        instance.request_adapter(&options).await.into_iter().collect()
    } else {
        instance.enumerate_adapters(wgpu::Backends::PRIMARY).await
    };
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    let describe = |(index, adapter): (usize, wgpu::Adapter)| {
        let info = adapter.get_info();
        let kind = if info.device_type == wgpu::DeviceType::Cpu { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu };
        let interface =
            if info.backend == wgpu::Backend::BrowserWebGpu { "WebGPU".into() } else { format!("{:?}", info.backend) };
        let name = if info.name.is_empty() { interface } else { format!("{}, {interface}", info.name) };
        (DeviceInfo { id: format!("gpu:{index}"), kind, name }, adapter)
    };
    adapters.into_iter().enumerate().map(describe).collect()
}

pub(crate) struct Gpu {
    pub info: DeviceInfo,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    /// From 0 up to the most ticks, a dynamic offset apart.
    numbers: wgpu::Buffer,
    most_buffer_bytes: u64,
    timer: RefCell<Option<Timer>>,
    /// The first error that the device reported.
    fault: Arc<OnceLock<String>>,
    counts: Cell<GpuCounts>,
}

impl Gpu {
    /// With `buffer_bytes`, the device gets WebGPU's default limits and no larger buffers.
    pub(super) async fn open(info: DeviceInfo, adapter: &wgpu::Adapter, buffer_bytes: Option<u64>) -> Result<Self> {
        let mut required_limits = wgpu::Limits::defaults();
        if buffer_bytes.is_none() {
            let offered = adapter.limits();
            required_limits.max_buffer_size = offered.max_buffer_size.min(MOST_BUFFER_BYTES);
            required_limits.max_storage_buffer_binding_size =
                offered.max_storage_buffer_binding_size.min(required_limits.max_buffer_size);
            required_limits.max_compute_workgroup_storage_size =
                offered.max_compute_workgroup_storage_size.min(MOST_WORKGROUP_BYTES);
        }
        let most_buffer_bytes = required_limits.max_storage_buffer_binding_size.min(buffer_bytes.unwrap_or(u64::MAX));
        let required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("training"),
            required_features,
            required_limits,
            ..Default::default()
        };
        let opened = adapter.request_device(&descriptor).await;
        let (device, queue) = opened.map_err(|error| Error::Failure(format!("{} did not open: {error}", info.name)))?;

        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(format!("it was lost ({message})"))));

        let pipelines = Pipelines::new(&device);
        let numbers = create_buffer(&device, ((MOST_TICKS + 1) * NUMBER_BYTES).into(), wgpu::BufferUsages::UNIFORM);
        let gpu = Self {
            timer: RefCell::default(),
            info,
            device,
            queue,
            pipelines,
            numbers,
            most_buffer_bytes: most_buffer_bytes / layout::BLOCK_BYTES * layout::BLOCK_BYTES,
            fault,
            counts: Cell::default(),
        };
        let numbers: Vec<u32> = (0..=MOST_TICKS).flat_map(|number| [number; NUMBER_BYTES as usize / 4]).collect();
        gpu.upload(&gpu.numbers, 0, &numbers);
        gpu.round_trip().await?;
        Ok(gpu)
    }

    /// Compiles a setup's main kernels, so that a driver that cannot is noticed while another device can still be chosen.
    pub async fn prepare(&self, setup: &Setup) -> Result<()> {
        self.pipelines.compile_all(self.layout(setup)?.main_variants(setup.share_size() as u32));
        self.round_trip().await
    }

    /// Brings out any fault in the work so far.
    async fn round_trip(&self) -> Result<()> {
        self.submit(self.encoder(), &[(&self.numbers, 0, 4)]).await.map(drop)
    }

    /// A process that is kept from some GPUs numbers the rest from 0, so the bus tells more than the id.
    pub fn address(&self) -> String {
        format!("{} {}", self.info.id, self.device.adapter_info().device_pci_bus_id)
    }

    pub fn counts(&self) -> GpuCounts {
        self.counts.get()
    }

    /// Fails if there is none for even one run.
    pub fn room(&self, setup: &Setup) -> Result<Room> {
        Ok(self.layout(setup)?.room)
    }

    pub fn trainer(&self, setup: &Arc<Setup>) -> Result<GpuTrainer<'_>> {
        Ok(GpuTrainer::new(self, setup.clone(), self.layout(setup)?))
    }

    fn layout(&self, setup: &Setup) -> Result<Layout> {
        let workgroup_bytes = self.device.limits().max_compute_workgroup_storage_size;
        let layout = Layout::new(setup, self.most_buffer_bytes, workgroup_bytes)?;
        require!(
            self.info.kind == DeviceKind::Gpu || layout.longest_loops() <= MOST_LOOPS,
            "a software GPU cannot be trusted with batches over {MOST_LOOPS} or with layers or images this large"
        );
        Ok(layout)
    }

    fn count(&self, add: impl FnOnce(&mut GpuCounts)) {
        let mut counts = self.counts.get();
        add(&mut counts);
        self.counts.set(counts);
    }

    fn upload<T: bytemuck::NoUninit>(&self, buffer: &wgpu::Buffer, offset: u64, values: &[T]) {
        self.count(|counts| counts.uploads += 1);
        self.queue.write_buffer(buffer, offset, bytemuck::cast_slice(values));
    }

    fn upload_bytes(&self, buffer: &wgpu::Buffer, bytes: &[u8]) {
        // Uploads come in whole words.
        let (words, tail) = bytes.split_at(bytes.len() / 4 * 4);
        self.upload(buffer, 0, words);
        if !tail.is_empty() {
            self.upload(buffer, words.len() as u64, &[tail, &[0; 3]].concat()[..4]);
        }
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn send(&self, encoder: wgpu::CommandEncoder) -> Sent {
        self.count(|counts| counts.submissions += 1);
        let (index, (sender, ended)) = (self.queue.submit([encoder.finish()]), futures_channel::oneshot::channel());
        self.queue.on_submitted_work_done(move || _ = sender.send(()));
        Sent(index, ended)
    }

    async fn wait_for(&self, Sent(index, ended): Sent) -> Result<()> {
        self.poll(index)?;
        ended.await.map_err(|error| self.failure(error))
    }

    /// Natively this waits, and a browser tells by itself.
    fn poll(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // wgpu panics if the device is lost during the wait.
        let waited = catch_unwind(AssertUnwindSafe(|| self.device.poll(wait)));
        waited.map_err(|_| self.failure("it was lost"))?.map(drop).map_err(|error| self.failure(error))
    }

    /// Submits the commands, and waits for the given (buffer, offset, length) ranges as they are afterwards.
    async fn submit(
        &self,
        mut encoder: wgpu::CommandEncoder,
        reads: &[(&wgpu::Buffer, u64, u64)],
    ) -> Result<Vec<Vec<u32>>> {
        let mut pending = Vec::new();
        for &(buffer, offset, size) in reads {
            let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
            let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, size);
            pending.push(staging);
        }
        self.count(|counts| counts.readbacks += reads.len() as u64);
        let Sent(submission, _) = self.send(encoder);
        self.check()?;

        let map = |staging: &wgpu::Buffer| {
            let (sender, mapped) = futures_channel::oneshot::channel();
            staging.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
            mapped
        };
        let mappings: Vec<_> = pending.iter().map(map).collect();
        if !reads.is_empty() {
            self.poll(submission)?;
        }
        let mut results = Vec::new();
        for (staging, mapped) in pending.iter().zip(mappings) {
            mapped.await.map_err(|error| self.failure(error))?.map_err(|error| self.failure(error))?;
            results.push(bytemuck::pod_collect_to_vec(
                &staging.get_mapped_range(..).map_err(|error| self.failure(error))?,
            ));
            staging.destroy();
        }
        self.check().map(|()| results)
    }

    fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(self.failure(fault)))
    }

    /// Prefers the device's own report to its consequences.
    fn failure(&self, consequence: impl std::fmt::Display) -> Error {
        let cause = self.fault.get().cloned().unwrap_or_else(|| consequence.to_string());
        Error::Failure(format!("the GPU ({}) failed: {}", self.info.name, cause.trim()))
    }
}

/// Sizes are rounded up to what any binding needs, so a buffer that is not used can be of size 0.
fn create_buffer(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let usage = usage | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
    let size = size.max(1).next_multiple_of(layout::BLOCK_BYTES);
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}
