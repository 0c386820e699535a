//! From what a source holds to a [`Dataset`]: its parts joined, classes chosen, images resized and inputs scaled.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::examples::{Examples, ImageShape, Part, Reading, Shape, Values};
use super::{Dataset, Inputs, Parts, images, source};
use crate::error::{Result, bad_input, require, some_of};
use crate::experiment::{Scale, Settings};
use crate::limits;

/// The settings that decide a [`Dataset`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataSpec {
    source: String,
    test_source: Option<String>,
    classes: Option<Vec<String>>,
    image_size: Option<usize>,
    downsample: usize,
    scale: Scale,
}

impl DataSpec {
    pub fn new(settings: &Settings) -> Result<Self> {
        let missing =
            || bad_input!("`data.source` is missing; under [data], write source = \"fashion-small\" or a path");
        Ok(Self {
            source: settings.source.clone().ok_or_else(missing)?,
            test_source: settings.test_source.clone(),
            classes: settings.classes.clone(),
            image_size: settings.image_size,
            downsample: settings.downsample,
            scale: settings.scale,
        })
    }

    pub fn load(&self, data_dir: Option<&Path>) -> Result<Dataset> {
        let Reading { parts, mut notes } = self.read(data_dir)?;
        let classes = self.choose_classes(&parts)?;
        let (shape, values, labels, parts) = join(parts, &classes)?;
        require!(parts.train > 0, "the training data has no examples of the classes {}", some_of(&classes));
        let trained: BTreeSet<u32> = labels[..parts.train].iter().copied().collect();
        if trained.len() < classes.len() {
            let missing = classes.iter().zip(0..).filter(|(_, class)| !trained.contains(class)).map(|(name, _)| name);
            notes.push(format!("These classes have no training examples: {}.", some_of(missing)));
        }

        let byte_images = matches!(values, Values::Bytes(_));
        let (shape, values) = self.resize(shape, values, labels.len())?;
        let inputs = scale(values, shape, parts.train, self.scale, byte_images);
        let mut data = Dataset { features: shape.features(), inputs, labels, classes, parts, hash: [0; 32], notes };
        data.hash = hash(&data);
        Ok(data)
    }

    /// The parts of both sources, with a training part among them.
    fn read(&self, data_dir: Option<&Path>) -> Result<Reading> {
        let read = |key: &str, name: &str| {
            source::read(name, self.image_size, data_dir).map_err(|error| error.at(format!("data.{key} {name}")))
        };
        let mut reading = read("source", &self.source)?;
        let parts = &mut reading.parts;
        if !parts.contains_key(&Part::Train) {
            let first = parts.pop_first();
            parts.extend(first.map(|(_, examples)| (Part::Train, examples)));
        }
        if let Some(name) = &self.test_source {
            let mut other = read("test_source", name)?;
            parts.extend(other.parts.pop_last().map(|(_, examples)| (Part::Test, examples)));
            reading.notes.append(&mut other.notes);
        }
        if !parts.contains_key(&Part::Test)
            && let Some(examples) = parts.remove(&Part::Validation)
        {
            parts.insert(Part::Test, examples);
            reading.notes.push("The source has no test part, so its validation part is the test set.".into());
        }
        Ok(reading)
    }

    /// The classes to keep, in order of name, or of value if all are numbers.
    fn choose_classes(&self, parts: &BTreeMap<Part, Examples>) -> Result<Vec<String>> {
        let present: BTreeSet<&String> = parts.values().flat_map(|examples| &examples.labels).collect();
        let mut classes: Vec<String> = present.iter().map(|name| (*name).clone()).collect();
        if let Some(wanted) = &self.classes {
            for name in wanted {
                require!(
                    present.contains(name),
                    "`data.classes`: no class is called \"{name}\"; there are {}",
                    some_of(&present)
                );
            }
            classes.retain(|name| wanted.contains(name));
        }
        require!(
            classes.len() >= 2,
            "training needs two or more classes, and {} gives [{}]",
            self.source,
            some_of(&classes)
        );
        require!(
            classes.len() <= limits::CLASSES,
            "{} classes are over the limit of {}",
            classes.len(),
            limits::CLASSES
        );
        let value = |name: &String| name.parse::<f64>().ok().filter(|number| number.is_finite());
        if classes.iter().all(|name| value(name).is_some()) {
            classes.sort_by(|a, b| value(a).partial_cmp(&value(b)).expect("finite"));
        }
        Ok(classes)
    }

    fn resize(&self, shape: Shape, mut values: Values, rows: usize) -> Result<(Shape, Values)> {
        let Shape::Image(mut image) = shape else {
            require!(self.downsample == 1, "`data.downsample` needs images (N×H×W), and the data has {shape}");
            require!(self.image_size.is_none(), "`data.image_size` needs images (N×H×W), and the data has {shape}");
            return Ok((shape, values));
        };
        if let Some(side) = self.image_size.filter(|side| (image.height, image.width) != (*side, *side)) {
            let square = ImageShape { height: side, width: side, ..image };
            Shape::Image(square).check_room_for(rows)?;
            let was_bytes = matches!(values, Values::Bytes(_));
            let resized = images::resize(&values.into_floats(), image, side);
            values = match was_bytes {
                true => Values::Bytes(resized.into_iter().map(|value| value.round() as u8).collect()),
                false => Values::Floats(resized),
            };
            image = square;
        }
        let k = self.downsample;
        require!(
            k <= image.height.min(image.width),
            "`data.downsample` is {k}, but images have {}",
            Shape::Image(image)
        );
        if k > 1 {
            values = Values::Floats(match &values {
                Values::Bytes(bytes) => images::downsample(bytes, image, k),
                Values::Floats(floats) => images::downsample(floats, image, k),
            });
            image = ImageShape { height: image.height / k, width: image.width / k, ..image };
        }
        Ok((Shape::Image(image), values))
    }
}

/// Puts the parts end to end, with only the examples of `classes`.
fn join(parts: BTreeMap<Part, Examples>, classes: &[String]) -> Result<(Shape, Values, Vec<u32>, Parts)> {
    let class_of: HashMap<&String, u32> = classes.iter().zip(0..).collect();
    let shape = parts[&Part::Train].shape;
    let byte_images = matches!(parts[&Part::Train].values, Values::Bytes(_));
    let mut joined = if byte_images { Values::Bytes(Vec::new()) } else { Values::Floats(Vec::new()) };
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
        match (&mut joined, &examples.values) {
            (Values::Bytes(all), Values::Bytes(more)) => append_rows(all, more, &kept),
            (Values::Floats(all), Values::Floats(more)) => append_rows(all, more, &kept),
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

fn append_rows<T: Copy>(all: &mut Vec<T>, more: &[T], kept: &[Option<u32>]) {
    let features = more.len() / kept.len();
    all.reserve_exact(features * kept.iter().flatten().count());
    more.chunks(features).zip(kept).filter(|(_, class)| class.is_some()).for_each(|(row, _)| all.extend(row));
}

/// Scales the inputs, fitted on the first `fit_rows` rows.
fn scale(values: Values, shape: Shape, fit_rows: usize, scale: Scale, byte_images: bool) -> Inputs {
    let features = shape.features();
    // Images share their statistics across the pixels of a channel.
    let period = if let Shape::Image(image) = shape { image.channels } else { features };
    let maps = match (scale, &values) {
        (Scale::UnitNorm, _) => return Inputs::Floats(unit_norm(values.into_floats(), features)),
        (Scale::None, _) => vec![(0.0, 1.0)],
        (Scale::Auto, _) if byte_images => vec![(0.0, 1.0 / 255.0)],
        (_, Values::Bytes(bytes)) => standardisers(&bytes[..fit_rows * features], period),
        (_, Values::Floats(floats)) => standardisers(&floats[..fit_rows * features], period),
    };
    match values {
        Values::Bytes(bytes) => {
            let (offset, factor) = maps.iter().cycle().take(features).map(|map| (map.0 as f32, map.1 as f32)).unzip();
            Inputs::Bytes { bytes, offset, factor }
        }
        Values::Floats(mut floats) => {
            for (value, (offset, factor)) in floats.iter_mut().zip(maps.iter().cycle()) {
                *value = ((f64::from(*value) - offset) * factor) as f32;
            }
            Inputs::Floats(floats)
        }
    }
}

/// The mean and the reciprocal deviation of each of `period` columns. A constant column is only centred.
fn standardisers<T: Copy + Into<f64>>(values: &[T], period: usize) -> Vec<(f64, f64)> {
    let count = (values.len() / period) as f64;
    // Sums are of distances from the first row, which are exactly zero in a constant column.
    let first: Vec<f64> = values[..period].iter().map(|value| (*value).into()).collect();
    let mut sums = vec![(0.0, 0.0); period];
    for row in values.chunks(period) {
        for ((value, first), (sum, squares)) in row.iter().zip(&first).zip(&mut sums) {
            let distance = (*value).into() - first;
            *sum += distance;
            *squares += distance * distance;
        }
    }
    let standardiser = |((sum, squares), first): ((f64, f64), f64)| {
        let variance = squares / count - (sum / count).powi(2);
        (first + sum / count, if variance > 0.0 { variance.sqrt().recip() } else { 1.0 })
    };
    sums.into_iter().zip(first).map(standardiser).collect()
}

fn unit_norm(mut values: Vec<f32>, features: usize) -> Vec<f32> {
    for row in values.chunks_mut(features) {
        let norm = row.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt();
        row.iter_mut().filter(|_| norm > 0.0).for_each(|value| *value = (f64::from(*value) / norm) as f32);
    }
    values
}

fn hash(data: &Dataset) -> [u8; 32] {
    let Parts { train, validation, test } = data.parts;
    let mut hasher = Sha256::new();
    hasher.update(format!("{} {} {train} {validation} {test}\n", data.features, data.classes.len()));
    hasher.update(data.stored());
    hasher.update(bytemuck::cast_slice::<u32, u8>(&data.labels));
    if let Inputs::Bytes { offset, factor, .. } = &data.inputs {
        hasher.update(bytemuck::cast_slice::<f32, u8>(offset));
        hasher.update(bytemuck::cast_slice::<f32, u8>(factor));
    }
    hasher.finalize().into()
}
