// A dense layer's pass for few rows, forward or back, which reads each weight once for every 12 rows.
// Needs `values`, `weights`, and the bindings `runs` and `work`.
//
// The results are cut into items of 12 rows by one block, and a workgroup makes a strip of items. Several invocations
// share each item, with a slice of its sum each, so that even one run fills a large GPU. The slices are added in order.

const STRIP_SIZE = 128u;
const ITEM_ROWS = 12u;

var<workgroup> partial_sums: array<vec4f, 4u * STRIP_SIZE>;

// The pass that makes layer `number`'s values, or its deltas from those of the next layer. It is the same in all lanes.
struct Pass {
    number: u32,
    is_back: bool,
    slices: u32,
    // The items of a strip, and the strips of a run.
    items: u32,
    strips: u32,
}

fn pass_of(number: u32, is_back: bool) -> Pass {
    let slices = shape.layers[number].slices[2u * u32(is_back) + u32(call.table != TRAINING)];
    let items = STRIP_SIZE / slices;
    let all_items = shape.layers[number].output_blocks * ((call.rows + ITEM_ROWS - 1u) / ITEM_ROWS);
    return Pass(number, is_back, slices, items, (all_items + items - 1u) / items);
}

// An item's first row, which is past the last for a spare one, and its block.
fn item_of(way: Pass, strip: u32, item: u32) -> vec2u {
    let blocks = shape.layers[way.number].output_blocks;
    return vec2((strip * way.items + item) / blocks * ITEM_ROWS, (strip * way.items + item) % blocks);
}

// A column for each row.
struct ItemSums {
    low: mat4x4f,
    middle: mat4x4f,
    high: mat4x4f,
}

// `source` has the place of a block in row 0, and the step to the next row.
fn four_rows(source: vec2u, first: u32) -> mat4x4f {
    let at = source.x + min(first + lanes_of(0u), vec4(call.rows - 1u)) * source.y;
    return mat4x4f(work[at.x], work[at.y], work[at.z], work[at.w]);
}

fn add_tile(sums: ptr<function, ItemSums>, tile: mat4x4f, source: vec2u, row: u32) {
    (*sums).low = add_product((*sums).low, tile, four_rows(source, row));
    if call.rows > 4u {
        (*sums).middle = add_product((*sums).middle, tile, four_rows(source, row + 4u));
        (*sums).high = add_product((*sums).high, tile, four_rows(source, row + 8u));
    }
}

// Adds up the slices, four rows at a time. A lane's `place` is its slice times the strip's items, plus its item.
fn finish_strip(run: u32, way: Pass, strip: u32, lane: u32, place: u32, own: ItemSums) {
    let layer = shape.layers[way.number];
    var sums = own;
    for (var first = 0u; first < min(call.rows, ITEM_ROWS); first += 4u) {
        partial_sums[place] = sums.low[0];
        partial_sums[place + STRIP_SIZE] = sums.low[1];
        partial_sums[place + 2u * STRIP_SIZE] = sums.low[2];
        partial_sums[place + 3u * STRIP_SIZE] = sums.low[3];
        sums = ItemSums(sums.middle, sums.high, sums.high);
        workgroupBarrier();
        for (var result = lane; result < 4u * way.items; result += STRIP_SIZE) {
            let item = item_of(way, strip, result % way.items);
            let row = item.x + first + result / way.items;
            let start = result / way.items * STRIP_SIZE + result % way.items;
            var sum = vec4(0.0);
            for (var slice = 0u; slice < way.slices; slice++) {
                sum += partial_sums[start + slice * way.items];
            }
            if !way.is_back {
                put_values(run, layer, row, item.y, sum);
            } else if row < call.rows {
                work[delta_row(run, layer, row) + item.y] *= sum;
            }
        }
        workgroupBarrier();
    }
}

// Neighbouring lanes take neighbouring blocks of outputs: items going forward, and slices going back.
fn forward_strip(run: u32, way: Pass, strip: u32, lane: u32) {
    let layer = shape.layers[way.number];
    let item = item_of(way, strip, lane % way.items);
    let inputs = input_rows(run, runs[run].tree, way.number);
    let depth = select(0u, layer.input_blocks, item.x < call.rows);
    var sums = ItemSums();
    for (var k = lane / way.items; k < depth; k += way.slices) {
        add_tile(&sums, weight_tile(tile_at(runs[run].slot, layer, k, item.y)), inputs + vec2(k, 0u), item.x);
    }
    finish_strip(run, way, strip, lane, lane, sums);
}

fn backward_strip(run: u32, way: Pass, strip: u32, lane: u32) {
    let next = shape.layers[way.number + 1u];
    let item = item_of(way, strip, lane / way.slices);
    let depth = select(0u, next.output_blocks, item.x < call.rows);
    var sums = ItemSums();
    for (var k = lane % way.slices; k < depth; k += way.slices) {
        let deltas = vec2(delta_row(run, next, 0u) + k, next.output_blocks);
        add_tile(&sums, transpose(weight_tile(tile_at(runs[run].slot, next, item.y, k))), deltas, item.x);
    }
    finish_strip(run, way, strip, lane, lane % way.slices * way.items + lane / way.slices, sums);
}
