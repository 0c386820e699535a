//! CIFAR's binary batches: for each image a label (two in CIFAR-100), then its red, green and blue planes.

use std::collections::BTreeMap;

use super::account::Account;
use super::examples::{Examples, ImageShape, Part, Shape, Values};
use super::files::{File, Format};
use crate::error::{Result, bad_input, require};
use crate::experiment::ColumnName;

const PLANE: usize = 32 * 32;
const SHAPE: Shape = Shape::Image(ImageShape { height: 32, width: 32, channels: 3 });

/// How many bytes of labels each image has, if these are whole batches.
pub(super) fn label_bytes(bytes: &[u8]) -> Option<usize> {
    let fits = |classes: &[u8]| {
        let (length, is_labelled) =
            (classes.len() + 3 * PLANE, |record: &[u8]| record.iter().zip(classes).all(|(a, b)| a < b));
        !bytes.is_empty() && bytes.len().is_multiple_of(length) && bytes.chunks(length).all(is_labelled)
    };
    [&[10][..], &[20, 100]].into_iter().find(|classes| fits(classes)).map(<[u8]>::len)
}

/// Whether it has the name of a batch, and so must be one.
pub(super) fn is_named(file: &File) -> bool {
    file.name().ends_with(".bin") && file.name().contains("_batch")
}

pub(super) fn read(files: &[File], account: &mut Account) -> Result<BTreeMap<Part, Examples>> {
    let names = files.iter().find(|file| matches!(file.name(), "batches.meta.txt" | "fine_label_names.txt"));
    let names = names.map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
    let names: Option<Vec<&str>> =
        names.as_ref().map(|names| names.lines().map(str::trim).filter(|name| !name.is_empty()).collect());
    account.label = Some(ColumnName::Name("label".into()));

    let batches: Vec<&File> =
        files.iter().filter(|file| file.format == Format::Cifar || file.name().ends_with(".bin")).collect();
    let mut parts = BTreeMap::new();
    for (place, file) in batches.iter().enumerate() {
        // Folders often hold an archive and what came out of it.
        if batches[..place].iter().any(|other| other.name() == file.name() && other.bytes == file.bytes) {
            continue;
        }
        let labels = label_bytes(&file.bytes).ok_or_else(|| {
            bad_input!("{} is damaged or cut short: a CIFAR batch has 3073 bytes for each image", file.path)
        })?;
        let part = parts.entry(file.part().unwrap_or(Part::Train));
        let part = part.or_insert(Examples { shape: SHAPE, values: Values::Bytes(Vec::new()), labels: Vec::new() });
        let Values::Bytes(pixels) = &mut part.values else { unreachable!("they were made as bytes") };
        pixels.reserve_exact(file.bytes.len());
        for (label, planes) in file.bytes.chunks(labels + 3 * PLANE).map(|record| record.split_at(labels)) {
            let class = usize::from(label[labels - 1]);
            require!(
                names.as_ref().is_none_or(|names| class < names.len()),
                "the class {class} has no name in the list"
            );
            part.labels.push(names.as_ref().map_or(class.to_string(), |names| names[class].into()));
            pixels.extend((0..PLANE).flat_map(|at| [planes[at], planes[PLANE + at], planes[2 * PLANE + at]]));
        }
    }
    Ok(parts)
}
