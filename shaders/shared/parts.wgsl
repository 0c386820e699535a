// Batch norm's sums over the pixels take two dispatches. The first leaves two blocks for each (run, part, block) in `parts`.
// Part p has the pixels p, p + norm_parts, and so on. Needs `stage` and the binding `parts`.

struct Part {
    run: u32,
    block: u32,
    // The places of its pixels in a tensor.
    first: u32,
    end: u32,
    step: u32,
}

fn part_of(stage: Stage, number: u32) -> Part {
    let step = stage.norm_parts * stage.result.z;
    let run = number / step;
    let start = run * blocks_of(stage.result);
    return Part(run, number % stage.result.z, start + number % step, start + blocks_of(stage.result), step);
}

var<workgroup> lane_sums: array<mat2x4f, GROUP_SIZE>;

// A whole workgroup makes this sum, and lane 0 gets it. Spare workgroups take part, since all must reach the barrier.
fn sum_of_parts(stage: Stage, run: u32, block: u32, lane: u32) -> mat2x4f {
    var total = mat2x4f();
    for (var part = lane; part < stage.norm_parts && run < call.runs; part += GROUP_SIZE) {
        let at = 2u * ((run * stage.norm_parts + part) * stage.result.z + block);
        total += mat2x4f(parts[at], parts[at + 1u]);
    }
    lane_sums[lane] = total;
    workgroupBarrier();
    for (var other = 1u; other < min(stage.norm_parts, GROUP_SIZE) && lane == 0u; other++) {
        total += lane_sums[other];
    }
    return total;
}
