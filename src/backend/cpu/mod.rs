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

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::backend::Device;
    use crate::experiment::Preset;
    use crate::results::Metric;

    /// The other tests see only the widest instruction set, and each has tiles of its own.
    #[test]
    fn narrower_instruction_sets_agree_with_the_widest() {
        let mut experiment = Preset::named("quickstart").unwrap().experiment();
        let keys =
            ["train.steps=20", "sweep.seeds=1", "train.momentum=0.9", "train.momentum_steps=9", "data.test_size=99"];
        let shapes = [
            "model.activation=gelu",
            "sweep.hidden=[[], [3], [65, 17]]",
            "sweep.batch_size=[1, 13]",
            "sweep.radius=['none', 3]",
        ];
        keys.iter().chain(&shapes).for_each(|assignment| experiment.apply(assignment).unwrap());
        let losses = |level| {
            let device = Device { cpu: Cpu { level, threads: 1 }, gpu: None, is_auto: false, note: None };
            let results = crate::run(&experiment, &device).unwrap();
            (0..12).map(|run| results.value(run, Metric::TestLoss).unwrap()).collect::<Vec<_>>()
        };
        let (widest, expected) = (Level::new(), losses(Level::new()));
        let levels =
            [widest.as_avx2().map(Level::Avx2), widest.as_sse4_2().map(Level::Sse4_2), Some(Level::baseline())];
        for level in levels.into_iter().flatten() {
            assert!(losses(level).iter().zip(&expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-5), "{level:?}");
        }
    }
}
