//! A figure on a light page, for export.

use super::caption::settings_in_words;
use super::draw::{LABEL, LINE_HEIGHT, SMALL};
use super::text::{wrapped, wrapped_to};
use super::{Anchor, Body, Figure, Panel, Rect, Shape, Text, Theme, svg};
use crate::results::{CautionKind, Results, Verdict};
use crate::sweep::Outline;

const TITLE: f32 = 19.0;

pub struct Page<'a> {
    pub figure: &'a Figure,
    pub outline: &'a Outline,
    pub verdict: Option<&'a Verdict>,
    /// Leaves out the title and the caption, and is small enough for its type to be read at the width of a paper.
    pub is_bare: bool,
}

/// The whole of `figure.svg`.
pub fn to_svg(results: &Results, verdict: &Verdict) -> String {
    Page { figure: &Figure::of(results), outline: &results.outline, verdict: Some(verdict), is_bare: false }.to_svg()
}

impl Page<'_> {
    /// The grid point that the verdict chooses in each problem. It names no winner among models that learnt nothing.
    fn chosen_points(&self) -> Vec<usize> {
        let findings = self.verdict.iter().flat_map(|verdict| &verdict.findings);
        let has_choice =
            !self.is_bare && self.verdict.is_some_and(|all| all.findings.len() < self.outline.points.len());
        let named = findings.filter(|finding| has_choice && !finding.cautions.contains(&CautionKind::Chance));
        named.filter_map(|finding| finding.point).collect()
    }

    pub fn to_svg(&self) -> String {
        let (figure, theme, title) = (self.figure, Theme::LIGHT, &self.outline.experiment.title);
        let is_map = figure.panels.iter().all(|panel| matches!(panel.body, Body::Map(_)));
        let (margin, panel_width) = if self.is_bare { (6.0, 400.0) } else { (24.0, 530.0) };
        let width = match figure.panels.len() {
            1 => 1.3,
            3 if !is_map => 2.7,
            _ => 2.0,
        } * panel_width;
        let [across, down] = figure.grid(width);
        let row = if is_map { width / across as f32 + 44.0 } else { panel_width * if down > 1 { 0.7 } else { 0.8 } };
        let line = |y: f32, text: String, size, color| Text::new([margin, y], Anchor::Start, text, size, color);

        let mut texts = Vec::new();
        let mut top = margin;
        if !self.is_bare {
            top = 28.0;
            for text in wrapped_to(title, TITLE, width, 3) {
                texts.push(line(top, text, TITLE, theme.ink).bold());
                top += 24.0;
            }
            for text in wrapped_to(&self.outline.facts.description, LABEL, width, 3) {
                texts.push(line(top, text, LABEL, theme.faint_ink));
                top += 18.0;
            }
            top += 8.0;
        }

        let panels_height = row * down as f32;
        let bottom = top + panels_height + figure.legend_height([width, panels_height]);
        let area = Rect { left: margin, top, right: margin + width, bottom };
        let ringed = self.chosen_points();
        let mut scene = figure.scene_with_rings(area, &theme, &ringed, &[]);

        let has_ring = |panel: &Panel| match &panel.body {
            Body::Lines(lines) | Body::Heat(lines) if lines.x.time_until.is_none() => {
                lines.marks().any(|mark| mark.point.is_some_and(|point| ringed.contains(&point)))
            }
            _ => false,
        };
        let ring = match self.verdict.map_or(0, |verdict| verdict.findings.len()) {
            _ if !figure.panels.iter().any(has_ring) => "",
            1 => " The ring marks the verdict's choice.",
            _ => " Rings mark the verdict's choice in each problem.",
        };
        // A close-up is made from single runs, so its own caption cannot tell the settings of the sweep.
        let settings = if is_map { format!(" {}", settings_in_words(self.outline)) } else { String::new() };
        let mut bottom = area.bottom;
        if !self.is_bare {
            for text in wrapped(&format!("{}{ring}{settings}", figure.caption), SMALL, width) {
                bottom += LINE_HEIGHT;
                texts.push(line(bottom, text, SMALL, theme.faint_ink));
            }
        }
        scene.shapes.extend(texts.into_iter().map(Shape::Text));
        scene.size = [(width + 2.0 * margin).round(), (bottom + margin).round()];
        let verdict = self.verdict.map_or(String::new(), |verdict| format!("{verdict} "));
        svg::write(&scene, &theme, title, &(verdict + &figure.caption))
    }
}
