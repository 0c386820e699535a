//! The decoders of tables and of images, as a module that the page loads only when it meets one.

#[path = "../../src/data/codec.rs"]
mod codec;
#[path = "../../src/data/table/decode.rs"]
mod decode;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = decodeTable)]
pub fn decode_table(bytes: Vec<u8>, sheet: Option<String>) -> Result<Vec<JsValue>, String> {
    let (text, separator, note) = decode::decode(bytes, sheet.as_deref())?;
    Ok(vec![text.into(), separator.into(), note.into()])
}

#[wasm_bindgen(js_name = imageForm)]
pub fn image_form(bytes: &[u8]) -> Option<Vec<usize>> {
    codec::form(bytes).map(Vec::from)
}

#[wasm_bindgen(js_name = decodeImage)]
pub fn decode_image(bytes: &[u8], form: &[usize]) -> Option<Vec<u8>> {
    codec::decode(bytes, form.try_into().ok()?)
}

#[wasm_bindgen(js_name = resizeImages)]
pub fn resize_images(values: &[f32], shape: &[usize], side: usize) -> Vec<f32> {
    codec::resize(values, [shape[0], shape[1], shape[2]], side)
}
