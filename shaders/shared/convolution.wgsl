// What the three passes of a convolution share. Needs `stage`.
//
// Each is compiled for its stage's sizes, SOURCE, RESULT, WINDOW and STRIDE, so that finding a pixel takes no division.

fn sized_stage() -> Stage {
    var stage = this_stage();
    stage.source = SOURCE;
    stage.result = RESULT;
    stage.size = WINDOW;
    stage.stride = STRIDE;
    return stage;
}

const TAPS = WINDOW * WINDOW;
