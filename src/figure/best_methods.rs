//! The lines of a tuned sweep: one for each method at its best setting, in place of one for every setting.

use std::collections::BTreeMap;

use super::axis::by_value;
use super::names::{short_name, value_name};
use super::palette::other_color;
use super::{Ink, Role, Series};
use crate::results::{Family, Metric, Results};
use crate::sweep::Outline;

/// What is compared: a method of the paper or its control, or momentum in another shape.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Family(Family),
    /// By its place among the values of `momentum_shape`.
    Shape(usize),
}

impl Method {
    /// A control that never drops its step belongs to no method.
    fn of(outline: &Outline, index: usize) -> Option<Self> {
        let point = &outline.points[index];
        let shape = outline.column("momentum_shape").map_or(0, |column| point.choices[column]);
        let is_other_shape = !point.is_early && !point.is_control && point.momentum_steps > 0;
        Family::of(point).map(Self::Family).or(is_other_shape.then_some(Self::Shape(shape)))
    }

    /// Its place in the legend and in the palette, which is the same in every panel.
    fn number(self) -> usize {
        match self {
            Self::Family(Family::Sgdem) => 0,
            Self::Family(Family::Sgdm) => 1,
            Self::Family(Family::Sgd) => 2,
            Self::Family(Family::StepDrop) => 3,
            Self::Shape(choice) => Family::ALL.len() + choice,
        }
    }

    /// Whether the method itself fixes a column's value, or ignores it.
    fn settles(self, column: usize) -> bool {
        match self {
            Self::Family(Family::Sgd) => matches!(column, Outline::MOMENTUM | Outline::MOMENTUM_STEPS),
            Self::Family(Family::Sgdm) => column == Outline::MOMENTUM_STEPS,
            _ => false,
        }
    }
}

/// For each method among `lines`, a series without marks and the grid points to draw it through.
///
/// `along` is the column on the x axis, unless that is time. `tuned_columns` are those that each method is best over.
pub(super) fn best_lines(
    results: &Results,
    lines: &[Vec<usize>],
    along: Option<usize>,
    tuned_columns: &[usize],
) -> (Vec<Series>, Vec<Vec<usize>>) {
    let (outline, chosen_on) = (&results.outline, results.chosen_on());
    let mut methods = BTreeMap::<usize, (Method, Vec<usize>)>::new();
    for point in lines.iter().flatten().copied() {
        if let Some(method) = Method::of(outline, point) {
            methods.entry(method.number()).or_insert((method, Vec::new())).1.push(point);
        }
    }
    let shapes = outline.column("momentum_shape").map_or(1, |column| outline.columns[column].labels.len());

    let line_of = |(method, members): (Method, Vec<usize>)| {
        let best = best_among(results, &members, chosen_on);
        let is_baseline = along == Some(Outline::MOMENTUM_STEPS) && method.settles(Outline::MOMENTUM_STEPS);
        let points = match along {
            Some(Outline::MOMENTUM_STEPS) if !is_baseline => {
                lines.iter().find(|line| line.contains(&best)).expect("each member is of a line").clone()
            }
            Some(column) if !is_baseline => {
                let groups = by_value(outline, &members, column);
                groups.iter().map(|group| best_among(results, group, chosen_on)).collect()
            }
            _ => vec![best],
        };
        let role = match method {
            _ if is_baseline => Role::Baseline,
            Method::Family(Family::StepDrop) => Role::Control,
            _ => Role::Main,
        };
        let ink = Ink::Color(other_color(method.number(), Family::ALL.len() + shapes));
        let series = Series::new(label(outline, method, &points, tuned_columns), ink, role, Vec::new());
        (Series { marker: method.number(), ..series }, points)
    };
    methods.into_values().map(line_of).unzip()
}

/// The first point stands in while no run has finished, or if all diverged.
fn best_among(results: &Results, points: &[usize], chosen_on: Metric) -> usize {
    results.ranked(points, chosen_on).first().copied().unwrap_or(points[0])
}

/// The method's name, and those of its tuned settings that are the same all along its line.
fn label(outline: &Outline, method: Method, points: &[usize], tuned_columns: &[usize]) -> String {
    let name = match (method, outline.column("momentum_shape")) {
        (Method::Family(family), _) => family.name().into(),
        (Method::Shape(_), Some(column)) => format!("Momentum {}", value_name(outline, points[0], column)),
        (Method::Shape(_), None) => "Momentum".into(),
    };
    let is_named = |column: &&usize| !method.settles(**column) && by_value(outline, points, **column).len() == 1;
    let settings: Vec<String> =
        tuned_columns.iter().filter(is_named).map(|column| short_name(outline, points, *column)).collect();
    if settings.is_empty() { name } else { format!("{name} at {}", settings.join(", ")) }
}
