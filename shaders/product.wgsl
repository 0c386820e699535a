// As `forward`, for many rows of a wide layer: a matrix product through workgroup memory.
// One workgroup for each (run, 64 rows, 64 outputs), and 8×8 results in each invocation's registers.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

// Four blocks of depth at a time. Inputs are [depth][row], padded to spread over the banks, and weights [input][block].
const DEPTH_STEP = 66u;
var<workgroup> shared_inputs: array<vec4f, 4u * DEPTH_STEP>;
var<workgroup> shared_weights: array<vec4f, 256>;

fn inputs_from(at: u32) -> mat4x4f {
    return mat4x4f(shared_inputs[at], shared_inputs[at + 8u], shared_inputs[at + 16u], shared_inputs[at + 24u]);
}

fn weights_from(at: u32) -> mat4x4f {
    return mat4x4f(shared_weights[at], shared_weights[at + 16u], shared_weights[at + 32u], shared_weights[at + 48u]);
}

// A column for each row. A lane has every eighth row, and every eighth block.
struct Sums {
    top_left: mat4x4f,
    top_right: mat4x4f,
    bottom_left: mat4x4f,
    bottom_right: mat4x4f,
}

fn add_depth(sums: Sums, lane: u32, depth: u32) -> Sums {
    let left = weights_from(64u * depth + lane % 8u);
    let right = weights_from(64u * depth + lane % 8u + 8u);
    let top = inputs_from(depth * DEPTH_STEP + lane / 8u);
    let bottom = inputs_from(depth * DEPTH_STEP + lane / 8u + 32u);
    return Sums(
        add_product(sums.top_left, left, top), add_product(sums.top_right, right, top),
        add_product(sums.bottom_left, left, bottom), add_product(sums.bottom_right, right, bottom),
    );
}

fn moved_up(own: mat4x4f, next: mat4x4f) -> mat4x4f {
    return mat4x4f(own[1], own[2], own[3], next[0]);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let layer = shape.layers[argument.value];
    let number = group_number(group, groups);
    // Workgroups that read the same weights come one after the other.
    let down = (call.rows + 63u) / 64u;
    let across = (layer.output_blocks + 15u) / 16u;
    let first_row = 64u * (number % down);
    let first_block = 16u * (number / down % across);
    let run = number / down / across;
    if run >= call.runs {
        return;
    }

    let inputs = input_rows(run, runs[run].tree, argument.value);
    let rows = inputs.x + min(first_row + lane / 4u + 16u * lanes_of(0u), vec4(call.rows - 1u)) * inputs.y + lane % 4u;
    let block = min(first_block + lane % 16u, layer.output_blocks - 1u);
    var sums = Sums();
    for (var k = 0u; k < layer.input_blocks; k += 4u) {
        var own_inputs = mat4x4f();
        var own_weights = mat4x4f();
        if k + lane % 4u < layer.input_blocks {
            own_inputs = mat4x4f(work[rows.x + k], work[rows.y + k], work[rows.z + k], work[rows.w + k]);
        }
        if k + lane / 16u < layer.input_blocks {
            own_weights = weight_tile(tile_at(runs[run].slot, layer, k + lane / 16u, block));
        }
        let at = vec2(lane % 4u * DEPTH_STEP + lane / 4u, lane / 16u * 64u + lane % 16u);
        shared_inputs[at.x] = own_inputs[0];
        shared_inputs[at.x + 16u] = own_inputs[1];
        shared_inputs[at.x + 32u] = own_inputs[2];
        shared_inputs[at.x + 48u] = own_inputs[3];
        shared_weights[at.y] = own_weights[0];
        shared_weights[at.y + 16u] = own_weights[1];
        shared_weights[at.y + 32u] = own_weights[2];
        shared_weights[at.y + 48u] = own_weights[3];
        workgroupBarrier();
        sums = add_depth(add_depth(add_depth(add_depth(sums, lane, 0u), lane, 1u), lane, 2u), lane, 3u);
        workgroupBarrier();
    }

    // The sums move up in turn, since an index that varies would take them out of the registers.
    for (var result = 0u; result < 16u; result++) {
        let row = first_row + lane / 8u + 8u * (result % 8u);
        put_values(run, layer, row, first_block + lane % 8u + result / 8u * 8u, sums.top_left[0]);
        sums = Sums(
            moved_up(sums.top_left, sums.bottom_left), moved_up(sums.top_right, sums.bottom_right),
            moved_up(sums.bottom_left, sums.top_right), moved_up(sums.bottom_right, sums.bottom_right),
        );
    }
}
