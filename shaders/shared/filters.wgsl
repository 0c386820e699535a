// Needs `convolution`, `weights`, and the binding `runs`.

// Where a run's filters start.
fn filters_of(run: u32) -> u32 {
    return runs[run].slot * shape.parameters + this_stage().weights;
}

// The weights from one block of a window to one block of outputs, with a column for each input.
fn filter_tile(start: u32, depth: u32, output_block: u32) -> mat4x4f {
    return weight_tile(start + lanes_of(depth) * result().z + output_block);
}
