// Where a run's values and deltas lie in the buffer `work`.

fn value_row(run: u32, layer: Layer, row: u32) -> u32 {
    return shape.runs_start + run * shape.run_length + layer.values + row * layer.value_blocks;
}

// Holds an activation's slopes after the forward pass, and the gradient by the weighted sums after the backward pass.
fn delta_row(run: u32, layer: Layer, row: u32) -> u32 {
    return shape.runs_start + run * shape.run_length + layer.deltas + row * layer.output_blocks;
}

// Where the inputs of a layer start, and the step from one row to the next.
fn input_rows(run: u32, tree: u32, number: u32) -> vec2u {
    if number == 0u {
        return vec2(gathered_row(tree, 0u), shape.layers[0].input_blocks + 1u);
    }
    let before = shape.layers[number - 1u];
    return vec2(value_row(run, before, 0u), before.value_blocks);
}
