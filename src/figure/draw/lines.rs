//! A panel of lines, with their bands, markers and labels.

use super::out_of_range::{self, Note, Strip};
use super::{Canvas, LABEL, LINE_HEIGHT, SMALL, X_AXIS_HEIGHT};
use crate::figure::scale::{Scale, extent};
use crate::figure::text::text_width;
use crate::figure::{
    Anchor, Color, Dashes, Ink, Lines, Mark, Position, Rect, Role, Series, Shape, Spot, Text, Theme, Zoom, clip,
};

/// The distance that the ticks of a y axis keep.
pub(super) const Y_TICK_SPACING: f32 = 42.0;
/// Markers closer than this would run together.
const MARKER_SPACING: f32 = 9.0;

/// How a panel of lines is fitted into its frame.
#[derive(Clone, Copy)]
pub(in crate::figure) struct Fitting {
    /// The width for labels at the ends of the lines, if they go there.
    pub label_room: Option<f32>,
    pub zoom: Zoom,
    /// The least height to leave for notes, above and below the lines.
    pub note_room: [f32; 2],
}

/// The height that a panel's own notes take, above and below its lines. It draws nothing.
pub(in crate::figure) fn note_heights(canvas: Canvas, lines: &Lines, fitting: Fitting) -> [f32; 2] {
    Plot::new(canvas, lines, fitting).strips().map(|strip| strip.height())
}

pub(in crate::figure) fn lines(canvas: Canvas, lines: &Lines, fitting: Fitting) -> Rect {
    let mut plot = Plot::new(canvas, lines, fitting);
    let strips = plot.strips();
    plot.shorten_y_axis([0, 1].map(|side| strips[side].height().max(fitting.note_room[side])));
    plot.axes();
    // A control lies so near its line that a second band would only muddy the first.
    let has_main = lines.series.iter().any(|series| series.role == Role::Main);
    let banded = if has_main { Role::Main } else { Role::Control };
    let mut shapes: Vec<Shape> =
        lines.gap.iter().map(|gap| plot.gap(*gap)).chain(plot.shades()).chain(plot.events()).collect();
    shapes.extend(plot.landmarks());
    let has_bands = lines.has_bands();
    lines
        .series
        .iter()
        .filter(|series| has_bands && series.role == banded)
        .for_each(|series| shapes.extend(plot.bands(series)));
    let (behind, in_front): (Vec<&Series>, Vec<_>) = lines.series.iter().partition(|s| s.role == Role::Pinned);
    behind.into_iter().chain(in_front).for_each(|series| shapes.extend(plot.strokes(series)));
    shapes.extend(lines.series.iter().filter_map(|series| plot.error_bars(series)));
    shapes.extend(plot.guides());
    plot.canvas.add(Shape::Clipped { to: plot.inner, shapes });

    strips.iter().for_each(|strip| strip.draw(&mut plot.canvas, plot.inner));
    (0..lines.series.len()).for_each(|index| plot.marks(index, &strips));
    if fitting.label_room.is_some() {
        plot.labels();
    }
    match lines.marks().any(|mark| mark.y.is_some()) {
        true => plot.inner,
        false if lines.marks().any(|mark| mark.diverged > 0) => {
            plot.canvas.notice(plot.inner, "Every run so far diverged.")
        }
        false => plot.canvas.notice(plot.inner, "No values yet."),
    }
}

fn color(series: &Series, theme: &Theme) -> Color {
    let fading = match series.role {
        Role::Pinned => 0.5,
        Role::Branch if series.ink == Ink::Faint => 0.5,
        _ => 0.0,
    };
    theme.paint(series.ink).towards(theme.paper, fading)
}

pub(in crate::figure) fn stroke(series: &Series, points: Vec<Position>, theme: &Theme) -> Shape {
    let (width, dashes) = match series.role {
        Role::Main | Role::Test => (2.4, Dashes::None),
        Role::Control | Role::Baseline => (1.8, Dashes::Long),
        Role::Exact => (2.0, Dashes::None),
        Role::Term => (1.4, Dashes::Long),
        Role::Pinned => (2.0, Dashes::Dots),
        Role::Branch => (if series.ink == Ink::Faint { 1.2 } else { 1.8 }, Dashes::None),
        Role::Training => (1.8, Dashes::Dots),
    };
    Shape::Line { points, width, color: color(series, theme), dashes }
}

pub(in crate::figure) fn marker(series: &Series, [x, y]: Position, theme: &Theme) -> Option<Shape> {
    let (color, is_alone) = (color(series, theme), series.marks.len() == 1);
    if !(is_alone || series.role == Role::Main || (series.role == Role::Control && series.marker > 0)) {
        return None;
    }
    let corners: &[Position] = match series.marker % 5 {
        0 => return Some(Shape::Circle { centre: [x, y], radius: 3.2, color, ring: None }),
        1 => &[[-3.0, -3.0], [3.0, -3.0], [3.0, 3.0], [-3.0, 3.0]],
        2 => &[[0.0, -4.6], [4.4, 3.2], [-4.4, 3.2]],
        3 => &[[0.0, -4.6], [4.2, 0.0], [0.0, 4.6], [-4.2, 0.0]],
        _ => &[[-4.4, -3.2], [4.4, -3.2], [0.0, 4.6]],
    };
    Some(Shape::Polygon { points: corners.iter().map(|[right, down]| [x + right, y + down]).collect(), color })
}

pub(super) struct Plot<'a> {
    pub canvas: Canvas<'a>,
    pub lines: &'a Lines,
    /// The box in which lines are drawn.
    pub inner: Rect,
    /// The height of the x axis. It lies below `inner` where notes stand between them.
    pub floor: f32,
    pub x: Scale,
    pub y: Scale,
}

impl<'a> Plot<'a> {
    fn new(canvas: Canvas<'a>, lines: &'a Lines, Fitting { label_room, zoom, .. }: Fitting) -> Self {
        let (frame, axis) = (canvas.frame, &lines.x);
        let (top, bottom) = (frame.top, (frame.bottom - X_AXIS_HEIGHT).max(frame.top + 20.0));
        let y = Scale::new(lines.y_range(), lines.is_log, zoom.of_axis(1), (bottom, top));
        // Notes may shorten the y axis later, and a shorter axis has other ticks.
        let shortest = y.between((bottom, top + 2.0 * out_of_range::greatest_height(bottom - top)));
        let y_ticks = [y, shortest].into_iter().flat_map(|scale| scale.ticks(Y_TICK_SPACING));
        let left = frame.left + 10.0 + y_ticks.map(|tick| text_width(&tick.1, SMALL)).fold(26.0, f32::max);
        let right = (frame.right - 18.0 - label_room.unwrap_or(0.0).max(8.0)).max(left + 40.0);

        let inset_share = if axis.categories.is_empty() { 0.02 } else { 0.5 / axis.categories.len() as f32 };
        let largest_offset = lines.series.iter().map(|series| series.x_offset.abs()).fold(0.0, f32::max);
        let inset = (right - left) * inset_share + largest_offset.min(0.2 * (right - left));
        let times = axis.time_until.into_iter().flat_map(|end| [0.0, end]);
        let places = lines.marks().map(|mark| mark.x).chain(times);
        let range = extent(places.filter(|x| *x > 0.0 || !axis.is_log).map(|x| if axis.is_log { x.ln() } else { x }));
        let x = Scale::new(range, axis.is_log, zoom.of_axis(0), (left + inset, right - inset));
        Self { canvas, lines, inner: Rect { left, top, right, bottom }, floor: bottom, x, y }
    }

    /// Lays out the notes that go above the lines, and those that go below.
    fn strips(&self) -> [Strip; 2] {
        let (above, below): (Vec<Note>, Vec<Note>) = self.notes().into_iter().partition(|note| note.is_above);
        [Strip::new(above, self.inner, true), Strip::new(below, self.inner, false)]
    }

    fn shorten_y_axis(&mut self, [above, below]: [f32; 2]) {
        // A panel with a long heading may have less height than its neighbour's notes ask for.
        let most = out_of_range::greatest_height(self.inner.bottom - self.inner.top);
        self.inner.top += above.min(most);
        self.inner.bottom -= below.min(most);
        self.y = self.y.between((self.inner.bottom, self.inner.top));
    }

    /// A note for each mark in view that is off the y axis or has diverged runs.
    fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        for (series_index, series) in self.lines.series.iter().enumerate().filter(|(_, s)| s.role != Role::Pinned) {
            let is_formula = series.marks.len() > 24 && matches!(series.role, Role::Exact | Role::Term);
            let is_curve = is_formula || self.lines.x.time_until.is_some();
            for (mark_index, mark) in series.marks.iter().enumerate() {
                let Some(x) = self.x_in_view(mark.x) else { continue };
                // A learning curve starts high as a matter of course, so only its last value is noted.
                let is_noted = self.is_off_axis(mark) && (!is_curve || mark_index + 1 == series.marks.len());
                let value = mark.y.filter(|_| is_noted).map(|y| y.mean);
                if value.is_some() || mark.diverged > 0 {
                    notes.push(Note {
                        x: x + series.x_offset,
                        is_above: value.is_none_or(|value| self.y.is_exceeded_by(value)),
                        value,
                        diverged: mark.diverged,
                        color: color(series, self.canvas.theme),
                        mark: (series_index, mark_index),
                    });
                }
            }
        }
        notes
    }

    /// The place of a value on the x axis, if it is in view.
    pub fn x_in_view(&self, value: f64) -> Option<f32> {
        Some(self.x.place(value) as f32).filter(|x| (self.inner.left..=self.inner.right).contains(x))
    }

    /// Off the whole axis, however it is zoomed.
    fn is_off_axis(&self, mark: &Mark) -> bool {
        mark.y.is_some_and(|y| !self.y.spans(y.mean))
    }

    fn position(&self, series: &Series, mark: &Mark) -> Option<[f64; 2]> {
        Some([self.x.place(mark.x) + f64::from(series.x_offset), self.y.place(mark.y?.mean)])
    }

    /// A line breaks where a mark has no value, and does not join two marks that are off the axis.
    fn strokes(&self, series: &Series) -> Vec<Shape> {
        let joins =
            |a: &Mark, b: &Mark| a.y.is_some() && b.y.is_some() && !(self.is_off_axis(a) && self.is_off_axis(b));
        let parts = |marks: &[Mark]| {
            let mut points: Vec<[f64; 2]> = marks.iter().filter_map(|mark| self.position(series, mark)).collect();
            if let (Role::Baseline, &[[_, y]]) = (series.role, &points[..]) {
                points = vec![[self.inner.left.into(), y], [self.inner.right.into(), y]];
            }
            clip::line(&points, self.inner.grown(3.0))
        };
        series.marks.chunk_by(joins).flat_map(parts).map(|points| stroke(series, points, self.canvas.theme)).collect()
    }

    /// `None` if the line has no error bar in view.
    fn error_bars(&self, series: &Series) -> Option<Shape> {
        const CAP: f32 = 3.0;
        let around = self.inner.grown(CAP);
        let height = |value: f64| self.y.place(value).clamp(around.top.into(), around.bottom.into()) as f32;
        let bar = |mark: &Mark| {
            let x = self.x_in_view(mark.x)? + series.x_offset;
            let [low, high] = mark.error_bar.filter(|_| series.role != Role::Pinned)?.map(height);
            Some([[[x, low], [x, high]], [[x - CAP, low], [x + CAP, low]], [[x - CAP, high], [x + CAP, high]]])
        };
        let ends: Vec<[Position; 2]> = series.marks.iter().filter_map(bar).flatten().collect();
        (!ends.is_empty()).then(|| Shape::Segments { ends, width: 1.3, color: color(series, self.canvas.theme) })
    }

    /// A band breaks where a mark has no interval or is off the axis.
    fn bands(&self, series: &Series) -> Vec<Shape> {
        let edge = |mark: &Mark| {
            let y = mark.y.filter(|_| !self.is_off_axis(mark))?;
            Some([self.x.place(mark.x), self.y.place(y.mean + y.ci95?), self.y.place(y.mean - y.ci95?)])
        };
        let band = |marks: &[Mark]| {
            let mut edges: Vec<[f64; 3]> = marks.iter().filter_map(edge).collect();
            if let [[x, upper, lower]] = edges[..] {
                edges = vec![[x - 5.0, upper, lower], [x + 5.0, upper, lower]];
            }
            Shape::Band { edges: clip::band(&edges, self.inner), color: color(series, self.canvas.theme) }
        };
        series.marks.split(|mark| edge(mark).is_none()).filter(|marks| !marks.is_empty()).map(band).collect()
    }

    fn gap(&self, between: [usize; 2]) -> Shape {
        let [upper, lower] = between.map(|index| &self.lines.series[index].marks);
        let edge = |(a, b): (&Mark, &Mark)| Some([self.x.place(a.x), self.y.place(a.y?.mean), self.y.place(b.y?.mean)]);
        let edges: Vec<[f64; 3]> = upper.iter().zip(lower).filter_map(edge).collect();
        Shape::Band { edges: clip::band(&edges, self.inner), color: self.canvas.theme.faint_ink }
    }

    /// Every how many marks of a line gets a marker. `None` if they are crowded and nothing depends on them.
    fn marker_stride(&self, series: &Series) -> Option<usize> {
        let spacing = if self.lines.x.time_until.is_some() { 2.0 * MARKER_SPACING } else { MARKER_SPACING };
        let in_view = series.marks.iter().filter(|mark| self.x_in_view(mark.x).is_some()).count();
        let crowding = in_view as f32 * spacing / (self.inner.right - self.inner.left);
        let tell_lines_apart = self.lines.series.iter().any(|series| series.marker > 0);
        match crowding <= 1.0 {
            true => Some(1),
            false => tell_lines_apart.then(|| (2.0 * crowding).ceil() as usize),
        }
    }

    /// Draws a line's markers and the ring, and records where its marks can be pointed at.
    fn marks(&mut self, index: usize, strips: &[Strip; 2]) {
        let (series, theme, inner) = (&self.lines.series[index], self.canvas.theme, self.inner);
        let can_be_ringed = self.lines.x.time_until.is_none() && series.role != Role::Pinned;
        let stride = self.marker_stride(series);
        for (place, mark) in series.marks.iter().enumerate() {
            let inside = self.position(series, mark).map(|at| at.map(|x| x as f32)).filter(|at| inner.contains(*at));
            let has_marker = stride.is_some_and(|stride| (place + index).is_multiple_of(stride));
            if let Some(shape) = inside.filter(|_| has_marker).and_then(|at| marker(series, at, theme)) {
                self.canvas.add(shape);
            }
            let noted = || strips.iter().find_map(|strip| strip.position((index, place), inner));
            let Some(at) = inside.or_else(noted) else { continue };
            if can_be_ringed && self.canvas.is_ringed(mark) {
                let radius = if inside.is_some() { 8.5 } else { 15.0 };
                self.canvas.add(Shape::Circle { centre: at, radius, color: theme.ink, ring: Some(1.6) });
            }
            self.canvas.scene.spots.push(Spot { at, panel: self.canvas.panel, series: index, mark: place });
        }
    }

    /// Names each line at its right end, with labels pushed apart where they would overlap.
    fn labels(&mut self) {
        let (Rect { top, right, bottom, .. }, theme, all) = (self.inner, self.canvas.theme, &self.lines.series);
        let end = |series: &Series| {
            let mut positions = series.marks.iter().rev().filter_map(|mark| self.position(series, mark));
            positions.find(|[x, _]| *x <= right.into()).map_or(top, |[_, y]| (y as f32).clamp(top, bottom))
        };
        let label = |series: &Series| {
            let text =
                Text::new([right + 8.0, end(series)], Anchor::Start, &series.label, LABEL, theme.paint(series.ink));
            Text { is_bold: series.role == Role::Main, ..text }
        };
        let mut labels: Vec<Text> = all.iter().filter(|series| !series.label.is_empty()).map(label).collect();
        let ends = self.lines.gap.map(|gap| gap.map(|index| end(&all[index])));
        if let Some([upper, lower]) = ends.filter(|[upper, lower]| lower - upper > 2.0 * LINE_HEIGHT) {
            labels.push(Text::new([right + 8.0, (upper + lower) / 2.0], Anchor::Start, "gap", LABEL, theme.faint_ink));
        }
        labels.sort_by(|a, b| a.at[1].total_cmp(&b.at[1]));
        let (mut floor, mut ceiling) = (top + 6.0, bottom - 6.0);
        for Text { at: [_, y], .. } in &mut labels {
            *y = y.max(floor);
            floor = *y + LINE_HEIGHT - 1.0;
        }
        for mut label in labels.into_iter().rev() {
            label.at[1] = label.at[1].min(ceiling);
            ceiling = label.at[1] - (LINE_HEIGHT - 1.0);
            self.canvas.add(Shape::Text(label));
        }
    }
}
