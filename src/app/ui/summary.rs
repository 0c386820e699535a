//! The words over the figure: the verdict or what is going on, advice, and where stored or pinned results are from.

use egui::{Frame, RichText, Ui};

use super::settings::data_folder;
use super::style::{Look, strong};
use super::widgets::remark;
use crate::app::share::Part;
use crate::app::words::{self, sentence};
use crate::app::{App, Status};
use crate::experiment::{Experiment, KEYS, Key, Metric, PRESETS, plain};
use crate::results::Results;

pub fn headline(ui: &mut Ui, app: &App) {
    let (lab, look, (headline, detail)) = (&app.lab, Look::here(ui), words::headline(app));
    // The figure stays where the last verdict left it.
    let (height_id, is_done) = (ui.scope_id().with("verdict height"), lab.status == Status::Done);
    let shown = ui.vertical(|ui| {
        ui.set_min_height(ui.data(|data| data.get_temp(height_id)).filter(|_| !is_done).unwrap_or(48.0));
        ui.spacing_mut().item_spacing.y = 4.0;
        let color = if matches!(lab.status, Status::Failed(_)) { ui.visuals().error_fg_color } else { look.ink };
        ui.add(egui::Label::new(strong(headline, 17.5).color(color)).selectable(true));
        let unbroken = detail.replace(" ± ", "\u{A0}±\u{A0}");
        ui.add(egui::Label::new(RichText::new(unbroken).size(13.0).color(look.faint)).selectable(true));
    });
    if is_done {
        ui.data_mut(|data| data.insert_temp(height_id, shown.response.rect.height()));
    }
}

fn card(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    Frame::new().fill(Look::here(ui).panel).corner_radius(6).inner_margin(egui::Margin::symmetric(10, 7)).show(
        ui,
        |ui| {
            ui.set_width(ui.available_width());
            contents(ui);
        },
    );
}

/// The finding of each problem, if there are several, and the cautions with their remedies.
fn findings_and_cautions(ui: &mut Ui, app: &mut App) {
    let Some(verdict) = words::shown_verdict(app) else { return };
    let lines = verdict.finding_lines();
    if !lines.is_empty() {
        let title = RichText::new(format!("The {} findings", verdict.findings.len())).size(13.0);
        egui::CollapsingHeader::new(title).id_salt("findings").show(ui, |ui| {
            for line in lines {
                ui.add(egui::Label::new(RichText::new(line).size(13.0)).selectable(true));
            }
        });
    }
    if verdict.cautions.is_empty() {
        return;
    }
    let mut chosen = None;
    card(ui, |ui| {
        let spacing = ui.spacing_mut();
        (spacing.button_padding.y, spacing.interact_size.y, spacing.item_spacing.y) = (2.0, 0.0, 3.0);
        for caution in &verdict.cautions {
            ui.horizontal_wrapped(|ui| {
                ui.label(strong("Caution.", 13.0));
                ui.label(RichText::new(&caution.text).size(13.0));
                if let Some(remedy) = &caution.remedy
                    && ui.button(RichText::new(remedy.label).size(13.0)).on_hover_text(remedy.options()).clicked()
                {
                    chosen = Some(remedy.clone());
                }
            });
        }
    });
    if let Some(Err(error)) = chosen.map(|remedy| app.lab.apply(&remedy)) {
        app.lab.status = Status::Failed(error);
    }
}

pub fn cards(ui: &mut Ui, app: &mut App) {
    findings_and_cautions(ui, app);
    let lab = &app.lab;
    let advice = lab.verdict.iter().filter(|_| lab.status == Status::Done).flat_map(|verdict| &verdict.advice);
    lab.mishap()
        .into_iter()
        .chain(lab.keeper.trouble().as_deref())
        .chain(advice.map(String::as_str))
        .for_each(|advice| card(ui, |ui| drop(ui.label(RichText::new(advice).size(13.0)))));
    if let Some((pinned, results)) = app.viewer.pinned().zip(lab.results.as_ref()) {
        card(ui, |ui| drop(ui.label(RichText::new(against_pinned(results, pinned)).size(13.0))));
    }
    if app.options.is_homework {
        card(ui, |ui| homework(ui, app));
    }
    let lab = &app.lab;
    if lab.current().is_some_and(|results| results.stored.is_some()) {
        card(ui, |ui| stored(ui, app));
    } else if app.lacks_data() || (!lab.lacks.is_empty() && !lab.is_busy()) {
        card(ui, |ui| supply(ui, app));
    } else if lab.has_stored && !lab.is_busy() && ui.button("Back to the stored results").clicked() {
        app.lab.return_to_stored();
    }
}

/// The ways to give the app the data that it lacks.
fn supply(ui: &mut Ui, app: &mut App) {
    if app.lab.experiment.has_named_source() && app.exporter.platform.has_folders() {
        return data_folder(ui, app);
    }
    ui.horizontal_wrapped(|ui| {
        super::controls::own_data(ui, app);
        remark(ui, "Drop the data here, or choose it and see how it reads.");
    });
}

fn homework(ui: &mut Ui, app: &mut App) {
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(words::student(app)).size(13.0));
        if ui.add_enabled(app.lab.status == Status::Done, egui::Button::new("Report")).clicked() {
            app.open_share(Some(Part::Report));
        }
    });
}

fn stored(ui: &mut Ui, app: &mut App) {
    let lab = &app.lab;
    let Some((results, origin)) = lab.results.as_ref().and_then(|results| Some((results, words::origin(results)?)))
    else {
        return;
    };
    let outline = &results.outline;
    let own = PRESETS
        .iter()
        .find(|preset| preset.stored().is_some() && preset.text.contains(&format!("{:?}", outline.experiment.title)));
    let twin = own.and_then(|own| PRESETS.iter().find(|preset| preset.name.strip_suffix("-fashion") == Some(own.name)));
    let recompute = format!("Recompute here{}", lab.expected_time().map_or(String::new(), |time| format!(" ({time})")));

    let recompute =
        recompute + &words::download(lab).map_or(String::new(), |download| format!(", and download {download}"));
    let recompute = if lab.is_recomputing && lab.obstacle.is_none() { "Starting…".into() } else { recompute };

    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.label(strong("Stored results.", 13.0));
        ui.add(egui::Label::new(RichText::new(origin).size(13.0)).selectable(true));
    });
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding.y = 3.0;
        if ui.button(RichText::new(recompute).size(13.0)).clicked() {
            app.lab.run();
        }
        if let Some(twin) = twin.filter(|_| ui.button(RichText::new("Try it on bundled data").size(13.0)).clicked()) {
            app.open(twin.experiment());
        }
    });
    if let Some(obstacle) = app.lab.obstacle.clone().filter(|_| app.lab.is_recomputing) {
        super::widgets::problem(ui, format!("They cannot be recomputed here yet. {}", sentence(&obstacle.to_string())));
        if app.lacks_data() {
            supply(ui, app);
        }
    }
}

fn against_pinned(results: &Results, pinned: &Results) -> String {
    let shown = |experiment: &Experiment, key: &Key| match experiment.swept(key.name) {
        Some([only]) => plain(only),
        Some(values) if values.len() > 4 => format!("{} values", values.len()),
        Some(values) => plain(&values.to_vec().into()),
        None => key.get(experiment.settings()).as_ref().map_or(key.absent_word().unwrap_or("none").into(), plain),
    };
    let change = |key: &Key| {
        let [old, new] = [pinned, results].map(|results| shown(&results.outline.experiment, key));
        (old != new).then(|| format!("{} {old} → {new}", key.title().0.to_lowercase()))
    };
    let changes: Vec<String> = KEYS.iter().filter_map(change).collect();
    if changes.is_empty() {
        return "Pinned. Change a setting, and these lines stay behind the new ones, dotted.".into();
    }
    let lowest = |results: &Results| {
        let best = results.ranked(&(0..results.outline.points.len()).collect::<Vec<_>>(), results.chosen_on());
        best.first()
            .and_then(|point| results.estimate(*point, Metric::TestLoss))
            .map_or("none".into(), |loss| loss.to_string())
    };
    let changes = crate::error::some_of(changes);
    // Where a sweep has several problems, its lowest loss would only be that of the easiest.
    let has_one_problem = [pinned, results].iter().all(|own| own.outline.problem_columns().is_empty());
    match results.seconds {
        Some(_) if has_one_problem => format!(
            "Since the pin: {changes}. The best setting's test loss went from {} to {}.",
            lowest(pinned),
            lowest(results)
        ),
        _ => format!("Since the pin: {changes}."),
    }
}

/// What was trained and on what, under the figure.
pub fn footnotes(ui: &mut Ui, app: &App, caption: &str) {
    let Some(results) = &app.lab.results else { return };
    remark(ui, words::footnote(results, caption));
    for note in results.outline.facts.notes.iter().filter(|note| Some(note.as_str()) != app.lab.mishap()).take(6) {
        // Lists of files make some long. The rest shows on hover.
        ui.add(egui::Label::new(RichText::new(note).size(12.5).color(Look::here(ui).faint)).wrap_mode(
            match note.len() {
                ..160 => egui::TextWrapMode::Wrap,
                _ => egui::TextWrapMode::Truncate,
            },
        ));
    }
}
