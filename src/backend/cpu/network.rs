//! The passes of a batch through a network's layers.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::layout::{Block, LANES, Layout, Packed, floats, floats_mut, zeros};
use super::live::Live;
use super::loss::Loss;
use super::math::{Vector, activate, load, splat, store};
use super::products::{Dots, Ending, Product, Store, Strided};
use crate::backend::Score;

impl Packed {
    /// The blocks along which this layer's gradient can be formed in parts.
    #[inline(always)]
    pub fn parts(&self) -> Range<usize> {
        0..if self.in_panels { self.output_blocks() } else { self.input_blocks() }
    }

    /// Writes a first layer's weighted sums. One in panels writes only those of `parts`.
    #[inline(always)]
    pub fn first_forward<S: Simd>(
        &self,
        simd: S,
        weights: &[Block],
        batch: &Batch,
        parts: Range<usize>,
        to: &mut [Block],
    ) {
        if !self.in_panels {
            return self.forward(simd, weights, batch.inputs(), to);
        }
        let product = Product {
            scalars: Strided { items: floats(batch.inputs()), steps: (self.input_blocks() * LANES, 1) },
            blocks: Strided { items: weights, steps: (1, self.columns) },
            rows: batch.labels.len(),
            depths: &batch.live,
            columns: parts,
            result_steps: (self.output_blocks(), 1),
        };
        product.run(simd, &mut Store { to, adds: false });
    }

    /// Writes the weighted sums of a layer that is not in panels.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, weights: &[Block], inputs: &[Block], to: &mut [Block]) {
        let (depth, stride) = (self.input_blocks(), self.output_blocks() * LANES);
        Dots { left: inputs, right: weights, depth, to: floats_mut(to), stride }.run(simd);
    }

    /// Writes the gradient by the first `width` blocks of each row of inputs. `weights` are those of all layers.
    #[inline(always)]
    fn pass_back<S: Simd>(
        &self,
        simd: S,
        weights: &[Block],
        deltas: &[Block],
        rows: usize,
        width: usize,
        to: &mut [Block],
    ) {
        let product = Product {
            scalars: Strided { items: floats(deltas), steps: (self.output_blocks() * LANES, 1) },
            blocks: Strided { items: &weights[self.span.clone()], steps: (self.input_blocks(), 1) },
            rows,
            depths: self.layer.outputs,
            columns: 0..width,
            result_steps: (width, 1),
        };
        product.run(simd, &mut Store { to, adds: false });
    }

    /// Forms `parts` of the gradient by this layer's weights, and hands it to `ending`.
    #[inline(always)]
    pub fn gradient<S: Simd>(
        &self,
        simd: S,
        Signals { inputs, deltas, live }: Signals,
        parts: Range<usize>,
        ending: &mut impl Ending<S>,
    ) {
        let (width, stride) = (self.input_blocks(), self.output_blocks());
        let batch = inputs.len() / width;
        if !self.in_panels {
            let scalars = Strided { items: floats(deltas), steps: (1, stride * LANES) };
            let (blocks, rows) = (Strided { items: inputs, steps: (width, 1) }, self.layer.outputs);
            return Product { scalars, blocks, rows, depths: batch, columns: parts, result_steps: (width, 1) }
                .run(simd, ending);
        }
        let scalars = Strided { items: floats(inputs), steps: (1, width * LANES) };
        let (blocks, result_steps) = (Strided { items: deltas, steps: (stride, 1) }, (1, self.columns));
        // The gradient of a dead column is a sum of no terms.
        for (rows, depths) in live.of_all().into_iter().zip([batch, 0]).take(if ending.ignores_zeros() { 1 } else { 2 })
        {
            Product { scalars, blocks, rows, depths, columns: parts.clone(), result_steps }.run(simd, ending);
        }
    }
}

/// What a layer's gradient is formed from.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub inputs: &'a [Block],
    pub deltas: &'a [Block],
    /// Only for a layer in panels.
    pub live: &'a Live,
}

/// The values of one layer for each row of a batch.
struct Stage {
    /// The weighted sums, which an activation then replaces by its slopes.
    sums: Vec<Block>,
    /// The activations, as the next layer's inputs.
    values: Vec<Block>,
    /// The gradient of the loss by the weighted sums.
    deltas: Vec<Block>,
}

/// Scratch space for one run's passes.
pub struct Network {
    stages: Vec<Stage>,
    loss_scratch: Vec<Block>,
    rows: usize,
}

impl Network {
    pub fn new(layout: &Layout, most_rows: usize) -> Self {
        let stage = |(index, layer): (usize, &Packed)| {
            let sums = zeros(most_rows * layer.output_blocks());
            let next = layout.layers.get(index + 1);
            let values = next.map_or(Vec::new(), |next| Batch::new(next, most_rows).inputs);
            Stage { deltas: sums.clone(), sums, values }
        };
        let logits = layout.layers.last().map_or(0, |last| last.layer.outputs);
        Self { stages: layout.layers.iter().enumerate().map(stage).collect(), loss_scratch: zeros(logits), rows: 0 }
    }

    /// Where [`Self::forward`] expects the weighted sums of the first layer.
    #[inline(always)]
    pub fn first_sums(&mut self) -> &mut Vec<Block> {
        &mut self.stages[0].sums
    }

    /// Goes from the first layer's sums to the loss. With a `share`, goes back as well, for that share of each row's
    /// loss. Returns whether every loss is within the divergence bound.
    #[inline(always)]
    pub fn forward<S: Simd>(
        &mut self,
        simd: S,
        layout: &Layout,
        weights: &[Block],
        batch: &Batch,
        share: Option<f32>,
        score: Option<&mut Score>,
    ) -> bool {
        self.rows = batch.labels.len();
        for (index, pair) in layout.layers.windows(2).enumerate() {
            let [stage, next] = self.stages.get_disjoint_mut([index, index + 1]).expect("a stage for each layer");
            let values = &mut stage.values[..self.rows * pair[1].input_blocks()];
            activate_rows(simd, &pair[0], &mut stage.sums, values, pair[1].input_blocks());
            pair[1].forward(simd, &weights[pair[1].span.clone()], values, &mut next.sums);
        }
        let last = self.stages.len() - 1;
        let (stage, stride) = (&mut self.stages[last], layout.layers[last].output_blocks() * LANES);
        let Batch { labels, groups, .. } = batch;
        let loss = Loss { logits: floats(&stage.sums), stride, labels, groups, scratch: &mut self.loss_scratch };
        let tame = loss.run(simd, share.map(|share| (floats_mut(&mut stage.deltas), share)), score);
        if share.is_some() {
            self.backward(simd, layout, weights);
        }
        tame
    }

    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, layout: &Layout, weights: &[Block]) {
        for (index, pair) in layout.layers.windows(2).enumerate().rev() {
            let [stage, next] = self.stages.get_disjoint_mut([index, index + 1]).expect("a stage for each layer");
            let width = pair[0].output_blocks();
            pair[1].pass_back(simd, weights, &next.deltas, self.rows, width, &mut stage.deltas);
            for (delta, slope) in stage.deltas[..self.rows * width].iter_mut().zip(&stage.sums) {
                store(load(simd, delta) * load(simd, slope), delta);
            }
        }
    }

    /// After a pass both ways, the gradient by the means that a trunk gave.
    #[inline(always)]
    pub fn input_gradient<S: Simd>(&self, simd: S, layout: &Layout, weights: &[Block]) -> Vec<Block> {
        let width = layout.layers[0].layer.inputs / LANES;
        let mut gradient = zeros(self.rows * width);
        layout.layers[0].pass_back(simd, weights, &self.stages[0].deltas, self.rows, width, &mut gradient);
        gradient
    }

    /// Raises `peaks` to the values of the last pass. It has a row of values for each hidden layer.
    #[inline(always)]
    pub fn raise_peaks<S: Simd>(&self, simd: S, peaks: &mut [Vec<Block>]) {
        for (stage, peaks) in self.stages.iter().zip(peaks) {
            for row in stage.values.chunks(peaks.len()).take(self.rows) {
                for (peak, value) in peaks.iter_mut().zip(row) {
                    store(load(simd, peak).max(load(simd, value)), peak);
                }
            }
        }
    }

    /// Those of a layer, after a pass both ways.
    #[inline(always)]
    pub fn signals<'a>(&'a self, layout: &Layout, index: usize, batch: &'a Batch) -> Signals<'a> {
        let inputs = if index == 0 { &batch.inputs } else { &self.stages[index - 1].values };
        let inputs = &inputs[..self.rows * layout.layers[index].input_blocks()];
        Signals { inputs, deltas: &self.stages[index].deltas, live: &batch.live }
    }

    /// Stores the gradient by all the weights, or adds to it.
    #[inline(always)]
    pub fn store_gradient<S: Simd>(&self, simd: S, layout: &Layout, batch: &Batch, gradient: &mut [Block], adds: bool) {
        for (index, layer) in layout.layers.iter().enumerate() {
            let mut ending = Store { to: &mut gradient[layer.span.clone()], adds };
            layer.gradient(simd, self.signals(layout, index, batch), layer.parts(), &mut ending);
        }
    }
}

/// Writes activations to `values` and their slopes over `sums`. Padding keeps its value, and gets a slope of 0.
#[inline(always)]
fn activate_rows<S: Simd>(simd: S, layer: &Packed, sums: &mut [Block], values: &mut [Block], value_blocks: usize) {
    let activation = layer.layer.activation.expect("a hidden layer has an activation");
    let lanes =
        Vector::load_array(simd, const { [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.] });
    for (sums, values) in sums.chunks_mut(layer.output_blocks()).zip(values.chunks_mut(value_blocks)) {
        for (block, (sum, to)) in sums.iter_mut().zip(values).enumerate() {
            let real = lanes.simd_lt((layer.layer.outputs - block * LANES) as f32);
            let (value, slope) = activate(activation, load(simd, sum));
            store(real.select(value, load(simd, to)), to);
            store(real.select(slope, splat(simd, 0.0)), sum);
        }
    }
}
