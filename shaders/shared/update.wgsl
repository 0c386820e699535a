// The end of a step, for one block. Needs `rule`, `status`, and the bindings `runs`, `weights` and `lag`.

fn put_step(rule: Rule, at: u32, weight: vec4f, moved: vec4f) {
    weights[at] = weight;
    keep_velocity(rule, at, moved);
    if shape.averaged != 0u {
        lag[at] -= f32(this_step()) * moved;
    }
}

// `squares` is the squared norm of all the weights that the step proposes.
fn project(run: u32, rule: Rule, at: u32, proposed: vec4f, squares: f32) {
    let old = weights[at];
    var moved = proposed;
    var weight = old + moved;
    if is_wild(weight) {
        mark_diverged(run);
    }
    if sqrt(squares) > runs[run].radius {
        weight *= runs[run].radius / sqrt(squares);
        moved = weight - old;
    }
    put_step(rule, at, weight, moved);
}
