//! In a browser, `decode.rs` is a module of its own, which is fetched when the first table comes.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// In `web/worker.js`. It gives the text, the separator and the note, or throws the reason as text.
    #[wasm_bindgen(catch, js_name = decodeTable)]
    fn decode_table(module: &[u8], bytes: Vec<u8>, sheet: Option<&str>) -> Result<js_sys::Array, JsValue>;
}

pub fn decode(bytes: Vec<u8>, sheet: Option<&str>) -> Result<(String, u8, String), String> {
    let module = crate::fetch::download("decoder.wasm").map_err(|error| format!("decoder.wasm: {error}"))?;
    let parts = decode_table(&module, bytes, sheet)
        .map_err(|reason| reason.as_string().unwrap_or("it is damaged, or too large for this browser".into()))?;
    let text = |index| parts.get(index).as_string().unwrap_or_default();
    Ok((text(0), parts.get(1).as_f64().unwrap_or_default() as u8, text(2)))
}
