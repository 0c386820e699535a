// As `update`, for many rows. Overwrites weights, velocity and lag, and ends a step.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> rules: array<Rule>;
@group(1) @binding(2) var<storage, read> work: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

fn put_tile(job: vec2u, row: u32, column: u32, sums: mat4x4f) {
    let rule = rule_of(job.x);
    update_tile(job.x, rule, read_state(rule, places_of(job.x, WeightTile(job.y, row, column))), sums);
}

@compute @workgroup_size(PRODUCT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    multiply_gradient(group_number(group, groups), lane);
    count_tick(group_number(group, groups) + lane);
}
