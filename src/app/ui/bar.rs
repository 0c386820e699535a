//! The bar along the top: the experiment, the pages, and what can be done with the sweep.

use egui::{Align, Button, Layout, RichText, Ui};

use super::style::{Look, strong};
use super::widgets::{heading, list, main_button, tab};
use crate::app::{App, Page, Status};
use crate::experiment::{Experiment, PRESETS, Preset};

pub fn show(ui: &mut Ui, app: &mut App, is_wide: bool) {
    let row = |ui: &mut Ui, height: f32, contents: &mut dyn FnMut(&mut Ui)| {
        ui.allocate_ui_with_layout([ui.available_width(), height].into(), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_height(height);
            contents(ui);
        });
    };
    let from_the_right = Layout::right_to_left(Align::Center);
    if is_wide {
        return row(ui, 52.0, &mut |ui| {
            let width = ui.available_width();
            if width >= 960.0 {
                ui.label(strong("SGDEM", 19.0));
                ui.add_space(10.0);
            }
            menu(ui, app, (0.25 * width).min(340.0).min(width - 600.0));
            ui.add_space(8.0);
            pages(ui, app);
            ui.with_layout(from_the_right, |ui| {
                run_buttons(ui, app);
                share_button(ui, app);
                other_buttons(ui, app);
                ui.add_space(4.0);
                let status = RichText::new(app.lab.status_line()).size(13.0).color(Look::here(ui).faint);
                // Where it does not fit, the stage has it.
                if width >= STATUS_FROM {
                    ui.add(egui::Label::new(status).truncate());
                }
            });
        });
    }
    ui.spacing_mut().item_spacing = [4.0, 0.0].into();
    row(ui, 48.0, &mut |ui| {
        menu(ui, app, ui.available_width() - if app.lab.is_busy() { 224.0 } else { 146.0 });
        ui.with_layout(from_the_right, |ui| {
            run_buttons(ui, app);
            share_button(ui, app);
        });
    });
    row(ui, 36.0, &mut |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        pages(ui, app);
        ui.with_layout(from_the_right, |ui| other_buttons(ui, app));
    });
}

/// The least width of the bar that has room for the status.
pub const STATUS_FROM: f32 = 1060.0;

fn menu(ui: &mut Ui, app: &mut App, width: f32) {
    let current = Some(app.lab.experiment.title.as_str()).filter(|title| !title.is_empty()).unwrap_or("Untitled");
    let is_twin = |preset: &Preset| preset.name.ends_with("-fashion");
    let group = |preset: &Preset| match preset.paper {
        _ if preset.experiment().settings().kind.is_resnet() => "ResNets, which take long",
        "" if is_twin(preset) => "The paper's settings on bundled data",
        "" if preset.name.starts_with("stability") => "Where the bounds say something",
        "" => "To start with",
        _ => "From the paper",
    };
    let mut device = None;
    let entries = |ui: &mut Ui| {
        let (mut picked, mut last_group) = (None::<Experiment>, "");
        let presets: Vec<_> = PRESETS.iter().map(|preset| (preset, preset.experiment())).collect();
        if presets.iter().all(|(_, preset)| *preset != app.first)
            && ui.selectable_label(false, &app.first.title).clicked()
        {
            picked = Some(app.first.clone());
        }
        for (label, place) in app.lab.keeper.labels.iter().zip(0..) {
            (place == 0).then(|| heading(ui, "Long sweeps that were kept"));
            let entry = Button::selectable(false, format!("{:.60}", label.experiment.title));
            let entry = entry.right_text(
                RichText::new(format!("{} of {} runs", label.finished, label.experiment.runs())).size(12.5).weak(),
            );
            if ui.add(entry).clicked() {
                (picked, device) = (Some(label.experiment.clone()), label.device_id.clone());
            }
        }
        for (preset, experiment) in presets.into_iter().filter(|(_, experiment)| experiment.lesson.is_none()) {
            if std::mem::replace(&mut last_group, group(preset)) != last_group {
                heading(ui, last_group);
            }
            let mut entry = Button::selectable(experiment.title == current, &experiment.title);
            if !preset.paper.is_empty() && ui.ctx().content_rect().width() > 600.0 {
                entry = entry.right_text(RichText::new(preset.paper).size(12.5).weak());
            }
            picked = picked.or(ui.add(entry).clicked().then_some(experiment));
        }
        picked
    };
    let picked = ui.allocate_ui([width.max(20.0), 30.0].into(), |ui| list(ui, "Experiment", current, entries)).inner;
    device.iter().for_each(|id| app.lab.prefer_device(id));
    picked.into_iter().for_each(|experiment| app.open(experiment));
}

fn pages(ui: &mut Ui, app: &mut App) {
    if tab(ui, "Sweep", app.page == Page::Sweep).clicked() {
        if std::mem::replace(&mut app.page, Page::Sweep) != Page::Sweep && app.lab.is_held {
            app.lab.release();
        }
    } else if tab(ui, "Lessons", app.page != Page::Sweep).clicked() {
        let returns = app.page == Page::Sweep && app.lab.experiment.lesson.is_some();
        app.page = if returns { Page::Lesson } else { Page::Lessons };
    }
}

fn run_buttons(ui: &mut Ui, app: &mut App) {
    let (may_run, lab) = (!app.awaits_student(), &mut app.lab);
    if ui
        .add_enabled(may_run, main_button(if lab.is_busy() { "Stop" } else { "Run" }))
        .on_hover_text("Ctrl+Enter")
        .clicked()
    {
        if lab.is_busy() { lab.stop() } else { lab.run() }
    }
    // In a scope of its own, so that the other buttons keep their ids, and the focus, when it comes and goes.
    ui.scope(|ui| {
        let is_paused = lab.status == Status::Paused;
        let pause = Button::new(if is_paused { "Resume" } else { "Pause" }).min_size([74.0, 0.0].into());
        if lab.is_busy() && ui.add(pause).clicked() {
            lab.set_paused(!is_paused);
        }
    });
}

fn share_button(ui: &mut Ui, app: &mut App) {
    if ui.button("Share").clicked() {
        app.open_share(None);
    }
}

fn other_buttons(ui: &mut Ui, app: &mut App) {
    if ui.button("Export").clicked() {
        (app.exporter.is_open, app.exporter.outcome) = (true, None);
    }
    for (word, keys, forwards) in [("Redo", "Ctrl+Shift+Z", true), ("Undo", "Ctrl+Z", false)] {
        if ui.add_enabled(app.lab.history.can_step(forwards), Button::new(word)).on_hover_text(keys).clicked() {
            app.lab.step(forwards);
        }
    }
}
