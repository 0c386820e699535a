//! How much an interval must be widened because its comparison was picked out of several.
//!
//! Neighbouring settings are strongly correlated, so many comparisons are worth only a few independent ones. How many
//! is found by simulating the largest of their t statistics (max-t).

use std::sync::OnceLock;

use statrs::distribution::{ContinuousCDF, Normal};

use super::statistics::critical_value;
use super::{Metric, Results};
use crate::data::TEST_GROUPS;
use crate::random::{Purpose, Stream, normal};

const DRAWS: usize = 2000;
/// Past these sizes the simulation would hold up the app, so comparisons count as independent (Bonferroni).
const MOST_POINTS: usize = 160;
const MOST_COMPARISONS: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Widening {
    /// The number of comparisons that one was picked from.
    pub candidates: usize,
    /// The number of independent comparisons that they are worth.
    independent: f64,
}

impl Widening {
    /// For a comparison that was fixed beforehand.
    pub const NONE: Self = Self::bonferroni(1);

    pub const fn bonferroni(candidates: usize) -> Self {
        Self { candidates, independent: candidates as f64 }
    }

    /// For so many claims of this kind at once.
    pub fn times(self, claims: usize) -> Self {
        Self { candidates: self.candidates * claims, independent: self.independent * claims as f64 }
    }

    pub(super) fn critical_value(self, degrees_of_freedom: usize) -> f64 {
        // With few degrees of freedom, correlations look stronger than they are. So the count then moves towards
        // Bonferroni's, which it reaches at two.
        let doubt = (2.0 / degrees_of_freedom as f64).min(1.0);
        let comparisons = self.independent * libm::pow(self.candidates as f64 / self.independent, doubt);
        critical_value(degrees_of_freedom, comparisons)
    }
}

impl Results {
    /// Makes the intervals of all differences between a point of `chosen_from` and another of `against` hold together.
    /// The two lists must be equal, or have no point in common.
    pub fn widening(&self, chosen_from: &[usize], against: &[usize], metric: Metric) -> Widening {
        let is_one_list = chosen_from == against;
        let (points, candidates) = if is_one_list {
            (chosen_from.to_vec(), chosen_from.len() * chosen_from.len().saturating_sub(1) / 2)
        } else {
            ([chosen_from, against].concat(), chosen_from.len() * against.len())
        };
        let bonferroni = Widening::bonferroni(candidates.max(1));
        if candidates <= 1 || candidates > MOST_COMPARISONS || points.len() > MOST_POINTS {
            return bonferroni;
        }
        let Some(errors) = self.error_vectors(&points, metric) else { return bonferroni };
        let others = |own: usize| if is_one_list { own + 1 } else { chosen_from.len() }..points.len();
        let pairs = (0..chosen_from.len()).flat_map(|own| others(own).map(move |other| (own, other)));
        let quantile = quantile_of_largest(&in_own_basis(errors), pairs);
        let independent = 0.025 / Normal::standard().cdf(-quantile);
        // Rounding keeps the last bits of the platform's arithmetic out of the intervals.
        Widening { candidates, independent: ((4.0 * independent).round() / 4.0).clamp(1.0, candidates as f64) }
    }

    /// A vector for each point, such that the squared distance between two is the variance of their mean difference.
    fn error_vectors(&self, points: &[usize], metric: Metric) -> Option<Vec<Vec<f64>>> {
        let run = |seed: usize, point: usize| seed * self.outline.points.len() + point;
        let is_whole = |seed: &usize| points.iter().all(|point| self.measures(run(*seed, *point)).is_some());
        let seeds: Vec<usize> = (0..self.outline.seeds).filter(is_whole).collect();
        if seeds.len() < 2 {
            return None;
        }
        let count = seeds.len() as f64;
        let vector = |point: &usize| {
            let (mut by_seed, mut by_group) = (Vec::new(), [0.0; TEST_GROUPS]);
            for seed in &seeds {
                let observation = self.observe(run(*seed, *point), metric)?;
                by_seed.push(observation.value);
                let residuals = observation.groups.iter().flat_map(|groups| groups.residuals);
                by_group.iter_mut().zip(residuals).for_each(|(mean, residual)| *mean += residual / count);
            }
            let mean = by_seed.iter().sum::<f64>() / count;
            let by_seed = by_seed.iter().map(|value| (value - mean) / (count * (count - 1.0)).sqrt());
            Some(by_seed.chain(by_group).collect())
        };
        points.iter().map(vector).collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The same distances in no more dimensions than there are vectors, by Gram and Schmidt's method. The first is at 0.
fn in_own_basis(vectors: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let (mut basis, mut all) = (Vec::<Vec<f64>>::new(), Vec::new());
    for vector in &vectors {
        let mut rest: Vec<f64> = vector.iter().zip(&vectors[0]).map(|(own, first)| own - first).collect();
        let (length, mut coordinates) = (dot(&rest, &rest).sqrt(), Vec::new());
        for direction in &basis {
            let along = dot(&rest, direction);
            rest.iter_mut().zip(direction).for_each(|(rest, direction)| *rest -= along * direction);
            coordinates.push(along);
        }
        let left = dot(&rest, &rest).sqrt();
        if left > 1e-7 * length {
            basis.push(rest.iter().map(|rest| rest / left).collect());
            coordinates.push(left);
        }
        all.push(coordinates);
    }
    all.iter_mut().for_each(|coordinates| coordinates.resize(basis.len(), 0.0));
    all
}

/// The 95% quantile of the largest standardised difference among `pairs`, if the errors of the points are normal.
fn quantile_of_largest(points: &[Vec<f64>], pairs: impl Iterator<Item = (usize, usize)>) -> f64 {
    let simulate = |coordinates: &Vec<f64>| {
        let mut errors = vec![0.0; DRAWS];
        for (dimension, coordinate) in coordinates.iter().enumerate().filter(|(_, coordinate)| **coordinate != 0.0) {
            errors.iter_mut().zip(normal_draws(dimension)).for_each(|(error, draw)| *error += coordinate * draw);
        }
        errors
    };
    let errors: Vec<Vec<f64>> = points.iter().map(simulate).collect();
    let mut largest = vec![0f64; DRAWS];
    for (a, b) in pairs {
        let variance: f64 = points[a].iter().zip(&points[b]).map(|(a, b)| (a - b).powi(2)).sum();
        if variance > 0.0 {
            let scale = 1.0 / variance.sqrt();
            for ((largest, a), b) in largest.iter_mut().zip(&errors[a]).zip(&errors[b]) {
                *largest = largest.max((a - b).abs() * scale);
            }
        }
    }
    *largest.select_nth_unstable_by(DRAWS * 95 / 100, f64::total_cmp).1
}

/// The same numbers every time, so that the same results always get the same verdict.
fn normal_draws(dimension: usize) -> &'static [f64] {
    static DRAWN: [OnceLock<Vec<f64>>; MOST_POINTS] = [const { OnceLock::new() }; MOST_POINTS];
    let stream = Stream::new(0, Purpose::MaxT);
    DRAWN[dimension].get_or_init(|| (0..DRAWS as u32).map(|draw| normal(stream.at(dimension as u32, draw))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_simulated_quantile_is_that_of_the_tables() {
        let independent = |count: usize| {
            let unit_vector = |point: usize| (0..count).map(|axis| f64::from(axis == point)).collect();
            in_own_basis((0..count).map(unit_vector).collect())
        };
        // Dunnett's value for 9 treatments against a control, and Tukey's 4.474 / √2 for all pairs of 10.
        let dunnett = quantile_of_largest(&independent(10), (1..10).map(|point| (point, 0)));
        let tukey = quantile_of_largest(&independent(10), (0..10).flat_map(|a| (0..a).map(move |b| (a, b))));
        assert!((dunnett - 2.69).abs() < 0.08 && (tukey - 3.164).abs() < 0.08, "{dunnett}, {tukey}");

        let on_a_line = in_own_basis((0..10).map(|point| vec![f64::from(point); 5]).collect());
        let single = quantile_of_largest(&on_a_line, (1..10).map(|point| (point, 0)));
        assert!((single - 1.96).abs() < 0.08, "{single}");
    }
}
