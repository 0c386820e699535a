// A batch's means and variances. One workgroup for each (run, block).
// Overwrites `moments`, and a step's first share moves the running statistics a tenth of the way, with the unbiased variance.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> sums: array<vec4f>;
@group(1) @binding(2) var<storage, read> parts: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> moments: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> weights: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lag: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> status: Status;

fn track(run: u32, at: u32, batch: vec4f) {
    let moved = 0.1 * (batch - weights[at]);
    weights[at] += moved;
    if shape.averaged != 0u {
        lag[at] -= f32(this_step()) * moved;
    }
    if is_wild(weights[at]) {
        mark_diverged(run);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let run = number_of(invocation) / GROUP_SIZE / stage.result.z;
    let block = number_of(invocation) / GROUP_SIZE % stage.result.z;
    let total = sum_of_parts(stage, run, block, invocation.lane);
    if run >= call.runs || invocation.lane > 0u {
        return;
    }

    let count = f32(pixels_of(stage.result));
    let distances = total * (1.0 / count);
    let mean = sums[run * blocks_of(stage.result) + block] + distances[0];
    // Rounding can leave it below 0, and `max` could hide an overflow.
    let variance = abs(distances[1] - distances[0] * distances[0]);
    moments[statistic_of(stage, run, block)] = mean;
    moments[statistic_of(stage, run, block) + stage.result.z] = variance;
    if this_share() == 0u {
        let running = runs[run].slot * shape.parameters + stage.running + block;
        track(run, running, mean);
        track(run, running + stage.result.z, variance * count / (count - 1.0));
    }
}
