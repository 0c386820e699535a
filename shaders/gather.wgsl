// Draws each tree's rows for `argument` ticks, and writes them with their labels to `work`. Before a trunk there are only
// labels. One invocation for each (tick, tree, row, block), the label's included. The runs of a tree share the result.

@group(1) @binding(7) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let number = number_of(invocation);
    let blocks = shape.layers[0].input_blocks + 1u;
    let block = number % blocks;
    let row = (number / blocks) % call.rows;
    let tree = (number / blocks / call.rows) % call.trees;
    ticks_on = number / blocks / call.rows / call.trees;
    if ticks_on >= argument.value {
        return;
    }

    let example = example_of(tree, row);
    var gathered = vec4(f32(example.label), example.share, f32(example.test_group), 0.0);
    if block + 1u < blocks && example.share > 0.0 {
        let is_constant = lanes_of(block) == vec4(shape.features);
        gathered = select(features(example, 4u * block, shape.features), vec4(f32(shape.constant)), is_constant);
    }
    work[gathered_row(tree, row) + block] = gathered;
}
