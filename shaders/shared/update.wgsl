// The end of a step, for one block. Needs `rule`, `status`, and the bindings `runs`, `weights` and `lag`.

// Stores all of a step but the weights.
fn keep_step(rule: Rule, at: u32, moved: vec4f) {
    keep_velocity(rule, at, moved);
    if shape.averaged != 0u {
        lag[at] -= f32(this_step()) * moved;
    }
}

fn put_step(rule: Rule, at: u32, weight: vec4f, moved: vec4f) {
    weights[at] = weight;
    keep_step(rule, at, moved);
}

// `squares` is the squared norm of all the weights that a step leads to, before its projection onto the ball.
fn is_outside(run: u32, squares: f32) -> bool {
    return sqrt(squares) > runs[run].radius;
}

fn shrinking(run: u32, squares: f32) -> f32 {
    return runs[run].radius / sqrt(squares);
}
