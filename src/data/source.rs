//! Finds a source by its name or path, and hands its files to the reader for their format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::account::Account;
use super::examples::{Examples, Part, words};
use super::files::{File, Format, Unpacker, zip_files};
use super::images::ImageSpec;
use super::{Library, Published, arrays, cifar, images};
use crate::error::{Error, Result, bad_input, counted, require, some_of};
use crate::experiment::{BUNDLED_SOURCE, GENERATED_SOURCES, NAMED_SOURCES};
use crate::{fetch, limits};

static FASHION_SMALL: &[u8] = include_bytes!("../../assets/data/fashion-small.npz");
const TABLE_ENDINGS: [&str; 10] = ["csv", "tsv", "tab", "xlsx", "data", "libsvm", "svm", "train", "test", "t"];

const FEW_PICTURES: usize = 10;

/// One part of a source.
pub(super) enum Held {
    Examples(Examples),
    /// It can be read only together with the other parts.
    Table(File),
}

pub(super) fn read(
    source: &str,
    spec: ImageSpec,
    library: Option<&Library>,
    account: &mut Account,
) -> Result<BTreeMap<Part, Held>> {
    let files = match source {
        BUNDLED_SOURCE => Unpacker::default().open_bytes(source, FASHION_SMALL.into())?,
        _ => open(source, library)?,
    };
    let having = |wanted: fn(Format) -> bool| files.iter().filter(move |file| wanted(file.format));
    let arrays: Vec<&File> = having(|format| matches!(format, Format::Npy | Format::Idx)).collect();
    let pictures = having(|format| format == Format::Image);
    let picture_count = pictures.clone().count();
    let has_few_pictures = picture_count <= FEW_PICTURES;
    let folders: BTreeSet<_> = pictures.map(|file| file.path.strip_suffix(file.name())).collect();
    let has_tables = files.iter().any(|file| is_table(file) && has_table_ending(file));

    // The array that is missing may be a download that failed.
    let beside_a_page = |error: Error| match files.iter().find(|file| matches!(file.format, Format::Other(_))) {
        Some(File { path, format: Format::Other(what), .. }) => bad_input!("{path} is {what}. Without it: {error}"),
        _ => error,
    };

    // Pictures beside arrays, or beside a table if they are few or in one folder, are plots or samples.
    let parts = if arrays.iter().any(|file| arrays::holds_examples(file)) {
        let tables: Vec<_> =
            files.iter().filter(|file| is_table(file) && has_table_ending(file)).map(|file| &file.path).collect();
        account.skip(
            tables.len(),
            format!("Skipped {} beside the arrays: {}.", counted(tables.len(), "table"), some_of(tables)),
        );
        if !has_few_pictures {
            account.skip(picture_count, format!("Skipped {picture_count} images beside the arrays."));
        }
        arrays::read(&arrays, account).map_err(beside_a_page)?
    } else if files.iter().any(|file| file.format == Format::Cifar || cifar::is_named(file)) {
        cifar::read(&files, account)?
    } else if folders.len() > usize::from(has_tables) && !(has_tables && has_few_pictures) {
        images::read(files, spec, account)?
    } else if !arrays.is_empty() && !has_tables {
        arrays::read(&arrays, account).map_err(beside_a_page)?
    } else {
        return tables(files, has_tables, account);
    };
    Ok(parts.into_iter().map(|(part, examples)| (part, Held::Examples(examples))).collect())
}

fn is_table(file: &File) -> bool {
    matches!(file.format, Format::Text | Format::Workbook(_))
}

fn has_table_ending(file: &File) -> bool {
    file.name().rsplit_once('.').is_some_and(|(_, ending)| TABLE_ENDINGS.contains(&&*ending.to_lowercase()))
}

/// The table of each part. Other files beside them are descriptions.
fn tables(files: Vec<File>, goes_by_ending: bool, account: &mut Account) -> Result<BTreeMap<Part, Held>> {
    let is_prose = |file: &File| {
        words(file.name()).iter().any(|word| matches!(&**word, "readme" | "license" | "licence" | "names" | "md"))
    };
    let is_alone = files.len() == 1;
    // LIBSVM calls a pair a1a and a1a.t.
    let companions: BTreeSet<String> =
        files.iter().map(|file| file.path.clone()).filter(|path| path.ends_with(".t")).collect();
    let is_wanted = |file: &File| {
        is_table(file)
            && if goes_by_ending {
                has_table_ending(file)
                    || (Part::named_in(file.name()).is_some() && !is_prose(file))
                    || companions.contains(&format!("{}.t", file.path))
            } else {
                is_alone || !is_prose(file)
            }
    };
    let (mut wanted, mut others): (Vec<File>, Vec<File>) = files.into_iter().partition(is_wanted);
    // A part that failed to download must not pass for a description.
    let is_broken = |file: &&File| matches!(file.format, Format::Other(_)) && Part::named_in(file.name()).is_some();
    if wanted.is_empty() || others.iter().any(|file| is_broken(&file) && has_table_ending(file)) {
        return Err(unreadable(others.iter().find(is_broken).map_or(&others, std::slice::from_ref), is_alone));
    }

    if wanted.iter().any(|file| file.part() == Some(Part::Train)) {
        others.extend(wanted.extract_if(.., |file| file.part().is_none()));
    }
    let (all, mut parts) = (some_of(wanted.iter().map(|file| &file.path)), BTreeMap::new());
    for file in wanted {
        match parts.get(&file.part().unwrap_or(Part::Train)) {
            Some(Held::Table(other)) if other.bytes == file.bytes => {}
            Some(_) => {
                return Err(bad_input!("it holds several tables ({all}); give one, or name them train and test"));
            }
            None => drop(parts.insert(file.part().unwrap_or(Part::Train), Held::Table(file))),
        }
    }
    let names = some_of(others.iter().map(|file| &file.path));
    account.skip(others.len(), format!("Skipped {} beside the table: {names}.", counted(others.len(), "file")));
    Ok(parts)
}

pub(super) fn locate(source: &str, library: Option<&Library>) -> Result<PathBuf> {
    if let Some(published) = Published::named(source) {
        return library.and_then(|library| library.find(published)).ok_or_else(|| published.absence(library));
    }
    let names = some_of([BUNDLED_SOURCE].iter().chain(&GENERATED_SOURCES).chain(&NAMED_SOURCES));
    require!(Path::new(source).exists(), "no such file or folder, and not a data set's name ({names})");
    Ok(source.into())
}

/// The files of a source. An IDX file of images brings the file of labels beside it.
fn open(source: &str, library: Option<&Library>) -> Result<Vec<File>> {
    let (mut unpacker, is_remote) =
        (Unpacker::default(), fetch::is_remote(source) && Published::named(source).is_none());
    let path = if is_remote { source.into() } else { locate(source, library)? };
    let mut files_at = |path: &Path| match path.to_str().filter(|_| is_remote) {
        Some(address) => {
            let bytes = fetch::read(address, fetch::most_bytes(address))?;
            unpacker.open_bytes(&fetch::file_name(address), bytes)
        }
        None => unpacker.open(path),
    };
    let mut files = files_at(&path)?;
    if (is_remote || path.is_file()) && matches!(&files[..], [file] if file.format == Format::Idx) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let labels = name.replace("images", "labels").replace("idx3", "idx1");
        require!(labels != name, "give the IDX file of images (such as train-images-idx3-ubyte) or its folder");
        require!(!fetch::is_dropped(source), "give it together with its labels, {labels}");
        let plain = labels.trim_end_matches(".gz");
        let mut candidates =
            [plain.to_owned(), format!("{plain}.gz")].into_iter().map(|name| path.with_file_name(name));
        let found = match is_remote {
            true => Some(format!("{}{labels}", source.strip_suffix(&*name).unwrap_or_default()).into()),
            false => candidates.find(|path| path.exists()),
        };
        let found = found.ok_or_else(|| bad_input!("its labels, {labels}, are not beside it"))?;
        files.extend(files_at(&found).map_err(|error| error.at(format!("its labels, {labels}")))?);
    }
    Ok(files)
}

/// A source as one zip, which reads as the source does.
pub fn zip_source(source: &str, library: Option<&Library>) -> Result<Vec<u8>> {
    let (mut files, mut size) = (Vec::new(), 0);
    for (path, body) in open(source, library)?.into_iter().map(File::into_body) {
        let (bytes, most) = (body.read()?.into_owned(), limits::UNPACKED_BYTES);
        size += bytes.len() as u64;
        require!(size <= most, "the data is over the limit of {} MB; use a part of it", most / 1_000_000);
        files.push((path, bytes));
    }
    zip_files(files, true)
}

fn unreadable(files: &[File], is_alone: bool) -> Error {
    let found = match files {
        [] => "there are no files in it".into(),
        [File { format: Format::Other(what), path, .. }] if !is_alone || path.contains('/') => {
            format!("{path} is {what}")
        }
        [File { format: Format::Other(what), .. }] => format!("the file is {what}"),
        _ => format!("cannot read {}", some_of(files.iter().map(|file| &file.path))),
    };
    bad_input!(
        "{found}. sgdem reads CSV, xlsx, LIBSVM, .npz, IDX, CIFAR batches, and images in a folder for each class"
    )
}
