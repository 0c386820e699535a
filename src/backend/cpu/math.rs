//! Branch-free functions of 16 numbers at once. `shaders/shared/math.wgsl` has the same ones.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::layout::Block;
use crate::experiment::Activation;

pub type Vector<S> = f32x16<S>;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Vector<S> {
    Vector::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, block: &Block) -> Vector<S> {
    Vector::load_array_ref(simd, &block.0)
}

#[inline(always)]
pub fn store<S: Simd>(vector: Vector<S>, block: &mut Block) {
    vector.store_array(&mut block.0);
}

/// The coefficients run from the highest power down.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Vector<S>, coefficients: [f32; N]) -> Vector<S> {
    let mut sum = splat(x.simd, coefficients[0]);
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

/// e^x for x ≤ 0. It is 0 below −60, so that products of it stay clear of the slow denormal numbers.
#[inline(always)]
pub fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let simd = x.simd;
    let clamped = x.max(-61.0);
    let shifted = clamped.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let twos = shifted - ROUNDER;
    let rest = twos.mul_add(-LN_2_LOW, twos.mul_add(-LN_2_HIGH, clamped));
    let series = polynomial(rest, [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    let power = Vector::from_bits((shifted.to_bits() + 127) << 23);
    x.simd_lt(-60.0).select(splat(simd, 0.0), series * power)
}

/// ln(1 + x) for x ≥ 0, with full relative precision near 0.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: Vector<S>) -> Vector<S> {
    let bits = (x + 1.0).to_bits();
    let exponent: i32x16<S> = (bits >> 23).bitcast();
    let twos: Vector<S> = (exponent - 127).to_float();
    let fraction = twos.simd_gt(0.0).select(Vector::from_bits((bits & 0x007F_FFFF) | 0x3F80_0000) - 1.0, x);
    // ln(1 + f) = 2·atanh(s), and s is at most 1/3.
    let s = fraction / (fraction + 2.0);
    let floored = s.max(1e-9);
    let odd = [2.0 / 13.0, 2.0 / 11.0, 2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0];
    twos.mul_add(std::f32::consts::LN_2, s * polynomial(floored * floored, odd))
}

/// The logistic function and its slope.
#[inline(always)]
pub fn sigmoid<S: Simd>(x: Vector<S>) -> (Vector<S>, Vector<S>) {
    let tail = exp(-x.abs());
    let high = splat(x.simd, 1.0) / (tail + 1.0);
    let low = tail * high;
    (x.simd_lt(0.0).select(low, high), low * high)
}

#[inline(always)]
pub fn softplus<S: Simd>(x: Vector<S>) -> Vector<S> {
    x.max(0.0) + ln_1p(exp(-x.abs()))
}

/// An activation's value and slope. The value is NaN wherever `z` is not finite, so that the loss shows it.
#[inline(always)]
pub fn activate<S: Simd>(activation: Activation, z: Vector<S>) -> (Vector<S>, Vector<S>) {
    let (zero, one) = (splat(z.simd, 0.0), splat(z.simd, 1.0));
    let (value, slope) = match activation {
        Activation::Relu => (z.max(zero), z.simd_gt(zero).select(one, zero)),
        Activation::Softplus => (softplus(z), sigmoid(z).0),
        Activation::Tanh => {
            let (level, slope) = sigmoid(z + z);
            let near_zero = z * polynomial(z * z, [62.0 / 2835.0, -17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0]);
            (z.abs().simd_lt(0.25).select(near_zero, level.mul_add(2.0, -1.0)), slope * 4.0)
        }
        Activation::Gelu => {
            // (1 + tanh u) / 2 = sigmoid(2u), with 2u = LINEAR·z + CUBIC·z³.
            const LINEAR: f32 = 1.595_769_2;
            const CUBIC: f32 = LINEAR * 0.044715;
            let x = z.max(-20.0).min(20.0);
            let (gate, slope) = sigmoid(x * (x * x).mul_add(CUBIC, LINEAR));
            (z * gate, (x * slope).mul_add((x * x).mul_add(3.0 * CUBIC, LINEAR), gate))
        }
    };
    (z.mul_add(zero, value), slope)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn values<S: Simd>(simd: S, x: f32) -> [f32; 6] {
        let x = splat(simd, x);
        let (tanh, gelu) = (activate(Activation::Tanh, x), activate(Activation::Gelu, x));
        [exp(-x.abs()), ln_1p(x.abs() * 1e3), softplus(x), sigmoid(x).0, tanh.0, gelu.0].map(|vector| vector[0])
    }

    #[test]
    fn functions_keep_their_relative_precision_at_every_scale() {
        let magnitudes = (0..2000).map(|k| 1e-12 * 1.0149f32.powi(k));
        for x in magnitudes.flat_map(|x| [x, -x]) {
            let z = f64::from(x);
            let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
            let gelu = z * sigmoid((8.0 / std::f64::consts::PI).sqrt() * (z + 0.044715 * z.powi(3)));
            let exact = [(-z.abs()).exp(), (z.abs() * 1e3).ln_1p(), z.exp().ln_1p(), sigmoid(z), z.tanh(), gelu];
            for (found, exact) in dispatch!(Level::new(), simd => values(simd, x)).into_iter().zip(exact) {
                assert!((f64::from(found) - exact).abs() <= 1e-5 * exact.abs(), "at {x}: {found} for {exact}");
            }
        }
    }
}
