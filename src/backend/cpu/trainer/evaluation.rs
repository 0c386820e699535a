//! Scores states on a table of rows, a piece at a time.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{CpuTrainer, first_forward};
use crate::backend::cpu::layout::{Block, floats, floats_mut, zeros};
use crate::backend::{Between, GroupScore, Score, Slot, lag_share};
use crate::data::{Entry, Feed, Rows, TEST_GROUPS};
use crate::error::Result;

/// For each hidden layer, the largest value of each unit.
type Peaks = Vec<Vec<Block>>;

impl CpuTrainer {
    pub(super) async fn scores(
        &mut self,
        slots: &[Slot],
        step: u32,
        (rows, gradient): (Rows, bool),
        between: &mut impl Between,
    ) -> Result<Vec<Score>> {
        let groups = vec![GroupScore::default(); if rows == Rows::WHOLE_TEST { TEST_GROUPS } else { 0 }];
        let blank = Score { losses: (rows == Rows::PROBES).then(Vec::new), groups, ..Score::default() };
        let (context, mut scores) = (self.contexts[0].clone(), vec![blank; slots.len()]);
        // There is one buffer for the mean of the iterates and one for the gradient, so those states go one by one.
        let together = if gradient || self.setup.averaged { 1 } else { slots.len().max(1) };
        for (slots, scores) in slots.chunks(together).zip(scores.chunks_mut(together)) {
            let held = &self.states[slots[0].index];
            let parts = floats(&held.weights).iter().zip(floats(&held.lag));
            for (reported, (weight, lag)) in floats_mut(&mut self.reported).iter_mut().zip(parts) {
                *reported = weight + lag * lag_share(step);
            }
            let (own, counts_dead) = (self.contexts[slots[0].context].clone(), self.setup.counts_dead_units(rows));
            let watched = self.layout.layers[1..].iter().filter(|_| counts_dead);
            let mut peaks = vec![watched.map(|next| zeros(next.input_blocks())).collect::<Peaks>(); slots.len()];
            let (entries, at_once) = (own.split.rows(rows), self.batches_at_once(slots.len(), self.evaluation_rows));
            for first in (0..entries.len().div_ceil(self.evaluation_rows)).step_by(at_once) {
                if first > 0 && between().await.is_break() {
                    break;
                }
                let (some, sums) = ((entries, first..first + at_once), (&mut *scores, &mut peaks[..]));
                dispatch!(self.level, simd => self.score(simd, slots, some, gradient, sums))?;
            }
            for (score, peaks) in scores.iter_mut().zip(&peaks) {
                let units =
                    self.layout.layers.iter().zip(peaks).flat_map(|(at, peaks)| &floats(peaks)[..at.layer.outputs]);
                score.dead_units = counts_dead.then(|| units.filter(|peak| **peak == 0.0).count());
            }
            scores[0].squared_norms = gradient.then(|| {
                let weights = if self.setup.averaged { &self.reported } else { &self.states[slots[0].index].weights };
                let pairs = floats(&self.gradient).iter().zip(floats(&weights[..self.layout.trained]));
                pairs.fold((0.0, 0.0), |(slopes, sizes), (gradient, weight)| {
                    let (weight, decay) = (f64::from(*weight), f64::from(context.weight_decay));
                    (slopes + (f64::from(*gradient) + decay * weight).powi(2), sizes + weight * weight)
                })
            });
        }
        Ok(scores)
    }

    /// Scores states on some `chunks` of `entries`. With `gradient`, there is one state, and its gradient is summed too.
    #[inline(always)]
    fn score<S: Simd>(
        &mut self,
        simd: S,
        slots: &[Slot],
        (entries, chunks): (&[Entry], Range<usize>),
        gradient: bool,
        (scores, peaks): (&mut [Score], &mut [Peaks]),
    ) -> Result<()> {
        let Self { layout, network, trunk, loader, batches: [batch, _], setup, .. } = self;
        let share = gradient.then_some(1.0 / entries.len() as f32);
        for (number, chunk) in entries.chunks(self.evaluation_rows).enumerate().take(chunks.end).skip(chunks.start) {
            if let Some(loader) = loader {
                let coming = chunk.len() * (1 + Feed::steps_ahead(chunk.len()));
                loader.feed.expect(entries[number * self.evaluation_rows..].iter().take(coming).map(|entry| entry.row));
                loader.load(&setup.data, chunk, None, (batch, trunk.as_mut()))?;
            } else {
                batch.gather(&setup.data, chunk);
            }
            batch.groups.clear();
            batch.groups.extend(chunk.iter().map(|entry| entry.test_group()));
            batch.find_live(simd, &layout.layers[0]);
            for ((slot, score), peaks) in slots.iter().zip(&mut *scores).zip(&mut *peaks) {
                let weights = if setup.averaged { &self.reported } else { &self.states[slot.index].weights };
                if let Some(trunk) = trunk {
                    trunk.forward(layout, weights, false, batch.inputs_mut());
                }
                first_forward(simd, &layout.layers[0], weights, batch, network.first_sums());
                let tame = network.forward(simd, layout, weights, batch, share, Some(score));
                score.wild |= !tame;
                network.raise_peaks(simd, peaks);
                if gradient {
                    network.store_gradient(simd, layout, batch, &mut self.gradient, number > 0);
                    if let Some(trunk) = trunk {
                        let by_means = network.input_gradient(simd, layout, weights);
                        trunk.backward(layout, weights, &by_means, &mut self.gradient, number > 0);
                    }
                }
            }
        }
        Ok(())
    }
}
