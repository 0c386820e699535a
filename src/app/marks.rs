//! The marks of a figure: which one is pointed at, and what they say in words.

use crate::digits::short_number;
use crate::figure::{Body, Figure, Lines, Mark, Panel, Position, Role, Scene, Spot};
use crate::results::Results;
use crate::sweep::Outline;

/// How near to a mark the pointer must be, in points.
const REACH: f32 = 18.0;

pub fn nearest(figure: &Figure, scene: &Scene, pointer: Position) -> Option<Spot> {
    let is_in_cell = |spot: &Spot| {
        matches!(figure.panels[spot.panel].body, Body::Heat(_)) && scene.plots[spot.panel].contains(pointer)
    };
    let distance = |spot: &Spot| (pointer[0] - spot.at[0]).hypot(pointer[1] - spot.at[1]);
    // Of marks in one place, the last is drawn on top.
    let near = scene.spots.iter().rev().filter(|spot| distance(spot) < REACH || is_in_cell(spot));
    near.min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
}

pub fn describe(figure: &Figure, results: Option<&Results>, spot: Spot) -> String {
    let panel = &figure.panels[spot.panel];
    let series = &panel.series()[spot.series];
    let mark = series.marks[spot.mark];
    let name = match (mark.point.zip(results), &panel.body) {
        _ if series.role == Role::Pinned => series.label.clone(),
        (Some((point, Results { outline, .. })), _) => outline.name(point, outline.varied()),
        (None, Body::Lines(Lines { x, .. })) if mark.step.is_none() => {
            let value = x.categories.get(mark.x as usize).cloned().unwrap_or_else(|| short_number(mark.x, 0));
            format!("{}: {value}", x.label.split(',').next().unwrap_or_default())
        }
        _ => String::new(),
    };
    let is_of_theory = panel.series().iter().any(|series| matches!(series.role, Role::Exact | Role::Term));
    let what = match series.role {
        Role::Branch | Role::Test => "Test loss",
        Role::Training => "Training loss",
        _ if is_of_theory && !series.label.is_empty() => &series.label,
        _ => &panel.title,
    };
    let when = mark.step.map_or(String::new(), |step| format!(" at step {step}"));
    let value = mark.y.map_or("no value".into(), |y| match y.count {
        0 if let Some([low, high]) = mark.error_bar => {
            format!("{}, and {low} to {high} cannot be told from it", y.mean)
        }
        0 => Mark::in_words(y.mean, 3),
        1 => y.to_string(),
        count => format!("{y} over {count} runs"),
    });
    let diverged = if mark.diverged > 0 { format!("\n{} diverged", mark.diverged) } else { String::new() };
    format!("{name}\n{what}{when}: {value}{diverged}").trim_start().into()
}

/// A panel in words: where its lines begin, where they are best if that is between, and where they end.
pub fn readings(panel: &Panel, outline: &Outline) -> Vec<String> {
    let lines = match &panel.body {
        Body::Lines(lines) | Body::Heat(lines) => lines,
        Body::Map(map) => {
            let way = map.path.first().zip(map.path.last()).map(|(from, to)| (to[0] - from[0]).hypot(to[1] - from[1]));
            let way = way.map_or(String::new(), |distance| format!("ends {distance:.1} from the start, "));
            return vec![format!("{}: {way}{}.", panel.title, panel.subtitle)];
        }
        Body::Notice(_) => return Vec::new(),
    };
    let shown: Vec<_> =
        lines.series.iter().filter(|series| !matches!(series.role, Role::Pinned | Role::Exact | Role::Term)).collect();
    let reading = |series: &&crate::figure::Series| {
        let mean = |mark: &Mark| mark.y.map_or(f64::INFINITY, |y| if lines.is_better_high { -y.mean } else { y.mean });
        let (first, last) = (series.marks.first()?, series.marks.last()?);
        let best = series.marks.iter().min_by(|a, b| mean(a).total_cmp(&mean(b)))?;
        let [from, to] = [first.point?, last.point?].map(|point| &outline.points[point].choices);
        let differs = |column: &usize| from[*column] != to[*column];
        let mut marks = vec![first, best, last];
        marks.dedup();
        let part = |mark: &Mark| {
            let place = mark
                .step
                .map_or(outline.name(mark.point.unwrap_or_default(), outline.varied().filter(differs)), |step| {
                    format!("step {step}")
                });
            let value = mark.y.map_or("diverged".into(), |y| format!("{:.3}", y.mean));
            format!("{value} at {}", place.trim_end_matches(" with momentum"))
        };
        let label = if shown.len() > 1 { format!(", {}", series.label) } else { String::new() };
        Some(format!("{}{label}: {}.", panel.title, marks.into_iter().map(part).collect::<Vec<_>>().join(", ")))
    };
    shown.iter().filter_map(reading).collect()
}
