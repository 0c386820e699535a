//! The steps of the states that share a batch.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::{CpuTrainer, Held, first_forward, stores_gradient};
use crate::backend::cpu::layout::floats;

use crate::backend::cpu::update::{Apply, Largest, Rule, Update, is_tame};
use crate::backend::{Context, Course, Share, Slot};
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
    fn gather<S: Simd>(&mut self, simd: S, context: &Context, share: Share, into: usize) -> Result<()> {
        let (setup, batch) = (&*self.setup, &mut self.batches[into]);
        self.draws.clear();
        self.draws.extend(share.entries(setup, &context.split));
        if let Some(loader) = &mut self.loader {
            let coming = (0..=Feed::steps_ahead(self.draws.len()) as u32).map(|turns| share.after(turns, setup));
            loader.feed.expect(coming.flat_map(|share| share.entries(setup, &context.split)).map(|entry| entry.row));
            let crops = setup.augments.then_some((context.split.seed, share.t, share.slots(setup).start));
            loader.load(&setup.data, &self.draws, crops, (batch, self.trunk.as_mut()))?;
        } else {
            batch.gather(&setup.data, &self.draws);
        }
        batch.find_live(simd, &self.layout.layers[0]);
        Ok(())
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
                self.gather(simd, &context, Share::first_of(t), 0)?;
            }
            if ahead.is_due {
                self.gather(simd, &context, Share::first_of(t + 1), 1)?;
            }
            for (course, diverged_at) in
                courses.iter().zip(&mut *diverged_at).filter(|(course, _)| course.slot.context == number)
            {
                if diverged_at.is_none() && !self.step(simd, course, t, ahead) {
                    *diverged_at = Some(t);
                }
            }
        }
        Ok(())
    }

    /// Stores what one share adds to a state's gradient. Returns whether its losses are within the divergence bound.
    #[inline(always)]
    pub(super) fn form_gradient<S: Simd>(&mut self, simd: S, slot: Slot, share: Share, gathers: bool) -> Result<bool> {
        if gathers {
            self.gather(simd, &self.contexts[slot.context].clone(), share, 0)?;
        }
        let losses_tame = self.pass(simd, slot, false);
        self.store_gradient(simd, slot, share);
        Ok(losses_tame)
    }

    /// Takes the gathered rows to their losses, and back through the dense layers. Returns whether the losses are tame.
    #[inline(always)]
    fn pass<S: Simd>(&mut self, simd: S, slot: Slot, has_first_sums: bool) -> bool {
        let Self { layout, network, trunk, batches: [batch, _], setup, .. } = self;
        let Held { weights, first_sums, .. } = &mut self.states[slot.index];
        if let Some(trunk) = trunk {
            trunk.forward(layout, weights, true, batch.inputs_mut());
        }
        if !has_first_sums {
            first_forward(simd, &layout.layers[0], weights, batch, first_sums);
        }
        std::mem::swap(network.first_sums(), first_sums);
        let losses_tame = network.forward(simd, layout, weights, batch, Some(1.0 / setup.batch_size as f32), None);
        std::mem::swap(network.first_sums(), first_sums);
        losses_tame
    }

    #[inline(always)]
    fn store_gradient<S: Simd>(&mut self, simd: S, slot: Slot, share: Share) {
        let Self { layout, network, trunk, batches: [batch, _], gradient, .. } = self;
        let Held { weights, lag, .. } = &mut self.states[slot.index];
        network.store_gradient(simd, layout, batch, gradient, false);
        if let Some(trunk) = trunk {
            trunk.backward(layout, weights, &network.input_gradient(simd, layout, weights), gradient, false);
            if share.index == 0 {
                let lag = lag.get_mut(layout.trained..).unwrap_or_default();
                trunk.track(layout, share.t, &mut weights[layout.trained..], lag);
            }
        }
    }

    /// Makes update `t` from the stored gradient. Returns whether the state is within the divergence bound.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(&mut self, simd: S, course: &Course, t: u32) -> bool {
        let (rule, trained) = (self.rule(course, t), self.layout.trained);
        let radius = self.setup.projected.then_some(self.contexts[course.slot.context].radius);
        let Held { weights, velocity, lag, .. } = &mut self.states[course.slot.index];
        let ((weights, statistics), lag) = (weights.split_at_mut(trained), lag.get_mut(..trained).unwrap_or_default());
        Apply { rule, t, radius, weights, velocity, lag }.run(simd, &self.gradient)
            && floats(statistics).iter().all(|statistic| is_tame(*statistic))
    }

    #[inline(always)]
    fn rule(&self, course: &Course, t: u32) -> Rule {
        let (rates, keeps_velocity) = course.update(t);
        Rule { rates, weight_decay: self.contexts[course.slot.context].weight_decay, keeps_velocity }
    }

    /// Makes update `t` from a whole batch, and returns whether the run is still within the divergence bound.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, course: &Course, t: u32, ahead: Ahead) -> bool {
        let losses_tame = self.pass(simd, course.slot, ahead.was_done);
        if stores_gradient(&self.setup) {
            self.store_gradient(simd, course.slot, Share::first_of(t));
            return self.apply(simd, course, t) && losses_tame;
        }
        let rule = self.rule(course, t);
        let Self { layout, network, batches: [batch, next], .. } = self;
        let Held { weights, velocity, first_sums, .. } = &mut self.states[course.slot.index];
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
