// Needs `math`, `batch_norm` and the binding `residual`.

// What a stage makes of the normalised sum at a place.
fn finish_unit(stage: Stage, standard: Standard, normal: vec4f, at: u32) -> Curve {
    var z = normal * standard.scale + standard.shift;
    if stage.has_residual != 0u {
        z += residual[at];
    }
    return activate(stage.activation, z);
}
