// Takes a step from a stored gradient. One invocation for each (run, block).
// Overwrites weights, velocity and lag, and ends a step.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> gradient: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let run = number / shape.trained;
    if run < call.runs {
        let at = runs[run].slot * shape.parameters + number % shape.trained;
        let old = weights[at];
        let moved = new_velocity(rule_of(run), at, gradient[at] + runs[run].weight_decay * old);
        put_step(rule_of(run), at, old + moved, moved);
        if is_wild(old + moved) {
            mark_diverged(run);
        }
        count_tick(number);
    }
}
