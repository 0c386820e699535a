// The loss of one row of logits, and its gradient. Needs the binding `work`.

struct Judgement {
    loss: f32,
    guess: u32,
    wild: bool,
    // The largest logit, and the sum of e^(logit − top) over the others. Leaving its own 1 out keeps small losses exact.
    top: f32,
    rest: f32,
}

// One output means the logistic loss, and more mean softmax.
fn judge(logits: u32, last: Layer, label: u32) -> Judgement {
    var top = work[logits].x;
    var broken = false;
    var guess = 0u;
    var rest = 0.0;
    var loss = 0.0;
    if last.outputs == 1u {
        broken = not_finite(vec4(top)).x;
        guess = u32(top > 0.0);
        loss = softplus(vec4(select(top, -top, label == 1u))).x;
    } else {
        for (var block = 0u; block < last.output_blocks; block++) {
            let stored = work[logits + block];
            broken = broken || any(not_finite(stored));
            let z = select(vec4(top), stored, lanes_of(block) < vec4(last.outputs));
            let best = max(max(z.x, z.y), max(z.z, z.w));
            if best > top {
                top = best;
                guess = 4u * block + select(select(select(3u, 2u, z.z == best), 1u, z.y == best), 0u, z.x == best);
            }
        }
        for (var block = 0u; block < last.output_blocks; block++) {
            rest += dot(select(softmax_terms(logits, last, block, top), vec4(0.0), lanes_of(block) == vec4(guess)), vec4(1.0));
        }
        loss = top - work[logits + label / 4u][label % 4u] + ln_1p(vec4(rest)).x;
    }
    return Judgement(loss, guess, broken || is_wild(vec4(loss)), top, rest);
}

fn softmax_terms(logits: u32, last: Layer, block: u32, top: f32) -> vec4f {
    let terms = exp_or_zero(min(work[logits + block] - top, vec4(0.0)));
    return select(vec4(0.0), terms, lanes_of(block) < vec4(last.outputs));
}

// One block of the gradient by the logits.
fn logit_gradient(logits: u32, last: Layer, label: u32, judged: Judgement, block: u32) -> vec4f {
    if last.outputs == 1u {
        let side = select(1.0, -1.0, label == 1u);
        return vec4(side * sigmoid(vec4(side * judged.top)).value.x, 0.0, 0.0, 0.0);
    }
    let terms = softmax_terms(logits, last, block, judged.top);
    let own = select(terms - (1.0 + judged.rest), vec4(-judged.rest), label == judged.guess);
    return select(terms, own, lanes_of(block) == vec4(label)) / (1.0 + judged.rest);
}
