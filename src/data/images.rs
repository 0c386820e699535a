//! Folders of PNG and JPEG images, one for each class, and the resizing of images.

use std::collections::{BTreeMap, BTreeSet};

use image::imageops::FilterType;
use image::{DynamicImage, GenericImageView, ImageBuffer, Rgb};

use super::examples::{Examples, ImageShape, Part, Reading, Shape, Values};
use super::files::{File, Format};
use crate::error::{Result, bad_input, require, some_of};

/// Reads `class/image` or `part/class/image`, under any number of enclosing folders.
pub(super) fn read(files: &[File], side: Option<usize>) -> Result<Reading> {
    let depth = |file: &File| file.path.matches('/').count();
    let (images, others): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| file.format() == Format::Image);
    let mut depths = BTreeMap::new();
    images.iter().for_each(|file| *depths.entry(depth(file)).or_insert(0) += 1);
    let usual_depth = depths.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(depth, _)| depth);
    require!(usual_depth > 0, "the images must be in a folder for each class");

    let mut skipped: Vec<&str> = others.iter().map(|file| file.path.as_str()).collect();
    let mut parents = BTreeSet::new();
    let mut decoded: Vec<(&File, DynamicImage)> = Vec::new();
    for &file in &images {
        require!(depth(file) <= usual_depth, "{} is nested deeper than the other images; move it up", file.path);
        let Some(mut image) = image::load_from_memory(&file.bytes).ok().filter(|_| depth(file) == usual_depth) else {
            skipped.push(&file.path);
            continue;
        };
        image = opaque_bytes(image);
        if let Some(side) = side.map(|side| side as u32).filter(|side| image.dimensions() != (*side, *side)) {
            image = image.resize_to_fill(side, side, FilterType::Triangle);
        }
        match decoded.first() {
            None => shape_of(&image, image.color().has_color()).check_room_for(images.len())?,
            Some((first_file, first)) => require!(
                first.dimensions() == image.dimensions(),
                "the images differ in size ({} has {}, {} has {}); set `image_size`",
                first_file.path,
                shape_of(first, false),
                file.path,
                shape_of(&image, false)
            ),
        }
        parents.insert(folders(file).0);
        decoded.push((file, image));
    }
    require!(!decoded.is_empty(), "none of the images can be decoded: {}", some_of(&skipped));

    let mut part_of = BTreeMap::new();
    for parent in &parents {
        let part = if parents.len() == 1 { Some(Part::Train) } else { Part::named_in(parent) };
        let part = part.filter(|part| !part_of.values().any(|other| other == part)).ok_or_else(|| {
            bad_input!("there are class folders in {}; name those train, val and test, or pick one", some_of(&parents))
        })?;
        part_of.insert(*parent, part);
    }

    let mut reading = Reading::default();
    let colour = decoded.iter().any(|(_, image)| image.color().has_color());
    let shape = shape_of(&decoded[0].1, colour);
    shape.check_room_for(decoded.len())?;
    let mut parts: BTreeMap<Part, (Vec<u8>, Vec<String>)> = BTreeMap::new();
    for (file, image) in decoded {
        let (parent, class) = folders(file);
        let (bytes, labels) = parts.entry(part_of[parent]).or_default();
        bytes.extend(if colour { image.into_rgb8().into_raw() } else { image.into_luma8().into_raw() });
        labels.push(class.into());
    }
    for (part, (bytes, labels)) in parts {
        reading.parts.insert(part, Examples { shape, values: Values::Bytes(bytes), labels });
    }
    if !skipped.is_empty() {
        let (count, names) = (skipped.len(), some_of(skipped));
        reading.notes.push(format!("Skipped {count} files that are not PNG or JPEG images of a class: {names}."));
    }
    Ok(reading)
}

/// The path above an image's class folder, and that folder's name.
fn folders(file: &File) -> (&str, &str) {
    let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    folder.rsplit_once('/').unwrap_or(("", folder))
}

fn shape_of(image: &DynamicImage, colour: bool) -> Shape {
    let (height, width) = (image.height() as usize, image.width() as usize);
    Shape::Image(ImageShape { height, width, channels: if colour { 3 } else { 1 } })
}

/// Lays an image over white, since drawings often hold their whole shape in the alpha channel.
fn opaque_bytes(image: DynamicImage) -> DynamicImage {
    let colour = image.color().has_color();
    let image = match image.color().has_alpha() {
        false => image,
        true => {
            let pixels = image.into_rgba8();
            let over_white = |x, y| {
                let [red, green, blue, alpha] = pixels.get_pixel(x, y).0.map(u32::from);
                Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
            };
            ImageBuffer::from_fn(pixels.width(), pixels.height(), over_white).into()
        }
    };
    if colour { image.into_rgb8().into() } else { image.into_luma8().into() }
}

/// Resizes the shorter side of each image in an array to `side`, and crops the centre.
pub(super) fn resize(values: &[f32], shape: ImageShape, side: usize) -> Vec<f32> {
    let ImageShape { height, width, channels } = shape;
    let mut resized = vec![0.0; values.len() / (height * width) * side * side];
    for (image, out) in values.chunks(height * width * channels).zip(resized.chunks_mut(side * side * channels)) {
        // The resampler works on three channels from 0 to 1.
        let (low, high) = image.iter().fold((f32::MAX, f32::MIN), |(low, high), x| (low.min(*x), high.max(*x)));
        let span = (high - low).max(f32::MIN_POSITIVE);
        for channel in 0..channels {
            let pixel =
                |x: u32, y: u32| Rgb([(image[(y as usize * width + x as usize) * channels + channel] - low) / span; 3]);
            let plane = DynamicImage::from(ImageBuffer::from_fn(width as u32, height as u32, pixel));
            let plane = plane.resize_to_fill(side as u32, side as u32, FilterType::Triangle).into_rgb32f();
            for (out, pixel) in out[channel..].iter_mut().step_by(channels).zip(plane.pixels()) {
                *out = low + span * pixel.0[0];
            }
        }
    }
    resized
}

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
