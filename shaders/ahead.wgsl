// Updates a large first layer, and does the next batch's pass forward while the new weights are in registers. So a step
// reads and writes them once. One workgroup for each (run, strip), with 12 rows at most.
// Overwrites the layer's weights, velocity and lag, and then its values and slopes.
//
// `argument` says which of the two to do. The first pass forward after a stop comes from this same code, and so has the
// bits that it would have had without the stop.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

const UPDATES = 1u;
const GOES_FORWARD = 2u;

@compute @workgroup_size(STRIP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let way = pass_of(0u, false);
    let number = group_number(group, groups);
    let run = number / way.strips;
    if run >= call.runs {
        return;
    }

    let updates = (argument.value & UPDATES) != 0u;
    let goes_forward = (argument.value & GOES_FORWARD) != 0u;
    ticks_on = u32(updates);
    let inputs = input_rows(run, runs[run].tree, 0u);
    ticks_on = 0u;

    let rule = rule_of(run);
    let item = item_of(way, number % way.strips, lane % way.items);
    let depth = select(0u, shape.layers[0].input_blocks, item.x == 0u);
    var sums = ItemSums();
    for (var k = lane / way.items; k < depth; k += way.slices) {
        var tile: mat4x4f;
        if updates {
            let state = read_state(rule, places_of(run, WeightTile(0u, k, item.y)));
            tile = update_tile(run, rule, state, tile_gradient(run, WeightTile(0u, k, item.y)));
        } else {
            tile = weight_tile(places_of(run, WeightTile(0u, k, item.y)));
        }
        if goes_forward {
            add_tile(&sums, tile, inputs + vec2(k, 0u), 0u);
        }
    }
    if goes_forward {
        // The slopes overwrite the deltas that other lanes have been reading.
        storageBarrier();
        finish_strip(run, way, number % way.strips, lane, lane, sums);
    }
    if updates {
        count_tick(number + lane);
    }
}
