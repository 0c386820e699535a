// The weight gradient of all dense layers for many rows: the transposed inputs times the deltas.
// One product for each (run, layer), which make a job. Needs `tiles`, `rows` and the binding `runs`.

const LEFT_LIES_ALONG_DEPTH = false;
const RIGHT_LIES_ALONG_DEPTH = false;

var<private> inputs: vec2u;
var<private> deltas: vec2u;

fn left_tile(job: vec2u, row: u32, depth: u32) -> mat4x4f {
    return row_tile(inputs, depth, row);
}

fn right_tile(job: vec2u, depth: u32, column: u32) -> mat4x4f {
    return row_tile(deltas, depth, column);
}

// The workgroups count by layer, then by run, then by part of the product.
fn multiply_gradient(number: u32, lane: u32) {
    var rest = number;
    var index = 0u;
    var each = 0u;
    for (; index < shape.layer_count; index++) {
        each = groups_of(shape.layers[index].input_blocks, shape.layers[index].output_blocks);
        if rest < call.runs * each {
            break;
        }
        rest -= call.runs * each;
    }
    if index < shape.layer_count {
        let layer = shape.layers[index];
        let run = rest / each;
        inputs = input_rows(run, runs[run].tree, index);
        deltas = delta_rows(run, layer);
        multiply(vec2(run, index), vec3(layer.input_blocks, layer.output_blocks, row_tiles()), rest % each, lane);
    }
}
