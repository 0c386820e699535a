//! Turns a file, a folder or an archive into a flat list of files, recognised by their content.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::examples::{Part, words};
pub(super) use super::format::Format;
use crate::error::{Error, Result, bad_input, require};
use crate::limits;

/// A gzip file does not say how much it holds. Past this much it is counted before it is kept.
const UNCOUNTED_BYTES: u64 = 300_000_000;
const HEAD_BYTES: usize = 8 << 10;

pub(super) struct File {
    /// The place inside the source, with `/` between its parts.
    pub path: String,
    /// Empty for an image that is left on the disk.
    pub bytes: Vec<u8>,
    pub format: Format,
    on_disk: Option<Arc<Path>>,
}

/// The bytes of a file, or where they are.
#[derive(Clone, Debug)]
pub(super) enum Body {
    Held(Arc<[u8]>),
    OnDisk(Arc<Path>),
}

impl Body {
    /// Enough of its start for the header of most images.
    pub fn head(&self) -> Option<Cow<'_, [u8]>> {
        let (Self::OnDisk(path), mut head) = (self, Vec::with_capacity(HEAD_BYTES)) else { return self.read().ok() };
        std::fs::File::open(path).ok()?.take(HEAD_BYTES as u64).read_to_end(&mut head).ok().map(|_| head.into())
    }

    pub fn read(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Held(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::OnDisk(path) => std::fs::read(path).map(Cow::Owned).map_err(|error| bad_input!("{self}: {error}")),
        }
    }
}

impl std::fmt::Display for Body {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Held(_) => formatter.write_str("an image"),
            Self::OnDisk(path) => path.display().fmt(formatter),
        }
    }
}

impl File {
    fn new(path: String, bytes: Vec<u8>) -> Self {
        Self { path, format: Format::of(&bytes), bytes, on_disk: None }
    }

    pub fn into_body(self) -> (String, Body) {
        (self.path, self.on_disk.map_or_else(|| Body::Held(self.bytes.into()), Body::OnDisk))
    }

    /// The part that it is named after, or else its folder is. LIBSVM's test files end in `.t`.
    pub fn part(&self) -> Option<Part> {
        let of_folder = || Part::named_in(self.path.rsplit('/').nth(1).filter(|folder| words(folder).len() == 1)?);
        self.name().ends_with(".t").then_some(Part::Test).or_else(|| Part::named_in(self.name())).or_else(of_folder)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

/// One zip, which reads as a folder of these files does.
pub fn zip_files(files: impl IntoIterator<Item = (String, Vec<u8>)>, compresses: bool) -> Result<Vec<u8>> {
    let method = if compresses { zip::CompressionMethod::Deflated } else { zip::CompressionMethod::Stored };
    let write = || {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in files {
            archive.start_file(path, zip::write::SimpleFileOptions::default().compression_method(method))?;
            archive.write_all(&bytes)?;
        }
        archive.finish().map(Cursor::into_inner)
    };
    write().map_err(|error| Error::Failure(format!("cannot zip it: {error}")))
}

/// The files at or under `path`, without the hidden ones.
pub(super) fn walk(path: &Path) -> impl Iterator<Item = Result<walkdir::DirEntry>> {
    let shown = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy());
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(shown);
    // A link that leads nowhere fails before it can be filtered.
    let matters = |error: &walkdir::Error| {
        error.depth() == 0
            || !error.path().and_then(Path::file_name).is_some_and(|name| is_hidden(&name.to_string_lossy()))
    };
    let files = entries.filter(move |entry| entry.as_ref().map_or_else(matters, |entry| entry.file_type().is_file()));
    files.map(|entry| entry.map_err(|error| bad_input!("{error}")))
}

/// Collects files until their total size passes the limit.
#[derive(Default)]
pub(super) struct Unpacker {
    bytes_read: u64,
}

impl Unpacker {
    /// Everything at `path`, sorted by name, so that a folder and an archive of it read the same.
    pub fn open(&mut self, path: &Path) -> Result<Vec<File>> {
        let (mut files, mut unread) = (Vec::new(), Vec::new());
        for entry in walk(path) {
            let entry = entry?;
            let inside = entry.path().components().rev().take(entry.depth().max(1));
            let mut names: Vec<_> = inside.map(|name| name.as_os_str().to_string_lossy()).collect();
            names.reverse();
            let (path, size) = (names.join("/"), entry.metadata().map_or(0, |metadata| metadata.len()));
            // Images are read one by one when they are decoded, so a folder may hold any amount of them.
            let mut start = Vec::new();
            let read = std::fs::File::open(entry.path()).and_then(|file| file.take(4).read_to_end(&mut start));
            read.map_err(|error| bad_input!("{path}: {error}"))?;
            if Format::of(&start) == Format::Image && size <= limits::UNPACKED_BYTES {
                files.push(File { path, bytes: Vec::new(), format: Format::Image, on_disk: Some(entry.path().into()) });
            } else {
                unread.push((path, size, entry));
            }
        }
        // An archive beside loose images is the one that they came out of.
        let is_extracted = files.iter().filter(|file| file.path.contains('/')).count() > 1;
        for (path, ..) in unread.extract_if(.., |(path, ..)| is_extracted && is_archive_name(path)) {
            files.push(File { path, bytes: Vec::new(), format: Format::Other("an archive"), on_disk: None });
        }
        self.check_room("its files", unread.iter().map(|(_, size, _)| *size).fold(0, u64::saturating_add))?;
        let mut packed = Vec::new();
        for (path, size, entry) in unread {
            let file = std::fs::File::open(entry.path()).map_err(|error| bad_input!("{path}: {error}"))?;
            let list = if !is_extracted || path.ends_with(".npz") { &mut packed } else { &mut files };
            list.push(self.read(path, size, file)?);
        }
        files.append(&mut self.unpack(packed)?);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// As [`Self::open`], of one file that has been read.
    pub fn open_bytes(&mut self, name: &str, bytes: Vec<u8>) -> Result<Vec<File>> {
        let mut files = self.unpack(vec![File::new(name.into(), bytes)])?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Replaces archives by their contents.
    fn unpack(&mut self, mut files: Vec<File>) -> Result<Vec<File>> {
        // Enough for a .gz in a .tar.gz in a .zip, and an end to archives that contain themselves.
        for _ in 0..4 {
            let mut next = Vec::with_capacity(files.len());
            for file in files {
                self.unpack_one(file, &mut next)?;
            }
            files = next;
        }
        Ok(files)
    }

    fn unpack_one(&mut self, file: File, into: &mut Vec<File>) -> Result<()> {
        let damaged = |error: &dyn std::fmt::Display| bad_input!("{} is damaged or cut short: {error}", file.path);
        let inside = |name: &str| {
            let names: Vec<&str> = name.split(['/', '\\']).filter(|name| !matches!(*name, "" | "." | "..")).collect();
            (!names.iter().any(|name| is_hidden(name))).then(|| format!("{}/{}", file.path, names.join("/")))
        };
        if matches!(file.format, Format::Gzip | Format::Zip | Format::Tar) {
            // Its contents count in its place.
            self.bytes_read = self.bytes_read.saturating_sub(file.bytes.len() as u64);
        }
        match file.format {
            Format::Gzip => {
                let path = file.path.strip_suffix(".gz").unwrap_or(&file.path);
                let (unpacked, mut bytes) =
                    (|| flate2::bufread::MultiGzDecoder::new(file.bytes.as_slice()), Vec::new());
                let mut reader = unpacked();
                reader.by_ref().take(UNCOUNTED_BYTES).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
                if bytes.len() as u64 == UNCOUNTED_BYTES {
                    check_start(&bytes).map_err(|error| error.at(path))?;
                }
                let rest = io::copy(&mut reader.take(limits::UNPACKED_BYTES), &mut io::sink());
                into.push(match (bytes.len() as u64, rest.map_err(|error| damaged(&error))?) {
                    (_, 0) => self.keep(path.into(), bytes)?,
                    (first, rest) => {
                        drop(bytes);
                        self.read(path.into(), first + rest, unpacked())?
                    }
                });
            }
            Format::Zip => {
                let mut archive = zip::ZipArchive::new(Cursor::new(&file.bytes)).map_err(|error| damaged(&error))?;
                self.check_room(
                    &file.path,
                    archive.decompressed_size().map_or(0, |size| size.min(u64::MAX.into()) as u64),
                )?;
                for index in 0..archive.len() {
                    let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
                    let path = inside(&entry.name().map_err(|error| damaged(&error))?);
                    if let Some(path) = path.filter(|_| !entry.is_dir()) {
                        into.push(self.read(path, entry.size(), entry)?);
                    }
                }
            }
            Format::Tar => {
                for entry in tar::Archive::new(file.bytes.as_slice()).entries().map_err(|error| damaged(&error))? {
                    let entry = entry.map_err(|error| damaged(&error))?;
                    let path = inside(&String::from_utf8_lossy(&entry.path_bytes()));
                    let kind = entry.header().entry_type();
                    let Some(path) = path.filter(|_| kind.is_file() || kind.is_hard_link() || kind.is_symlink()) else {
                        continue;
                    };
                    // tar stores the second name of a file as a link to the first.
                    let first_name = entry.link_name_bytes().and_then(|name| inside(&String::from_utf8_lossy(&name)));
                    let first = first_name.and_then(|name| into.iter().find(|file| file.path == name));
                    let read = match first {
                        Some(first) => self.keep(path, first.bytes.clone()),
                        None => self.read(path, entry.size(), entry),
                    };
                    into.push(read?);
                }
            }
            Format::Workbook(size) => self.check_room(&file.path, size).map(|()| into.push(file))?,
            _ => into.push(file),
        }
        Ok(())
    }

    fn read(&mut self, path: String, size: u64, reader: impl Read) -> Result<File> {
        self.check_room(&path, size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        let read = reader.take(size + 1).read_to_end(&mut bytes);
        read.map_err(|error| bad_input!("{path} is damaged or cut short: {error}"))?;
        require!(bytes.len() as u64 == size, "{path} is damaged or cut short: it should have {size} bytes");
        self.keep(path, bytes)
    }

    fn keep(&mut self, path: String, bytes: Vec<u8>) -> Result<File> {
        self.check_room(&path, bytes.len() as u64)?;
        self.bytes_read += bytes.len() as u64;
        Ok(File::new(path, bytes))
    }

    fn check_room(&self, what: &str, size: u64) -> Result<()> {
        let (all, most) = (self.bytes_read.saturating_add(size), limits::UNPACKED_BYTES);
        require!(
            all <= most,
            "with {what}, the data is over the limit of {} MB unpacked; use a part of it",
            most / 1_000_000
        );
        limits::check_memory(all, || ("the files".into(), "use a part of them"))
    }
}

/// ImageNet's lie beside what came out of them, and are far too large to read only to skip them.
fn is_archive_name(path: &str) -> bool {
    [".tar", ".tar.gz", ".tgz", ".zip"].iter().any(|ending| path.ends_with(ending))
}

/// Refuses a huge file by its start, where that is enough.
fn check_start(bytes: &[u8]) -> Result<()> {
    match Format::of(bytes) {
        Format::Other(what) => Err(bad_input!("it is {what}")),
        // Every other line may be empty.
        Format::Text if bytes.iter().filter(|byte| **byte == b'\n').count() > 2 * limits::EXAMPLES => {
            Err(bad_input!("it has over {} rows, which is the limit; use a part of them", limits::EXAMPLES))
        }
        _ => Ok(()),
    }
}

/// Files that operating systems leave in folders and archives.
pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || matches!(name, "__MACOSX" | "Thumbs.db" | "desktop.ini")
}
