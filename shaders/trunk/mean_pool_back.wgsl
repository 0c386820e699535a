// Gives each pixel of the last stage the deltas of layer 0. One invocation for each (run, pixel, block). Overwrites `deltas`.

@group(1) @binding(0) var<storage, read> work: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> deltas: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let spot = spot_of(stage.result, at);
    if spot.run < call.runs {
        deltas[at] = work[delta_row(spot.run, shape.layers[0], spot.image % call.rows) + spot.block];
    }
}
