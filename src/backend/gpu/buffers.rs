//! One setup's buffers, bound for every kernel, and the recording of dispatches on them.

use std::collections::HashMap;

use super::kernels::{Access, Buffer, Kernel};
use super::layout::{Call, Layout};
use super::pipelines::Pipeline;
use super::program::{Dispatch, Program};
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
    /// A pipeline and its group 1, by kernel, by layer or stage, and by whether it is for training or an evaluation.
    bound: HashMap<(Kernel, u32, bool), (wgpu::ComputePipeline, wgpu::BindGroup)>,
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
        let uniforms = bind_group(gpu, &gpu.pipelines.uniforms, uniforms.into_iter());

        Self { gpu, bound: HashMap::new(), averaged: setup.averaged, storage, call, uniforms }
    }

    pub fn get(&self, name: Buffer) -> &wgpu::Buffer {
        &self.storage[&name]
    }

    pub fn set_call(&self, call: Call) {
        self.gpu.upload(&self.call, 0, &[call]);
    }

    pub fn record(&mut self, program: Program, dispatches: &[Dispatch]) -> wgpu::CommandEncoder {
        let (mut encoder, mut rest) = (self.gpu.encoder(), dispatches);
        // Only a whole pass can be timed everywhere, so a dispatch that is timed has its own.
        while let [first, ..] = rest {
            let timer = self.gpu.timer.borrow_mut().as_mut().and_then(|timer| timer.next(first.kernel));
            let timestamp_writes = timer.as_ref().map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(*first),
                end_of_pass_write_index: Some(first + 1),
            });
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            let (own, later) = rest.split_at(if timer.is_some() { 1 } else { rest.len() });
            for dispatch @ Dispatch { tick, argument, groups, .. } in own {
                let (pipeline, bindings) = self.bound(program, dispatch);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(1, bindings, &[]);
                pass.set_bind_group(0, &self.uniforms, &[tick * NUMBER_BYTES, argument * NUMBER_BYTES]);
                let high = groups.div_ceil(MOST_GROUPS);
                pass.dispatch_workgroups(groups.div_ceil(high), high, 1);
            }
            rest = later;
        }
        encoder
    }

    /// A dispatch's pipeline, and its group 1.
    fn bound(&mut self, program: Program, dispatch: &Dispatch) -> &(wgpu::ComputePipeline, wgpu::BindGroup) {
        let (Self { gpu, storage, bound, averaged, .. }, kernel) = (self, dispatch.kernel);
        // Other kernels' arguments may count ticks.
        let has_place = kernel.is_for_trunks() || matches!(kernel, Kernel::Product | Kernel::ProductBack);
        let place = if has_place { dispatch.argument } else { 0 };
        let is_training = program.call.table == Call::TRAINING;
        let reads_mean = *averaged && !is_training && kernel != Kernel::Average;
        let binding = |access: &Access| {
            let name = match (*access, &program.layout.stages) {
                (Access::Read(Buffer::Weights), _) if reads_mean => Buffer::Reported,
                (Access::Read(Buffer::Own(role)) | Access::Write(Buffer::Own(role)), Some(stages)) => {
                    stages.buffer(place as usize, role)
                }
                (Access::Read(name) | Access::Write(name), _) => name,
            };
            storage[&name].as_entire_buffer_binding()
        };
        bound.entry((kernel, place, is_training)).or_insert_with(|| {
            let Pipeline { pipeline, bindings } = gpu.pipelines.get(program.variant(kernel, place));
            (pipeline, bind_group(gpu, &bindings, kernel.shader().bindings.iter().map(binding)))
        })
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
