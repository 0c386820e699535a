//! Fits a small model into one workgroup's memory, and writes the constants that `shaders/whole.wgsl` is compiled with.
//! `shaders/shared/resident.wgsl` describes chunks, passes, items and slices.

use std::fmt::Write;

use super::MOST_LOOPS;
use super::layout::{BLOCK_BYTES, GpuLayer};

/// Each layer adds to the kernel's length, and to the time that it takes to compile.
const MOST_LAYERS: usize = 12;
/// The tiles whose gradients an invocation can keep in registers.
const MOST_LANE_TILES: u32 = 3;
/// What an invocation may spend on a step. Past this, many workgroups for each run are worth their dispatches.
const MOST_INSTRUCTIONS: u32 = 100_000;

/// About what these cost, in instructions.
const READ: u32 = 5;
const BARRIER: u32 = 40;
const RESULT: u32 = 50;
const LOSS: u32 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pass {
    layer: usize,
    is_back: bool,
    item_rows: u32,
    slices: u32,
    /// What the busiest invocation spends on it, and how many turns its loops take.
    instructions: u32,
    loops: u32,
}

#[derive(Clone, Debug)]
pub struct Whole {
    /// Their values and deltas are places in workgroup memory.
    layers: Vec<GpuLayer>,
    batch_rows: u32,
    chunk_rows: u32,
    is_projected: bool,
    /// The invocations of the workgroup.
    size: u32,
    gradient_slices: u32,
    /// Where the values and the deltas end.
    partial_sums: u32,
    passes: Vec<Pass>,
}

impl Whole {
    /// The quickest plan that fits a workgroup's `memory_bytes`, if any is quick enough.
    pub fn new(layers: &[GpuLayer], batch_rows: u32, is_projected: bool, memory_bytes: u32) -> Option<Self> {
        let tiles: u32 = layers.iter().map(GpuLayer::tiles).sum();
        let work_blocks = (memory_bytes / BLOCK_BYTES as u32).checked_sub(tiles.checked_mul(4)?)?;
        let size = (tiles * batch_rows.min(1024) / 4).max(tiles).next_power_of_two().clamp(32, 256);
        if layers.len() > MOST_LAYERS || tiles > MOST_LANE_TILES * size || batch_rows > MOST_INSTRUCTIONS {
            return None;
        }
        let plans = (1..=batch_rows.min(size)).filter_map(|chunk_rows| {
            let layers = layers.to_vec();
            let (gradient_slices, partial_sums, passes) = Default::default();
            Self { layers, batch_rows, chunk_rows, is_projected, size, gradient_slices, partial_sums, passes }
                .fitted(work_blocks)
        });
        let best = plans.min_by_key(Self::instructions)?;
        (best.instructions() <= MOST_INSTRUCTIONS && best.most_steps() > 0).then_some(best)
    }

    /// Lays out a chunk's values and deltas, and cuts the sums into as many slices as pay and fit.
    fn fitted(mut self, work_blocks: u32) -> Option<Self> {
        for layer in &mut self.layers {
            layer.values = self.partial_sums;
            layer.deltas = layer.values + self.chunk_rows * (layer.value_blocks | 1);
            self.partial_sums = layer.deltas + self.chunk_rows * (layer.output_blocks | 1);
        }
        let spare_blocks = work_blocks.checked_sub(self.partial_sums)?;
        let forward = (0..self.layers.len()).map(|layer| self.quickest_pass(layer, false, spare_blocks));
        let back = (0..self.layers.len() - 1).rev().map(|layer| self.quickest_pass(layer, true, spare_blocks));
        self.passes = forward.chain(back).collect();
        // A slice of fewer than eight rows does not repay the barriers that join the slices.
        let fitting = self.size.min(work_blocks / 4) / self.tiles();
        self.gradient_slices = fitting.min(self.batch_rows / 8).min(self.chunk_rows).max(1);
        (self.work_blocks() <= work_blocks).then_some(self)
    }

    fn quickest_pass(&self, layer: usize, is_back: bool, spare_blocks: u32) -> Pass {
        let blocks = self.layers[layer].output_blocks;
        let depth = if is_back { self.layers[layer + 1].output_blocks } else { self.layers[layer].input_blocks };
        let results = self.chunk_rows * blocks;
        let pass = |item_rows: u32, slices: u32| {
            let rounds = (self.chunk_rows.div_ceil(item_rows) * blocks * slices).div_ceil(self.size);
            let turns = depth.div_ceil(slices);
            let turn = 16 * item_rows + READ * (4 + item_rows);
            let (ending, joins) = if slices == 1 { (RESULT, 0) } else { (READ, results.div_ceil(self.size)) };
            let instructions =
                rounds * (turns * turn + item_rows * ending) + joins * (BARRIER + slices * READ + RESULT) + BARRIER;
            let loops = rounds * (turns + item_rows + 3) + joins * (slices + 2) + 2;
            Pass { layer, is_back, item_rows, slices, instructions, loops }
        };
        let most_slices = depth.min(spare_blocks / results).clamp(1, 32);
        let all = (1..=4).flat_map(|item_rows| (1..=most_slices).map(move |slices| pass(item_rows, slices)));
        all.min_by_key(|pass| pass.instructions).expect("one slice always fits")
    }

    fn tiles(&self) -> u32 {
        self.layers.iter().map(GpuLayer::tiles).sum()
    }

    /// The length of `work`, which also serves to join the gradient's slices and to sum the weights' norm.
    fn work_blocks(&self) -> u32 {
        let sliced = self.passes.iter().filter(|pass| pass.slices > 1);
        let partial_sums = sliced.map(|pass| pass.slices * self.chunk_rows * self.layers[pass.layer].output_blocks);
        let gradients = if self.gradient_slices > 1 { 4 * self.tiles() * self.gradient_slices } else { 0 };
        let norm = if self.is_projected { self.size } else { 0 };
        (self.partial_sums + partial_sums.max().unwrap_or(0)).max(gradients).max(norm)
    }

    /// The turns of an invocation's loops over a chunk's rows.
    fn gradient_turns(&self) -> u32 {
        self.tiles().div_ceil(self.size) * self.chunk_rows.div_ceil(self.gradient_slices)
    }

    fn instructions(&self) -> u32 {
        let passes: u32 = self.passes.iter().map(|pass| pass.instructions).sum();
        let chunk = passes + LOSS + 2 * BARRIER + self.gradient_turns() * (16 + 2 * READ);
        self.batch_rows.div_ceil(self.chunk_rows).saturating_mul(chunk)
    }

    /// The steps of a dispatch, within the loops that every driver runs. A driver may count their exits too.
    pub fn most_steps(&self) -> u32 {
        let passes: u32 = self.passes.iter().map(|pass| pass.loops).sum();
        let loss = 3 * (self.layers[self.layers.len() - 1].output_blocks + 1);
        let chunk = passes + loss + 2 * self.gradient_turns() + 4 * MOST_LANE_TILES;
        let ending = self.gradient_slices + u32::from(self.is_projected) * self.size + 4 * MOST_LANE_TILES;
        MOST_LOOPS / (2 * (self.batch_rows.div_ceil(self.chunk_rows) * chunk + ending))
    }

    pub fn constants(&self) -> String {
        let numbers = [
            ("WHOLE_SIZE", self.size),
            ("LAYER_COUNT", self.layers.len() as u32),
            ("TILES", self.tiles()),
            ("BATCH_ROWS", self.batch_rows),
            ("CHUNK_ROWS", self.chunk_rows),
            ("GRADIENT_SLICES", self.gradient_slices),
            ("PARTIAL_SUMS", self.partial_sums),
            ("WORK_BLOCKS", self.work_blocks()),
        ];
        let layers: Vec<String> = self.layers.iter().copied().map(GpuLayer::to_wgsl).collect();
        let mut text = format!("const LAYERS = array({});\n", layers.join(", "));
        _ = writeln!(text, "const IS_PROJECTED = {};", self.is_projected);
        for (name, value) in numbers {
            _ = writeln!(text, "const {name} = {value}u;");
        }
        for (name, is_back) in [("forward_passes", false), ("backward_passes", true)] {
            let calls: String =
                self.passes.iter().copied().filter(|pass| pass.is_back == is_back).map(Pass::to_wgsl).collect();
            _ = writeln!(text, "fn {name}(chunk: Chunk, lane: u32) {{\n{calls}}}");
        }
        text
    }
}

impl Pass {
    fn to_wgsl(self) -> String {
        let Self { layer, is_back, item_rows, slices, .. } = self;
        let source = if is_back { layer + 1 } else { layer.saturating_sub(1) };
        let is_first = layer == 0 && !is_back;
        let pass = format!("Pass(LAYERS[{layer}], LAYERS[{source}], {is_first}, {is_back}, {item_rows}u, {slices}u)");
        format!("    make_pass({pass}, chunk, lane);\n")
    }
}
