//! Lays a figure's panels out in a box, with their titles and a legend.

use super::draw::{self, Fitting, HEADING, LINE_HEIGHT, SMALL};
use super::legend::{Labelling, Legend};
use super::text::{fitted, text_width, wrapped_to};
use super::{Anchor, Body, Figure, Lines, Panel, Rect, Scene, Shape, Text, Theme};

/// Keeps a panel's own legend from the title of the panel under it.
const SPACE_UNDER_LEGEND: f32 = 10.0;

/// What the reader has picked out of a figure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// The grid point that gets a ring.
    pub point: Option<usize>,
    /// For each panel, as far as any is zoomed.
    pub zooms: Vec<Zoom>,
}

/// The part of a panel in view: for x and y, from and to, as shares of the whole axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zoom([[f64; 2]; 2]);

impl Default for Zoom {
    fn default() -> Self {
        Self([[0.0, 1.0]; 2])
    }
}

impl Zoom {
    const DEEPEST: f64 = 1e-7;

    /// Magnifies by `factor` around a place, then moves by `shift`. Both are in shares of the view, with y upwards.
    pub fn change(&mut self, factor: f64, around: [f64; 2], shift: [f64; 2]) {
        for (([from, to], around), shift) in self.0.iter_mut().zip(around).zip(shift) {
            let span = ((*to - *from) / factor).clamp(Self::DEEPEST, 1.0);
            *from = (*from + around * (*to - *from) - (around + shift) * span).clamp(0.0, 1.0 - span);
            *to = *from + span;
        }
    }

    pub(super) fn of_axis(self, axis: usize) -> [f64; 2] {
        self.0[axis]
    }
}

impl Figure {
    /// How many panels go across and down in a box of this width.
    pub fn grid(&self, width: f32) -> [usize; 2] {
        let is_map = self.panels.iter().all(|panel| matches!(panel.body, Body::Map(_)));
        let (count, fitting) = (self.panels.len().max(1), (width / if is_map { 200.0 } else { 320.0 }) as usize);
        let down = count.div_ceil(fitting.clamp(1, 3));
        [count.div_ceil(down), down]
    }

    /// The height that its legends need to name every line, in a box of this size.
    pub(super) fn legend_height(&self, [width, height]: [f32; 2]) -> f32 {
        let [across, down] = self.grid(width).map(|count| count as f32);
        match Labelling::of(&self.panels, [width / across, height / down]) {
            Labelling::AtLineEnds { .. } => 0.0,
            Labelling::SharedLegend => Legend::of(&self.panels, width).whole_height(),
            Labelling::LegendPerPanel => {
                let heights = self.panels.iter().map(|panel| Legend::of([panel], width / across).whole_height());
                down * (heights.fold(0.0, f32::max) + SPACE_UNDER_LEGEND)
            }
        }
    }

    pub fn scene(&self, area: Rect, theme: &Theme, focus: &Focus) -> Scene {
        self.scene_with_rings(area, theme, focus.point.as_slice(), &focus.zooms)
    }

    pub(super) fn scene_with_rings(&self, mut area: Rect, theme: &Theme, ringed: &[usize], zooms: &[Zoom]) -> Scene {
        let mut scene = Scene { size: [area.right, area.bottom], ..Scene::default() };
        let [across, down] = self.grid(area.right - area.left);
        let width = (area.right - area.left) / across as f32;

        let labelling = Labelling::of(&self.panels, [width, (area.bottom - area.top) / down as f32]);
        if labelling == Labelling::SharedLegend {
            area.bottom -= Legend::of(&self.panels, area.right - area.left).draw(area, down, theme, &mut scene.shapes);
        }
        let label_room = if let Labelling::AtLineEnds { width } = labelling { Some(width) } else { None };

        let height = (area.bottom - area.top) / down as f32;
        let mut placed: Vec<(&Panel, Rect, Fitting)> = Vec::new();
        for (index, panel) in self.panels.iter().enumerate() {
            let (left, top) =
                (area.left + (index % across) as f32 * width, area.top + (index / across) as f32 * height);
            let mut frame = Rect { left, top, right: left + width, bottom: top + height };
            frame.top += heading(panel, frame, theme, &mut scene.shapes);
            if labelling == Labelling::LegendPerPanel {
                frame.bottom -= SPACE_UNDER_LEGEND;
                frame.bottom -= Legend::of([panel], width).draw(frame, 1, theme, &mut scene.shapes);
            }
            let zoom = zooms.get(index).copied().unwrap_or_default();
            placed.push((panel, frame, Fitting { label_room, zoom, note_room: [0.0; 2] }));
        }

        let shared_note_room = shared_note_room(&placed, theme);
        for (index, (panel, frame, fitting)) in placed.into_iter().enumerate() {
            let canvas = draw::Canvas { scene: &mut scene, theme, frame, panel: index, ringed };
            let inner = match &panel.body {
                Body::Lines(lines) if lines.shared_range.is_some() => {
                    draw::lines(canvas, lines, Fitting { note_room: shared_note_room, ..fitting })
                }
                Body::Lines(lines) => draw::lines(canvas, lines, fitting),
                Body::Heat(rows) => draw::heat(canvas, rows),
                Body::Map(map) => draw::map(canvas, map),
                Body::Notice(notice) => canvas.notice(frame, notice),
            };
            scene.plots.push(inner);
        }
        scene
    }
}

/// The most room for notes that any panel with a shared scale needs. All of them leave it, so that their axes line up.
fn shared_note_room(placed: &[(&Panel, Rect, Fitting)], theme: &Theme) -> [f32; 2] {
    let mut room = [0f32; 2];
    for (index, (panel, frame, fitting)) in placed.iter().enumerate() {
        if let Body::Lines(lines @ Lines { shared_range: Some(_), .. }) = &panel.body {
            let canvas = draw::Canvas { scene: &mut Scene::default(), theme, frame: *frame, panel: index, ringed: &[] };
            let needed = draw::note_heights(canvas, lines, *fitting);
            room = [0, 1].map(|side| room[side].max(needed[side]));
        }
    }
    room
}

/// Draws a panel's title, with its subtitle beside it or else below. Returns their height.
fn heading(panel: &Panel, frame: Rect, theme: &Theme, shapes: &mut Vec<Shape>) -> f32 {
    const TITLE_LINE_HEIGHT: f32 = 20.0;
    let Rect { left, top, right, bottom } = frame;
    let room = right - left - 8.0;
    let title = match bottom - top >= 280.0 {
        true => wrapped_to(&panel.title, HEADING, room, 2),
        false => vec![fitted(&panel.title, HEADING, room)],
    };
    let after_title = left + 1.02 * title.last().map_or(0.0, |line| text_width(line, HEADING)) + 10.0;
    let mut height = 32.0;
    for (index, line) in title.into_iter().enumerate() {
        height = 32.0 + index as f32 * TITLE_LINE_HEIGHT;
        shapes
            .push(Shape::Text(Text::new([left, top + height - 20.0], Anchor::Start, line, HEADING, theme.ink).bold()));
    }

    let faint = |at, text: String| Shape::Text(Text::new(at, Anchor::Start, text, SMALL, theme.faint_ink));
    if after_title + text_width(&panel.subtitle, SMALL) <= right {
        shapes.push(faint([after_title, top + height - 19.0], panel.subtitle.clone()));
        return height;
    }
    for line in wrapped_to(&panel.subtitle, SMALL, room, 3) {
        shapes.push(faint([left, top + height - 2.0], line));
        height += LINE_HEIGHT;
    }
    height
}
