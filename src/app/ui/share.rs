//! The Share dialog.

use egui::{Button, FontId, ScrollArea, TextEdit, Ui};

use super::dialog::{dialog, folder, outcome};
use super::settings::{chips, toggle};
use super::widgets::{Field, heading, main_button, problem, remark, tab};
use crate::app::App;
use crate::app::offers::{MAIN_KEYS, control_name};
use crate::app::share::{Choices, Host, Part};
use crate::experiment::{KEYS, Key};
use crate::link::Layout;
use crate::link::{is_public, page_address};

/// Mail programs and course sites may cut a longer link.
const LONG_LINK: usize = 2000;

pub fn show(ui: &Ui, app: &mut App) {
    if app.share.is_open {
        app.share.is_open = dialog(ui, "Share", 620.0, app, contents, outcome);
    }
}

fn contents(ui: &mut Ui, app: &mut App) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        for (part, name) in
            [(Part::Link, "Link"), (Part::Embed, "Embed"), (Part::File, "Single file"), (Part::Report, "Report")]
        {
            if tab(ui, name, app.share.part == part).clicked() {
                (app.share.part, app.exporter.outcome) = (part, None);
            }
        }
    });
    ui.scope(|ui| site(ui, app));
    ui.push_id(app.share.part as u8, |ui| match app.share.part {
        Part::Link => link(ui, app),
        Part::Embed => embed(ui, app),
        Part::File => single_file(ui, app),
        Part::Report => match app.kept_report() {
            Some(report) => to_copy(ui, "Copy the report", &report, 320.0, app),
            None => drop(remark(
                ui,
                "The report is ready once the sweep is done. It has the link, the prediction and the numbers.",
            )),
        },
    });
}

fn site(ui: &mut Ui, app: &mut App) {
    let share = &mut app.share;
    if !share.is_own_site {
        heading(ui, "Where is the site hosted?");
        let field = Field { hint: "https://example.edu/sgdem/", ..Field::new("Site", share.site.clone()) };
        field.show(ui, |text| {
            share.site = if text.trim().is_empty() { String::new() } else { page_address(text)? };
            Ok(())
        });
    }
    if matches!(share.part, Part::File | Part::Report) {
        return;
    }
    if share.site.is_empty() && share.part == Part::Embed {
        problem(ui, "A snippet needs that address.");
    } else if share.site.is_empty() {
        problem(ui, "Until you say, a link has no site. It then works with “sgdem open”, or after a page's address.");
    } else if !is_public(&share.site) {
        problem(ui, "Only this machine can reach that address. Give the one that students will use.");
    } else if share.site.starts_with("http:") && share.part == Part::Embed {
        problem(ui, "A page under https will refuse to show a site under http.");
    }
}

/// Text that can be selected, for where the clipboard is barred.
fn to_copy(ui: &mut Ui, action: &str, mut text: &str, height: f32, app: &mut App) {
    ui.add_space(4.0);
    if ui.add(main_button(action)).clicked() {
        ui.ctx().copy_text(text.into());
        app.exporter.outcome = Some(Ok("Copied. If nothing pastes, select the text and copy it.".into()));
    }
    ScrollArea::vertical().id_salt(action).max_height(height).min_scrolled_height(height).show(ui, |ui| {
        let edit = TextEdit::multiline(&mut text).font(FontId::proportional(12.5)).desired_rows(2);
        let frame = egui::Frame::new().fill(ui.visuals().faint_bg_color).corner_radius(5).inner_margin(8);
        let field = ui.add(edit.frame(frame).desired_width(f32::INFINITY));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label(action.replace("Copy the", "The")));
    });
}

/// The address, after what must be said about it.
fn address(ui: &mut Ui, app: &mut App, layout: Layout) -> Option<String> {
    let said = ui.scope(|ui| {
        let (address, written) = app.shared_address(layout).inspect_err(|error| problem(ui, error.to_string())).ok()?;
        for (name, path) in &written.to_host {
            let words = match path.ends_with(name) {
                true => format!("Put {path} beside the page."),
                false => format!("Zip {path}, with its labels if they are apart, and put that beside the page as {name}."),
            };
            problem(ui, words + " Or save a single file.");
        }
        if app.shares_absent_data(layout) {
            problem(ui, "A browser does not have this data set, so it can only show stored results: no homework, and no other settings. A single file can hold the data.");
        }
        if address.len() > LONG_LINK {
            remark(ui, "Some programs cut a link this long. You can host the experiment file, and link to it with #experiment=.");
        }
        Some(address)
    });
    said.inner
}

fn homework(ui: &mut Ui, choices: &mut Choices) {
    ui.checkbox(&mut choices.is_homework, "Homework: ask for a name and a prediction")
        .on_hover_text("Each name gets seeds of its own, and a report to hand in.");
    ui.checkbox(&mut choices.hides_verdict, "Hide the verdict and the lesson's answer");
}

fn controls(ui: &mut Ui, choices: &mut Choices) {
    heading(ui, "Controls");
    let all_id = ui.scope_id().with("all keys");
    let mut shows_all = ui.data(|data| data.get_temp(all_id)).unwrap_or(false);
    let is_usual = |key: &&Key| shows_all || MAIN_KEYS.contains(&key.name) || choices.controls.contains(key);
    let mut keys: Vec<&'static Key> = KEYS.iter().filter(is_usual).collect();
    keys.sort_by_key(|key| MAIN_KEYS.iter().position(|name| *name == key.name).unwrap_or(usize::MAX));
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [12.0, 2.0].into();
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for key in keys {
            if ui.checkbox(&mut choices.controls.contains(&key), control_name(key)).on_hover_text(key.help).changed() {
                toggle(&mut choices.controls, key);
            }
        }
        shows_all ^= ui.link(if shows_all { "Fewer keys" } else { "All keys" }).clicked();
    });
    ui.data_mut(|data| data.insert_temp(all_id, shows_all));
    ui.add_space(4.0);
}

fn link(ui: &mut Ui, app: &mut App) {
    ui.add_space(4.0);
    homework(ui, &mut app.share.choices);
    if let Some(address) = address(ui, app, Layout::App) {
        to_copy(ui, "Copy the link", &address, 160.0, app);
    }
}

fn embed(ui: &mut Ui, app: &mut App) {
    let choices = &mut app.share.choices;
    controls(ui, choices);
    homework(ui, choices);
    ui.checkbox(&mut choices.loads_at_once, "Load at once, without a click");

    heading(ui, "Snippet for");
    let clicked = chips(ui, Host::ALL.iter().map(|host| host.name()), |name| name == choices.host.name());
    choices.host = Host::ALL.into_iter().find(|host| Some(host.name()) == clicked).unwrap_or(choices.host);
    remark(ui, choices.host.advice());
    // With no site, a frame would show its own host.
    if let Some(address) = address(ui, app, Layout::Embed).filter(|_| !app.share.site.is_empty()) {
        to_copy(ui, "Copy the snippet", &app.snippet(&address), 110.0, app);
    }

    heading(ui, "Poster");
    let choices = &mut app.share.choices;
    for (name, help, text) in [
        ("Alt text", "Alt text, for print and for those who cannot see the poster", &mut choices.alt),
        (
            "Poster address",
            "To show it until the embed loads, put it beside the app's page, and name it here",
            &mut choices.poster,
        ),
    ] {
        remark(ui, help);
        let field = ui.add(TextEdit::singleline(text).desired_width(f32::INFINITY).margin(egui::vec2(8.0, 5.0)));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label(name));
    }
    folder(ui, &mut app.exporter);
    let has_figure = app.lab.current().is_some() && !app.viewer.main.figure.panels.is_empty();
    let button = ui.add_enabled(has_figure, Button::new("Save the poster"));
    if button.on_disabled_hover_text("This needs results.").clicked() {
        app.exporter.save_poster(&app.lab, &app.viewer);
    }
}

fn single_file(ui: &mut Ui, app: &mut App) {
    ui.add_space(4.0);
    remark(ui, "One HTML file with the app, this experiment and its data. It runs from a disk, with no network.");
    let choices = &mut app.share.choices;
    homework(ui, choices);
    ui.checkbox(&mut choices.file_is_embed, "Show only the figure and some controls");
    ui.scope(|ui| choices.file_is_embed.then(|| controls(ui, choices)));
    ui.scope(|ui| {
        if app.lab.has_stored
            && !app.share.choices.is_homework
            && app.share.choices.file_is_embed
            && app.shares_absent_data(Layout::Embed)
        {
            problem(ui, "The page will have the stored results and not their data, so tick only swept keys.");
        }
    });
    folder(ui, &mut app.exporter);
    if ui.add(main_button("Save the page")).clicked() {
        app.save_single_file();
    }
}
