//! Takes each method of a problem at its best, and compares the chosen one with its baselines within each seed.

use super::problems::Methods;
use super::{Duplicates, Estimate, Family, Metric, Problem, Results, Widening};
use crate::sweep::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Baseline {
    Sgd,
    Sgdm,
    /// `method = "matched-sgd"`.
    Control,
    /// Another `momentum_shape`.
    OtherShape,
    /// The second best setting, or the best of another model, in a problem that has only one method.
    NextBest,
}

impl Baseline {
    /// Its name in `comparisons.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sgd => "sgd",
            Self::Sgdm => "sgdm",
            Self::Control => "matched-sgd",
            Self::OtherShape => "other-shape",
            Self::NextBest => "next-best",
        }
    }
}

/// What can be said of a chosen grid point against a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Beats,
    LosesTo,
    /// The loss and the accuracy point in opposite directions.
    Mixed,
    /// The one with the better mean diverged more often, so its mean is that of its lucky runs.
    AmongSurvivors,
    /// The interval leaves out 0, but would not if it were widened for all that the verdict claims.
    TooClose,
    NoDifference,
    NeedsSeeds,
    /// No seed has a run of both that did not diverge.
    NoPairs,
}

/// A metric of a chosen grid point minus that of a baseline, seed by seed.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub point: usize,
    pub baseline: Baseline,
    pub baseline_point: usize,
    /// Whether the baseline is at its own best setting. Otherwise it has the settings of the chosen point.
    pub is_at_best: bool,
    pub metric: Metric,
    /// `None` if no pair is left.
    pub difference: Option<Estimate>,
    /// The half-width of the interval that the seeds alone give.
    pub ci95_seeds: Option<f64>,
    /// Whether the interval counts the choice of test examples, which it cannot without the runs' test groups.
    pub counts_test_examples: bool,
    /// The number of comparisons that the interval is widened for. It is 1 if the choice did not see the test set.
    pub candidates: usize,
    /// Whether it stays clear of 0 when the interval is widened for all that the verdict claims.
    pub is_decisive: bool,
    /// Seeds for which either run diverged.
    pub pairs_lost: usize,
    pub standing: Standing,
    /// The same comparison of the accuracy, or of the loss, if that clearly says the opposite.
    pub opposed_by: Option<Box<Comparison>>,
}

impl Comparison {
    /// Whether the chosen point has the better mean.
    pub fn is_ahead(&self) -> bool {
        self.difference.is_some_and(|difference| (difference.mean > 0.0) == self.metric.is_better_high())
    }

    pub(super) fn is_clear(&self) -> bool {
        self.difference.is_some_and(|difference| difference.is_clear_of_zero())
    }
}

/// The choices that were made in one problem.
pub(super) struct Selection {
    /// The method of the chosen point, if methods are compared.
    pub subject: Option<Family>,
    pub chosen: usize,
    /// The points that it was chosen from, best first.
    pub entrants: Vec<usize>,
    pub rivals: Vec<Rival>,
}

/// A baseline at its best.
pub(super) struct Rival {
    pub baseline: Baseline,
    pub point: usize,
    /// The points that it was chosen from.
    candidates: Vec<usize>,
}

pub(super) struct Judge<'a> {
    pub results: &'a Results,
    pub duplicates: &'a Duplicates,
    pub chosen_on: Metric,
    pub problem_columns: Vec<usize>,
    pub tuned_columns: Vec<usize>,
}

impl<'a> Judge<'a> {
    pub fn new(results: &'a Results, duplicates: &'a Duplicates) -> Self {
        let (problem_columns, tuned_columns) = (results.outline.problem_columns(), results.outline.tuned_columns());
        Self { results, duplicates, chosen_on: results.chosen_on(), problem_columns, tuned_columns }
    }

    /// Whether two points of a problem differ in more than their tuning.
    pub fn is_other_model(&self, own: usize, other: usize) -> bool {
        let outline = &self.results.outline;
        let is_of_model =
            |column: &usize| !self.problem_columns.contains(column) && !self.tuned_columns.contains(column);
        outline.varied().filter(is_of_model).any(|column| {
            let differs = outline.points[own].cells[column] != outline.points[other].cells[column];
            differs && self.duplicates.matters(self.results, own, column)
        })
    }

    /// `None` if every run of the problem diverged.
    pub fn select(&self, problem: &Problem) -> Option<Selection> {
        let methods = self.results.outline.methods_among(&problem.points);
        methods.and_then(|methods| self.among_methods(methods)).or_else(|| self.among_settings(problem))
    }

    /// The distinct points that could have been chosen, best first: those with the fewest diverged runs.
    fn contenders(&self, points: &[usize], taken: &[usize]) -> Vec<usize> {
        let mut ranked = self.results.ranked(&self.duplicates.distinct(points, taken), self.chosen_on);
        let fewest = ranked.first().map(|point| self.results.diverged(*point));
        ranked.retain(|point| Some(self.results.diverged(*point)) == fewest);
        ranked
    }

    fn among_methods(&self, methods: Methods) -> Option<Selection> {
        let entrants = self.contenders(&methods.entrants, &[]);
        let rival = |(baseline, points): &(Baseline, Vec<usize>)| {
            let candidates = self.contenders(points, &methods.entrants);
            let diverged = points.iter().find(|point| self.results.estimate(**point, self.chosen_on).is_none());
            Some(Rival { baseline: *baseline, point: *candidates.first().or(diverged)?, candidates })
        };
        let rivals: Vec<Rival> = methods.baselines.iter().filter_map(rival).collect();
        let chosen = *entrants.first().filter(|_| !rivals.is_empty())?;
        Some(Selection { subject: Some(methods.subject), chosen, entrants, rivals })
    }

    fn among_settings(&self, problem: &Problem) -> Option<Selection> {
        let entrants = self.contenders(&problem.points, &[]);
        let chosen = *entrants.first()?;
        // Two models are compared at their best, and not the best model with itself at another step size.
        let next_best = entrants.iter().find(|other| self.is_other_model(chosen, **other)).or(entrants.get(1));
        let rival = |point: &usize| Rival { baseline: Baseline::NextBest, point: *point, candidates: entrants.clone() };
        let rivals = next_best.map(rival).into_iter().collect();
        Some(Selection { subject: None, chosen, entrants, rivals })
    }

    /// The comparisons with each baseline at its best, and then those at the chosen point's own settings.
    /// `claims` is the number of baselines in all problems together.
    pub fn compare(&self, selection: &Selection, claims: usize) -> Vec<Comparison> {
        let (mut at_best, mut alike) = (Vec::new(), Vec::new());
        let metric = self.results.outline.experiment.compared_metric();
        for rival in &selection.rivals {
            let widening = self.results.widening(&selection.entrants, &rival.candidates, metric);
            let against = |point: usize| self.judged(selection.chosen, (rival.baseline, point), widening, claims);
            at_best.push(against(rival.point));
            // It is one of the differences that `widening` covers, and so is no further claim.
            if let Some(point) = self.at_equal_settings(selection.chosen, rival) {
                alike.push(Comparison { is_at_best: false, ..against(point) });
            }
        }
        [at_best, alike].concat()
    }

    /// The candidate of a baseline that has the chosen point's settings, unless that is its best anyway.
    fn at_equal_settings(&self, chosen: usize, rival: &Rival) -> Option<usize> {
        let outline = &self.results.outline;
        let column = match rival.baseline {
            Baseline::Sgdm => Outline::MOMENTUM_STEPS,
            Baseline::Control => outline.column("method")?,
            _ => return None,
        };
        let is_same = |a: usize, b: usize| self.duplicates.original(a) == self.duplicates.original(b);
        let is_candidate = |point: &usize| rival.candidates.iter().any(|candidate| is_same(*candidate, *point));
        outline.line_through(chosen, column).find(is_candidate).filter(|point| !is_same(*point, rival.point))
    }

    /// A comparison on the experiment's metric, checked against the other metric.
    fn judged(&self, point: usize, against: (Baseline, usize), widening: Widening, claims: usize) -> Comparison {
        let metric = self.results.outline.experiment.compared_metric();
        let mut own = self.measured(point, against, metric, widening, claims);
        // The choice did not look at the other metric, so its interval is widened only for the number of claims.
        let other = self.measured(point, against, metric.counterpart(), Widening::NONE, claims);
        let is_tied = own.difference.is_none_or(|difference| difference.mean == 0.0);
        if other.is_decisive && !is_tied && other.is_ahead() != own.is_ahead() {
            own.standing = Standing::Mixed;
            own.opposed_by = Some(Box::new(other));
        }
        own
    }

    fn measured(
        &self,
        point: usize,
        (baseline, baseline_point): (Baseline, usize),
        metric: Metric,
        widening: Widening,
        claims: usize,
    ) -> Comparison {
        let paired = self.results.paired(point, baseline_point, metric);
        // A choice on validation data does not see the test examples. But it does see which runs were lucky, so a winner
        // must pass the widened interval even then.
        let reported = if self.chosen_on.is_of_validation() { Widening::NONE } else { widening };
        let mut comparison = Comparison {
            point,
            baseline,
            baseline_point,
            is_at_best: true,
            metric,
            difference: paired.map(|paired| paired.estimate(reported)),
            ci95_seeds: paired.and_then(|paired| paired.ci95_seeds(reported)),
            counts_test_examples: paired.is_some_and(|paired| paired.counts_test_examples()),
            candidates: reported.candidates,
            is_decisive: paired.is_some_and(|paired| paired.estimate(widening.times(claims)).is_clear_of_zero()),
            pairs_lost: self.results.outline.seeds - paired.map_or(0, |paired| paired.pairs),
            standing: Standing::NoPairs,
            opposed_by: None,
        };
        comparison.standing = self.standing(&comparison);
        comparison
    }

    fn standing(&self, comparison: &Comparison) -> Standing {
        let (own, other) = (comparison.point, comparison.baseline_point);
        let (leader, follower) = if comparison.is_ahead() { (own, other) } else { (other, own) };
        match comparison.difference {
            None => Standing::NoPairs,
            Some(Estimate { ci95: None, .. }) => Standing::NeedsSeeds,
            Some(_) if !comparison.is_clear() => Standing::NoDifference,
            Some(_) if !comparison.is_decisive => Standing::TooClose,
            Some(_) if self.results.diverged(leader) > self.results.diverged(follower) => Standing::AmongSurvivors,
            Some(_) if comparison.is_ahead() => Standing::Beats,
            Some(_) => Standing::LosesTo,
        }
    }
}
