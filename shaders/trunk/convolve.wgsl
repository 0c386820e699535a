// A convolution: windows times weights. One product for each run, with a row for each output pixel. Overwrites `sums`.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> sums: array<vec4f>;

const LEFT_LIES_ALONG_DEPTH = true;
const RIGHT_LIES_ALONG_DEPTH = false;

var<private> filters: u32;

// A job is a run, and the start of its inputs.
fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    return transpose(patch_tile(job.y, row, depth));
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    return filter_tile(filters, depth, column);
}

fn put_tile(job: vec2u, row: u32, column: u32, tile: mat4x4f) {
    for (var k = 0u; k < 4u; k++) {
        if 4u * row + k < pixels_of(result()) {
            sums[job.x * blocks_of(result()) + (4u * row + k) * result().z + column] = tile[k];
        }
    }
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = vec3((pixels_of(result()) + 3u) / 4u, result().z, window_blocks());
    let number = group_number(group, groups);
    let each = groups_of(size.x, size.y);
    let run = number / each;
    if run < call.runs {
        filters = filters_of(run);
        multiply(vec2(run, inputs_of(run)), size, number % each, lane);
    }
}
