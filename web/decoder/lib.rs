//! `src/data/table/decode.rs`, as a module that the page loads only when it meets a table.

#[path = "../../src/data/table/decode.rs"]
mod decode;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = decodeTable)]
pub fn decode_table(bytes: Vec<u8>, sheet: Option<String>) -> Result<Vec<JsValue>, String> {
    let (text, separator, note) = decode::decode(bytes, sheet.as_deref())?;
    Ok(vec![text.into(), separator.into(), note.into()])
}
