//! In a browser, `codec.rs` is in a module of its own, which is fetched when the first image comes.

use wasm_bindgen::prelude::*;

use crate::error::Result;

pub type Form = [usize; 4];

// These are in `web/worker.js`.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = loadCodec)]
    fn load_codec(module: &[u8]);
    #[wasm_bindgen(js_name = imageForm)]
    fn image_form(bytes: &[u8]) -> Option<Vec<usize>>;
    #[wasm_bindgen(js_name = decodeImage)]
    fn decode_image(bytes: &[u8], form: &[usize]) -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = resizeImages)]
    fn resize_images(values: &[f32], shape: &[usize], side: usize) -> Vec<f32>;
}

/// Must come before the others.
pub fn load() -> Result<()> {
    crate::fetch::download("decoder.wasm").map(|module| load_codec(&module)).map_err(|error| error.at("decoder.wasm"))
}

pub fn form(bytes: &[u8]) -> Option<Form> {
    image_form(bytes)?.try_into().ok()
}

pub fn decode(bytes: &[u8], form: Form) -> Option<Vec<u8>> {
    decode_image(bytes, &form)
}

pub fn resize(values: &[f32], shape: [usize; 3], side: usize) -> Vec<f32> {
    resize_images(values, &shape, side)
}
