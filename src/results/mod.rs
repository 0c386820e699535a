//! What a sweep measured: its runs, their statistics, the verdict, and the results folder.

mod folder;
mod metric;
mod statistics;
mod tables;
mod verdict;

pub use self::folder::{Claim, Folder};
pub use self::metric::Metric;
pub use self::statistics::Estimate;
pub use self::tables::Table;
pub use self::verdict::{Baseline, Comparison, Verdict};
use crate::backend::DeviceInfo;
use crate::sweep::{Event, Measures, Outcome, Outline};

/// The events of a sweep so far, gathered by run.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub outline: Outline,
    pub device: DeviceInfo,
    /// For each run, once it has finished.
    pub outcomes: Vec<Option<Outcome>>,
    /// For each run, its measures by step.
    pub curves: Vec<Vec<(u32, Measures)>>,
    pub finished: usize,
    pub steps_computed: u64,
    steps_dropped: u64,
    /// Set when the sweep is done.
    pub seconds: Option<f64>,
}

impl Results {
    pub fn new(outline: Outline, device: DeviceInfo) -> Self {
        let (outcomes, curves) = (vec![None; outline.runs()], vec![Vec::new(); outline.runs()]);
        Self { outline, device, outcomes, curves, finished: 0, steps_computed: 0, steps_dropped: 0, seconds: None }
    }

    /// Adds an event to `results`, which the first event of a sweep replaces. Weights are not kept.
    pub fn absorb(results: &mut Option<Self>, event: Event) {
        match (event, results) {
            (Event::Started { outline, device }, results) => *results = Some(Self::new(*outline, device)),
            (Event::Progress { computed, dropped }, Some(results)) => {
                results.steps_computed += computed;
                results.steps_dropped += dropped;
            }
            (Event::Curve { runs, step, measures }, Some(results)) => {
                runs.into_iter().for_each(|run| results.curves[run].push((step, measures)));
            }
            (Event::Finished { runs, outcome, .. }, Some(results)) => {
                results.finished += runs.len();
                runs.into_iter().for_each(|run| results.outcomes[run] = Some(outcome));
            }
            (Event::Done { seconds }, Some(results)) => results.seconds = Some(seconds),
            (_, None) => {}
        }
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let done = self.steps_computed + self.steps_dropped + self.finished as u64;
        done as f64 / (self.outline.steps_planned + self.outline.runs() as u64) as f64
    }

    /// The metrics that this sweep has.
    pub fn metrics(&self) -> Vec<Metric> {
        let is_measured = |metric: &Metric| match metric {
            Metric::ValidationLoss | Metric::ValidationAccuracy => self.outline.has_validation,
            Metric::GradientNorm | Metric::Objective => self.outline.has_gradient,
            _ => true,
        };
        Metric::ALL.into_iter().filter(is_measured).collect()
    }

    /// A run's final value, unless it is unfinished or has diverged.
    pub fn value(&self, run: usize, metric: Metric) -> Option<f64> {
        match self.outcomes[run]? {
            Outcome::Ok(measures) => metric.of(&measures),
            Outcome::Diverged { .. } => None,
        }
    }

    /// The mean over a grid point's seeds, without those that diverged.
    pub fn estimate(&self, point: usize, metric: Metric) -> Option<Estimate> {
        Estimate::of(self.outline.runs_of(point).filter_map(|run| self.value(run, metric)))
    }

    /// How many runs of a grid point have diverged.
    pub fn diverged(&self, point: usize) -> usize {
        self.outline.runs_of(point).filter(|run| matches!(self.outcomes[*run], Some(Outcome::Diverged { .. }))).count()
    }

    pub fn all_diverged(&self) -> usize {
        self.outcomes.iter().filter(|outcome| matches!(outcome, Some(Outcome::Diverged { .. }))).count()
    }
}
