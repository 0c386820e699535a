//! How the dense layers are spread over workgroups. It follows from the shapes of the model and the batch alone, and so
//! does the order of every sum. `shaders/shared/strip.wgsl` describes strips, items and slices.

use super::MOST_LOOPS;
use super::layout::GpuLayer;

const STRIP_SIZE: u32 = 128;
const ITEM_ROWS: u32 = 12;
/// Weights times rows that one workgroup trains in about the time that a few dispatches take to start.
const MOST_WHOLE_WORK: u64 = 400_000;

/// The tiles that an invocation of `ahead` updates in turn. Past this, a dispatch with an invocation for each is better.
const MOST_AHEAD_TILES: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A workgroup makes up to so many steps of a run in one dispatch.
    Whole { steps: u32 },
    /// Two dispatches a step: one for a large first layer, and a workgroup for the rest of each run.
    Ahead,
    /// A dispatch for each pass of each layer.
    Layered,
}

impl Style {
    /// For a model with no trunk, and whole batches.
    pub fn new(layers: &[GpuLayer], rows: u32, is_projected: bool) -> Self {
        let steps_from = |head: usize| {
            let tiles: u64 = layers[head..].iter().map(|layer| u64::from(layer.tiles())).sum();
            let is_small = 16 * tiles * u64::from(rows.next_multiple_of(ITEM_ROWS)) <= MOST_WHOLE_WORK;
            if is_small { MOST_LOOPS / loops_of_step(layers, head, rows) } else { 0 }
        };
        let can_look_ahead =
            rows <= ITEM_ROWS && !is_projected && layers[0].input_blocks <= MOST_AHEAD_TILES * layers[0].slices[0];
        match steps_from(0) {
            0 if can_look_ahead && layers.len() > 1 && steps_from(1) > 0 => Self::Ahead,
            0 => Self::Layered,
            steps => Self::Whole { steps },
        }
    }
}

/// Twice the loop iterations that an invocation of `whole` makes in a step, since a driver counts the exits too.
fn loops_of_step(layers: &[GpuLayer], head: usize, rows: u32) -> u32 {
    let pass = |layer: &GpuLayer, depth: u32, slices: u32| {
        let finish = 3 * (2 + 4u32.div_ceil(slices) * (slices + 2));
        strips(layer, rows, slices) * (depth.div_ceil(slices) + finish + 2) + 2
    };
    let forward: u32 = layers[head..].iter().map(|layer| pass(layer, layer.input_blocks, layer.slices[0])).sum();
    let back: u32 = layers.windows(2).map(|pair| pass(&pair[0], pair[1].output_blocks, pair[0].slices[2])).sum();
    let loss = rows.div_ceil(STRIP_SIZE) * 3 * (layers[layers.len() - 1].output_blocks + 2);
    let tiles: u32 = layers[head..].iter().map(GpuLayer::tiles).sum();
    let update = tiles.div_ceil(STRIP_SIZE) * (rows + layers.len() as u32 + 7) + tiles.min(STRIP_SIZE);
    2 * (forward + back + loss + update)
}

/// How many invocations share each sum over `depth` tiles: those that would be idle, and more if the sum is long.
pub fn slices(blocks: u32, rows: u32, depth: u32) -> u32 {
    let items = blocks.saturating_mul(rows.div_ceil(ITEM_ROWS)).min(STRIP_SIZE).next_power_of_two();
    let idle = (STRIP_SIZE / items).min(depth.next_power_of_two());
    // Eight items side by side read a whole panel.
    let long = (STRIP_SIZE / items.min(8)).min(1 << (depth / 8).max(1).ilog2());
    idle.max(long).min(64)
}

/// The workgroups of one run.
pub fn strips(layer: &GpuLayer, rows: u32, slices: u32) -> u32 {
    (layer.output_blocks * rows.div_ceil(ITEM_ROWS)).div_ceil(STRIP_SIZE / slices)
}

/// The workgroups of one run, if the rows and the outputs fill enough of a matrix product's tiles.
pub fn product_tiles(layer: &GpuLayer, rows: u32) -> Option<u32> {
    (rows >= 48 && layer.output_blocks >= 12).then(|| rows.div_ceil(64) * layer.output_blocks.div_ceil(16))
}
