//! Data: a reader for each format, one prepared [`Dataset`], and each seed's [`Split`] of it.

mod account;
mod arrays;
mod cifar;
#[cfg(not(target_arch = "wasm32"))]
mod download;
mod examples;
mod files;
mod format;
mod generated;
mod idx;
mod images;
mod join;
mod library;
mod libsvm;
mod npy;
mod pixels;
mod prepare;
mod published;
mod recent;
mod samples;
mod scale;
mod source;
mod split;
mod table;
mod twin;

pub use self::account::{Account, ColumnAccount, Role};
pub use self::examples::{ImageShape, is_test_name};
pub use self::files::zip_files;
pub use self::images::USUAL_SIDE;
pub use self::library::{Downloaded, Library};
pub use self::prepare::DataSpec;
pub use self::published::{Checksum, Published};
pub use self::samples::Samples;
pub use self::source::zip_source;
pub use self::split::{Entry, Rows, Set, Sizes, Split};
pub(crate) use self::table::HOW_TO_CHOOSE;
pub use self::twin::Changed;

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
    /// Images stay bytes. Feature `j` is scaled as it is gathered, to `(byte − offset[j]) · factor[j]`.
    Bytes { bytes: Vec<u8>, offset: Vec<f32>, factor: Vec<f32> },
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
    /// Writes the scaled features of a row to the start of `out`.
    #[inline(always)]
    pub fn gather(&self, row: u32, out: &mut [f32]) {
        let span = row as usize * self.features..(row as usize + 1) * self.features;
        let out = &mut out[..self.features];
        match &self.inputs {
            Inputs::Floats(values) => out.copy_from_slice(&values[span]),
            Inputs::Bytes { bytes, offset, factor } => {
                for (((out, byte), offset), factor) in out.iter_mut().zip(&bytes[span]).zip(offset).zip(factor) {
                    *out = (f32::from(*byte) - offset) * factor;
                }
            }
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
        // Several sums at once, since a single one would wait for each addition.
        let mut features = vec![0.0; self.features.next_multiple_of(8)];
        let squared = |row: u32| {
            self.gather(row, &mut features);
            let add = |sums: [f64; 8], next: &[f32; 8]| std::array::from_fn(|k| sums[k] + f64::from(next[k]).powi(2));
            features.as_chunks().0.iter().fold([0.0; 8], add).iter().sum::<f64>()
        };
        (0..self.labels.len() as u32).map(squared).fold(0.0, f64::max).sqrt()
    }

    /// The rows as they are held in memory, all of one length.
    pub fn stored(&self) -> &[u8] {
        match &self.inputs {
            Inputs::Bytes { bytes, .. } => bytes,
            Inputs::Floats(values) => bytemuck::cast_slice(values),
        }
    }

    pub fn stored_row_bytes(&self) -> usize {
        self.stored().len() / self.labels.len()
    }
}
