// The gradient by 16 weights of any layer. Needs `weight_tile`, and the bindings `runs` and `work`.

// With a column for each input. The batch is summed in the order of its rows.
fn tile_gradient(run: u32, tile: WeightTile) -> mat4x4f {
    let layer = shape.layers[tile.number];
    let inputs = input_rows(run, runs[run].tree, tile.number);
    let deltas = delta_row(run, layer, 0u) + tile.output_block;
    var sums = mat4x4f();
    for (var row = 0u; row < call.rows; row++) {
        let x = work[inputs.x + row * inputs.y + tile.input_block];
        let delta = work[deltas + row * layer.output_blocks];
        sums = add_outer_product(sums, delta, x);
    }
    return sums;
}
