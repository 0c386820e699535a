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

fn sum_of_parts(stage: Stage, run: u32, block: u32) -> mat2x4f {
    var total = mat2x4f();
    for (var part = 0u; part < stage.norm_parts; part++) {
        let at = 2u * ((run * stage.norm_parts + part) * stage.result.z + block);
        total += mat2x4f(parts[at], parts[at + 1u]);
    }
    return total;
}
