//! The learning curves around one grid point: a trunk with momentum, and a branch for each step at which it stops.

use super::caption::settings_in_words;
use super::marks::{Reader, When, flag_outliers};
use super::{Body, Figure, Guide, Ink, Lines, Panel, Role, Series, XAxis, momentum_color};
use crate::results::{Metric, Results};
use crate::sweep::Outline;

const MOST_BRANCHES: usize = 24;

impl Figure {
    /// With `seed`, counted from the first, it shows that seed's runs and not the means.
    pub fn tree(results: &Results, point: usize, seed: Option<usize>, when: When) -> Self {
        let (outline, chosen) = (&results.outline, &results.outline.points[point]);
        let line: Vec<usize> = outline.line_through(point, Outline::MOMENTUM_STEPS).collect();
        let has_trunk = line.len() > 1 && chosen.is_early && chosen.momentum > 0.0;
        let trunk =
            line.iter().copied().max_by_key(|other| outline.points[*other].momentum_steps).filter(|_| has_trunk);
        let ink = Ink::Color(momentum_color(chosen.momentum));

        let branches = line.iter().copied().step_by(line.len().div_ceil(MOST_BRANCHES));
        let branches = branches.filter(|other| *other != point && Some(*other) != trunk);
        let mut parts: Vec<_> = branches.map(|other| (other, "", Ink::Faint, Role::Branch)).collect();
        parts.extend(trunk.filter(|trunk| *trunk != point).map(|trunk| (trunk, "trunk", ink, Role::Branch)));
        parts.extend([(point, "test", Ink::Text, Role::Test), (point, "training", Ink::Text, Role::Training)]);
        let filled = |when: When| {
            let reader = Reader::new(results, when, seed);
            let series = |&(point, label, ink, role): &(usize, &str, Ink, Role)| {
                let metric = if role == Role::Training { Metric::TrainLoss } else { Metric::TestLoss };
                let mut marks = reader.curve(point, 1.0, metric);
                marks.iter_mut().filter(|_| role == Role::Training).for_each(|mark| mark.diverged = 0);
                Series::new(label, ink, role, marks)
            };
            let mut all: Vec<Series> = parts.iter().map(series).collect();
            // The chosen runs set the scale, however wild they are.
            let (others, own) = all.split_at_mut(parts.len() - 2);
            let mut losses: Vec<_> = others.iter().map(|series| series.marks.clone()).collect();
            let highest = own[0].marks.iter().filter_map(|mark| Some(mark.y?.mean)).reduce(f64::max);
            losses.push(own[0].marks.clone());
            flag_outliers(others, &losses);
            for mark in others.iter_mut().flat_map(|series| &mut series.marks) {
                mark.is_outlier = highest.zip(mark.y).map_or(mark.is_outlier, |(highest, y)| y.mean > highest);
            }
            all
        };
        let at_end = (when != When::End).then(|| filled(When::End)).into_iter().flatten().flat_map(|s| s.marks);
        let stops = chosen.is_early && chosen.momentum > 0.0 && (1..chosen.steps).contains(&chosen.momentum_steps);
        let lines = Lines {
            x: XAxis { label: "Step".into(), time_until: Some(chosen.steps.into()), ..XAxis::default() },
            series: filled(when),
            reach: at_end.filter(|mark| !mark.is_outlier).filter_map(|mark| Some(mark.y?.mean)).collect(),
            guides: stops
                .then(|| Guide { x: chosen.momentum_steps.into(), ink, label: String::new() })
                .into_iter()
                .collect(),
            gap: Some([parts.len() - 2, parts.len() - 1]),
            ..Lines::default()
        };

        let name = outline.name(point, outline.varied());
        let mut subtitle = if name.is_empty() { "Loss.".into() } else { format!("Loss at {name}.") };
        if has_trunk {
            let change = if chosen.is_control { "step drops" } else { "momentum stops" };
            subtitle += &format!(" Each branch leaves the trunk when its {change}.");
        }
        let body = match outline.experiment.settings().curve_points {
            0 => Body::Notice("No learning curves were recorded. Set “Curve points” under More settings.".into()),
            _ => Body::Lines(lines),
        };
        let seed = seed.map(|seed| outline.first_seed as usize + seed);
        let caption = seed.map_or(format!("Means over {} seeds.", outline.seeds), |seed| format!("Seed {seed}."));
        let caption = format!(
            "{caption} Curves use at most {} examples of each set. {}",
            outline.experiment.settings().curve_examples,
            settings_in_words(outline)
        );
        Self { panels: vec![Panel { title: "How the runs unfold".into(), subtitle, body }], caption }
    }
}
