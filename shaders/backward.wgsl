// The backward pass into a hidden layer from the next one. One workgroup for each (run, strip).
// Turns the layer's slopes into its deltas.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(STRIP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let way = pass_of(argument.value, true);
    let number = group_number(group, groups);
    if number / way.strips < call.runs {
        backward_strip(number / way.strips, way, number % way.strips, lane);
    }
}
