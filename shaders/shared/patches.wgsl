// Needs `stage`, `tiles`, and the bindings `runs` and `inputs`.

// One block of the windows of four output pixels, with a column for each pixel. `depth` runs by tap, then by block.
fn patch_tile(stage: Stage, run: u32, pixel_tile: u32, depth: u32) -> mat4x4f {
    let tap = depth / stage.source.z;
    let pixels = lanes_of(pixel_tile);
    let y = under_tap(stage, (pixels / stage.result.y) % stage.result.x, vec4(tap / stage.size));
    let x = under_tap(stage, pixels % stage.result.y, vec4(tap % stage.size));
    let is_real = (y < vec4(stage.source.x)) & (x < vec4(stage.source.y)) & (pixels < vec4(pixels_of(stage.result)))
        & vec4(tap < stage.size * stage.size);
    let owner = select(run, runs[run].tree, stage.reads_images != 0u);
    let images = owner * call.rows + pixels / stage.result.y / stage.result.x;
    let places = ((images * stage.source.x + y) * stage.source.y + x) * stage.source.z + depth % stage.source.z;
    let at = select(vec4(0u), places, is_real);
    return mat4x4f(
        zero_unless(is_real.x, inputs[at.x]), zero_unless(is_real.y, inputs[at.y]),
        zero_unless(is_real.z, inputs[at.z]), zero_unless(is_real.w, inputs[at.w]),
    );
}
