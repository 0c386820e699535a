//! The logistic and softmax losses and their gradients, with an example in each lane.

use fearless_simd::prelude::*;

use super::layout::{Block, LANES};
use super::math::{Vector, exp, ln_1p, load, sigmoid, softplus, splat, store};
use crate::backend::Score;
use crate::limits::DIVERGENCE_BOUND;

pub struct Loss<'a> {
    /// A row of `stride` numbers for each label.
    pub logits: &'a [f32],
    pub stride: usize,
    pub labels: &'a [f32],
    /// The test group of each row. It is read only for a score that has groups.
    pub groups: &'a [usize],
    /// A block for each logit of a row.
    pub scratch: &'a mut [Block],
}

impl Loss<'_> {
    /// Writes `share` times the gradient by the logits to `deltas`, and adds to `score`, if they are given.
    /// Returns whether every loss is within the divergence bound.
    #[inline(always)]
    pub fn run<S: Simd>(self, simd: S, mut deltas: Option<(&mut [f32], f32)>, mut score: Option<&mut Score>) -> bool {
        let Self { logits, stride, labels, groups, scratch } = self;
        let mut tame = true;
        for (chunk, labels) in labels.chunks(LANES).enumerate() {
            let (first, mut label) = (chunk * LANES * stride, Block([0.0; LANES]));
            scratch.fill(label);
            for (lane, row) in logits[first..].chunks(stride).take(labels.len()).enumerate() {
                scratch.iter_mut().zip(row).for_each(|(block, logit)| block.0[lane] = *logit);
                label.0[lane] = labels[lane];
            }
            let label = load(simd, &label);
            let (loss, guess) = match &mut *scratch {
                [logit] => logistic(logit, label),
                logits => softmax(logits, label),
            };
            tame &= loss.simd_le(DIVERGENCE_BOUND).all_true();
            if let Some(score) = &mut score {
                score.losses.iter_mut().for_each(|losses| losses.extend(&loss.as_slice()[..labels.len()]));
                for ((loss, guess), label) in loss.as_slice().iter().zip(guess.as_slice()).zip(labels) {
                    score.loss += f64::from(*loss);
                    score.squared_loss += f64::from(*loss).powi(2);
                    score.correct += f64::from(guess == label);
                }
                if !score.groups.is_empty() {
                    for (lane, label) in labels.iter().enumerate() {
                        let group = &mut score.groups[groups[chunk * LANES + lane]];
                        group.loss += f64::from(loss.as_slice()[lane]);
                        group.correct += u32::from(guess.as_slice()[lane] == *label);
                    }
                }
            }
            if let Some((deltas, share)) = &mut deltas {
                for (lane, row) in deltas[first..].chunks_mut(stride).take(labels.len()).enumerate() {
                    row.iter_mut().zip(&*scratch).for_each(|(delta, block)| *delta = block.0[lane] * *share);
                }
            }
        }
        tame
    }
}

/// Replaces the logit by its gradient. Returns the loss, which is NaN if the logit is not finite, and the guess.
#[inline(always)]
fn logistic<S: Simd>(logit: &mut Block, label: Vector<S>) -> (Vector<S>, Vector<S>) {
    let simd = label.simd;
    let (z, sign) = (load(simd, logit), label.mul_add(-2.0, 1.0));
    store(sign * sigmoid(sign * z).0, logit);
    (z.mul_add(0.0, softplus(sign * z)), z.simd_gt(0.0).select(splat(simd, 1.0), splat(simd, 0.0)))
}

/// As [`logistic`]. The largest term, 1, is kept out of the sum, so that small losses keep their digits.
#[inline(always)]
fn softmax<S: Simd>(logits: &mut [Block], label: Vector<S>) -> (Vector<S>, Vector<S>) {
    let simd = label.simd;
    let zero = splat(simd, 0.0);
    let (mut top, mut guess, mut own, mut poison) = (load(simd, &logits[0]), zero, zero, zero);
    for (class, logit) in logits.iter().enumerate() {
        let (z, class) = (load(simd, logit), splat(simd, class as f32));
        guess = z.simd_gt(top).select(class, guess);
        top = top.max(z);
        own = label.simd_eq(class).select(z, own);
        poison = z.mul_add(zero, poison);
    }
    let mut rest = zero;
    for (class, logit) in logits.iter_mut().enumerate() {
        let term = exp(load(simd, logit) - top);
        rest += guess.simd_eq(class as f32).select(zero, term);
        store(term, logit);
    }
    let scale = splat(simd, 1.0) / (rest + 1.0);
    for (class, logit) in logits.iter_mut().enumerate() {
        let term = load(simd, logit);
        store(label.simd_eq(class as f32).select(term - 1.0 - rest, term) * scale, logit);
    }
    (top - own + ln_1p(rest) + poison, guess)
}
