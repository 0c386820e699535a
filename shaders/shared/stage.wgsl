// Where the numbers of a stage lie.

fn this_stage() -> Stage {
    return shape.stages[argument.value];
}

// Those of a batch.
fn pixels_of(tensor: vec3u) -> u32 {
    return call.rows * tensor.x * tensor.y;
}

fn blocks_of(tensor: vec3u) -> u32 {
    return pixels_of(tensor) * tensor.z;
}

// Where a buffer that is laid out as the running statistics has the first of a stage's two blocks for some channels.
// The second is `stage.result.z` further.
fn statistic_of(stage: Stage, run: u32, block: u32) -> u32 {
    return run * (shape.parameters - shape.trained) + stage.running - shape.trained + block;
}

// One block of a tensor. Images count on through the runs.
struct Spot {
    run: u32,
    image: u32,
    y: u32,
    x: u32,
    block: u32,
}

fn spot_of(tensor: vec3u, at: u32) -> Spot {
    let pixel = at / tensor.z;
    let image = pixel / tensor.y / tensor.x;
    return Spot(image / call.rows, image, (pixel / tensor.y) % tensor.x, pixel % tensor.y, at % tensor.z);
}

fn place_of(tensor: vec3u, image: u32, y: u32, x: u32, block: u32) -> u32 {
    return ((image * tensor.x + y) * tensor.y + x) * tensor.z + block;
}

// The input at `tap` of the window of an output, along one axis. In the padding it wraps round to a large number.
fn under_tap(stage: Stage, outputs: vec4u, taps: vec4u) -> vec4u {
    return outputs * stage.stride + taps - stage.size / 2u;
}

// The output whose window has an input at `tap`, along one axis. It is a large number if there is none.
fn over_tap(stage: Stage, inputs: vec4u, tap: u32) -> vec4u {
    let strides = inputs + stage.size / 2u - tap;
    return select(vec4(0xFFFFFFFFu), strides / stage.stride, strides % stage.stride == vec4(0u));
}
