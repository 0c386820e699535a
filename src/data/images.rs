//! Folders of PNG and JPEG images, one for each class.

use std::collections::{BTreeMap, BTreeSet};

use super::account::Account;
use super::codec::{self, Form};
use super::examples::{Examples, ImageShape, Part, Shape, Values};
use super::files::{Body, File, Format};
use super::{Picture, load_codec};
use crate::error::{Result, bad_input, counted, require, some_of};
use crate::experiment::ColumnName;
use crate::threads;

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
    check_parts(&images, &skipped, account)?;
    let (form, deep) = choose_form(&images, spec.side, account);
    let [height, width, channels, depth] = form;
    let shape = Shape::Image(ImageShape { height, width, channels });
    let is_streamed = is_streamed(shape, images.len(), deep, spec, account)?;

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

/// Tells of a part whose files are all passed over, as in ImageNet before it is unpacked and sorted.
fn check_parts(images: &[Image], skipped: &[String], account: &mut Account) -> Result<()> {
    let found: BTreeSet<&str> = images.iter().map(|(path, _)| folders(path).0).collect();
    let above = |folder: &str| folder.rsplit_once('/').map_or(0, |(above, _)| above.len());
    let is_beside =
        |folder: &&str| found.iter().all(|part| folder != part && folder[..above(folder)] == part[..above(part)]);
    let unused: BTreeSet<&str> = skipped.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let part_of = |folder: &str| Part::named_in(&folder[above(folder)..]);
    for folder in unused.into_iter().filter(is_beside).filter(|folder| part_of(folder).is_some()) {
        let lacks = format!("{folder}/ has no folder of images for each class");
        let has_training = found.iter().any(|own| part_of(own).is_none_or(|part| part == Part::Train));
        require!(has_training || part_of(folder) != Some(Part::Train), "{lacks}; unpack or sort its files first");
        account.notes.push(format!("{lacks}, so it is not used. Sort its files to change that."));
    }
    Ok(())
}

/// What all images are converted to, and the first of 16 bits. It goes by their headers, so that too much is refused quickly.
fn choose_form<'a>(images: &'a [Image], side: Side, account: &mut Account) -> (Form, Option<&'a str>) {
    let own = |(_, body): &Image| codec::form(&body.head()?).or_else(|| codec::form(&body.read().ok()?));
    let forms = threads::map(images, own).into_iter().zip(images);
    let mut forms: Vec<(Form, &Image)> = forms.filter_map(|(form, image)| Some((form?, image))).collect();
    forms.sort_by_key(|([height, width, ..], _)| *height.min(width));
    let Some(&([height, width, ..], _)) = forms.get(forms.len() / 2) else { return ([1; 4], None) };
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
    let first_with = |part: usize| {
        forms.iter().find(|(form, (_, body))| form[part] > 1 && is_sound(*form, body)).map(|(_, (path, _))| &**path)
    };
    let (channels, deep) = (first_with(2).map_or(1, |_| 3), first_with(3));
    if let Some(path) = deep.filter(|_| forms.iter().any(|(form, _)| form[3] == 1)) {
        account.notes.push(format!("{path} has 16 bits, so all images are read with 16, and are not scaled as bytes."));
    }
    ([side.unwrap_or(height), side.unwrap_or(width), channels, 1 + usize::from(deep.is_some())], deep)
}

/// Fails if the images can be neither held nor streamed. `deep` is one of 16 bits.
fn is_streamed(shape: Shape, count: usize, deep: Option<&str>, spec: ImageSpec, account: &mut Account) -> Result<bool> {
    // They are held twice for a moment.
    let room = shape.check_room_for(count, if deep.is_some() { 8 } else { 2 });
    let values = count as u64 * shape.features() as u64;
    if !spec.most_held.is_some_and(|most| values > most || room.is_err()) {
        return room.map(|()| false);
    }
    if let Some(path) = deep {
        let is_optional = room.is_ok() && spec.most_held != Some(0);
        require!(is_optional, "images of 16 bits, such as {path}, cannot be streamed; save them with 8, or use fewer");
        return Ok(false);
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
