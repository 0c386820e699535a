// Forms the weight gradient of the layers from `shape.head` on, and applies it at once, so that it is never stored.
// One invocation for each (run, tile of 16 weights). Overwrites weights, velocity and lag.
// It ends a step, unless `ahead` does.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> work: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let first = shape.layers[shape.head].weights / 4u;
    let tiles = shape.tiles - first;
    let run = number / tiles;
    if run >= call.runs {
        return;
    }

    let rule = rule_of(run);
    let tile = nth_tile(first + number % tiles);
    let state = read_state(rule, places_of(run, tile));
    update_tile(run, rule, state, tile_gradient(run, tile));
    if shape.head == 0u {
        count_tick(number);
    }
}
