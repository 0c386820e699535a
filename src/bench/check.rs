//! Short runs on a device, compared with the same in f64.

use std::ops::ControlFlow;

use serde::Serialize;

use crate::backend::{Context, Device, Setup};
use crate::data::{Entry, Rows, Set};
use crate::error::{Error, Result};
use crate::experiment::Schedule;
use crate::model::{Plain, plain_trunk};
use crate::random::{Purpose, Stream};
use crate::sweep::{Event, Options, Plan};

const COMMON: &str = "data.train_size=100; data.test_size=70; model.activation=tanh; record.curve_points=1; \
    train.steps=8; train.momentum_steps=5; train.step_size=0.05; train.weight_decay=0.01";

/// A model for each way in which a GPU trains.
pub(super) const CASES: [(&str, &str); 4] = [
    ("small network", "model.hidden=[32]"),
    ("wide network", "model.hidden=[200]"),
    ("large batch", "model.hidden=[70, 50]; train.batch_size=50"),
    // One step of size 1 moves the weights by their gradient.
    (
        "ResNet-20",
        "model.kind=resnet20; data.test_size=6; train.batch_size=4; train.steps=1; train.step_size=1; train.weight_decay=0",
    ),
];
const TOLERANCE: f64 = 1e-4;

/// Errors are ‖found − expected‖ / ‖expected‖.
#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    /// Of the change in all weights.
    pub update_error: f64,
    pub test_loss_error: f64,
    pub tolerance: f64,
    pub passed: bool,
}

impl Check {
    pub(super) fn new(device: &Device, (name, keys): (&'static str, &str)) -> Result<Self> {
        let (plan, mut end, mut loss) = (Plan::new(&super::experiment(&[COMMON, keys])?, None)?, None, f64::NAN);
        let sink = |event| {
            match event {
                Event::Trace { weights, .. } => end = Some(widened(&weights)),
                Event::Curve { measures, .. } => loss = measures.test.loss,
                _ => {}
            }
            ControlFlow::Continue(())
        };
        pollster::block_on(plan.run_with(device, Options { trace_weights: true, ..Options::default() }, sink))?;
        let (setup, context, start, schedule) = plan.first_run();
        let reference = Reference { setup, context, start: widened(&start.weights), schedule };
        // A run that diverged has no weights.
        Ok(reference.judge(name, &end.unwrap_or_else(|| vec![f64::NAN; start.weights.len()]), loss))
    }

    pub(super) fn require_all(checks: &[Self]) -> Result<()> {
        let failed = checks.iter().find(|check| !check.passed);
        failed.map_or(Ok(()), |Self { name, .. }| {
            Err(Error::Failure(format!("its results are wrong in the check `{name}`")))
        })
    }
}

struct Reference<'a> {
    setup: &'a Setup,
    context: Context,
    start: Vec<f64>,
    schedule: &'a Schedule,
}

impl Reference<'_> {
    fn judge(&self, name: &'static str, end: &[f64], test_loss: f64) -> Check {
        let found = difference(&self.start, end);
        let update_error = if self.setup.model.trunk.is_some() {
            self.gradient_error(&found[..self.setup.model.parameters()])
        } else {
            let expected = difference(&self.start, &self.train());
            norm(&difference(&found, &expected)) / norm(&expected)
        };
        let expected = self.loss(end, self.context.split.rows(Rows { set: Set::Test, whole: true }), false);
        let test_loss_error = (test_loss / expected - 1.0).abs();
        let passed = update_error <= TOLERANCE && test_loss_error <= TOLERANCE;
        Check { name, update_error, test_loss_error, tolerance: TOLERANCE, passed }
    }

    fn batch(&self, t: u32) -> Vec<Entry> {
        let size = self.setup.batch_size as u32;
        (0..size).map(|slot| self.context.split.draw(t, slot, size)).collect()
    }

    fn features(&self, entry: &Entry) -> Vec<f32> {
        let mut features = vec![0.0; self.setup.data.features];
        self.setup.data.gather(entry.row, &mut features);
        features
    }

    fn loss(&self, weights: &[f64], entries: &[Entry], is_training: bool) -> f64 {
        let model = &self.setup.model;
        if model.trunk.is_some() {
            let images: Vec<f32> = entries.iter().flat_map(|entry| self.features(entry)).collect();
            let labels: Vec<u32> = entries.iter().map(|entry| entry.label).collect();
            return plain_trunk::loss(model, weights, &widened(&images), &labels, is_training).0;
        }
        let each = |entry: &Entry| Plain::new(model).loss(weights, &self.features(entry), entry.label, None);
        entries.iter().map(each).sum::<f64>() / entries.len() as f64
    }

    fn train(&self) -> Vec<f64> {
        let (mut plain, mut weights) = (Plain::new(&self.setup.model), self.start.clone());
        let (mut velocity, decay) = (vec![0.0; weights.len()], f64::from(self.context.weight_decay));
        for t in 1..=self.schedule.steps {
            let (mut sums, [step_size, momentum]) = (vec![0.0; weights.len()], self.schedule.wide_at(t));
            for entry in self.batch(t) {
                plain.loss(&weights, &self.features(&entry), entry.label, Some(&mut sums));
            }
            for ((weight, velocity), sum) in weights.iter_mut().zip(&mut velocity).zip(sums) {
                *velocity = momentum * *velocity - step_size * (sum / self.setup.batch_size as f64 + decay * *weight);
                *weight += *velocity;
            }
        }
        weights
    }

    /// Along a direction of random signs, a gradient misses the finite difference by about the norm of its error.
    fn gradient_error(&self, gradient: &[f64]) -> f64 {
        const REACH: f64 = 1e-8;
        let miss = |trial: u32| {
            let sign =
                |index: usize| f64::from(Stream::new(trial, Purpose::Generated).at(index as u32, 0)[0] % 2) * 2.0 - 1.0;
            let loss_at = |reach: f64| {
                let mut weights = self.start.clone();
                (0..gradient.len()).for_each(|index| weights[index] += reach * sign(index));
                self.loss(&weights, &self.batch(1), true)
            };
            let along: f64 = gradient.iter().enumerate().map(|(index, slope)| slope * sign(index)).sum();
            (along - (loss_at(REACH) - loss_at(-REACH)) / (2.0 * REACH)) / 2.0
        };
        norm(&[0, 1, 2, 3].map(miss)) / norm(gradient)
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slightly_wrong_result_fails_the_check() {
        let plan = Plan::new(&super::super::experiment(&[COMMON]).unwrap(), None).unwrap();
        let (setup, context, start, schedule) = plan.first_run();
        let reference = Reference { setup, context, start: widened(&start.weights), schedule };
        let (end, test) = (reference.train(), reference.context.split.rows(Rows { set: Set::Test, whole: true }));
        let judged = |nudge: f64, factor: f64| {
            let end: Vec<f64> = [end[0] + nudge].into_iter().chain(end[1..].iter().copied()).collect();
            Check::require_all(&[reference.judge("case", &end, factor * reference.loss(&end, test, false))]).is_ok()
        };
        assert!(judged(0.0, 1.0));
        assert!(!judged(0.001, 1.0) && !judged(0.0, 1.001) && !judged(f64::NAN, 1.0) && !judged(0.0, f64::NAN));
    }
}
