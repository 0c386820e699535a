// Batch norm of one block of channels. Needs `stage`, and the bindings `runs`, `weights` and `moments`.

struct Standard {
    mean: vec4f,
    inverse_deviation: vec4f,
    scale: vec4f,
    shift: vec4f,
}

// Training goes by the batch's statistics, and evaluation by the running ones.
fn standard_of(stage: Stage, run: u32, block: u32) -> Standard {
    let own = runs[run].slot * shape.parameters + block + vec2(0u, stage.result.z);
    var mean = weights[own.x + stage.running];
    var variance = weights[own.y + stage.running];
    if call.table == TRAINING {
        mean = moments[statistic_of(stage, run, block)];
        variance = moments[statistic_of(stage, run, block) + stage.result.z];
    }
    return Standard(mean, inverseSqrt(variance + 1e-5), weights[own.x + stage.affine], weights[own.y + stage.affine]);
}

fn normal_of(standard: Standard, sum: vec4f) -> vec4f {
    return (sum - standard.mean) * standard.inverse_deviation;
}
