//! What every reader produces: labelled examples as they were stored, in the parts that the source gave them.

use std::fmt;

use crate::error::{Result, require};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImageShape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

/// The shape of one example. An image's features run by row, then column, then channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Flat(usize),
    Image(ImageShape),
}

impl Shape {
    pub fn features(self) -> usize {
        match self {
            Self::Flat(features) => features,
            Self::Image(image) => image.height * image.width * image.channels,
        }
    }

    /// Rows of 784 bytes are flattened images, unless they are all small, like flags or counts.
    pub fn of_bytes(features: usize, largest: u8) -> Self {
        match features.isqrt() {
            side @ 8.. if side * side == features && largest >= 128 => {
                Self::Image(ImageShape { height: side, width: side, channels: 1 })
            }
            _ => Self::Flat(features),
        }
    }

    /// Before anything of this size is made.
    pub fn check_room_for(self, examples: usize, bytes_each: u64) -> Result<()> {
        let advice = match self {
            Self::Flat(_) => "use fewer rows or columns",
            Self::Image(_) => "set a smaller `data.image_size`, or use fewer images",
        };
        let values = (examples as u64).saturating_mul(self.features() as u64);
        for (found, most, what) in [
            (examples as u64, limits::EXAMPLES as u64, "examples"),
            (self.features() as u64, limits::FEATURES as u64, "features"),
            (values, limits::DATA_VALUES, "values"),
        ] {
            require!(found <= most, "{examples} examples of {self} are over the limit of {most} {what}; {advice}");
        }
        limits::check_memory(values * bytes_each, || (format!("{examples} examples of {self}"), advice))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flat(features) => write!(formatter, "{features} features"),
            Self::Image(image) => image.fmt(formatter),
        }
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { height, width, channels: 1 } => write!(formatter, "{width}×{height} pixels"),
            Self { height, width, channels } => write!(formatter, "{width}×{height}×{channels} pixels"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Values {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
    /// These keep their digits until they are scaled, since a column such as timestamps varies only in its last ones.
    Doubles(Vec<f64>),
}

impl Values {
    pub fn into_floats(self) -> Vec<f32> {
        match self {
            Self::Bytes(bytes) => bytes.into_iter().map(f32::from).collect(),
            Self::Floats(floats) => floats,
            Self::Doubles(doubles) => doubles.into_iter().map(|number| number as f32).collect(),
        }
    }
}

pub(super) struct Examples {
    pub shape: Shape,
    pub values: Values,
    /// The name of each example's class.
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Train,
    Validation,
    Test,
}

impl Part {
    /// The part that a file, array or folder is named after, as in `x_test` or `t10k-images`.
    pub fn named_in(name: &str) -> Option<Self> {
        words(name).iter().rev().find_map(|word| match word.as_str() {
            "train" | "training" | "tr" => Some(Self::Train),
            "val" | "valid" | "validation" => Some(Self::Validation),
            "test" | "testing" | "t10k" | "te" => Some(Self::Test),
            _ => None,
        })
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Train => "training",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

/// The lower-case words of a name, split at punctuation and at the humps of `trainX` and `Xtrain`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let split_axis = |word: &str| {
        let halves = [word.split_at_checked(1), word.split_at_checked(word.len() - 1).map(|(part, axis)| (axis, part))];
        match halves
            .into_iter()
            .flatten()
            .find(|half| matches!(half, ("x" | "y", "train" | "tr" | "test" | "te" | "val" | "valid")))
        {
            Some((axis, part)) => vec![axis.to_owned(), part.to_owned()],
            None => vec![word.to_owned()],
        }
    };
    spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .flat_map(split_axis)
        .collect()
}

pub fn is_test_name(name: &str) -> bool {
    Part::named_in(name) == Some(Part::Test)
}

/// A type that [`Values`] hold.
pub(super) trait Stored: Copy + Into<f64> {
    fn of(number: f64) -> Self;
}

macro_rules! stored {
    ($($kind:ty),*) => {$(impl Stored for $kind {
        fn of(number: f64) -> Self {
            number as Self
        }
    })*};
}
stored!(u8, f32, f64);
