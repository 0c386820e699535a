// The gradient by a convolution's weights, over parts of the pixels, so that a few small filters still fill a GPU.
// One product for each (run, part), with a row for each input of a window. `sums` holds the gradient by the sums.
// Overwrites `parts`, as [run][part][weights].

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(2) var<storage, read> sums: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> parts: array<vec4f>;

// The tiles of four pixels in a part: a multiple of 4, so that no part reads the next.
fn part_length(stage: Stage) -> u32 {
    let each = 16u * stage.gradient_parts;
    return 4u * ((pixels_of(stage.result) + each - 1u) / each);
}

fn left_tile(job: u32, row: u32, depth: u32) -> mat4x4f {
    let stage = this_stage();
    let pixel_tile = (job % stage.gradient_parts) * part_length(stage) + depth;
    return transpose(patch_tile(stage, job / stage.gradient_parts, pixel_tile, row));
}

fn right_tile(job: u32, depth: u32, column: u32) -> mat4x4f {
    let stage = this_stage();
    let pixels = lanes_of((job % stage.gradient_parts) * part_length(stage) + depth);
    let is_real = pixels < vec4(pixels_of(stage.result));
    let at = (job / stage.gradient_parts * pixels_of(stage.result) + pixels) * stage.result.z + column;
    return mat4x4f(
        zero_unless(is_real.x, sums[at.x]), zero_unless(is_real.y, sums[at.y]),
        zero_unless(is_real.z, sums[at.z]), zero_unless(is_real.w, sums[at.w]),
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let stage = this_stage();
    let rows = stage.size * stage.size * stage.source.z;
    var tile = multiply(group, groups, lane, rows, stage.result.z, part_length(stage));
    if tile.job < call.runs * stage.gradient_parts && tile.row < rows && tile.column < stage.result.z {
        for (var k = 0u; k < 4u; k++) {
            parts[(4u * (tile.job * rows + tile.row) + k) * stage.result.z + tile.column] = tile.sums[k];
        }
    }
}
