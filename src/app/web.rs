//! The browser: what `web/page.js` and `web/worker.js` call. Requests and messages cross as JSON.

use std::cell::Cell;
use std::ops::ControlFlow;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::worker::{Message, Request, Runner, Where, Worker};
use super::{App, Lab, Status};
use crate::backend::{DeviceKind, shader_sources};
use crate::error::Error;
use crate::experiment::{Link, PRESETS};

#[wasm_bindgen]
extern "C" {
    /// The page, which owns the worker and the document.
    #[derive(Clone)]
    pub type Host;
    #[wasm_bindgen(method)]
    fn start(this: &Host, request: &str);
    #[wasm_bindgen(method)]
    fn stop(this: &Host);
    #[wasm_bindgen(method, js_name = takeMessages)]
    fn take_messages(this: &Host) -> Vec<String>;
    #[wasm_bindgen(method, js_name = onMessage)]
    fn on_message(this: &Host, wake: &JsValue);
    #[wasm_bindgen(method)]
    fn show(this: &Host, mirror: &str);
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it has no maps")
}

impl Runner for Host {
    fn start(&mut self, request: Request) {
        Host::start(self, &json(&request));
    }

    fn stop(&mut self) {
        Host::stop(self);
    }

    fn take_messages(&mut self) -> Vec<Message> {
        let parse =
            |text: String| serde_json::from_str(&text).unwrap_or_else(|error| Err(Error::Failure(error.to_string())));
        Host::take_messages(self).into_iter().map(parse).collect()
    }
}

/// What the page repeats as HTML, for screen readers, host pages and tests.
#[derive(Serialize)]
struct Mirror {
    state: &'static str,
    device: Option<&'static str>,
    text: String,
    /// `summary.csv`, header first.
    table: Vec<Vec<String>>,
}

struct Page {
    app: App,
    host: Host,
    /// The status and the device that the page shows.
    mirrored: Option<(Status, Option<DeviceKind>)>,
}

impl Page {
    fn mirror(&mut self) {
        let lab = &self.app.lab;
        let device = lab.current().map(|results| results.device.kind);
        if self.mirrored.replace((lab.status.clone(), device)) == self.mirrored {
            return;
        }
        let (state, text) = match &lab.status {
            Status::Waiting | Status::Stopped => ("ready", lab.status_line()),
            Status::Running => ("running", "Training.".into()),
            Status::Done => ("done", lab.verdict.as_ref().map(ToString::to_string).unwrap_or_default()),
            Status::Failed(error) => ("error", error.to_string()),
        };
        let table = lab.current().filter(|_| lab.status != Status::Running).map(|results| results.summary_table());
        let table = table.map_or(Vec::new(), |table| [table.header].into_iter().chain(table.rows).collect());
        let device = device.map(|kind| if kind == DeviceKind::Cpu { "cpu" } else { "gpu" });
        self.host.show(&json(&Mirror { state, device, text, table }));
    }
}

impl eframe::App for Page {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        self.app.logic(context, frame);
        self.mirror();
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.app.ui(ui, frame);
        self.mirror();
    }
}

/// Starts the app on a canvas. `fragment` holds the keys and values of the page's address, in turn.
#[wasm_bindgen(js_name = startApp)]
pub async fn start_app(canvas: web_sys::HtmlCanvasElement, fragment: Vec<String>, host: Host) -> Result<(), JsValue> {
    let pairs: Vec<(String, String)> =
        fragment.as_chunks().0.iter().cloned().map(|[key, value]| (key, value)).collect();
    let create = Box::new(move |creation: &eframe::CreationContext| {
        let (context, runner) = (creation.egui_ctx.clone(), Box::new(host.clone()));
        let lab = match Link::from_pairs(&pairs) {
            Ok(Link { experiment, device, dark, autorun }) => {
                dark.into_iter().for_each(|dark| context.set_theme(egui::Theme::from_dark_mode(dark)));
                let Ok(device) = device.as_deref().unwrap_or("auto").parse();
                Lab::new(experiment, Where { device, ..Where::default() }, runner, autorun)
            }
            Err(error) => {
                let mut lab = Lab::new(PRESETS[0].experiment(), Where::default(), runner, false);
                lab.status = Status::Failed(error.at("In this page's address"));
                lab
            }
        };
        let app = App::new(&context, lab);
        host.on_message(&Closure::<dyn Fn()>::new(move || context.request_repaint()).into_js_value());
        Ok(Box::new(Page { app, host, mirrored: None }) as Box<dyn eframe::App>)
    });
    eframe::WebRunner::new().start(canvas, eframe::WebOptions::default(), create).await
}

/// Trains one request inside a worker, and calls `post` with each message and whether it is the last.
#[wasm_bindgen]
pub async fn serve(request: String, post: js_sys::Function) -> Result<(), JsError> {
    thread_local! {
        static WORKER: Cell<Worker> = Cell::default();
    }
    let mut worker = WORKER.take();
    let send = |message: Message| {
        let is_last = matches!(message, Err(_) | Ok(crate::sweep::Event::Done { .. }));
        match post.call2(&JsValue::NULL, &json(&message).into(), &is_last.into()) {
            Ok(_) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    };
    worker.serve(serde_json::from_str(&request)?, send).await;
    WORKER.set(worker);
    Ok(())
}

/// The name and the source of every shader, as JSON, so that a test can have the browser compile them.
#[wasm_bindgen(js_name = shaderSources)]
pub fn shader_sources_json() -> String {
    json(&shader_sources().collect::<Vec<_>>())
}
