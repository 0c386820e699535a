//! Times each dispatch with timestamp queries.

use serde::Serialize;

use super::kernels::{Kernel, SHADERS};
use super::{Gpu, create_buffer};
use crate::error::Result;

/// Each takes two queries, of the 4,096 that a set may have.
const MOST_DISPATCHES: u32 = 2048;

#[derive(Clone, Debug, Serialize)]
pub struct KernelTime {
    pub kernel: &'static str,
    pub dispatches: u32,
    /// Of all those dispatches.
    pub seconds: f64,
}

pub struct Timer {
    queries: wgpu::QuerySet,
    kernels: Vec<Kernel>,
}

impl Timer {
    /// The set and the first of two queries in it, unless it is full.
    pub fn next(&mut self, kernel: Kernel) -> Option<(wgpu::QuerySet, u32)> {
        let timed = Some(self.kernels.len() as u32).filter(|timed| *timed < MOST_DISPATCHES)?;
        self.kernels.push(kernel);
        Some((self.queries.clone(), 2 * timed))
    }
}

impl Gpu {
    /// Starts to time the coming dispatches, if the device can.
    pub fn start_timing(&self) -> bool {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * MOST_DISPATCHES };
        let can = self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        self.timer
            .replace(can.then(|| Timer { queries: self.device.create_query_set(&descriptor), kernels: Vec::new() }));
        can
    }

    /// The slowest kernel comes first.
    pub async fn finish_timing(&self) -> Result<Vec<KernelTime>> {
        let Some(Timer { queries, kernels }) = self.timer.take().filter(|timer| !timer.kernels.is_empty()) else {
            return Ok(Vec::new());
        };
        let (size, mut encoder) = (16 * kernels.len() as u64, self.encoder());
        let resolved = create_buffer(&self.device, size, wgpu::BufferUsages::QUERY_RESOLVE);
        encoder.resolve_query_set(&queries, 0..2 * kernels.len() as u32, &resolved, 0);
        let stamps: Vec<[u64; 2]> =
            bytemuck::pod_collect_to_vec(&self.submit(encoder, &[(&resolved, 0, size)]).await?[0]);

        let mut times: Vec<_> =
            SHADERS.iter().map(|shader| KernelTime { kernel: shader.name, dispatches: 0, seconds: 0.0 }).collect();
        for (kernel, [start, end]) in kernels.into_iter().zip(stamps) {
            let time = &mut times[kernel as usize];
            time.dispatches += 1;
            time.seconds += end.saturating_sub(start) as f64 * f64::from(self.queue.get_timestamp_period()) / 1e9;
        }
        times.retain(|time| time.dispatches > 0);
        times.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(times)
    }
}
