// Finds a tile of 16 weights in any dense layer. Needs the binding `runs`.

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
