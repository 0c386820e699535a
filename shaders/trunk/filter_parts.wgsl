// The gradient by a convolution's weights, over parts of the pixels, so that a few small filters still fill a GPU.
// One product for each (run, part), which make a job, with a row for each input of a window.
// `sums` holds the gradient by the sums. Overwrites `parts`, as [run][part][weights].

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(2) var<storage, read> sums: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> parts: array<vec4f>;

const LEFT_LIES_ALONG_DEPTH = false;
const RIGHT_LIES_ALONG_DEPTH = false;

var<private> inputs_start: u32;
// The part's first tile of four pixels.
var<private> first_tile: u32;

fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    return patch_tile(inputs_start, first_tile + depth, row);
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    let pixels = lanes_of(first_tile + depth);
    return sum_gradient_tile(job.x * blocks_of(result()) + pixels * result().z + column, pixels < vec4(pixels_of(result())));
}

fn put_tile(job: vec2u, row: u32, column: u32, tile: mat4x4f) {
    let at = lanes_of((job.x * this_stage().gradient_parts + job.y) * window_blocks() + row) * result().z + column;
    parts[at.x] = tile[0];
    parts[at.y] = tile[1];
    parts[at.z] = tile[2];
    parts[at.w] = tile[3];
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let part_count = this_stage().gradient_parts;
    let part_tiles = (pixels_of(result()) + 4u * part_count - 1u) / (4u * part_count);
    let number = group_number(group, groups);
    let each = groups_of(window_blocks(), result().z);
    let job = vec2(number / each / part_count, number / each % part_count);
    if job.x < call.runs {
        inputs_start = inputs_of(job.x);
        first_tile = job.y * part_tiles;
        multiply(job, vec3(window_blocks(), result().z, part_tiles), number % each, lane);
    }
}
