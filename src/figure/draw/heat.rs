//! A heat map: a row of cells for each series, and a colour bar.

use super::lines::Y_TICK_SPACING;
use super::{Canvas, SMALL, X_AXIS_HEIGHT, column_labels, label_stride};
use crate::digits::short_number;
use crate::figure::palette::{BEYOND_BRIGHT, BEYOND_DARK, heat_color};
use crate::figure::scale::Scale;
use crate::figure::text::{fitted_apart, text_width};
use crate::figure::{Anchor, Color, Dashes, Lines, Mark, Rect, Shape, Spot, Text, Theme};

const BAR_WIDTH: f32 = 10.0;
const VALUE_SIZE: f32 = 11.0;
/// The room at an end of the colour bar for the colour of the cells beyond it.
const EXTENSION: f32 = 20.0;

pub(in crate::figure) fn heat(mut canvas: Canvas, rows: &Lines) -> Rect {
    let (frame, theme) = (canvas.frame, canvas.theme);
    let mut columns: Vec<f64> = rows.marks().map(|mark| mark.x).collect();
    columns.sort_by(f64::total_cmp);
    columns.dedup();
    if columns.is_empty() {
        return canvas.notice(frame, "No values yet.");
    }

    let (top, bottom) = (frame.top, (frame.bottom - X_AXIS_HEIGHT).max(frame.top + 20.0));
    let bar = ColorBar::new(rows, top, bottom);
    let labels: Vec<&str> = rows.series.iter().map(|series| series.label.as_str()).collect();
    let widest_label = labels.iter().map(|label| text_width(label, SMALL)).fold(0.0, f32::max);
    let label_room = widest_label.min(0.42 * (frame.right - frame.left));
    let left = frame.left + label_room + 6.0;
    let right = (frame.right - 36.0 - bar.label_width()).max(left + 40.0);
    let inner = Rect { left, top, right, bottom };
    let (width, height) = ((right - left) / columns.len() as f32, (bottom - top) / rows.series.len() as f32);
    let column_of = |x: f64| columns.binary_search_by(|other| other.total_cmp(&x)).ok();
    let x_of = |column: usize| left + (column as f32 + 0.5) * width;
    let y_of = |row: usize| bottom - (row as f32 + 0.5) * height;

    let (mut cells, mut on_top) = (Vec::new(), Vec::new());
    for (row, series) in rows.series.iter().enumerate() {
        for (place, mark) in series.marks.iter().enumerate() {
            let (x, y) = (x_of(column_of(mark.x).expect("each mark has a column")), y_of(row));
            let cell =
                Rect { left: x - width / 2.0, top: y - height / 2.0, right: x + width / 2.0, bottom: y + height / 2.0 };
            let fill = mark.y.map_or(theme.grid, |y| bar.color(y.mean));
            cells.push((cell.grown(if width.min(height) > 12.0 { -0.5 } else { 0.0 }), fill));

            let ink = ink_on(fill);
            let texts = cell_texts(mark, mark.y.map_or("", |y| bar.arrow(y.mean)), width, height);
            let first = y - 6.5 * (texts.len() as f32 - 1.0);
            let text = |(text, line): (String, u8)| {
                Text::new([x, first + 13.0 * f32::from(line)], Anchor::Middle, text, VALUE_SIZE, ink)
            };
            on_top.extend(texts.into_iter().zip(0..).map(text).map(Shape::Text));
            if canvas.is_ringed(mark) && rows.x.time_until.is_none() {
                // Dark around white shows on a cell of any colour.
                for (inset, width, color) in [(0.5, 3.0, Theme::LIGHT.ink), (2.5, 1.2, Theme::LIGHT.paper)] {
                    let points = cell.grown(-inset).outline();
                    on_top.push(Shape::Line { points, width, color, dashes: Dashes::None });
                }
            }
            canvas.scene.spots.push(Spot { at: [x, y], panel: canvas.panel, series: row, mark: place });
        }
    }
    canvas.add(Shape::Cells(cells));
    canvas.scene.shapes.append(&mut on_top);
    bar.draw(&mut canvas, right + 8.0);

    let row_labels = fitted_apart(&labels, SMALL, label_room).into_iter().enumerate();
    for (row, label) in row_labels.step_by(label_stride(labels.len(), (SMALL + 1.0) / height)) {
        canvas.small([left - 6.0, y_of(row)], Anchor::End, label);
    }
    let name = |x: &f64| rows.x.categories.get(*x as usize).cloned().unwrap_or_else(|| short_number(*x, 0));
    for (column, label) in column_labels(&columns.iter().map(name).collect::<Vec<_>>(), width) {
        canvas.x_tick([x_of(column), bottom], label);
    }
    canvas.name_x_axis(&rows.x, inner, |x| column_of(x).map(x_of));
    inner
}

/// The scale of colours, on which bright is good. Values beyond it get colours of their own, shown at its ends.
struct ColorBar {
    scale: Scale,
    /// The y of the scale's upper and lower end.
    ends: [f32; 2],
    is_better_high: bool,
    /// Whether any cell is beyond the upper end, and beyond the lower.
    is_exceeded: [bool; 2],
}

impl ColorBar {
    /// The words for the cells beyond each end.
    const BEYOND: [&str; 2] = ["higher", "lower"];

    fn new(rows: &Lines, top: f32, bottom: f32) -> Self {
        let scale = Scale::new(rows.color_range(), rows.is_log, [0.0, 1.0], (bottom, top));
        let beyond = || rows.marks().filter_map(|mark| Some(mark.y?.mean)).filter(|mean| !scale.spans(*mean));
        let is_exceeded = [true, false].map(|is_high| beyond().any(|mean| scale.is_exceeded_by(mean) == is_high));
        let [above, below] = is_exceeded.map(|is| if is { EXTENSION.min(0.3 * (bottom - top)) } else { 0.0 });
        let ends = [top + above, bottom - below];
        Self { scale: scale.between((ends[1], ends[0])), ends, is_better_high: rows.is_better_high, is_exceeded }
    }

    fn label_width(&self) -> f32 {
        let ticks = self.scale.ticks(Y_TICK_SPACING);
        let words = Self::BEYOND.into_iter().zip(self.is_exceeded).filter_map(|(word, is)| is.then_some(word));
        ticks.iter().map(|tick| tick.1.as_str()).chain(words).map(|text| text_width(text, SMALL)).fold(0.0, f32::max)
    }

    /// Points to the end that a value is beyond. It is empty for a value on the scale.
    fn arrow(&self, value: f64) -> &'static str {
        match self.scale.spans(value) {
            true => "",
            false if self.scale.is_exceeded_by(value) => "↑",
            false => "↓",
        }
    }

    fn color(&self, value: f64) -> Color {
        match self.scale.spans(value) {
            true => self.color_at(self.scale.place(value) as f32),
            false => self.color_beyond(self.scale.is_exceeded_by(value)),
        }
    }

    fn color_at(&self, y: f32) -> Color {
        let [top, bottom] = self.ends;
        let height = f64::from((bottom - y) / (bottom - top)).clamp(0.0, 1.0);
        heat_color(if self.is_better_high { height } else { 1.0 - height })
    }

    fn color_beyond(&self, is_high: bool) -> Color {
        if is_high == self.is_better_high { BEYOND_BRIGHT } else { BEYOND_DARK }
    }

    fn draw(&self, canvas: &mut Canvas, left: f32) {
        const PIECES: u8 = 48;
        let ([top, bottom], right) = (self.ends, left + BAR_WIDTH);
        let step = (bottom - top) / f32::from(PIECES);
        let piece = |index: u8| {
            let y = top + f32::from(index) * step;
            (Rect { left, top: y, right, bottom: (y + step + 0.5).min(bottom) }, self.color_at(y + step / 2.0))
        };
        canvas.add(Shape::Cells((0..PIECES).map(piece).collect()));
        for (value, label) in self.scale.ticks(Y_TICK_SPACING) {
            canvas.small([right + 4.0, self.scale.place(value) as f32], Anchor::Start, label);
        }
        for end in (0..2).filter(|end| self.is_exceeded[*end]) {
            let outwards = |distance: f32| if end == 0 { top - distance } else { bottom + distance };
            let tip = [(left + right) / 2.0, outwards(EXTENSION)];
            let points = vec![[left - 1.0, outwards(4.0)], [right + 1.0, outwards(4.0)], tip];
            canvas.add(Shape::Polygon { points, color: self.color_beyond(end == 0) });
            canvas.small([right + 4.0, outwards(14.0)], Anchor::Start, Self::BEYOND[end]);
        }
    }
}

/// Dark or white, whichever can be read on a cell of this colour.
fn ink_on(fill: Color) -> Color {
    if fill.brightness() > 0.5 { Theme::LIGHT.ink } else { Theme::LIGHT.paper }
}

/// The lines of text that fit into a cell: its value after `arrow`, and its count of diverged runs.
/// Where room is short, a value shrinks to its arrow, and a count to its cross.
fn cell_texts(mark: &Mark, arrow: &str, width: f32, height: f32) -> Vec<String> {
    if width < 7.0 || height < 7.0 {
        return Vec::new();
    }
    let fits = |text: &String| text_width(text, VALUE_SIZE) <= width - 1.0;
    let count = (mark.diverged > 0).then(|| Some(format!("×{}", mark.diverged)).filter(fits).unwrap_or("×".into()));
    let has_room = height >= if count.is_some() { 28.0 } else { 12.0 };
    let value = mark.y.filter(|_| has_room).and_then(|y| {
        let numbers = [3, 2].map(|digits| format!("{arrow}{}", short_number(y.mean, digits)));
        numbers.into_iter().chain([arrow.to_owned()]).find(|text| !text.is_empty() && fits(text))
    });
    value.into_iter().chain(count).collect()
}
