//! Batch norm with the residual sum and the activation after it, a plane at a time while that is in the cache.

use fearless_simd::prelude::*;

use super::layout::Block;
use super::math::{Vector, activate, load, splat, store};
use super::planes::Grid;
use crate::experiment::Activation;
use crate::model::{NORM_EPSILON, NORM_MOMENTUM};

/// Pixels are summed in pieces, to keep the digits of a long sum.
const PIECE: usize = 128;

pub struct BatchNorm<'a> {
    pub grid: &'a Grid,
    pub images: usize,
    /// A block of scales for each plane, then one of shifts for each.
    pub affine: &'a [Block],
    pub residual: Option<&'a [Block]>,
    pub activation: Option<Activation>,
    /// Whether it goes by the batch's statistics, and not by the running ones.
    pub is_training: bool,
}

/// What one plane is normalised with.
struct Standard<'a, S: Simd> {
    mean: Vector<S>,
    inverse_deviation: Vector<S>,
    scale: Vector<S>,
    shift: Vector<S>,
    residual: Option<&'a [Block]>,
    activation: Option<Activation>,
}

impl<S: Simd> Standard<'_, S> {
    #[inline(always)]
    fn normal(&self, sum: &Block) -> Vector<S> {
        (load(self.mean.simd, sum) - self.mean) * self.inverse_deviation
    }

    /// The value and the slope.
    #[inline(always)]
    fn activate(&self, normal: Vector<S>, place: usize) -> (Vector<S>, Vector<S>) {
        let mut z = normal.mul_add(self.scale, self.shift);
        if let Some(residual) = self.residual {
            z += load(z.simd, &residual[place]);
        }
        match self.activation {
            Some(activation) => activate(activation, z),
            None => (z, splat(z.simd, 1.0)),
        }
    }
}

impl BatchNorm<'_> {
    #[inline(always)]
    fn standard<S: Simd>(&self, simd: S, plane: usize, moments: &[Block]) -> Standard<'_, S> {
        let second = self.grid.planes() + plane;
        Standard {
            mean: load(simd, &moments[plane]),
            inverse_deviation: splat(simd, 1.0) / (load(simd, &moments[second]) + NORM_EPSILON).sqrt(),
            scale: load(simd, &self.affine[plane]),
            shift: load(simd, &self.affine[second]),
            residual: self.residual.map(|all| &all[plane * self.grid.plane..]),
            activation: self.activation,
        }
    }

    /// Overwrites `values`. `moments` are the means, then the variances: in training it overwrites them with the batch's.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, sums: &[Block], moments: &mut [Block], values: &mut [Block]) {
        let (places, length) = (self.grid.places(self.images), self.grid.plane);
        for (plane, (sums, values)) in sums.chunks(length).zip(values.chunks_mut(length)).enumerate() {
            if self.is_training {
                let mean = mean_of_power::<S, 1>(sums, places, splat(simd, 0.0));
                store(mean, &mut moments[plane]);
                store(mean_of_power::<S, 2>(sums, places, mean), &mut moments[self.grid.planes() + plane]);
            }
            let standard = self.standard(simd, plane, moments);
            for place in places.iter().map(|place| *place as usize) {
                store(standard.activate(standard.normal(&sums[place]), place).0, &mut values[place]);
            }
        }
    }

    /// Takes `deltas` back through the activation, which makes them the residual's gradient too. Replaces `sums` by their
    /// gradient, and adds to that of the scales and the shifts.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        simd: S,
        sums: &mut [Block],
        moments: &[Block],
        deltas: &mut [Block],
        gradient: &mut [Block],
    ) {
        let (places, length, zero) = (self.grid.places(self.images), self.grid.plane, splat(simd, 0.0));
        for (plane, (sums, deltas)) in sums.chunks_mut(length).zip(deltas.chunks_mut(length)).enumerate() {
            let (standard, mut by_scale, mut by_shift) = (self.standard(simd, plane, moments), zero, zero);
            for piece in places.chunks(PIECE) {
                let (mut products, mut total) = (zero, zero);
                for place in piece.iter().map(|place| *place as usize) {
                    let normal = standard.normal(&sums[place]);
                    let delta = load(simd, &deltas[place]) * standard.activate(normal, place).1;
                    store(delta, &mut deltas[place]);
                    (products, total) = (delta.mul_add(normal, products), total + delta);
                }
                (by_scale, by_shift) = (by_scale + products, by_shift + total);
            }
            for (sum, at) in [(by_scale, plane), (by_shift, self.grid.planes() + plane)] {
                store(sum + load(simd, &gradient[at]), &mut gradient[at]);
            }
            // Running statistics do not depend on the batch.
            let share = if self.is_training { 1.0 / places.len() as f32 } else { 0.0 };
            let (along, level, gain) =
                (by_scale * -share, by_shift * share, standard.scale * standard.inverse_deviation);
            for place in places.iter().map(|place| *place as usize) {
                let centred = standard.normal(&sums[place]).mul_add(along, load(simd, &deltas[place]) - level);
                store(gain * centred, &mut sums[place]);
            }
        }
    }
}

/// Of the distances from `origin`.
#[inline(always)]
fn mean_of_power<S: Simd, const POWER: usize>(sums: &[Block], places: &[u32], origin: Vector<S>) -> Vector<S> {
    let (simd, mut total) = (origin.simd, splat(origin.simd, 0.0));
    for piece in places.chunks(PIECE) {
        let mut sum = splat(simd, 0.0);
        for place in piece {
            let distance = load(simd, &sums[*place as usize]) - origin;
            sum = if POWER == 1 { sum + distance } else { distance.mul_add(distance, sum) };
        }
        total += sum;
    }
    total / places.len() as f32
}

/// Moves running statistics towards those of a batch with `count` values in each channel.
pub fn track(running: &mut [f32], batch: &[f32], count: usize) {
    let unbiased = count as f32 / (count - 1) as f32;
    for (index, (running, own)) in running.iter_mut().zip(batch).enumerate() {
        *running += NORM_MOMENTUM * (own * if 2 * index < batch.len() { 1.0 } else { unbiased } - *running);
    }
}
