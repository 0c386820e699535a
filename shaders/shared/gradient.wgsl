// The gradient by 16 weights of any layer. Needs the binding `work`.

struct TileGradient {
    // A column for each input.
    sums: mat4x4f,
    // Where the first column's weights lie, and the step to the next column's.
    at: u32,
    down: u32,
}

// A run has `shape.tiles` tiles. The batch is summed in the order of its rows.
fn tile_gradient(run_number: u32, run: Run, tile: u32) -> TileGradient {
    var number = 0u;
    while number + 1u < shape.layer_count && shape.layers[number + 1u].weights <= 4u * tile {
        number++;
    }
    let layer = shape.layers[number];
    let input_block = (tile - layer.weights / 4u) / layer.output_blocks;
    let output_block = (tile - layer.weights / 4u) % layer.output_blocks;
    let inputs = input_rows(run_number, run.tree, number);
    let deltas = delta_row(run_number, layer, 0u) + output_block;

    var sums = mat4x4f();
    for (var row = 0u; row < call.rows; row++) {
        let x = work[inputs.x + row * inputs.y + input_block];
        let delta = work[deltas + row * layer.output_blocks];
        sums += mat4x4f(delta * x.x, delta * x.y, delta * x.z, delta * x.w);
    }
    return TileGradient(sums, tile_at(run.slot, layer, input_block, output_block), layer.output_blocks);
}
