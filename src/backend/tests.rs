//! Every kernel of a trunk, over seeded random shapes that no ResNet has: on the GPU, and with each instruction set.

use std::ops::ControlFlow;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::cpu::Cpu;
use super::{Context, Course, Device, Setup, Slot, State, Trainer};
use crate::data::{Dataset, ImageShape, Inputs, Parts, Rows, Set, Sizes, Split};
use crate::experiment::{Activation, Duration, ModelKind, Sampling, Schedule, Settings};
use crate::model::{Model, Op, StageKind, Trunk, Window, plain_trunk};
use crate::random::{Purpose, Stream, unit};

const CLASSES: usize = 3;

fn noise(count: usize, salt: u32) -> impl Iterator<Item = f32> {
    (0..count as u32).map(move |index| 2.0 * unit(Stream::new(salt, Purpose::Generated).at(index, 0)[0]) - 1.0)
}

/// A stem, perhaps a pool, and a block whose shortcut is the identity (0), a convolution (1) or a subsampling (2).
fn trunks() -> impl Strategy<Value = Trunk> {
    let window = || (select(vec![1, 3, 7]), 1..=3usize).prop_map(|(size, stride)| Window::new(size, stride));
    let image = (1..20usize, 1..20usize, select(vec![1, 2, 3, 5, 17]));
    let parts = (image, window(), any::<bool>(), window(), select(vec![1, 3]), 0..3usize, [1..=3usize, 1..=2usize]);
    parts.prop_map(|((height, width, channels), stem, pools, window, last, shortcut, widths)| {
        let (mut trunk, tanh) = (Trunk::new(ImageShape { height, width, channels }), Some(Activation::Tanh));
        let (narrow, wide) = (16 * widths[1], 16 * if shortcut == 0 { widths[1] } else { widths[0].max(widths[1]) });
        let mut input = trunk.convolve(0, Default::default(), (stem, narrow), tanh);
        if pools {
            input = trunk.push(StageKind::MaxPool, input, Window::new(3, 1 + widths[0] % 2), narrow);
        }
        let window = if shortcut == 0 { Window { stride: 1, ..window } } else { window };
        let residual = match shortcut {
            0 => input,
            1 => trunk.convolve(input, Default::default(), (Window { size: 1, ..window }, wide), None),
            _ => trunk.push(StageKind::Subsample, input, Window { size: 1, ..window }, wide),
        };
        let inner = trunk.convolve(input, Default::default(), (window, 16 * widths[0]), tanh);
        trunk.convolve(inner, Default::default(), (Window::new(last, 1), wide), tanh);
        trunk.add_residual(residual);
        trunk
    })
}

/// Two runs with starts of their own, on one batch. The test set ends in a short chunk.
struct Trial {
    setup: Arc<Setup>,
    context: Arc<Context>,
    schedule: Schedule,
    starts: [Vec<f32>; 2],
}

/// What a trainer found for each run: the test loss and the squared gradient norm at the start, and the state after a step.
type Found = Vec<(f64, f64, Vec<f32>)>;

impl Trial {
    fn new(trunk: Trunk, batch_size: usize, salt: u32) -> Self {
        let (image, rows) = (trunk.image, 2 * batch_size + 1);
        let (features, parts) =
            (image.pixels() * image.channels, Parts { train: batch_size, validation: 0, test: batch_size + 1 });
        let data = Dataset {
            features,
            image: Some(image),
            inputs: Inputs::Floats(noise(rows * features, salt).collect()),
            labels: (0..rows as u32).map(|row| row % CLASSES as u32).collect(),
            classes: vec![String::new(); CLASSES],
            parts,
            hash: [0; 32],
            account: Default::default(),
        };
        let settings =
            Settings { sampling: Sampling::InOrder, step_size: 1.0, steps: Duration::Steps(1), ..Settings::default() };
        let sizes = Sizes::new(&data, &settings).unwrap();
        let context = Context { split: Split::new(&data, sizes, &settings, 0), weight_decay: 0.0, radius: 0.0 };
        let ops = vec![Op::Dense { inputs: trunk.output().channels, outputs: CLASSES, bias: true }];
        let model = Model { kind: ModelKind::Resnet20, trunk: Some(trunk), ops };
        let start = |seed| {
            let nudged = model.initial_weights(seed).into_iter().zip(noise(model.values(), seed));
            nudged.map(|(own, nudge)| own + (0.3 * own + 0.05) * nudge).collect()
        };
        let starts = [salt, salt + 1].map(start);
        let setup = Setup {
            data: Arc::new(data),
            model,
            batch_size,
            replicas: 1,
            augments: false,
            projected: false,
            averaged: false,
            measures_gradient: true,
            // Only so that every trainer has room for two states.
            has_twins: true,
            most_runs: 1,
            most_trees: 1,
            split_entries: sizes.table_entries(1000),
        };
        Self {
            setup: setup.into(),
            context: context.into(),
            schedule: Schedule::new(&settings, batch_size).unwrap(),
            starts,
        }
    }

    async fn run(&self, mut trainer: impl Trainer) -> Found {
        let slots = [1, 0].map(|index| Slot { index, context: 0 });
        for (slot, weights) in slots.into_iter().zip(self.starts.clone()) {
            trainer.load(slot, &State { step: 0, weights, velocity: Vec::new(), lag: Vec::new(), twin: None });
        }
        trainer.set_contexts(std::slice::from_ref(&self.context));
        let scores = trainer
            .evaluate(&slots, 0, Rows { set: Set::Test, whole: true }, true, &mut async || ControlFlow::Continue(()))
            .await
            .unwrap();
        let courses = slots.map(|slot| Course { slot, schedule: &self.schedule, end: 1, leaves_velocity: false });
        assert_eq!(trainer.advance(&courses, 0, 1).await.unwrap().diverged_at, [None, None]);
        let mut found = Vec::new();
        for (slot, score) in slots.into_iter().zip(scores) {
            let (loss, end) =
                (score.loss / (self.setup.batch_size + 1) as f64, trainer.read(slot, 1, false).await.unwrap());
            found.push((loss, score.squared_norms.unwrap().0, end.weights));
        }
        found
    }

    fn plain(&self, weights: &[f64], is_training: bool) -> (f64, Vec<f64>) {
        let Setup { data, model, batch_size, .. } = &*self.setup;
        let Inputs::Floats(all) = &data.inputs else { unreachable!() };
        let rows = if is_training { 0..*batch_size } else { *batch_size..data.labels.len() };
        let images = widened(&all[rows.start * data.features..rows.end * data.features]);
        plain_trunk::loss(model, weights, &images, &data.labels[rows], is_training)
    }

    /// A step of size 1 gives the gradient. Each tensor's is compared with finite differences, along a random direction.
    fn check(&self, run: usize, all: &[(String, Found)]) {
        let (model, start) = (&self.setup.model, widened(&self.starts[run]));
        let (test_loss, statistics) = (self.plain(&start, false).0, self.plain(&start, true).1);
        for (name, (loss, squared_norm, end)) in all.iter().map(|(name, found)| (name, &found[run])) {
            assert!((loss / test_loss - 1.0).abs() < 1e-5, "{name}: the test loss is {loss}, not {test_loss}");
            assert!((squared_norm / all[0].1[run].1 - 1.0).abs() < 1e-4, "{name}: the gradient norm");
            let errors = end[model.parameters()..].iter().zip(&statistics).map(|(found, own)| f64::from(*found) - own);
            assert!(norm(errors) < 1e-5 * norm(statistics.iter().copied()), "{name}: the running statistics");
        }
        let tensors =
            model.trunk.iter().flat_map(Trunk::units).flat_map(|(_, unit)| [unit.weight.clone(), unit.affine.clone()]);
        for span in tensors.chain(std::iter::once(model.layers()[0].weight.start..model.parameters())) {
            let direction: Vec<f64> = noise(span.len(), 9).map(|x| x.signum().into()).collect();
            let loss_at = |reach: f64| {
                let mut weights = start.clone();
                weights[span.clone()].iter_mut().zip(&direction).for_each(|(weight, way)| *weight += reach * way);
                self.plain(&weights, true).0
            };
            let slope = (loss_at(1e-9) - loss_at(-1e-9)) / 2e-9;
            for (name, found) in all {
                let gradient = || span.clone().map(|index| start[index] - f64::from(found[run].2[index]));
                let along: f64 = gradient().zip(&direction).map(|(slope, way)| slope * way).sum();
                assert!((along - slope).abs() < 1e-4 * norm(gradient()), "{name}, {span:?}: {along}, not {slope}");
            }
        }
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

fn norm(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

#[test]
fn trunks_of_any_shape_match_the_plain_pass_and_its_finite_differences() {
    let gpu = pollster::block_on(Device::open_limited_gpu(u64::MAX)).unwrap().gpu.unwrap();
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(trunks(), 5..10usize, 0..1000u32), |(trunk, batch_size, salt)| {
        let trial = Trial::new(trunk, batch_size, salt);
        let on_cpu = |cpu: Cpu| (cpu.info().name, pollster::block_on(trial.run(cpu.trainer(&trial.setup))));
        let mut all: Vec<_> = Cpu::with_each_instruction_set().into_iter().map(on_cpu).collect();
        all.push(("GPU".into(), pollster::block_on(trial.run(gpu.trainer(&trial.setup).unwrap()))));
        trial.check(salt as usize % 2, &all);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}
