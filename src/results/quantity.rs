//! What the theorems are about, measured.

use std::collections::BTreeMap;

use super::{Case, Estimate, Metric, Results};
use crate::experiment::Settings;
use crate::sweep::Measures;

/// Quantities that go on one axis with their bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Stability,
    Gradient,
    Excess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The twins' loss difference: on the worst probe at the end, and the mean over the probes through time.
    Stability,
    /// L·‖w − w′‖.
    ScaledDistance,
    /// The least, over the earlier points of the learning curves, of the mean of ‖∇F_S‖².
    SquaredGradient,
    /// F_S(ŵ) − F_S(w*).
    ExcessObjective,
    /// F(ŵ) − F_S(w*).
    ExcessRisk,
}

impl Topic {
    pub const ALL: [Self; 3] = [Self::Stability, Self::Gradient, Self::Excess];

    pub fn measured_in(settings: &Settings) -> Vec<Self> {
        let of_optimisation = if settings.average && settings.radius.is_some() { Self::Excess } else { Self::Gradient };
        settings
            .has_twins()
            .then_some(Self::Stability)
            .into_iter()
            .chain(settings.gradient_norm.then_some(of_optimisation))
            .collect()
    }

    /// The one that a panel of bounds names it by.
    pub fn metric(self) -> Metric {
        [Metric::Stability, Metric::GradientNorm, Metric::Objective][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Stability and its bounds", "Least squared gradient", "Excess over the minimum"][self as usize]
    }

    pub fn quantities(self) -> &'static [Quantity] {
        match self {
            Self::Stability => &[Quantity::Stability, Quantity::ScaledDistance],
            Self::Gradient => &[Quantity::SquaredGradient],
            Self::Excess => &[Quantity::ExcessObjective, Quantity::ExcessRisk],
        }
    }
}

impl Quantity {
    /// Its name in `bounds.csv`.
    pub fn word(self) -> &'static str {
        ["stability", "L_times_distance", "least_squared_gradient", "excess_objective", "excess_risk"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["measured", "L·distance", "measured", "training", "test"][self as usize]
    }
}

impl Results {
    /// Means over the seeds, each with the number of updates that it comes after. Without `through_time`, only the last.
    pub fn measured(&self, case: &Case, quantity: Quantity, through_time: bool) -> Vec<(u32, Estimate)> {
        if quantity == Quantity::Stability && !through_time {
            let estimate = self.estimate(case.point, Metric::Stability);
            return estimate.map(|estimate| (case.steps(), estimate)).into_iter().collect();
        }
        let runs = self.outline.runs_of(case.point);
        let shared = runs
            .clone()
            .take(1)
            .find_map(|run| self.surveyed(run).least_objective)
            .filter(|_| case.settings.fixed_sets);
        let value = |run: usize, measures: &Measures| {
            let excess = || Some(measures.objective? - shared.or(self.surveyed(run).least_objective)?);
            match quantity {
                Quantity::Stability => measures.twin_loss_difference,
                Quantity::ScaledDistance => Some(case.constants.L * measures.twin_distance?),
                Quantity::SquaredGradient => Some(measures.gradient_norm?.powi(2)),
                Quantity::ExcessObjective => excess(),
                Quantity::ExcessRisk => Some(excess()? + measures.get(Metric::Gap)?),
            }
        };
        let is_sampled = case.settings.curve_examples < self.outline.facts.train_size(case.point).unwrap_or(0);
        let needs_whole_set = matches!(quantity, Quantity::ExcessObjective | Quantity::ExcessRisk);
        let reads_curves = quantity == Quantity::SquaredGradient || (through_time && !(needs_whole_set && is_sampled));
        let mut by_step = BTreeMap::<u32, Vec<f64>>::new();
        for (run, last) in runs.filter_map(|run| Some((run, self.measures(run)?))) {
            let (last, curve) = ([(case.steps(), *last)], &self.curves[run][..]);
            for (step, measures) in if reads_curves { curve } else { &last } {
                by_step.entry(*step).or_default().extend(value(run, measures));
            }
        }
        let means = by_step.iter().filter_map(|(step, values)| Some((*step, Estimate::of(values.iter().copied())?)));
        if quantity != Quantity::SquaredGradient {
            return means.collect();
        }
        // A bound covers the points where gradients were taken, and so not the last iterate.
        let mut least: Option<Estimate> = None;
        let so_far = |(step, mean): (u32, Estimate)| {
            let before = least;
            least = before.filter(|least| least.mean <= mean.mean).or(Some(mean));
            Some((step, before?))
        };
        means.filter_map(so_far).filter(|(step, _)| through_time || *step == case.steps()).collect()
    }
}
