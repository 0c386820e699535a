// Needs the binding `weights`.

// With a column for each input.
fn weight_tile(at: vec4u) -> mat4x4f {
    return mat4x4f(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}
