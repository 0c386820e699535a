//! Decodes single images, and resizes images. `web/decoder/` has this file too, so it imports nothing of the crate.

use std::io::Cursor;

use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageReader, Rgb};

/// The height, the width, the channels (1 or 3), and the bytes of one value (1 or 2).
pub type Form = [usize; 4];

fn decoder(bytes: &[u8]) -> Option<impl ImageDecoder> {
    let decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?.into_decoder().ok()?;
    // A header can claim any size.
    image::Limits::default().reserve(decoder.total_bytes()).ok().map(|()| decoder)
}

/// The image's own, from its header alone.
pub fn form(bytes: &[u8]) -> Option<Form> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    let is_turned = matches!(decoder.orientation(), Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH));
    let [height, width] = if is_turned { [width, height] } else { [height, width] }.map(|side| side as usize);
    let colour = decoder.color_type();
    Some([height, width, if colour.has_color() { 3 } else { 1 }, if has_16_bits(colour) { 2 } else { 1 }])
}

/// The values of an image in a given form. One of another size is cropped to a square and resized.
pub fn decode(bytes: &[u8], [height, width, channels, depth]: Form) -> Option<Vec<u8>> {
    let mut image = upright(bytes)?;
    if (image.height() as usize, image.width() as usize) != (height, width) {
        image = square(&image, height);
    }
    let converted: DynamicImage = match (channels, depth) {
        (1, 1) => image.into_luma8().into(),
        (_, 1) => image.into_rgb8().into(),
        (1, _) => image.into_luma16().into(),
        _ => image.into_rgb16().into(),
    };
    Some(converted.into_bytes())
}

/// The image upright and opaque, as a viewer shows it. `None` if it is damaged.
fn upright(bytes: &[u8]) -> Option<DynamicImage> {
    let mut decoder = decoder(bytes)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).ok().filter(|_| !is_cut_jpeg(bytes))?;
    image.apply_orientation(orientation);
    Some(if image.color().has_alpha() { over_white(image) } else { image })
}

/// Whether a JPEG lacks its end marker. The decoder would fill in the rest without a word.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(&[0xFF, 0xD8]) else { return false };
    // The segments before the first scan are passed over, since a thumbnail in them has an end marker of its own.
    while let [0xFF, 0xC0..=0xCF | 0xDB..=0xFE, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == [0xFF, 0xD9])
}

fn has_16_bits(colour: ColorType) -> bool {
    colour.bytes_per_pixel() > colour.channel_count()
}

/// Drawings often hold their whole shape in the alpha channel.
fn over_white(image: DynamicImage) -> DynamicImage {
    let (kind, pixels) = ((image.color().has_color(), has_16_bits(image.color())), image.into_rgba16());
    let blend = |x, y| {
        let [red, green, blue, alpha] = pixels.get_pixel(x, y).0.map(u64::from);
        Rgb([red, green, blue].map(|value| ((value * alpha + 65_535 * (65_535 - alpha) + 32_767) / 65_535) as u16))
    };
    let image = DynamicImage::from(ImageBuffer::from_fn(pixels.width(), pixels.height(), blend));
    match kind {
        (true, true) => image,
        (true, false) => image.into_rgb8().into(),
        (false, true) => image.into_luma16().into(),
        (false, false) => image.into_luma8().into(),
    }
}

/// The centre square, resized. Cropping comes first, so that a long thin image takes no more room than its square.
fn square(image: &DynamicImage, side: usize) -> DynamicImage {
    let short = image.width().min(image.height());
    let centre = image.crop_imm((image.width() - short) / 2, (image.height() - short) / 2, short, short);
    centre.resize_exact(side as u32, side as u32, FilterType::Triangle)
}

/// The [`square`] of each image in an array.
pub fn resize(values: &[f32], [height, width, channels]: [usize; 3], side: usize) -> Vec<f32> {
    let mut resized = vec![0.0; values.len() / (height * width) * side * side];
    for (image, out) in values.chunks(height * width * channels).zip(resized.chunks_mut(side * side * channels)) {
        // The resampler works on three channels from 0 to 1.
        let (low, high) = image.iter().fold((f32::MAX, f32::MIN), |(low, high), x| (low.min(*x), high.max(*x)));
        let span = (high - low).max(f32::MIN_POSITIVE);
        for channel in 0..channels {
            let pixel =
                |x: u32, y: u32| Rgb([(image[(y as usize * width + x as usize) * channels + channel] - low) / span; 3]);
            let plane = DynamicImage::from(ImageBuffer::from_fn(width as u32, height as u32, pixel));
            let plane = square(&plane, side).into_rgb32f();
            for (out, pixel) in out[channel..].iter_mut().step_by(channels).zip(plane.pixels()) {
                *out = low + span * pixel.0[0];
            }
        }
    }
    resized
}
