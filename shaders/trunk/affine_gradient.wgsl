// Stores the gradient by batch norm's scales and shifts. One workgroup for each (run, block).
// Overwrites `trends` with what the batch's statistics take out of each delta. Running statistics take nothing.

@group(1) @binding(0) var<storage, read> runs: array<Run>;
@group(1) @binding(1) var<storage, read> parts: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> trends: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> gradient: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let run = number_of(invocation) / GROUP_SIZE / stage.result.z;
    let block = number_of(invocation) / GROUP_SIZE % stage.result.z;
    let total = sum_of_parts(stage, run, block, invocation.lane);
    if run >= call.runs || invocation.lane > 0u {
        return;
    }

    let affine = runs[run].slot * shape.parameters + stage.affine + block;
    put(affine, total[0]);
    put(affine + stage.result.z, total[1]);
    let share = select(0.0, 1.0 / f32(pixels_of(stage.result)), call.table == TRAINING);
    trends[statistic_of(stage, run, block)] = share * total[0];
    trends[statistic_of(stage, run, block) + stage.result.z] = share * total[1];
}
