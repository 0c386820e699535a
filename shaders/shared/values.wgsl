// The end of a dense layer's pass forward. Needs `math` and the binding `work`.

// Overwrites a block of values, with the next layer's constant input after the last, and puts the slopes where the deltas go.
fn put_values(run: u32, layer: Layer, row: u32, block: u32, sums: vec4f) {
    if row >= call.rows || block >= layer.output_blocks {
        return;
    }
    let curve = activate(layer.activation, sums);
    let real = lanes_of(block) < vec4(layer.outputs);
    let padding = select(vec4(0.0), vec4(f32(shape.constant)), lanes_of(block) == vec4(layer.outputs));
    work[value_row(run, layer, row) + block] = select(padding, curve.value, real);
    work[delta_row(run, layer, row) + block] = select(vec4(0.0), curve.slope, real);
    if block + 1u == layer.output_blocks && layer.value_blocks > layer.output_blocks {
        work[value_row(run, layer, row) + block + 1u] = vec4(1.0, 0.0, 0.0, 0.0);
    }
}
