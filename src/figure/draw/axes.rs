//! The axes of a panel of lines, with their ticks and grid.

use super::lines::{Plot, Y_TICK_SPACING};
use super::{SMALL, column_labels};
use crate::digits::short_number;
use crate::figure::scale::Tick;
use crate::figure::{Anchor, Rect, Shape};

/// A log axis with more swept values than this gets round ticks.
const MOST_SWEPT_TICKS: usize = 10;

impl Plot<'_> {
    pub(super) fn axes(&mut self) {
        let (Rect { left, top, right, .. }, floor, theme) = (self.inner, self.floor, self.canvas.theme);
        for (value, label) in self.y.ticks(Y_TICK_SPACING) {
            let y = self.y.place(value).round() as f32 + 0.5;
            self.canvas.add(Shape::rule([left, y], [right, y], if value == 0.0 { theme.axis } else { theme.grid }));
            self.canvas.small([left - 8.0, y], Anchor::End, label);
        }
        for (value, label) in self.x_ticks() {
            let Some(x) = self.x_in_view(value).map(|x| x.round() + 0.5) else { continue };
            self.canvas.add(Shape::rule([x, top], [x, self.inner.bottom], theme.grid));
            self.canvas.x_tick([x, floor], label);
        }
        let scale = self.x;
        let place = |x: f64| Some(scale.place(x) as f32).filter(|x| (left..=right).contains(x));
        self.canvas.name_x_axis(&self.lines.x, Rect { bottom: floor, ..self.inner }, place);
        self.canvas.add(Shape::rule([left, top], [left, floor], theme.axis));
        self.canvas.add(Shape::rule([left, floor], [right, floor], theme.axis));
    }

    fn x_ticks(&self) -> Vec<Tick> {
        let categories = &self.lines.x.categories;
        if categories.is_empty() {
            return self.swept_ticks().unwrap_or_else(|| self.x.ticks_apart(50.0, SMALL));
        }
        let width = (self.inner.right - self.inner.left) / categories.len() as f32;
        column_labels(categories, width).into_iter().map(|(index, label)| (index as f64, label)).collect()
    }

    /// Ticks at the swept values themselves, if their labels fit. On a log axis, values between ticks are hard to read.
    fn swept_ticks(&self) -> Option<Vec<Tick>> {
        if !self.lines.x.is_log || self.lines.x.time_until.is_some() {
            return None;
        }
        let mut values: Vec<f64> =
            self.lines.marks().map(|mark| mark.x).filter(|x| self.x_in_view(*x).is_some()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        if !(2..=MOST_SWEPT_TICKS).contains(&values.len()) {
            return None;
        }
        let ticks: Vec<Tick> = values.into_iter().map(|value| (value, short_number(value, 0))).collect();
        let is_readable = |pair: &[Tick]| pair[0].1 != pair[1].1 && self.x.are_clear(&pair[0], &pair[1], SMALL);
        ticks.windows(2).all(is_readable).then_some(ticks)
    }
}
