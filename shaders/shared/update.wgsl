// One block of a step without projection. Needs `rule`, `status`, and the bindings `runs`, `weights` and `lag`.

fn update(run: u32, rule: Rule, at: u32, slope: vec4f) {
    let old = weights[at];
    let moved = new_velocity(rule, at, slope + runs[run].weight_decay * old);
    keep_velocity(rule, at, moved);
    weights[at] = old + moved;
    if shape.averaged != 0u {
        lag[at] -= f32(call.first + tick.value) * moved;
    }
    if is_wild(old + moved) {
        mark_diverged(run);
    }
}
