//! Scales the inputs, without looking at labels or at test examples.

use super::examples::{Shape, Values};
use super::{Inputs, Picture};
use crate::error::{Result, require};
use crate::experiment::Scale;

/// The scaling is fitted on the first `fit_rows` rows.
pub(super) fn scale(values: Values, shape: Shape, fit_rows: usize, scale: Scale, byte_images: bool) -> Result<Inputs> {
    let scaler = Scaler { shape, fit_rows, scale, byte_images };
    let floats = match values {
        Values::Bytes(bytes) if scale != Scale::UnitNorm => {
            return Ok(Inputs::Bytes { scaling: Scaling::new(&scaler.maps(&bytes), shape), bytes });
        }
        Values::Pictures(pictures) => {
            let maps = scaler.maps_with(|channels| standardisers_of_pictures(&pictures[..fit_rows], shape, channels));
            return Ok(Inputs::Streamed { scaling: Scaling::new(&maps, shape), pictures });
        }
        Values::Bytes(bytes) => scaler.apply(&bytes),
        Values::Floats(mut floats) => {
            let (maps, mut own) = (scaler.maps(&floats), Vec::new());
            for row in floats.chunks_mut(shape.features()) {
                row.clone_into(&mut own);
                scaler.apply_to_row(&maps, &own, row);
            }
            floats
        }
        Values::Doubles(doubles) => scaler.apply(&doubles),
    };
    let wild = floats.iter().position(|number| !number.is_finite()).map(|index| index % shape.features());
    require!(
        wild.is_none(),
        "feature {} (counted from 0) is too large for f32 with this `data.scale`",
        wild.unwrap_or(0)
    );
    Ok(Inputs::Floats(floats))
}

/// Feature `j` of a byte image becomes `(byte − offset[j]) · factor[j]`.
#[derive(Debug)]
pub struct Scaling {
    pub offset: Vec<f32>,
    pub factor: Vec<f32>,
}

impl Scaling {
    fn new(maps: &[(f64, f64)], shape: Shape) -> Self {
        let maps = maps.iter().cycle().take(shape.features());
        let (offset, factor) = maps.map(|(offset, factor)| (*offset as f32, *factor as f32)).unzip();
        Self { offset, factor }
    }

    #[inline(always)]
    pub fn apply(&self, bytes: &[u8], out: &mut [f32]) {
        for (((out, byte), offset), factor) in out.iter_mut().zip(bytes).zip(&self.offset).zip(&self.factor) {
            *out = (f32::from(*byte) - offset) * factor;
        }
    }
}

struct Scaler {
    shape: Shape,
    fit_rows: usize,
    scale: Scale,
    byte_images: bool,
}

impl Scaler {
    /// Offsets and factors, which repeat along a row.
    fn maps<T: Copy + Into<f64>>(&self, values: &[T]) -> Vec<(f64, f64)> {
        self.maps_with(|period| standardisers(&values[..self.fit_rows * self.shape.features()], period))
    }

    fn maps_with(&self, standardisers: impl FnOnce(usize) -> Vec<(f64, f64)>) -> Vec<(f64, f64)> {
        let features = self.shape.features();
        // Images share their statistics across the pixels of a channel.
        let period = if let Shape::Image(image) = self.shape { image.channels } else { features };
        match self.scale {
            Scale::None | Scale::UnitNorm => vec![(0.0, 1.0)],
            Scale::Auto if self.byte_images => vec![(0.0, 1.0 / 255.0)],
            Scale::Auto | Scale::Standard => standardisers(period),
        }
    }

    fn apply<T: Copy + Into<f64>>(&self, values: &[T]) -> Vec<f32> {
        let (maps, mut scaled, features) = (self.maps(values), vec![0.0; values.len()], self.shape.features());
        values
            .chunks(features)
            .zip(scaled.chunks_mut(features))
            .for_each(|(row, out)| self.apply_to_row(&maps, row, out));
        scaled
    }

    fn apply_to_row<T: Copy + Into<f64>>(&self, maps: &[(f64, f64)], row: &[T], out: &mut [f32]) {
        let numbers = row.iter().map(|value| (*value).into());
        let norm =
            if self.scale == Scale::UnitNorm { numbers.clone().map(|x: f64| x * x).sum::<f64>().sqrt() } else { 0.0 };
        let maps = if norm > 0.0 { &[(0.0, norm.recip())] } else { maps };
        for ((out, x), (offset, factor)) in out.iter_mut().zip(numbers).zip(maps.iter().cycle()) {
            *out = ((x - offset) * factor) as f32;
        }
    }
}

/// The mean and the reciprocal deviation of each of `period` columns. A constant column is only centred.
fn standardisers<T: Copy + Into<f64>>(values: &[T], period: usize) -> Vec<(f64, f64)> {
    let count = (values.len() / period) as f64;
    // Sums are of distances from the first row, which are exactly zero in a constant column.
    let first: Vec<f64> = values[..period].iter().map(|value| (*value).into()).collect();
    let mut sums = vec![(0.0, 0.0); period];
    for row in values.chunks(period) {
        for ((value, first), (sum, squares)) in row.iter().zip(&first).zip(&mut sums) {
            let distance = (*value).into() - first;
            *sum += distance;
            *squares += distance * distance;
        }
    }
    sums.into_iter().zip(first).map(|(sums, first)| standardiser(sums, first, count)).collect()
}

fn standardisers_of_pictures(pictures: &[Picture], shape: Shape, channels: usize) -> Vec<(f64, f64)> {
    let total = |channel: usize, power: usize| pictures.iter().map(|own| own.sums[channel][power]).sum::<u64>() as f64;
    let count = pictures.len() as f64 * (shape.features() / channels) as f64;
    (0..channels).map(|channel| standardiser((total(channel, 0), total(channel, 1)), 0.0, count)).collect()
}

/// From the sums of `count` distances from `origin`, and of their squares.
fn standardiser((sum, squares): (f64, f64), origin: f64, count: f64) -> (f64, f64) {
    let variance = squares / count - (sum / count).powi(2);
    (origin + sum / count, if variance > 0.0 { variance.sqrt().recip() } else { 1.0 })
}
