//! Serialises numbers as base 64 of their little-endian bytes, which is exact, and far smaller and faster than digits.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<T: Pod, S: Serializer>(numbers: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&base64::display::Base64Display::new(bytemuck::cast_slice(numbers), &STANDARD))
}

pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}
