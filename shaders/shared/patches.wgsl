// Needs `convolution`, and the bindings `runs` and `inputs`.

// Where a run's inputs start. The images belong to trees.
fn inputs_of(run: u32) -> u32 {
    return select(run, runs[run].tree, this_stage().reads_images != 0u) * blocks_of(source());
}

// One block of the windows of four output pixels, with a column for each pixel. `depth` runs by tap, then by block.
fn patch_tile(start: u32, pixel_tile: u32, depth: u32) -> mat4x4f {
    let tap = depth / source().z;
    let pixels = lanes_of(pixel_tile);
    let y = under_tap(sized_stage(), (pixels / result().y) % result().x, vec4(tap / sized_stage().size));
    let x = under_tap(sized_stage(), pixels % result().y, vec4(tap % sized_stage().size));
    let is_real = (y < source().xxxx) & (x < source().yyyy) & (pixels < vec4(pixels_of(result())));
    let at = start + ((pixels / (result().x * result().y) * source().x + y) * source().y + x) * source().z + depth % source().z;
    var tile = mat4x4f();
    if is_real.x { tile[0] = inputs[at.x]; }
    if is_real.y { tile[1] = inputs[at.y]; }
    if is_real.z { tile[2] = inputs[at.z]; }
    if is_real.w { tile[3] = inputs[at.w]; }
    return tile;
}
