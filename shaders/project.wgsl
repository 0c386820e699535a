// Takes the step that `norm` proposed, and projects onto the ball. One workgroup for each (run, part).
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
    let lanes = shape.norm_parts * GROUP_SIZE;
    let run = number / lanes;
    if run >= call.runs {
        return;
    }

    var squares = 0.0;
    for (var part = 0u; part < shape.norm_parts; part++) {
        squares += norms[run * shape.norm_parts + part].x;
    }
    for (var k = number % lanes; k < shape.trained; k += lanes) {
        let at = runs[run].slot * shape.parameters + k;
        let old = weights[at];
        var moved = gradient[at];
        var weight = old + moved;
        if is_wild(weight) {
            mark_diverged(run);
        }
        if is_outside(run, squares) {
            weight *= shrinking(run, squares);
            moved = weight - old;
        }
        put_step(rule_of(run), at, weight, moved);
    }
    count_tick(number);
}
