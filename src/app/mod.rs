//! The egui app. `native.rs` and `web.rs` hold all that differs between the desktop and the browser.

mod controls;
mod lab;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
mod plot;
mod style;
#[cfg(target_arch = "wasm32")]
mod web;
mod worker;

use egui::{Align, Button, CentralPanel, Layout, Panel, RichText, ScrollArea, Ui};

pub use self::lab::{Lab, Status};
use self::style::Look;
pub use self::worker::{Message, Request, Runner, Where};

/// Below this width, the controls go under the figure.
const SIDEBAR_FROM: f32 = 760.0;

pub struct App {
    pub lab: Lab,
}

impl App {
    pub fn new(context: &egui::Context, lab: Lab) -> Self {
        style::install(context);
        Self { lab }
    }

    fn top_bar(&mut self, ui: &mut Ui, look: &Look, is_wide: bool) {
        let lab = &mut self.lab;
        ui.horizontal_centered(|ui| {
            if is_wide {
                ui.label(style::strong("SGDEM", 19.0));
                ui.add_space(12.0);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let is_running = lab.status == Status::Running;
                let word = style::strong(if is_running { "Stop" } else { "Run" }, 14.0).color(egui::Color32::WHITE);
                if ui.add(Button::new(word).fill(style::BUTTON).min_size([84.0, 32.0].into())).clicked() {
                    if is_running { lab.stop() } else { lab.run() }
                }
                if is_wide {
                    ui.add_space(8.0);
                    ui.label(RichText::new(lab.status_line()).color(look.faint));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.set_max_width(ui.available_width().min(320.0));
                    let choices = lab.menu.iter().map(|choice| (choice.title.clone(), choice));
                    if let Some(choice) = controls::pick(ui, "Preset", lab.experiment.title.clone(), choices) {
                        lab.experiment = choice.clone();
                    }
                });
            });
        });
    }

    /// What the figure says, or what is going on in its place.
    fn headline(&self, ui: &mut Ui, look: &Look) {
        let lab = &self.lab;
        let (headline, detail) = match (&lab.status, &lab.verdict) {
            (Status::Failed(error), _) => ("This could not run.".into(), error.to_string()),
            (Status::Waiting, _) => ("Press Run to train these settings.".into(), lab.expected_time()),
            (Status::Stopped, _) => {
                ("Stopped.".into(), "The figure shows what was measured so far. Press Run to start again.".into())
            }
            (Status::Done, Some(verdict)) => (verdict.headline.clone(), verdict.detail.clone()),
            _ => ("When should momentum stop?".into(), "The figure fills in as the runs train.".into()),
        };
        ui.vertical(|ui| {
            // The figure stays where it is when the text changes.
            ui.set_min_height(74.0);
            let color = if matches!(lab.status, Status::Failed(_)) { ui.visuals().error_fg_color } else { look.ink };
            ui.label(style::strong(headline, 18.0).color(color));
            ui.label(RichText::new(detail).size(13.0).color(look.faint));
        });
    }

    /// What was trained and on what, under the figure.
    fn footnotes(&self, ui: &mut Ui, look: &Look) {
        let Some((results, figure)) = self.lab.results.as_ref().zip(self.lab.figure.as_ref()) else { return };
        let facts = format!(
            "{} Trained on the {}. Data and model: {}.",
            figure.caption, results.device, results.outline.description
        );
        for note in [&facts].into_iter().chain(results.outline.notes.iter().take(4)) {
            ui.label(RichText::new(note).size(12.5).color(look.faint));
        }
    }

    fn figure(&self, ui: &mut Ui, look: &Look, height: f32) {
        let is_outdated = matches!(self.lab.status, Status::Waiting | Status::Failed(_));
        match &self.lab.figure {
            Some(figure) => plot::show(ui, figure, &look.figure, height, is_outdated),
            None => {
                let text = if is_outdated { "The figure will appear here." } else { "Starting…" };
                ui.add_sized([ui.available_width(), height], egui::Label::new(RichText::new(text).color(look.faint)));
            }
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.lab.poll();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (look, is_wide) = (Look::of(ui.ctx().theme()), ui.available_width() >= SIDEBAR_FROM);
        let frame = |fill, across: i8, down: i8| {
            egui::Frame::new().fill(fill).inner_margin(egui::Margin::symmetric(across, down))
        };
        let bar = Panel::top("bar").exact_size(52.0).frame(frame(look.paper, 18, 0));
        let bar = bar.show(ui, |ui| self.top_bar(ui, &look, is_wide)).response.rect;

        if is_wide {
            let sidebar = Panel::left("controls").exact_size(290.0).resizable(false).frame(frame(look.panel, 0, 0));
            sidebar.show(ui, |ui| {
                ScrollArea::vertical()
                    .show(ui, |ui| frame(look.panel, 18, 6).show(ui, |ui| controls::show(ui, &mut self.lab, &look)))
            });
            let notes =
                Panel::bottom("notes").resizable(false).show_separator_line(false).frame(frame(look.paper, 28, 12));
            notes.show(ui, |ui| self.footnotes(ui, &look));
        }
        CentralPanel::default().frame(frame(look.paper, if is_wide { 28 } else { 14 }, 16)).show(ui, |ui| {
            if is_wide {
                self.headline(ui, &look);
                return self.figure(ui, &look, ui.available_height());
            }
            ScrollArea::vertical().show(ui, |ui| {
                self.headline(ui, &look);
                self.figure(ui, &look, 600.0);
                ui.label(RichText::new(self.lab.status_line()).color(look.faint));
                self.footnotes(ui, &look);
                controls::show(ui, &mut self.lab, &look);
            });
        });

        if self.lab.status == Status::Running {
            let end = bar.left() + bar.width() * self.lab.progress() as f32;
            ui.painter().hline(bar.left()..=end, bar.bottom() - 1.5, (3.0, look.accent));
        }
        // A slider reruns the sweep once it is let go.
        if !ui.input(|input| input.pointer.any_down()) && self.lab.settle() {
            ui.ctx().request_repaint();
        }
    }
}
