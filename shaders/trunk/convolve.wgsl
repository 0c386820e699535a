// A convolution: windows times weights. One product for each run, with a row for each output pixel. Overwrites `sums`.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read> inputs: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> sums: array<vec4f>;

fn left_tile(run: u32, row: u32, depth: u32) -> mat4x4f {
    return patch_tile(this_stage(), run, row, depth);
}

fn right_tile(run: u32, depth: u32, column: u32) -> mat4x4f {
    return filter_tile(this_stage(), run, depth, column);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let stage = this_stage();
    let pixels = pixels_of(stage.result);
    var tile = multiply(group, groups, lane, (pixels + 3u) / 4u, stage.result.z, stage.size * stage.size * stage.source.z);
    if tile.job < call.runs && tile.column < stage.result.z {
        for (var k = 0u; k < 4u && 4u * tile.row + k < pixels; k++) {
            sums[(tile.job * pixels + 4u * tile.row + k) * stage.result.z + tile.column] = tile.sums[k];
        }
    }
}
