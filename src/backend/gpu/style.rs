//! How the dense layers are spread over workgroups. It follows from the shapes of the model and the batch alone, and so
//! does the order of every sum. `shaders/shared/strip.wgsl` describes strips, items and slices.

use super::layout::GpuLayer;
use super::whole::Whole;

const STRIP_SIZE: u32 = 128;
const ITEM_ROWS: u32 = 12;
/// The tiles that an invocation of `ahead` updates in turn. Past this, a dispatch with an invocation for each is better.
const MOST_AHEAD_TILES: u32 = 64;

#[derive(Clone, Debug)]
pub enum Style {
    /// A workgroup makes many steps of a run in one dispatch.
    Whole(Whole),
    /// As `Layered`, but a large first layer's update also makes the next step's pass forward.
    Ahead,
    /// A dispatch for each pass of each layer.
    Layered,
}

impl Style {
    /// For a model with no trunk, and whole batches.
    pub fn new(layers: &[GpuLayer], rows: u32, is_projected: bool, workgroup_bytes: u32) -> Self {
        let can_look_ahead = layers.len() > 1
            && rows <= ITEM_ROWS
            && !is_projected
            && layers[0].input_blocks <= MOST_AHEAD_TILES * layers[0].slices[0];
        match Whole::new(layers, rows, is_projected, workgroup_bytes) {
            Some(whole) => Self::Whole(whole),
            None if can_look_ahead => Self::Ahead,
            None => Self::Layered,
        }
    }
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

/// Whether a dense layer's passes are matrix products through workgroup memory, rather than strips.
pub fn has_many_rows(rows: u32) -> bool {
    rows >= 32
}
