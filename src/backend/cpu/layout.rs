//! How parameters and batches lie in memory: in aligned blocks of 16 numbers, padded with zeros.
//!
//! A bias is the weight of one more input, which is always 1.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::model::{Layer, Model, Stage, Unit};

pub const LANES: usize = 16;

/// One cache line, and one vector.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; LANES]);

pub fn zeros(blocks: usize) -> Vec<Block> {
    vec![Block::zeroed(); blocks]
}

#[inline(always)]
pub fn floats(blocks: &[Block]) -> &[f32] {
    bytemuck::cast_slice(blocks)
}

#[inline(always)]
pub fn floats_mut(blocks: &mut [Block]) -> &mut [f32] {
    bytemuck::cast_slice_mut(blocks)
}

#[derive(Clone, Debug)]
pub struct Packed {
    pub layer: Layer,
    /// Its inputs, the constant one included.
    pub columns: usize,
    /// Whether the blocks run along the outputs, as `[outputs / 16][columns]`, and not along the inputs, as
    /// `[outputs][columns / 16]`. Panels need no sums across a vector, but cannot pass a gradient back without them, so
    /// only a first layer has them, and only one wide enough to fill half a block.
    pub in_panels: bool,
    /// Its blocks among all the parameters.
    pub span: Range<usize>,
}

impl Packed {
    #[inline(always)]
    pub fn input_blocks(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn output_blocks(&self) -> usize {
        self.layer.outputs.div_ceil(LANES)
    }

    #[inline(always)]
    fn place(&self, output: usize, column: usize) -> usize {
        let inside = match self.in_panels {
            true => (output / LANES * self.columns + column) * LANES + output % LANES,
            false => output * self.input_blocks() * LANES + column,
        };
        self.span.start * LANES + inside
    }
}

/// A convolution's weights lie as `[outputs / 16][depth]`. The depth runs by block of inputs, then by tap, then by input.
#[inline]
pub fn depth_of(stage: &Stage, input: usize, tap: usize) -> usize {
    let first = input / LANES * LANES;
    first * stage.window.taps() + tap * LANES.min(stage.from.channels - first) + input % LANES
}

/// The blocks of a convolution's weights and of its batch norm's parameters, and those among the running statistics.
pub struct PackedUnit {
    pub weight: Range<usize>,
    pub affine: Range<usize>,
    pub running: Range<usize>,
}

/// The dense layers come first, then the units of a trunk, and then their running statistics.
pub struct Layout {
    pub layers: Vec<Packed>,
    /// For each stage of the trunk.
    pub units: Vec<Option<PackedUnit>>,
    /// The length of the parameters, and that with the statistics.
    pub trained: usize,
    pub blocks: usize,
    model: Model,
}

impl Layout {
    pub fn new(model: &Model) -> Self {
        let mut layout = Self { layers: Vec::new(), units: Vec::new(), trained: 0, blocks: 0, model: model.clone() };
        for layer in model.layers() {
            let columns = layer.inputs + usize::from(layer.has_bias());
            let in_panels = layout.layers.is_empty() && model.trunk.is_none() && layer.outputs >= LANES / 2;
            let start = layout.blocks;
            layout.blocks += match in_panels {
                true => layer.outputs.div_ceil(LANES) * columns,
                false => layer.outputs * columns.div_ceil(LANES),
            };
            layout.layers.push(Packed { layer, columns, in_panels, span: start..layout.blocks });
        }
        let moved = |span: &Range<usize>, start: usize| start + span.start / LANES..start + span.end / LANES;
        let packed = |unit: &Unit| PackedUnit {
            weight: moved(&unit.weight, layout.blocks),
            affine: moved(&unit.affine, layout.blocks),
            running: moved(&unit.running, 0),
        };
        layout.units = model.stages().iter().map(|stage| stage.unit().map(packed)).collect();
        layout.trained = layout.blocks + model.trunk.as_ref().map_or(0, |trunk| trunk.parameters / LANES);
        layout.blocks = layout.trained + (model.values() - model.parameters()) / LANES;
        layout
    }

    /// Visits each value's index in the model's order, and its index here.
    fn for_each_value(&self, mut visit: impl FnMut(usize, usize)) {
        for at in &self.layers {
            at.layer.for_each_parameter(|index, output, column| visit(index, at.place(output, column)));
        }
        for (stage, packed) in self.model.stages().iter().zip(&self.units) {
            let Some((unit, packed)) = stage.unit().zip(packed.as_ref()) else { continue };
            let depth = stage.from.channels * stage.window.taps();
            stage.for_each_weight(|index, output, input, tap| {
                let block = packed.weight.start + output / LANES * depth + depth_of(stage, input, tap);
                visit(index, block * LANES + output % LANES);
            });
            unit.affine.clone().zip(packed.affine.start * LANES..).for_each(|(index, place)| visit(index, place));
        }
        let statistics = self.model.parameters()..self.model.values();
        statistics.zip(self.trained * LANES..).for_each(|(index, place)| visit(index, place));
    }

    /// Writes values given in the model's order. None at all means zeros.
    pub fn pack(&self, values: &[f32], blocks: &mut [Block]) {
        let packed = floats_mut(blocks);
        packed.fill(0.0);
        if !values.is_empty() {
            self.for_each_value(|index, place| packed[place] = values[index]);
        }
    }

    pub fn unpack(&self, blocks: &[Block]) -> Vec<f32> {
        let (packed, mut values) = (floats(blocks), vec![0.0; self.model.values()]);
        self.for_each_value(|index, place| values[index] = packed[place]);
        values
    }
}
