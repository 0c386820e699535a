// Needs the binding `gradient`.

// A step overwrites the gradient, and the chunks of an evaluation add up.
fn put(at: u32, sums: vec4f) {
    if call.table != TRAINING && call.first + tick() > 0u {
        gradient[at] += sums;
    } else {
        gradient[at] = sums;
    }
}
