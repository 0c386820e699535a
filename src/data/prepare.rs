//! From what a source holds to a [`Dataset`]: its parts joined, classes chosen, images resized and inputs scaled.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::account::look_alikes;
use super::downsample::downsample;
use super::examples::{Examples, ImageShape, Part, Shape, Values};
use super::images::{ImageSpec, Side};
use super::join::join;
use super::scale::scale;
use super::source::Held;
use super::table::{self, TableSpec};
use super::{Account, Dataset, Inputs, Library, Parts, Published, Scaling, codec, generated, load_codec, source};
use crate::error::{Result, bad_input, require, some_of};
use crate::experiment::{GENERATED_SOURCES, Scale, Settings, Switch};
use crate::limits;

/// Beside a ResNet's step decoding costs little, while other models would spend most of their time on it.
const MOST_HELD_FOR_RESNETS: u64 = 200_000_000;

/// The settings that decide a [`Dataset`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataSpec {
    source: String,
    test_source: Option<String>,
    classes: Option<Vec<String>>,
    table: TableSpec,
    images: ImageSpec,
    downsample: usize,
    scale: Scale,
    dimensions: Option<usize>,
    noise_bits: Option<u64>,
}

impl DataSpec {
    pub fn new(settings: &Settings) -> Result<Self> {
        let missing =
            || bad_input!("`data.source` is missing; under [data], write source = \"fashion-small\" or a path");
        let source = settings.source.clone().ok_or_else(missing)?;
        require!(
            GENERATED_SOURCES.contains(&&*source) || (settings.dimensions.is_none() && settings.noise.is_none()),
            "`data.dimensions` and `data.noise` are for generated sources ({}); for wrong labels, use `data.label_noise`",
            some_of(GENERATED_SOURCES)
        );
        let can_stream = settings.downsample == 1 && settings.scale != Scale::UnitNorm;
        require!(
            can_stream || settings.stream != Switch::Yes,
            "images that are downsampled or scaled to unit norm cannot be streamed; set `data.stream` to auto"
        );
        let most_held = match settings.stream {
            Switch::Yes => Some(0),
            Switch::Auto if can_stream && settings.kind.is_resnet() => Some(MOST_HELD_FOR_RESNETS),
            Switch::Auto if can_stream => Some(limits::DATA_VALUES),
            _ => None,
        };
        Ok(Self {
            source,
            dimensions: settings.dimensions,
            noise_bits: settings.noise.map(f64::to_bits),
            test_source: settings.test_source.clone(),
            classes: settings.classes.clone(),
            table: TableSpec::new(settings),
            images: ImageSpec { side: settings.image_size.map_or(Side::Stored, Side::Given), most_held },
            downsample: settings.downsample,
            scale: settings.scale,
        })
    }

    /// For a first look at a folder of images, which may be too large to hold as they are.
    pub fn with_small_images(mut self) -> Self {
        if self.images.side == Side::Stored {
            self.images.side = Side::Small;
        }
        self
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &str> {
        [&self.source].into_iter().chain(&self.test_source).map(String::as_str)
    }

    pub fn load(&self, library: Option<&Library>) -> Result<Dataset> {
        self.load_into(library, &mut Account::default())
    }

    /// As [`Self::load`]. After an error, `account` has what was found until then.
    pub fn load_into(&self, library: Option<&Library>, account: &mut Account) -> Result<Dataset> {
        let parts = self.read(library, account)?;
        let classes = self.choose_classes(&parts)?;
        let (shape, values, labels, parts) = join(parts, &classes)?;
        require!(parts.train > 0, "the training data has no examples of the classes {}", some_of(&classes));
        count_classes(&classes, &labels, parts.train, account);
        let notes = &mut account.notes;

        let byte_images = matches!(values, Values::Bytes(_) | Values::Pictures(_));
        if let (Values::Bytes(bytes), Scale::Auto) = (&values, self.scale)
            && bytes.iter().all(|byte| *byte < 32)
        {
            notes.push(
                "These byte images are very dark, and are still divided by 255. Try scale = \"standard\".".into(),
            );
        }
        let (shape, values) = self.resize(shape, values, labels.len())?;
        let inputs = scale(values, shape, parts.train, self.scale, byte_images)?;
        let image = if let Shape::Image(image) = shape { Some(image) } else { None };
        let features = shape.features();
        (account.parts, account.features, account.image) = (parts, features, image);
        let mut data =
            Dataset { features, image, inputs, labels, classes, parts, hash: [0; 32], account: account.clone() };
        data.hash = hash(&data);
        Ok(data)
    }

    /// The parts of both sources, with a training part among them.
    fn read(&self, library: Option<&Library>, account: &mut Account) -> Result<BTreeMap<Part, Examples>> {
        let mut held = self.open("source", &self.source, Part::Train, library, account)?;
        if let Some(name) = &self.test_source {
            held.extend(self.open("test_source", name, Part::Test, library, account)?.remove_entry(&Part::Test));
        }
        let (mut parts, mut tables) = (BTreeMap::new(), BTreeMap::new());
        for (part, (place, held)) in held {
            match held {
                Held::Examples(examples) => drop(parts.insert(part, examples)),
                Held::Table(file) if place.ends_with(&file.path) => drop(tables.insert(part, (place, file))),
                Held::Table(file) => drop(tables.insert(part, (format!("{place}: {}", file.name()), file))),
            }
        }
        match tables.is_empty() {
            true => self.table.refuse_for_other_data()?,
            false => parts.append(&mut table::read(tables, &self.table, account)?),
        }
        if !parts.contains_key(&Part::Test) {
            require!(self.test_source.is_none(), "`data.test_source` lacks the label's column, or another one");
            if let Some(examples) = parts.remove(&Part::Validation) {
                parts.insert(Part::Test, examples);
                account.notes.push("The source has no test part, so its validation part is the test set.".into());
            }
        }
        Ok(parts)
    }

    /// Each part with its place, for messages. A source with one part plays `part`, whatever its files are called.
    fn open(
        &self,
        key: &str,
        name: &str,
        part: Part,
        library: Option<&Library>,
        account: &mut Account,
    ) -> Result<BTreeMap<Part, (String, Held)>> {
        let place = format!("data.{key} {}", crate::fetch::shown(name));
        let held = match GENERATED_SOURCES.contains(&name) {
            true => generated::generate(name, self.dimensions, self.noise_bits.map(f64::from_bits))
                .map(|examples| [(part, Held::Examples(examples))].into()),
            false => source::read(name, self.images, library, account),
        };
        let copy = Published::named(name).zip(library).and_then(|(published, library)| library.find(published));
        let held =
            held.map_err(|error| copy.iter().fold(error, |error, folder| error.at(folder.display())).at(&place))?;
        if copy.is_some() && held.len() == 1 && name != "notmnist" {
            account.notes.push(format!(
                "This copy of {name} has only one of the published parts, and is split like any other data."
            ));
        }
        let (is_alone, found) = (held.len() == 1, some_of(held.keys().map(|part| part.word())));
        require!(is_alone || held.contains_key(&part), "{place}: it has no {} part, only these: {found}", part.word());
        Ok(held.into_iter().map(|(own, held)| (if is_alone { part } else { own }, (place.clone(), held))).collect())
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
            crate::fetch::shown(&self.source),
            some_of(&classes)
        );
        require!(
            classes.len() <= limits::CLASSES,
            "{} classes are over the limit of {}; keep fewer with `data.classes`",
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
        let side = if let Side::Given(side) = self.images.side { Some(side) } else { None };
        let Shape::Image(mut image) = shape else {
            require!(self.downsample == 1, "`data.downsample` needs images (N×H×W), and the data has {shape}");
            require!(side.is_none(), "`data.image_size` needs images (N×H×W), and the data has {shape}");
            return Ok((shape, values));
        };
        if let Some(side) = side.filter(|side| (image.height, image.width) != (*side, *side)) {
            let square = ImageShape { height: side, width: side, ..image };
            Shape::Image(square).check_room_for(rows, 5)?;
            let was_bytes = matches!(values, Values::Bytes(_));
            load_codec()?;
            let resized = codec::resize(&values.into_floats(), [image.height, image.width, image.channels], side);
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
            values = Values::Floats(match values {
                Values::Bytes(bytes) => downsample(&bytes, image, k),
                other => downsample(&other.into_floats(), image, k),
            });
            image = ImageShape { height: image.height / k, width: image.width / k, ..image };
        }
        Ok((Shape::Image(image), values))
    }
}

fn count_classes(classes: &[String], labels: &[u32], train: usize, account: &mut Account) {
    let (mut all, mut trained) = (vec![0; classes.len()], vec![0; classes.len()]);
    labels.iter().for_each(|label| all[*label as usize] += 1);
    labels[..train].iter().for_each(|label| trained[*label as usize] += 1);
    let mut tell = |what: &str, is_so: &dyn Fn(usize) -> bool| {
        let names = some_of((0..classes.len()).filter(|class| is_so(*class)).map(|class| &classes[class]));
        account.notes.extend((!names.is_empty()).then(|| format!("These classes {what}: {names}.")));
    };
    tell("have no training examples", &|class| trained[class] == 0);
    tell("have one example only, and cannot be both learnt and tested", &|class| all[class] == 1);
    let alike = some_of(look_alikes(classes));
    account
        .notes
        .extend((!alike.is_empty()).then(|| format!("These classes look alike, and are kept apart: {alike}.")));
    account.classes = classes.iter().cloned().zip(all).collect();
}

fn hash(data: &Dataset) -> [u8; 32] {
    let Parts { train, validation, test } = data.parts;
    let mut hasher = Sha256::new();
    hasher.update(format!("{} {} {train} {validation} {test}\n", data.features, data.classes.len()));
    hasher.update(data.stored());
    if let Inputs::Streamed { pictures, .. } = &data.inputs {
        pictures.iter().for_each(|picture| hasher.update(picture.fingerprint.to_le_bytes()));
    }
    hasher.update(bytemuck::cast_slice::<u32, u8>(&data.labels));
    if let Some(Scaling { offset, factor }) = data.scaling() {
        hasher.update(bytemuck::cast_slice::<f32, u8>(offset));
        hasher.update(bytemuck::cast_slice::<f32, u8>(factor));
    }
    hasher.finalize().into()
}
