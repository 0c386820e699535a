// Copies states between slots, which a buffer copy cannot do within one buffer. One invocation for each (fork, block).

// The slot to read and the slot to overwrite. `call.runs` counts them.
@group(1) @binding(0) var<storage, read> forks: array<vec2u>;
@group(1) @binding(1) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> velocity: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> lag: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let fork = number / shape.parameters;
    if fork < call.runs {
        let at = forks[fork] * shape.parameters + number % shape.parameters;
        weights[at.y] = weights[at.x];
        velocity[at.y] = velocity[at.x];
        if shape.averaged != 0u {
            lag[at.y] = lag[at.x];
        }
    }
}
