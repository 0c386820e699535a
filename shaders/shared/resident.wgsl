// The passes of a small model whose weights, values and deltas are all in workgroup memory. Needs `values`, and the
// binding `gathered`. `src/backend/gpu/whole.rs` writes the constants, and the calls of `make_pass`.

// One plane for each of a tile's four inputs, so that neighbouring tiles lie in neighbouring banks.
var<workgroup> resident_weights: array<vec4f, 4u * TILES>;
// The values and the deltas of a chunk of the batch, and from PARTIAL_SUMS on, the slices of a pass's sums.
var<workgroup> work: array<vec4f, WORK_BLOCKS>;

const GATHERED_STEP = LAYERS[0].input_blocks + 1u;

// Rows are an odd number of blocks apart, which spreads them over the banks.
fn value_row(run: u32, layer: Layer, row: u32) -> u32 {
    return layer.values + row * (layer.value_blocks | 1u);
}

fn delta_row(run: u32, layer: Layer, row: u32) -> u32 {
    return layer.deltas + row * (layer.output_blocks | 1u);
}

fn resident_place(layer: Layer, input_block: u32, output_block: u32) -> u32 {
    return layer.weights / 4u + input_block * layer.output_blocks + output_block;
}

fn resident_tile(place: u32) -> mat4x4f {
    let at = place + TILES * lanes_of(0u);
    return mat4x4f(resident_weights[at.x], resident_weights[at.y], resident_weights[at.z], resident_weights[at.w]);
}

fn put_resident_tile(place: u32, tile: mat4x4f) {
    resident_weights[place] = tile[0];
    resident_weights[place + TILES] = tile[1];
    resident_weights[place + 2u * TILES] = tile[2];
    resident_weights[place + 3u * TILES] = tile[3];
}

// Some rows of the batch.
struct Chunk {
    // Its first row's place in `gathered`.
    start: u32,
    rows: u32,
}

// A pass makes a layer's values or its deltas. Its results are cut into items, of one block in up to four rows, and the
// sum of each item into slices. All of it is constant, so the compiler makes each pass a kernel of its own.
struct Pass {
    layer: Layer,
    // The layer before it going forward, and the one after it going back.
    source: Layer,
    is_first: bool,
    is_back: bool,
    item_rows: u32,
    slices: u32,
}

fn operand(way: Pass, chunk: Chunk, row: u32, block: u32) -> vec4f {
    let real_row = min(row, chunk.rows - 1u);
    if way.is_first {
        return gathered[chunk.start + real_row * GATHERED_STEP + block];
    }
    return work[select(value_row(0u, way.source, real_row), delta_row(0u, way.source, real_row), way.is_back) + block];
}

fn put_result(way: Pass, row: u32, block: u32, sum: vec4f) {
    if way.is_back {
        work[delta_row(0u, way.layer, row) + block] *= sum;
    } else {
        put_values(0u, way.layer, row, block, sum);
    }
}

// With a column for each of the item's rows.
fn slice_sums(way: Pass, chunk: Chunk, rows: vec4u, block: u32, slice: u32) -> mat4x4f {
    let depth = select(way.layer.input_blocks, way.source.output_blocks, way.is_back);
    var sums = mat4x4f();
    for (var turn = 0u; turn < (depth + way.slices - 1u) / way.slices; turn++) {
        let k = turn * way.slices + slice;
        if k < depth {
            var tile: mat4x4f;
            if way.is_back {
                tile = transpose(resident_tile(resident_place(way.source, block, k)));
            } else {
                tile = resident_tile(resident_place(way.layer, k, block));
            }
            sums[0] = add_column(sums[0], tile, operand(way, chunk, rows.x, k));
            if way.item_rows > 1u { sums[1] = add_column(sums[1], tile, operand(way, chunk, rows.y, k)); }
            if way.item_rows > 2u { sums[2] = add_column(sums[2], tile, operand(way, chunk, rows.z, k)); }
            if way.item_rows > 3u { sums[3] = add_column(sums[3], tile, operand(way, chunk, rows.w, k)); }
        }
    }
    return sums;
}

// All invocations call this together, and its results are theirs to read afterwards.
fn make_pass(way: Pass, chunk: Chunk, lane: u32) {
    let blocks = way.layer.output_blocks;
    let row_items = (CHUNK_ROWS + way.item_rows - 1u) / way.item_rows;
    let results = CHUNK_ROWS * blocks;
    for (var unit = lane; unit < row_items * blocks * way.slices; unit += WHOLE_SIZE) {
        // Neighbouring lanes share their inputs going forward, and their weights going back.
        let forward = vec3(unit / blocks / way.slices, unit % blocks, unit / blocks % way.slices);
        let back = vec3(unit % row_items, unit / row_items / way.slices, unit / row_items % way.slices);
        let own = select(forward, back, way.is_back);
        let rows = own.x + row_items * lanes_of(0u);
        var sums = slice_sums(way, chunk, rows, own.y, own.z);
        for (var n = 0u; n < way.item_rows; n++) {
            let row = own.x + row_items * n;
            if row < chunk.rows && way.slices == 1u {
                put_result(way, row, own.y, sums[0]);
            } else if row < chunk.rows {
                work[PARTIAL_SUMS + own.z * results + row * blocks + own.y] = sums[0];
            }
            sums = mat4x4f(sums[1], sums[2], sums[3], sums[3]);
        }
    }
    workgroupBarrier();
    if way.slices > 1u {
        for (var result = lane; result < chunk.rows * blocks; result += WHOLE_SIZE) {
            var sum = vec4(0.0);
            for (var slice = 0u; slice < way.slices; slice++) {
                sum += work[PARTIAL_SUMS + slice * results + result];
            }
            put_result(way, result / blocks, result % blocks, sum);
        }
        workgroupBarrier();
    }
}
