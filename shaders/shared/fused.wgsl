// Forms the gradient by a tile and applies it at once, so that it is never stored. Needs `gradient`, `update` and `weights`.

// With a column for each input.
struct Proposal {
    at: vec4u,
    weights: mat4x4f,
    moves: mat4x4f,
}

// All reads of the state come first, so that they are under way together while the gradient is formed.
fn propose(run: u32, rule: Rule, tile: WeightTile) -> Proposal {
    let at = places_of(run, tile);
    let old = weight_tile(at);
    var kept = mat4x4f();
    if rule.momentum != 0.0 {
        kept = mat4x4f(velocity[at.x], velocity[at.y], velocity[at.z], velocity[at.w]);
    }
    let moves = rule.momentum * kept - rule.step_size * (tile_gradient(run, tile) + runs[run].weight_decay * old);
    return Proposal(at, old + moves, moves);
}

fn accept(run: u32, rule: Rule, proposal: Proposal) {
    let tile = proposal.weights;
    put_step(rule, proposal.at.x, tile[0], proposal.moves[0]);
    put_step(rule, proposal.at.y, tile[1], proposal.moves[1]);
    put_step(rule, proposal.at.z, tile[2], proposal.moves[2]);
    put_step(rule, proposal.at.w, tile[3], proposal.moves[3]);
    if any(vec4(is_wild(tile[0]), is_wild(tile[1]), is_wild(tile[2]), is_wild(tile[3]))) {
        mark_diverged(run);
    }
}
