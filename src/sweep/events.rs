//! What a sweep tells whoever runs it. All of it serialises, so that it can cross from a web worker.

use serde::{Deserialize, Serialize};

use crate::backend::DeviceInfo;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// Comes first.
    Started { outline: Box<Outline>, device: DeviceInfo },
    /// More steps have been computed, or have been dropped because their runs diverged.
    Progress { computed: u64, dropped: u64 },
    /// A point on the learning curve of runs that are still the same.
    Curve { runs: Vec<usize>, step: u32, measures: Measures },
    /// Runs that were the same to their end. If asked for, `weights` is their safetensors file.
    Finished { runs: Vec<usize>, outcome: Outcome, weights: Option<Vec<u8>> },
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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub loss: f64,
    pub accuracy: f64,
}

/// All that results need to know of a plan. Run `r` is grid point `r % points.len()` of seed number `r / points.len()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub title: String,
    /// `momentum`, `momentum_steps`, then every other swept key.
    pub columns: Vec<Column>,
    /// The swept ones among the columns, with the outermost first.
    pub swept: Vec<usize>,
    pub points: Vec<Point>,
    pub first_seed: u32,
    pub seeds: usize,
    /// The largest `train_size` that every grid point could have.
    pub train_pool: usize,
    pub has_validation: bool,
    pub has_gradient: bool,
    /// The steps to compute, once runs share what they can.
    pub steps_planned: u64,
    /// The sum of all runs' lengths.
    pub steps_requested: u64,
    /// Those of the first grid point, in the order of the outputs.
    pub classes: Vec<String>,
    pub data_hash: String,
    /// A hash of the runs' keys and of all else that decides what a results folder holds.
    pub experiment_hash: String,
    /// The data and the model, in a line.
    pub description: String,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub key: String,
    /// Its values as the experiment gives them, such as `10%`. There is one if it is not swept.
    pub labels: Vec<String>,
}

impl Column {
    /// The paper's symbol for the key, or else its name.
    pub fn symbol(&self) -> &str {
        match self.key.as_str() {
            "momentum" => "μ",
            "step_size" => "α",
            "train_size" => "n",
            "steps" => "T",
            "weight_decay" => "γ",
            key => key,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// For each column, which of its values this point has.
    pub choices: Vec<usize>,
    /// For each column, that value resolved to steps or examples.
    pub cells: Vec<String>,
    pub momentum: f64,
    pub momentum_steps: u32,
    pub steps: u32,
    /// Whether this is `matched-sgd`.
    pub is_control: bool,
    /// Whether momentum is on for exactly the first t_d steps, so that t_d = T is SGDM.
    pub is_early: bool,
}

impl Outline {
    pub const MOMENTUM: usize = 0;
    pub const MOMENTUM_STEPS: usize = 1;

    pub fn runs(&self) -> usize {
        self.seeds * self.points.len()
    }

    /// The runs of a grid point, by seed.
    pub fn runs_of(&self, point: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        (point..self.runs()).step_by(self.points.len())
    }

    /// Names a grid point by some of its columns, as in `μ = 0.9, n = 500`.
    pub fn name(&self, point: usize, columns: impl IntoIterator<Item = usize>) -> String {
        let part = |column: usize| format!("{} = {}", self.columns[column].symbol(), self.points[point].cells[column]);
        columns.into_iter().map(part).collect::<Vec<_>>().join(", ")
    }

    /// The grid points in lines along one column: those of a line agree in all the others.
    pub fn lines_along(&self, column: usize) -> Vec<Vec<usize>> {
        let inner = self.swept.iter().skip_while(|swept| **swept != column).skip(1);
        let stride: usize = inner.map(|swept| self.columns[*swept].labels.len()).product();
        let starts = (0..self.points.len()).filter(|point| self.points[*point].choices[column] == 0);
        starts.map(|start| (0..self.columns[column].labels.len()).map(|k| start + k * stride).collect()).collect()
    }
}
