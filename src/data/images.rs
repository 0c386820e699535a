//! Folders of PNG and JPEG images, one for each class.

use std::collections::{BTreeMap, BTreeSet};

use image::{DynamicImage, GenericImageView};

use super::account::Account;
use super::examples::{Examples, ImageShape, Part, Shape, Values};
use super::files::{File, Format};
use super::pixels;
use crate::error::{Result, bad_input, counted, require, some_of};
use crate::experiment::ColumnName;

/// The largest side that images are resized to unasked.
pub const USUAL_SIDE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Given(usize),
    /// As stored, if all have one size.
    Stored,
    /// And if that is small.
    Small,
}

/// Reads `class/image` or `part/class/image`, under any number of enclosing folders.
pub(super) fn read(files: &[File], side: Side, account: &mut Account) -> Result<BTreeMap<Part, Examples>> {
    let depth = |file: &File| file.path.matches('/').count();
    let (images, others): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| file.format == Format::Image);
    let mut depths = BTreeMap::new();
    images.iter().for_each(|file| *depths.entry(depth(file)).or_insert(0) += 1);
    let usual_depth = depths.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(depth, _)| depth);
    require!(usual_depth > 0, "the images must be in a folder for each class");

    let side = choose_side(images.iter().filter(|file| depth(file) == usual_depth).copied(), side, account)?;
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

    let mut parts = BTreeMap::new();
    let colour = decoded.iter().any(|(_, image)| image.color().has_color());
    let shape = shape_of(&decoded[0].1, colour);

    let is_deep = decoded.iter().any(|(_, image)| pixels::has_16_bits(image));
    for (file, image) in decoded {
        let (parent, class) = folders(file);
        let values = if is_deep { Values::Floats(Vec::new()) } else { Values::Bytes(Vec::new()) };
        let part = parts.entry(part_of[parent]).or_insert(Examples { shape, values, labels: Vec::new() });
        part.labels.push(class.into());
        if let Values::Bytes(bytes) = &mut part.values {
            bytes.extend(if colour { image.into_rgb8().into_raw() } else { image.into_luma8().into_raw() });
        } else if let Values::Floats(floats) = &mut part.values {
            let deep = if colour { image.into_rgb16().into_raw() } else { image.into_luma16().into_raw() };
            floats.extend(deep.into_iter().map(f32::from));
        }
    }
    let (count, names) = (skipped.len(), some_of(skipped));
    account.skip(
        count,
        format!("Skipped {} (damaged, or no PNG or JPEG image of a class): {names}.", counted(count, "file")),
    );
    account.label = Some(ColumnName::Name("folder".into()));
    Ok(parts)
}

/// The side to resize to, if any. Only the headers are read, so that too much is refused quickly.
fn choose_side<'a>(images: impl Iterator<Item = &'a File>, side: Side, account: &mut Account) -> Result<Option<usize>> {
    let mut shapes: Vec<ImageShape> = images.filter_map(|file| pixels::shape(&file.bytes)).collect();
    shapes.sort_by_key(|shape| shape.height.min(shape.width));
    let Some(&middle) = shapes.get(shapes.len() / 2) else { return Ok(None) };
    let is_mixed = shapes.iter().any(|shape| (shape.height, shape.width) != (middle.height, middle.width));
    let usual = middle.height.min(middle.width).min(USUAL_SIDE);
    let side = match side {
        Side::Given(side) => Some(side),
        _ if is_mixed => {
            account.notes.push(format!(
                "The images differ in size, so each is cropped and resized to {usual}×{usual}. `data.image_size` sets that."
            ));
            Some(usual)
        }
        Side::Small if middle.height * middle.width > USUAL_SIDE * USUAL_SIDE => Some(usual),
        _ => None,
    };
    let channels = shapes.iter().map(|shape| shape.channels).max().unwrap_or(1);
    let [height, width] = side.map_or([middle.height, middle.width], |side| [side; 2]);
    // They are held twice for a moment.
    Shape::Image(ImageShape { height, width, channels }).check_room_for(shapes.len(), 2)?;
    Ok(side)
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
