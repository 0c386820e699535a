// A matrix product through workgroup memory, which all three passes of a convolution are.
//
// All indices count tiles of 4×4 numbers. A workgroup makes 16×4 of them, one in each invocation, and goes along the
// depth four at a time, in order. The kernel brings the operands, and gives zeros past their ends:
//     left_tile(job, row, depth), with a column for each row, and
//     right_tile(job, depth, column), with a column for each depth.

var<workgroup> lefts: array<vec4f, 256>;
var<workgroup> rights: array<vec4f, 64>;

struct Tile {
    // Which of the dispatch's products it is in.
    job: u32,
    row: u32,
    column: u32,
    // A column for each row.
    sums: mat4x4f,
}

// Spare workgroups get a job past the last. They cannot return before the end, since all must reach the barriers.
fn multiply(group: vec3u, groups: vec3u, lane: u32, rows: u32, columns: u32, depth: u32) -> Tile {
    let number = group_number(group, groups);
    let across = (columns + 3u) / 4u;
    let down = (rows + 15u) / 16u;
    let job = number / across / down;
    let row = 16u * ((number / across) % down) + lane / 4u;
    let column = 4u * (number % across) + lane % 4u;

    var sums = mat4x4f();
    var left = mat4x4f();
    var right = mat4x4f();
    // Each round fetches the next one's operands before it multiplies its own, which hides the wait for them.
    for (var k = 0u; k < depth + 4u; k += 4u) {
        if k < depth {
            left = left_tile(job, row, k + lane % 4u);
            if lane < 16u {
                right = right_tile(job, k + lane / 4u, column);
            }
        }
        if k > 0u {
            sums = add_shared(add_shared(add_shared(add_shared(sums, lane, 0u), lane, 1u), lane, 2u), lane, 3u);
        }
        workgroupBarrier();
        lefts[lane] = left[0];
        lefts[lane + 64u] = left[1];
        lefts[lane + 128u] = left[2];
        lefts[lane + 192u] = left[3];
        if lane < 16u {
            rights[lane] = right[0];
            rights[lane + 16u] = right[1];
            rights[lane + 32u] = right[2];
            rights[lane + 48u] = right[3];
        }
        workgroupBarrier();
    }
    return Tile(job, row, column, sums);
}

fn add_shared(sums: mat4x4f, lane: u32, k: u32) -> mat4x4f {
    let l = lane - lane % 4u + k;
    let r = 4u * k + lane % 4u;
    let right = mat4x4f(rights[r], rights[r + 16u], rights[r + 32u], rights[r + 48u]);
    return add_product(sums, right, mat4x4f(lefts[l], lefts[l + 64u], lefts[l + 128u], lefts[l + 192u]));
}

fn zero_unless(is_real: bool, value: vec4f) -> vec4f {
    return select(vec4(0.0), value, is_real);
}
