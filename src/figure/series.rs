//! Gives each line a label, a colour and a marker that tell it from the others.

use super::axis::by_value;
use super::names::{control_name, short_name};
use super::palette::{are_distinct, other_color, shade};
use super::{Color, Ink, Role, Series, momentum_color};
use crate::sweep::Outline;

/// A series without marks for each line of grid points.
///
/// `line_columns` are the columns in which the lines differ.
pub(super) fn blank_series(outline: &Outline, lines: &[Vec<usize>], line_columns: &[usize]) -> Vec<Series> {
    let method = outline.column("method");
    let is_other = |column: &usize| *column != Outline::MOMENTUM && Some(*column) != method;
    let other_columns: Vec<usize> = line_columns.iter().copied().filter(is_other).collect();
    let differ_in_momentum = line_columns.contains(&Outline::MOMENTUM);
    let has_one_momentum = |line: &Vec<usize>| by_value(outline, line, Outline::MOMENTUM).len() == 1;
    let names_momentum = differ_in_momentum || (other_columns.is_empty() && lines.iter().all(has_one_momentum));
    let styles = styles(outline, lines, names_momentum, &other_columns);

    let series = |(line, (color, marker)): (&Vec<usize>, (Color, usize))| {
        let is_control = line.iter().all(|point| outline.points[*point].is_control);
        let named = names_momentum.then_some(Outline::MOMENTUM).into_iter().chain(other_columns.iter().copied());
        let mut parts: Vec<String> = named.map(|column| short_name(outline, line, column)).collect();
        if is_control {
            // The line beside it already names the only μ.
            if !differ_in_momentum && other_columns.is_empty() && lines.len() > 1 {
                parts.clear();
            }
            parts.push(control_name(outline, line).into());
        } else if parts.is_empty() && lines.len() > 1 {
            parts.push("momentum".into());
        }
        let role = if is_control { Role::Control } else { Role::Main };
        Series { marker, ..Series::new(parts.join(", "), Ink::Color(color), role, Vec::new()) }
    };
    lines.iter().zip(styles).map(series).collect()
}

/// A colour and a marker for each line. A control gets those of the line that it is the control of.
///
/// With `by_momentum`, lines have the colour of their μ, in a shade for each value of the other columns. Where that would
/// give two lines much the same colour, all take their colours from a palette instead.
fn styles(outline: &Outline, lines: &[Vec<usize>], by_momentum: bool, other_columns: &[usize]) -> Vec<(Color, usize)> {
    let momenta = lines.iter().map(|line| if by_momentum { outline.points[line[0]].momentum } else { 0.0 });
    let choices =
        |line: &Vec<usize>| other_columns.iter().map(|column| outline.points[line[0]].choices[*column]).collect();
    let variants = ranks(&lines.iter().map(choices).collect::<Vec<Vec<usize>>>());
    let looks: Vec<(f64, usize)> = momenta.zip(variants).collect();
    // No μ is negative, so the order of their bits is that of their values.
    let indices = ranks(&looks.iter().map(|(momentum, variant)| (momentum.to_bits(), *variant)).collect::<Vec<_>>());
    let count = indices.iter().max().map_or(0, |last| last + 1);

    let shaded = |index: usize| {
        let (momentum, variant) = looks[indices.iter().position(|other| *other == index)?];
        shade(momentum_color(momentum), variant)
    };
    let shades: Option<Vec<Color>> = (0..count).map(shaded).collect();
    match shades.filter(|shades| by_momentum && are_distinct(shades)) {
        Some(shades) => indices.iter().zip(&looks).map(|(index, (_, variant))| (shades[*index], *variant)).collect(),
        None => indices.into_iter().map(|index| (other_color(index, count), index)).collect(),
    }
}

/// For each value, how many different values are less than it.
fn ranks<T: Ord>(values: &[T]) -> Vec<usize> {
    let mut distinct: Vec<&T> = values.iter().collect();
    distinct.sort();
    distinct.dedup();
    values.iter().map(|value| distinct.partition_point(|other| *other < value)).collect()
}
