// As `forward`, for many rows: the inputs times the weights. One product for each run.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

const LEFT_LIES_ALONG_DEPTH = true;
const RIGHT_LIES_ALONG_DEPTH = false;

// Where the run's inputs start, and the step from one row to the next.
var<private> inputs: vec2u;

// A job is a run, and the slot of its weights.
fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    return transpose(row_tile(inputs, row, depth));
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    return weight_tile(tile_at(job.y, shape.layers[argument.value], depth, column));
}

fn put_tile(job: vec2u, row: u32, column: u32, sums: mat4x4f) {
    var rest = sums;
    for (var k = 0u; k < 4u; k++) {
        put_values(job.x, shape.layers[argument.value], 4u * row + k, column, rest[0]);
        rest = mat4x4f(rest[1], rest[2], rest[3], rest[3]);
    }
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let layer = shape.layers[argument.value];
    let number = group_number(group, groups);
    let each = groups_of(row_tiles(), layer.output_blocks);
    let run = number / each;
    if run < call.runs {
        inputs = input_rows(run, runs[run].tree, argument.value);
        multiply(vec2(run, runs[run].slot), vec3(row_tiles(), layer.output_blocks, layer.input_blocks), number % each, lane);
    }
}
