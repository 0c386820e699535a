//! The metric `stability`: each pair's loss difference on the probe where its grid point's mean is largest.

use super::Results;
use crate::sweep::Outcome;

/// Of one grid point.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Probes {
    sums: Vec<f64>,
    worst: usize,
}

impl Results {
    /// Counts in a run that has just finished. If another probe is now the worst, all its point's runs change.
    pub(super) fn rank_probes(&mut self, run: usize) {
        let Self { outline, outcomes, details, probes, .. } = self;
        // It takes all seeds to tell, and a shard has only some.
        if !outline.experiment.settings().has_twins() || outline.facts.shard.is_some() {
            return;
        }
        probes.resize(outline.points.len(), Probes::default());
        let point = run % outline.points.len();
        let (Probes { sums, worst }, own) =
            (&mut probes[point], |run: usize| details[run].as_ref().map(|all| &all.probes));
        let before = *worst;
        if let Some(differences) = own(run).filter(|differences| !differences.is_empty()) {
            sums.resize(differences.len(), 0.0);
            sums.iter_mut().zip(differences).for_each(|(sum, difference)| *sum += f64::from(*difference));
            *worst = (0..sums.len()).max_by(|a, b| sums[*a].total_cmp(&sums[*b])).unwrap_or(0);
        }
        let others = outline.runs_of(point).take(if *worst == before { 0 } else { usize::MAX });
        for run in others.chain([run]) {
            if let Some(Outcome::Ok(measures)) = &mut outcomes[run] {
                measures.stability = Some(own(run).and_then(|all| all.get(*worst)).map_or(0.0, |x| (*x).into()));
            }
        }
    }
}
