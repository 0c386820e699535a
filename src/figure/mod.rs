//! A figure as data. It is laid out as a [`Scene`] of plain shapes, which the screen and every export draw.

mod axis;
mod best_methods;
mod best_steps;
mod bounds;
mod caption;
mod clip;
mod draw;
mod explorer;
mod grouping;
mod layout;
mod legend;
mod maps;
mod marks;
mod names;
mod page;
mod palette;
mod panels;
mod range;
mod scale;
mod scene;
mod series;
mod svg;
mod text;
mod tree;
mod twins;
mod values;

pub use self::caption::with_data_and_model;
pub use self::explorer::Explorer;
pub use self::layout::{Focus, Zoom};
pub use self::marks::When;
pub use self::page::{Page, to_svg};
pub use self::palette::{CLASS_COLORS, Color, Ink, Theme, momentum_color};
pub use self::panels::{Showing, check};
pub use self::scene::{Anchor, Dashes, Position, Rect, Scene, Shape, Spot, Text};
pub use self::svg::write as scene_to_svg;
use crate::digits::short_number;
use crate::results::Estimate;
use crate::theory::Wide;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub panels: Vec<Panel>,
    /// What the lines and bands are, and what is left out.
    pub caption: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    pub title: String,
    pub subtitle: String,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Lines(Lines),
    /// A row of cells for each series.
    Heat(Lines),
    Map(Map),
    /// Why there is nothing to draw.
    Notice(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    pub x: XAxis,
    pub is_log: bool,
    pub is_better_high: bool,
    pub series: Vec<Series>,
    /// Values that the y axis spans too, so that it stays put while a replay goes on.
    pub reach: Vec<f64>,
    /// The ends of the y axis or the colour bar, if it is shared with other panels. On a log axis, their logarithms.
    pub shared_range: Option<(f64, f64)>,
    /// Words for values on the y axis.
    pub landmarks: Vec<(f64, &'static str)>,
    pub guides: Vec<Guide>,
    pub shades: Vec<Shade>,
    /// Places on the x axis where something happened.
    pub events: Vec<f64>,
    /// Two series, the space between which is the gap.
    pub gap: Option<[usize; 2]>,
}

/// An upright dashed line.
#[derive(Clone, Debug, PartialEq)]
pub struct Guide {
    pub x: f64,
    pub ink: Ink,
    pub label: String,
}

/// A grey region: all that lies above a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Shade {
    /// By rising x. An infinite place is at the edge of the plot.
    pub edge: Vec<[f64; 2]>,
    pub label: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct XAxis {
    pub label: String,
    /// Follows the label, lowered.
    pub subscript: &'static str,
    /// If not empty, x = 0, 1, 2… stand for these.
    pub categories: Vec<String>,
    pub is_log: bool,
    /// Words under places on the axis.
    pub landmarks: Vec<(f64, &'static str)>,
    /// If this is training time, its end.
    pub time_until: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub label: String,
    pub ink: Ink,
    pub role: Role,
    /// Tells apart lines of one colour.
    pub marker: usize,
    /// How far it is drawn to the right of its values, in points, so that error bars do not hide each other.
    pub x_offset: f32,
    pub marks: Vec<Mark>,
}

/// Decides how a line looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// With a band and markers.
    Main,
    /// Dashed.
    Control,
    /// One value to hold other lines against, drawn as a dashed line across the panel.
    Baseline,
    /// From earlier results.
    Pinned,
    /// The parts of a tree of learning curves.
    Branch,
    Test,
    Training,
    /// A formula's values, or one run's.
    Exact,
    /// Dashed: a part of a bound, or a line to hold it against.
    Term,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark {
    pub x: f64,
    /// `None` if no run has a value yet, or all have diverged.
    pub y: Option<Estimate>,
    /// The lower and the upper end of an error bar.
    pub error_bar: Option<[f64; 2]>,
    pub diverged: usize,
    /// Its grid point, if it is of the sweep.
    pub point: Option<usize>,
    /// Set if it is from the learning curves.
    pub step: Option<u32>,
    /// Whether its test loss is so high that the axis should not stretch to it.
    pub is_outlier: bool,
}

impl Mark {
    /// Larger values are drawn as this one.
    pub const HUGE: f64 = 1e300;

    pub fn in_words(value: f64, digits: usize) -> String {
        format!("{}{}", if value >= Self::HUGE { "over " } else { "" }, short_number(value, digits))
    }

    /// One that is neither a mean nor of the sweep. Over `ceiling`, the axis does not stretch to it.
    fn exact(x: f64, y: Option<Wide>, ceiling: f64) -> Self {
        let y = y.map(|y| Estimate { mean: y.to_f64().clamp(-Self::HUGE, Self::HUGE), ci95: None, count: 0 });
        Self { x, y, is_outlier: y.is_some_and(|y| y.mean > ceiling), ..Self::default() }
    }
}

impl Series {
    fn new(label: impl Into<String>, ink: Ink, role: Role, marks: Vec<Mark>) -> Self {
        Self { label: label.into(), ink, role, marker: 0, x_offset: 0.0, marks }
    }
}

/// A picture of a plane, with the same scale both ways.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The least and the greatest x, then y.
    pub bounds: [[f32; 2]; 2],
    pub axis_names: [&'static str; 2],
    /// A square grid of values that spans the bounds, by row from the least y.
    pub field: Vec<f32>,
    pub shading: Shading,
    /// Where to draw contours.
    pub levels: Vec<f32>,
    /// Examples, with their classes.
    pub dots: Vec<([f32; 2], u32)>,
    pub path: Vec<[f32; 2]>,
    /// From where, and by how much.
    pub arrows: Vec<[[f32; 2]; 2]>,
    pub ink: Ink,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// The values are logits.
    Classes,
    /// The values go from 0 at the lowest place to 1.
    Height,
}

impl Figure {
    /// What is drawn against what, for those who cannot see it.
    pub fn in_words(&self) -> String {
        let titles: Vec<&str> = self.panels.iter().map(|panel| panel.title.as_str()).collect();
        match self.panels.first().map(|panel| &panel.body) {
            Some(Body::Lines(lines) | Body::Heat(lines)) if !lines.x.label.is_empty() => {
                let subscript =
                    if lines.x.subscript.is_empty() { String::new() } else { format!("_{}", lines.x.subscript) };
                format!("{}, against “{}{subscript}”", titles.join(" and "), lines.x.label)
            }
            _ => titles.join(" and "),
        }
    }
}

impl Lines {
    fn marks(&self) -> impl Iterator<Item = &Mark> + Clone {
        self.series.iter().flat_map(|series| &series.marks)
    }

    fn has_intervals(&self) -> bool {
        self.marks().any(|mark| mark.y.is_some_and(|y| y.ci95.is_some()))
    }

    /// More bands than a dozen would only be a fog.
    fn has_bands(&self) -> bool {
        self.series.iter().filter(|series| series.role == Role::Main).count() <= palette::MOST_COLORS
    }
}

impl Panel {
    /// The reason may name keys in backticks.
    pub fn notice(title: &str, reason: &str) -> Self {
        Self { title: title.into(), subtitle: String::new(), body: Body::Notice(reason.replace('`', "")) }
    }
    pub fn series(&self) -> &[Series] {
        match &self.body {
            Body::Lines(lines) | Body::Heat(lines) => &lines.series,
            Body::Map(_) | Body::Notice(_) => &[],
        }
    }
}
