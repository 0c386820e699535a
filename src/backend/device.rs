//! Lists the devices, and opens the one that was asked for.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::cpu::Cpu;
use super::gpu::{self, Gpu, GpuCounts, KernelTime};
use super::peak::Peak;
use super::seat::Seat;
use crate::error::{Error, Result, bad_input, require, some_of};
use crate::limits;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceChoice {
    /// A hardware GPU, or else the CPU.
    #[default]
    Auto,
    /// Any GPU, even a software one.
    Gpu,
    Cpu,
    /// The id or the name of one of [`Device::list`].
    Entry(String),
}

impl FromStr for DeviceChoice {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "auto" => Self::Auto,
            "gpu" => Self::Gpu,
            "cpu" => Self::Cpu,
            entry => Self::Entry(entry.into()),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceKind {
    Cpu,
    Gpu,
    /// A driver that runs shaders on the CPU: right, but far slower than the CPU backend.
    SoftwareGpu,
}

impl DeviceKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::SoftwareGpu => "software GPU",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// `cpu`, `gpu:0`, `gpu:1`, …
    pub id: String,
    pub kind: DeviceKind,
    pub name: String,
}

impl DeviceInfo {
    /// The part of a name that decides how it rounds. After a comma come threads and ranks, which change nothing.
    pub(crate) fn make(name: &str) -> &str {
        name.split(',').next().unwrap_or_default()
    }
}

impl std::fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.kind.word(), self.name)
    }
}

/// What a sweep trains on. One can serve many sweeps, in turn.
pub struct Device {
    pub(crate) cpu: Cpu,
    pub(crate) gpu: Option<Gpu>,
    /// Whether the CPU may take a sweep that the GPU has no room for.
    pub(crate) is_auto: bool,
    /// Why a GPU that is present is not used, or may be the wrong one.
    pub(crate) note: Option<String>,
}

impl Device {
    pub(crate) fn one_thread() -> Self {
        Self { cpu: Cpu::new(Some(1)), gpu: None, is_auto: false, note: None }
    }
    /// The GPUs, best first, and then the CPU.
    pub async fn list() -> Vec<DeviceInfo> {
        gpu::adapters().await.into_iter().map(|(info, _)| info).chain([Cpu::new(None).info()]).collect()
    }

    /// Without `threads`, the CPU backend uses all cores.
    pub async fn open(choice: &DeviceChoice, threads: Option<usize>) -> Result<Self> {
        Self::open_with(choice, threads, None, None).await
    }

    /// For one of several processes on a machine. Unless `choice` names a GPU, the seat decides which it takes.
    pub async fn open_at(seat: &Seat, choice: &DeviceChoice, threads: Option<usize>) -> Result<Self> {
        Self::open_with(choice, threads, None, Some(seat)).await
    }

    /// The best GPU under WebGPU's default limits, with no buffer over `buffer_bytes`: the least that a browser gives.
    pub async fn open_limited_gpu(buffer_bytes: u64) -> Result<Self> {
        Self::open_with(&DeviceChoice::Gpu, None, Some(buffer_bytes), None).await
    }

    async fn open_with(
        choice: &DeviceChoice,
        threads: Option<usize>,
        buffer_bytes: Option<u64>,
        seat: Option<&Seat>,
    ) -> Result<Self> {
        let most = limits::THREADS;
        require!(threads.is_none_or(|threads| (1..=most).contains(&threads)), "`--threads` must be from 1 to {most}");
        let mut device = Self { cpu: Cpu::new(threads), gpu: None, is_auto: *choice == DeviceChoice::Auto, note: None };
        if *choice == DeviceChoice::Cpu {
            return Ok(device);
        }
        let adapters = gpu::adapters().await;
        let chosen = match choice {
            DeviceChoice::Entry(entry) => {
                let ids = some_of(["auto", "gpu", "cpu"].into_iter().chain(adapters.iter().map(|(info, _)| &*info.id)));
                let found = adapters.iter().find(|(info, _)| info.id == *entry || info.name == *entry);
                Some(found.ok_or_else(|| bad_input!("no device is called `{entry}`; the devices are {ids}"))?)
            }
            DeviceChoice::Gpu => Some(adapters.first().ok_or_else(|| {
                Error::Failure("no GPU was found, not even a software one; choose the device `cpu`".into())
            })?),
            _ => adapters.iter().find(|(info, _)| info.kind == DeviceKind::Gpu),
        };
        let seat = seat.filter(|_| !matches!(choice, DeviceChoice::Entry(_)));
        if let Some(best) = chosen {
            let ((info, adapter), note) = seat.map_or((best, None), |seat| seat.among_the_like(best, &adapters));
            match Gpu::open(info.clone(), adapter, buffer_bytes).await {
                Ok(gpu) => (device.gpu, device.note) = (Some(gpu), note),
                Err(error) if device.is_auto => device.note = Some(format!("Training on the CPU, because {error}.")),
                Err(error) => return Err(error),
            }
        }
        Ok(device)
    }

    /// The GPU if it has one.
    pub fn info(&self) -> DeviceInfo {
        self.gpu.as_ref().map_or_else(|| self.cpu.info(), |gpu| gpu.info.clone())
    }

    /// Tells a GPU from the others of its machine.
    pub fn address(&self) -> Option<String> {
        self.gpu.as_ref().map(Gpu::address)
    }

    /// Takes a second or two to measure.
    pub async fn peak(&self) -> Result<Peak> {
        match &self.gpu {
            Some(gpu) => gpu.peak().await,
            None => self.cpu.peak().await,
        }
    }

    /// Times the first 2,048 dispatches of `work`, and gives the slowest kernel first.
    /// It does nothing unless the device is a GPU with timestamp queries.
    pub async fn time_kernels(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<KernelTime>> {
        let Some(gpu) = self.gpu.as_ref().filter(|gpu| gpu.start_timing()) else { return Ok(Vec::new()) };
        let worked = work();
        let times = gpu.finish_timing().await;
        worked.and(times)
    }

    /// The work given to the GPU since it was opened.
    pub fn gpu_counts(&self) -> Option<GpuCounts> {
        self.gpu.as_ref().map(Gpu::counts)
    }
}
