// Needs `convolution`, and the bindings `runs` and `inputs`.

// Where a run's inputs start. The images belong to trees.
fn inputs_of(run: u32) -> u32 {
    return select(run, runs[run].tree, this_stage().reads_images != 0u) * blocks_of(SOURCE);
}

// One block of the windows of four output pixels, with a column for each pixel. `depth` runs by tap, then by block.
fn patch_tile(start: u32, pixel_tile: u32, depth: u32) -> mat4x4f {
    let tap = depth / SOURCE.z;
    let pixels = lanes_of(pixel_tile);
    let y = under_tap(sized_stage(), (pixels / RESULT.y) % RESULT.x, vec4(tap / WINDOW));
    let x = under_tap(sized_stage(), pixels % RESULT.y, vec4(tap % WINDOW));
    let is_real = (y < SOURCE.xxxx) & (x < SOURCE.yyyy) & (pixels < vec4(pixels_of(RESULT)));
    let at = start + ((pixels / (RESULT.x * RESULT.y) * SOURCE.x + y) * SOURCE.y + x) * SOURCE.z + depth % SOURCE.z;
    var tile = mat4x4f();
    if is_real.x { tile[0] = inputs[at.x]; }
    if is_real.y { tile[1] = inputs[at.y]; }
    if is_real.z { tile[2] = inputs[at.z]; }
    if is_real.w { tile[3] = inputs[at.w]; }
    return tile;
}
