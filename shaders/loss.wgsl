// The loss's gradient by the logits. One invocation for each (run, row). Overwrites the last layer's deltas.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read_write> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    if number / call.rows < call.runs {
        put_loss_gradient(number / call.rows, number % call.rows);
    }
}
