//! The shapes that a figure comes down to.

use super::Color;

/// From the left, and from the top.
pub type Position = [f32; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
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
        is_dashed: bool,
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
    /// The lengths of a dash and of the gap after it.
    pub const DASHES: [f32; 2] = [6.0, 4.0];

    pub(super) fn rule(from: Position, to: Position, color: Color) -> Self {
        Self::Line { points: vec![from, to], width: 1.0, color, is_dashed: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub size: [f32; 2],
    pub shapes: Vec<Shape>,
    /// Where each mark is, and what to say about it on hover.
    pub tips: Vec<(Position, String)>,
}

/// A little more than the width of the text in any usual sans-serif font.
pub(super) fn text_width(text: &str, size: f32) -> f32 {
    let width = |letter: char| match letter {
        ' ' | '.' | ',' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' | '[' | ']' => 0.36,
        'm' | 'w' | 'M' | 'W' => 0.9,
        '\u{2E80}'.. => 1.0,
        _ => 0.62,
    };
    size * text.chars().map(width).sum::<f32>()
}

/// The text, cut with an ellipsis if it is wider than `room`.
pub(super) fn fitted(text: &str, size: f32, room: f32) -> String {
    if text_width(text, size) <= room {
        return text.into();
    }
    let mut used = size;
    let fits = |letter: &char| {
        used += text_width(letter.encode_utf8(&mut [0; 4]), size);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
