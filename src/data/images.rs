//! Folders of PNG and JPEG images, one for each class.

use std::collections::{BTreeMap, BTreeSet};

use image::{DynamicImage, GenericImageView};

use super::examples::{Examples, ImageShape, Part, Reading, Shape, Values};
use super::files::{File, Format};
use super::pixels;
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
        let Some(mut image) = pixels::decode(&file.bytes).filter(|_| depth(file) == usual_depth) else {
            skipped.push(&file.path);
            continue;
        };
        if let Some(side) = side.filter(|side| image.dimensions() != (*side as u32, *side as u32)) {
            image = pixels::square(&image, side);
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

    let classes: BTreeSet<&str> = decoded.iter().map(|(file, _)| folders(file).1).collect();
    require!(
        !classes.iter().all(|class| Part::named_in(class).is_some()),
        "the images lie straight in {}; put them in a folder for each class, such as train/cat/",
        some_of(&classes)
    );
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
    let is_deep = decoded.iter().any(|(_, image)| pixels::has_16_bits(image));
    for (file, image) in decoded {
        let (parent, class) = folders(file);
        let values = if is_deep { Values::Floats(Vec::new()) } else { Values::Bytes(Vec::new()) };
        let part = reading.parts.entry(part_of[parent]).or_insert(Examples { shape, values, labels: Vec::new() });
        part.labels.push(class.into());
        if let Values::Bytes(bytes) = &mut part.values {
            bytes.extend(if colour { image.into_rgb8().into_raw() } else { image.into_luma8().into_raw() });
        } else if let Values::Floats(floats) = &mut part.values {
            let deep = if colour { image.into_rgb16().into_raw() } else { image.into_luma16().into_raw() };
            floats.extend(deep.into_iter().map(f32::from));
        }
    }
    if !skipped.is_empty() {
        let (count, names) = (skipped.len(), some_of(skipped));
        reading.notes.push(format!(
            "Skipped {count} files that are damaged, or are not PNG or JPEG images of a class: {names}."
        ));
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
