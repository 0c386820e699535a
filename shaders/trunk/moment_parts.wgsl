// Sums a convolution's sums and their squares, as distances from the first pixel, which keeps the variance's digits.
// One invocation for each (run, part, block). Overwrites `parts`.

@group(1) @binding(0) var<storage, read> sums: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> parts: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let number = number_of(invocation);
    let part = part_of(stage, number);
    if part.run >= call.runs {
        return;
    }

    let origin = sums[part.run * blocks_of(stage.result) + part.block];
    var total = mat2x4f();
    for (var at = part.first; at < part.end; at += part.step) {
        let distance = sums[at] - origin;
        total += mat2x4f(distance, distance * distance);
    }
    parts[2u * number] = total[0];
    parts[2u * number + 1u] = total[1];
}
