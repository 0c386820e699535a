// The gradient by 16 weights of any layer. Needs the bindings `runs` and `work`.

struct WeightTile {
    number: u32,
    input_block: u32,
    output_block: u32,
}

// A run has `shape.tiles` tiles, which are counted as they lie.
fn nth_tile(tile: u32) -> WeightTile {
    var number = 0u;
    while number + 1u < shape.layer_count && shape.layers[number + 1u].weights <= 4u * tile {
        number++;
    }
    let layer = shape.layers[number];
    let own = tile - layer.weights / 4u;
    let first = own / (PANEL * layer.input_blocks) * PANEL;
    let in_panel = own - first * layer.input_blocks;
    let width = min(PANEL, layer.output_blocks - first);
    return WeightTile(number, in_panel / width, first + in_panel % width);
}

fn places_of(run: u32, tile: WeightTile) -> vec4u {
    return tile_at(runs[run].slot, shape.layers[tile.number], tile.input_block, tile.output_block);
}

// With a column for each input. The batch is summed in the order of its rows.
fn tile_gradient(run: u32, tile: WeightTile) -> mat4x4f {
    let layer = shape.layers[tile.number];
    let inputs = input_rows(run, runs[run].tree, tile.number);
    let deltas = delta_row(run, layer, 0u) + tile.output_block;
    var sums = mat4x4f();
    for (var row = 0u; row < call.rows; row++) {
        let x = work[inputs.x + row * inputs.y + tile.input_block];
        let delta = work[deltas + row * layer.output_blocks];
        sums += mat4x4f(delta * x.x, delta * x.y, delta * x.z, delta * x.w);
    }
    return sums;
}
