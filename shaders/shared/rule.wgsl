// The SGDEM update. Needs the bindings `rules` and `velocity`.

struct Rule {
    step_size: f32,
    momentum: f32,
    // Whether the next update reads the velocity.
    keeps_velocity: u32,
}

fn rule_of(run: u32) -> Rule {
    return rules[(max(this_step(), call.steady_until) - call.steady_until) * call.runs + run];
}

// μ·v − α·g. A run without momentum never touches its velocity.
fn new_velocity(rule: Rule, at: u32, slope: vec4f) -> vec4f {
    var moved = -rule.step_size * slope;
    if rule.momentum != 0.0 {
        moved += rule.momentum * velocity[at];
    }
    return moved;
}

fn keep_velocity(rule: Rule, at: u32, moved: vec4f) {
    if rule.keeps_velocity != 0u {
        // Zeroed before it turns denormal and slow.
        velocity[at] = select(moved, vec4(0.0), abs(moved) < vec4(1e-30));
    }
}
