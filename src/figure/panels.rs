//! From results and `[[figure]]` tables to panels.

use super::caption::{caption, choice_in_words};
use super::grouping::{Grouping, topic_of};
use super::marks::When;
use super::range::share_range;
use super::{Body, Figure, Lines, Panel, Role, Series};
use crate::error::Result;
use crate::experiment::{Metric, PanelKind, PanelSpec, Plotted};
use crate::limits;
use crate::results::{Results, Topic};
use crate::sweep::Outline;

/// How to draw results.
#[derive(Clone, Copy)]
pub struct Showing<'a> {
    pub panels: &'a [PanelSpec],
    pub when: When,
    /// Earlier results, drawn behind.
    pub pinned: Option<&'a Results>,
}

/// Whether a sweep will have what its figure asks for.
pub fn check(outline: &Outline) -> Result<()> {
    let check = |(spec, number): (&PanelSpec, usize)| {
        Grouping::new(outline, spec).map(drop).map_err(|error| error.at(format!("panel {number} of the figure")))
    };
    // Trying another activation must not be refused over a panel of dead units, which then only says that it has none.
    let is_checked = |(spec, _): &(&PanelSpec, usize)| spec.y != Metric::DeadUnits || outline.has_dead_units;
    outline.experiment.figure.iter().zip(1..).filter(is_checked).try_for_each(check)
}

impl Figure {
    /// The experiment's own figure.
    pub fn of(results: &Results) -> Self {
        Self::new(results, Showing { panels: &results.outline.experiment.panels(), when: When::End, pinned: None })
    }

    pub fn new(results: &Results, showing: Showing) -> Self {
        let mut builder = Builder { results, showing, remarks: Vec::new() };
        let mut groups: Vec<Vec<Panel>> = showing.panels.iter().map(|spec| builder.panels(spec)).collect();
        // The `[[figure]]` with the most panels gives one up, so that none of them goes unseen.
        while groups.iter().map(Vec::len).sum::<usize>() > limits::PANELS {
            groups.iter_mut().max_by_key(|group| group.len()).and_then(Vec::pop);
            builder.remarks.push(format!("Only {} panels are drawn, and the others are left out.", limits::PANELS));
        }
        let panels = groups.concat();
        builder.remarks.sort();
        builder.remarks.dedup();
        Self { caption: caption(results, showing, &panels, &builder.remarks), panels }
    }
}

/// Makes panels, and gathers what the caption must say about them.
struct Builder<'a> {
    results: &'a Results,
    showing: Showing<'a>,
    remarks: Vec<String>,
}

impl Builder<'_> {
    /// The panels of one `[[figure]]`. It stops at one more than a figure may have.
    fn panels(&mut self, spec: &PanelSpec) -> Vec<Panel> {
        let outline = &self.results.outline;
        let is_of_best_steps = spec.y == Plotted::BestMomentumSteps;
        let when = if spec.kind == PanelKind::Bounds || is_of_best_steps { When::End } else { self.showing.when };
        // Only the end of a run has a worst probe.
        let y =
            if when != When::End && spec.y == Metric::Stability { Metric::TwinLossDifference.into() } else { spec.y };
        let spec = &PanelSpec { y, ..spec.clone() };
        let topic = topic_of(spec);
        let (title, meaning) = topic.map_or(spec.y.title(), |topic| (topic.title(), ""));
        let panel = |facet_name: String, body: Body| {
            let subtitle = joined([facet_name, moment(outline, when)]);
            let subtitle = if subtitle.is_empty() { meaning.into() } else { subtitle };
            Panel { title: spec.title.clone().unwrap_or(title.into()), subtitle, body }
        };
        let grouping = match Grouping::new(outline, spec) {
            Ok(grouping) => grouping,
            Err(error) => {
                return vec![panel(String::new(), Body::Notice(format!("Nothing to draw: {error}.").replace('`', "")))];
            }
        };

        let mut panels = Vec::new();
        for facet in grouping.facets.iter().take(limits::PANELS + 1) {
            let (name, body) = match topic {
                Some(topic) => self.bounds(&grouping, facet, topic),
                None => (grouping.facet_name(facet), self.measurements(&grouping, facet, when)),
            };
            let name = if is_of_best_steps { joined([name, grouping.unit.words().into()]) } else { name };
            panels.push(panel(name, body));
        }
        self.remarks.extend(choice_in_words(self.results, &grouping, &panels));
        if topic.is_none() && !share_range(&mut panels) {
            self.remarks.push("Each panel has a scale of its own.".into());
        }
        panels
    }

    /// A panel of bounds, and the name that sets it apart.
    fn bounds(&mut self, grouping: &Grouping, facet: &[Vec<usize>], topic: Topic) -> (String, Body) {
        let (overlay, name) = (grouping.overlay(self.results, topic, &facet[0]), grouping.facet_name(facet));
        match overlay.lines(&mut self.remarks) {
            Ok(lines) if overlay.is_estimate() => {
                (joined([name, "an estimate, not a guarantee".into()]), Body::Lines(lines))
            }
            Ok(lines) => (name, Body::Lines(lines)),
            Err(reason) => (name, Body::Notice(reason)),
        }
    }

    fn measurements(&mut self, grouping: &Grouping, facet: &[Vec<usize>], when: When) -> Body {
        let mut lines = grouping.lines(self.results, facet, when, None);
        let is_heat_map = grouping.spec.kind == PanelKind::HeatMap;
        if !is_heat_map {
            let pinned = self.pinned_series(grouping, facet, when, &lines);
            lines.series.extend(pinned);
        }
        let greatest = lines.marks().filter_map(|mark| Some(mark.y?.mean)).reduce(f64::max);
        if lines.is_log && greatest.is_some_and(|greatest| greatest <= 0.0) {
            self.remarks.push("No value is above 0, so an axis is not logarithmic.".into());
            lines.is_log = false;
        }
        if !is_heat_map && grouping.spec.log.is_some_and(|log| log.x) && !lines.x.is_log {
            self.remarks
                .push("A logarithmic axis has no place for some values of x, so they are evenly spaced.".into());
        }
        if !is_heat_map && !lines.has_bands() && lines.has_intervals() {
            self.remarks.push("Bands are left out where there are many lines.".into());
        }
        if facet.len() > grouping.most_lines() {
            self.remarks.push(format!("Only the first {} of {} lines are drawn.", grouping.most_lines(), facet.len()));
        }
        if is_heat_map { Body::Heat(lines) } else { Body::Lines(lines) }
    }

    /// The lines that the pinned results have in the panel of the same name, on the axis of `lines`.
    fn pinned_series(&self, grouping: &Grouping, facet: &[Vec<usize>], when: When, lines: &Lines) -> Vec<Series> {
        let Some(pinned) = self.showing.pinned else { return Vec::new() };
        let Some(theirs) = grouping.alike(&pinned.outline) else { return Vec::new() };
        let name = grouping.facet_name(facet);
        let Some(same) = theirs.facets.iter().find(|facet| theirs.facet_name(facet) == name) else { return Vec::new() };
        let all = theirs.lines(pinned, same, when, Some(&lines.x)).series;
        let as_pinned =
            |series: Series| Series { label: joined([series.label, "pinned".into()]), role: Role::Pinned, ..series };
        all.into_iter().filter(|series| series.role == Role::Main).map(as_pinned).collect()
    }
}

/// Those of the parts that are not empty, with commas between them.
fn joined(parts: [String; 2]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// Empty at the end of training.
fn moment(outline: &Outline, when: When) -> String {
    let steps = outline.points[0].steps;
    match when {
        When::End => String::new(),
        _ if outline.points.iter().all(|point| point.steps == steps) => {
            format!("at step {} of {steps}", when.step(steps))
        }
        When::Share(share) => format!("at {:.0}% of training", 100.0 * share),
    }
}
