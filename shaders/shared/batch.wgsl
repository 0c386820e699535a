// The batch stage: draws a row, scales it and augments it. Needs `random` and `crop`, and brings bindings 0 to 6.

struct Tree {
    seed: u32,
    sampling: u32,
    // The start and the length, in `entries`, of the training set and of each table to evaluate on.
    tables: array<vec2u, 8>,
}

@group(1) @binding(0) var<storage, read> trees: array<Tree>;
// A row of the data, and its label.
@group(1) @binding(1) var<storage, read> entries: array<vec2u>;
// An offset and a factor for each feature of data that is stored as bytes.
@group(1) @binding(2) var<storage, read> scaling: array<vec2f>;
// The data, in pages since it may exceed one binding.
@group(1) @binding(3) var<storage, read> page0: array<u32>;
@group(1) @binding(4) var<storage, read> page1: array<u32>;
@group(1) @binding(5) var<storage, read> page2: array<u32>;
@group(1) @binding(6) var<storage, read> page3: array<u32>;

const UNIFORM = 0u;
const SHUFFLE = 1u;

// As `Split::draw`.
fn draw(tree: u32, t: u32, slot: u32, batch: u32, n: u32) -> u32 {
    let seed = trees[tree].seed;
    if trees[tree].sampling == UNIFORM {
        return random(seed, BATCHES, t, slot).x % n;
    }
    if trees[tree].sampling == SHUFFLE {
        let epoch_steps = (n + batch - 1u) / batch;
        return permute(seed, (t - 1u) / epoch_steps, (((t - 1u) % epoch_steps) * batch + slot) % n, n);
    }
    return ((t - 1u) * batch + slot) % n;
}

fn word(page: u32, at: u32) -> u32 {
    switch page {
        case 0u: { return page0[at]; }
        case 1u: { return page1[at]; }
        case 2u: { return page2[at]; }
        default: { return page3[at]; }
    }
}

struct Example {
    // Its row in the pages.
    row: u32,
    label: u32,
    // As `Entry::test_group`.
    test_group: u32,
    // Of the mean loss. It is 0 past the end of a table, where there is no example.
    share: f32,
    is_cropped: bool,
    crop: Crop,
}

fn example_of(tree: u32, row: u32) -> Example {
    let table = trees[tree].tables[call.table];
    let t = this_step();
    var example = Example();
    var place = t * call.rows + row;
    var count = table.y;
    let slot = this_share() * call.rows + row;
    if call.table == TRAINING {
        count = call.shares * call.rows;
        place = draw(tree, t, slot, count, table.y);
        example.is_cropped = shape.augments != 0u;
    }
    if example.is_cropped {
        example.crop = draw_crop(trees[tree].seed, t, slot);
    }
    if place < table.y {
        let entry = entries[table.x + place];
        example.row = select(entry.x, (tick() * call.trees + tree) * call.rows + row, shape.streamed != 0u);
        example.label = entry.y;
        example.test_group = scramble(entry.x) % TEST_GROUPS;
        example.share = 1.0 / f32(count);
    }
    return example;
}

fn scaled(row: u32, column: u32) -> f32 {
    let page = row / shape.page_rows;
    let at = (row % shape.page_rows) * shape.features + column;
    if shape.data_is_bytes == 0u {
        return bitcast<f32>(word(page, at));
    }
    let byte = (word(page, at / 4u) >> (8u * (at % 4u))) & 0xFFu;
    return (f32(byte) - scaling[column].x) * scaling[column].y;
}

fn along_row(row: u32, y: u32, across: Taps, channel: u32) -> f32 {
    let columns = (y * shape.width + across.pixels) * shape.channels + channel;
    return dot(across.shares, vec2(scaled(row, columns.x), scaled(row, columns.y)));
}

fn feature(example: Example, column: u32) -> f32 {
    if !example.is_cropped {
        return scaled(example.row, column);
    }
    let pixel = column / shape.channels;
    let x = pixel % shape.width;
    let down = taps_of(example.crop, 0u, pixel / shape.width, shape.height);
    let across = taps_of(example.crop, 1u, select(x, shape.width - 1u - x, example.crop.is_mirrored), shape.width);
    let channel = column % shape.channels;
    let above = along_row(example.row, down.pixels.x, across, channel);
    return dot(down.shares, vec2(above, along_row(example.row, down.pixels.y, across, channel)));
}

// Up to four features from `first` on, and zeros from `end` on.
fn features(example: Example, first: u32, end: u32) -> vec4f {
    var values = vec4(0.0);
    for (var column = first; column < min(first + 4u, end); column++) {
        values = select(values, vec4(feature(example, column)), lanes_of(0u) == vec4(column - first));
    }
    return values;
}
