//! Turns each kind of panel into shapes.

mod axes;
mod heat;
mod lines;
mod map;
mod out_of_range;
mod scenery;

pub(super) use self::heat::heat;
pub(super) use self::lines::{Fitting, lines, marker, note_heights, stroke};
pub(super) use self::map::map;
pub(super) use self::out_of_range::NOTES_HEIGHT;
use super::text::{fitted, fitted_apart, text_width, wrapped_to};
use super::{Anchor, Mark, Position, Rect, Scene, Shape, Text, Theme, XAxis};

pub(super) const SMALL: f32 = 12.5;
pub(super) const LABEL: f32 = 13.0;
pub(super) const HEADING: f32 = 16.0;
pub(super) const LINE_HEIGHT: f32 = 16.0;
/// The room under a plot for its ticks and the name of its axis.
const X_AXIS_HEIGHT: f32 = 52.0;

/// One panel's part of a scene. Each way of drawing on it returns the box inside the axes.
pub(super) struct Canvas<'a> {
    pub scene: &'a mut Scene,
    pub theme: &'a Theme,
    /// Under the title.
    pub frame: Rect,
    pub panel: usize,
    /// The grid points that get a ring.
    pub ringed: &'a [usize],
}

impl Canvas<'_> {
    fn add(&mut self, shape: Shape) {
        self.scene.shapes.push(shape);
    }

    fn is_ringed(&self, mark: &Mark) -> bool {
        mark.point.is_some_and(|point| self.ringed.contains(&point))
    }

    fn small(&mut self, at: Position, anchor: Anchor, text: impl Into<String>) {
        self.add(Shape::Text(Text::new(at, anchor, text, SMALL, self.theme.faint_ink)));
    }

    /// Draws a tick down from a place on the x axis. Its label is moved in where it would leave the panel.
    fn x_tick(&mut self, [x, y]: Position, label: String) {
        self.add(Shape::rule([x, y], [x, y + 4.0], self.theme.axis));
        let half_width = text_width(&label, SMALL) / 2.0;
        let middle = x.min(self.frame.right - half_width).max(self.frame.left + half_width);
        self.small([middle, y + 15.0], Anchor::Middle, label);
    }

    /// Writes words in the middle of `area`.
    pub fn notice(mut self, area: Rect, words: &str) -> Rect {
        let most_lines = ((area.bottom - area.top) / LINE_HEIGHT).clamp(1.0, 12.0) as usize;
        let lines = wrapped_to(words, SMALL, area.right - area.left - 24.0, most_lines);
        let top = (area.top + area.bottom - lines.len() as f32 * LINE_HEIGHT) / 2.0;
        for (line, row) in lines.into_iter().zip(0u8..) {
            self.small([(area.left + area.right) / 2.0, top + f32::from(row) * LINE_HEIGHT], Anchor::Middle, line);
        }
        area
    }

    /// Names the x axis under `inner`, with those landmarks that have a place and are clear of the name.
    fn name_x_axis(&mut self, axis: &XAxis, inner: Rect, place: impl Fn(f64) -> Option<f32>) {
        let at = [(inner.left + inner.right) / 2.0, inner.bottom + 35.0];
        let room = 2.0 * (at[0] - self.frame.left).min(self.frame.right - at[0]) - 12.0;
        let name = Text::new(at, Anchor::Middle, fitted(&axis.label, LABEL + 0.5, room), LABEL + 0.5, self.theme.ink);
        let clearance = text_width(&name.text, name.size) / 2.0 + 24.0;
        for (value, word) in &axis.landmarks {
            if let Some(x) = place(*value).filter(|x| (x - at[0]).abs() > clearance) {
                self.small([x, inner.bottom + 30.0], Anchor::Middle, *word);
            }
        }
        self.add(Shape::Text(Text { subscript: axis.subscript, ..name }));
    }
}

/// Of `count` evenly spaced values, every how many gets a label, if a label needs the room of `needed` values.
/// The answer is small enough for two to get one.
fn label_stride(count: usize, needed: f32) -> usize {
    (needed.ceil() as usize).min(count.saturating_sub(1)).max(1)
}

/// The labels under evenly spaced values that each have the given width, with the index of each label's value.
fn column_labels(names: &[String], width: f32) -> Vec<(usize, String)> {
    /// Longer names are cut sooner than their neighbours are left out.
    const LONGEST_WHOLE: f32 = 64.0;
    let widest = names.iter().map(|name| text_width(name, SMALL)).fold(0.0, f32::max);
    let stride = label_stride(names.len(), (widest.min(LONGEST_WHOLE) + 4.0) / width);
    let shown: Vec<&str> = names.iter().step_by(stride).map(String::as_str).collect();
    // The first label is centred on its own value, so it has less room than the stride gives the others.
    let room = (stride as f32 * width - 4.0).min(width + LONGEST_WHOLE);
    (0..).step_by(stride).zip(fitted_apart(&shown, SMALL, room)).collect()
}
