//! "More settings": every key of the experiment file with its help, and how the app itself works.

use egui::{CollapsingHeader, RichText, ThemePreference, Ui};
use toml::Value;

use super::controls::{selected, set};
use super::style::Look;
use super::widgets::{Field, captioned, chip, pick, remark};
use crate::app::App;
use crate::backend::DeviceChoice;
use crate::experiment::{Experiment, KEYS, Key, KeyRole, Lesson, Metric, TABLES, plain, typed};

pub fn show(ui: &mut Ui, app: &mut App) {
    let more = CollapsingHeader::new(RichText::new("More settings").color(Look::here(ui).faint));
    more.show_unindented(ui, |ui| {
        let experiment = &mut app.lab.experiment;
        ui.label("Title");
        Field::new("title", experiment.title.clone()).show(ui, |text| experiment.set("title", text));
        let mut section = |name: &str, contents: &dyn Fn(&mut Ui, &mut App)| {
            CollapsingHeader::new(name).show_unindented(ui, |ui| contents(ui, app));
        };
        for (table, name) in TABLES.into_iter().zip([
            "Data keys",
            "Model keys",
            "Training keys",
            "Seed keys",
            "What to record",
            "Twin keys",
        ]) {
            section(name, &|ui, app| KEYS.iter().filter(|key| key.table == table).for_each(|key| row(ui, app, key)));
        }
        section("Compare methods", &|ui, app| compare(ui, &mut app.lab.experiment));
        section("Write a lesson", &|ui, app| lesson(ui, &mut app.lab.experiment));
        section("Device and theme", &place);
    });
}

/// A key's value or swept values, with its help.
pub fn row(ui: &mut Ui, app: &mut App, key: &'static Key) {
    let (swept, sweep_key) = (app.lab.experiment.swept(key.name).map(<[Value]>::to_vec), format!("sweep.{}", key.name));
    let own = |app: &App| key.get_as_set(&selected(app));
    let shown = key.get_as_set(app.lab.experiment.settings()).as_ref().map(plain);
    ui.push_id(key.name, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        let (words, symbol) = key.title();
        captioned(ui, &symbol.map_or(words.clone(), |symbol| format!("{words} {symbol}")), &key.to_string(), |ui| {
            let mut is_swept = swept.is_some();
            let Some(switch) =
                key.can_be_swept().then(|| ui.checkbox(&mut is_swept, RichText::new("Sweep").size(12.5)))
            else {
                return;
            };
            ui.ctx().accesskit_node_builder(switch.id, |node| node.set_label(format!("Sweep {}", key.name)));
            let value = switch.changed().then(|| own(app)).flatten();
            // So that ending the sweep comes back to it.
            value.iter().for_each(|value| app.viewer.select_value(key, value.clone()));
            match value {
                Some(value) if !is_swept => set(&mut app.lab.experiment, &key.to_string(), value),
                Some(value) if key.choices.is_empty() => set(&mut app.lab.experiment, &sweep_key, vec![value]),
                Some(_) => set(
                    &mut app.lab.experiment,
                    &sweep_key,
                    key.choices.iter().map(|word| typed(word)).collect::<Vec<_>>(),
                ),
                None => {}
            }
        });
        let experiment = &mut app.lab.experiment;
        match (swept, key.choices) {
            (None, []) => {
                let field = Field::new(key.name, shown.unwrap_or_default());
                field.show(ui, |text| match key.absent_word().filter(|_| text.trim().is_empty()) {
                    Some(absent) => experiment.set(&key.to_string(), absent),
                    None => experiment.set(&key.to_string(), typed(text)),
                });
            }
            (Some(values), []) => {
                let field = Field::new(key.name, values.iter().map(plain).collect::<Vec<_>>().join(", "));
                field.show(ui, |text| experiment.set(&sweep_key, typed(&format!("[{text}]"))));
                remark(ui, "Values to try, with commas between them.");
            }
            (swept, choices) => {
                let is_on = |word: &str| {
                    swept.as_ref().map_or(shown.as_deref() == Some(word), |all| all.contains(&typed(word)))
                };
                let Some(clicked) = chips(ui, choices.iter().copied(), is_on) else {
                    return drop(remark(ui, key.help));
                };
                let kept: Vec<Value> =
                    choices.iter().filter(|word| is_on(word) != (**word == clicked)).map(|word| typed(word)).collect();
                match swept {
                    Some(_) if kept.is_empty() => {}
                    Some(_) => set(experiment, &sweep_key, kept),
                    None => set(experiment, &key.to_string(), typed(clicked)),
                }
            }
        }
        remark(ui, key.help);
    });
    ui.add_space(4.0);
}

/// Returns the word that was clicked.
pub fn chips<'a>(ui: &mut Ui, words: impl Iterator<Item = &'a str>, is_on: impl Fn(&str) -> bool) -> Option<&'a str> {
    let row = ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().button_padding, ui.spacing_mut().item_spacing) = ([8.0, 4.0].into(), [4.0, 4.0].into());
        words.filter(|word| chip(ui, word, is_on(word)).clicked()).last()
    });
    row.inner
}

fn compare(ui: &mut Ui, experiment: &mut Experiment) {
    remark(ui, "What “best” means in the verdict.");
    let metrics = Metric::COMPARED.into_iter().map(Metric::word);
    if let Some(metric) = chips(ui, metrics, |word| word == experiment.compared_metric().word()) {
        set(experiment, "compare.metric", metric);
    }
    let mut compares = experiment.tune.is_some();
    if ui.checkbox(&mut compares, "Tabulate the best of each method").changed() {
        let swept = experiment.sweep().iter().map(|axis| axis.key);
        experiment.tune = compares.then(|| swept.filter(|key| key.role() == KeyRole::Tuning).collect());
    }
    remark(ui, Experiment::TUNE_HELP);
    let Some(mut tuned) = experiment.tune.clone() else { return };
    let swept = experiment.sweep().iter().map(|axis| axis.key.name);
    if let Some(key) = chips(ui, swept, |name| tuned.iter().any(|key| key.name == name)).and_then(Key::named) {
        toggle(&mut tuned, key);
        experiment.tune = Some(tuned);
    }
}

pub fn toggle(keys: &mut Vec<&'static Key>, key: &'static Key) {
    match keys.iter().position(|other| *other == key) {
        Some(place) => drop(keys.remove(place)),
        None => keys.push(key),
    }
}

fn lesson(ui: &mut Ui, experiment: &mut Experiment) {
    for ((name, help), value) in Lesson::KEYS.into_iter().zip(experiment.lesson.clone().unwrap_or_default().values()) {
        let (key, is_list) = (format!("lesson.{name}"), value.is_array());
        let current =
            value.as_array().map_or(plain(&value), |items| items.iter().map(plain).collect::<Vec<_>>().join("\n"));
        ui.label(name[..1].to_uppercase() + &name[1..]);
        let field = Field {
            has_lines: name != "view",
            hint: if is_list { "One on each line" } else { "" },
            ..Field::new(&key, current)
        };
        field.show(ui, |text| match is_list {
            true => {
                experiment.set(&key, text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>())
            }
            false => experiment.set(&key, text.trim()),
        });
        remark(ui, help);
    }
    remark(ui, "Lessons, in the bar, shows it. Share puts it in a link, and Export in a file.");
    if experiment.lesson.is_some() && ui.button("Remove the lesson").clicked() {
        experiment.lesson = None;
    }
}

fn place(ui: &mut Ui, app: &mut App) {
    let place = &mut app.lab.place;
    let name = |choice: &DeviceChoice| match choice {
        DeviceChoice::Auto => "Train on a GPU if there is one".to_owned(),
        DeviceChoice::Gpu => "Train on the GPU".into(),
        DeviceChoice::Cpu => "Train on the CPU".into(),
        DeviceChoice::Entry(entry) => format!("Train on {entry}"),
    };
    let choices = [DeviceChoice::Auto, DeviceChoice::Gpu, DeviceChoice::Cpu].map(|choice| (name(&choice), choice));
    place.device = pick(ui, "Device", &name(&place.device), choices).unwrap_or(place.device.clone());

    let themes = [
        ("The system's theme", ThemePreference::System),
        ("Light", ThemePreference::Light),
        ("Dark", ThemePreference::Dark),
    ];
    let own = ui.ctx().options(|options| options.theme_preference);
    let current = themes.iter().find(|theme| theme.1 == own).map_or("", |theme| theme.0);
    pick(ui, "Theme", current, themes.map(|(name, theme)| (name.to_owned(), theme)))
        .into_iter()
        .for_each(|theme| ui.ctx().set_theme(theme));
    if app.exporter.platform.has_folders() {
        data_folder(ui, app);
    }
}

pub fn data_folder(ui: &mut Ui, app: &mut App) {
    let place = &mut app.lab.place;
    let current = place.library.data_dir.as_ref().map_or(String::new(), |folder| folder.display().to_string());
    Field { hint: "The data folder", ..Field::new("Data folder", current) }.show(ui, |text| {
        place.library.data_dir = std::path::absolute(crate::fetch::typed_path(text)).ok();
        Ok(())
    });
    remark(
        ui,
        "Your own copies of named data sets, each in a folder of its name. They are used in place of a download.",
    );
}
