//! Data: a reader for each format, one prepared [`Dataset`], and each seed's [`Split`] of it.

mod account;
mod arrays;
mod cifar;
#[cfg_attr(target_arch = "wasm32", path = "codec_lazily.rs")]
mod codec;
mod crop;
#[cfg(not(target_arch = "wasm32"))]
mod download;
mod downsample;
mod examples;
mod feed;
mod files;
mod format;
mod generated;
mod idx;
mod images;
mod join;
mod library;
mod libsvm;
mod npy;
mod pictures;
mod prepare;
mod published;
mod recent;
mod samples;
mod scale;
mod source;
mod split;
mod table;
mod threads;
mod twin;

use std::borrow::Cow;

pub use self::account::{Account, ColumnAccount, Role};
pub use self::crop::Crop;
pub use self::examples::{ImageShape, is_test_name};
pub(crate) use self::feed::Feed;
pub use self::files::zip_files;
pub use self::images::USUAL_SIDE;
pub use self::library::{Downloaded, Library};
pub use self::pictures::Picture;
pub use self::prepare::DataSpec;
pub use self::published::{Checksum, Published};
pub use self::samples::Samples;
pub use self::scale::Scaling;
pub use self::source::zip_source;
pub use self::split::{Entry, Rows, Set, Sizes, Split, TEST_GROUPS};
pub(crate) use self::table::HOW_TO_CHOOSE;
pub use self::twin::Changed;
use crate::error::Result;

/// Comes before any use of `codec`, which a browser has to fetch.
fn load_codec() -> Result<()> {
    #[cfg(target_arch = "wasm32")]
    codec::load()?;
    Ok(())
}

/// Examples ready to train on. The rows are the training part, then the validation part, then the test part.
#[derive(Debug)]
pub struct Dataset {
    pub features: usize,
    pub image: Option<ImageShape>,
    pub inputs: Inputs,
    /// An index into `classes` for each row.
    pub labels: Vec<u32>,
    pub classes: Vec<String>,
    pub parts: Parts,
    /// SHA-256 of the scaled examples, their labels and their parts.
    pub hash: [u8; 32],
    pub account: Account,
}

#[derive(Debug)]
pub enum Inputs {
    /// Images stay bytes, and are scaled as they are gathered.
    Bytes { bytes: Vec<u8>, scaling: Scaling },
    /// Byte images that are too many to hold. Trainers take them from a [`Feed`].
    Streamed { pictures: Vec<Picture>, scaling: Scaling },
    /// Already scaled.
    Floats(Vec<f32>),
}

/// How many rows the source itself put in each part.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Parts {
    pub train: usize,
    pub validation: usize,
    pub test: usize,
}

impl Dataset {
    /// Writes the scaled features of a row to the start of `out`. A streamed image that can no longer be read gives NaN.
    #[inline(always)]
    pub fn gather(&self, row: u32, out: &mut [f32]) {
        let span = || row as usize * self.features..(row as usize + 1) * self.features;
        let out = &mut out[..self.features];
        match &self.inputs {
            Inputs::Floats(values) => out.copy_from_slice(&values[span()]),
            Inputs::Bytes { bytes, scaling } => scaling.apply(&bytes[span()], out),
            Inputs::Streamed { scaling, .. } => match self.stored_row(row) {
                Ok(bytes) => scaling.apply(&bytes, out),
                Err(_) => out.fill(f32::NAN),
            },
        }
    }

    pub fn is_streamed(&self) -> bool {
        matches!(self.inputs, Inputs::Streamed { .. })
    }

    /// If rows are stored as bytes.
    pub fn scaling(&self) -> Option<&Scaling> {
        match &self.inputs {
            Inputs::Bytes { scaling, .. } | Inputs::Streamed { scaling, .. } => Some(scaling),
            Inputs::Floats(_) => None,
        }
    }

    /// The scaled features of a row, in data that has two.
    pub fn point(&self, row: u32) -> [f32; 2] {
        let mut point = [0.0; 2];
        self.gather(row, &mut point);
        point
    }

    /// The mean squared norm of the features, over a sample of the examples.
    pub fn usual_squared_norm(&self) -> f64 {
        let (mut features, rows) =
            (vec![0.0; self.features], (0..self.labels.len() as u32).step_by(self.labels.len().div_ceil(200)));
        let squared = |row: u32| {
            self.gather(row, &mut features);
            features.iter().map(|x| f64::from(*x).powi(2)).sum::<f64>()
        };
        rows.clone().map(squared).sum::<f64>() / rows.len() as f64
    }

    /// The largest norm of any example's features.
    pub fn largest_norm(&self) -> f64 {
        if let (Inputs::Streamed { pictures, scaling }, Some(image)) = (&self.inputs, self.image) {
            return pictures.iter().map(|picture| picture.squared_norm(image, scaling)).fold(0.0, f64::max).sqrt();
        }
        // Several sums at once, since a single one would wait for each addition.
        let mut features = vec![0.0; self.features.next_multiple_of(8)];
        let squared = |row: u32| {
            self.gather(row, &mut features);
            let add = |sums: [f64; 8], next: &[f32; 8]| std::array::from_fn(|k| sums[k] + f64::from(next[k]).powi(2));
            features.as_chunks().0.iter().fold([0.0; 8], add).iter().sum::<f64>()
        };
        (0..self.labels.len() as u32).map(squared).fold(0.0, f64::max).sqrt()
    }

    /// The rows that are held in memory, all of one length.
    pub fn stored(&self) -> &[u8] {
        match &self.inputs {
            Inputs::Bytes { bytes, .. } => bytes,
            Inputs::Floats(values) => bytemuck::cast_slice(values),
            Inputs::Streamed { .. } => &[],
        }
    }

    pub fn stored_row_bytes(&self) -> usize {
        self.features * if self.scaling().is_some() { 1 } else { size_of::<f32>() }
    }

    /// One row as it is stored, or as it would be if it were not streamed.
    pub fn stored_row(&self, row: u32) -> Result<Cow<'_, [u8]>> {
        match (&self.inputs, self.image) {
            (Inputs::Streamed { pictures, .. }, Some(image)) => pictures[row as usize].pixels(image),
            _ => Ok(self.identity(row).into()),
        }
    }

    /// Bytes that two rows share if their inputs are the same.
    fn identity(&self, row: u32) -> &[u8] {
        match &self.inputs {
            Inputs::Streamed { pictures, .. } => bytemuck::bytes_of(&pictures[row as usize].fingerprint),
            _ => &self.stored()[row as usize * self.stored_row_bytes()..][..self.stored_row_bytes()],
        }
    }
}
