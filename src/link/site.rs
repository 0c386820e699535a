//! The address of the hosted app.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Result, require};
use crate::fetch;

/// All but what gives an address its structure, so that it can stand in any snippet.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':')
    .remove(b'/')
    .remove(b'%')
    .remove(b'?')
    .remove(b'=')
    .remove(b'&')
    .remove(b'+');

/// The page that people mean by what they type or paste.
pub fn page_address(text: &str) -> Result<String> {
    let text = text.trim().split('#').next().unwrap_or_default();
    let text = if text.contains("://") { text.into() } else { format!("https://{text}") };
    let (site, rest) = text.split_at(fetch::site(&text).len());
    let host = site.split_once("://").map_or("", |(_, host)| host);
    require!(
        fetch::is_url(&text) && !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._:[]".contains(c)),
        "give the web address of the app's page, such as https://example.edu/sgdem/"
    );
    let is_folder = !rest.contains('?') && !rest.ends_with('/') && !rest.ends_with(".html") && !rest.ends_with(".htm");
    Ok(format!("{site}{}{}", utf8_percent_encode(rest, ENCODED), if is_folder { "/" } else { "" }))
}

/// Whether others could reach it.
pub fn is_public(page: &str) -> bool {
    let host = fetch::site(page).split_once("://").map_or("", |(_, host)| host);
    let name = host.split(':').next().unwrap_or_default();
    let is_own_machine = name == "localhost" || name.ends_with(".localhost") || name.starts_with("127.");
    fetch::is_url(page) && !is_own_machine && name != "0.0.0.0" && !host.starts_with("[::1]")
}
