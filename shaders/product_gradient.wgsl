// As `gradient`, for many rows. Overwrites `gradient`, or adds to it.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> gradient: array<vec4f>;

fn put_tile(job: vec2u, row: u32, column: u32, sums: mat4x4f) {
    put_gradient_tile(places_of(job.x, WeightTile(job.y, row, column)), sums);
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    multiply_gradient(group_number(group, groups), lane);
}
