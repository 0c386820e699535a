//! The page's side of things: workers, downloads and the document. `web/host.js` has the other half.

use wasm_bindgen::prelude::*;

use super::json;
use crate::app::keeper::Keepsake;
use crate::app::{Crew, Message, Picture, Platform, Request, Runner};
use crate::error::{Error, Result};
use crate::export::TEMPLATE_NAME;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;
    /// How many workers may train at once.
    #[wasm_bindgen(method)]
    fn cores(this: &Host) -> usize;
    #[wasm_bindgen(method, js_name = hasTouch)]
    pub fn has_touch(this: &Host) -> bool;
    #[wasm_bindgen(method)]
    fn lane(this: &Host) -> Lane;
    #[wasm_bindgen(method)]
    fn download(this: &Host, name: &str, bytes: &[u8]);
    #[wasm_bindgen(method, js_name = downloadPng)]
    fn download_png(this: &Host, name: &str, svg: &str);
    /// The page's own address.
    #[wasm_bindgen(method)]
    pub fn address(this: &Host) -> String;
    /// Where the app is hosted, as far as anyone has said.
    #[wasm_bindgen(method)]
    pub fn site(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = rememberSite)]
    pub fn remember_site(this: &Host, site: &str);
    #[wasm_bindgen(method, js_name = showFragment)]
    pub fn show_fragment(this: &Host, fragment: &str);
    #[wasm_bindgen(method, js_name = showState)]
    pub fn show_state(this: &Host, state: &str, device: Option<&str>, text: &str);
    /// `rows` is JSON.
    #[wasm_bindgen(method, js_name = showResults)]
    pub fn show_results(this: &Host, rows: &str);
    #[wasm_bindgen(method, js_name = loseCanvas)]
    pub fn lose_canvas(this: &Host);

    #[wasm_bindgen(method)]
    fn pick(this: &Host, folder: bool);
    /// It throws the reason as text.
    #[wasm_bindgen(method, catch, js_name = takePicked)]
    fn take_picked(this: &Host) -> std::result::Result<Option<String>, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn store(this: &Host) -> Store;

    /// Long sweeps, in `web/store.js`.
    type Store;
    #[wasm_bindgen(method, js_name = firstLines)]
    fn first_lines(this: &Store) -> Vec<String>;
    #[wasm_bindgen(method)]
    fn read(this: &Store, name: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    fn write(this: &Store, name: &str, text: &str, dropped: Vec<String>);
    #[wasm_bindgen(method, getter)]
    fn trouble(this: &Store) -> Option<String>;

    /// One worker.
    type Lane;
    #[wasm_bindgen(method)]
    fn start(this: &Lane, request: &str);
    #[wasm_bindgen(method)]
    fn stop(this: &Lane);
    #[wasm_bindgen(method, js_name = setPaused)]
    fn set_paused(this: &Lane, is_paused: bool);
    #[wasm_bindgen(method, js_name = takeMessages)]
    fn take_messages(this: &Lane) -> Vec<String>;
}

impl Runner for Lane {
    fn start(&mut self, request: Request) {
        Lane::start(self, &json(&request));
    }

    fn stop(&mut self) {
        Lane::stop(self);
    }

    fn set_paused(&mut self, is_paused: bool) {
        Lane::set_paused(self, is_paused);
    }

    fn take_messages(&mut self) -> Vec<Message> {
        let parse =
            |text: String| serde_json::from_str(&text).unwrap_or_else(|error| Err(Error::Failure(error.to_string())));
        Lane::take_messages(self).into_iter().map(parse).collect()
    }
}

impl Platform for Host {
    fn runner(&self) -> Box<dyn Runner> {
        Box::new(Crew::new((0..self.cores()).map(|_| Box::new(self.lane()) as _).collect()))
    }

    fn has_folders(&self) -> bool {
        false
    }

    fn pick(&self, folder: bool) {
        Host::pick(self, folder);
    }

    fn take_picked(&self) -> Option<Result<String>> {
        Host::take_picked(self).map_err(|reason| Error::Input(reason.as_string().unwrap_or_default())).transpose()
    }

    fn kept(&self) -> Vec<String> {
        self.store().first_lines()
    }

    fn recall(&self, name: &str) -> Option<String> {
        self.store().read(name)
    }

    fn keep(&self, keepsake: Keepsake, dropped: Vec<String>) {
        self.store().write(&keepsake.label.name, &keepsake.to_text().expect("its maps have plain keys"), dropped);
    }

    fn keeping_trouble(&self) -> Option<String> {
        self.store().trouble()
    }

    fn pictures(&self) -> &'static [Picture] {
        &[Picture::Svg, Picture::Png]
    }

    fn page_template(&self, _: &str) -> Result<String> {
        Ok(TEMPLATE_NAME.into())
    }

    fn save(&self, _: &str, name: &str, bytes: &[u8]) -> Result<String> {
        self.download(name, bytes);
        Ok(format!("Look for {name} in the browser's downloads."))
    }

    fn save_picture(&self, folder: &str, name: &str, svg: &str, kind: Picture) -> Result<String> {
        if kind == Picture::Svg {
            return self.save(folder, name, svg.as_bytes());
        }
        self.download_png(name, svg);
        Ok(format!("Look for {name} in the browser's downloads."))
    }
}
