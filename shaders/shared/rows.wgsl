// A dense layer's inputs or deltas as operands of a product. Needs the binding `work`.

fn row_tiles() -> u32 {
    return (call.rows + 3u) / 4u;
}

// One block of four rows, with a column for each row. `source` has the place of row 0, and the step to the next row.
fn row_tile(source: vec2u, tile: u32, block: u32) -> mat4x4f {
    let rows = lanes_of(tile);
    let at = source.x + rows * source.y + block;
    var values = mat4x4f();
    values[0] = work[at.x];
    if rows.y < call.rows { values[1] = work[at.y]; }
    if rows.z < call.rows { values[2] = work[at.z]; }
    if rows.w < call.rows { values[3] = work[at.w]; }
    return values;
}

fn delta_rows(run: u32, layer: Layer) -> vec2u {
    return vec2(delta_row(run, layer, 0u), layer.output_blocks);
}
