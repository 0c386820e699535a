//! The browser: what the scripts in `web/` call. Requests, messages and sheets cross as JSON.

mod canvas;
mod host;
mod mirror;
mod worker;

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use self::host::Host;
use self::mirror::Mirror;
use super::sheet::Stand;
use super::{App, Status, Where};
use crate::backend::shader_sources;
use crate::experiment::PRESETS;
use crate::fetch;
use crate::link::{Layout, Link};
use crate::link::{is_public, page_address};
use crate::theory::Formula;

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its maps have plain keys")
}

/// The app of one page, whether a canvas or HTML shows it. It is driven by messages, and so goes on in a hidden tab.
#[wasm_bindgen]
#[derive(Clone)]
pub struct Session(Rc<RefCell<State>>);

struct State {
    app: App,
    host: Host,
    mirror: Mirror,
    stand: Stand,
    /// Set while a canvas shows the app.
    context: Option<egui::Context>,
}

/// With `goes_on`, a bad link gives the app with an error on show. Without, it is an error.
#[wasm_bindgen(js_name = openSession)]
pub async fn open_session(fragment: String, host: Host, goes_on: bool) -> Result<Session, JsError> {
    let read = fetch::patiently(async || Link::read(&format!("#{fragment}"), true)).await;
    let open = |link| App::new(Rc::new(host.clone()), Where::default(), link);
    let mut app = match read.map_err(|error| error.at("In this page's address")) {
        Ok(link) => open(link),
        Err(error) if !goes_on => return Err(JsError::new(&error.to_string())),
        Err(error) => {
            let mut link = Link::of(PRESETS[0].experiment());
            link.options.autorun = Some(false);
            let mut app = open(link);
            app.lab.stop();
            (app.lab.status, app.options.autorun) = (Status::Failed(error), None);
            app
        }
    };
    let own = page_address(&host.address()).ok();
    app.share.is_own_site = own.as_deref().is_some_and(is_public);
    let told = page_address(&host.site()).ok().filter(|_| !app.share.is_own_site);
    app.share.site = told.or(own).unwrap_or_default();
    let mirror = Mirror::new(&app);
    Ok(Session(Rc::new(RefCell::new(State { app, host, mirror, stand: Stand::default(), context: None }))))
}

#[wasm_bindgen]
impl Session {
    /// Takes in what the workers have sent. Returns whether there is news to draw, and whether to call it again soon.
    pub fn poll(&self) -> String {
        let State { app, host, mirror, context, .. } = &mut *self.0.borrow_mut();
        let look = |app: &App| (app.lab.status.clone(), app.lab.beat, app.intake.version);
        let (before, is_behind) = (look(app), app.poll());
        // While it trains, the workers need the cores more than each message needs a frame.
        let has_news = look(app) != before || app.lab.status != Status::Running;
        mirror.update(app, host);
        // With no delay at all, egui would draw two frames.
        context.iter().filter(|_| has_news).for_each(|context| context.request_repaint_after_secs(1e-3));
        json(&[has_news, is_behind])
    }

    pub fn sheet(&self, room: &str) -> Result<String, JsError> {
        let State { app, stand, .. } = &mut *self.0.borrow_mut();
        Ok(json(&stand.sheet(app, serde_json::from_str(room)?)))
    }

    pub fn content(&self, room: &str) -> Result<String, JsError> {
        let State { app, stand, .. } = &mut *self.0.borrow_mut();
        Ok(json(&stand.content(app, serde_json::from_str(room)?)))
    }

    pub fn describe(&self, x: f32, y: f32) -> String {
        let State { app, stand, .. } = &*self.0.borrow();
        json(&stand.describe(app, [x, y]))
    }

    pub fn act(&self, action: &str) -> Result<(), JsError> {
        let State { app, stand, .. } = &mut *self.0.borrow_mut();
        stand.act(app, serde_json::from_str(action)?);
        Ok(())
    }

    /// Saves a long sweep now, since the page may be about to close.
    pub fn keep(&self) {
        self.0.borrow_mut().app.lab.keep();
    }

    /// The fragment of the present state, for the whole app or for the plain page.
    pub fn fragment(&self, is_plain: bool) -> Option<String> {
        let mut link = self.0.borrow().app.link();
        link.options.layout = if is_plain { Layout::Plain } else { Layout::App };
        (link.options.controls, link.options.poster) = (None, None);
        link.write("").ok().map(|written| written.fragment)
    }
}

/// Several files as one, which reads as their folder would.
#[wasm_bindgen(js_name = zipFiles)]
pub fn zip_files(paths: Vec<String>, contents: Vec<js_sys::Uint8Array>) -> Result<Vec<u8>, JsError> {
    Ok(crate::data::zip_files(paths.into_iter().zip(contents.iter().map(js_sys::Uint8Array::to_vec)), false)?)
}

/// The name and the source of every shader, as JSON, so that a test can have the browser compile them.
#[wasm_bindgen(js_name = shaderSources)]
pub fn shader_sources_json() -> String {
    json(&shader_sources().collect::<Vec<_>>())
}

/// What `sgdem bounds NAME … --json` prints, or its error.
#[wasm_bindgen(js_name = evaluateBound)]
pub fn evaluate_bound(name: &str, assignments: Vec<String>) -> Result<String, JsError> {
    let formula = Formula::named(name)?;
    let answer = formula.evaluate(&formula.read(assignments.iter().map(String::as_str))?);
    Ok(answer.map_err(crate::Error::from)?.to_json().to_string())
}
