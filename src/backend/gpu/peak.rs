//! Measures what a GPU can do at most.

use super::kernels::PEAK_SHADERS;
use super::pipelines::compile;
use super::{Gpu, create_buffer};
use crate::backend::peak::{MEMORY_BYTES, Peak, best_rate};
use crate::error::Result;

/// What a workgroup of each shader does.
const GROUP_OPERATIONS: f64 = 256.0 * 256.0 * 128.0 * 2.0;
const GROUP_BYTES: u64 = 1024 * 16;

impl Gpu {
    pub async fn peak(&self) -> Result<Peak> {
        let buffer = create_buffer(&self.device, MEMORY_BYTES.min(self.most_buffer_bytes), wgpu::BufferUsages::STORAGE);
        let [arithmetic, memory] = PEAK_SHADERS.map(|shader| compile(&self.device, shader, None));
        let most_groups = buffer.size() / GROUP_BYTES;
        let dispatch = async |pipeline: &wgpu::ComputePipeline, groups: u64| {
            let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
            let layout = &pipeline.get_bind_group_layout(0);
            let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
            let mut encoder = self.encoder();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            for first in (0..groups).step_by(most_groups as usize) {
                pass.dispatch_workgroups(most_groups.min(groups - first) as u32, 1, 1);
            }
            drop(pass);
            self.submit(encoder, &[(&buffer, 0, 4)]).await.map(drop)
        };
        let operations = best_rate(async |groups| dispatch(&arithmetic, groups).await).await? * GROUP_OPERATIONS;
        let passes = best_rate(async |passes| dispatch(&memory, passes * most_groups).await).await?;
        Ok(Peak { operations, bytes: passes * 2.0 * (most_groups * GROUP_BYTES) as f64 })
    }
}
