//! The desktop: a window, and a thread that trains.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::worker::{Message, Request, Runner, Where, Worker};
use super::{App, Lab};
use crate::error::{Error, Result};
use crate::experiment::Experiment;

/// Returns when the window is closed.
pub fn open_window(experiment: Experiment, place: Where) -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos")))
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
    {
        return Err(Error::Failure("there is no display".into()));
    }
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1360.0, 820.0]).with_min_inner_size([340.0, 400.0]);
    let options = eframe::NativeOptions { viewport: viewport.with_app_id("sgdem"), ..Default::default() };
    let create = Box::new(|creation: &eframe::CreationContext| {
        Ok(Box::new(App::on_thread(&creation.egui_ctx, experiment, place)) as Box<dyn eframe::App>)
    });
    // The window libraries panic where one of the system's is missing.
    match catch_unwind(AssertUnwindSafe(|| eframe::run_native("SGDEM", options, create))) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(error)) => Err(Error::Failure(format!("the window did not open: {error}"))),
        Err(_) => Err(Error::Failure("the window failed".into())),
    }
}

impl App {
    /// The app, training on a thread of its own.
    pub fn on_thread(context: &egui::Context, experiment: Experiment, place: Where) -> Self {
        Self::new(context, Lab::new(experiment, place, Box::new(ThreadRunner::new(context.clone())), true))
    }
}

/// Each request has its own channel for messages. Dropping the receiver stops it.
struct ThreadRunner {
    requests: Sender<(Request, Sender<Message>)>,
    messages: Option<Receiver<Message>>,
}

impl ThreadRunner {
    fn new(context: egui::Context) -> Self {
        let (requests, waiting) = mpsc::channel::<(Request, Sender<Message>)>();
        std::thread::spawn(move || {
            let mut worker = Worker::default();
            while let Ok(first) = waiting.recv() {
                let (request, sender) = waiting.try_iter().last().unwrap_or(first);
                let send = |message| {
                    let sent = sender.send(message);
                    context.request_repaint_after(Duration::from_millis(100));
                    if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                };
                if catch_unwind(AssertUnwindSafe(|| pollster::block_on(worker.serve(request, send)))).is_err() {
                    let _ = send(Err(Error::Failure("Training crashed. The terminal has the details.".into())));
                }
            }
        });
        Self { requests, messages: None }
    }
}

impl Runner for ThreadRunner {
    fn start(&mut self, request: Request) {
        let (sender, receiver) = mpsc::channel();
        self.messages = Some(receiver);
        self.requests.send((request, sender)).expect("the thread outlives its runner");
    }

    fn stop(&mut self) {
        self.messages = None;
    }

    fn take_messages(&mut self) -> Vec<Message> {
        self.messages.iter().flat_map(Receiver::try_iter).collect()
    }
}
