//! Decides where lines are named, and draws legends.

use super::draw::{self, LABEL, LINE_HEIGHT, SMALL};
use super::text::{fitted_apart, text_width};
use super::{Anchor, Body, Panel, Rect, Series, Shape, Text, Theme};

/// The room before an entry's label, which holds a sample of its line.
const SAMPLE_WIDTH: f32 = 32.0;
const PADDING: f32 = 6.0;
/// A legend takes over a quarter of its box only if each row of panels keeps this height.
const LEAST_PANEL_HEIGHT: f32 = 230.0;

/// Where the lines of a figure are named.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labelling {
    /// Beside their right ends, in a margin of this width.
    AtLineEnds {
        width: f32,
    },
    SharedLegend,
    /// For a figure in which one colour means different things in different panels.
    LegendPerPanel,
}

impl Labelling {
    pub fn of(panels: &[Panel], [panel_width, panel_height]: [f32; 2]) -> Self {
        let entries = entries(panels);
        let width = entries.iter().map(|series| text_width(&series.label, LABEL)).fold(0.0, f32::max);
        let most_labels = panels.iter().map(|panel| labelled(panel).count()).max().unwrap_or(0);
        if width <= 0.24 * panel_width && most_labels as f32 * LINE_HEIGHT <= 0.5 * panel_height {
            return Self::AtLineEnds { width };
        }
        let looks_like_earlier = |(index, series): (usize, &&Series)| {
            entries[..index].iter().any(|other| (other.ink, other.role) == (series.ink, series.role))
        };
        let is_ambiguous = panels.len() > 1 && entries.iter().enumerate().any(looks_like_earlier);
        if is_ambiguous { Self::LegendPerPanel } else { Self::SharedLegend }
    }
}

/// The lines of a panel that need naming. A heat map names its own rows.
fn labelled(panel: &Panel) -> impl Iterator<Item = &Series> {
    panel.series().iter().filter(|series| matches!(panel.body, Body::Lines(_)) && !series.label.is_empty())
}

/// The labelled lines of some panels, without those that repeat another's label and look.
fn entries<'a>(panels: impl IntoIterator<Item = &'a Panel>) -> Vec<&'a Series> {
    let mut entries: Vec<&Series> = Vec::new();
    for series in panels.into_iter().flat_map(labelled) {
        if !entries.iter().any(|other| (&other.label, other.ink) == (&series.label, series.ink)) {
            entries.push(series);
        }
    }
    entries
}

pub(super) struct Legend<'a> {
    entries: Vec<&'a Series>,
    columns: usize,
    column_width: f32,
}

impl<'a> Legend<'a> {
    pub fn of(panels: impl IntoIterator<Item = &'a Panel>, width: f32) -> Self {
        let entries = entries(panels);
        let widest = entries.iter().map(|series| text_width(&series.label, SMALL)).fold(0.0, f32::max);
        let column_width = (SAMPLE_WIDTH + widest + 18.0).min(width);
        Self { entries, columns: ((width / column_width) as usize).max(1), column_width }
    }

    fn rows(&self) -> usize {
        self.entries.len().div_ceil(self.columns)
    }

    /// Its height if it names every line.
    pub fn whole_height(&self) -> f32 {
        self.rows() as f32 * LINE_HEIGHT + PADDING
    }

    /// Draws it along the bottom of `area`, which also holds so many rows of panels. Returns its height.
    pub fn draw(&self, area: Rect, panel_rows: usize, theme: &Theme, shapes: &mut Vec<Shape>) -> f32 {
        let height = area.bottom - area.top;
        let room = (height / 4.0).max(height - panel_rows as f32 * LEAST_PANEL_HEIGHT);
        let rows = self.rows().min(((room / LINE_HEIGHT) as usize).max(1));
        let places = rows * self.columns;
        let labels: Vec<&str> = self.entries.iter().map(|series| series.label.as_str()).collect();
        let labels = fitted_apart(&labels, SMALL, self.column_width - SAMPLE_WIDTH - 2.0);
        for (index, (series, label)) in self.entries.iter().zip(labels).enumerate().take(places) {
            let x = area.left + (index % self.columns) as f32 * self.column_width;
            let y = area.bottom - ((rows - index / self.columns) as f32 - 0.5) * LINE_HEIGHT;
            let text = |x: f32, words: String| Shape::Text(Text::new([x, y], Anchor::Start, words, SMALL, theme.ink));
            if index + 1 == places && self.entries.len() > places {
                shapes.push(text(x, format!("and {} more", self.entries.len() - index)));
                break;
            }
            shapes.push(draw::stroke(series, vec![[x, y], [x + 26.0, y]], theme));
            shapes.extend(draw::marker(series, [x + 13.0, y], theme));
            shapes.push(text(x + SAMPLE_WIDTH, label));
        }
        rows as f32 * LINE_HEIGHT + PADDING
    }
}
