//! Short names for the values of keys, as legends, axes and subtitles show them.

use crate::experiment::{plain, typed};
use crate::sweep::{Outline, Point};

/// A grid point's value of a column, without the name of its key.
pub(super) fn value_name(outline: &Outline, point: usize, column: usize) -> String {
    let (column, choice) = (&outline.columns[column], outline.points[point].choices[column]);
    let label = &column.labels[choice];
    let is_drawn = |label: &&String| label.starts_with('[');
    match &*column.key {
        "momentum_shape" if is_drawn(&label) => match column.labels.iter().filter(is_drawn).count() {
            1 => "drawn".into(),
            _ => format!("drawn {}", column.labels[..=choice].iter().filter(is_drawn).count()),
        },
        "step_drops" => step_drops_name(label),
        _ => label.clone(),
    }
}

/// A value of `step_drops` in words, as in `step ×0.1 at 50%`.
pub(super) fn step_drops_name(label: &str) -> String {
    let drop_name = |pair: &toml::Value| Some(format!("×{} at {}", plain(pair.get(1)?), plain(pair.get(0)?)));
    let drops: Vec<String> = typed(label).as_array().into_iter().flatten().filter_map(drop_name).collect();
    if drops.is_empty() { "no step drop".into() } else { format!("step {}", drops.join(" and ")) }
}

/// The value of a column that some grid points share, with as much of its key's name as it needs to be understood.
pub(super) fn short_name(outline: &Outline, points: &[usize], column: usize) -> String {
    let value = value_name(outline, points[0], column);
    // One t_d can be all of a short run and part of a long one, so a name must hold for every point.
    let all = |holds: fn(&Point) -> bool| points.iter().all(|point| holds(&outline.points[*point]));
    match &*outline.columns[column].key {
        "momentum_shape" | "step_drops" | "activation" | "kind" | "sampling" | "source" | "method" => value,
        "momentum_steps" if !all(|point| point.is_early) => format!("for {value}"),
        "momentum_steps" if all(|point| point.momentum_steps == 0) => "SGD".into(),
        "momentum_steps" if all(|point| point.momentum_steps == point.steps) => "throughout".into(),
        "momentum_steps" => format!("until {value}"),
        _ => format!("{} {value}", outline.columns[column].symbol().replace('_', " ")),
    }
}

/// The name of a line of `matched-sgd`. It is a step drop only if the step of one of its runs does drop.
pub(super) fn control_name(outline: &Outline, points: &[usize]) -> &'static str {
    let drops =
        |point: &Point| point.is_early && point.momentum > 0.0 && (1..point.steps).contains(&point.momentum_steps);
    if points.iter().any(|point| drops(&outline.points[*point])) { "step drop" } else { "matched SGD" }
}
