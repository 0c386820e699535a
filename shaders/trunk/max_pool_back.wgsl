// Gives each input the deltas of the windows that it won. One invocation for each (run, input pixel, block).
// Overwrites `by_inputs`, or adds to it.

@group(1) @binding(0) var<storage, read> deltas: array<vec4f>;
@group(1) @binding(1) var<storage, read> winners: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> by_inputs: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let spot = spot_of(stage.source, at);
    if spot.run >= call.runs {
        return;
    }

    var sum = select(vec4(0.0), by_inputs[at], stage.adds != 0u);
    for (var tap = 0u; tap < stage.size * stage.size; tap++) {
        let y = over_tap(stage, vec4(spot.y), tap / stage.size).x;
        let x = over_tap(stage, vec4(spot.x), tap % stage.size).x;
        if y < stage.result.x && x < stage.result.y {
            let window = place_of(stage.result, spot.image, y, x, spot.block);
            sum += select(vec4(0.0), deltas[window], winners[window] == vec4(f32(tap)));
        }
    }
    by_inputs[at] = sum;
}
