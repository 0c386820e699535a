//! NumPy's `.npy` arrays, which are also the entries of an `.npz`.

use npyz::{DType, NpyFile, Order, TypeChar};

use super::arrays::{Array, Elements};
use crate::error::{Result, bad_input, require};

pub(super) fn read(bytes: &[u8]) -> Result<Array> {
    let file = NpyFile::new(bytes).map_err(|error| bad_input!("the .npy header is damaged: {error}"))?;
    let unsupported = || {
        bad_input!(
            "arrays of type {} cannot be read; use astype(\"float32\") for numbers, or astype(str) for names",
            file.dtype().descr()
        )
    };
    let DType::Plain(kind) = file.dtype() else { return Err(unsupported()) };
    let width = kind.num_bytes().filter(|width| *width > 0).ok_or_else(unsupported)?;
    let expected = file.shape().iter().fold(width as u64, |bytes, size| bytes.saturating_mul(*size));
    require!(expected <= bytes.len() as u64, "the file is too short for an array of shape {:?}", file.shape());
    require!(expected > 0, "the array of shape {:?} is empty", file.shape());

    let shape: Vec<usize> = file.shape().iter().map(|size| *size as usize).collect();
    macro_rules! doubles {
        ($kind:ty) => {
            Elements::Doubles(elements(file, &shape, |number: $kind| number as f64)?)
        };
    }
    let elements = match (kind.type_char(), width) {
        (TypeChar::Uint, 1) => Elements::Bytes(elements(file, &shape, |byte| byte)?),
        (TypeChar::Uint, 2) => doubles!(u16),
        (TypeChar::Uint, 4) => doubles!(u32),
        (TypeChar::Uint, 8) => doubles!(u64),
        (TypeChar::Int, 1) => doubles!(i8),
        (TypeChar::Int, 2) => doubles!(i16),
        (TypeChar::Int, 4) => doubles!(i32),
        (TypeChar::Int, 8) => doubles!(i64),
        (TypeChar::Float, 2) => Elements::Singles(elements(file, &shape, npyz::half::f16::to_f32)?),
        (TypeChar::Float, 4) => Elements::Singles(elements(file, &shape, |number| number)?),
        (TypeChar::Float, 8) => Elements::Doubles(elements(file, &shape, |number| number)?),
        (TypeChar::Bool, _) => Elements::Singles(elements(file, &shape, |flag: bool| f32::from(flag))?),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => Elements::Text(elements(file, &shape, |text| text)?),
        _ => return Err(unsupported()),
    };
    Ok(Array { shape, elements })
}

/// The elements with the last index fastest, whichever order the file has.
fn elements<S: npyz::Deserialize, T: Clone>(
    file: NpyFile<&[u8]>,
    shape: &[usize],
    convert: fn(S) -> T,
) -> Result<Vec<T>> {
    let (order, strides, count) = (file.order(), file.strides().to_vec(), file.len() as usize);
    let mut stored = Vec::with_capacity(count);
    for element in file.data::<S>().map_err(|error| bad_input!("{error}"))? {
        stored.push(convert(element.map_err(|error| bad_input!("the array is damaged or cut short: {error}"))?));
    }
    if order == Order::C {
        return Ok(stored);
    }
    let place = |mut index: usize| {
        let along = |(size, stride): (&usize, &u64)| {
            let offset = index % size * *stride as usize;
            index /= size;
            offset
        };
        shape.iter().zip(&strides).rev().map(along).sum::<usize>()
    };
    Ok((0..count).map(|index| stored[place(index)].clone()).collect())
}
