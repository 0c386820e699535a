// Whole steps of a small model, as many as `argument`. One workgroup for each run, so barriers stand in for dispatches.
// Overwrites weights, velocity and lag.
//
// Invocations exchange numbers through workgroup memory alone. Each tile of the state in the buffers belongs to one
// invocation, since Vulkan does not promise that a barrier shows it what others wrote there.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> gathered: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

// With few tiles, GRADIENT_SLICES invocations share the rows of each one's gradient, and the first of them updates it.
const LANE_TILES = (TILES * GRADIENT_SLICES + WHOLE_SIZE - 1u) / WHOLE_SIZE;

// A tile whose gradient an invocation forms. Inputs and deltas have their place in row 0, and the step to the next row.
struct OwnTile {
    at: vec4u,
    place: u32,
    is_first: bool,
    inputs: vec2u,
    deltas: vec2u,
}

var<private> own: array<OwnTile, LANE_TILES>;
var<private> gradients: array<mat4x4f, LANE_TILES>;

fn own_tile(run: u32, number: u32) -> OwnTile {
    let tile = nth_tile(number);
    let layer = LAYERS[tile.number];
    let before = LAYERS[max(tile.number, 1u) - 1u];
    let is_first = tile.number == 0u;
    let inputs = select(vec2(before.values, before.value_blocks | 1u), vec2(0u, GATHERED_STEP), is_first);
    return OwnTile(
        places_of(run, tile),
        resident_place(layer, tile.input_block, tile.output_block),
        is_first,
        inputs + vec2(tile.input_block, 0u),
        vec2(layer.deltas + tile.output_block, layer.output_blocks | 1u),
    );
}

fn add_gradient(earlier: mat4x4f, tile: OwnTile, chunk: Chunk, slice: u32) -> mat4x4f {
    var sums = earlier;
    if tile.is_first {
        for (var row = slice; row < chunk.rows; row += GRADIENT_SLICES) {
            let x = gathered[chunk.start + tile.inputs.x + row * GATHERED_STEP];
            sums = add_outer_product(sums, work[tile.deltas.x + row * (LAYERS[0].output_blocks | 1u)], x);
        }
    } else {
        for (var row = slice; row < chunk.rows; row += GRADIENT_SLICES) {
            let x = work[tile.inputs.x + row * tile.inputs.y];
            sums = add_outer_product(sums, work[tile.deltas.x + row * tile.deltas.y], x);
        }
    }
    return sums;
}

fn add_chunk(run: u32, chunk: Chunk, lane: u32) {
    // The label is asked for now, so that it is there when the logits are.
    let label_and_share = gathered[chunk.start + (min(lane, chunk.rows - 1u) + 1u) * GATHERED_STEP - 1u];
    forward_passes(chunk, lane);
    if lane < chunk.rows {
        put_loss_gradient(run, LAYERS[LAYER_COUNT - 1u], lane, label_and_share);
    }
    workgroupBarrier();
    backward_passes(chunk, lane);
    for (var n = 0u; n < LANE_TILES; n++) {
        let unit = lane + n * WHOLE_SIZE;
        if unit < TILES * GRADIENT_SLICES {
            gradients[n] = add_gradient(gradients[n], own[n], chunk, select(0u, unit / TILES, GRADIENT_SLICES > 1u));
        }
    }
}

// Adds up the slices of each gradient, in order. They take the place of the values and the deltas.
fn join_slices(lane: u32) {
    const PLANE = TILES * GRADIENT_SLICES;
    workgroupBarrier();
    if lane < PLANE {
        work[lane] = gradients[0][0];
        work[lane + PLANE] = gradients[0][1];
        work[lane + 2u * PLANE] = gradients[0][2];
        work[lane + 3u * PLANE] = gradients[0][3];
    }
    workgroupBarrier();
    if lane < TILES {
        for (var slice = 1u; slice < GRADIENT_SLICES; slice++) {
            let at = lane + slice * TILES + PLANE * lanes_of(0u);
            gradients[0] += mat4x4f(work[at.x], work[at.y], work[at.z], work[at.w]);
        }
    }
}

// The squared norm of all the weights, from each invocation's part of it.
fn squared_norm(lane: u32, squares: f32) -> f32 {
    workgroupBarrier();
    work[lane].x = squares;
    workgroupBarrier();
    var sum = 0.0;
    for (var other = 0u; other < min(TILES, WHOLE_SIZE); other++) {
        sum += work[other].x;
    }
    return sum;
}

fn update_all(run: u32, rule: Rule, lane: u32) {
    var moves = array<mat4x4f, LANE_TILES>();
    var squares = 0.0;
    for (var n = 0u; n < LANE_TILES; n++) {
        if lane + n * WHOLE_SIZE < TILES {
            let state = TileState(own[n].at, resident_tile(own[n].place), velocity_tile(rule, own[n].at));
            moves[n] = tile_moves(run, rule, state, gradients[n]);
            let tile = state.weights + moves[n];
            squares += dot(tile[0], tile[0]) + dot(tile[1], tile[1]) + dot(tile[2], tile[2]) + dot(tile[3], tile[3]);
        }
    }
    if IS_PROJECTED {
        squares = squared_norm(lane, squares);
    }
    for (var n = 0u; n < LANE_TILES; n++) {
        if lane + n * WHOLE_SIZE < TILES {
            let old = resident_tile(own[n].place);
            var tile = old + moves[n];
            check_weights(run, tile);
            if IS_PROJECTED && is_outside(run, squares) {
                tile *= shrinking(run, squares);
                moves[n] = tile - old;
            }
            put_resident_tile(own[n].place, tile);
            keep_moves(rule, own[n].at, moves[n]);
        }
    }
}

@compute @workgroup_size(WHOLE_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let run = group_number(group, groups);
    if run >= call.runs {
        return;
    }

    for (var n = 0u; n < LANE_TILES; n++) {
        own[n] = own_tile(run, (lane + n * WHOLE_SIZE) % TILES);
        if lane + n * WHOLE_SIZE < TILES {
            put_resident_tile(own[n].place, weight_tile(own[n].at));
        }
    }
    let tree = runs[run].tree;
    var done = 0u;
    for (; done < argument.value; done++) {
        ticks_on = done;
        let rule = rule_of(run);
        let batch = gathered_row(tree, 0u);
        gradients = array<mat4x4f, LANE_TILES>();
        for (var first = 0u; first < BATCH_ROWS; first += CHUNK_ROWS) {
            workgroupBarrier();
            add_chunk(run, Chunk(batch + first * GATHERED_STEP, min(CHUNK_ROWS, BATCH_ROWS - first)), lane);
        }
        if GRADIENT_SLICES > 1u {
            join_slices(lane);
        }
        update_all(run, rule, lane);
    }
    for (var n = 0u; n < LANE_TILES; n++) {
        if lane + n * WHOLE_SIZE < TILES {
            put_weights(own[n].at, resident_tile(own[n].place));
        }
    }
    if run + lane == 0u {
        atomicAdd(&status.ticks_done, done);
    }
}
