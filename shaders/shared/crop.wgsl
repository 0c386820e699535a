// The boxes of `src/data/crop.rs`, bit for bit. Pairs are of height and width.

const CROPS = 10u;
const CROP_PLACES = 11u;

struct Crop {
    corner: vec2i,
    size: vec2u,
    is_mirrored: bool,
}

fn whole_root(x: u32) -> u32 {
    let near = u32(sqrt(f32(x)));
    return near - u32(near * near > x) + u32((near + 1u) * (near + 1u) <= x);
}

fn draw_crop(seed: u32, t: u32, row: u32) -> Crop {
    let bits = random(seed, CROPS, t, row);
    let places = random(seed, CROP_PLACES, t, row);
    let sides = vec2(shape.height, shape.width);
    let is_mirrored = (bits.y & 1u) == 1u;
    if min(sides.x, sides.y) <= 64u {
        let reaches = (sides + 4u) / 8u;
        return Crop(vec2i(places % (2u * reaches + 1u)) - vec2i(reaches), sides, is_mirrored);
    }
    let area = 82u + bits.x % 943u;
    let ratio = 1024u - (bits.y >> 2u) % 257u;
    let shares = vec2(whole_root(area * ratio), min(whole_root(area * 1048576u / ratio), 1024u));
    let size = sides * select(shares.yx, shares, (bits.y & 2u) == 0u) / 1024u;
    return Crop(vec2i(places % (sides - size + 1u)), size, is_mirrored);
}

struct Taps {
    pixels: vec2u,
    shares: vec2f,
}

fn taps_of(crop: Crop, axis: u32, at: u32, side: u32) -> Taps {
    let size = select(crop.size.y, crop.size.x, axis == 0u);
    var first = at;
    var share = 0.0;
    if size != side {
        let place = max((2u * at + 1u) * size, side) - side;
        first = place / (2u * side);
        share = f32(place % (2u * side)) / f32(2u * side);
    }
    let pixels = vec2(first, min(first + 1u, size - 1u)) + bitcast<u32>(select(crop.corner.y, crop.corner.x, axis == 0u));
    let is_inside = pixels < vec2(side);
    return Taps(select(vec2(0u), pixels, is_inside), select(vec2(0.0), vec2(1.0 - share, share), is_inside));
}
