// The gradient by a convolution's inputs. One product for each run, with a row for each input pixel, and a depth that runs
// by tap and then by block of outputs. `sums` holds the gradient by the sums. Overwrites `by_inputs`, or adds to it.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> sums: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> by_inputs: array<vec4f>;

fn left_tile(run: u32, row: u32, depth: u32) -> mat4x4f {
    let stage = this_stage();
    let tap = depth / stage.result.z;
    let pixels = lanes_of(row);
    let y = over_tap(stage, (pixels / stage.source.y) % stage.source.x, tap / stage.size);
    let x = over_tap(stage, pixels % stage.source.y, tap % stage.size);
    let is_real = (y < vec4(stage.result.x)) & (x < vec4(stage.result.y)) & (pixels < vec4(pixels_of(stage.source)))
        & vec4(tap < stage.size * stage.size);
    let images = run * call.rows + pixels / stage.source.y / stage.source.x;
    let at = select(vec4(0u), ((images * stage.result.x + y) * stage.result.y + x) * stage.result.z + depth % stage.result.z, is_real);
    return mat4x4f(
        zero_unless(is_real.x, sums[at.x]), zero_unless(is_real.y, sums[at.y]),
        zero_unless(is_real.z, sums[at.z]), zero_unless(is_real.w, sums[at.w]),
    );
}

fn right_tile(run: u32, depth: u32, column: u32) -> mat4x4f {
    let stage = this_stage();
    return transpose(filter_tile(stage, run, depth / stage.result.z * stage.source.z + column, depth % stage.result.z));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let stage = this_stage();
    let pixels = pixels_of(stage.source);
    var tile = multiply(group, groups, lane, (pixels + 3u) / 4u, stage.source.z, stage.size * stage.size * stage.result.z);
    if tile.job < call.runs && tile.column < stage.source.z {
        for (var k = 0u; k < 4u && 4u * tile.row + k < pixels; k++) {
            let at = (tile.job * pixels + 4u * tile.row + k) * stage.source.z + tile.column;
            by_inputs[at] = tile.sums[k] + zero_unless(stage.adds != 0u, by_inputs[at]);
        }
    }
}
