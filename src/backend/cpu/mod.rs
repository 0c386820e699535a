//! The CPU backend: SIMD kernels for the instruction set found at run time. Each thread has a trainer of its own.

mod layout;
mod loss;
mod math;
mod network;
mod products;
mod trainer;
mod update;

use std::sync::Arc;

use fearless_simd::Level;

pub(crate) use self::trainer::CpuTrainer;
use super::{DeviceInfo, DeviceKind, Setup};

#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    level: Level,
    pub threads: usize,
}

impl Cpu {
    pub fn new(threads: Option<usize>) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self { level: Level::new(), threads: threads.unwrap_or_else(cores) }
    }

    pub fn info(&self) -> DeviceInfo {
        let level = format!("{:?}", self.level);
        let instructions = level.split('(').next().unwrap_or_default().to_uppercase();
        let name = format!("{instructions}, {} thread{}", self.threads, if self.threads == 1 { "" } else { "s" });
        DeviceInfo { id: "cpu".into(), kind: DeviceKind::Cpu, name }
    }

    pub fn trainer(&self, setup: &Arc<Setup>) -> CpuTrainer {
        CpuTrainer::new(self.level, setup.clone())
    }
}
