//! The change to an experiment that answers a caution.

use toml::Value;

use super::Metric;
use super::caution::Edge;
use crate::digits::short_number;
use crate::error::Result;
use crate::experiment::{Experiment, Key, Settings, text_for, typed};
use crate::sweep::Outline;

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    /// The words on its button.
    pub label: &'static str,
    /// Keys with their new values.
    changes: Vec<(String, Value)>,
}

impl Remedy {
    pub fn apply(&self, experiment: &mut Experiment) -> Result<()> {
        self.changes.iter().try_for_each(|(key, value)| experiment.set(key, value.clone()))
    }

    /// The same change as options of `sgdem run`.
    pub fn options(&self) -> String {
        let option = |(key, value): &(String, Value)| format!("--set '{key}={}'", text_for(key, value));
        self.changes.iter().map(option).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn compare_on(metric: Metric) -> Self {
        let label = if metric == Metric::TestAccuracy { "Compare on accuracy" } else { "Compare on loss" };
        Self { label, changes: vec![("compare.metric".into(), metric.word().into())] }
    }

    /// Sweeps the step size from a quarter to four times its value. Plain SGD tends to need longer steps than momentum.
    pub(super) fn tune_step_size(outline: &Outline) -> Option<Self> {
        let (experiment, mut changes) = (&outline.experiment, Vec::new());
        let step_size = outline.points[0].step_size;
        if outline.points.iter().all(|point| point.step_size == step_size) {
            // A power of two changes no digit of the value that has been run, so its runs are used again.
            let values = [0.25, 0.5, 1.0, 2.0, 4.0].map(|factor| factor * step_size);
            changes.push(("sweep.step_size".into(), Value::from(values.to_vec())));
        }
        if let Some(tuned) = &experiment.tune {
            let others = tuned.iter().map(|key| key.name).filter(|name| *name != "step_size");
            changes.push(("compare.tune".into(), others.chain(["step_size"]).collect::<Vec<_>>().into()));
        }
        Self { label: "Tune the step size", changes }.checked(experiment).filter(|_| step_size > 0.0)
    }

    /// Adds values beyond each edge.
    pub(super) fn widen_grid<'a>(outline: &Outline, edges: impl Iterator<Item = &'a Edge> + Clone) -> Option<Self> {
        let mut changes = Vec::new();
        for (index, column) in outline.columns.iter().enumerate() {
            let beyond = |is_greatest: bool| {
                let edge = edges.clone().find(|edge| edge.column == index && edge.is_greatest == is_greatest);
                edge.map_or(Vec::new(), |edge| values_beyond(column.key(), edge))
            };
            let (lower, higher) = (beyond(false), beyond(true));
            if !lower.is_empty() || !higher.is_empty() {
                let values = [&lower[..], outline.experiment.swept(&column.key)?, &higher[..]].concat();
                let values = if column.key == "step_size" { without_wide_gaps(&values) } else { values };
                changes.push((format!("sweep.{}", column.key), values.into()));
            }
        }
        Self { label: "Widen the grid", changes }.checked(&outline.experiment)
    }

    fn checked(self, experiment: &Experiment) -> Option<Self> {
        (!self.changes.is_empty() && self.apply(&mut experiment.clone()).is_ok()).then_some(self)
    }
}

/// The step sizes in rising order, with another in each gap of over a factor of 4. Such a gap can hide a method's best.
fn without_wide_gaps(values: &[Value]) -> Vec<Value> {
    let number = |value: &Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
    let mut sizes: Vec<f64> = values.iter().filter_map(number).collect();
    sizes.sort_by(f64::total_cmp);
    let wide = sizes.windows(2).filter(|pair| pair[0] > 0.0 && pair[1] > 4.01 * pair[0]);
    let middles: Vec<f64> = wide.map(|pair| to_two_digits((pair[0] * pair[1]).sqrt())).collect();
    sizes.extend(middles);
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    sizes.into_iter().map(Value::from).collect()
}

fn to_two_digits(number: f64) -> f64 {
    format!("{number:.1e}").parse().expect("a printed number can be read")
}

/// In rising order. Where a key has a natural end, that is added too, so that the grid need not be widened for ever.
fn values_beyond(key: &Key, edge: &Edge) -> Vec<Value> {
    let Edge { value, neighbour, is_greatest, .. } = *edge;
    // The grid goes on at its own spacing, within reason.
    let ratio = if neighbour > 0.0 { (value / neighbour).max(neighbour / value).clamp(2.0, 10.0) } else { 2.0 };
    let numbers = match (key.name, is_greatest) {
        ("momentum_steps", true) => return vec!["100%".into()],
        ("momentum_steps", false) => vec![0.0],
        ("momentum", true) => vec![(1.0 + value) / 2.0],
        ("momentum", false) => vec![0.0, value / 2.0],
        ("weight_decay" | "step_decay", false) => vec![0.0, value / ratio],
        ("step_size", true) => vec![to_two_digits(value * ratio)],
        ("step_size", false) => vec![to_two_digits(value / ratio)],
        (_, true) => vec![value * ratio],
        (_, false) => vec![value / ratio],
    };
    // A key that takes only whole numbers gets the nearest.
    let accepted = |number: f64| {
        let values = [number, number.round()].into_iter().filter(|number| *number != value);
        let mut values = values.map(|number| typed(&short_number(number, 0)));
        values.find(|value| key.set(&mut Settings::default(), value).is_ok())
    };
    numbers.into_iter().filter_map(accepted).collect()
}
