//! Part of some results, as the results of a smaller sweep.

use super::Results;
use crate::experiment::{Duration, Experiment, KEYS, Key, typed};
use crate::sweep::{Facts, Outline};

impl Results {
    /// The results of `experiment`, if all its runs are among these.
    pub fn subset(&self, experiment: &Experiment) -> Option<Self> {
        let (outline, own) = (&self.outline, &self.outline.experiment);
        let wanted = experiment.settings();
        let skipped = wanted.first_seed.checked_sub(own.settings().first_seed)?;
        // Other seeds may have another worst probe, and only the first have constants and minima.
        let needs_all_seeds = wanted.has_twins() || wanted.gradient_norm;
        if skipped + wanted.seeds > outline.seeds
            || experiment.runs() > outline.runs()
            || (needs_all_seeds && wanted.seeds < outline.seeds)
        {
            return None;
        }
        let is_same_key = |key: &Key, a, b| key.get(a) == key.get(b);
        let is_fixed = |key: &&Key| key.table != "sweep" && own.swept(key.name).is_none();
        let (mut grid, mut points) = (experiment.grid().ok()?, Vec::new());
        // Values are compared as the settings hold them, so that 0 is 0.0.
        let normal = |key: &Key, value| {
            let mut settings = wanted.clone();
            key.set(&mut settings, value).ok().and_then(|()| key.get(&settings))
        };
        let axes: Vec<Vec<_>> =
            own.sweep().iter().map(|axis| axis.values.iter().map(|value| normal(axis.key, value)).collect()).collect();
        for settings in &grid {
            if !KEYS.iter().filter(is_fixed).all(|key| is_same_key(key, settings, own.settings())) {
                return None;
            }
            points.push(own.sweep().iter().zip(&axes).try_fold(0, |point, (axis, values)| {
                let value = axis.key.get(settings);
                Some(point * values.len() + values.iter().position(|own| *own == value)?)
            })?);
        }

        for (settings, point) in grid.iter_mut().zip(points.iter().map(|point| &outline.points[*point])) {
            let resolved = outline.columns.iter().zip(&point.cells).filter(|(_, cell)| cell.parse::<u32>().is_ok());
            // A key that takes no such number keeps its value.
            resolved.for_each(|(column, cell)| drop(column.key().set(settings, &typed(cell))));
            settings.steps = Duration::Steps(point.steps.into());
        }
        let facts = Facts {
            experiment_hash: String::new(),
            retitled_hash: None,
            train_sizes: points.iter().filter_map(|point| outline.facts.train_size(*point)).collect(),
            linear: points.iter().filter_map(|point| outline.facts.linear(*point)).collect(),
            steps_requested: wanted.seeds as u64
                * points.iter().map(|at| u64::from(outline.points[*at].steps)).sum::<u64>(),
            work: outline.facts.work * experiment.runs() as f64 / outline.runs() as f64,
            ..outline.facts.clone()
        };
        let Outline { has_validation, has_dead_units, steps_planned, .. } = *outline;
        let part =
            Outline { has_validation, has_dead_units, steps_planned, ..Outline::new(experiment, grid.iter(), facts) };
        let runs = || {
            (skipped..skipped + wanted.seeds)
                .flat_map(|seed| points.iter().map(move |point| seed * outline.points.len() + point))
        };
        Some(Self {
            outcomes: runs().map(|run| self.outcomes[run]).collect(),
            curves: runs().map(|run| self.curves[run].clone()).collect(),
            details: runs().map(|run| self.details[run].clone()).collect(),
            stability_limits: points.iter().filter_map(|point| self.stability_limits.get(*point).copied()).collect(),
            finished: part.runs(),
            steps_computed: self.steps_computed,
            seconds: self.seconds,
            stored: self.stored.clone(),
            ..Self::new(part, self.device.clone())
        })
    }
}
