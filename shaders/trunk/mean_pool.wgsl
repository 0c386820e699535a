// The mean of each channel of the last stage, as the values of layer 0. One invocation for each (run, row, block).
// Overwrites those values, the next layer's constant input among them, and puts their slopes where their deltas go.

@group(1) @binding(0) var<storage, read> values: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let stage = this_stage();
    let layer = shape.layers[0];
    let image = number_of(invocation) / layer.value_blocks;
    let block = number_of(invocation) % layer.value_blocks;
    let run = image / call.rows;
    if run >= call.runs {
        return;
    }

    var mean = vec4(1.0, 0.0, 0.0, 0.0);
    if block < layer.output_blocks {
        let share = 1.0 / f32(stage.result.x * stage.result.y);
        var sum = vec4(0.0);
        for (var pixel = 0u; pixel < stage.result.x * stage.result.y; pixel++) {
            sum += values[place_of(stage.result, image, 0u, pixel, block)];
        }
        mean = share * sum;
        work[delta_row(run, layer, image % call.rows) + block] = vec4(share);
    }
    work[value_row(run, layer, image % call.rows) + block] = mean;
}
