// The gradient by a convolution's inputs. One product for each run, with a row for each input pixel, and a depth that runs
// by tap and then by block of outputs. `sums` holds the gradient by the sums. Overwrites `by_inputs`, or adds to it.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> sums: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> by_inputs: array<vec4f>;

const LEFT_LIES_ALONG_DEPTH = true;
const RIGHT_LIES_ALONG_DEPTH = true;

// A job is a run, and the start of its filters.
fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    let tap = depth / result().z;
    let pixels = lanes_of(row);
    let y = over_tap(sized_stage(), (pixels / source().y) % source().x, tap / sized_stage().size);
    let x = over_tap(sized_stage(), pixels % source().y, tap % sized_stage().size);
    let is_real = (y < result().xxxx) & (x < result().yyyy) & (pixels < vec4(pixels_of(source())));
    let images = job.x * call.rows + pixels / (source().x * source().y);
    return transpose(sum_gradient_tile(((images * result().x + y) * result().y + x) * result().z + depth % result().z, is_real));
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    return transpose(filter_tile(job.y, depth / result().z * source().z + column, depth % result().z));
}

fn put_tile(job: vec2u, row: u32, column: u32, tile: mat4x4f) {
    let is_real = lanes_of(row) < vec4(pixels_of(source()));
    let at = job.x * blocks_of(source()) + lanes_of(row) * source().z + column;
    // All four reads come before any write, so that they are under way together.
    var earlier = mat4x4f();
    for (var k = 0u; k < 4u; k++) {
        if is_real[k] && this_stage().adds != 0u {
            earlier[k] = by_inputs[at[k]];
        }
    }
    for (var k = 0u; k < 4u; k++) {
        if is_real[k] {
            by_inputs[at[k]] = earlier[k] + tile[k];
        }
    }
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = vec3((pixels_of(source()) + 3u) / 4u, source().z, taps() * result().z);
    let number = group_number(group, groups);
    let each = groups_of(size.x, size.y);
    let run = number / each;
    if run < call.runs {
        multiply(vec2(run, filters_of(run)), size, number % each, lane);
    }
}
