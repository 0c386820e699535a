// Adds up the parts of the gradient by a convolution's weights, in order, and stores it. One invocation for each (run, block).

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> parts: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> gradient: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let blocks = stage.affine - stage.weights;
    let run = number_of(invocation) / blocks;
    let block = number_of(invocation) % blocks;
    if run >= call.runs {
        return;
    }

    var sum = vec4(0.0);
    for (var part = 0u; part < stage.gradient_parts; part++) {
        sum += parts[(run * stage.gradient_parts + part) * blocks + block];
    }
    put(runs[run].slot * shape.parameters + stage.weights + block, sum);
}
