// Takes `deltas` back through the activation, which makes them the residual's gradient too, and sums the gradient by batch
// norm's scales and shifts. One invocation for each (run, part, block). Overwrites `deltas` and `parts`.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> moments: array<vec4f>;
@group(1) @binding(3) var<storage, read> sums: array<vec4f>;
@group(1) @binding(4) var<storage, read> residual: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> deltas: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> parts: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let number = number_of(invocation);
    let part = part_of(stage, number);
    if part.run >= call.runs {
        return;
    }

    let standard = standard_of(stage, part.run, part.block);
    var total = mat2x4f();
    for (var at = part.first; at < part.end; at += part.step) {
        let normal = normal_of(standard, sums[at]);
        let delta = deltas[at] * finish_unit(stage, standard, normal, at).slope;
        deltas[at] = delta;
        total += mat2x4f(delta * normal, delta);
    }
    parts[2u * number] = total[0];
    parts[2u * number + 1u] = total[1];
}
