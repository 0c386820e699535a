// Adds a chunk's losses, right guesses, wild losses and squared losses to `scores`, and ends the chunk.
// One invocation for each (run, row), with a sum of its own. The host adds those up.
// On the probes each chunk overwrites the last, since the host wants every loss by itself.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> scores: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let row = number % call.rows;
    let run = number / call.rows;
    if run >= call.runs {
        return;
    }

    var score = vec4(0.0);
    if this_step() > 0u && call.table != PROBES {
        score = scores[number];
    }
    let label_and_share = work[label_of(runs[run].tree, row)];
    if label_and_share.y > 0.0 {
        let last = shape.layers[shape.layer_count - 1u];
        let label = u32(label_and_share.x);
        let judged = judge(value_row(run, last, row), last, label);
        score += vec4(judged.loss, f32(judged.guess == label), f32(judged.wild), judged.loss * judged.loss);
    }
    scores[number] = score;
    count_tick(number);
}
