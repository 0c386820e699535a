//! The frame of the dialogs.

use egui::{Frame, Modal, ScrollArea, TextEdit, Ui};

use super::keyboard::keep_focus_in_view;
use super::style::strong;
use super::widgets::{heading, problem};
use crate::app::{App, Exporter};

type Part = fn(&mut Ui, &mut App);

/// Returns whether it stays open. `contents` scroll, and `footer` stays in view.
pub fn dialog(ui: &Ui, title: &str, width: f32, app: &mut App, contents: Part, footer: Part) -> bool {
    let (screen, id) = (ui.ctx().content_rect().size(), egui::Id::unique("dialog").with(title));
    let dialog = Modal::new(id).frame(Frame::popup(ui.style()).inner_margin(18).corner_radius(8));
    // Hung from the top, so that its tabs stay put when its height changes.
    let area = Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, (0.05 * screen.y).round()]);
    let dialog = dialog.area(area).show(ui.ctx(), |ui| {
        ui.set_width((screen.x - 60.0).clamp(40.0, width));
        ui.horizontal(|ui| {
            ui.label(strong(title, 18.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.button("Close").clicked().then(|| ui.close())
            });
        });
        let height = (screen.y - 170.0).max(40.0);
        let area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
        area.show(ui, |ui| keep_focus_in_view(ui, |ui| contents(ui, app)));
        ui.add_space(4.0);
        footer(ui, app);
    });
    !dialog.should_close()
}

/// Says how the last saving went.
pub fn outcome(ui: &mut Ui, app: &mut App) {
    match &app.exporter.outcome {
        Some(Err(error)) => problem(ui, error.to_string()),
        Some(Ok(words)) => drop(ui.add(egui::Label::new(strong(words, 13.0)).selectable(true))),
        None => ui.add_space(20.0),
    }
}

/// Asks where to save, where there is a choice.
pub fn folder(ui: &mut Ui, exporter: &mut Exporter) {
    if exporter.platform.has_folders() {
        heading(ui, "Into the folder");
        let edit = TextEdit::singleline(&mut exporter.folder).desired_width(f32::INFINITY).margin(egui::vec2(8.0, 5.0));
        let field = ui.add(edit).on_hover_text("No file is ever overwritten.");
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Folder"));
    }
}
