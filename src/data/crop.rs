//! Augmentation: a random box of an image, perhaps mirrored, and stretched over the whole.
//!
//! Boxes are drawn in whole numbers, so that `shaders/shared/crop.wgsl` draws the very same.

use super::ImageShape;
use crate::random::{Purpose, Stream};

/// Images with a shorter side up to this are shifted. Larger ones are cropped and resized.
const LARGEST_SMALL_SIDE: usize = 64;
/// Shares of a side or of the area count in these parts.
const PARTS: u32 = 1024;
const LEAST_AREA: u32 = 82;

/// Pairs are of height and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crop {
    /// A shifted box reaches outside the image, where all is 0 after scaling.
    pub corner: [i32; 2],
    pub size: [u32; 2],
    pub is_mirrored: bool,
}

impl Crop {
    /// For `slot` of the batch of update `t`.
    pub fn draw(image: ImageShape, seed: u32, t: u32, slot: u32) -> Self {
        let [area, form] = Stream::new(seed, Purpose::Crops).at(t, slot);
        let places = Stream::new(seed, Purpose::CropPlaces).at(t, slot);
        let (sides, is_mirrored) = ([image.height as u32, image.width as u32], form & 1 == 1);
        if image.height.min(image.width) <= LARGEST_SMALL_SIDE {
            let reaches = sides.map(|side| (side + 4) / 8);
            let corner = [0, 1].map(|axis| (places[axis] % (2 * reaches[axis] + 1)) as i32 - reaches[axis] as i32);
            return Self { corner, size: sides, is_mirrored };
        }
        let (area, ratio) = (LEAST_AREA + area % (PARTS - LEAST_AREA + 1), PARTS - (form >> 2) % (PARTS / 4 + 1));
        let (short, long) = ((area * ratio).isqrt(), (area * PARTS * PARTS / ratio).isqrt().min(PARTS));
        let shares = if form & 2 == 0 { [short, long] } else { [long, short] };
        let size = [0, 1].map(|axis| sides[axis] * shares[axis] / PARTS);
        Self { corner: [0, 1].map(|axis| (places[axis] % (sides[axis] - size[axis] + 1)) as i32), size, is_mirrored }
    }

    /// The two pixels along `axis` that make pixel `at` of the result, and the share of each.
    fn taps(self, axis: usize, at: usize, side: usize) -> [(usize, f32); 2] {
        let (size, side) = (self.size[axis], side as u32);
        // Between the pixels' centres, in steps of 1 / (2·side). A shift needs none of that, however long the side.
        let (first, share) = if size == side {
            (at as u32, 0.0)
        } else {
            let place = ((2 * at as u32 + 1) * size).saturating_sub(side);
            (place / (2 * side), (place % (2 * side)) as f32 / (2 * side) as f32)
        };
        [(first, 1.0 - share), ((first + 1).min(size - 1), share)].map(|(inside, share)| {
            let pixel = inside.wrapping_add_signed(self.corner[axis]);
            if pixel < side { (pixel as usize, share) } else { (0, 0.0) }
        })
    }

    pub fn apply(self, image: ImageShape, from: &[f32], to: &mut [f32]) {
        let ImageShape { height, width, channels } = image;
        let column = |x: usize| self.taps(1, if self.is_mirrored { width - 1 - x } else { x }, width);
        let columns: Vec<_> = (0..width).map(column).collect();
        for (y, row) in to.chunks_mut(width * channels).take(height).enumerate() {
            let [(above, high), (below, low)] =
                self.taps(0, y, height).map(|(y, share)| (&from[y * row.len()..], share));
            for (pixel, [(left, first), (right, second)]) in row.chunks_mut(channels).zip(&columns) {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    let along =
                        |row: &[f32]| first * row[left * channels + channel] + second * row[right * channels + channel];
                    *value = high * along(above) + low * along(below);
                }
            }
        }
    }
}
