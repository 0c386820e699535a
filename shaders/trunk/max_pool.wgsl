// The largest value in each window. One invocation for each (run, pixel, block).
// Overwrites `values`, and `winners` with the first tap that has each. A value that is not finite wins, so that it shows.

@group(1) @binding(0) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> winners: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let at = number_of(invocation);
    let spot = spot_of(stage.result, at);
    if spot.run >= call.runs {
        return;
    }

    var best = vec4(-3e38);
    var winner = vec4(0.0);
    for (var tap = 0u; tap < stage.size * stage.size; tap++) {
        let under = under_tap(stage, vec4(spot.y, spot.x, 0u, 0u), vec4(tap / stage.size, tap % stage.size, 0u, 0u));
        if under.x < stage.source.x && under.y < stage.source.y {
            let value = inputs[place_of(stage.source, spot.image, under.x, under.y, spot.block)];
            let wins = (value > best) | not_finite(value);
            best = select(best, value, wins);
            winner = select(winner, vec4(f32(tap)), wins);
        }
    }
    values[at] = best;
    winners[at] = winner;
}
