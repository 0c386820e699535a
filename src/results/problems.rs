//! Sorts a sweep's keys into those that are tuned and those that set a problem, and its grid points into problems.

use std::collections::BTreeMap;

use super::{Baseline, Family, Results};
use crate::experiment::KeyRole;
use crate::sweep::Outline;

/// Grid points that can be ranked against each other, since they agree in all of [`Outline::problem_columns`].
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// A grid point that has the problem's value in each of those columns.
    pub example: usize,
    pub points: Vec<usize>,
}

impl Outline {
    /// The varied columns that are not tuned. Each combination of their values is a problem of its own.
    pub fn problem_columns(&self) -> Vec<usize> {
        let compares_methods = self.compares_methods();
        let sets_problem = |column: &usize| {
            let key = self.columns[*column].key();
            match (key.role(), &self.experiment.tune) {
                (KeyRole::Method, _) => false,
                (_, Some(tuned)) => *column != Self::MOMENTUM_STEPS && !tuned.contains(&key),
                (KeyRole::Tuning, None) => false,
                // Methods are compared on each model. Where there is only one method, the models are compared.
                (KeyRole::Model, None) => compares_methods,
                (KeyRole::Data | KeyRole::Budget, None) => true,
            }
        };
        self.varied().filter(sets_problem).collect()
    }

    /// The varied columns over which each method, or each model, is taken at its best.
    pub fn tuned_columns(&self) -> Vec<usize> {
        let problem_columns = self.problem_columns();
        let is_tuned = |column: &usize| {
            let key = self.columns[*column].key();
            let is_listed = self.experiment.tune.iter().flatten().any(|tuned| *tuned == key);
            let role = key.role();
            role != KeyRole::Method && !problem_columns.contains(column) && (is_listed || role == KeyRole::Tuning)
        };
        self.varied().filter(is_tuned).collect()
    }

    /// In the order of the grid. Without [`Self::problem_columns`] there is one, which holds every grid point.
    pub fn problems(&self) -> Vec<Problem> {
        let columns = self.problem_columns();
        let has_momentum = self.points.iter().any(|point| point.momentum > 0.0);
        let splits_momentum = has_momentum && columns.contains(&Self::MOMENTUM);
        let mut problems = BTreeMap::<Vec<usize>, Problem>::new();
        for (index, point) in self.points.iter().enumerate() {
            // If each μ is a problem of its own, then μ = 0 is the plain SGD of them all.
            let examples: Vec<usize> = if splits_momentum && point.momentum == 0.0 {
                self.line_through(index, Self::MOMENTUM).filter(|other| self.points[*other].momentum > 0.0).collect()
            } else {
                vec![index]
            };
            for example in examples {
                let choices = columns.iter().map(|column| self.points[example].choices[*column]).collect();
                problems.entry(choices).or_insert(Problem { example, points: Vec::new() }).points.push(index);
            }
        }
        problems.into_values().collect()
    }

    /// Whether the sweep has early or lasting momentum, and another method to compare that with.
    pub fn compares_methods(&self) -> bool {
        let all: Vec<usize> = (0..self.points.len()).collect();
        self.methods_among(&all).is_some()
    }

    /// The method that a verdict on these grid points is about, and its baselines. `None` if either is lacking.
    pub(super) fn methods_among(&self, points: &[usize]) -> Option<Methods> {
        let is_of = |family: Family, point: usize| Family::of(&self.points[point]) == Some(family);
        let has_any = |family: &Family| points.iter().any(|point| is_of(*family, *point));
        let subject = [Family::Sgdem, Family::Sgdm].into_iter().find(has_any)?;
        let (entrants, mut others): (Vec<usize>, Vec<usize>) = points.iter().partition(|point| is_of(subject, **point));
        // Where several grid points are one run, the first stands for all. That should be the plainest.
        others.sort_by_key(|point| Family::of(&self.points[*point]).is_none());

        let mut baselines = BTreeMap::<(Baseline, usize), Vec<usize>>::new();
        for point in others {
            if let Some(baseline) = self.baseline_of(point) {
                baselines.entry(baseline).or_default().push(point);
            }
        }
        let baselines: Vec<_> = baselines.into_iter().map(|((baseline, _), points)| (baseline, points)).collect();
        (!baselines.is_empty()).then_some(Methods { subject, entrants, baselines })
    }

    /// The baseline that a grid point belongs to, with a number that tells the other shapes of schedule apart.
    fn baseline_of(&self, index: usize) -> Option<(Baseline, usize)> {
        let point = &self.points[index];
        // The first update has no velocity, but a control's first step is already longer.
        let idle_steps = if point.is_control { 0 } else { 1 };
        if point.momentum == 0.0 || (point.momentum_steps <= idle_steps && !self.is_drawn(index)) {
            return Some((Baseline::Sgd, 0));
        }
        let shape = self.column("momentum_shape").map_or(0, |column| point.choices[column]);
        match (point.is_control, point.is_early) {
            (true, true) => Some((Baseline::Control, 0)),
            (true, false) => None,
            (false, true) => (Family::of(point) == Some(Family::Sgdm)).then_some((Baseline::Sgdm, 0)),
            (false, false) => Some((Baseline::OtherShape, shape)),
        }
    }
}

/// The grid points of each method in a problem.
pub(super) struct Methods {
    pub subject: Family,
    pub entrants: Vec<usize>,
    pub baselines: Vec<(Baseline, Vec<usize>)>,
}

impl Results {
    /// A method's best grid point in a problem, or its first if all its runs diverged or none has finished.
    pub fn best_of(&self, problem: &Problem, family: Family) -> Option<usize> {
        let is_member = |point: &usize| Family::of(&self.outline.points[*point]) == Some(family);
        let members: Vec<usize> = problem.points.iter().copied().filter(is_member).collect();
        self.ranked(&members, self.chosen_on()).first().or(members.first()).copied()
    }
}
