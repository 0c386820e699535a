// The generator of `src/random.rs`, bit for bit.

const BATCHES = 0u;
const EPOCH_ORDER = 1u;

fn threefry_round(pair: vec2u, rotation: u32) -> vec2u {
    let x = pair.x + pair.y;
    return vec2(x, ((pair.y << rotation) | (pair.y >> (32u - rotation))) ^ x);
}

fn threefry_block(pair: vec2u, rotations: vec4u, key: vec2u) -> vec2u {
    let half = threefry_round(threefry_round(pair, rotations.x), rotations.y);
    return threefry_round(threefry_round(half, rotations.z), rotations.w) + key;
}

fn random(seed: u32, purpose: u32, a: u32, b: u32) -> vec2u {
    let even = vec4(13u, 15u, 26u, 6u);
    let odd = vec4(17u, 29u, 16u, 24u);
    let parity = seed ^ purpose ^ 0x1BD11BDAu;
    var pair = vec2(a + seed, b + purpose);
    pair = threefry_block(pair, even, vec2(purpose, parity + 1u));
    pair = threefry_block(pair, odd, vec2(parity, seed + 2u));
    pair = threefry_block(pair, even, vec2(seed, purpose + 3u));
    pair = threefry_block(pair, odd, vec2(purpose, parity + 4u));
    return threefry_block(pair, even, vec2(parity, seed + 5u));
}

fn scramble(bits: u32) -> u32 {
    var x = (bits ^ (bits >> 16u)) * 0x85EBCA6Bu;
    x = (x ^ (x >> 13u)) * 0xC2B2AE35u;
    return x ^ (x >> 16u);
}

// Where the order of an epoch sends a place in 0..n.
fn permute(seed: u32, epoch: u32, place: u32, n: u32) -> u32 {
    let keys = random(seed, EPOCH_ORDER, epoch, 0u);
    var index = place;
    for (var turn = 0u; turn < 32u; turn++) {
        let pivot = scramble(keys.x + turn) % n;
        let partner = select(pivot + (n - index), pivot - index, pivot >= index);
        index = select(index, partner, (scramble(scramble(keys.y + turn) ^ max(index, partner)) & 1u) == 1u);
    }
    return index;
}
