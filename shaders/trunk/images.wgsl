// Draws a tick's images for each tree, as the input of the first stage. One invocation for each (tree, row, pixel, block).

@group(1) @binding(7) var<storage, read_write> images: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let spot = spot_of(shape.stages[0].source, number);
    if spot.run >= call.trees {
        return;
    }

    let example = example_of(spot.run, spot.image % call.rows);
    let pixel = (spot.y * shape.width + spot.x) * shape.channels;
    images[number] = features(example, pixel + 4u * spot.block, select(0u, pixel + shape.channels, example.share > 0.0));
}
