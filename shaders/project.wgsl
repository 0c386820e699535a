// Takes the step that `norm` proposed, and projects onto the ball. One invocation for each (run, block).
// Overwrites weights, velocity and lag, and ends a step.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> gradient: array<vec4f>;
@group(1) @binding(3) var<storage, read> norms: array<vec2f>;
@group(1) @binding(4) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(7) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let run = number / shape.trained;
    if run >= call.runs {
        return;
    }

    var squares = 0.0;
    for (var part = 0u; part < shape.norm_parts; part++) {
        squares += norms[run * shape.norm_parts + part].x;
    }
    let at = runs[run].slot * shape.parameters + number % shape.trained;
    let old = weights[at];
    var moved = gradient[at];
    var weight = old + moved;
    if is_wild(weight) {
        mark_diverged(run);
    }
    if sqrt(squares) > runs[run].radius {
        weight *= runs[run].radius / sqrt(squares);
        moved = weight - old;
    }
    weights[at] = weight;
    keep_velocity(rule_of(run), at, moved);
    if shape.averaged != 0u {
        lag[at] -= f32(call.first + tick.value) * moved;
    }
    count_tick(number);
}
