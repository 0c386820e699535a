//! One setup's buffers, bound for every kernel, and the recording of dispatches on them.

use std::collections::HashMap;
use std::ops::Range;

use super::kernels::{Access, Buffer, Kernel, SHADERS};
use super::layout::{Call, GROUP_SIZE, Layout};
use super::program::Dispatch;
use super::{Gpu, NUMBER_BYTES, create_buffer};
use crate::backend::Setup;
use crate::data::Inputs;

/// The most workgroups along one dimension, under WebGPU's default limits.
const MOST_GROUPS: u32 = 65_535;

pub struct Buffers<'a> {
    gpu: &'a Gpu,
    storage: HashMap<Buffer, wgpu::Buffer>,
    call: wgpu::Buffer,
    uniforms: wgpu::BindGroup,
    /// By kernel: its group 1 for training, and for evaluation, where the mean of the iterates may stand in.
    groups: Vec<[wgpu::BindGroup; 2]>,
}

impl<'a> Buffers<'a> {
    /// Creates the buffers, and uploads the shape and the data.
    pub fn new(gpu: &'a Gpu, setup: &Setup, layout: &Layout) -> Self {
        let create =
            |&(name, size): &(Buffer, u64)| (name, create_buffer(&gpu.device, size, wgpu::BufferUsages::STORAGE));
        let storage: HashMap<Buffer, wgpu::Buffer> = layout.buffer_bytes.iter().map(create).collect();
        let data = &setup.data;
        for (index, page) in data.stored().chunks(layout.shape.page_rows as usize * data.stored_row_bytes()).enumerate()
        {
            // Uploads come in whole words.
            let (words, tail) = page.split_at(page.len() / 4 * 4);
            gpu.upload(&storage[&Buffer::Page(index)], 0, words);
            if !tail.is_empty() {
                gpu.upload(&storage[&Buffer::Page(index)], words.len() as u64, &[tail, &[0; 3]].concat()[..4]);
            }
        }
        if let Inputs::Bytes { offset, factor, .. } = &data.inputs {
            let scaling: Vec<[f32; 2]> = offset.iter().zip(factor).map(|(offset, factor)| [*offset, *factor]).collect();
            gpu.upload(&storage[&Buffer::Scaling], 0, &scaling);
        }

        let shape_bytes = layout.shape_uniform();
        let shape = create_buffer(&gpu.device, shape_bytes.len() as u64, wgpu::BufferUsages::UNIFORM);
        gpu.upload(&shape, 0, &shape_bytes);
        let call = create_buffer(&gpu.device, size_of::<Call>() as u64, wgpu::BufferUsages::UNIFORM);
        let number = wgpu::BufferBinding { buffer: &gpu.numbers, offset: 0, size: wgpu::BufferSize::new(16) };
        let uniforms = [shape.as_entire_buffer_binding(), call.as_entire_buffer_binding(), number.clone(), number];
        let uniforms = bind_group(gpu, &gpu.uniforms, uniforms.into_iter());

        let groups = SHADERS.iter().zip(&gpu.pipelines).map(|(shader, (_, own))| {
            [false, setup.averaged && shader.kernel != Kernel::Average].map(|reads_mean| {
                let binding = |access: &Access| match *access {
                    Access::Read(Buffer::Weights) if reads_mean => {
                        storage[&Buffer::Reported].as_entire_buffer_binding()
                    }
                    Access::Read(name) | Access::Write(name) => storage[&name].as_entire_buffer_binding(),
                };
                bind_group(gpu, own, shader.bindings.iter().map(binding))
            })
        });
        Self { gpu, groups: groups.collect(), storage, call, uniforms }
    }

    pub fn get(&self, name: Buffer) -> &wgpu::Buffer {
        &self.storage[&name]
    }

    /// Uploads `call`, and records each list of dispatches once for each of its ticks.
    pub fn record(&self, call: Call, lists: &[(Range<u32>, &[Dispatch])]) -> wgpu::CommandEncoder {
        self.gpu.upload(&self.call, 0, &[call]);
        let mut encoder = self.gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (ticks, dispatches) in lists {
            for (tick, dispatch) in
                ticks.clone().flat_map(|tick| dispatches.iter().map(move |dispatch| (tick, dispatch)))
            {
                pass.set_pipeline(&self.gpu.pipelines[dispatch.kernel as usize].0);
                pass.set_bind_group(0, &self.uniforms, &[tick * NUMBER_BYTES, dispatch.layer * NUMBER_BYTES]);
                pass.set_bind_group(
                    1,
                    &self.groups[dispatch.kernel as usize][usize::from(call.table != Call::TRAINING)],
                    &[],
                );
                let groups = dispatch.invocations.div_ceil(GROUP_SIZE);
                let high = groups.div_ceil(MOST_GROUPS);
                pass.dispatch_workgroups(groups.div_ceil(high), high, 1);
                self.gpu.count(|counts| counts.dispatches += 1);
            }
        }
        drop(pass);
        encoder
    }
}

/// Browsers would otherwise hold the memory until their next garbage collection.
impl Drop for Buffers<'_> {
    fn drop(&mut self) {
        self.storage.values().for_each(wgpu::Buffer::destroy);
    }
}

fn bind_group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    bindings: impl Iterator<Item = wgpu::BufferBinding<'a>>,
) -> wgpu::BindGroup {
    let entry = |(buffer, binding)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
    let entries: Vec<_> = bindings.zip(0..).map(entry).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
