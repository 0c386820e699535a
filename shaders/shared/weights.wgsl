// Needs the binding `weights`.

// The 16 weights from one block of inputs to one block of outputs, with a column for each input.
fn weight_tile(slot: u32, layer: Layer, input_block: u32, output_block: u32) -> mat4x4f {
    let at = tile_at(slot, layer, input_block, output_block);
    let down = layer.output_blocks;
    return mat4x4f(weights[at], weights[at + down], weights[at + 2u * down], weights[at + 3u * down]);
}
