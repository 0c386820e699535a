// Needs `judge`, `status`, and the binding `work`.

// Overwrites one row of the last layer's deltas with the loss's gradient by the logits.
fn put_loss_gradient(run: u32, last: Layer, row: u32, label_and_share: vec4f) {
    let logits = value_row(run, last, row);
    let label = u32(label_and_share.x);
    let judged = judge(logits, last, label);
    if judged.wild {
        mark_diverged(run);
    }
    for (var block = 0u; block < last.output_blocks; block++) {
        work[delta_row(run, last, row) + block] = label_and_share.y * logit_gradient(logits, last, label, judged, block);
    }
}
