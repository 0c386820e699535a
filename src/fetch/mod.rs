//! Files that have a web address. A browser has no others: there, any path is an address beside the page.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod http;

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

#[cfg(target_arch = "wasm32")]
pub(crate) use self::browser::{download, patiently};
#[cfg(not(target_arch = "wasm32"))]
use self::http::download;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::http::stream;
use crate::error::{Result, bad_input, require};
use crate::limits;

/// What would end a path inside a URL, or change its meaning.
const NOT_IN_PATHS: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?').add(b'%').add(b'\\');

pub fn is_url(address: &str) -> bool {
    let scheme = address.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Whether the file comes from a web server.
pub(crate) fn is_remote(address: &str) -> bool {
    cfg!(target_arch = "wasm32") || is_url(address)
}

/// Whether the user gave the file to the page, which holds it as `dropped:<stamp>/<name>`.
pub(crate) fn is_dropped(address: &str) -> bool {
    cfg!(target_arch = "wasm32") && address.starts_with("dropped:")
}

/// An address as messages give it.
pub(crate) fn shown(address: &str) -> Cow<'_, str> {
    if is_dropped(address) { file_name(address) } else { address.into() }
}

/// The largest file of data that may come from an address.
pub(crate) fn most_bytes(address: &str) -> u64 {
    if is_dropped(address) { limits::DROPPED_BYTES } else { limits::FETCHED_BYTES }
}

/// The scheme and the host of a URL.
pub(crate) fn site(url: &str) -> &str {
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    &url[..url[host..].find(['/', '\\', '?', '#']).map_or(url.len(), |end| host + end)]
}

fn without_query(address: &str) -> &str {
    if is_url(address) { address.split(['?', '#']).next().unwrap_or_default() } else { address }
}

/// The last part of a URL, or of a path of any system.
pub(crate) fn file_name(address: &str) -> Cow<'_, str> {
    let name = without_query(address).trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or_default();
    if is_url(address) { percent_decode_str(name).decode_utf8_lossy() } else { name.into() }
}

/// The path of a URL from the folder of a page on, if it lies there. It undoes [`beside`].
pub(crate) fn path_from(page: &str, url: &str) -> Option<String> {
    let inside =
        url.strip_prefix(folder_of(page))?.strip_prefix('/').filter(|_| is_url(page) && without_query(url) == url)?;
    percent_decode_str(inside).decode_utf8().ok().map(String::from)
}

/// The folder that a page or a file is in.
pub(crate) fn folder_of(address: &str) -> &str {
    let address = without_query(address);
    match address.rfind('/') {
        _ if !is_url(address) => Path::new(address).parent().and_then(Path::to_str).unwrap_or_default(),
        Some(slash) if slash >= site(address).len() => &address[..slash],
        _ => address,
    }
}

/// What `address` means inside `folder`, in a form that means the same wherever it is written next.
pub(crate) fn beside(folder: &Path, address: &str) -> String {
    let encoded = utf8_percent_encode(address.trim_start_matches("./"), NOT_IN_PATHS);
    match folder.to_str().filter(|folder| is_url(folder)) {
        _ if is_url(address) => address.into(),
        Some(folder) if address.starts_with('/') => format!("{}{encoded}", site(folder)),
        Some(folder) => format!("{}/{encoded}", folder.trim_end_matches('/')),
        None => {
            let path = folder.join(address);
            std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned()
        }
    }
}

/// A whole file of at most so many bytes, from a server or from the disk.
pub(crate) fn read(address: &str, most: u64) -> Result<Vec<u8>> {
    let check = |size: u64| {
        require!(size <= most, "it has {size} bytes, and may have at most {most}");
        Ok(())
    };
    if is_remote(address) {
        let bytes = download(address)?;
        return check(bytes.len() as u64).map(|()| bytes);
    }
    let file = std::fs::metadata(address).map_err(|error| bad_input!("{error}"))?;
    require!(file.is_file(), "this is not a file");
    check(file.len())?;
    std::fs::read(address).map_err(|error| bad_input!("{error}"))
}

/// A path as people type it, or as a file manager copies it: in quotes, from `~`, or as a `file://` address.
pub(crate) fn typed_path(text: &str) -> String {
    let text = text.trim().trim_matches(['"', '\'']);
    let at_home = Path::new(text).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    match text.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" }) {
        Some(path) => percent_decode_str(path).decode_utf8_lossy().into(),
        None => at_home.map_or(text.into(), |path| path.to_string_lossy().into()),
    }
}
