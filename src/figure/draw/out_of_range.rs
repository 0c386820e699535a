//! Notes of values that are off the y axis, and counts of diverged runs.
//!
//! They stand in a strip above or below the lines, so that they never cover one. Where the strip has no room for a note
//! for each mark, neighbours share a note. No mark goes without one.

use std::collections::BTreeMap;

use super::Canvas;
use crate::figure::text::{fitted, text_width};
use crate::figure::{Anchor, Color, Mark, Position, Rect, Shape, Text};

const SIZE: f32 = 11.0;
const ROW_HEIGHT: f32 = 16.0;
const MOST_ROWS: usize = 3;
/// The most that notes reach above or below the lines.
pub(in crate::figure) const NOTES_HEIGHT: f32 = MOST_ROWS as f32 * ROW_HEIGHT;
/// The least space between two labels in a row.
const SPACE: f32 = 5.0;

/// The index of a series in its panel, and of a mark in that series.
type MarkIndex = (usize, usize);

/// What there is to say about one mark.
#[derive(Clone, Copy)]
pub(super) struct Note {
    pub x: f32,
    pub is_above: bool,
    /// The mark's value, if that is off the axis.
    pub value: Option<f64>,
    pub diverged: usize,
    pub color: Color,
    pub mark: MarkIndex,
}

/// The text that stands for one note or several.
struct Label {
    /// From left to right.
    notes: Vec<Note>,
    text: String,
    middle: f32,
    /// The left and the right end of all that is drawn for it.
    ends: [f32; 2],
}

impl Label {
    fn new(notes: Vec<Note>, plot: Rect) -> Self {
        let text = fitted(&in_words(&notes), SIZE, plot.right - plot.left);
        let half_width = text_width(&text, SIZE) / 2.0;
        let (first, last) = (notes[0].x, notes[notes.len() - 1].x);
        let middle = ((first + last) / 2.0).min(plot.right - half_width).max(plot.left + half_width);
        Self { notes, text, middle, ends: [first.min(middle - half_width), last.max(middle + half_width)] }
    }

    fn is_clear_of(&self, other: &Self) -> bool {
        self.ends[1] + SPACE <= other.ends[0] || other.ends[1] + SPACE <= self.ends[0]
    }
}

/// The range of the notes' values and the sum of their diverged runs, as in `↑1.3 to 52 ×8`.
fn in_words(notes: &[Note]) -> String {
    let values = || notes.iter().filter_map(|note| note.value);
    let ends = [values().reduce(f64::min), values().reduce(f64::max)];
    let mut ends: Vec<String> = ends.into_iter().flatten().map(|end| Mark::in_words(end, 2)).collect();
    ends.dedup();
    let arrow = if notes[0].is_above { '↑' } else { '↓' };
    let range = (!ends.is_empty()).then(|| format!("{arrow}{}", ends.join(" to ")));
    let diverged: usize = notes.iter().map(|note| note.diverged).sum();
    let count = (diverged > 0).then(|| format!("×{diverged}"));
    range.into_iter().chain(count).collect::<Vec<_>>().join(" ")
}

/// The most rows that a strip may take from a plot of this height.
fn most_rows(plot_height: f32) -> usize {
    ((0.2 * plot_height / ROW_HEIGHT) as usize).clamp(1, MOST_ROWS)
}

/// The most height that a strip may take from a plot of this height.
pub(super) fn greatest_height(plot_height: f32) -> f32 {
    (most_rows(plot_height) as f32 * ROW_HEIGHT).min(0.3 * plot_height)
}

/// Rows of labels along the top or the bottom of a plot.
pub(super) struct Strip {
    is_above: bool,
    /// The first is nearest to the lines.
    rows: Vec<Vec<Label>>,
    height: f32,
    /// For each noted mark, its x and its row.
    places: BTreeMap<MarkIndex, (f32, usize)>,
}

impl Strip {
    /// `plot` is the box that the strips and the lines share.
    pub fn new(mut notes: Vec<Note>, plot: Rect, is_above: bool) -> Self {
        notes.sort_by(|a, b| a.x.total_cmp(&b.x));
        let plot_height = plot.bottom - plot.top;
        let most_rows = most_rows(plot_height);
        let rows = label_each(&notes, plot, most_rows).unwrap_or_else(|| label_together(&notes, plot, most_rows));
        let mut places = BTreeMap::new();
        for (row, labels) in rows.iter().enumerate() {
            places.extend(labels.iter().flat_map(|label| &label.notes).map(|note| (note.mark, (note.x, row))));
        }
        let height = (rows.len() as f32 * ROW_HEIGHT).min(greatest_height(plot_height));
        Self { is_above, rows, height, places }
    }

    pub fn height(&self) -> f32 {
        self.height
    }

    /// The y at a distance outwards from `inner`, the box of the lines.
    fn outwards(&self, distance: f32, inner: Rect) -> f32 {
        if self.is_above { inner.top - distance } else { inner.bottom + distance }
    }

    fn middle_of_row(&self, row: usize, inner: Rect) -> f32 {
        self.outwards(row as f32 * ROW_HEIGHT + 9.0, inner)
    }

    /// Where a mark's note is, if it has one here.
    pub fn position(&self, mark: MarkIndex, inner: Rect) -> Option<Position> {
        self.places.get(&mark).map(|(x, row)| [*x, self.middle_of_row(*row, inner)])
    }

    pub fn draw(&self, canvas: &mut Canvas, inner: Rect) {
        for (row, labels) in self.rows.iter().enumerate() {
            for Label { notes, text, middle, .. } in labels {
                let is_of_one_line = notes.iter().all(|note| note.color == notes[0].color);
                let color = if is_of_one_line { notes[0].color } else { canvas.theme.faint_ink };
                let at = [*middle, self.middle_of_row(row, inner)];
                canvas.add(Shape::Text(Text::new(at, Anchor::Middle, text, SIZE, color).bold()));

                // A label of several places gets a bracket, with a tooth at each.
                let mut places: Vec<f32> = notes.iter().map(|note| note.x.round()).collect();
                places.dedup();
                if let [first, .., last] = places[..] {
                    let [tip, back] = [0.0, 2.5].map(|depth| self.outwards(row as f32 * ROW_HEIGHT + depth, inner));
                    let teeth = places.iter().map(|x| [[*x, tip], [*x, back]]);
                    let ends = teeth.chain([[[first, back], [last, back]]]).collect();
                    canvas.add(Shape::Segments { ends, width: 1.0, color });
                }
            }
        }
    }
}

/// A label for each note, in the first row where it is clear of the others. `None` if that takes too many rows.
fn label_each(notes: &[Note], plot: Rect, most_rows: usize) -> Option<Vec<Vec<Label>>> {
    let mut rows: Vec<Vec<Label>> = Vec::new();
    for note in notes {
        let label = Label::new(vec![*note], plot);
        match rows.iter().position(|row| row.iter().all(|other| other.is_clear_of(&label))) {
            Some(row) => rows[row].push(label),
            None if rows.len() < most_rows => rows.push(vec![label]),
            None => return None,
        }
    }
    Some(rows)
}

/// Labels that neighbouring notes share. With room for two rows, values get one and counts of diverged runs the other.
fn label_together(notes: &[Note], plot: Rect, most_rows: usize) -> Vec<Vec<Label>> {
    let values = notes.iter().filter(|note| note.value.is_some()).map(|note| Note { diverged: 0, ..*note });
    let counts = notes.iter().filter(|note| note.diverged > 0).map(|note| Note { value: None, ..*note });
    let rows: Vec<Vec<Note>> =
        if most_rows >= 2 { vec![values.collect(), counts.collect()] } else { vec![notes.into()] };
    rows.iter().filter(|row| !row.is_empty()).map(|row| merged_until_clear(row, plot)).collect()
}

fn merged_until_clear(notes: &[Note], plot: Rect) -> Vec<Label> {
    let mut row: Vec<Label> = Vec::new();
    for at_one_place in notes.chunk_by(|a, b| a.x == b.x) {
        let mut label = Label::new(at_one_place.into(), plot);
        while let Some(before) = row.pop_if(|before| !before.is_clear_of(&label)) {
            label = Label::new([before.notes, label.notes].concat(), plot);
        }
        row.push(label);
    }
    row
}
