// One dense layer with its activation. One invocation for each (run, four rows, block of values).
// Overwrites the layer's values, the next layer's constant input among them, and puts its slopes where its deltas go.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

fn finish(run: u32, layer: Layer, row: u32, block: u32, sums: vec4f) {
    if row >= call.rows {
        return;
    }
    let curve = activate(layer.activation, sums);
    let real = lanes_of(block) < vec4(layer.outputs);
    let padding = select(vec4(0.0), vec4(f32(shape.constant)), lanes_of(block) == vec4(layer.outputs));
    work[value_row(run, layer, row) + block] = select(padding, curve.value, real);
    if block < layer.output_blocks {
        work[delta_row(run, layer, row) + block] = select(vec4(0.0), curve.slope, real);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let layer = shape.layers[layer_number.value];
    let row_tiles = (call.rows + 3u) / 4u;
    let block = number % layer.value_blocks;
    let row_tile = (number / layer.value_blocks) % row_tiles;
    let run = number / layer.value_blocks / row_tiles;
    if run >= call.runs {
        return;
    }

    let slot = runs[run].slot;
    let inputs = input_rows(run, runs[run].tree, layer_number.value);
    let rows = lanes_of(row_tile);
    let at = inputs.x + min(rows, vec4(call.rows - 1u)) * inputs.y;
    // A column for each row.
    var sums = mat4x4f();
    for (var k = 0u; k < layer.input_blocks && block < layer.output_blocks; k++) {
        sums += weight_tile(slot, layer, k, block) * mat4x4f(work[at.x + k], work[at.y + k], work[at.z + k], work[at.w + k]);
    }
    finish(run, layer, rows.x, block, sums[0]);
    finish(run, layer, rows.y, block, sums[1]);
    finish(run, layer, rows.z, block, sums[2]);
    finish(run, layer, rows.w, block, sums[3]);
}
