// Needs the bindings `runs` and `weights`.

// The weights from one block of a window to one block of outputs, with a column for each input.
fn filter_tile(stage: Stage, run: u32, depth: u32, output_block: u32) -> mat4x4f {
    if depth >= stage.size * stage.size * stage.source.z || output_block >= stage.result.z {
        return mat4x4f();
    }
    let down = stage.result.z;
    let at = runs[run].slot * shape.parameters + stage.weights + 4u * depth * down + output_block;
    return mat4x4f(weights[at], weights[at + down], weights[at + 2u * down], weights[at + 3u * down]);
}
