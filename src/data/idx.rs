//! The IDX format of MNIST: a type code, big-endian sizes, then big-endian numbers.

use super::arrays::{Array, Elements};
use crate::error::{Result, bad_input, require};

pub(super) fn read(bytes: &[u8]) -> Result<Array> {
    let cut_short = || bad_input!("the IDX header is cut short");
    let (&[_, _, code, rank], rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    let (sizes, body) = rest.split_at_checked(4 * usize::from(rank)).ok_or_else(cut_short)?;
    let shape: Vec<usize> = sizes.as_chunks().0.iter().map(|size| u32::from_be_bytes(*size) as usize).collect();
    let width = match code {
        0x08 | 0x09 => 1,
        0x0B => 2,
        0x0C | 0x0D => 4,
        _ => 8,
    };
    let expected = shape.iter().fold(width, |bytes: u64, size| bytes.saturating_mul(*size as u64));
    require!(
        expected == body.len() as u64,
        "the IDX header gives the shape {shape:?}, which takes {expected} bytes, but {} follow it",
        body.len()
    );
    let elements = match code {
        0x08 => Elements::Bytes(body.to_vec()),
        0x09 => numbers(body, i8::from_be_bytes),
        0x0B => numbers(body, i16::from_be_bytes),
        0x0C => numbers(body, i32::from_be_bytes),
        0x0D => numbers(body, f32::from_be_bytes),
        _ => numbers(body, f64::from_be_bytes),
    };
    Ok(Array { shape, elements })
}

fn numbers<const N: usize, T: Into<f64>>(body: &[u8], decode: fn([u8; N]) -> T) -> Elements {
    Elements::Doubles(body.as_chunks().0.iter().map(|bytes| decode(*bytes).into()).collect())
}
