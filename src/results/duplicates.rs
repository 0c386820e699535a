//! Finds grid points that are the same runs, such as a value that is listed twice or a key that the model ignores.

use std::collections::{HashMap, HashSet};

use super::{Metric, Results};

/// Grid points count as the same if every seed gave them the same losses, to the last bit. That catches every cause,
/// and works for stored results too.
pub struct Duplicates {
    /// For each grid point, the first that is the same.
    originals: Vec<usize>,
}

impl Duplicates {
    pub fn new(results: &Results) -> Self {
        let bits = |run| [Metric::TrainLoss, Metric::TestLoss].map(|loss| results.value(run, loss).map(f64::to_bits));
        let mut first_with = HashMap::new();
        let original = |point: usize| {
            let runs = results.outline.runs_of(point);
            // Different settings can diverge alike.
            if runs.clone().all(|run| results.measures(run).is_none()) {
                return point;
            }
            *first_with.entry(runs.map(bits).collect::<Vec<_>>()).or_insert(point)
        };
        Self { originals: (0..results.outline.points.len()).map(original).collect() }
    }

    /// The first grid point that is the same as this one.
    pub fn original(&self, point: usize) -> usize {
        self.originals[point]
    }

    /// `points` without those that repeat an earlier one, or one of `taken`.
    pub fn distinct(&self, points: &[usize], taken: &[usize]) -> Vec<usize> {
        let mut seen: HashSet<usize> = taken.iter().map(|point| self.original(*point)).collect();
        points.iter().copied().filter(|point| seen.insert(self.original(*point))).collect()
    }

    /// Whether a column's value matters to a grid point. The width of a linear model does not, nor the μ of plain SGD.
    pub fn matters(&self, results: &Results, point: usize, column: usize) -> bool {
        results.outline.line_through(point, column).any(|other| self.original(other) != self.original(point))
    }
}
