//! The Export dialog.

use egui::{Button, Ui};

use super::dialog::{dialog, folder, outcome};
use super::widgets::{heading, problem, remark};
use crate::app::{App, Export};

pub fn show(ui: &Ui, app: &mut App) {
    if !app.exporter.is_open {
        return;
    }
    app.exporter.is_open = dialog(ui, "Export", 480.0, app, contents, outcome);
}

fn contents(ui: &mut Ui, app: &mut App) {
    let App { lab, viewer, exporter, .. } = app;
    let (results, is_done) = (lab.results.as_ref(), lab.verdict.is_some());
    let has_verdict = is_done && !lab.hides_verdict;
    let mut wanted = None;
    let mut buttons = |ui: &mut Ui, all: &[(&str, Export, bool)]| {
        ui.horizontal_wrapped(|ui| {
            for (name, export, is_ready) in all {
                let button = ui.add_enabled(*is_ready, Button::new(*name).wrap_mode(egui::TextWrapMode::Extend));
                wanted = wanted.or(button
                    .on_disabled_hover_text("This needs results, or their verdict.")
                    .clicked()
                    .then_some(*export));
            }
        });
    };
    let warning = if results.is_some() && lab.current().is_none() {
        Some("The results on show are of earlier settings. Only the experiment file has the present ones.")
    } else {
        results
            .filter(|_| !is_done)
            .map(|_| "The sweep is not done, so figures and numbers have only what was measured so far.")
    };

    ui.scope(|ui| warning.into_iter().for_each(|warning| problem(ui, warning)));
    folder(ui, exporter);

    heading(ui, "Figure");
    exporter.takes_tree &= !viewer.view.is_of_theory();
    ui.horizontal_wrapped(|ui| {
        ui.radio_value(&mut exporter.takes_tree, false, "The figure");
        ui.add_space(10.0);
        ui.add_enabled_ui(!viewer.view.is_of_theory(), |ui| {
            ui.radio_value(&mut exporter.takes_tree, true, "The learning curves")
        });
    });
    ui.checkbox(&mut exporter.is_bare, "For a paper: no title and no caption");
    let has_figure = results.is_some() && (exporter.takes_tree || !viewer.main.figure.panels.is_empty());
    let pictures = exporter.platform.pictures().iter();
    buttons(
        ui,
        &pictures
            .map(|kind| (["SVG", "PNG", "PDF"][*kind as usize], Export::Picture(*kind), has_figure))
            .collect::<Vec<_>>(),
    );

    heading(ui, "Numbers");
    let tables = [("Runs", Export::Runs), ("Summary", Export::Summary), ("Curves", Export::Curves)];
    let mut all = tables.map(|(name, export)| (name, export, results.is_some())).to_vec();
    all.push(("Comparisons", Export::Comparisons, has_verdict));
    buttons(ui, &all);
    remark(ui, "Each is a CSV file. The zip has them all, and “sgdem open” and “sgdem plot” read it.");
    let mut all = vec![("Results folder, zipped", Export::Folder, has_verdict)];
    all.extend(
        results
            .and_then(|results| results.outline.experiment.tune.as_ref())
            .map(|_| ("Table as LaTeX", Export::Latex, is_done)),
    );
    buttons(ui, &all);

    heading(ui, "To run it again");
    buttons(
        ui,
        &[("Experiment file", Export::Experiment, true), ("PyTorch script", Export::Script, results.is_some())],
    );
    if let Some(results) = results {
        let (outline, run) = (&results.outline, viewer.run(results));
        let name =
            [outline.name(run % outline.points.len(), outline.varied()), format!("seed {}", outline.locate(run).1)];
        remark(
            ui,
            format!(
                "The script repeats the selected run, and holds its data: {}.",
                name.join(", ").trim_start_matches(", ")
            ),
        );
    }
    wanted.into_iter().for_each(|export| exporter.export(export, lab, viewer));
}
