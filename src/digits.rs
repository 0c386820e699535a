//! Numbers for people.

/// A number to so many significant digits, or with 0 to as many as it needs, up to six.
pub(crate) fn short_number(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", if digits == 0 { 5 } else { digits - 1 });
    let rounded: f64 = scientific.parse().unwrap_or(value);
    let text = match rounded.abs() {
        0.0 => "0".into(),
        1e-4..1e6 if digits == 0 => rounded.to_string(),
        size @ 1e-3..1e4 => format!("{rounded:.*}", (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{rounded:e}"),
    };
    if let Some(size) = text.strip_prefix('-') { format!("−{size}") } else { text }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
