//! What the bounds need to know beyond the metrics: a network's constants, and the least value of a convex objective.

use serde::{Deserialize, Serialize};

use crate::backend::{Context, Setup};
use crate::data::{Entry, Feed, Rows, Set};
use crate::experiment::{ModelKind, Sampling, Settings};
use crate::model::Plain;
use crate::random::{Purpose, Stream, unit};
use crate::theory::Constants;

/// Parameters times gradients, for one estimate of the constants and for one minimum.
const ESTIMATE_WORK: usize = 8_000_000;
const MINIMUM_WORK: usize = 300_000_000;
/// What a gradient costs apart from its parameters.
const OVERHEAD: usize = 100;
const POWER_ITERATIONS: u32 = 20;
/// How near to the minimum a search must prove to have come.
const MINIMUM_TOLERANCE: f64 = 1e-7;

/// Seeds with sets of their own for which the minimum is found.
const MINIMUM_SEEDS: usize = 20;

/// Only the first seeds have any of this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surveyed {
    /// Of a smooth network: the largest that were seen along the way.
    pub constants: Option<Constants>,
    /// Its training objective at the start, on a sample if the model is large.
    pub first_objective: Option<f64>,
    /// Of an averaged linear model with a radius: the least that its training objective can be.
    pub least_objective: Option<f64>,
}

/// The loss of one example, with the penalty.
pub(super) struct Survey<'a> {
    setup: &'a Setup,
    context: &'a Context,
    model: Plain,
    /// It keeps the streamed rows that it has decoded, which the limits on the work keep few.
    feed: Feed,
    features: Vec<f32>,
    decay: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// `from` + `length`·`direction`.
fn moved(from: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, direction)| from + length * direction).collect()
}

impl<'a> Survey<'a> {
    pub fn new(setup: &'a Setup, context: &'a Context) -> Self {
        let (model, features) = (Plain::new(&setup.model), vec![0.0; setup.data.features]);
        Self {
            setup,
            context,
            model,
            feed: Feed::new(setup.data.clone()),
            features,
            decay: context.weight_decay.into(),
        }
    }

    /// What the bounds on runs with these settings will need, as far as the start tells it.
    pub fn at_start(mut self, settings: &Settings, seed_index: usize, start: &[f32]) -> Surveyed {
        let mut surveyed = Surveyed::default();
        let has_theory = settings.sampling == Sampling::Uniform && !settings.kind.is_resnet() && !settings.augment;
        if !has_theory || !(settings.has_twins() || settings.gradient_norm) {
            return surveyed;
        }
        if settings.kind == ModelKind::Linear {
            let has_own_set = seed_index < if settings.fixed_sets { 1 } else { MINIMUM_SEEDS };
            let is_wanted = settings.average && settings.radius.is_some() && settings.gradient_norm && has_own_set;
            surveyed.least_objective = is_wanted.then(|| self.least_objective()).flatten();
        } else if seed_index == 0 && self.setup.model.relu_units() == 0 {
            let (train, wide) = (&self.context.split.train, start.iter().copied().map(f64::from).collect::<Vec<_>>());
            let most = (ESTIMATE_WORK / (start.len() + OVERHEAD)).max(256);
            let sample: Vec<Entry> = train.iter().copied().step_by(train.len().div_ceil(most)).collect();
            (surveyed.constants, surveyed.first_objective) =
                (Some(self.estimate(start)), Some(self.objective(&wide, &sample).0));
        }
        surveyed
    }

    /// The mean over some examples, and its gradient.
    fn objective(&mut self, weights: &[f64], entries: &[Entry]) -> (f64, Vec<f64>) {
        let (mut loss, mut gradient, count) = (0.0, vec![0.0; weights.len()], entries.len() as f64);
        for entry in entries {
            // A row that cannot be read also fails the run's evaluation, so nothing comes of this survey then.
            _ = self.feed.gather(entry.row, &mut self.features);
            loss += self.model.loss(weights, &self.features, entry.label, Some(&mut gradient));
        }
        gradient.iter_mut().zip(weights).for_each(|(slope, weight)| *slope = *slope / count + self.decay * weight);
        (loss / count + if self.decay > 0.0 { 0.5 * self.decay * dot(weights, weights) } else { 0.0 }, gradient)
    }

    /// The largest gradient, curvature and loss of single examples at these weights. The true constants are no smaller.
    pub fn estimate(&mut self, weights: &[f32]) -> Constants {
        let (weights, split) = (weights.iter().copied().map(f64::from).collect::<Vec<_>>(), &self.context.split);
        let gradients = (ESTIMATE_WORK / (weights.len() + OVERHEAD)).max(64);
        let spread = |entries: &'a [Entry]| entries.iter().step_by(entries.len().div_ceil(gradients.min(2000) / 4));
        let entries = spread(&split.train).chain(spread(split.rows(Rows { set: Set::Test, whole: true })));
        let (mut found, mut steep) = (Constants::default(), Vec::new());
        for entry in entries.copied().chain(split.changed.map(|changed| changed.entry)) {
            let (loss, gradient) = self.objective(&weights, &[entry]);
            found = found.max(Constants { L: norm(&gradient), beta: 0.0, M: loss });
            steep.push((norm(&gradient), entry));
        }
        // The loss bends most where the model is unsure, which is among the steep examples but not only at their top.
        steep.sort_by(|a, b| b.0.total_cmp(&a.0));
        let count = (gradients / 2 / (1 + POWER_ITERATIONS as usize)).min(24).min(steep.len());
        let ranks = (0..count).map(|k| k + (steep.len() - count) * k.pow(3) / count.pow(3));
        found.beta = ranks.map(|rank| self.curvature(&weights, steep[rank].1)).fold(0.0, f64::max);
        found
    }

    /// The largest |eigenvalue| of one example's Hessian, by power iteration on differences of gradients.
    fn curvature(&mut self, weights: &[f64], entry: Entry) -> f64 {
        let (stream, reach) = (Stream::new(entry.row, Purpose::Twins), 1e-7 * norm(weights).max(1.0));
        let (here, mut largest) = (self.objective(weights, &[entry]).1, 0f64);
        let mut direction: Vec<f64> =
            (0..weights.len() as u32).map(|k| f64::from(unit(stream.at(k, 1)[0])) - 0.5).collect();
        for _ in 0..POWER_ITERATIONS {
            let Some(length) = Some(reach / norm(&direction)).filter(|length| length.is_finite()) else { break };
            direction = moved(&self.objective(&moved(weights, length, &direction), &[entry]).1, -1.0, &here);
            largest = largest.max(norm(&direction) / reach);
        }
        largest
    }

    /// The least training objective of a linear model inside its ball, unless that takes too long to find.
    fn least_objective(&mut self) -> Option<f64> {
        let (train, radius) = (&self.context.split.train, f64::from(self.context.radius));
        let parameters = self.setup.model.parameters();
        let passes = MINIMUM_WORK / train.len() / (parameters + OVERHEAD);
        let (mut best, mut ahead, mut speed, mut curvature) = (vec![0.0; parameters], vec![0.0; parameters], 0.0, 1.0);
        // Nesterov's method, with a step that adapts and momentum that restarts when the objective rises.
        let mut last = f64::INFINITY;
        for _ in 0..(passes / 2).min(2000) {
            let (level, slope) = self.objective(&ahead, train);
            let mut next = moved(&ahead, -1.0 / curvature, &slope);
            let shrink = (radius / norm(&next)).min(1.0);
            next.iter_mut().for_each(|weight| *weight *= shrink);
            let ((value, gradient), step) = (self.objective(&next, train), moved(&next, -1.0, &ahead));
            // By convexity, the minimum is no further below than either of these.
            let steepness = norm(&gradient);
            if (dot(&gradient, &next) + radius * steepness).min(steepness.powi(2) / (2.0 * self.decay))
                <= MINIMUM_TOLERANCE
            {
                return Some(value);
            }
            if value > level + dot(&slope, &step) + 0.5 * curvature * dot(&step, &step) + 1e-14 {
                curvature *= 2.0;
                continue;
            }
            speed = if value > last { 0.0 } else { speed + 1.0 };
            ahead = moved(&next, speed / (speed + 3.0), &moved(&next, -1.0, &best));
            (best, last, curvature) = (next, value, 0.9 * curvature);
        }
        None
    }
}
