//! Smaller images, by averaging.

use super::ImageShape;

/// Averages blocks of k×k pixels. Rows and columns that do not fill a block are dropped.
pub(super) fn downsample<T: Copy + Into<f32>>(values: &[T], shape: ImageShape, k: usize) -> Vec<f32> {
    let ImageShape { height, width, channels } = shape;
    let mut averaged = Vec::with_capacity(values.len() / (k * k));
    for image in values.chunks(height * width * channels) {
        for (top, left) in (0..height / k).flat_map(|y| (0..width / k).map(move |x| (y * k, x * k))) {
            averaged.extend((0..channels).map(|channel| {
                let pixel = |i: usize| image[((top + i / k) * width + left + i % k) * channels + channel].into();
                (0..k * k).map(pixel).sum::<f32>() / (k * k) as f32
            }));
        }
    }
    averaged
}
