// One dense layer with its activation. One workgroup for each (run, strip).
// Overwrites the layer's values, and puts its slopes where its deltas go.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(STRIP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let way = pass_of(argument.value, false);
    let number = group_number(group, groups);
    if number / way.strips < call.runs {
        forward_strip(number / way.strips, way, number % way.strips, lane);
    }
}
