//! How parameters and batches lie in memory: in aligned blocks of 16 numbers, padded with zeros.
//!
//! A bias is the weight of one more input, which is always 1.

use bytemuck::{Pod, Zeroable};

use crate::model::{Layer, Model};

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
    pub span: std::ops::Range<usize>,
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

pub struct Layout {
    pub layers: Vec<Packed>,
    /// The length of all the parameters.
    pub blocks: usize,
    parameters: usize,
}

impl Layout {
    pub fn new(model: &Model) -> Self {
        let mut layout = Self { layers: Vec::new(), blocks: 0, parameters: model.parameters() };
        for layer in model.layers() {
            let columns = layer.inputs + usize::from(layer.has_bias());
            let in_panels = layout.layers.is_empty() && layer.outputs >= LANES / 2;
            let start = layout.blocks;
            layout.blocks += match in_panels {
                true => layer.outputs.div_ceil(LANES) * columns,
                false => layer.outputs * columns.div_ceil(LANES),
            };
            layout.layers.push(Packed { layer, columns, in_panels, span: start..layout.blocks });
        }
        layout
    }

    /// Writes parameters given in the model's order. None at all means zeros.
    pub fn pack(&self, parameters: &[f32], blocks: &mut [Block]) {
        let packed = floats_mut(blocks);
        packed.fill(0.0);
        for at in self.layers.iter().filter(|_| !parameters.is_empty()) {
            at.layer.for_each_parameter(|index, output, column| packed[at.place(output, column)] = parameters[index]);
        }
    }

    pub fn unpack(&self, blocks: &[Block]) -> Vec<f32> {
        let (packed, mut parameters) = (floats(blocks), vec![0.0; self.parameters]);
        for at in &self.layers {
            at.layer.for_each_parameter(|index, output, column| parameters[index] = packed[at.place(output, column)]);
        }
        parameters
    }
}
