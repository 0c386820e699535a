//! Recognises a file by its content.

use std::io::Cursor;

use super::cifar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Gzip,
    Zip,
    Tar,
    Npy,
    Idx,
    Cifar,
    Image,
    /// An xlsx file, with its size when unpacked.
    Workbook(u64),
    Text,
    /// With what it is, for a message.
    Other(&'static str),
}

/// What people bring, and we do not read.
const UNREAD: [(&[u8], &str); 13] = [
    (b"<!doctype", WEB_PAGE),
    (b"<html", WEB_PAGE),
    (b"<head", WEB_PAGE),
    (b"<!--", WEB_PAGE),
    (b"<?xml", "XML, perhaps the answer to a failed download"),
    (b"version https://git-lfs", "a Git LFS pointer, whose data `git lfs pull` fetches"),
    (b"{", "JSON"),
    (b"\xD0\xCF\x11\xE0", "an old .xls workbook, or one with a password; save it as .xlsx or CSV"),
    (b"PAR1", "a Parquet file; save it as CSV"),
    (b"\x89HDF", "an HDF5 file; save its arrays as .npz"),
    (b"BZh9", "packed with bzip2; unpack it first"),
    (b"\xFD7zXZ", "packed with xz; unpack it first"),
    (b"7z\xBC\xAF", "packed with 7-Zip; unpack it first"),
];
const WEB_PAGE: &str = "a web page, perhaps a failed download";

impl Format {
    pub fn of(bytes: &[u8]) -> Self {
        let start = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let starts_with = |magic: &[u8]| start.get(..magic.len()).is_some_and(|own| own.eq_ignore_ascii_case(magic));
        let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
        match bytes {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => of_zip(bytes),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [0, 0, 0x08 | 0x09 | 0x0B..=0x0E, 1..=4, ..] => Self::Idx,
            [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => Self::Image,
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Text,
            [0x80, 2..=5, ..] => Self::Other("a Python pickle; save it as .npz, or take CIFAR's binary version"),
            _ if bytes.get(257..262) == Some(b"ustar") => Self::Tar,
            _ if start.is_empty() => Self::Other("empty"),
            _ if let Some((_, what)) = UNREAD.iter().find(|(magic, _)| starts_with(magic)) => Self::Other(what),
            _ if cifar::label_bytes(bytes).is_some() => Self::Cifar,
            _ if 100 * bytes.iter().take(4096).filter(is_control).count() <= bytes.len().min(4096) => Self::Text,
            [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
                Self::Other("UTF-16 with no byte-order mark; save it as UTF-8")
            }
            _ => Self::Other("damaged, or of an unknown kind"),
        }
    }
}

fn of_zip(bytes: &[u8]) -> Format {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Format::Zip };
    let has = |name| archive.index_for_name(name).is_some();
    if has("META-INF/manifest.xml") || has("xl/workbook.bin") || has("Index/Document.iwa") {
        return Format::Other("a spreadsheet of another kind; save it as .xlsx or CSV");
    }
    if !has("xl/workbook.xml") {
        return Format::Zip;
    }
    let sizes = (0..archive.len()).map(|index| archive.by_index_raw(index).map_or(0, |entry| entry.size()));
    Format::Workbook(sizes.fold(0, u64::saturating_add))
}
