// Stores the weight gradient of all dense layers, for a step with a projection, a trunk or shares, or for a gradient norm.
// One invocation for each (run, tile of 16 weights).

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> work: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> gradient: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let tiles = shape.tiles;
    let run = number / tiles;
    if run >= call.runs {
        return;
    }

    let tile = nth_tile(number % tiles);
    put_gradient_tile(places_of(run, tile), tile_gradient(run, tile));
}
