//! What every reader produces: labelled examples as they were stored, in the parts that the source gave them.

use std::fmt;

use super::Picture;
use crate::error::{Result, require};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ImageShape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl ImageShape {
    pub fn pixels(self) -> usize {
        self.height * self.width
    }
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
        self.check_limits(examples)?;
        let values = examples as u64 * self.features() as u64;
        self.check_limit(examples, values, limits::DATA_VALUES, "values")?;
        limits::check_memory(values * bytes_each, || (format!("{examples} examples of {self}"), self.advice()))
    }

    /// Those that hold for streamed data too.
    pub fn check_limits(self, examples: usize) -> Result<()> {
        self.check_limit(examples, examples as u64, limits::EXAMPLES as u64, "examples")?;
        self.check_limit(examples, self.features() as u64, limits::FEATURES as u64, "features")
    }

    fn check_limit(self, examples: usize, found: u64, most: u64, what: &str) -> Result<()> {
        require!(found <= most, "{examples} examples of {self} are over the limit of {most} {what}; {}", self.advice());
        Ok(())
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Flat(_) => "use fewer rows or columns",
            Self::Image(_) => "set a smaller `data.image_size`, or use fewer images",
        }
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

#[derive(Debug)]
pub(super) enum Values {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
    /// These keep their digits until they are scaled, since a column such as timestamps varies only in its last ones.
    Doubles(Vec<f64>),
    /// One for each row of streamed bytes.
    Pictures(Vec<Picture>),
}

impl Values {
    pub fn into_floats(self) -> Vec<f32> {
        match self {
            Self::Bytes(bytes) => bytes.into_iter().map(f32::from).collect(),
            Self::Floats(floats) => floats,
            Self::Doubles(doubles) => doubles.into_iter().map(|number| number as f32).collect(),
            Self::Pictures(_) => unreachable!("they are decoded at their final size"),
        }
    }

    /// Adds rows of the same type, as one reader gives them.
    pub fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::Bytes(all), Self::Bytes(more)) => all.extend(more),
            (Self::Floats(all), Self::Floats(more)) => all.extend(more),
            (Self::Pictures(all), Self::Pictures(more)) => all.extend(more),
            _ => unreachable!("images have one of these types"),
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
