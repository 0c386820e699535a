// The pass back through batch norm. One invocation for each (run, pixel, block). Replaces `sums` by their gradient.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> moments: array<vec4f>;
@group(1) @binding(3) var<storage, read> trends: array<vec4f>;
@group(1) @binding(4) var<storage, read> deltas: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> sums: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let run = at / blocks_of(stage.result);
    if run < call.runs {
        let standard = standard_of(stage, run, at % stage.result.z);
        let trend = statistic_of(stage, run, at % stage.result.z);
        let centred = deltas[at] - trends[trend + stage.result.z] - normal_of(standard, sums[at]) * trends[trend];
        sums[at] = standard.scale * standard.inverse_deviation * centred;
    }
}
