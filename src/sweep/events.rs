//! What a sweep tells whoever runs it. All of it serialises, so that it can cross from a web worker.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Checkpoint, Outline, Surveyed, TestGroup};
use crate::backend::{DeviceInfo, packed};
use crate::experiment::Metric;

/// A run's measures by step. It is shared, so that results are cheap to keep and to reuse.
pub type Curve = Arc<Vec<(u32, Measures)>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// Comes first.
    Started { outline: Box<Outline>, device: DeviceInfo },
    /// More steps have been computed, or have been dropped because their runs diverged.
    Progress { computed: u64, dropped: u64 },
    /// A point on the learning curve of runs that are still the same.
    Curve { runs: Vec<usize>, step: u32, measures: Measures },
    /// If asked for, the reported parameters at each point of the learning curves.
    Trace { step: u32, weights: Vec<f32> },
    /// Runs that were the same to their end. If asked for, `weights` is their safetensors file.
    Finished { runs: Vec<usize>, outcome: Outcome, detail: Option<Arc<Detail>>, weights: Option<Vec<u8>> },
    /// If asked for, from time to time. [`super::Underway`] collects them.
    Checkpoints(Vec<Checkpoint>),
    /// Comes last, unless the sweep was stopped.
    Done { seconds: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Ok(Measures),
    Diverged { step: u32 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    pub train: Fit,
    pub test: Fit,
    pub validation: Option<Fit>,
    /// Of the training objective.
    pub gradient_norm: Option<f64>,
    /// The training loss with the penalty.
    pub objective: Option<f64>,
    /// The share of ReLU units that give 0 for every training example.
    pub dead_units: Option<f64>,
    /// How far the test loss may be from that of endless test data, at 95%, if all seeds share the test set.
    pub test_set_ci95: Option<f64>,
    /// Between the reported weights of the run and of its twin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_distance: Option<f64>,
    /// The mean over the probes, without sign.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_loss_difference: Option<f64>,
    /// The difference on the probe that is worst for its grid point. Results fill it in, since it takes all seeds to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stability: Option<f64>,
}

/// What a finished run adds to its measures, for the intervals and for the theory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// The twins' loss difference on each probe. Empty if all are 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<f32>,
    pub surveyed: Surveyed,
    /// Empty in runs from before version 0.8.0.
    #[serde(default, with = "packed", skip_serializing_if = "Vec::is_empty")]
    pub test_groups: Vec<TestGroup>,
}

impl Measures {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        let Self { train, test, validation, .. } = self;
        match metric {
            Metric::TrainLoss => Some(train.loss),
            Metric::TestLoss => Some(test.loss),
            Metric::Gap => Some(test.loss - train.loss),
            Metric::TrainAccuracy => Some(train.accuracy),
            Metric::TestAccuracy => Some(test.accuracy),
            Metric::AccuracyGap => Some(train.accuracy - test.accuracy),
            Metric::ValidationLoss => validation.map(|fit| fit.loss),
            Metric::ValidationAccuracy => validation.map(|fit| fit.accuracy),
            Metric::GradientNorm => self.gradient_norm,
            Metric::Objective => self.objective,
            Metric::DeadUnits => self.dead_units,
            Metric::TwinDistance => self.twin_distance,
            Metric::TwinLossDifference => self.twin_loss_difference,
            Metric::Stability => self.stability,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub loss: f64,
    pub accuracy: f64,
}
