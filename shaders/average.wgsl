// Writes the mean of a run's iterates to `reported`, for an evaluation. One invocation for each (run, block).

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> lag: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> reported: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let run = number / shape.parameters;
    if run < call.runs {
        let at = runs[run].slot * shape.parameters + number % shape.parameters;
        reported[at] = weights[at] + call.lag_share * lag[at];
    }
}
