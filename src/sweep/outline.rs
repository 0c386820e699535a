//! All that results need to know of a sweep: its grid, and some facts about its data.

use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Value;

use super::Shard;
use crate::data::Samples;
use crate::experiment::{Duration, Experiment, Key, Method, Metric, MomentumShape, Settings, plain};

/// Run `r` is grid point `r % points.len()` of seed number `r / points.len()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub experiment: Experiment,
    /// `momentum`, `momentum_steps`, then every other swept key.
    pub columns: Vec<Column>,
    /// The swept ones among the columns, with the outermost first.
    pub swept: Vec<usize>,
    pub points: Vec<Point>,
    pub first_seed: u32,
    pub seeds: usize,
    pub has_validation: bool,
    pub has_dead_units: bool,
    /// The steps to compute, once runs share what they can.
    pub steps_planned: u64,
    /// Those that belong to other shards.
    #[serde(default)]
    pub runs_left_out: usize,
    pub samples: Samples,
    pub facts: Facts,
}

/// What only the data can tell. A results folder keeps it in `meta.json`, and those of version 0.1.0 lack some.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub data_hash: String,
    /// A hash of the runs' keys and of all else that decides what a results folder holds.
    pub experiment_hash: String,
    /// If a preset's title was replaced, the hash of the experiment with the new title, as the folder has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retitled_hash: Option<String>,
    /// Those of the first grid point, in the order of the outputs.
    pub classes: Vec<String>,
    pub features: usize,
    pub parameters: usize,
    /// n for each grid point, or one n for all.
    pub train_sizes: Vec<usize>,
    /// For each grid point, or one for all. Empty if no model is linear.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub linear: Vec<Linear>,
    /// The largest `train_size` that every grid point could have.
    pub train_pool: usize,
    /// The data and the model, in a line.
    pub description: String,
    /// The sum of all runs' lengths.
    pub steps_requested: u64,
    /// Roughly the multiplications to make, from which the time is estimated.
    pub work: f64,
    /// Set if these are the results of only a part of the sweep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// All that trained it, if they were several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<String>,
    pub notes: Vec<String>,
}

/// What a linear model's constants need to know of its data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    /// Of any example's scaled features, in all parts.
    pub largest_norm: f64,
    pub classes: usize,
}

impl Facts {
    pub fn linear(&self, point: usize) -> Option<Linear> {
        self.linear.get(point).or(self.linear.first()).copied()
    }
    pub fn train_size(&self, point: usize) -> Option<usize> {
        self.train_sizes.get(point).or(self.train_sizes.first()).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub key: String,
    /// Its values as the experiment gives them, such as `10%`. There is one if it is not swept.
    pub labels: Vec<String>,
}

impl Column {
    fn new(experiment: &Experiment, key: &Key) -> Self {
        let fixed: Vec<Value> = key.get(experiment.settings()).into_iter().collect();
        let mut labels: Vec<String> = experiment.swept(key.name).unwrap_or(&fixed).iter().map(plain).collect();
        // Swept paths are shown from the folder that they share.
        let paths = || labels.iter().map(Path::new).filter(|path| path.is_absolute());
        if let Some(first) = paths().next() {
            let shared = first.ancestors().skip(1).find(|folder| paths().all(|path| path.starts_with(folder)));
            let short = |label: &String| Some(Path::new(label).strip_prefix(shared?).ok()?.display().to_string());
            labels = labels.iter().map(|label| short(label).unwrap_or_else(|| label.clone())).collect();
        }
        Self { key: key.name.into(), labels }
    }

    pub fn key(&self) -> &'static Key {
        Key::named(&self.key).expect("a column is a key")
    }

    /// The paper's symbol for the key, or else its name.
    pub fn symbol(&self) -> &str {
        self.key().title().1.unwrap_or(&self.key)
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
    pub step_size: f64,
    pub batch_size: usize,
    /// Whether this is `matched-sgd`.
    pub is_control: bool,
    /// Whether momentum is on for exactly the first t_d steps, so that t_d = T is SGDM.
    pub is_early: bool,
    /// A hash of all that decides its runs and their curves, but for the seed. It is 0 in stored results.
    pub key: u128,
}

impl Outline {
    pub const MOMENTUM: usize = 0;
    pub const MOMENTUM_STEPS: usize = 1;

    /// `grid` has the settings of each point, with durations and sizes resolved.
    pub(crate) fn new<'a>(experiment: &Experiment, grid: impl Iterator<Item = &'a Settings>, facts: Facts) -> Self {
        let mut keys = ["momentum", "momentum_steps"].map(|name| Key::named(name).expect("a known key")).to_vec();
        let axes = || experiment.sweep().iter().map(|axis| axis.key);
        keys.extend(axes().filter(|key| !keys.contains(key)).collect::<Vec<_>>());
        let columns: Vec<Column> = keys.iter().map(|key| Column::new(experiment, key)).collect();
        let swept: Vec<usize> = axes().filter_map(|key| keys.iter().position(|other| *other == key)).collect();

        let point = |(mut index, settings): (usize, &Settings)| {
            let mut choices = vec![0; columns.len()];
            for &column in swept.iter().rev() {
                let count = columns[column].labels.len();
                (choices[column], index) = (index % count, index / count);
            }
            let cell = |((key, column), choice): ((&&Key, &Column), &usize)| match key.get(settings) {
                Some(Value::Integer(resolved)) => resolved.to_string(),
                _ => column.labels[*choice].clone(),
            };
            let steps = |duration: Duration| duration.steps(0, 0) as u32;
            Point {
                cells: keys.iter().zip(&columns).zip(&choices).map(cell).collect(),
                choices,
                momentum: settings.momentum,
                momentum_steps: steps(settings.momentum_steps),
                steps: steps(settings.steps),
                step_size: settings.step_size,
                batch_size: settings.batch_size,
                is_control: settings.method == Method::MatchedSgd,
                is_early: settings.momentum_shape == MomentumShape::Early,
                key: 0,
            }
        };
        Self {
            experiment: experiment.clone(),
            points: grid.enumerate().map(point).collect(),
            columns,
            swept,
            first_seed: experiment.settings().first_seed as u32,
            seeds: experiment.settings().seeds,
            has_validation: false,
            has_dead_units: false,
            steps_planned: 0,
            runs_left_out: 0,
            samples: Samples::None,
            facts,
        }
    }

    pub fn runs(&self) -> usize {
        self.seeds * self.points.len()
    }

    /// All runs, or those of its shard.
    pub fn own_runs(&self) -> usize {
        self.runs() - self.runs_left_out
    }

    /// The runs of a grid point, by seed.
    pub fn runs_of(&self, point: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let points = self.points.len();
        (0..self.seeds).map(move |seed| seed * points + point)
    }

    /// The grid point and the seed of a run.
    pub fn locate(&self, run: usize) -> (&Point, u32) {
        (&self.points[run % self.points.len()], self.first_seed + (run / self.points.len()) as u32)
    }

    /// Those of a grid point, with durations and sizes as the experiment gives them.
    pub fn settings(&self, point: usize) -> Settings {
        self.experiment.only_run(point).expect("it is one of its runs").settings().clone()
    }

    /// The metrics that this sweep has.
    pub fn metrics(&self) -> Vec<Metric> {
        let is_measured = |metric: &Metric| match metric {
            Metric::ValidationLoss | Metric::ValidationAccuracy => self.has_validation,
            Metric::GradientNorm | Metric::Objective => self.experiment.settings().gradient_norm,
            Metric::DeadUnits => self.has_dead_units,
            Metric::TwinDistance | Metric::TwinLossDifference | Metric::Stability => {
                self.experiment.settings().has_twins()
            }
            _ => true,
        };
        Metric::ALL.iter().copied().filter(is_measured).collect()
    }

    pub fn column(&self, key: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.key == key)
    }

    /// The columns with more than one value, with the outermost first.
    pub fn varied(&self) -> impl Iterator<Item = usize> + Clone {
        self.swept.iter().copied().filter(|column| self.columns[*column].labels.len() > 1)
    }

    /// The steps in an epoch of a grid point, if its n is known.
    pub fn epoch(&self, point: usize) -> Option<usize> {
        Some(self.facts.train_size(point)?.div_ceil(self.points[point].batch_size).max(1))
    }

    /// Names a grid point by some of its columns, as in `μ = 0.9, n = 500`.
    pub fn name(&self, point: usize, columns: impl IntoIterator<Item = usize>) -> String {
        let part = |column: usize| match (self.columns[column].symbol(), self.points[point].cells[column].as_str()) {
            ("momentum_steps", steps) => format!("{steps} steps with momentum"),
            ("momentum_shape", points) if points.starts_with('[') => "a drawn schedule".into(),
            (symbol, cell) => format!("{symbol} = {cell}"),
        };
        // A drawn schedule ignores t_d.
        let is_drawn = self.is_drawn(point);
        columns
            .into_iter()
            .filter(|column| !is_drawn || *column != Self::MOMENTUM_STEPS)
            .map(part)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Whether a grid point has a swept `momentum_shape` that is a list of points.
    pub fn is_drawn(&self, point: usize) -> bool {
        self.column("momentum_shape").is_some_and(|shape| self.points[point].cells[shape].starts_with('['))
    }

    /// The grid points that agree with `point` in all columns but one.
    pub fn line_through(&self, point: usize, column: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let inner = self.swept.iter().skip_while(|swept| **swept != column).skip(1);
        let stride: usize = inner.map(|swept| self.columns[*swept].labels.len()).product();
        let start = point - stride * self.points[point].choices[column];
        (0..self.columns[column].labels.len()).map(move |k| start + k * stride)
    }

    /// The grid points in lines along one column: those of a line agree in all the others.
    pub fn lines_along(&self, column: usize) -> Vec<Vec<usize>> {
        let starts = (0..self.points.len()).filter(|point| self.points[*point].choices[column] == 0);
        starts.map(|start| self.line_through(start, column).collect()).collect()
    }
}
