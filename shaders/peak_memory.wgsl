// Measures a GPU's peak: reads and writes every block of a large buffer, four in each invocation.

@group(0) @binding(0) var<storage, read_write> numbers: array<vec4f>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = 1024u * group.x + lane + vec4(0u, 256u, 512u, 768u);
    let halves = 0.5 * mat4x4f(numbers[at.x], numbers[at.y], numbers[at.z], numbers[at.w]);
    numbers[at.x] = halves[0] + 1.0;
    numbers[at.y] = halves[1] + 1.0;
    numbers[at.z] = halves[2] + 1.0;
    numbers[at.w] = halves[3] + 1.0;
}
