// Sums squares over a run's parameters, in a fixed order. One workgroup for each (run, part).
// In training it sums those of the weights that the step proposes, and leaves that step in `gradient`.
// In an evaluation it sums those of the weights, and of the objective's gradient.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> weights: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> gradient: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> norms: array<vec2f>;

var<workgroup> lane_sums: array<vec2f, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let group = number_of(invocation) / GROUP_SIZE;
    let run = group / shape.norm_parts;
    // Spare workgroups cannot return yet: all must reach the barrier.
    let blocks = select(0u, shape.trained, run < call.runs);

    var sums = vec2(0.0);
    for (var k = (group % shape.norm_parts) * GROUP_SIZE + invocation.lane; k < blocks; k += shape.norm_parts * GROUP_SIZE) {
        let at = runs[run].slot * shape.parameters + k;
        var weight = weights[at];
        let slope = gradient[at] + runs[run].weight_decay * weight;
        if call.table == TRAINING {
            let moved = new_velocity(rule_of(run), at, slope);
            gradient[at] = moved;
            weight += moved;
        }
        sums += vec2(dot(weight, weight), dot(slope, slope));
    }
    lane_sums[invocation.lane] = sums;
    workgroupBarrier();

    if invocation.lane == 0u && run < call.runs {
        for (var lane = 1u; lane < GROUP_SIZE; lane++) {
            sums += lane_sums[lane];
        }
        norms[group] = sums;
    }
}
