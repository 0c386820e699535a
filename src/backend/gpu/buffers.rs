//! One setup's buffers, bound for every kernel, and the recording of dispatches on them.

use std::collections::HashMap;
use std::ops::Range;

use super::kernels::{Access, Buffer, Kernel, SHADERS};
use super::layout::{Call, GROUP_SIZE, Layout};
use super::program::Dispatch;
use super::{Gpu, NUMBER_BYTES, create_buffer};
use crate::backend::Setup;
use crate::data::Scaling;

/// The most workgroups along one dimension, under WebGPU's default limits.
const MOST_GROUPS: u32 = 65_535;

pub struct Buffers<'a> {
    gpu: &'a Gpu,
    storage: HashMap<Buffer, wgpu::Buffer>,
    call: wgpu::Buffer,
    uniforms: wgpu::BindGroup,
    /// Group 1, by kernel, by stage, and by whether the mean of the iterates stands in for the weights.
    groups: HashMap<(Kernel, u32, bool), wgpu::BindGroup>,
    averaged: bool,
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
            gpu.upload_bytes(&storage[&Buffer::Page(index)], page);
        }
        if let Some(Scaling { offset, factor }) = data.scaling() {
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

        Self { gpu, groups: HashMap::new(), averaged: setup.averaged, storage, call, uniforms }
    }

    pub fn get(&self, name: Buffer) -> &wgpu::Buffer {
        &self.storage[&name]
    }

    /// Uploads `call`, and records each list of dispatches once for each of its ticks. Returns the last piece of that,
    /// and how many it has submitted before it.
    pub fn record(
        &mut self,
        layout: &Layout,
        call: Call,
        lists: &[(Range<u32>, &[Dispatch])],
    ) -> (wgpu::CommandEncoder, u32) {
        let (gpu, mut pieces) = (self.gpu, 0);
        gpu.upload(&self.call, 0, &[call]);
        let lists: Vec<_> = lists.iter().map(|(ticks, list)| (ticks, self.bind(layout, call, list))).collect();
        let mut all = lists
            .iter()
            .flat_map(|(ticks, list)| (*ticks).clone().flat_map(move |tick| list.iter().map(move |one| (tick, one))))
            .peekable();
        loop {
            let (mut encoder, mut multiplications) = (gpu.encoder(), 0);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            while let Some((tick, bound)) = all.next_if(|_| multiplications < gpu.most_multiplications) {
                self.dispatch(&mut pass, tick, bound);
                multiplications += bound.0.multiplications;
            }
            if all.peek().is_none() {
                drop(pass);
                return (encoder, pieces);
            }
            let count = self.bind(
                layout,
                call,
                &[Dispatch { kernel: Kernel::Count, layer: 0, invocations: 1, multiplications: 0 }],
            );
            self.dispatch(&mut pass, 0, &count[0]);
            drop(pass);
            gpu.count(|counts| counts.submissions += 1);
            gpu.queue.submit([encoder.finish()]);
            pieces += 1;
        }
    }

    fn dispatch(&self, pass: &mut wgpu::ComputePass, tick: u32, (dispatch, own): &(Dispatch, wgpu::BindGroup)) {
        pass.set_pipeline(&self.gpu.pipeline(dispatch.kernel).0);
        pass.set_bind_group(0, &self.uniforms, &[tick * NUMBER_BYTES, dispatch.layer * NUMBER_BYTES]);
        pass.set_bind_group(1, own, &[]);
        let groups = dispatch.invocations.div_ceil(GROUP_SIZE);
        let high = groups.div_ceil(MOST_GROUPS);
        pass.dispatch_workgroups(groups.div_ceil(high), high, 1);
        self.gpu.count(|counts| counts.dispatches += 1);
    }

    /// Each dispatch with its group 1.
    fn bind(&mut self, layout: &Layout, call: Call, list: &[Dispatch]) -> Vec<(Dispatch, wgpu::BindGroup)> {
        let Self { gpu, storage, groups, averaged, .. } = self;
        let with_group = |dispatch: &Dispatch| {
            let Dispatch { kernel, layer, .. } = *dispatch;
            let reads_mean = *averaged && call.table != Call::TRAINING && kernel != Kernel::Average;
            let binding = |access: &Access| {
                let name = match (*access, &layout.stages) {
                    (Access::Read(Buffer::Weights), _) if reads_mean => Buffer::Reported,
                    (Access::Read(Buffer::Own(role)) | Access::Write(Buffer::Own(role)), Some(stages)) => {
                        stages.buffer(layer as usize, role)
                    }
                    (Access::Read(name) | Access::Write(name), _) => name,
                };
                storage[&name].as_entire_buffer_binding()
            };
            let new =
                || bind_group(gpu, &gpu.pipeline(kernel).1, SHADERS[kernel as usize].bindings.iter().map(binding));
            (*dispatch, groups.entry((kernel, layer, reads_mean)).or_insert_with(new).clone())
        };
        list.iter().map(with_group).collect()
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
