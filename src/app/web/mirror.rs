//! Keeps the document and its address in step with the app, for screen readers, host pages and the reload button.

use super::host::Host;
use super::json;
use crate::app::{App, Status, words};
use crate::backend::DeviceKind;
use crate::link::Link;
use crate::results::Results;

/// A table is written seed by seed, but a larger one only when the sweep ends.
const MOST_LIVE_ROWS: usize = 200;

/// What the page has been told.
pub(super) struct Mirror {
    state: Option<(&'static str, Option<&'static str>, String)>,
    /// The version of the results in the table, and how many seeds had finished.
    table: Option<(u64, usize)>,
    link: Link,
    site: String,
}

impl Mirror {
    /// The address stays as it was typed until something changes.
    pub fn new(app: &App) -> Self {
        Self { state: None, table: None, link: own_link(app), site: app.share.site.clone() }
    }

    pub fn update(&mut self, app: &App, host: &Host) {
        let (lab, results) = (&app.lab, app.lab.current());
        let is_small = |results: &&Results| {
            results.outline.points.len() <= MOST_LIVE_ROWS && results.outline.runs() <= 25 * MOST_LIVE_ROWS
        };
        let listed = results.filter(|results| (!lab.is_busy() || is_small(results)) && !app.awaits_student());
        let table = listed.map(|results| (lab.version, if lab.is_busy() { whole_seeds(results) } else { usize::MAX }));
        if std::mem::replace(&mut self.table, table) != table {
            let table = listed.map(|results| results.summary_table());
            host.show_results(&json(
                &table.map_or(Vec::new(), |table| [table.header].into_iter().chain(table.rows).collect()),
            ));
        }

        let (state, mut text) = match (&lab.status, app.question()) {
            (Status::Failed(error), _) => ("error", error.to_string()),
            (_, Some(question)) if !lab.is_busy() => ("ready", question.text),
            (Status::Waiting | Status::Stopped, _) => {
                ("ready", format!("{} {}", words::headline(app).0, lab.status_line()))
            }
            (Status::Running, _) => ("running", "Training.".into()),
            (Status::Paused, _) => ("running", "Paused.".into()),
            (Status::Done, _) => ("done", lab.verdict.as_ref().map(ToString::to_string).unwrap_or_default()),
        };
        text.extend(lab.mishap().map(|note| format!("\n{note}")));
        text.extend(app.intake.is_open.then(|| format!("\n{}", words::intake(app).0)));
        let device = results.map(|results| if results.device.kind == DeviceKind::Cpu { "cpu" } else { "gpu" });
        if self.state.replace((state, device, text.clone())) != self.state {
            host.show_state(state, device, &text);
        }

        if std::mem::replace(&mut self.link, own_link(app)) != self.link {
            app.link().write("").into_iter().for_each(|written| host.show_fragment(&written.fragment));
        }
        if std::mem::replace(&mut self.site, app.share.site.clone()) != self.site {
            host.remember_site(&self.site);
        }
    }
}

/// Without the origin, which never changes and is slow to compare.
fn own_link(app: &App) -> Link {
    Link { origin: None, ..app.link() }
}

fn whole_seeds(results: &Results) -> usize {
    (0..results.outline.seeds).filter(|seed| results.has_finished(*seed)).count()
}
