//! The main controls. Each sets a key of the experiment, as `--set` would.

use std::ops::RangeInclusive;

use egui::{Button, Popup, PopupCloseBehavior, RichText, Slider, SliderClamping, Stroke, Ui};
use toml::Value;

use super::style::{Look, color, strong};
use super::widgets::{Field, captioned, heading, pick, rail, remark};
use super::{rule, samples, schedule, settings};
use crate::app::App;
pub use crate::app::offers::set;
use crate::app::offers::{
    SOURCES, USUAL_MOMENTA, choose_network, choose_source, has_own_data, model_name, networks, number_and_unit,
    round_numbers, slider_range, source_name,
};
use crate::experiment::{Experiment, Key, Method, Settings, as_number, plain, typed};
use crate::figure::momentum_color;

pub fn show(ui: &mut Ui, app: &mut App) {
    let controls = |ui: &mut Ui, app: &mut App, names: &[&str]| {
        names.iter().for_each(|name| control(ui, app, Key::named(name).expect("a known key"), true));
    };
    controls(ui, app, &["momentum", "momentum_steps", "momentum_shape", "method"]);
    rule::show(ui, &selected(app));
    heading(ui, "Training");
    controls(ui, app, &["step_size", "steps", "batch_size", "seeds"]);
    heading(ui, "Data");
    controls(ui, app, &["source", "train_size", "label_noise"]);
    heading(ui, "Model");
    controls(ui, app, &["hidden"]);
    ui.add_space(6.0);
    settings::show(ui, app);
    ui.add_space(8.0);
}

/// The best control that there is for a key. With `adds_lines`, picking a μ adds it to the others.
pub fn control(ui: &mut Ui, app: &mut App, key: &'static Key, adds_lines: bool) {
    // Each has its own ids, so that the focus stays put when another changes its shape.
    match (key.name, slider_range(&app.lab, key)) {
        (_, Some(range)) => slider(ui, &mut app.lab.experiment, key, range),
        (name, None) => {
            ui.push_id(name, |ui| match name {
                "momentum" => momenta(ui, &mut app.lab.experiment, adds_lines),
                "momentum_steps" => schedule::editor(ui, app),
                "momentum_shape" => schedule::shapes(ui, app),
                "method" => control_switch(ui, &mut app.lab.experiment),
                "source" => source(ui, app),
                "hidden" | "kind" => model(ui, &mut app.lab.experiment),
                _ => settings::row(ui, app, key),
            });
        }
    }
}

/// The settings of the selected grid point, as the controls have them.
pub fn selected(app: &App) -> Settings {
    let experiment = &app.lab.experiment;
    experiment.only_run(app.viewer.point(experiment)).as_ref().unwrap_or(experiment).settings().clone()
}

fn momenta(ui: &mut Ui, experiment: &mut Experiment, adds_lines: bool) {
    const MOST_CHIPS: usize = 12;
    let (look, swept) = (Look::here(ui), experiment.swept("momentum"));
    let adds_lines = adds_lines || swept.is_some();
    let mut chosen: Vec<f64> =
        swept.map_or(vec![experiment.settings().momentum], |all| all.iter().filter_map(as_number).collect());
    let mut offered = [if adds_lines { &[][..] } else { &USUAL_MOMENTA }, &chosen].concat();
    offered.sort_by(f64::total_cmp);
    offered.dedup();
    let chip = |ui: &mut Ui, momentum: f64| {
        let (ink, text) = (color(look.figure.line(momentum_color(momentum))), plain(&momentum.into()));
        let button = match chosen.contains(&momentum) {
            true => Button::new(strong(text, 14.0).color(ink))
                .selected(true)
                .fill(look.paper.lerp_to_gamma(ink, 0.12))
                .stroke(Stroke::new(1.0, ink)),
            false => Button::new(RichText::new(text).color(look.faint)),
        };
        ui.add(
            button.min_size([if adds_lines { 48.0 } else { 36.0 }, 28.0].into()).wrap_mode(egui::TextWrapMode::Extend),
        )
    };

    ui.add_space(10.0);
    ui.label(strong("MOMENTUM μ", 12.0).color(look.faint));
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        for momentum in offered.iter().take(MOST_CHIPS) {
            let help = if adds_lines { "Removes this line." } else { "Trains with this momentum." };
            clicked = clicked.or(chip(ui, *momentum).on_hover_text(help).clicked().then_some(*momentum));
        }
        if offered.len() > MOST_CHIPS {
            remark(ui, format!("{} more", offered.len() - MOST_CHIPS));
        }
        if !adds_lines {
            return;
        }
        let plus = ui.add(Button::new("+").min_size([30.0, 28.0].into())).on_hover_text("Adds a line.");
        plus.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Add a momentum"));
        let popup = Popup::from_toggle_button_response(&plus).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        popup.accessible_name("Momenta").width(200.0).show(|ui| {
            ui.set_max_width(200.0);
            ui.horizontal_wrapped(|ui| {
                for momentum in USUAL_MOMENTA.into_iter().filter(|momentum| !chosen.contains(momentum)) {
                    clicked = clicked.or(chip(ui, momentum).clicked().then_some(momentum));
                }
            });
            Field { hint: "Another, from 0 to 1", ..Field::new("Another momentum", String::new()) }.show(ui, |text| {
                let mut trial = Experiment::default();
                trial.set("train.momentum", typed(text))?;
                clicked = Some(trial.settings().momentum).filter(|momentum| !chosen.contains(momentum));
                Ok(())
            });
            clicked.iter().for_each(|_| ui.close());
        });
    });
    let Some(clicked) = clicked else { return };
    if !adds_lines {
        return set(experiment, "train.momentum", clicked);
    }
    if !chosen.contains(&clicked) {
        chosen.insert(chosen.partition_point(|momentum| *momentum < clicked), clicked);
    } else if chosen.iter().any(|momentum| *momentum != clicked) {
        chosen.retain(|momentum| *momentum != clicked);
    } else {
        return;
    }
    set(experiment, "sweep.momentum", chosen);
}

fn control_switch(ui: &mut Ui, experiment: &mut Experiment) {
    let mut compares = experiment.swept("method").is_some();
    let help = "Adds a dashed line for plain SGD whose step is α / (1 − μ) for as long as momentum would be on.";
    if ui.checkbox(&mut compares, "Compare with a plain step drop").on_hover_text(help).changed() {
        match compares {
            true => set(experiment, "sweep.method", Method::ALL.iter().map(|method| method.word()).collect::<Vec<_>>()),
            false => set(experiment, "train.method", Method::Sgdem.word()),
        }
    }
}

/// A range that starts above 0 is logarithmic.
fn slider(ui: &mut Ui, experiment: &mut Experiment, key: &'static Key, range: RangeInclusive<f64>) {
    let (words, symbol) = key.title();
    let value = key.get(experiment.settings());
    let shown = match experiment.swept(key.name) {
        Some(values) => format!("{} value{}", values.len(), if values.len() == 1 { "" } else { "s" }),
        None => value.as_ref().map_or("all".into(), plain),
    };
    ui.push_id(key.name, |ui| {
        let name = symbol.map_or(words.clone(), |symbol| format!("{words} {symbol}"));
        let caption =
            captioned(ui, &name, key.help, |ui| drop(ui.add(egui::Label::new(strong(shown, 14.0)).truncate())));
        if experiment.swept(key.name).is_some() {
            return;
        }
        let with_unit = value.as_ref().and_then(number_and_unit);
        let (is_whole, range) = (!matches!(value, Some(Value::Float(_))), with_unit.map_or(range, |_| 1.0..=100.0));
        let (&low, &high) = (range.start(), range.end());
        let before = with_unit.map(|own| own.0).or(value.as_ref().and_then(as_number)).unwrap_or(high);
        let mut number = before;
        let slider = Slider::new(&mut number, range).logarithmic(low > 0.0).clamping(SliderClamping::Edits);
        ui.add_space(-6.0);
        let response = rail(ui, if is_whole { slider.integer() } else { slider }).labelled_by(caption);
        // One press of a key would otherwise move it by one pixel.
        number = match super::keyboard::arrows(ui, &response) {
            [0, 0] if !response.changed() => return,
            [0, 0] => number,
            [right, up] if low > 0.0 => next_round(before, right + up, is_whole),
            [right, up] => before + (right + up) as f64 * (high - low) / 10.0,
        };
        let rounded = format!("{number:.2e}").parse().ok().filter(|_| number != high).unwrap_or(number);
        let number = rounded.clamp(low.min(before), high.max(before));
        set(
            experiment,
            &key.to_string(),
            with_unit.map_or(number.into(), |(_, unit)| Value::from(format!("{number}{unit}"))),
        );
    });
}

/// The next of 1, 1.5, 2, 3, 5, 7, 10… in a direction.
fn next_round(number: f64, direction: isize, is_whole: bool) -> f64 {
    let mut all = round_numbers(is_whole);
    let next = if direction > 0 {
        all.find(|round| *round > number * 1.001)
    } else {
        all.rfind(|round| *round < number * 0.999)
    };
    next.unwrap_or(number)
}

fn source(ui: &mut Ui, app: &mut App) {
    let experiment = &mut app.lab.experiment;
    let current = source_name(experiment);
    let offered = SOURCES.iter();
    if let Some(name) = pick(ui, "Data set", &current, offered.map(|source| (source.1.to_owned(), source.0))) {
        choose_source(experiment, name);
    }
    own_data(ui, app);
    app.lab.preview.iter().for_each(|preview| samples::show(ui, &preview.samples));
}

/// Opens the dialog on the user's data, or for some.
pub fn own_data(ui: &mut Ui, app: &mut App) {
    let own = Some(&app.lab.experiment).filter(|experiment| has_own_data(experiment));
    let button = Button::new(RichText::new("Your data…").size(13.0));
    if ui.add(button).on_hover_text("Or drop a file anywhere on the window.").clicked() {
        app.intake.open(own, &app.lab.place);
    }
}

fn model(ui: &mut Ui, experiment: &mut Experiment) {
    let choices = networks(experiment);
    pick(ui, "Model", &model_name(experiment), choices)
        .into_iter()
        .for_each(|network| choose_network(experiment, network));
}
