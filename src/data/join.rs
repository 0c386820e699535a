//! Puts the parts of a source end to end.

use std::collections::{BTreeMap, HashMap};

use super::examples::{Examples, Part, Shape, Values};
use super::{ImageShape, Parts, Picture};
use crate::error::{Result, bad_input, require};

/// With only the examples of `classes`.
pub(super) fn join(parts: BTreeMap<Part, Examples>, classes: &[String]) -> Result<(Shape, Values, Vec<u32>, Parts)> {
    let class_of: HashMap<&String, u32> = classes.iter().zip(0..).collect();
    let shape = parts[&Part::Train].shape;
    let mut joined = match parts[&Part::Train].values {
        _ if parts.values().any(|part| matches!(part.values, Values::Pictures(_))) => Values::Pictures(Vec::new()),
        Values::Bytes(_) => Values::Bytes(Vec::new()),
        _ if parts.values().any(|part| matches!(part.values, Values::Doubles(_))) => Values::Doubles(Vec::new()),
        _ => Values::Floats(Vec::new()),
    };
    let (mut labels, mut counts) = (Vec::new(), Parts::default());
    for (part, examples) in parts {
        let same_pixels =
            examples.shape == shape || matches!(examples.shape, Shape::Flat(_)) || matches!(shape, Shape::Flat(_));
        require!(
            examples.shape.features() == shape.features() && same_pixels,
            "the training examples have {shape}, but the {} examples have {}",
            part.word(),
            examples.shape
        );
        let kept: Vec<Option<u32>> = examples.labels.iter().map(|name| class_of.get(name).copied()).collect();
        match (&mut joined, examples.values) {
            (Values::Bytes(all), Values::Bytes(more)) => append_rows(all, more, &kept),
            (Values::Floats(all), Values::Floats(more)) => append_rows(all, more, &kept),
            (Values::Doubles(all), Values::Floats(more)) => {
                append_rows(all, more.into_iter().map(f64::from).collect(), &kept)
            }
            (Values::Doubles(all), Values::Doubles(more)) => append_rows(all, more, &kept),
            (Values::Pictures(all), Values::Pictures(more)) => {
                all.extend(more.into_iter().zip(&kept).filter_map(|(picture, class)| class.map(|_| picture)));
            }
            (Values::Pictures(all), Values::Bytes(more)) if let Shape::Image(ImageShape { channels, .. }) = shape => {
                let rows = more.chunks(shape.features()).zip(&kept);
                all.extend(rows.filter_map(|(pixels, class)| class.map(|_| Picture::new(pixels, channels, None))));
            }
            _ => {
                let word = part.word();
                return Err(bad_input!(
                    "of the training and {word} images, only one set is bytes; save both as one type"
                ));
            }
        }
        let before = labels.len();
        labels.extend(kept.into_iter().flatten());
        *match part {
            Part::Train => &mut counts.train,
            Part::Validation => &mut counts.validation,
            Part::Test => &mut counts.test,
        } = labels.len() - before;
    }
    Ok((shape, joined, labels, counts))
}

/// The first part is not copied, since it may fill half of the memory.
fn append_rows<T: Copy>(all: &mut Vec<T>, mut more: Vec<T>, kept: &[Option<u32>]) {
    let (features, mut count) = (more.len() / kept.len(), 0);
    for row in (0..kept.len()).filter(|row| kept[*row].is_some()) {
        if row > count {
            more.copy_within(row * features..(row + 1) * features, count * features);
        }
        count += 1;
    }
    more.truncate(count * features);
    if all.is_empty() {
        *all = more;
    } else {
        all.reserve_exact(more.len());
        all.append(&mut more);
    }
    all.shrink_to_fit();
}
