//! The stages without parameters, and the mean over each channel, both ways.

use fearless_simd::prelude::*;

use super::layout::{Block, LANES};
use super::math::{load, splat, store};
use super::planes::Grid;
use crate::model::Window;

pub struct Pooling<'a> {
    pub from: &'a Grid,
    pub to: &'a Grid,
    pub window: Window,
    pub images: usize,
}

impl Pooling<'_> {
    /// The taps of an output pixel's window that lie inside the image, and their places.
    #[inline(always)]
    fn taps(&self, [n, y, x]: [usize; 3]) -> impl Iterator<Item = (f32, usize)> {
        let (Window { size, stride }, padding, shape) = (self.window, self.window.padding(), self.from.shape);
        (0..self.window.taps()).filter_map(move |tap| {
            let [y, x] = [y * stride + tap / size, x * stride + tap % size].map(|at| at.wrapping_sub(padding));
            (y < shape.height && x < shape.width).then(|| (tap as f32, self.from.place([n, y, x])))
        })
    }

    /// Overwrites `values`, and `winners` with the first tap that has each.
    #[inline(always)]
    pub fn max<S: Simd>(&self, simd: S, inputs: &[Block], values: &mut [Block], winners: &mut [Block]) {
        for (plane, inputs) in inputs.chunks(self.from.plane).enumerate() {
            for (place, pixel) in self.to.pixels(self.images) {
                let (mut best, mut winner) = (splat(simd, f32::MIN), splat(simd, 0.0));
                // A value that is not finite must show in the loss.
                let mut poison = splat(simd, 0.0);
                for (tap, from) in self.taps(pixel) {
                    let value = load(simd, &inputs[from]);
                    winner = value.simd_gt(best).select(splat(simd, tap), winner);
                    (best, poison) = (best.max(value), value.mul_add(0.0, poison));
                }
                store(best + poison, &mut values[plane * self.to.plane + place]);
                store(winner, &mut winners[plane * self.to.plane + place]);
            }
        }
    }

    /// Adds to `gradient`.
    #[inline(always)]
    pub fn max_back<S: Simd>(&self, simd: S, deltas: &[Block], winners: &[Block], gradient: &mut [Block]) {
        for (plane, gradient) in gradient.chunks_mut(self.from.plane).enumerate() {
            for (place, pixel) in self.to.pixels(self.images) {
                let at = plane * self.to.plane + place;
                let (delta, winner) = (load(simd, &deltas[at]), load(simd, &winners[at]));
                for (tap, from) in self.taps(pixel) {
                    let own = winner.simd_eq(tap).select(delta, splat(simd, 0.0));
                    store(load(simd, &gradient[from]) + own, &mut gradient[from]);
                }
            }
        }
    }

    /// Visits each half block that subsampling keeps, by its place among the inputs' numbers and among the outputs'.
    pub fn for_each_kept(&self, mut visit: impl FnMut(std::ops::Range<usize>, std::ops::Range<usize>)) {
        let (stride, padding) = (self.window.stride, (self.to.shape.channels - self.from.shape.channels) / 2);
        let half = |grid: &Grid, channel: usize, place: usize| {
            let start = (channel / LANES * grid.plane + place) * LANES + channel % LANES;
            start..start + LANES / 2
        };
        for (place, [n, y, x]) in self.to.pixels(self.images) {
            let from = self.from.place([n, y * stride, x * stride]);
            for channel in (0..self.from.shape.channels).step_by(LANES / 2) {
                visit(half(self.from, channel, from), half(self.to, channel + padding, place));
            }
        }
    }
}

/// Writes the mean of each channel of image `image` to the start of `means`.
pub fn mean(grid: &Grid, values: &[Block], image: usize, means: &mut [Block]) {
    let places = &grid.places(image + 1)[image * grid.shape.pixels()..];
    for (values, mean) in values.chunks(grid.plane).zip(means) {
        let add =
            |sum: [f32; LANES], place: &u32| std::array::from_fn(|lane| sum[lane] + values[*place as usize].0[lane]);
        mean.0 = places.iter().fold([0.0; LANES], add).map(|sum| sum / places.len() as f32);
    }
}

/// Overwrites that image's `gradient`, from the one by its means.
pub fn mean_back(grid: &Grid, deltas: &[Block], image: usize, gradient: &mut [Block]) {
    let places = &grid.places(image + 1)[image * grid.shape.pixels()..];
    for (gradient, delta) in gradient.chunks_mut(grid.plane).zip(deltas) {
        let each = Block(delta.0.map(|delta| delta / places.len() as f32));
        places.iter().for_each(|place| gradient[*place as usize] = each);
    }
}
