//! Folders of PNG and JPEG images, one for each class.

use std::collections::{BTreeMap, BTreeSet};

use super::account::Account;
use super::codec::{self, Form};
use super::examples::{Examples, ImageShape, Part, Shape, Values};
use super::files::{Body, File, Format};
use super::{Picture, load_codec, threads};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ImageSpec {
    pub side: Side,
    /// Images are streamed if they have more values than this, or do not fit. `None` holds them or fails.
    pub most_held: Option<u64>,
}

/// With its path inside the source.
type Image = (String, Body);

/// Images that are decoded together, between two additions to the rest.
const DECODED_AT_ONCE: usize = 256;

/// Reads `class/image` or `part/class/image`, under any number of enclosing folders.
pub(super) fn read(files: Vec<File>, spec: ImageSpec, account: &mut Account) -> Result<BTreeMap<Part, Examples>> {
    let (images, mut skipped) = sort_out(files)?;
    load_codec()?;
    let form = choose_form(&images, spec.side, account)?;
    let [height, width, channels, depth] = form;
    let shape = Shape::Image(ImageShape { height, width, channels });
    let is_streamed = is_streamed(shape, images.len(), depth, spec, account)?;

    let no_values = || match (is_streamed, depth) {
        (true, _) => Values::Pictures(Vec::new()),
        (_, 1) => Values::Bytes(Vec::new()),
        _ => Values::Floats(Vec::new()),
    };
    let decode = |(_, body): &Image| {
        Ok(codec::decode(&body.read()?, form).map(|pixels| match (is_streamed, depth) {
            (true, _) => Values::Pictures(vec![Picture::new(&pixels, channels, Some(body.clone()))]),
            (_, 1) => Values::Bytes(pixels),
            _ => Values::Floats(pixels.as_chunks().0.iter().map(|value| u16::from_ne_bytes(*value).into()).collect()),
        }))
    };
    let mut parents: BTreeMap<&str, Examples> = BTreeMap::new();
    for some in images.chunks(DECODED_AT_ONCE) {
        for ((path, _), decoded) in some.iter().zip(threads::map::<_, Result<_>>(some, decode)) {
            let Some(values) = decoded? else {
                skipped.push(path.clone());
                continue;
            };
            let (parent, class) = folders(path);
            let own = parents.entry(parent).or_insert(Examples { shape, values: no_values(), labels: Vec::new() });
            own.labels.push(class.into());
            own.values.append(values);
        }
    }
    require!(!parents.is_empty(), "none of the images can be decoded: {}", some_of(&skipped));

    let (count, names) = (skipped.len(), some_of(skipped));
    account.skip(
        count,
        format!("Skipped {} (damaged, or no PNG or JPEG image of a class): {names}.", counted(count, "file")),
    );
    account.label = Some(ColumnName::Name("folder".into()));
    name_parts(parents)
}

/// The images that are as deep in folders as most are, and the paths of all other files.
fn sort_out(files: Vec<File>) -> Result<(Vec<Image>, Vec<String>)> {
    let depth = |file: &File| file.path.matches('/').count();
    let (mut images, mut others): (Vec<File>, Vec<File>) =
        files.into_iter().partition(|file| file.format == Format::Image);
    let mut depths = BTreeMap::new();
    images.iter().for_each(|file| *depths.entry(depth(file)).or_insert(0) += 1);
    let usual = depths.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(depth, _)| depth);
    require!(usual > 0, "the images must be in a folder for each class");
    for file in images.extract_if(.., |file| depth(file) != usual) {
        require!(depth(&file) < usual, "{} is nested deeper than the other images; move it up", file.path);
        others.push(file);
    }
    Ok((images.into_iter().map(File::into_body).collect(), others.into_iter().map(|file| file.path).collect()))
}

/// What all images are converted to. It goes by their headers, so that too much is refused quickly.
fn choose_form(images: &[Image], side: Side, account: &mut Account) -> Result<Form> {
    let own = |(_, body): &Image| codec::form(&body.read().ok()?);
    let forms = threads::map(images, own).into_iter().zip(images);
    let mut forms: Vec<(Form, &Body)> = forms.filter_map(|(form, (_, body))| Some((form?, body))).collect();
    forms.sort_by_key(|([height, width, ..], _)| *height.min(width));
    let Some(&([height, width, ..], _)) = forms.get(forms.len() / 2) else { return Ok([1; 4]) };
    let usual = height.min(width).min(USUAL_SIDE);
    let side = match side {
        Side::Given(side) => Some(side),
        _ if forms.iter().any(|(form, _)| form[..2] != [height, width]) => {
            account.notes.push(format!(
                "The images differ in size, so each is cropped and resized to {usual}×{usual}. `data.image_size` sets that."
            ));
            Some(usual)
        }
        Side::Small if height * width > USUAL_SIDE * USUAL_SIDE => Some(usual),
        _ => None,
    };
    // A damaged image must not give the others colour or depth.
    let is_sound = |form: Form, body: &Body| body.read().is_ok_and(|bytes| codec::decode(&bytes, form).is_some());
    let most = |part: usize| {
        forms.iter().find(|(form, body)| form[part] > 1 && is_sound(*form, body)).map_or(1, |(form, _)| form[part])
    };
    Ok([side.unwrap_or(height), side.unwrap_or(width), most(2), most(3)])
}

/// Fails if the images can be neither held nor streamed.
fn is_streamed(shape: Shape, count: usize, depth: usize, spec: ImageSpec, account: &mut Account) -> Result<bool> {
    require!(
        spec.most_held != Some(0) || depth == 1,
        "images of 16 bits cannot be streamed; set `data.stream` to auto"
    );
    // They are held twice for a moment.
    let (room, values) = (shape.check_room_for(count, 2), count as u64 * shape.features() as u64);
    if !spec.most_held.is_some_and(|most| depth == 1 && (values > most || room.is_err())) {
        return room.map(|()| false);
    }
    shape.check_limits(count)?;
    let megabytes = (values as f64 / 1e6).ceil();
    account.notes.push(format!(
        "The {count} images would take {megabytes} MB, so they are decoded as training needs them. `data.stream` sets that."
    ));
    Ok(true)
}

/// Takes the examples by the path above their class folders.
fn name_parts(parents: BTreeMap<&str, Examples>) -> Result<BTreeMap<Part, Examples>> {
    let classes: BTreeSet<&String> = parents.values().flat_map(|examples| &examples.labels).collect();
    require!(
        !classes.iter().all(|class| Part::named_in(class).is_some()),
        "the images lie straight in {}; put them in a folder for each class, such as train/cat/",
        some_of(&classes)
    );
    let (mut parts, is_alone, all) = (BTreeMap::new(), parents.len() == 1, some_of(parents.keys()));
    for (parent, examples) in parents {
        let part = if is_alone { Some(Part::Train) } else { Part::named_in(parent) };
        let part = part.filter(|part| !parts.contains_key(part));
        let unnamed = || bad_input!("there are class folders in {all}; name those train, val and test, or pick one");
        parts.insert(part.ok_or_else(unnamed)?, examples);
    }
    Ok(parts)
}

/// The path above an image's class folder, and that folder's name.
fn folders(path: &str) -> (&str, &str) {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    folder.rsplit_once('/').unwrap_or(("", folder))
}
