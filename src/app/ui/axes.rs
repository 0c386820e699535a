//! The editor of the `[[figure]]` tables.

use egui::{Frame, Ui};

use super::settings::{chips, toggle};
use super::style::{Look, strong};
use super::widgets::{Field, pick, remark};
use crate::experiment::{Along, Experiment, Key, Log, Metric, PanelKind, PanelSpec, Plotted, plain};
use crate::limits;

const CELL_WIDTH: f32 = 170.0;

pub fn show(ui: &mut Ui, experiment: &mut Experiment, measured: &[Metric]) {
    let before = experiment.panels();
    let (mut panels, open_id) = (before.clone(), ui.scope_id().with("open panel"));
    let mut open = ui.data(|data| data.get_temp(open_id)).unwrap_or(0).min(panels.len() - 1);
    Frame::new().fill(Look::here(ui).panel).corner_radius(6).inner_margin(10).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding = [8.0, 4.0].into();
            for index in 0..panels.len() {
                if super::widgets::chip(ui, &format!("Panel {}", index + 1), index == open).clicked() {
                    open = index;
                }
            }
            if ui.add_enabled(panels.len() < limits::PANELS, egui::Button::new("Add a panel")).clicked() {
                let unused = measured.iter().find(|metric| panels.iter().all(|panel| panel.y != **metric));
                panels.push(PanelSpec {
                    y: (*unused.unwrap_or(&Metric::Gap)).into(),
                    title: None,
                    ..panels[open].clone()
                });
                open = panels.len() - 1;
            }
            if ui.add_enabled(panels.len() > 1, egui::Button::new("Remove it")).clicked() {
                panels.remove(open);
                open = open.min(panels.len() - 1);
            }
        });
        edit(ui, &mut panels[open], experiment, measured);
    });
    ui.data_mut(|data| data.insert_temp(open_id, open));
    if panels != before {
        experiment.figure = panels;
    }
}

fn edit(ui: &mut Ui, panel: &mut PanelSpec, experiment: &Experiment, measured: &[Metric]) {
    let swept = || experiment.sweep().iter().map(|axis| axis.key);
    let x_name = |x: Option<Along>| match x {
        None => "Automatic".into(),
        Some(Along::Key(key)) => key.title().0,
        Some(Along::Step) => "Step".into(),
        Some(Along::Epoch) => "Epoch".into(),
    };
    let log_name = |log: Option<Log>| {
        log.map_or("Automatic", |log| [["None", "y"], ["x", "x and y"]][usize::from(log.x)][usize::from(log.y)])
    };
    let kind_name = |kind: PanelKind| ["Lines", "Heat map", "With its bounds"][kind as usize];
    type Cell<'a> = (String, Box<dyn FnMut(&mut Ui, &str, &mut PanelSpec) + 'a>);
    let mut cells: Vec<Cell> = vec![
        (
            "Metric".into(),
            Box::new(|ui, name, panel| {
                let has_choice = experiment.swept("momentum_steps").is_some_and(|values| values.len() > 1);
                let metrics = measured.iter().map(|metric| Plotted::from(*metric));
                let all = metrics.chain(has_choice.then_some(Plotted::BestMomentumSteps));
                if let Some(y) = pick(ui, name, panel.y.title().0, all.map(|y| (y.title().0.to_owned(), y))) {
                    panel.y = y;
                    panel.suit_to_y();
                }
            }),
        ),
        (
            "Against".into(),
            Box::new(|ui, name, panel| {
                let is_of_best_steps = panel.y == Plotted::BestMomentumSteps;
                let all = swept().map(Along::Key).chain([Along::Step, Along::Epoch]);
                let all = all.filter(|x| !is_of_best_steps || x.suits_best_momentum_steps());
                let all = [None].into_iter().chain(all.map(Some));
                panel.x = pick(ui, name, &x_name(panel.x), all.map(|x| (x_name(x), x))).unwrap_or(panel.x);
            }),
        ),
        (
            "Logarithmic axes".into(),
            Box::new(|ui, name, panel| {
                let all = [(false, false), (true, false), (false, true), (true, true)].map(|(x, y)| Some(Log { x, y }));
                let all = [None].into_iter().chain(all).map(|log| (log_name(log).to_owned(), log));
                panel.log = pick(ui, name, log_name(panel.log), all).unwrap_or(panel.log);
            }),
        ),
        (
            "Drawn as".into(),
            Box::new(|ui, name, panel| {
                let all = PanelKind::ALL.iter().map(|kind| (kind_name(*kind).to_owned(), *kind));
                let all = all.filter(|(_, kind)| *kind != PanelKind::Bounds || panel.y != Plotted::BestMomentumSteps);
                panel.kind = pick(ui, name, kind_name(panel.kind), all).unwrap_or(panel.kind);
            }),
        ),
        (
            "Panel title".into(),
            Box::new(|ui, name, panel| {
                Field { hint: panel.y.title().0, ..Field::new(name, panel.title.clone().unwrap_or_default()) }.show(
                    ui,
                    |text| {
                        panel.title = Some(text.to_owned()).filter(|text| !text.is_empty());
                        Ok(())
                    },
                );
            }),
        ),
    ];
    for axis in experiment.sweep().iter().filter(|axis| axis.values.len() > 1) {
        cells.push((
            format!("Only {}", axis.key.title().0.to_lowercase()),
            Box::new(|ui, name, panel| {
                let own =
                    panel.only.iter().find(|(key, _)| *key == axis.key).map_or("All".into(), |(_, value)| plain(value));
                let values = axis.values.iter().take(200).map(|value| (plain(value), Some(value.clone())));
                if let Some(kept) = pick(ui, name, &own, [("All".into(), None)].into_iter().chain(values)) {
                    panel.only.retain(|(key, _)| *key != axis.key);
                    panel.only.extend(kept.map(|value| (axis.key, value)));
                }
            }),
        ));
    }
    let across = ((ui.available_width() / CELL_WIDTH) as usize).max(2);
    for row in cells.chunks_mut(across) {
        ui.columns(across, |columns| {
            for ((name, cell), ui) in row.iter_mut().zip(columns) {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.add(egui::Label::new(strong(name.as_str(), 12.0)).truncate());
                cell(ui, name, panel);
            }
        });
    }

    choose_lines(ui, panel, experiment);
}

/// The editor of a panel's `series`.
fn choose_lines(ui: &mut Ui, panel: &mut PanelSpec, experiment: &Experiment) {
    let is_of_best_steps = panel.y == Plotted::BestMomentumSteps;
    let swept = experiment.sweep().iter().map(|axis| axis.key).filter(|key| key.name != "method");
    let mut keys: Vec<&'static Key> = swept.filter(|key| !is_of_best_steps || key.name != "momentum_steps").collect();
    let is_usual_x = |key: &&Key| if is_of_best_steps { key.name != "momentum" } else { key.name == "momentum_steps" };
    let along = panel.x.or(keys.iter().copied().find(is_usual_x).or(keys.first().copied()).map(Along::Key));
    keys.retain(|key| Some(Along::Key(key)) != along);
    if keys.is_empty() {
        return;
    }

    let mut is_automatic = panel.series.is_none();
    let help = "Where there would be many lines, they are spread over panels, or each method is shown at its best.";
    if ui.checkbox(&mut is_automatic, "Choose the lines automatically").on_hover_text(help).changed() {
        panel.series = (!is_automatic).then(|| keys.clone());
    }
    remark(ui, "The keys that get a line for each value. The others get a panel for each.");
    let mut series = panel.series.clone().unwrap_or(keys.clone());
    let is_on = |name: &str| series.iter().any(|key| key.name == name);
    if let Some(key) = chips(ui, keys.iter().map(|key| key.name), is_on).and_then(Key::named) {
        toggle(&mut series, key);
        panel.series = Some(series);
    }
}
