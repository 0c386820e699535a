// Adds a chunk's losses, right guesses, wild losses and squared losses to `scores`, and ends the chunk.
// One invocation for each (run, row), with a sum of its own. The host adds those up.
// On the probes each chunk overwrites the last, since the host wants every loss by itself.
// On the whole test set, the sums of all rows are followed by one for each (run, test group), with its own invocation.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> scores: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> status: Status;

fn score_of(run: u32, row: u32) -> vec4f {
    let last = shape.layers[shape.layer_count - 1u];
    let label = u32(work[label_of(runs[run].tree, row)].x);
    let judged = judge(value_row(run, last, row), last, label);
    return vec4(judged.loss, f32(judged.guess == label), f32(judged.wild), judged.loss * judged.loss);
}

// The first row from `start` on that holds an example of this group, or `call.rows` if there is none.
fn next_in_group(run: u32, group: u32, start: u32) -> u32 {
    var row = start;
    for (; row < call.rows; row++) {
        let gathered = work[label_of(runs[run].tree, row)];
        if gathered.y > 0.0 && u32(gathered.z) == group {
            break;
        }
    }
    return row;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let row_sums = call.runs * call.rows;
    if number >= row_sums + select(0u, call.runs * TEST_GROUPS, call.table == WHOLE_TEST) {
        return;
    }

    var score = vec4(0.0);
    if this_step() > 0u && call.table != PROBES {
        score = scores[number];
    }
    if number < row_sums {
        let run = number / call.rows;
        let row = number % call.rows;
        if work[label_of(runs[run].tree, row)].y > 0.0 {
            score += score_of(run, row);
        }
    } else {
        let run = (number - row_sums) / TEST_GROUPS;
        let group = (number - row_sums) % TEST_GROUPS;
        for (var row = next_in_group(run, group, 0u); row < call.rows; row = next_in_group(run, group, row + 1u)) {
            score += score_of(run, row);
        }
    }
    scores[number] = score;
    count_tick(number);
}
