//! Pairs arrays of examples with arrays of labels, by their names.

use std::collections::BTreeMap;

use super::account::Account;
use super::examples::{Examples, ImageShape, Part, Shape, Values, words};
use super::files::{File, Format};
use super::table::name_of;
use super::{idx, npy};
use crate::error::{Result, bad_input, require, some_of};
use crate::experiment::ColumnName;

pub(super) struct Array {
    pub shape: Vec<usize>,
    /// With the last index fastest.
    pub elements: Elements,
}

pub(super) enum Elements {
    Bytes(Vec<u8>),
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
    Text(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Inputs,
    Labels,
}

impl Role {
    fn named_in(name: &str) -> Option<Self> {
        let words = words(name);
        // Such arrays, as `label_names` or `x_mean`, only describe the data.
        const ABOUT: [&str; 10] = ["names", "size", "shape", "mean", "std", "min", "max", "id", "ids", "index"];
        if words.iter().any(|word| ABOUT.contains(&word.as_str())) {
            return None;
        }
        // `np.savez(file, x, y)` calls its arrays arr_0 and arr_1.
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["arr", "0", "npy"] => Some(Self::Inputs),
            ["arr", "1", "npy"] => Some(Self::Labels),
            ref words => words.iter().rev().find_map(|word| match *word {
                "x" | "xs" | "image" | "images" | "imgs" | "data" | "dataset" | "features" | "inputs" | "idx3" => {
                    Some(Self::Inputs)
                }
                "y" | "ys" | "label" | "labels" | "target" | "targets" | "idx1" => Some(Self::Labels),
                _ => None,
            }),
        }
    }
}

pub(super) fn holds_examples(file: &File) -> bool {
    Role::named_in(file.name()) == Some(Role::Inputs)
}

pub(super) fn read(files: &[&File], account: &mut Account) -> Result<BTreeMap<Part, Examples>> {
    let mut named: BTreeMap<(Part, Role), &File> = BTreeMap::new();
    let mut unused = Vec::new();
    for &file in files {
        let Some(role) = Role::named_in(file.name()) else {
            unused.push(file.name());
            continue;
        };
        // With many arrays called arr_N, nothing says which are which.
        require!(files.len() == 2 || !file.name().starts_with("arr_"), "{}", how_to_name(files));
        // The name of an .npz or a folder gives the part only where none of the arrays in it says its own.
        let place = file.path.strip_suffix(file.name()).unwrap_or_default();
        let mut siblings = files.iter().filter(|other| other.path.strip_suffix(other.name()) == Some(place));
        let speaks =
            siblings.all(|other| Role::named_in(other.name()).is_none() || Part::named_in(other.name()).is_none());
        let folder = place.rsplit('/').nth(1).filter(|_| speaks).unwrap_or_default();
        let part = Part::named_in(file.name()).or(Part::named_in(folder)).unwrap_or(Part::Train);
        // Folders often hold a file both gzipped and not.
        if let Some(other) = named.insert((part, role), file) {
            require!(
                other.bytes == file.bytes,
                "both {} and {} could be the {} data",
                other.path,
                file.path,
                part.word()
            );
        }
    }

    let mut parts = BTreeMap::new();
    for part in [Part::Train, Part::Validation, Part::Test] {
        match (named.get(&(part, Role::Inputs)), named.get(&(part, Role::Labels))) {
            (Some(inputs), Some(labels)) => drop(parts.insert(part, pair(inputs, labels)?)),
            // Competitions keep their test labels to themselves.
            (Some(inputs), None) if part == Part::Test && inputs.format == Format::Npy && unused.is_empty() => {
                unused.push(inputs.name())
            }
            (Some(inputs), None) => return Err(bad_input!("{} has no labels; {}", inputs.name(), how_to_name(files))),
            (None, Some(labels)) => {
                return Err(bad_input!("{} has no examples; {}", labels.name(), how_to_name(files)));
            }
            (None, None) => {}
        }
    }
    require!(!parts.is_empty(), "{}", how_to_name(files));
    let called = |name: &str| ColumnName::Name(name.trim_end_matches(".npy").into());
    let labels = named.iter().find(|((_, role), _)| *role == Role::Labels);
    account.label = account.label.take().or(labels.map(|(_, file)| called(file.name())));
    if !unused.is_empty() {
        account.left_out.extend(unused.iter().map(|name| called(name)));
        account.notes.push(format!("Left out these arrays: {}.", some_of(unused)));
    }
    Ok(parts)
}

fn how_to_name(files: &[&File]) -> String {
    let found = some_of(files.iter().map(|file| file.name().trim_end_matches(".npy")));
    format!("name the arrays x and y, or x_train, y_train, x_test and y_test (found: {found})")
}

fn pair(inputs: &File, labels: &File) -> Result<Examples> {
    let decode = |file: &File| if file.format == Format::Idx { idx::read(&file.bytes) } else { npy::read(&file.bytes) };
    let (count, shape, values) = decode(inputs).and_then(as_inputs).map_err(|error| error.at(inputs.name()))?;
    let names = decode(labels).and_then(|array| as_labels(array, count)).map_err(|error| error.at(labels.name()))?;
    require!(
        names.len() == count,
        "{} has {count} examples, but {} has {} labels",
        inputs.name(),
        labels.name(),
        names.len()
    );
    Ok(Examples { shape, values, labels: names })
}

fn as_inputs(array: Array) -> Result<(usize, Shape, Values)> {
    require!(
        !array.shape.is_empty() && !array.shape.contains(&0),
        "the array of shape {:?} has no examples",
        array.shape
    );
    let features: usize = array.shape[1..].iter().product();
    let mut values = match array.elements {
        Elements::Bytes(bytes) => Values::Bytes(bytes),
        Elements::Singles(singles) => Values::Floats(singles),
        Elements::Doubles(doubles) => Values::Doubles(doubles),
        Elements::Text(_) => return Err(bad_input!("the examples must be numbers, not text")),
    };
    let missing = match &values {
        Values::Bytes(_) | Values::Pictures(_) => None,
        Values::Floats(floats) => {
            floats.iter().map(|number| f64::from(*number)).enumerate().find(|(_, x)| !x.is_finite())
        }
        Values::Doubles(doubles) => doubles.iter().copied().enumerate().find(|(_, x)| !x.is_finite()),
    };
    if let Some((index, number)) = missing {
        let (example, feature) = (index / features, index % features);
        return Err(bad_input!("example {example}, feature {feature} (counted from 0) is {number}"));
    }

    let image = |height, width, channels| Shape::Image(ImageShape { height, width, channels });
    let shape = match array.shape[1..] {
        [height, width] | [1, height, width @ (5..)] => image(height, width, 1),
        [height, width, channels @ 1..=4] => image(height, width, channels),
        [_, _, _] => {
            return Err(bad_input!(
                "images must be N×H×W×C with up to 4 channels, not {:?}; if those come first, try transpose(0, 2, 3, 1)",
                array.shape
            ));
        }
        [_] if let Values::Bytes(bytes) = &values => {
            Shape::of_bytes(features, bytes.iter().copied().max().unwrap_or(0))
        }
        _ => Shape::Flat(features),
    };
    shape.check_room_for(
        array.shape[0],
        if matches!((shape, &values), (Shape::Image(_), Values::Bytes(_))) { 1 } else { 4 },
    )?;
    if let (Shape::Flat(_), Values::Bytes(_)) = (shape, &values) {
        values = Values::Floats(values.into_floats());
    }
    Ok((array.shape[0], shape, values))
}

fn as_labels(array: Array, examples: usize) -> Result<Vec<String>> {
    let columns = match array.shape[..] {
        [_] | [_, 1] => 1,
        [1, count] if count == examples => 1,
        [_, columns @ (2..)] => columns,
        _ => return Err(bad_input!("labels must be a list, not an array of shape {:?}", array.shape)),
    };
    require!(
        array.shape[0] <= crate::limits::EXAMPLES,
        "it has over {} labels, which is the limit",
        crate::limits::EXAMPLES
    );
    let numbers: Vec<f64> = match array.elements {
        Elements::Text(names) if columns == 1 => return Ok(names),
        Elements::Text(_) => {
            return Err(bad_input!("names of classes must be a list, not an array of shape {:?}", array.shape));
        }
        Elements::Bytes(bytes) => bytes.into_iter().map(f64::from).collect(),
        Elements::Singles(singles) => singles.into_iter().map(f64::from).collect(),
        Elements::Doubles(doubles) => doubles,
    };
    let name = |(index, row): (usize, &[f64])| match row {
        [label] if label.fract() == 0.0 => Ok(name_of(*label)),
        [label] => Err(bad_input!("label {index} (counted from 0) is {label}; classes are whole numbers or names")),
        _ => (row.iter().position(|x| *x == 1.0).filter(|_| row.iter().filter(|x| **x != 0.0).count() == 1))
            .map(|class| class.to_string())
            .ok_or_else(|| bad_input!("the labels have {columns} columns, but row {index} is not one-hot")),
    };
    numbers.chunks(columns).enumerate().map(name).collect()
}
