// Applies the gradient by a tile of weights where it is formed, so that it is never stored. Needs `update` and `weights`.

// The matrices have a column for each input.
struct TileState {
    at: vec4u,
    weights: mat4x4f,
    velocity: mat4x4f,
}

// A run without momentum never touches its velocity.
fn velocity_tile(rule: Rule, at: vec4u) -> mat4x4f {
    var tile = mat4x4f();
    if rule.momentum != 0.0 {
        tile = mat4x4f(velocity[at.x], velocity[at.y], velocity[at.z], velocity[at.w]);
    }
    return tile;
}

// Called before the gradient is formed, these reads are under way while it is.
fn read_state(rule: Rule, at: vec4u) -> TileState {
    return TileState(at, weight_tile(at), velocity_tile(rule, at));
}

fn tile_moves(run: u32, rule: Rule, state: TileState, gradient: mat4x4f) -> mat4x4f {
    return rule.momentum * state.velocity - rule.step_size * (gradient + runs[run].weight_decay * state.weights);
}

// Stores all of a step but the weights.
fn keep_moves(rule: Rule, at: vec4u, moves: mat4x4f) {
    keep_step(rule, at.x, moves[0]);
    keep_step(rule, at.y, moves[1]);
    keep_step(rule, at.z, moves[2]);
    keep_step(rule, at.w, moves[3]);
}

fn put_weights(at: vec4u, tile: mat4x4f) {
    weights[at.x] = tile[0];
    weights[at.y] = tile[1];
    weights[at.z] = tile[2];
    weights[at.w] = tile[3];
}

fn check_weights(run: u32, tile: mat4x4f) {
    if any(vec4(is_wild(tile[0]), is_wild(tile[1]), is_wild(tile[2]), is_wild(tile[3]))) {
        mark_diverged(run);
    }
}

// Makes a step with no projection, and returns the new weights.
fn update_tile(run: u32, rule: Rule, state: TileState, gradient: mat4x4f) -> mat4x4f {
    let moves = tile_moves(run, rule, state, gradient);
    let updated = state.weights + moves;
    put_weights(state.at, updated);
    keep_moves(rule, state.at, moves);
    check_weights(run, updated);
    return updated;
}
