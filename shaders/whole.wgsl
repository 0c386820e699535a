// Whole steps of a small model, as many as `argument`. One workgroup for each run, so barriers stand in for dispatches.
// If `shape.head` is 1, it is one step of all but the first layer, from that layer's values to its deltas.
// Overwrites values, deltas, weights, velocity and lag.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

// The proposed step waits in the velocity until the norm is known.
fn project_all(run: u32, rule: Rule, lane: u32, own_squares: vec4f) {
    partial_sums[lane] = own_squares;
    workgroupBarrier();
    storageBarrier();
    var squares = vec4(0.0);
    for (var other = 0u; other < min(shape.tiles, STRIP_SIZE); other++) {
        squares += partial_sums[other];
    }
    for (var k = lane; k < shape.trained; k += STRIP_SIZE) {
        let at = runs[run].slot * shape.parameters + k;
        project(run, rule, at, velocity[at], dot(squares, vec4(1.0)));
    }
    workgroupBarrier();
}

fn update_all(run: u32, lane: u32) {
    let rule = rule_of(run);
    var squares = vec4(0.0);
    for (var tile = shape.layers[shape.head].weights / 4u + lane; tile < shape.tiles; tile += STRIP_SIZE) {
        let proposal = propose(run, rule, nth_tile(tile));
        if shape.projected == 0u {
            accept(run, rule, proposal);
        } else {
            velocity[proposal.at.x] = proposal.moves[0];
            velocity[proposal.at.y] = proposal.moves[1];
            velocity[proposal.at.z] = proposal.moves[2];
            velocity[proposal.at.w] = proposal.moves[3];
            let own = proposal.weights;
            squares += own[0] * own[0] + own[1] * own[1] + own[2] * own[2] + own[3] * own[3];
        }
    }
    if shape.projected != 0u {
        project_all(run, rule, lane, squares);
    }
}

@compute @workgroup_size(STRIP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let run = group_number(group, groups);
    if run >= call.runs {
        return;
    }

    for (var done = 0u; done < argument.value; done++) {
        ticks_on = done;
        for (var number = shape.head; number < shape.layer_count; number++) {
            let way = pass_of(number, false);
            for (var strip = 0u; strip < way.strips; strip++) {
                forward_strip(run, way, strip, lane);
            }
            storageBarrier();
        }
        for (var row = lane; row < call.rows; row += STRIP_SIZE) {
            put_loss_gradient(run, row);
        }
        storageBarrier();
        for (var next = shape.layer_count - 1u; next > 0u; next--) {
            let way = pass_of(next - 1u, true);
            for (var strip = 0u; strip < way.strips; strip++) {
                backward_strip(run, way, strip, lane);
            }
            storageBarrier();
        }
        update_all(run, lane);
        storageBarrier();
        if shape.head == 0u {
            count_tick(run + lane);
        }
    }
}
