//! The metric `stability`: the twins' mean loss difference on the worst probe.
//!
//! The largest of many means is too high, since it picks a probe for its luck. So each pair is read on the probe that
//! is worst for the other pairs (leave-one-out cross-validation).

use super::{Estimate, Results};
use crate::sweep::Outcome;

/// Up to this many pairs, all of a grid point's values are revised whenever another pair finishes.
const ALWAYS_REVISED: usize = 64;

/// Of one grid point, while its runs come in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Probes {
    finished: usize,
    /// As of the last revision.
    worst: usize,
}

impl Results {
    /// Counts in a run that has just finished, which may change the values of its grid point's other runs.
    pub(super) fn rank_probes(&mut self, run: usize) {
        // It takes all seeds to tell, and a shard has only some.
        if !self.outline.experiment.settings().has_twins() || self.outline.facts.shard.is_some() {
            return;
        }
        let (points, seeds) = (self.outline.points.len(), self.outline.seeds);
        let point = run % points;
        self.probes.resize(points, Probes::default());
        self.probes[point].finished += 1;
        let Probes { finished, worst } = self.probes[point];
        if finished <= ALWAYS_REVISED || finished.is_power_of_two() || finished == seeds {
            self.revise_stability(point);
        } else {
            let value = self.differences(run).get(worst).map_or(0.0, |difference| f64::from(*difference));
            self.set_stability(run, value);
        }
    }

    /// Adds in the order of the seeds, so that the result does not depend on the order in which runs finished.
    fn revise_stability(&mut self, point: usize) {
        let runs: Vec<usize> = self.outline.runs_of(point).filter(|run| self.measures(*run).is_some()).collect();
        let probes = runs.iter().map(|run| self.differences(*run).len()).max().unwrap_or(0);
        let (mut sums, mut squares) = (vec![0.0; probes], vec![0.0; probes]);
        for run in &runs {
            for (probe, difference) in self.differences(*run).iter().copied().map(f64::from).enumerate() {
                sums[probe] += difference;
                squares[probe] += difference * difference;
            }
        }
        for run in &runs {
            self.set_stability(*run, held_out(self.differences(*run), &sums, runs.len() == 1));
        }
        self.probes[point].worst = largest(sums.iter().copied()).0;

        let upper_end = |(sum, squares): (&f64, &f64)| {
            let mean = sum / runs.len() as f64;
            mean + Estimate::new(mean, (squares - mean * sum).max(0.0), runs.len(), 1).ci95.unwrap_or(0.0)
        };
        self.stability_limits.resize(self.outline.points.len(), 0.0);
        self.stability_limits[point] = largest(sums.iter().zip(&squares).map(upper_end)).1;
    }

    /// Empty if all are 0.
    fn differences(&self, run: usize) -> &[f32] {
        self.details[run].as_ref().map_or(&[], |detail| &detail.probes)
    }

    fn set_stability(&mut self, run: usize, value: f64) {
        if let Some(Outcome::Ok(measures)) = &mut self.outcomes[run] {
            measures.stability = Some(value);
        }
    }

    /// Widens the interval of a point's mean stability. That mean errs low, since the other pairs may pick a probe that is
    /// not the worst. So the interval reaches as high as that of any probe, and so as that of the true worst one.
    pub(super) fn up_to_stability_limit(&self, point: usize, estimate: Estimate) -> Estimate {
        let limit = self.stability_limits.get(point).copied().unwrap_or(0.0);
        Estimate { ci95: estimate.ci95.map(|ci95| ci95.max(limit - estimate.mean)), ..estimate }
    }
}

/// A pair's difference on the probe that is worst without it. `sums` are those of all pairs.
fn held_out(own: &[f32], sums: &[f64], is_alone: bool) -> f64 {
    let own = || own.iter().map(|difference| f64::from(*difference));
    let (probe, others) = largest(sums.iter().zip(own()).map(|(sum, own)| sum - own));
    match own().nth(probe) {
        None => 0.0,
        // A single pair has no interval, and is described by its own worst probe.
        Some(_) if is_alone => largest(own()).1,
        // If no other pair ends apart, they pick any probe alike.
        Some(_) if others == 0.0 => own().sum::<f64>() / sums.len() as f64,
        Some(difference) => difference,
    }
}

/// The largest value with its place, or zeros if there is none.
fn largest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
