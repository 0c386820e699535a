//! Differences between two grid points, seed by seed, with intervals that count both the seeds and the test examples.
//!
//! Seeds and groups of test examples are crossed random effects. Each gives a variance of the mean difference.

use super::{Estimate, Metric, Results, Widening};
use crate::data::TEST_GROUPS;
use crate::sweep::TestGroup;

/// The mean of a metric over the seeds, or of a difference in it, with what is known of its sampling error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paired {
    pub mean: f64,
    /// The seeds in which no run diverged.
    pub pairs: usize,
    /// `None` with one pair.
    seeds: Option<Variance>,
    /// `None` if a run has no test groups, or if all test examples are in one group.
    examples: Option<Variance>,
    /// The variance that the choice of the source's training part adds, as a multiple of that of the seeds.
    training_part: f64,
}

/// How much of the variance between seeds is taken to come from which training examples they drew. No sweep can measure
/// that. `benches/coverage.rs` shows that this much keeps the intervals' level.
const SHARE_OF_TRAINING_SET: f64 = 0.125;

/// One part of the variance of a mean.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Variance {
    value: f64,
    degrees_of_freedom: usize,
}

impl Variance {
    fn half_width(self, widening: Widening) -> f64 {
        widening.critical_value(self.degrees_of_freedom) * self.value.sqrt()
    }
}

/// What one seed measured.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub value: f64,
    pub groups: Option<GroupEffects>,
}

#[derive(Clone, Copy)]
pub(super) struct GroupEffects {
    /// Each group's share of the test examples.
    shares: [f64; TEST_GROUPS],
    /// That share times the distance of the group's mean from the mean of all. They add up to 0.
    pub residuals: [f64; TEST_GROUPS],
}

impl GroupEffects {
    /// `sum` gives the sum of a metric over a group's examples.
    fn new(groups: &[TestGroup], sum: impl Fn(&TestGroup) -> f64) -> Self {
        let examples: f64 = groups.iter().map(|group| f64::from(group.examples)).sum();
        let mean = groups.iter().map(&sum).sum::<f64>() / examples;
        let shares: [f64; TEST_GROUPS] = std::array::from_fn(|group| f64::from(groups[group].examples) / examples);
        Self { shares, residuals: std::array::from_fn(|group| sum(&groups[group]) / examples - shares[group] * mean) }
    }
}

impl Observation {
    fn minus(self, other: Self) -> Self {
        let groups = self.groups.zip(other.groups).map(|(own, other)| GroupEffects {
            residuals: std::array::from_fn(|group| own.residuals[group] - other.residuals[group]),
            ..own
        });
        Self { value: self.value - other.value, groups }
    }
}

impl Results {
    /// A metric at `point` minus that at `baseline`. `None` if no seed has both. The test examples are counted for the
    /// test loss, the test accuracy and the gap.
    pub fn paired(&self, point: usize, baseline: usize, metric: Metric) -> Option<Paired> {
        let runs = self.outline.runs_of(point).zip(self.outline.runs_of(baseline));
        self.summarised(
            point,
            runs.filter_map(|(own, other)| Some(self.observe(own, metric)?.minus(self.observe(other, metric)?))),
        )
    }

    /// A metric at one grid point, with the same kind of interval.
    pub fn level(&self, point: usize, metric: Metric) -> Option<Paired> {
        self.summarised(point, self.outline.runs_of(point).filter_map(|run| self.observe(run, metric)))
    }

    /// The test loss or accuracy at `point` minus that of the best constant prediction. It needs the test groups.
    pub(super) fn against_constant(&self, point: usize, metric: Metric) -> Option<Paired> {
        let sum = |group: &TestGroup| match metric {
            Metric::TestAccuracy => f64::from(group.constant_correct),
            _ => f64::from(group.constant_loss) * f64::from(group.examples),
        };
        let difference = |run: usize| {
            let groups = self.test_groups(run)?;
            let examples: f64 = groups.iter().map(|group| f64::from(group.examples)).sum();
            let value = groups.iter().map(sum).sum::<f64>() / examples;
            Some(self.observe(run, metric)?.minus(Observation { value, groups: Some(GroupEffects::new(groups, sum)) }))
        };
        self.summarised(point, self.outline.runs_of(point).filter_map(difference))
    }

    /// Summarises what each seed observed at a grid point.
    fn summarised(&self, point: usize, observations: impl Iterator<Item = Observation>) -> Option<Paired> {
        let facts = &self.outline.facts;
        let train_size = facts.train_size(point).filter(|_| facts.train_pool > 0);
        let overlap = train_size.map_or(0.0, |size| size as f64 / facts.train_pool as f64);
        Paired::new(observations, overlap)
    }

    pub(super) fn observe(&self, run: usize, metric: Metric) -> Option<Observation> {
        let sum: Option<fn(&TestGroup) -> f64> = match metric {
            Metric::TestLoss | Metric::Gap => Some(|group| f64::from(group.loss) * f64::from(group.examples)),
            Metric::TestAccuracy => Some(|group| f64::from(group.correct)),
            _ => None,
        };
        let groups = self.test_groups(run).zip(sum).map(|(groups, sum)| GroupEffects::new(groups, sum));
        Some(Observation { value: self.value(run, metric)?, groups })
    }
}

impl Paired {
    /// `overlap` is the share of the available training examples that each seed trains on.
    fn new(observations: impl Iterator<Item = Observation>, overlap: f64) -> Option<Self> {
        let observations: Vec<Observation> = observations.collect();
        let values = || observations.iter().map(|observation| observation.value);
        let Estimate { mean, count: pairs, .. } = Estimate::of(values())?;
        let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
        let degrees_of_freedom = pairs - 1;
        let seeds =
            (pairs > 1).then(|| Variance { value: squares / (pairs * degrees_of_freedom) as f64, degrees_of_freedom });
        let groups: Option<Vec<GroupEffects>> = observations.iter().map(|observation| observation.groups).collect();
        // Seeds draw from one training part, whose effect more seeds do not average out. The allowance for it at most
        // doubles their variance. Where each seed draws its own split, `examples_variance` has the allowance.
        let training_part = match groups.as_deref().is_some_and(shares_test_set) {
            true => (SHARE_OF_TRAINING_SET * overlap * pairs as f64).min(1.0),
            false => 0.0,
        };
        Some(Self { mean, pairs, seeds, training_part, examples: groups.and_then(|groups| examples_variance(&groups)) })
    }

    /// The mean with its 95% interval. One seed gives none.
    ///
    /// Each part of the variance gets its own quantile of Student's t (Banerjee, 1961). Pooled degrees of freedom would
    /// give too short an interval whenever a few seeds happen to agree.
    pub fn estimate(&self, widening: Widening) -> Estimate {
        let examples = self.examples.map_or(0.0, |variance| variance.half_width(widening));
        let seeds = self.ci95_seeds(widening).map(|seeds| seeds * (1.0 + self.training_part).sqrt());
        let ci95 = seeds.map(|seeds| libm::hypot(seeds, examples));
        Estimate { mean: self.mean, ci95, count: self.pairs }
    }

    /// The half-width that the seeds alone give, which holds for the test examples at hand.
    pub fn ci95_seeds(&self, widening: Widening) -> Option<f64> {
        self.seeds.map(|variance| variance.half_width(widening))
    }

    /// Whether the interval also holds for other test examples.
    pub fn counts_test_examples(&self) -> bool {
        self.examples.is_some()
    }

    pub(super) fn standard_error(&self) -> f64 {
        [self.seeds, self.examples].iter().flatten().map(|variance| variance.value).sum::<f64>().sqrt()
    }
}

fn shares_test_set(seeds: &[GroupEffects]) -> bool {
    seeds.iter().all(|seed| seed.shares == seeds[0].shares)
}

/// The variance that the choice of test examples adds to a mean over these seeds.
fn examples_variance(seeds: &[GroupEffects]) -> Option<Variance> {
    let count = seeds.len() as f64;
    let mean_of = |value: &dyn Fn(&GroupEffects) -> f64| seeds.iter().map(value).sum::<f64>() / count;
    let (mut between_groups, mut interaction, mut squared_shares) = (0.0, 0.0, 0.0);
    for group in 0..TEST_GROUPS {
        let residual = mean_of(&|seed| seed.residuals[group]);
        between_groups += residual.powi(2);
        interaction += mean_of(&|seed| (seed.residuals[group] - residual).powi(2));
        squared_shares += mean_of(&|seed| seed.shares[group]).powi(2);
    }
    if squared_shares > 1.0 - 1e-9 {
        return None;
    }
    // The spread of the seeds already holds their interaction with the groups. But where each seed draws its own split,
    // it is counted twice. That makes room for the training sets, which then overlap as the test sets do.
    let counted_already = if shares_test_set(seeds) && seeds.len() > 1 { interaction / (count - 1.0) } else { 0.0 };
    // Groups of unequal size tell as much as this many of equal size.
    let effective_groups = (1.0 / squared_shares).round() as usize;
    let value = (between_groups - counted_already).max(0.0) / (1.0 - squared_shares);
    Some(Variance { value, degrees_of_freedom: effective_groups.max(2) - 1 })
}
