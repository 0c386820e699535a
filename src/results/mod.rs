//! What a sweep measured: its runs, their statistics, the verdict, and the results folder.

mod advice;
mod case;
mod caution;
mod caution_wording;
mod compare;
mod comparison;
mod duplicates;
mod files;
mod finding;
mod folder;
mod groups_file;
mod journal;
mod merge;
mod paired;
mod probes;
mod problems;
mod quantity;
mod recorder;
mod remedy;
mod shard;
mod statistics;
mod stored;
mod subset;
mod tables;
mod tally;
mod verdict;
mod widening;
mod wording;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::case::{Bound, Case};
pub use self::caution::{Caution, CautionKind};
pub use self::compare::{Family, Tuned, TunedTable};
pub use self::comparison::{Baseline, Comparison, Standing};
pub use self::duplicates::Duplicates;
pub use self::files::Extras;
pub use self::finding::Finding;
pub use self::folder::{Claim, Folder};
pub use self::merge::Shards;
pub use self::paired::Paired;
use self::probes::Probes;
pub use self::problems::Problem;
pub use self::quantity::{Quantity, Topic};
pub use self::recorder::{Recorder, Sink};
pub use self::remedy::Remedy;
pub use self::statistics::Estimate;
pub use self::tables::Table;
use self::tally::Tally;
pub use self::verdict::{ProblemFinding, Verdict};
pub use self::widening::Widening;
pub(crate) use self::wording::listed;
use crate::backend::DeviceInfo;
pub use crate::experiment::Metric;
pub use crate::sweep::Curve;
use crate::sweep::{Detail, Event, Measures, Outcome, Outline};

/// All that there is of a finished run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub outcome: Outcome,
    pub curve: Curve,
    pub detail: Option<Arc<Detail>>,
}

/// The events of a sweep so far, gathered by run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub outline: Outline,
    pub device: DeviceInfo,
    /// For each run, once it has finished.
    pub outcomes: Vec<Option<Outcome>>,
    pub curves: Vec<Curve>,
    /// Stored results have no probes in them.
    pub details: Vec<Option<Arc<Detail>>>,
    pub finished: usize,
    /// How many of the finished runs came from earlier sweeps.
    pub reused: usize,
    pub steps_computed: u64,
    steps_dropped: u64,
    /// Set when the sweep is done.
    pub seconds: Option<f64>,
    /// Set if they were read from files.
    pub stored: Option<Stored>,
    /// With twins, the highest upper end of any probe's interval, for each grid point.
    #[serde(default)]
    stability_limits: Vec<f64>,
    /// If they are kept, for each grid point in which no run with a curve has diverged.
    #[serde(skip)]
    tallies: Vec<Option<Tally>>,
    #[serde(skip)]
    probes: Vec<Probes>,
}

/// How stored results were made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub version: String,
    pub command: Option<String>,
}

impl Results {
    pub fn new(outline: Outline, device: DeviceInfo) -> Self {
        let (outcomes, curves) = (vec![None; outline.runs()], vec![Curve::default(); outline.runs()]);
        let (finished, reused, steps_computed, steps_dropped, seconds, stored, tallies) = Default::default();
        Self {
            details: vec![None; outline.runs()],
            stability_limits: Vec::new(),
            probes: Vec::new(),
            outline,
            device,
            outcomes,
            curves,
            finished,
            reused,
            steps_computed,
            steps_dropped,
            seconds,
            stored,
            tallies,
        }
    }

    /// Makes [`Self::mean_curve`] quick however many seeds there are, at some cost for each event.
    pub fn keep_tallies(&mut self) {
        // With few seeds the sums would be larger than the curves.
        if self.outline.seeds >= 8 && self.tallies.is_empty() {
            self.tallies = vec![Some(Tally::default()); self.outline.points.len()];
            for (run, curve) in self.curves.clone().iter().enumerate() {
                curve.iter().for_each(|(step, measures)| self.tally(run, *step, measures));
                self.check_tally(run);
            }
        }
    }

    fn tally(&mut self, run: usize, step: u32, measures: &Measures) {
        if let Some(Some(tally)) = self.tallies.get_mut(run % self.outline.points.len()) {
            tally.add(step, measures);
        }
    }

    /// A wild value cannot be taken out of a sum again.
    fn check_tally(&mut self, run: usize) {
        if self.diverged_at(run).is_some() && !self.curves[run].is_empty() && !self.tallies.is_empty() {
            self.tallies[run % self.outline.points.len()] = None;
        }
    }

    /// The mean learning curve of a grid point, or that of one of its seeds, counted from the first.
    /// Runs that diverged are left out of all of it, unless all did.
    pub fn mean_curve(&self, point: usize, seed: Option<usize>, metric: Metric) -> Vec<(u32, Option<Estimate>)> {
        if let (Some(Some(tally)), None) = (self.tallies.get(point), seed) {
            return tally.means(metric);
        }
        let runs = self.outline.runs_of(point).skip(seed.unwrap_or(0)).take(seed.map_or(usize::MAX, |_| 1));
        let all_diverged = runs.clone().all(|run| self.diverged_at(run).is_some());
        let mut by_step = BTreeMap::<u32, Vec<f64>>::new();
        for run in runs.filter(|run| all_diverged || self.diverged_at(*run).is_none()) {
            self.curves[run]
                .iter()
                .for_each(|(step, measures)| by_step.entry(*step).or_default().extend(measures.get(metric)));
        }
        by_step.into_iter().map(|(step, values)| (step, Estimate::of(values.iter().copied()))).collect()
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
                for run in runs {
                    Arc::make_mut(&mut results.curves[run]).push((step, measures));
                    results.tally(run, step, &measures);
                }
            }
            (Event::Finished { runs, outcome, detail, .. }, Some(results)) => {
                runs.into_iter().for_each(|run| results.finish(run, outcome, detail.clone()));
            }
            (Event::Done { seconds }, Some(results)) => results.seconds = Some(seconds),
            (Event::Trace { .. } | Event::Checkpoints(_), _) | (_, None) => {}
        }
    }

    fn finish(&mut self, run: usize, outcome: Outcome, detail: Option<Arc<Detail>>) {
        (self.outcomes[run], self.details[run]) = (Some(outcome), detail);
        self.finished += 1;
        self.check_tally(run);
        self.rank_probes(run);
    }

    /// `None` until the run has finished.
    pub fn kept(&self, run: usize) -> Option<Kept> {
        Some(Kept { outcome: self.outcomes[run]?, curve: self.curves[run].clone(), detail: self.details[run].clone() })
    }

    /// Fills in a run that an earlier sweep computed, before any tallies are kept.
    pub fn reuse(&mut self, run: usize, Kept { outcome, curve, detail }: Kept) {
        self.curves[run] = curve;
        self.reused += 1;
        self.finish(run, outcome, detail);
    }

    /// Records that some of the work was done on `earlier` devices, if those are others.
    pub fn began_on(&mut self, earlier: &[String]) {
        let mut devices = [earlier, &[self.device.to_string()]].concat();
        devices.dedup_by(|a, b| DeviceInfo::make(a) == DeviceInfo::make(b));
        if devices.len() > 1 {
            self.outline.facts.devices = devices;
        }
    }

    /// Says so, if there was more than one device.
    pub fn change_of_device(&self) -> Option<String> {
        let all = self.outline.facts.devices.join(", and on the ");
        (!all.is_empty()).then(|| format!("This sweep ran on the {all}. Another device rounds differently."))
    }

    /// From 0 to 1, of what there is to compute.
    pub fn progress(&self) -> f64 {
        let done = self.steps_computed + self.steps_dropped + (self.finished - self.reused) as u64;
        match self.outline.steps_planned + self.outline.own_runs().saturating_sub(self.reused) as u64 {
            0 => 1.0,
            all => (done as f64 / all as f64).min(1.0),
        }
    }

    /// Whether all runs of a seed, counted from the first, have finished.
    pub fn has_finished(&self, seed: usize) -> bool {
        self.outcomes.iter().skip(seed * self.outline.points.len()).take(self.outline.points.len()).all(Option::is_some)
    }

    /// A run's final measures, unless it is unfinished or has diverged.
    pub fn measures(&self, run: usize) -> Option<&Measures> {
        match self.outcomes[run].as_ref()? {
            Outcome::Ok(measures) => Some(measures),
            Outcome::Diverged { .. } => None,
        }
    }

    pub fn value(&self, run: usize, metric: Metric) -> Option<f64> {
        self.measures(run)?.get(metric)
    }

    pub fn diverged_at(&self, run: usize) -> Option<u32> {
        match self.outcomes[run].as_ref()? {
            Outcome::Ok(_) => None,
            Outcome::Diverged { step } => Some(*step),
        }
    }

    /// The mean over a grid point's seeds, without those that diverged.
    pub fn estimate(&self, point: usize, metric: Metric) -> Option<Estimate> {
        let estimate = Estimate::of(self.outline.runs_of(point).filter_map(|run| self.value(run, metric)))?;
        Some(if metric == Metric::Stability { self.up_to_stability_limit(point, estimate) } else { estimate })
    }

    /// How many runs of a grid point have diverged.
    pub fn diverged(&self, point: usize) -> usize {
        self.outline.runs_of(point).filter_map(|run| self.diverged_at(run)).count()
    }

    /// Whether a grid point's models are no better than the best constant prediction, in loss and in accuracy.
    pub fn is_at_chance(&self, point: usize) -> bool {
        caution::is_at_chance(self, &[point])
    }

    pub fn all_diverged(&self) -> usize {
        (0..self.outcomes.len()).filter_map(|run| self.diverged_at(run)).count()
    }

    /// The sampling error of a test set that all seeds share, at 95%: the median over the runs.
    pub fn test_set_ci95(&self) -> Option<f64> {
        let mut all: Vec<f64> = (0..self.outcomes.len()).filter_map(|run| self.measures(run)?.test_set_ci95).collect();
        let middle = all.len().checked_sub(1)? / 2;
        Some(*all.select_nth_unstable_by(middle, f64::total_cmp).1)
    }

    /// What to choose between settings by: the experiment's metric, on validation data if all runs have that.
    pub fn chosen_on(&self) -> Metric {
        let mut measured = (0..self.outcomes.len()).filter_map(|run| self.measures(run));
        let is_validated = self.outline.has_validation && measured.all(|measures| measures.validation.is_some());
        match (self.outline.experiment.compared_metric(), is_validated) {
            (Metric::TestAccuracy, true) => Metric::ValidationAccuracy,
            (_, true) => Metric::ValidationLoss,
            (metric, false) => metric,
        }
    }

    /// The points that have a value, best first. Fewest divergences come first, since a mean over the runs that
    /// survived would flatter a setting that often diverges.
    pub fn ranked(&self, points: &[usize], by: Metric) -> Vec<usize> {
        let sign = if by.is_better_high() { -1.0 } else { 1.0 };
        let score = |point: &usize| Some((self.diverged(*point), sign * self.estimate(*point, by)?.mean, *point));
        let mut scores: Vec<(usize, f64, usize)> = points.iter().filter_map(score).collect();
        scores.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        scores.into_iter().map(|score| score.2).collect()
    }
}
