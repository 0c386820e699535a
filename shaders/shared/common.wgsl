// What every kernel knows. `src/backend/gpu/layout.rs` fills these structures.
//
// Everything is stored in blocks of four numbers, padded with zeros, and all offsets and lengths count blocks.
// A layer's weights lie in panels of 8 output blocks, each as [input][block], so that a workgroup reads one run of memory.
// A bias is the weight of one more input, which is always 1.

struct Layer {
    input_blocks: u32,
    outputs: u32,
    output_blocks: u32,
    // The length of a row of its values: the next layer's input blocks.
    value_blocks: u32,
    // Offsets into a run's parameters, and into its part of `work`.
    weights: u32,
    values: u32,
    deltas: u32,
    activation: u32,
    // How many invocations share a sum of a strip: going forward in training and in an evaluation, then likewise going back.
    slices: vec4u,
}

// A stage of a trunk. Its tensors are [run][row][y][x][block], each in a buffer of its own.
struct Stage {
    // The height, the width and the blocks of its input and of its output.
    source: vec3u,
    size: u32,
    result: vec3u,
    stride: u32,
    // Offsets into a run's parameters: the weights as [tap][input][output block], batch norm's scales and then its shifts,
    // and the running means and then variances.
    weights: u32,
    affine: u32,
    running: u32,
    activation: u32,
    // Flags. The images belong to trees, not to runs.
    reads_images: u32,
    has_residual: u32,
    adds: u32,
    // How many partial sums over the pixels batch norm makes, and how many the weight gradient does.
    norm_parts: u32,
    gradient_parts: u32,
}

struct Shape {
    layer_count: u32,
    // The length of one run's parameters, with batch norm's running statistics at their end.
    parameters: u32,
    // `work` holds the gathered rows of some ticks, and from `runs_start` on, `run_length` for each run's `row_room` rows.
    row_room: u32,
    runs_start: u32,
    run_length: u32,
    features: u32,
    // 1 if layers have biases.
    constant: u32,
    averaged: u32,
    // How many workgroups share the sum for a run's norm.
    norm_parts: u32,
    data_is_bytes: u32,
    page_rows: u32,
    // The length of the parameters alone, and the tiles of 16 weights that the dense layers have at their start.
    trained: u32,
    tiles: u32,
    // 1 if the pages hold only the rows of this call, in the order of their use.
    streamed: u32,
    augments: u32,
    // An image's height, width and channels.
    height: u32,
    width: u32,
    channels: u32,
    projected: u32,
    // The first layer that `whole` trains.
    head: u32,
    // After a trunk, layer 0 has no inputs: its values are the means of the channels.
    @align(16) layers: array<Layer, 257>,
    stages: array<Stage, 24>,
}

// One call, which makes many ticks: steps of training or shares of them, or chunks of an evaluation.
struct Call {
    runs: u32,
    trees: u32,
    // The rows of a tick.
    rows: u32,
    // The step or the chunk of tick 0.
    first: u32,
    // The table of rows to evaluate on, or TRAINING.
    table: u32,
    // The mean of the iterates is the weights plus this share of the lag.
    lag_share: f32,
    // How many ticks `work` has the gathered rows of.
    ring: u32,
    // The ticks of a step, and which of them tick 0 is.
    shares: u32,
    first_share: u32,
    // The share that overwrites the gradient. Later ones add to it.
    opening_share: u32,
}

// The runs of a call are numbered from 0. Each has its state in a slot, and reads its tree's batches.
struct Run {
    slot: u32,
    tree: u32,
    weight_decay: f32,
    radius: f32,
}

struct Number {
    value: u32,
}

const TRAINING = 0u;
const WHOLE_TEST = 4u;
const PROBES = 7u;
const TEST_GROUPS = 32u;

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<uniform> call: Call;
// Both are places in one table of 0, 1, 2…, chosen by dynamic offsets, so nothing is uploaded for a step.
@group(0) @binding(2) var<uniform> first_tick: Number;
// A layer or a stage, unless a kernel says otherwise.
@group(0) @binding(3) var<uniform> argument: Number;

// Only kernels that cover several ticks change it.
var<private> ticks_on: u32;

fn tick() -> u32 {
    return first_tick.value + ticks_on;
}

// The step or the chunk that this tick belongs to.
fn this_step() -> u32 {
    return call.first + (call.first_share + tick()) / call.shares;
}

fn this_share() -> u32 {
    return (call.first_share + tick()) % call.shares;
}

struct Invocation {
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

const GROUP_SIZE = 64u;

// Workgroups come in two dimensions only because one holds too few.
fn group_number(group: vec3u, groups: vec3u) -> u32 {
    return group.y * groups.x + group.x;
}

fn number_of(invocation: Invocation) -> u32 {
    return group_number(invocation.group, invocation.groups) * GROUP_SIZE + invocation.lane;
}

// A gathered row is followed by one block: its label, and its share of the mean loss (0 past the end of a table).
fn gathered_row(tree: u32, row: u32) -> u32 {
    return ((tick() % call.ring * call.trees + tree) * call.rows + row) * (shape.layers[0].input_blocks + 1u);
}

fn label_of(tree: u32, row: u32) -> u32 {
    return gathered_row(tree, row + 1u) - 1u;
}

fn value_row(run: u32, layer: Layer, row: u32) -> u32 {
    return shape.runs_start + run * shape.run_length + layer.values + row * layer.value_blocks;
}

// Holds an activation's slopes after the forward pass, and the gradient by the weighted sums after the backward pass.
fn delta_row(run: u32, layer: Layer, row: u32) -> u32 {
    return shape.runs_start + run * shape.run_length + layer.deltas + row * layer.output_blocks;
}

// Where the inputs of a layer start, and the step from one row to the next.
fn input_rows(run: u32, tree: u32, number: u32) -> vec2u {
    if number == 0u {
        return vec2(gathered_row(tree, 0u), shape.layers[0].input_blocks + 1u);
    }
    let before = shape.layers[number - 1u];
    return vec2(value_row(run, before, 0u), before.value_blocks);
}

const PANEL = 8u;

// Where the 16 weights from one block of inputs to one block of outputs lie, for each input.
fn tile_at(slot: u32, layer: Layer, input_block: u32, output_block: u32) -> vec4u {
    let first = output_block / PANEL * PANEL;
    let panel = slot * shape.parameters + layer.weights + 4u * first * layer.input_blocks;
    return panel + lanes_of(input_block) * min(PANEL, layer.output_blocks - first) + output_block % PANEL;
}

// sums + left · right, as one chain for each number, so that every operation is a fused multiply-add.
fn add_product(sums: mat4x4f, left: mat4x4f, right: mat4x4f) -> mat4x4f {
    return mat4x4f(
        add_column(sums[0], left, right[0]), add_column(sums[1], left, right[1]),
        add_column(sums[2], left, right[2]), add_column(sums[3], left, right[3]),
    );
}

fn add_column(sum: vec4f, left: mat4x4f, right: vec4f) -> vec4f {
    return sum + left[0] * right.x + left[1] * right.y + left[2] * right.z + left[3] * right.w;
}

// The indices of the four numbers of a block.
fn lanes_of(block: u32) -> vec4u {
    return 4u * block + vec4(0u, 1u, 2u, 3u);
}

// Compilers may assume that NaN and infinity never occur, so these two look at the bits.
fn not_finite(x: vec4f) -> vec4<bool> {
    return (bitcast<vec4u>(x) & vec4(0x7FFFFFFFu)) >= vec4(0x7F800000u);
}

fn is_wild(x: vec4f) -> bool {
    return any((bitcast<vec4u>(x) & vec4(0x7FFFFFFFu)) > vec4(bitcast<u32>(1e15f)));
}
