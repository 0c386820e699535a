//! The dialog for the user's own data, and the drop that opens it.

use egui::{Align2, Checkbox, FontId, Grid, LayerId, Order, RichText, ScrollArea, Ui};

use super::dialog::dialog;
use super::samples;
use super::style::{Look, strong};
use super::widgets::{Field, heading, main_button, pick, problem, remark};
use crate::app::{App, Intake, words};
use crate::data::Role;
use crate::experiment::{Key, plain, typed};

/// Of a wide table, the first and the last so many columns are listed.
const COLUMNS_AT_EACH_END: usize = 20;

pub fn show(ui: &mut Ui, app: &mut App) {
    let (dropped, is_hovered) = ui.input(|input| {
        let paths = input.raw.dropped_files.iter().map(|file| file.path().to_string_lossy().into_owned());
        (paths.collect::<Vec<_>>(), !input.raw.hovered_files.is_empty())
    });
    if !dropped.is_empty() {
        app.receive(&dropped);
    }
    if app.intake.is_open && !dialog(ui, "Your data", 720.0, app, contents, footer) {
        app.intake.close();
    }
    if is_hovered {
        let (look, screen) = (Look::here(ui), ui.ctx().content_rect());
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Tooltip, egui::Id::unique("drop")));
        painter.rect_filled(screen, 0.0, look.paper.gamma_multiply(0.9));
        painter.text(
            screen.center(),
            Align2::CENTER_CENTER,
            "Drop it to see how it reads",
            FontId::proportional(22.0),
            look.accent,
        );
    }
}

fn contents(ui: &mut Ui, app: &mut App) {
    let (state, details) = words::intake(app);
    ui.horizontal_wrapped(|ui| {
        for (words, is_folder) in [("Choose a file", false), ("Choose a folder", true)] {
            if ui.button(words).clicked() {
                app.exporter.platform.pick(is_folder);
            }
        }
    });
    if app.exporter.platform.has_folders() {
        let own = app.intake.draft.as_ref().and_then(|draft| draft.settings().source.clone());
        let field = Field {
            hint: "Or type a path or a web address",
            ..Field::new("Path of the data", own.unwrap_or_default())
        };
        field.show(ui, |text| {
            (!text.trim().is_empty()).then(|| app.receive(&[crate::fetch::typed_path(text)]));
            Ok(())
        });
    }
    ui.add_space(6.0);
    ui.add(egui::Label::new(strong(state, 15.0)).wrap());
    let intake = &mut app.intake;
    ui.scope(|ui| {
        if let Some(look) = &intake.look {
            look.problem
                .iter()
                .filter(|_| !intake.is_reading)
                .for_each(|error| problem(ui, words::sentence(&error.to_string())));
            samples::show(ui, &look.samples);
        }
        details.into_iter().for_each(|line| drop(remark(ui, line)));
    });
    if !intake.columns().is_empty() {
        ui.push_id("columns", |ui| columns(ui, intake));
    }
    for key in intake.keys_in_doubt() {
        ui.push_id(key.name, |ui| setting(ui, intake, key));
    }
}

fn footer(ui: &mut Ui, app: &mut App) {
    if app.intake.draft.is_none() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        if ui.add_enabled(app.intake.is_ready(), main_button("Train")).clicked() {
            app.train_on_intake();
        }
        ui.checkbox(&mut app.intake.suits_size, Intake::SUITS_SIZE)
            .on_hover_text("Otherwise the present settings stay.");
    });
}

fn columns(ui: &mut Ui, intake: &mut Intake) {
    heading(ui, "Label");
    let all = intake.columns();
    let current = all
        .iter()
        .find(|column| column.role == Role::Label)
        .map_or("Choose a column".into(), |column| column.name.plain());
    let label = pick(
        ui,
        "Label column",
        &current,
        intake.label_choices().into_iter().map(|place| (all[place].name.plain(), place)),
    );

    heading(ui, "Columns");
    let (mut toggled, faint) = (None, Look::here(ui).faint);
    let hidden = COLUMNS_AT_EACH_END..all.len().saturating_sub(COLUMNS_AT_EACH_END);
    ScrollArea::horizontal().show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        Grid::new("columns").spacing([16.0, 3.0]).show(ui, |ui| {
            for (place, column) in all.iter().enumerate().filter(|(place, _)| !hidden.contains(place)) {
                let (mut is_used, name) =
                    (matches!(column.role, Role::Feature | Role::Label), RichText::new(column.name.plain()).size(13.0));
                if ui.add_enabled(column.role != Role::Label, Checkbox::new(&mut is_used, name)).changed() {
                    toggled = Some((place, is_used));
                }
                let holds = if column.role == Role::Label {
                    strong(column.summary(), 13.0)
                } else {
                    RichText::new(column.summary()).size(13.0)
                };
                ui.label(holds);
                ui.label(RichText::new(column.first_cells.join("  ·  ")).size(12.5).color(faint));
                ui.end_row();
                if place + 1 == hidden.start && !hidden.is_empty() {
                    ui.label(RichText::new(format!("{} more", hidden.len())).size(12.5).color(faint));
                    ui.end_row();
                }
            }
        });
    });
    label.into_iter().for_each(|place| intake.choose_label(place));
    toggled.into_iter().for_each(|(place, is_used)| intake.set_used(place, is_used));
}

fn setting(ui: &mut Ui, intake: &mut Intake, key: &Key) {
    heading(ui, &key.title().0);
    let current = intake.draft.as_ref().and_then(|draft| key.get_as_set(draft.settings()));
    let current = current.as_ref().map(plain).unwrap_or_default();
    if key.choices.is_empty() {
        Field::new(key.name, current).show(ui, |text| intake.correct(key.name, typed(text)));
    } else if let Some(word) = super::settings::chips(ui, key.choices.iter().copied(), |word| word == current) {
        intake.correct(key.name, word).expect("it is one of its choices");
    }
    remark(ui, key.help);
}
