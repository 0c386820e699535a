//! `y = "best_momentum_steps"`: the best t_d against a swept key, with the range of t_d that cannot be told from it.

use super::axis::{by_value, common_length, runs_from_sgd_to_sgdm};
use super::{Lines, Mark, Series, XAxis};
use crate::results::{Duplicates, Estimate, Metric, Results};
use crate::sweep::Outline;

/// What t_d is counted in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Steps,
    PercentOfTraining,
}

impl Unit {
    /// If runs differ in length and t_d is swept as a share of that, then its count of steps would only show the length.
    pub fn of(outline: &Outline, points: &[usize]) -> Self {
        let mut labels = outline.columns[Outline::MOMENTUM_STEPS].labels.iter();
        let is_swept_in_percent = labels.all(|label| label == "0" || label.ends_with('%'));
        let differ_in_length = common_length(outline, points).is_none();
        if is_swept_in_percent && differ_in_length { Self::PercentOfTraining } else { Self::Steps }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Steps => "t_d in steps",
            Self::PercentOfTraining => "t_d in % of training",
        }
    }

    /// How long a grid point has momentum. At μ = 0 it has none, whatever its t_d.
    fn momentum_time(self, outline: &Outline, point: usize) -> f64 {
        let point = &outline.points[point];
        let steps = if point.momentum > 0.0 { point.momentum_steps } else { 0 };
        match self {
            Self::Steps => steps.into(),
            Self::PercentOfTraining => {
                let label = &outline.columns[Outline::MOMENTUM_STEPS].labels[point.choices[Outline::MOMENTUM_STEPS]];
                // The swept share is used, since its rounding to steps differs with the length.
                label
                    .trim_end_matches('%')
                    .parse()
                    .ok()
                    .filter(|_| steps > 0)
                    .map_or(0.0, |share: f64| share.min(100.0))
            }
        }
    }
}

/// Finds the best t_d among groups of grid points.
pub(super) struct BestSteps<'a> {
    results: &'a Results,
    duplicates: Duplicates,
    chosen_on: Metric,
    unit: Unit,
}

impl<'a> BestSteps<'a> {
    pub fn new(results: &'a Results, unit: Unit) -> Self {
        Self { results, duplicates: Duplicates::new(results), chosen_on: results.chosen_on(), unit }
    }

    /// Fills each series with a mark for each value of `column` among the grid points of its line.
    pub fn lines(&self, mut series: Vec<Series>, lines: &[Vec<usize>], column: usize, x: XAxis) -> Lines {
        let outline = &self.results.outline;
        // Best values often coincide, since they come from one grid.
        let spacing = (36.0 / series.len() as f32).min(7.0);
        let middle = (series.len() as f32 - 1.0) / 2.0;
        for (index, (series, line)) in series.iter_mut().zip(lines).enumerate() {
            let groups = by_value(outline, line, column);
            let mark = |group: &Vec<usize>| Some(self.mark(group, x.place(outline, group[0], column)?));
            series.marks = groups.iter().filter_map(mark).collect();
            series.marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            series.x_offset = (index as f32 - middle) * spacing;
        }

        let points = lines.concat();
        let times = || points.iter().map(|point| self.unit.momentum_time(outline, *point));
        let reach = [times().reduce(f64::min), times().reduce(f64::max)].into_iter().flatten().collect();
        Lines { x, series, reach, landmarks: self.landmarks(&points), ..Lines::default() }
    }

    /// Where SGD and SGDM lie on the y axis, if that is the same for all these grid points.
    fn landmarks(&self, points: &[usize]) -> Vec<(f64, &'static str)> {
        let outline = &self.results.outline;
        let end = match self.unit {
            Unit::Steps => common_length(outline, points).map(f64::from),
            Unit::PercentOfTraining => Some(100.0),
        };
        let end = end.filter(|_| runs_from_sgd_to_sgdm(outline, points));
        end.map_or(Vec::new(), |end| vec![(0.0, "SGD"), (end, "SGDM")])
    }

    /// The mark has no value if t_d makes no difference among the candidates, or if the best of them learnt nothing.
    fn mark(&self, candidates: &[usize], x: f64) -> Mark {
        let results = self.results;
        let diverged = candidates.iter().map(|point| results.diverged(*point)).sum();
        let ranked = results.ranked(candidates, self.chosen_on);
        let distinct = self.duplicates.distinct(&ranked, &[]);
        let are_all_the_same = distinct.len() == 1 && ranked.len() == candidates.len();
        let Some(&best) = ranked.first().filter(|best| !are_all_the_same && !results.is_at_chance(**best)) else {
            return Mark { x, diverged, ..Mark::default() };
        };

        let time = |point: usize| self.unit.momentum_time(&results.outline, point);
        let metric = results.outline.experiment.compared_metric();
        let widening = results.widening(&[best], &distinct[1..], metric);
        let seeds = results.estimate(best, metric).map_or(0, |estimate| estimate.count);
        let is_as_good = |point: &usize| {
            // A setting that diverges in most seeds is worse, however well its other runs do.
            let paired = results.paired(*point, best, metric).filter(|paired| 2 * paired.pairs >= seeds);
            paired.is_some_and(|paired| {
                let difference = paired.estimate(widening);
                let is_behind = (difference.mean < 0.0) == metric.is_better_high();
                !(is_behind && difference.is_clear_of_zero())
            })
        };
        let as_good = ranked.iter().copied().filter(is_as_good).map(time);
        let range = as_good.fold([time(best); 2], |[low, high], time| [low.min(time), high.max(time)]);
        Mark {
            x,
            y: Some(Estimate { mean: time(best), ci95: None, count: 0 }),
            error_bar: (results.outline.seeds > 1).then_some(range),
            diverged,
            point: Some(best),
            ..Mark::default()
        }
    }
}
