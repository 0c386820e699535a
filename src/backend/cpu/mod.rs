//! The CPU backend: SIMD kernels for the instruction set found at run time. Each thread has a trainer of its own.

mod batch;
mod batch_norm;
mod convolution;
mod indirect;
mod layout;
mod live;
mod loss;
mod math;
mod network;
mod peak;
mod planes;
mod pooling;
mod products;
mod trainer;
mod trunk;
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

    /// The widest first.
    #[cfg(test)]
    pub fn with_each_instruction_set() -> Vec<Self> {
        let widest = Level::new();
        #[cfg(target_arch = "x86_64")]
        let narrower =
            [widest.as_avx2().map(Level::Avx2), widest.as_sse4_2().map(Level::Sse4_2), Some(Level::baseline())];
        #[cfg(not(target_arch = "x86_64"))]
        let narrower = [Some(Level::baseline())];
        [widest].into_iter().chain(narrower.into_iter().flatten()).map(|level| Self { level, threads: 1 }).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Course, Device, Slot, State, Trainer};
    use crate::experiment::Preset;
    use crate::results::Metric;
    use crate::sweep::Plan;

    /// Some pixels are seldom lit, and some units die, so nothing holds up their velocities and their weights.
    #[test]
    fn nothing_decays_into_the_slow_denormal_numbers() {
        for keys in [["train.momentum=0.5", "train.weight_decay=0"], ["train.momentum=0", "train.weight_decay=5"]] {
            let mut experiment = Preset::named("quickstart").unwrap().experiment();
            let common = ["train.momentum_steps=1500", "train.step_size=0.1", "train.batch_size=1"];
            keys.iter().chain(&common).for_each(|assignment| experiment.apply(assignment).unwrap());
            let plan = Plan::new(&experiment, None).unwrap();
            let ((_, context, start, schedule), slot) = (plan.first_run(), Slot { index: 0, context: 0 });
            let (mut trainer, mut least) = (Cpu::new(Some(1)).trainer(plan.first_run().0), f32::MAX);
            trainer.load(slot, &start);
            trainer.set_contexts(&[context.into()]);
            for step in 0..1000 {
                let course = Course { slot, schedule, end: 1500, leaves_velocity: false };
                assert_eq!(pollster::block_on(trainer.advance(&[course], step, step + 1)).unwrap().diverged_at, [None]);
                let State { weights, velocity, .. } = pollster::block_on(trainer.read(slot, step + 1, true)).unwrap();
                least =
                    weights.iter().chain(&velocity).filter(|x| **x != 0.0).fold(least, |least, x| least.min(x.abs()));
            }
            assert!((f32::MIN_POSITIVE..1e-29).contains(&least), "{keys:?}: {least:e}");
        }
    }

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
        let losses = |cpu| {
            let device = Device { cpu, gpu: None, is_auto: false, note: None };
            let results = crate::run(&experiment, &device).unwrap();
            (0..12).map(|run| results.value(run, Metric::TestLoss).unwrap()).collect::<Vec<_>>()
        };
        let expected = losses(Cpu::new(Some(1)));
        for cpu in Cpu::with_each_instruction_set().into_iter().skip(1) {
            assert!(losses(cpu).iter().zip(&expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-5), "{}", cpu.info());
        }
    }
}
