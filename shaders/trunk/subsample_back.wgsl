// The pass back through subsampling. One invocation for each (run, input pixel, block). Overwrites `by_inputs`, or adds to it.

@group(1) @binding(0) var<storage, read> deltas: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> by_inputs: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let spot = spot_of(stage.source, at);
    if spot.run >= call.runs {
        return;
    }

    var sum = select(vec4(0.0), by_inputs[at], stage.adds != 0u);
    if spot.y % stage.stride == 0u && spot.x % stage.stride == 0u {
        let block = spot.block + (stage.result.z - stage.source.z) / 2u;
        sum += deltas[place_of(stage.result, spot.image, spot.y / stage.stride, spot.x / stage.stride, block)];
    }
    by_inputs[at] = sum;
}
