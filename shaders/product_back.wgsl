// As `backward`, for many rows: the next layer's deltas times its transposed weights. One product for each run.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

const LEFT_LIES_ALONG_DEPTH = true;
const RIGHT_LIES_ALONG_DEPTH = true;

// A job is a run, and the slot of its weights.
fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    return transpose(row_tile(delta_rows(job.x, shape.layers[argument.value + 1u]), row, depth));
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    return transpose(weight_tile(tile_at(job.y, shape.layers[argument.value + 1u], column, depth)));
}

fn put_tile(job: vec2u, row: u32, column: u32, sums: mat4x4f) {
    let deltas = delta_rows(job.x, shape.layers[argument.value]);
    let slopes = row_tile(deltas, row, column);
    for (var k = 0u; k < 4u; k++) {
        if 4u * row + k < call.rows {
            work[deltas.x + (4u * row + k) * deltas.y + column] = slopes[k] * sums[k];
        }
    }
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = vec3(row_tiles(), shape.layers[argument.value].output_blocks, shape.layers[argument.value + 1u].output_blocks);
    let number = group_number(group, groups);
    let each = groups_of(size.x, size.y);
    let run = number / each;
    if run < call.runs {
        multiply(vec2(run, runs[run].slot), size, number % each, lane);
    }
}
