// Keeps the largest value that each unit of a hidden layer has had in an evaluation. A ReLU unit whose peak is 0 is dead.
// One invocation for each (run, block of that layer). `peaks` is laid out like one row of a run's part of `work`.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> peaks: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let layer = shape.layers[argument.value];
    let block = number % layer.output_blocks;
    let run = number / layer.output_blocks;
    if run >= call.runs {
        return;
    }

    let place = (run * shape.run_length + layer.values) / shape.row_room + block;
    var peak = vec4(0.0);
    if this_step() > 0u {
        peak = peaks[place];
    }
    for (var row = 0u; row < call.rows; row++) {
        if work[label_of(runs[run].tree, row)].y > 0.0 {
            peak = max(peak, work[value_row(run, layer, row) + block]);
        }
    }
    peaks[place] = peak;
}
