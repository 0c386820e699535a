//! Draws the app: the bar, the side panel and the stage, side by side or in one column.

mod axes;
mod bar;
mod controls;
mod dialog;
mod export;
mod intake;
mod keyboard;
mod lessons;
mod paint;
mod plot;
mod replay;
mod rule;
mod samples;
mod schedule;
mod settings;
mod share;
mod stage;
mod style;
mod summary;
mod table;
mod theory;
mod widgets;

use egui::{CentralPanel, Color32, Frame, Margin, Panel, ScrollArea, Ui};

use self::style::Look;
pub(super) use self::style::install;
use super::{App, Page};

/// Below this width, everything goes in one column.
const SIDE_PANEL_FROM: f32 = 800.0;

fn frame(fill: Color32, across: i8, down: i8) -> Frame {
    Frame::new().fill(fill).inner_margin(Margin::symmetric(across, down))
}

/// A column that scrolls, and follows the keyboard's focus. `contents` is told the height in view.
fn column(ui: &mut Ui, name: &str, [across, down]: [i8; 2], contents: impl FnOnce(&mut Ui, f32)) {
    let height = ui.available_height() - 2.0 * f32::from(down) - 1.0;
    ScrollArea::vertical().id_salt(name).auto_shrink(false).show(ui, |ui| {
        frame(Color32::TRANSPARENT, across, down).show(ui, |ui| {
            ui.set_width(ui.available_width());
            keyboard::keep_focus_in_view(ui, |ui| contents(ui, height));
        });
    });
}

pub(super) fn show(app: &mut App, ui: &mut Ui) {
    let (look, width) = (Look::here(ui), ui.available_width());
    // Share shows the link of the settings that it was opened on.
    let toggles_run = !app.share.is_open && !app.intake.is_open && keyboard::shortcuts(ui.ctx(), app);
    // The side panel shows the selection, and may change it.
    app.viewer.refresh(&app.lab);
    if app.lab.experiment.lesson.is_none() && app.page != Page::Lessons {
        app.page = Page::Sweep;
    }
    let is_wide = width >= SIDE_PANEL_FROM;
    let bar = Panel::top("bar").exact_size(if is_wide { 52.0 } else { 90.0 }).resizable(false);
    let bar = bar.frame(frame(look.paper, if is_wide { 18 } else { 12 }, 0));
    let bar = bar.show(ui, |ui| bar::show(ui, app, is_wide)).response.rect;

    let (is_lesson, question) = (app.page == Page::Lesson, app.question());
    let has_stage = app.page != Page::Lessons && question.is_none();
    if is_wide && has_stage {
        let size = if is_lesson { (0.3 * width).clamp(300.0, 400.0) } else { 290.0 };
        Panel::left("side").exact_size(size).resizable(false).frame(frame(look.panel, 0, 0)).show(ui, |ui| {
            match is_lesson {
                true => column(ui, "lesson", [18, 14], |ui, _| {
                    lessons::introduction(ui, app);
                    lessons::conclusion(ui, app);
                }),
                false => column(ui, "controls", [18, 6], |ui, _| controls::show(ui, app)),
            }
        });
    }
    app.viewer.refresh(&app.lab);
    CentralPanel::default().frame(frame(look.paper, 0, 0)).show(ui, |ui| {
        let name = if has_stage { "stage" } else { "lessons" };
        column(ui, name, [if is_wide { 26 } else { 14 }, 14], |ui, height| match (has_stage, is_wide) {
            (false, _) => match &question {
                Some(question) => lessons::ask(ui, app, question),
                None => lessons::list(ui, app),
            },
            (true, true) => stage::show(ui, app, Some(height)),
            (true, false) if is_lesson => {
                lessons::introduction(ui, app);
                ui.separator();
                stage::show(ui, app, None);
                lessons::conclusion(ui, app);
            }
            (true, false) => {
                stage::show(ui, app, None);
                ui.separator();
                controls::show(ui, app);
            }
        });
    });

    if app.lab.is_busy() || app.lab.download.is_some() {
        let end = bar.left() + bar.width() * app.lab.progress() as f32;
        ui.painter().hline(bar.left()..=end, bar.bottom() - 1.5, (3.0, look.accent));
    }
    if toggles_run && !app.awaits_student() {
        if app.lab.is_busy() {
            app.lab.stop()
        } else {
            app.lab.run()
        }
        ui.ctx().request_repaint();
    }
    export::show(ui, app);
    share::show(ui, app);
    intake::show(ui, app);
    keyboard::ring_the_focus(ui, &look);
}
