// Needs the binding `sums`, which holds the gradient by a convolution's sums.

// With a column for each place, and zeros where there is none.
fn sum_gradient_tile(at: vec4u, is_real: vec4<bool>) -> mat4x4f {
    var tile = mat4x4f();
    if is_real.x { tile[0] = sums[at.x]; }
    if is_real.y { tile[1] = sums[at.y]; }
    if is_real.z { tile[2] = sums[at.z]; }
    if is_real.w { tile[3] = sums[at.w]; }
    return tile;
}
