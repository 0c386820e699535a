// Functions that keep their relative precision, as in `src/backend/cpu/math.rs`.
// The built-in `log` is too coarse near 1, and the built-in `tanh` fails for large arguments on Metal.

// e^x for x ≤ 0, and 0 below −60.
fn exp_or_zero(x: vec4f) -> vec4f {
    return select(exp(max(x, vec4(-61.0))), vec4(0.0), x < vec4(-60.0));
}

// ln(1 + x) for x ≥ 0.
fn ln_1p(x: vec4f) -> vec4f {
    let s = x / (x + 2.0);
    let q = s * s;
    let tail = 1.0 / 7.0 + q * (1.0 / 9.0 + q * (1.0 / 11.0 + q / 13.0));
    return select(log(x + 1.0), 2.0 * s * (1.0 + q * (1.0 / 3.0 + q * (1.0 / 5.0 + q * tail))), x <= vec4(1.0));
}

struct Curve {
    value: vec4f,
    slope: vec4f,
}

fn sigmoid(x: vec4f) -> Curve {
    let tail = exp_or_zero(-abs(x));
    let high = 1.0 / (tail + 1.0);
    let low = tail * high;
    return Curve(select(high, low, x < vec4(0.0)), low * high);
}

fn softplus(x: vec4f) -> vec4f {
    return max(x, vec4(0.0)) + ln_1p(exp_or_zero(-abs(x)));
}

const RELU = 1u;
const SOFTPLUS = 2u;
const TANH = 3u;
const GELU = 4u;

// A `z` that is not finite passes through, so that the loss shows it.
fn activate(activation: u32, z: vec4f) -> Curve {
    var curve = Curve(z, vec4(1.0));
    if activation == RELU {
        curve = Curve(max(z, vec4(0.0)), select(vec4(0.0), vec4(1.0), z > vec4(0.0)));
    } else if activation == SOFTPLUS {
        curve = Curve(softplus(z), sigmoid(z).value);
    } else if activation == TANH {
        let gate = sigmoid(2.0 * z);
        let q = z * z;
        let near_zero = z * (1.0 + q * (-1.0 / 3.0 + q * (2.0 / 15.0 + q * (-17.0 / 315.0 + q * (62.0 / 2835.0)))));
        curve = Curve(select(2.0 * gate.value - 1.0, near_zero, abs(z) < vec4(0.25)), 4.0 * gate.slope);
    } else if activation == GELU {
        // (1 + tanh u) / 2 = sigmoid(2u).
        let x = clamp(z, vec4(-20.0), vec4(20.0));
        let gate = sigmoid(1.5957692 * x * (1.0 + 0.044715 * x * x));
        curve = Curve(z * gate.value, gate.value + x * gate.slope * 1.5957692 * (1.0 + 3.0 * 0.044715 * x * x));
    }
    return Curve(select(curve.value, z, not_finite(z)), curve.slope);
}
