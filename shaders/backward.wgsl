// The backward pass into a hidden layer from the next one. One invocation for each (run, row, block).
// Turns the layer's slopes into its deltas.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let layer = shape.layers[layer_number.value];
    let next = shape.layers[layer_number.value + 1u];
    let block = number % layer.output_blocks;
    let row = (number / layer.output_blocks) % call.rows;
    let run = number / layer.output_blocks / call.rows;
    if run >= call.runs {
        return;
    }

    var sums = vec4(0.0);
    for (var k = 0u; k < next.output_blocks; k++) {
        sums += work[delta_row(run, next, row) + k] * weight_tile(runs[run].slot, next, block, k);
    }
    work[delta_row(run, layer, row) + block] *= sums;
}
