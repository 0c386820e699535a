//! The steps of the states that share a batch.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::{CpuTrainer, Held, first_forward, stores_gradient};
use crate::backend::cpu::layout::floats;

use crate::backend::cpu::update::{Apply, Largest, Rule, Update, is_tame};
use crate::backend::{Context, Course};
use crate::data::Feed;
use crate::error::Result;

/// Whether the first layer's forward pass for the next batch goes with its update.
#[derive(Clone, Copy)]
struct Ahead {
    /// The last step did so.
    was_done: bool,
    /// This step is to.
    is_due: bool,
}

impl CpuTrainer {
    #[inline(always)]
    fn gather(&mut self, context: &Context, t: u32, into: usize) -> Result<()> {
        let size = self.setup.batch_size as u32;
        self.draws.clear();
        self.draws.extend((0..size).map(|slot| context.split.draw(t, slot, size)));
        let Some(loader) = &mut self.loader else {
            self.batches[into].gather(&self.setup.data, &self.draws);
            return Ok(());
        };
        let coming = (t..).take(1 + Feed::steps_ahead(size as usize));
        loader.feed.expect(coming.flat_map(|t| (0..size).map(move |slot| context.split.draw(t, slot, size).row)));
        let crops = self.setup.augments.then_some((context.split.seed, t));
        loader.load(&self.setup.data, &self.draws, crops, (&mut self.batches[into], self.trunk.as_mut()))
    }

    #[inline(always)]
    pub(super) fn train<S: Simd>(
        &mut self,
        simd: S,
        context: usize,
        courses: &[Course],
        steps: RangeInclusive<u32>,
        diverged_at: &mut [Option<u32>],
    ) -> Result<()> {
        let (number, context, (first, last)) = (context, self.contexts[context].clone(), steps.into_inner());
        // Looking ahead spares a large layer a trip through memory, but would push a small one's batch out of the cache.
        let looks_ahead = self.layout.layers[0].in_panels && !stores_gradient(&self.setup);

        for t in first..=last {
            let ahead = Ahead { was_done: looks_ahead && t > first, is_due: looks_ahead && t < last };
            if ahead.was_done {
                self.batches.swap(0, 1);
            } else {
                self.gather(&context, t, 0)?;
                self.batches[0].find_live(simd, &self.layout.layers[0]);
            }
            if ahead.is_due {
                self.gather(&context, t + 1, 1)?;
                self.batches[1].find_live(simd, &self.layout.layers[0]);
            }
            for (course, diverged_at) in
                courses.iter().zip(&mut *diverged_at).filter(|(course, _)| course.slot.context == number)
            {
                if diverged_at.is_none() && !self.step(simd, &context, course, t, ahead) {
                    *diverged_at = Some(t);
                }
            }
        }
        Ok(())
    }

    /// Makes update `t`, and returns whether the run is still within the divergence bound.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, context: &Context, course: &Course, t: u32, ahead: Ahead) -> bool {
        let Self { layout, network, trunk, batches: [batch, next], setup, gradient, .. } = self;
        let Held { weights, velocity, lag, first_sums } = &mut self.states[course.slot.index];
        let (rates, keeps_velocity) = course.update(t);
        let rule = Rule { rates, weight_decay: context.weight_decay, keeps_velocity };

        if let Some(trunk) = trunk {
            trunk.forward(layout, weights, true, batch.inputs_mut());
        }
        if !ahead.was_done {
            first_forward(simd, &layout.layers[0], weights, batch, first_sums);
        }
        std::mem::swap(network.first_sums(), first_sums);
        let losses_tame = network.forward(simd, layout, weights, batch, Some(1.0 / setup.batch_size as f32), None);
        std::mem::swap(network.first_sums(), first_sums);

        if stores_gradient(setup) {
            network.store_gradient(simd, layout, batch, gradient, false);
            let (lag, statistics_lag) = lag.split_at_mut_checked(layout.trained).unwrap_or_default();
            if let Some(trunk) = trunk {
                trunk.backward(layout, weights, &network.input_gradient(simd, layout, weights), gradient, false);
                trunk.track(layout, t, &mut weights[layout.trained..], statistics_lag);
            }
            let ((weights, statistics), radius) =
                (weights.split_at_mut(layout.trained), setup.projected.then_some(context.radius));
            return Apply { rule, t, radius, weights, velocity, lag }.run(simd, gradient)
                && losses_tame
                && floats(statistics).iter().all(|statistic| is_tame(*statistic));
        }
        let mut largest = Largest::new(simd);
        for (index, layer) in layout.layers.iter().enumerate() {
            let (weights, velocity) = (&mut weights[layer.span.clone()], &mut velocity[layer.span.clone()]);
            let mut update = Update { rule, weights, velocity, largest };
            // Two panels at a time, so that the forward pass finds them in the cache.
            let (all, width) = (layer.parts().end, if layer.in_panels { 2 } else { layer.parts().end });
            for start in (0..all).step_by(width) {
                let parts = start..all.min(start + width);
                layer.gradient(simd, network.signals(layout, index, batch), parts.clone(), &mut update);
                if index == 0 && ahead.is_due {
                    layer.first_forward(simd, update.weights, next, parts, first_sums);
                }
            }
            largest = update.largest;
        }
        losses_tame && largest.is_tame()
    }
}
