// The loss's gradient by the logits. One invocation for each (run, row). Overwrites the last layer's deltas.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read_write> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let run = number / call.rows;
    let row = number % call.rows;
    if run < call.runs {
        put_loss_gradient(run, shape.layers[shape.layer_count - 1u], row, work[label_of(runs[run].tree, row)]);
    }
}
