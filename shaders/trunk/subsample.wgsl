// Keeps one pixel of each stride, and pads the channels with zeros on both sides.
// One invocation for each (run, pixel, block). Overwrites `values`.

@group(1) @binding(0) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let spot = spot_of(stage.result, at);
    if spot.run >= call.runs {
        return;
    }

    let block = spot.block - (stage.result.z - stage.source.z) / 2u;
    var value = vec4(0.0);
    if block < stage.source.z {
        value = inputs[place_of(stage.source, spot.image, spot.y * stage.stride, spot.x * stage.stride, block)];
    }
    values[at] = value;
}
