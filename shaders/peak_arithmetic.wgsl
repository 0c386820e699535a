// Measures a GPU's peak: 256 rounds of 128 fused multiply-adds in each invocation, in 32 independent chains.

@group(0) @binding(0) var<storage, read_write> numbers: array<vec4f>;

// A square, since a compiler could merge linear steps.
fn advance(x: mat4x4f, term: vec4f) -> mat4x4f {
    return mat4x4f(x[0] * x[0] + term, x[1] * x[1] + term, x[2] * x[2] + term, x[3] * x[3] + term);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // The numbers stay at 0, but no compiler can know that, or that the chains are alike.
    let term = numbers[id.x] + 0.125;
    var a = mat4x4f(term, 1.5 * term, 2.0 * term, 2.5 * term);
    var b = mat4x4f(3.0 * term, 3.5 * term, 4.0 * term, 4.5 * term);
    for (var turn = 0u; turn < 256u; turn++) {
        a = advance(advance(advance(advance(a, term), term), term), term);
        b = advance(advance(advance(advance(b, term), term), term), term);
    }
    numbers[id.x] = (a - b) * vec4(1.0);
}
