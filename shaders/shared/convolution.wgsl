// The sizes of a convolution, for all three of its passes. Needs `stage`.
//
// If IS_SIZED, the kernel is compiled for SOURCE, RESULT, WINDOW and STRIDE, and finding a pixel takes no division.

fn sized_stage() -> Stage {
    var stage = this_stage();
    if IS_SIZED {
        stage.source = SOURCE;
        stage.result = RESULT;
        stage.size = WINDOW;
        stage.stride = STRIDE;
    }
    return stage;
}

// The height, the width and the blocks of its input and of its output.
fn source() -> vec3u {
    return sized_stage().source;
}

fn result() -> vec3u {
    return sized_stage().result;
}

fn taps() -> u32 {
    return sized_stage().size * sized_stage().size;
}

fn window_blocks() -> u32 {
    return taps() * source().z;
}
