// Needs the binding `gradient`.

// The shares of a step add up, and so do the chunks of an evaluation.
fn put(at: u32, sums: vec4f) {
    if select((this_step() > 0u), (this_share() > call.opening_share), call.table == TRAINING) {
        gradient[at] += sums;
    } else {
        gradient[at] = sums;
    }
}

fn put_gradient_tile(at: vec4u, sums: mat4x4f) {
    put(at.x, sums[0]);
    put(at.y, sums[1]);
    put(at.z, sums[2]);
    put(at.w, sums[3]);
}
