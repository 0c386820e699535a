// Sums the squared differences of two runs' reported weights, in a fixed order. Runs 2k and 2k + 1 are a pair.
// One workgroup for each (pair, part). Overwrites the start of `norms`.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> lag: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> norms: array<f32>;

var<workgroup> lane_sums: array<f32, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let group = number_of(invocation) / GROUP_SIZE;
    let run = 2u * (group / shape.norm_parts);
    // Spare workgroups cannot return yet: all must reach the barrier.
    let blocks = select(0u, shape.trained, run < call.runs);
    var sum = 0.0;
    for (var k = (group % shape.norm_parts) * GROUP_SIZE + invocation.lane; k < blocks; k += shape.norm_parts * GROUP_SIZE) {
        let at = vec2(runs[run].slot, runs[run + 1u].slot) * shape.parameters + k;
        var apart = weights[at.x] - weights[at.y];
        if shape.averaged != 0u {
            apart += call.lag_share * (lag[at.x] - lag[at.y]);
        }
        sum += dot(apart, apart);
    }
    lane_sums[invocation.lane] = sum;
    workgroupBarrier();
    if invocation.lane == 0u && run < call.runs {
        for (var lane = 1u; lane < GROUP_SIZE; lane++) {
            sum += lane_sums[lane];
        }
        norms[group] = sum;
    }
}
