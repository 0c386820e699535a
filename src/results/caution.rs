//! The four reasons to take a finding with care, and when each applies.

use serde::Serialize;

use super::comparison::{Judge, Selection};
use super::{Baseline, Comparison, Family, Metric, Problem, Remedy, Results};
use crate::sweep::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CautionKind {
    /// The best model is no better than the best constant prediction.
    Chance,
    /// The accuracy clearly says the opposite of the loss, or the other way round.
    Accuracy,
    /// Methods are compared at a single step size.
    Untuned,
    /// A method's best value of a tuned key is the least or the greatest that was tried.
    Edge,
}

impl CautionKind {
    /// The gravest comes first.
    pub const ALL: [Self; 4] = [Self::Chance, Self::Accuracy, Self::Untuned, Self::Edge];
}

/// One kind of caution in words, for all the findings that it applies to.
#[derive(Clone, Debug, PartialEq)]
pub struct Caution {
    pub kind: CautionKind,
    pub text: String,
    pub remedy: Option<Remedy>,
}

/// What was found in one problem that calls for a caution.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Concerns {
    /// Set if no compared model is clearly better than a constant prediction, in loss or in accuracy.
    pub chance: Option<Shortfall>,
    /// Set if none is on the compared metric, although one is on the other and so has learnt something.
    pub shortfall: Option<Shortfall>,
    pub is_opposed: bool,
    pub is_untuned: bool,
    pub edges: Vec<Edge>,
}

/// A model's test loss or accuracy, and that of the best constant prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shortfall {
    pub model: f64,
    pub constant: f64,
}

/// A best value at an end of the grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Edge {
    pub point: usize,
    /// `None` for the chosen point.
    pub baseline: Option<Baseline>,
    pub column: usize,
    pub is_greatest: bool,
    pub value: f64,
    /// The nearest other value that was tried.
    pub neighbour: f64,
}

impl Concerns {
    pub fn new(judge: &Judge, problem: &Problem, selection: &Selection, comparisons: &[Comparison]) -> Self {
        let (results, outline) = (judge.results, &judge.results.outline);
        let rivals = selection.rivals.iter().map(|rival| (Some(rival.baseline), rival.point));
        let compared: Vec<(Option<Baseline>, usize)> = [(None, selection.chosen)].into_iter().chain(rivals).collect();
        let points: Vec<usize> = compared.iter().map(|(_, point)| *point).collect();
        let shortfall = shortfall(results, &points, outline.experiment.compared_metric());
        let chance = shortfall.filter(|_| is_at_chance(results, &points));

        let step_size = |point: &usize| outline.points[*point].step_size;
        let has_one_step_size = problem.points.iter().all(|point| step_size(point) == step_size(&problem.points[0]));
        let mut edges = Vec::new();
        for (baseline, point) in compared {
            // A setting that came second only because it is not the best has not been tuned.
            let is_at_best = baseline != Some(Baseline::NextBest) || judge.is_other_model(selection.chosen, point);
            if is_at_best && results.estimate(point, judge.chosen_on).is_some() {
                edges.extend(
                    judge.tuned_columns.iter().filter_map(|column| edge(judge, problem, baseline, point, *column)),
                );
            }
        }
        Self {
            chance,
            shortfall: shortfall.filter(|_| chance.is_none() && !comparisons.is_empty()),
            is_opposed: chance.is_none() && comparisons.iter().any(|own| own.is_at_best && own.opposed_by.is_some()),
            is_untuned: selection.subject.is_some() && has_one_step_size,
            edges,
        }
    }

    pub fn kinds(&self) -> Vec<CautionKind> {
        let applies = |kind: &CautionKind| match kind {
            CautionKind::Chance => self.chance.is_some(),
            CautionKind::Accuracy => self.is_opposed,
            CautionKind::Untuned => self.is_untuned,
            CautionKind::Edge => !self.edges.is_empty(),
        };
        CautionKind::ALL.into_iter().filter(applies).collect()
    }
}

/// Whether none of these points is clearly better than the best constant prediction, in loss or in accuracy.
pub(super) fn is_at_chance(results: &Results, points: &[usize]) -> bool {
    Metric::COMPARED.into_iter().all(|metric| shortfall(results, points, metric).is_some())
}

/// That of the best of some points, unless any is clearly better than the best constant prediction.
fn shortfall(results: &Results, points: &[usize], metric: Metric) -> Option<Shortfall> {
    let points = results.ranked(points, metric);
    if points.iter().any(|point| against_constant(results, *point, metric).is_none_or(|(_, is_better)| is_better)) {
        return None;
    }
    let best = *points.first()?;
    Some(Shortfall {
        model: results.estimate(best, metric)?.mean,
        constant: against_constant(results, best, metric)?.0,
    })
}

/// The best constant prediction's test loss or accuracy, and whether a point is clearly better.
fn against_constant(results: &Results, point: usize, metric: Metric) -> Option<(f64, bool)> {
    let own = results.estimate(point, metric)?.mean;
    let direction = if metric.is_better_high() { 1.0 } else { -1.0 };
    if let Some(difference) = results.against_constant(point, metric) {
        return Some((own - difference.mean, direction * difference.mean > 2.0 * difference.standard_error() + 1e-6));
    }
    // Without test groups the shares of the classes are unknown. The best constant is no worse than equal shares.
    let changes_classes = ["source", "classes", "label"].iter().any(|key| results.outline.column(key).is_some());
    let classes = Some(results.outline.facts.classes.len() as f64).filter(|count| *count > 1.0 && !changes_classes)?;
    let constant = if metric.is_better_high() { 1.0 / classes } else { classes.ln() };
    let standard_error = results.level(point, metric)?.standard_error();
    Some((constant, direction * (own - constant) > 2.0 * standard_error + 1e-6))
}

fn edge(judge: &Judge, problem: &Problem, baseline: Option<Baseline>, point: usize, column: usize) -> Option<Edge> {
    let outline = &judge.results.outline;
    let is_of_momentum = [Outline::MOMENTUM, Outline::MOMENTUM_STEPS].contains(&column);
    if (is_of_momentum && baseline == Some(Baseline::Sgd)) || !judge.duplicates.matters(judge.results, point, column) {
        return None;
    }
    let number = |point: usize| outline.points[point].cells[column].parse::<f64>().ok();
    let mut tried: Vec<f64> = outline.line_through(point, column).map(number).collect::<Option<_>>()?;
    let value = number(point)?;
    // Nothing lies beyond these.
    let limit = match column {
        Outline::MOMENTUM => 1.0,
        Outline::MOMENTUM_STEPS => outline.points[point].steps.into(),
        _ => f64::INFINITY,
    };
    if value == 0.0 || value == limit {
        return None;
    }
    // With μ = 0 in the grid, t_d = 0 has been tried under another name.
    let is_sgd = |other: &usize| Family::of(&outline.points[*other]) == Some(Family::Sgd);
    if column == Outline::MOMENTUM_STEPS && problem.points.iter().any(is_sgd) {
        tried.push(0.0);
    }
    let below = tried.iter().copied().filter(|other| *other < value).reduce(f64::max);
    let above = tried.iter().copied().filter(|other| *other > value).reduce(f64::min);
    let neighbour = below.xor(above)?;
    Some(Edge { point, baseline, column, is_greatest: neighbour < value, value, neighbour })
}
