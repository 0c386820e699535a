//! The passes of a batch through the convolutional stages of a model.

use fearless_simd::{Level, dispatch};

use super::batch_norm::{BatchNorm, track};
use super::convolution::{Convolution, Scratch};
use super::layout::{Block, LANES, Layout, PackedUnit, floats, floats_mut, zeros};
use super::planes::Grid;
use super::pooling::{self, Pooling};
use crate::model::{Stage, StageKind, Trunk};

/// Scratch space for one run's passes.
pub struct Passes {
    level: Level,
    stages: Vec<Stage>,
    /// By tensor.
    grids: Vec<Grid>,
    values: Vec<Vec<Block>>,
    /// By stage: a convolution's sums and then their gradient, or a pool's winners.
    sums: Vec<Vec<Block>>,
    convolutions: Vec<Option<Convolution>>,
    /// What the last pass normalised with, laid out as the running statistics.
    moments: Vec<Block>,
    deltas: Vec<Vec<Block>>,
    scratch: Scratch,
    /// Of the last pass.
    images: usize,
    is_training: bool,
}

impl Passes {
    pub fn new(level: Level, trunk: &Trunk, most_images: usize) -> Self {
        let border = |is_image: bool| {
            let readers = trunk.units().filter(|(stage, _)| (stage.input == 0) == is_image);
            readers.map(|(stage, _)| stage.window.padding()).max().unwrap_or(0)
        };
        let grids: Vec<Grid> = (0..=trunk.stages.len())
            .map(|tensor| Grid::new(trunk.shape(tensor), border(tensor == 0), most_images))
            .collect();
        let stages = || trunk.stages.iter().zip(&grids[1..]);
        let convolution = |(stage, to): (&Stage, _)| {
            stage.unit().map(|_| Convolution::new(stage, &grids[stage.input], to, most_images))
        };
        let deltas = trunk.gradients().into_iter().map(|shape| Grid::new(shape, border(false), most_images).zeros());
        Self {
            level,
            stages: trunk.stages.clone(),
            values: grids.iter().map(Grid::zeros).collect(),
            sums: stages()
                .map(|(stage, to)| if stage.kind == StageKind::Subsample { zeros(0) } else { to.zeros() })
                .collect(),
            convolutions: stages().map(convolution).collect(),
            moments: zeros(trunk.statistics / LANES),
            deltas: deltas.collect(),
            scratch: Scratch::new(level),
            images: 0,
            is_training: false,
            grids,
        }
    }

    /// Sets one image of the batch.
    pub fn write(&mut self, image: usize, features: &[f32]) {
        self.grids[0].write(features, image, &mut self.values[0]);
    }

    /// Goes from the images to `means`, which is a row for each, and the blocks of a row.
    pub fn forward(&mut self, layout: &Layout, weights: &[Block], is_training: bool, means: (&mut [Block], usize)) {
        let (images, level) = (means.0.len() / means.1, self.level);
        (self.images, self.is_training) = (images, is_training);
        self.moments.copy_from_slice(&weights[layout.trained..]);
        for (index, stage) in self.stages.iter().enumerate() {
            let (earlier, [values, ..]) = self.values.split_at_mut(index + 1) else { unreachable!("it has a tensor") };
            let (inputs, sums, grid) = (&earlier[stage.input], &mut self.sums[index], &self.grids[index + 1]);
            let pooling = Pooling { from: &self.grids[stage.input], to: grid, window: stage.window, images };
            match (&stage.kind, self.convolutions[index].as_ref().zip(layout.units[index].as_ref())) {
                (StageKind::Convolve(unit), Some((convolution, PackedUnit { weight, affine, running }))) => {
                    convolution.forward(&mut self.scratch, images, [inputs, &weights[weight.clone()]], sums);
                    let (affine, residual) =
                        (&weights[affine.clone()], unit.residual.map(|tensor| &earlier[tensor][..]));
                    let norm = BatchNorm { grid, images, affine, residual, activation: unit.activation, is_training };
                    dispatch!(level, simd => norm.forward(simd, sums, &mut self.moments[running.clone()], values));
                }
                (StageKind::MaxPool, _) => dispatch!(level, simd => pooling.max(simd, inputs, values, sums)),
                _ => pooling.for_each_kept(|from, to| floats_mut(values)[to].copy_from_slice(&floats(inputs)[from])),
            }
        }
        let last = self.stages.len();
        for (image, row) in means.0.chunks_mut(means.1).enumerate() {
            pooling::mean(&self.grids[last], &self.values[last], image, row);
        }
    }

    /// Goes back from the gradient by the means. Stores the gradient by the trunk's parameters, or adds to it.
    pub fn backward(
        &mut self,
        layout: &Layout,
        weights: &[Block],
        by_means: &[Block],
        gradient: &mut [Block],
        adds: bool,
    ) {
        let Self { images, level, is_training, .. } = *self;
        let last = self.stages.len();
        for (image, row) in by_means.chunks(self.grids[last].planes()).take(images).enumerate() {
            pooling::mean_back(&self.grids[last], row, image, &mut self.deltas[self.stages[last - 1].gradient]);
        }
        for (index, stage) in self.stages.iter().enumerate().rev() {
            let (sums, grid, source) = (&mut self.sums[index], &self.grids[index + 1], stage.input.checked_sub(1));
            let target = source.map(|source| self.stages[source].gradient);
            if let (Some(unit), Some(convolution), Some(PackedUnit { weight, affine, running })) =
                (stage.unit(), &self.convolutions[index], &layout.units[index])
            {
                if !adds {
                    floats_mut(&mut gradient[affine.clone()]).fill(0.0);
                }
                let (residual, activation) = (unit.residual.map(|tensor| &self.values[tensor][..]), unit.activation);
                let norm =
                    BatchNorm { grid, images, affine: &weights[affine.clone()], residual, activation, is_training };
                let (moments, deltas) = (&self.moments[running.clone()], &mut self.deltas[stage.gradient]);
                dispatch!(level, simd => norm.backward(simd, sums, moments, deltas, &mut gradient[affine.clone()]));
                let by_weights = (&mut gradient[weight.clone()], adds);
                convolution.weight_gradient(&mut self.scratch, images, [&self.values[stage.input], sums], by_weights);
                if let Some(target) = target {
                    let by_inputs = (&mut self.deltas[target][..], stage.adds);
                    convolution.input_gradient(&mut self.scratch, images, [&weights[weight.clone()], sums], by_inputs);
                }
            } else if let Some(target) = target {
                let pooling = Pooling { from: &self.grids[stage.input], to: grid, window: stage.window, images };
                let [deltas, by_inputs] = self.deltas.get_disjoint_mut([stage.gradient, target]).expect("they differ");
                if !stage.adds {
                    floats_mut(by_inputs).fill(0.0);
                }
                match stage.kind {
                    StageKind::MaxPool => dispatch!(level, simd => pooling.max_back(simd, deltas, sums, by_inputs)),
                    _ => pooling.for_each_kept(|from, to| {
                        floats_mut(by_inputs)[from]
                            .iter_mut()
                            .zip(&floats(deltas)[to])
                            .for_each(|(sum, delta)| *sum += delta);
                    }),
                }
            }
        }
    }

    /// Moves the running statistics towards those of the last batch, as update `t`. `lag` is theirs, or empty.
    pub fn track(&self, layout: &Layout, t: u32, statistics: &mut [Block], lag: &mut [Block]) {
        let before = if lag.is_empty() { Vec::new() } else { floats(statistics).to_vec() };
        for (unit, grid) in layout.units.iter().zip(&self.grids[1..]) {
            let Some(PackedUnit { running, .. }) = unit else { continue };
            let count = grid.places(self.images).len();
            track(floats_mut(&mut statistics[running.clone()]), floats(&self.moments[running.clone()]), count);
        }
        for ((lag, old), new) in floats_mut(lag).iter_mut().zip(before).zip(floats(statistics)) {
            *lag += (old - new) * t as f32;
        }
    }
}
