//! One thread's trainer: the states of one tree and their twins, stepping together so that they share each gathered batch.

mod evaluation;
mod step;

use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};

use super::batch::{Batch, ImageLoader};
use super::layout::{Block, LANES, Layout, Packed, floats, floats_mut, zeros};

use super::network::Network;
use super::trunk::Passes;

use crate::backend::{
    Advanced, Between, Context, Course, Exchange, Room, Score, Setup, Share, Slot, State, Trainer, lag_share,
};
use crate::data::{Entry, Rows};
use crate::error::Result;

/// States are kept together only while they stay in a core's own cache.
const CACHE_BYTES: usize = 512 << 10;
/// Multiplications between two chances to report progress or stop: some milliseconds.
const WORK_AT_ONCE: u64 = 200_000_000;
/// Rows evaluated at once: a multiple of the tiles' height and of the lanes.
const EVALUATION_ROWS: usize = 80;

#[derive(Clone, Default)]
struct Held {
    weights: Vec<Block>,
    velocity: Vec<Block>,
    lag: Vec<Block>,
    /// The first layer's weighted sums for the coming batch.
    first_sums: Vec<Block>,
}

pub(crate) struct CpuTrainer {
    level: Level,
    setup: Arc<Setup>,
    layout: Layout,
    contexts: Vec<Arc<Context>>,
    states: Vec<Held>,
    network: Network,
    trunk: Option<Passes>,
    loader: Option<ImageLoader>,
    /// This step's batch and the next one's.
    batches: [Batch; 2],
    draws: Vec<Entry>,

    evaluation_rows: usize,
    gradient: Vec<Block>,
    reported: Vec<Block>,
    exchange: Exchange,
}

impl CpuTrainer {
    pub(super) fn new(level: Level, setup: Arc<Setup>) -> Self {
        let layout = Layout::new(&setup.model);
        let row_blocks: usize = layout.layers.iter().map(|layer| layer.input_blocks() + layer.output_blocks()).sum();
        let trunk = setup.model.trunk.as_ref().map(|trunk| Passes::new(level, trunk, setup.share_size()));
        let evaluation_rows = match trunk {
            Some(_) => setup.share_size(),
            None => (EVALUATION_ROWS * 4096 / row_blocks).clamp(1, EVALUATION_ROWS),
        };
        let rows = setup.share_size().max(evaluation_rows);
        let state_blocks = 2 * layout.blocks + setup.share_size() * layout.layers[0].output_blocks();
        let parameters_if = |needed: bool| zeros(if needed { layout.blocks } else { 0 });
        Self {
            level,
            contexts: Vec::new(),
            states: vec![Held::default(); (CACHE_BYTES / size_of::<Block>() / state_blocks).clamp(setup.copies(), 64)],
            network: Network::new(&layout, rows),
            batches: [(); 2].map(|()| Batch::new(&layout.layers[0], rows)),
            draws: Vec::new(),

            evaluation_rows,
            gradient: parameters_if(stores_gradient(&setup) || setup.measures_gradient),
            reported: parameters_if(setup.averaged),
            exchange: Exchange::default(),
            loader: ImageLoader::new(&setup),
            trunk,
            layout,
            setup,
        }
    }

    /// How many batches of `rows` can go through so many states in a moment.
    fn batches_at_once(&self, states: usize, rows: usize) -> usize {
        let each = (self.layout.blocks as u64 + 64) * LANES as u64;
        let each = each.max(self.setup.model.multiplications()).max(self.setup.decoding_work());
        (WORK_AT_ONCE / states as u64 / rows as u64 / each).max(1) as usize
    }
}

/// Otherwise a step applies the gradient as it is formed.
#[inline(always)]
fn stores_gradient(setup: &Setup) -> bool {
    setup.projected || setup.averaged || setup.model.trunk.is_some() || setup.replicas > 1
}

#[inline(always)]
fn first_forward<S: Simd>(simd: S, layer: &Packed, weights: &[Block], batch: &Batch, sums: &mut [Block]) {
    layer.first_forward(simd, &weights[layer.span.clone()], batch, layer.parts(), sums);
}

impl Trainer for CpuTrainer {
    fn room(&self) -> Room {
        Room { states: self.states.len(), contexts: self.setup.copies() }
    }

    fn set_contexts(&mut self, contexts: &[Arc<Context>]) {
        self.contexts = contexts.to_vec();
    }

    fn load(&mut self, slot: Slot, state: &State) {
        let (layout, held) = (&self.layout, &mut self.states[slot.index]);
        if held.weights.is_empty() {
            let lag = zeros(if self.setup.averaged { layout.blocks } else { 0 });
            let first_sums = zeros(self.setup.share_size() * layout.layers[0].output_blocks());
            *held = Held { weights: zeros(layout.blocks), velocity: zeros(layout.blocks), lag, first_sums };
        }
        layout.pack(&state.weights, &mut held.weights);
        layout.pack(&state.velocity, &mut held.velocity);
        layout.pack(&state.lag, &mut held.lag);
    }

    fn fork(&mut self, from: Slot, to: Slot) {
        self.states[to.index] = self.states[from.index].clone();
    }

    async fn advance(&mut self, courses: &[Course<'_>], step: u32, limit: u32) -> Result<Advanced> {
        if self.setup.replicas > 1 {
            let mut exchange = std::mem::take(&mut self.exchange);
            let advanced = exchange.step(self, courses, (step + 1, self.setup.replicas), None).await;
            self.exchange = exchange;
            return advanced;
        }
        let steps = self.batches_at_once(courses.len(), self.setup.batch_size) as u32;
        // An idle thread gets work only between two calls, so they are shorter where that costs little.
        let last = limit.min(step + (steps / 4).max(steps.min(32)));
        let mut diverged_at = vec![None; courses.len()];
        for context in 0..self.contexts.len() {
            dispatch!(self.level, simd => self.train(simd, context, courses, step + 1..=last, &mut diverged_at))?;
        }
        Ok(Advanced { step: last, diverged_at })
    }

    async fn form_gradients(
        &mut self,
        courses: &[Course<'_>],
        share: Share,
        gradients: &mut Vec<f32>,
    ) -> Result<Vec<bool>> {
        let (mut tame, mut gathered) = (Vec::new(), None);
        for Course { slot, .. } in courses {
            let is_new = gathered.replace(slot.context) != Some(slot.context);
            tame.push(dispatch!(self.level, simd => self.form_gradient(simd, *slot, share, is_new))?);
            gradients.extend_from_slice(floats(&self.gradient[..self.layout.trained]));
        }
        Ok(tame)
    }

    async fn apply_gradients(&mut self, courses: &[Course<'_>], t: u32, gradients: &[f32]) -> Result<Vec<bool>> {
        let length = self.layout.trained * LANES;
        let apply = |(course, gradient)| {
            floats_mut(&mut self.gradient)[..length].copy_from_slice(gradient);
            dispatch!(self.level, simd => self.apply(simd, course, t))
        };
        Ok(courses.iter().zip(gradients.chunks(length)).map(apply).collect())
    }

    async fn evaluate(
        &mut self,
        slots: &[Slot],
        step: u32,
        rows: Rows,
        gradient: bool,
        between: &mut impl Between,
    ) -> Result<Vec<Score>> {
        self.scores(slots, step, (rows, gradient), between).await
    }

    async fn distances(&mut self, slots: &[Slot], step: u32) -> Result<Vec<f64>> {
        let reported = |slot: Slot| {
            let Held { weights, lag, .. } = &self.states[slot.index];
            let lag = floats(lag).iter().chain(std::iter::repeat(&0.0));
            floats(&weights[..self.layout.trained])
                .iter()
                .zip(lag)
                .map(|(weight, lag)| f64::from(weight + lag * lag_share(step)))
        };
        let distance =
            |[a, b]: &[Slot; 2]| reported(*a).zip(reported(*b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        Ok(slots.as_chunks().0.iter().map(distance).collect())
    }

    async fn read(&mut self, slot: Slot, step: u32, velocity: bool) -> Result<State> {
        let held = &self.states[slot.index];
        let unpack_if = |wanted: bool, blocks| if wanted { self.layout.unpack(blocks) } else { Vec::new() };
        let (velocity, lag) = (unpack_if(velocity, &held.velocity), unpack_if(self.setup.averaged, &held.lag));
        Ok(State { step, weights: self.layout.unpack(&held.weights), velocity, lag, twin: None })
    }
}
