//! The SGDEM update: v ← μ·v − α·(g + γ·w), then w ← P(w + v).

use fearless_simd::{i32x16, prelude::*};

use super::layout::{Block, floats};
use super::math::{Vector, load, splat, store};
use super::products::{Ending, Place, Tile, for_tile};
use crate::backend::LEAST_VELOCITY;
use crate::experiment::Rates;
use crate::limits::DIVERGENCE_BOUND;

#[derive(Clone, Copy)]
pub struct Rule {
    pub rates: Rates,
    pub weight_decay: f32,
    /// Whether the next update reads the velocity.
    pub keeps_velocity: bool,
}

/// The ending that applies a gradient as it is formed, so that it is never stored.
pub struct Update<'a, S: Simd> {
    pub rule: Rule,
    pub weights: &'a mut [Block],
    pub velocity: &'a mut [Block],
    pub largest: Largest<S>,
}

/// The largest size among the weights that it has seen, as bits. They compare as the sizes do, with NaN above all.
#[derive(Clone, Copy)]
pub struct Largest<S: Simd>(i32x16<S>);

impl<S: Simd> Largest<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(i32x16::splat(simd, 0))
    }

    #[inline(always)]
    pub fn is_tame(self) -> bool {
        self.0.simd_le(DIVERGENCE_BOUND.to_bits() as i32).all_true()
    }
}

impl<S: Simd> Ending<S> for Update<'_, S> {
    #[inline(always)]
    fn finish<const M: usize, const N: usize>(&mut self, mut moves: Tile<S, M, N>, place: Place<M>) {
        let (simd, Rule { rates, weight_decay, keeps_velocity }) = (self.largest.0.simd, self.rule);
        if weight_decay != 0.0 {
            for_tile!(moves, place, |g, at| *g = load(simd, &self.weights[at]).mul_add(weight_decay, *g));
        }
        for_tile!(moves, place, |g, _at| *g *= -rates.step_size);
        if rates.momentum != 0.0 {
            for_tile!(moves, place, |v, at| *v = load(simd, &self.velocity[at]).mul_add(rates.momentum, *v));
        }
        if weight_decay != 0.0 {
            // Otherwise a weight with no gradient would decay until it is denormal.
            for_tile!(moves, place, |v, _at| *v = flushed(*v));
        }
        if keeps_velocity {
            for_tile!(moves, place, |v, at| store(flushed(*v), &mut self.velocity[at]));
        }
        let (mut largest, weights) = (self.largest.0, &mut *self.weights);
        for_tile!(moves, place, |v, at| {
            *v += load(simd, &weights[at]);
            store(*v, &mut weights[at]);
            largest = largest.max(v.abs().bitcast::<i32x16<S>>())
        });
        self.largest.0 = largest;
    }

    #[inline(always)]
    fn ignores_zeros(&self) -> bool {
        let Rule { rates, weight_decay, keeps_velocity } = self.rule;
        rates.momentum == 0.0 && weight_decay == 0.0 && !keeps_velocity
    }
}

#[inline(always)]
fn flushed<S: Simd>(velocity: Vector<S>) -> Vector<S> {
    velocity.abs().simd_lt(LEAST_VELOCITY).select(splat(velocity.simd, 0.0), velocity)
}

pub fn is_tame(value: f32) -> bool {
    value.abs() <= DIVERGENCE_BOUND
}

/// The update from a stored gradient, which a projection needs. An average takes this way too.
pub struct Apply<'a> {
    pub rule: Rule,
    pub t: u32,
    pub radius: Option<f32>,
    pub weights: &'a mut [Block],
    pub velocity: &'a mut [Block],
    /// Empty unless the run is averaged.
    pub lag: &'a mut [Block],
}

impl Apply<'_> {
    /// Returns whether all weights stayed within the divergence bound, before any projection.
    #[inline(always)]
    pub fn run<S: Simd>(self, simd: S, gradient: &[Block]) -> bool {
        let Self { rule: Rule { rates, weight_decay, .. }, t, radius, weights, velocity, lag } = self;
        let mut squared_norm = 0.0;
        // Summed in pieces, to keep the digits of a long sum.
        for ((weights, velocity), gradient) in weights.chunks(64).zip(velocity.chunks_mut(64)).zip(gradient.chunks(64))
        {
            let mut squares = splat(simd, 0.0);
            for ((weight, velocity), gradient) in weights.iter().zip(velocity).zip(gradient) {
                let weight = load(simd, weight);
                let mut step = weight.mul_add(weight_decay, load(simd, gradient)) * -rates.step_size;
                if rates.momentum != 0.0 {
                    step = load(simd, velocity).mul_add(rates.momentum, step);
                }
                step = flushed(step);
                store(step, velocity);
                squares = (weight + step).mul_add(weight + step, squares);
            }
            squared_norm += f64::from(squares.reduce_sum());
        }
        let norm = squared_norm.sqrt() as f32;
        let tame = is_tame(2.0 * norm) || floats(weights).iter().zip(floats(velocity)).all(|(w, v)| is_tame(w + v));

        let shrink = radius.filter(|radius| norm > *radius).map(|radius| radius / norm);
        for (index, (weight, velocity)) in weights.iter_mut().zip(velocity).enumerate() {
            let old = load(simd, weight);
            let mut new = old + load(simd, velocity);
            if let Some(shrink) = shrink {
                new *= shrink;
                store(flushed(new - old), velocity);
            }
            store(new, weight);
            if let Some(lag) = lag.get_mut(index) {
                store((old - new).mul_add(t as f32, load(simd, lag)), lag);
            }
        }
        tame
    }
}
