//! The x axis of a swept key: whether it holds numbers or names, and where a grid point goes on it.

use std::collections::BTreeMap;

use super::XAxis;
use super::names::value_name;
use crate::experiment::typed;
use crate::sweep::Outline;

/// The axis for some grid points along one column. Without `wants_log` it is logarithmic if its values span decades.
pub(super) fn key_axis(outline: &Outline, column: usize, points: &[usize], wants_log: Option<bool>) -> XAxis {
    let is_schedule = column == Outline::MOMENTUM_STEPS;
    let is_width = outline.columns[column].key == "hidden";
    let numbers: Option<Vec<f64>> = points.iter().map(|point| number(outline, *point, column)).collect();
    let numbers = numbers.filter(|_| !is_width || differ_in_width(outline, column, points, wants_log == Some(true)));

    let positive = numbers.iter().flatten().filter(|x| **x > 0.0);
    let (low, high) = positive.fold((f64::MAX, 0.0f64), |(low, high), x| (low.min(*x), high.max(*x)));
    let has_zero = numbers.iter().flatten().any(|x| *x == 0.0);
    let spans_decades = high >= if has_zero { 100.0 } else { 20.0 } * low;
    // Widths are nearly always swept by doubling.
    let is_log = wants_log.unwrap_or(is_width || (spans_decades && !is_schedule));
    // A log axis has no place for a 0, so such values are spaced evenly.
    let is_numeric = numbers.is_some() && low > 1e-250 && !(has_zero && is_log);

    let (words, symbol) = outline.columns[column].key().title();
    let label = match symbol.or(is_schedule.then_some("t")) {
        _ if is_width && is_numeric => width_label(outline, column, points).into(),
        _ if is_width => "Widths of the hidden layers".into(),
        Some(symbol) => format!("{words}, {symbol}"),
        None => words,
    };
    XAxis {
        label,
        subscript: if is_schedule { "d" } else { "" },
        categories: if is_numeric { Vec::new() } else { categories(outline, column, points, numbers) },
        is_log: is_numeric && is_log,
        landmarks: if is_schedule && is_numeric { schedule_ends(outline, points) } else { Vec::new() },
        time_until: None,
    }
}

impl XAxis {
    /// Where a grid point goes, if it has a place. It may be of other results than the axis was made for.
    pub(super) fn place(&self, outline: &Outline, point: usize, column: usize) -> Option<f64> {
        if self.categories.is_empty() {
            return number(outline, point, column).filter(|x| *x > 0.0 || !self.is_log);
        }
        let name = value_name(outline, point, column);
        self.categories.iter().position(|category| *category == name).map(|index| index as f64)
    }
}

/// Some grid points, in a group for each of their values in a column.
pub(super) fn by_value(outline: &Outline, points: &[usize], column: usize) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    for point in points {
        groups.entry(outline.points[*point].choices[column]).or_default().push(*point);
    }
    groups.into_values().collect()
}

/// Whether t_d = 0 is SGD and t_d = T is SGDM for these grid points.
pub(super) fn runs_from_sgd_to_sgdm(outline: &Outline, points: &[usize]) -> bool {
    let points = || points.iter().map(|point| &outline.points[*point]);
    let has_momentum = points().any(|point| !point.is_control && point.momentum > 0.0);
    has_momentum && points().all(|point| point.is_early && point.steps > 0)
}

/// T, if these grid points all have the same.
pub(super) fn common_length(outline: &Outline, points: &[usize]) -> Option<u32> {
    let steps = outline.points[*points.first()?].steps;
    points.iter().all(|point| outline.points[*point].steps == steps).then_some(steps)
}

/// The values of t_d at which early momentum is SGD and SGDM, if those are the same for all these grid points.
fn schedule_ends(outline: &Outline, points: &[usize]) -> Vec<(f64, &'static str)> {
    let steps = common_length(outline, points).filter(|_| runs_from_sgd_to_sgdm(outline, points));
    let ends = steps.into_iter().flat_map(|steps| [(0, "SGD"), (steps, "SGDM")]);
    // The word for an end that was not run would seem to name the nearest mark.
    let was_run = |(end, _): &(u32, &str)| points.iter().any(|point| outline.points[*point].momentum_steps == *end);
    ends.filter(was_run).map(|(end, word)| (end.into(), word)).collect()
}

/// A grid point's value as a number. For `hidden`, that is the width of its widest layer.
fn number(outline: &Outline, point: usize, column: usize) -> Option<f64> {
    let cell = &outline.points[point].cells[column];
    match &*outline.columns[column].key {
        "hidden" => widths(cell).into_iter().max().map(|width| width as f64),
        _ => cell.parse().ok().filter(|x: &f64| x.is_finite()),
    }
}

fn widths(cell: &str) -> Vec<i64> {
    typed(cell).as_array().into_iter().flatten().filter_map(toml::Value::as_integer).collect()
}

/// The different networks among some grid points, each as the widths of its hidden layers.
fn networks(outline: &Outline, column: usize, points: &[usize]) -> Vec<Vec<i64>> {
    let mut cells: Vec<&str> = points.iter().map(|point| outline.points[*point].cells[column].as_str()).collect();
    cells.sort_unstable();
    cells.dedup();
    cells.into_iter().map(widths).collect()
}

/// Whether the width of the widest layer tells all networks apart. Unless `ignores_depth`, they must be equally deep.
fn differ_in_width(outline: &Outline, column: usize, points: &[usize], ignores_depth: bool) -> bool {
    let networks = networks(outline, column, points);
    let mut widest: Vec<Option<&i64>> = networks.iter().map(|layers| layers.iter().max()).collect();
    widest.sort_unstable();
    widest.dedup();
    widest.len() == networks.len() && (ignores_depth || networks.iter().all(|layers| layers.len() == networks[0].len()))
}

fn width_label(outline: &Outline, column: usize, points: &[usize]) -> &'static str {
    let networks = networks(outline, column, points);
    let is_even =
        |layers: &Vec<i64>| layers.len() == networks[0].len() && layers.iter().all(|width| *width == layers[0]);
    match networks.iter().all(is_even) {
        true if networks[0].len() == 1 => "Width of the hidden layer",
        true => "Width of each hidden layer",
        false => "Width of the widest hidden layer",
    }
}

/// The names of the values, each once. They rise if the points have `numbers`, and otherwise keep the sweep's order.
fn categories(outline: &Outline, column: usize, points: &[usize], numbers: Option<Vec<f64>>) -> Vec<String> {
    let in_sweep_order = || points.iter().map(|point| outline.points[*point].choices[column] as f64).collect();
    let mut ordered: Vec<(f64, &usize)> = numbers.unwrap_or_else(in_sweep_order).into_iter().zip(points).collect();
    ordered.sort_by(|a, b| a.0.total_cmp(&b.0));
    ordered.dedup_by_key(|(_, point)| outline.points[**point].choices[column]);
    let mut names: Vec<String> = Vec::new();
    for name in ordered.into_iter().map(|(_, point)| value_name(outline, *point, column)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
