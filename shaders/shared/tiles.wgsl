// A matrix product through workgroup memory: all three passes of a convolution, and of a dense layer with many rows.
//
// All indices count tiles of 4×4 numbers. A workgroup is ROW_LANES × COLUMN_LANES invocations, each of which keeps
// LANE_ROWS × LANE_COLUMNS tiles of the result in registers. It goes along the depth in order, DEPTH_TILES at a time.
// `src/backend/gpu/tiling.rs` chooses those constants. The kernel brings the rest, where `job` says which product it is:
//     left_tile(job, row, depth) and right_tile(job, depth, column), both with a column for each depth;
//     LEFT_LIES_ALONG_DEPTH and RIGHT_LIES_ALONG_DEPTH, which say whether neighbours in memory differ in depth;
//     put_tile(job, row, column, sums), which gets a column for each row.

const PRODUCT_SIZE = ROW_LANES * COLUMN_LANES;
const GROUP_ROWS = ROW_LANES * LANE_ROWS;
const GROUP_COLUMNS = COLUMN_LANES * LANE_COLUMNS;
// In each round, an invocation fetches one tile of each operand at most.
const_assert max(GROUP_ROWS, GROUP_COLUMNS) * DEPTH_TILES <= PRODUCT_SIZE;
const_assert LANE_COLUMNS <= LANE_ROWS && LANE_ROWS <= 2u;

// Operands are [depth][tile]. The padding after each four depths spreads neighbouring stores over the banks.
const LEFT_STEP = 4u * GROUP_ROWS + 8u / DEPTH_TILES;
const RIGHT_STEP = 4u * GROUP_COLUMNS + 8u / DEPTH_TILES;
var<workgroup> lefts: array<vec4f, DEPTH_TILES * LEFT_STEP>;
var<workgroup> rights: array<vec4f, DEPTH_TILES * RIGHT_STEP>;

// The workgroups of a product with so many rows and columns.
fn groups_of(rows: u32, columns: u32) -> u32 {
    return ((rows + GROUP_ROWS - 1u) / GROUP_ROWS) * ((columns + GROUP_COLUMNS - 1u) / GROUP_COLUMNS);
}

// The tile and the depth that a lane fetches, such that neighbouring lanes read neighbouring memory.
fn fetch_of(lane: u32, tiles: u32, lies_along_depth: bool) -> vec2u {
    return select(vec2(lane % tiles, lane / tiles), vec2(lane / DEPTH_TILES, lane % DEPTH_TILES), lies_along_depth);
}

// An invocation's results. Those that its tiling does not have stay 0, and the compiler drops them.
struct LaneSums {
    top_left: mat4x4f,
    bottom_left: mat4x4f,
    top_right: mat4x4f,
    bottom_right: mat4x4f,
}

// `at` has the places of the invocation's first operands at one depth.
fn add_depth(sums: ptr<function, LaneSums>, at: vec2u) {
    (*sums).top_left = add_outer_product((*sums).top_left, rights[at.y], lefts[at.x]);
    if LANE_ROWS > 1u {
        (*sums).bottom_left = add_outer_product((*sums).bottom_left, rights[at.y], lefts[at.x + ROW_LANES]);
    }
    if LANE_COLUMNS > 1u {
        let right = rights[at.y + COLUMN_LANES];
        (*sums).top_right = add_outer_product((*sums).top_right, right, lefts[at.x]);
        (*sums).bottom_right = add_outer_product((*sums).bottom_right, right, lefts[at.x + ROW_LANES]);
    }
}

// Makes workgroup `number`'s part of a product. `size` has its rows, its columns and its depth.
fn multiply(job: vec2u, size: vec3u, number: u32, lane: u32) {
    let across = (size.y + GROUP_COLUMNS - 1u) / GROUP_COLUMNS;
    let corner = vec2(number / across * GROUP_ROWS, number % across * GROUP_COLUMNS);
    let own = vec2(lane / COLUMN_LANES, lane % COLUMN_LANES);
    let left_fetch = fetch_of(lane, GROUP_ROWS, LEFT_LIES_ALONG_DEPTH);
    let right_fetch = fetch_of(lane, GROUP_COLUMNS, RIGHT_LIES_ALONG_DEPTH);
    let fetches_left = lane < GROUP_ROWS * DEPTH_TILES;
    let fetches_right = lane < GROUP_COLUMNS * DEPTH_TILES;

    var sums = LaneSums();
    // Each round fetches the next one's operands before it multiplies its own, which hides the wait for them.
    for (var k = 0u; ; k += DEPTH_TILES) {
        var left = mat4x4f();
        if fetches_left && all(vec2(corner.x, k) + left_fetch < size.xz) {
            left = left_tile(job, corner.x + left_fetch.x, k + left_fetch.y);
        }
        var right = mat4x4f();
        if fetches_right && all(vec2(corner.y, k) + right_fetch < size.yz) {
            right = right_tile(job, k + right_fetch.y, corner.y + right_fetch.x);
        }

        if k > 0u {
            for (var depth = 0u; depth < DEPTH_TILES; depth++) {
                let at = depth * vec2(LEFT_STEP, RIGHT_STEP) + own;
                add_depth(&sums, at);
                add_depth(&sums, at + vec2(GROUP_ROWS, GROUP_COLUMNS));
                add_depth(&sums, at + 2u * vec2(GROUP_ROWS, GROUP_COLUMNS));
                add_depth(&sums, at + 3u * vec2(GROUP_ROWS, GROUP_COLUMNS));
            }
        }
        if k >= size.z {
            break;
        }

        workgroupBarrier();
        if fetches_left {
            let at = left_fetch.y * LEFT_STEP + left_fetch.x + GROUP_ROWS * lanes_of(0u);
            lefts[at.x] = left[0];
            lefts[at.y] = left[1];
            lefts[at.z] = left[2];
            lefts[at.w] = left[3];
        }
        if fetches_right {
            let at = right_fetch.y * RIGHT_STEP + right_fetch.x + GROUP_COLUMNS * lanes_of(0u);
            rights[at.x] = right[0];
            rights[at.y] = right[1];
            rights[at.z] = right[2];
            rights[at.w] = right[3];
        }
        workgroupBarrier();
    }

    // The sums move up in turn, since an index that varies would take them out of the registers.
    for (var tile = 0u; tile < LANE_ROWS * LANE_COLUMNS; tile++) {
        let at = corner + own + vec2(tile % 2u * ROW_LANES, tile / 2u * COLUMN_LANES);
        if all(at < size.xy) {
            put_tile(job, at.x, at.y, sums.top_left);
        }
        sums = LaneSums(sums.bottom_left, sums.top_right, sums.bottom_right, sums.bottom_right);
    }
}
