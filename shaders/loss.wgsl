// The loss's gradient by the logits, fused with the backward pass into the last hidden layer.
// One invocation for each (run, row, block of that layer), or for each (run, row) if there is none.
// Each works the softmax out for itself, which saves a dispatch. Overwrites the deltas of both layers.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let has_hidden = shape.layer_count > 1u;
    let last = shape.layers[shape.layer_count - 1u];
    let hidden = shape.layers[max(shape.layer_count, 2u) - 2u];
    let blocks = select(1u, hidden.output_blocks, has_hidden);
    let block = number % blocks;
    let row = (number / blocks) % call.rows;
    let run = number / blocks / call.rows;
    if run >= call.runs {
        return;
    }

    let logits = value_row(run, last, row);
    let label_and_share = work[label_of(runs[run].tree, row)];
    let label = u32(label_and_share.x);
    let judged = judge(logits, last, label);
    if judged.wild && block == 0u {
        mark_diverged(run);
    }
    var sums = vec4(0.0);
    for (var k = 0u; k < last.output_blocks; k++) {
        let delta = label_and_share.y * logit_gradient(logits, last, label, judged, k);
        if block == 0u {
            work[delta_row(run, last, row) + k] = delta;
        }
        sums += delta * weight_tile(runs[run].slot, last, block, k);
    }
    if has_hidden {
        work[delta_row(run, hidden, row) + block] *= sums;
    }
}
