//! What lies behind and across a panel's lines: shaded regions, guides and events.

use super::lines::Plot;
use crate::figure::text::text_width;
use crate::figure::{Anchor, Dashes, Guide, Rect, Shade, Shape, Text, clip};

const NOTE: f32 = 11.5;
/// More events than this get no line through the plot, only their mark on the axis.
const MOST_RULED: usize = 40;

impl Plot<'_> {
    pub(super) fn shades(&self) -> Vec<Shape> {
        let (Rect { left, top, right, bottom }, color) = (self.inner, self.canvas.theme.faint_ink);
        let shade = |Shade { edge, label }: &Shade| {
            let place = |&[x, y]: &[f64; 2]| {
                let x = if x.is_finite() { self.x.place(x) } else { x.clamp(left.into(), right.into()) };
                [x, top.into(), self.y.place(y).max(top.into())]
            };
            let edges = clip::band(&edge.iter().map(place).collect::<Vec<_>>(), self.inner);
            // In the lower left corner, which rising lines leave free.
            let label = edges.first().zip(edges.last()).and_then(|([_, [from, low]], [[to, _], _])| {
                let fits = to - from > text_width(label, NOTE) + 8.0 && low - top > 14.0;
                fits.then(|| {
                    Shape::Text(Text::new([from + 6.0, low.min(bottom) - 9.0], Anchor::Start, *label, NOTE, color))
                })
            });
            [Shape::Band { edges, color }].into_iter().chain(label)
        };
        self.lines.shades.iter().flat_map(shade).collect()
    }

    /// A dotted line for each landmark of the y axis. Its word goes on the side of the nearer edge, which is free of marks.
    pub(super) fn landmarks(&self) -> Vec<Shape> {
        let (Rect { left, top, right, bottom }, color) = (self.inner, self.canvas.theme.faint_ink);
        let mut shapes = Vec::new();
        for (value, word) in &self.lines.landmarks {
            let y = self.y.place(*value) as f32;
            if (top..=bottom).contains(&y) {
                let beside = if y - top < bottom - y { y - 10.0 } else { y + 10.0 };
                shapes.push(Shape::Line {
                    points: vec![[left, y], [right, y]],
                    width: 1.0,
                    color,
                    dashes: Dashes::Dots,
                });
                shapes.push(Shape::Text(Text::new([left + 6.0, beside], Anchor::Start, *word, NOTE, color)));
            }
        }
        shapes
    }

    pub(super) fn events(&self) -> Vec<Shape> {
        let (Rect { top, bottom, .. }, theme) = (self.inner, self.canvas.theme);
        let mut places: Vec<f32> = self.lines.events.iter().filter_map(|x| self.x_in_view(*x)).collect();
        places.dedup_by_key(|x| *x as i32);
        let rules = places
            .iter()
            .filter(|_| places.len() <= MOST_RULED)
            .map(|x| Shape::rule([*x, top], [*x, bottom], theme.axis));
        let pointer = |x: &f32| Shape::Polygon {
            points: vec![[x - 4.0, top], [x + 4.0, top], [*x, top + 8.0]],
            color: theme.ink,
        };
        rules.chain(places.iter().map(pointer)).collect()
    }

    pub(super) fn guides(&self) -> Vec<Shape> {
        let Rect { top, right, bottom, .. } = self.inner;
        let guide = |Guide { x, ink, label }: &Guide| {
            let (x, color) = (self.x_in_view(*x)?, self.canvas.theme.paint(*ink));
            let fits = x + text_width(label, NOTE) + 8.0 < right;
            let (start, anchor) = if fits { (x + 5.0, Anchor::Start) } else { (x - 5.0, Anchor::End) };
            // Bounds run along the top of a logarithmic axis.
            let y = if self.lines.is_log { bottom - 10.0 } else { top + 18.0 };
            let text = Text::new([start, y], anchor, label, NOTE, color);
            let line = Shape::Line { points: vec![[x, top], [x, bottom]], width: 1.2, color, dashes: Dashes::Long };
            Some([line].into_iter().chain((!label.is_empty()).then_some(Shape::Text(text))))
        };
        self.lines.guides.iter().filter_map(guide).flatten().collect()
    }
}
