//! The shapes that a figure comes down to.

use super::Color;
use super::draw::NOTES_HEIGHT;

/// From the left, and from the top.
pub type Position = [f32; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    pub fn contains(&self, [x, y]: Position) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub(super) fn grown(self, by: f32) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    /// Once round, from the middle of the top, so that all corners are joined.
    pub(super) fn outline(self) -> Vec<Position> {
        let (Self { left, top, right, bottom }, middle) = (self, (self.left + self.right) / 2.0);
        vec![[middle, top], [right, top], [right, bottom], [left, bottom], [left, top], [middle, top]]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dashes {
    None,
    Long,
    Dots,
}

impl Dashes {
    /// The lengths of a dash and of the gap after it.
    pub fn lengths(self) -> Option<[f32; 2]> {
        match self {
            Self::None => None,
            Self::Long => Some([6.0, 4.0]),
            Self::Dots => Some([2.0, 2.5]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// One line of text, centred on the height of `at`.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub at: Position,
    pub anchor: Anchor,
    pub text: String,
    pub subscript: &'static str,
    pub size: f32,
    pub is_bold: bool,
    pub color: Color,
}

impl Text {
    pub const SUBSCRIPT_SCALE: f32 = 0.75;

    pub(super) fn new(at: Position, anchor: Anchor, text: impl Into<String>, size: f32, color: Color) -> Self {
        Self { at, anchor, text: text.into(), subscript: "", size, is_bold: false, color }
    }

    pub(super) fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Line {
        points: Vec<Position>,
        width: f32,
        color: Color,
        dashes: Dashes,
    },
    /// Straight pieces that are not joined.
    Segments {
        ends: Vec<[Position; 2]>,
        width: f32,
        color: Color,
    },
    Cells(Vec<(Rect, Color)>),
    /// Colours on a grid whose corners are those of `area`, by row from the top, blended between.
    Field {
        area: Rect,
        columns: usize,
        colors: Vec<Color>,
    },
    /// A translucent strip through pairs of an upper and a lower position.
    Band {
        edges: Vec<[Position; 2]>,
        color: Color,
    },
    /// Convex.
    Polygon {
        points: Vec<Position>,
        color: Color,
    },
    /// Filled, unless it has a `ring` of that width.
    Circle {
        centre: Position,
        radius: f32,
        color: Color,
        ring: Option<f32>,
    },
    Text(Text),
    Clipped {
        to: Rect,
        shapes: Vec<Shape>,
    },
}

impl Shape {
    pub const BAND_OPACITY: f32 = 0.14;

    pub(super) fn rule(from: Position, to: Position, color: Color) -> Self {
        Self::Line { points: vec![from, to], width: 1.0, color, dashes: Dashes::None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub size: [f32; 2],
    pub shapes: Vec<Shape>,
    pub spots: Vec<Spot>,
    /// For each panel, the box inside its axes.
    pub plots: Vec<Rect>,
}

impl Scene {
    /// The panel at a position: the one whose box holds it, or has it among the notes just above or below.
    pub fn panel_at(&self, [x, y]: Position) -> Option<usize> {
        let distance = |plot: &Rect| (plot.top - y).max(y - plot.bottom);
        let is_near =
            |(_, plot): &(usize, &Rect)| (plot.left..=plot.right).contains(&x) && distance(plot) <= NOTES_HEIGHT;
        let near = self.plots.iter().enumerate().filter(is_near);
        near.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).map(|(panel, _)| panel)
    }
}

/// Where a mark is drawn, for pointing at it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub at: Position,
    pub panel: usize,
    pub series: usize,
    pub mark: usize,
}
