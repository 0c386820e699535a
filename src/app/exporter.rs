//! Saves what the app shows: pictures, tables, the experiment and scripts.

use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::lab::Lab;
use super::platform::{Picture, Platform};
use super::viewer::Viewer;
use super::worker::{Report, Request, Runner, Task};
use crate::digits::hex;
use crate::error::{Error, Result, bad_input};
use crate::experiment::{Experiment, View};
use crate::export::Parcel;
use crate::figure::{Page, When, to_svg};
use crate::results::{Extras, Results, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Export {
    Picture(Picture),
    Runs,
    Summary,
    Comparisons,
    Curves,
    Latex,
    Folder,
    Experiment,
    Script,
}

pub struct Exporter {
    pub is_open: bool,
    pub folder: String,
    /// Whether pictures are of the learning curves, and not of the view.
    pub takes_tree: bool,
    pub is_bare: bool,
    /// How the last export went.
    pub outcome: Option<Result<String>>,
    pub(super) platform: Rc<dyn Platform>,
    /// The name of the file that the worker is writing.
    pending: Option<String>,
    runner: Box<dyn Runner>,
}

impl Exporter {
    pub(super) fn new(platform: Rc<dyn Platform>) -> Self {
        let (is_open, folder, takes_tree, is_bare, outcome, pending) = Default::default();
        Self { is_open, folder, takes_tree, is_bare, outcome, pending, runner: platform.runner(), platform }
    }

    pub fn export(&mut self, export: Export, lab: &Lab, viewer: &Viewer) {
        self.outcome = Some(self.save(export, lab, viewer));
    }

    fn save(&mut self, export: Export, lab: &Lab, viewer: &Viewer) -> Result<String> {
        let shown = lab.results.as_ref().filter(|_| export != Export::Experiment);
        let stem = file_stem(&shown.map_or(&lab.experiment, |results| &results.outline.experiment).title);
        let save = |ending: &str, bytes: &[u8]| self.platform.save(&self.folder, &format!("{stem}{ending}"), bytes);
        let Some(results) = shown else { return save(".toml", lab.experiment.to_toml().as_bytes()) };
        let failure = |error: std::io::Error| Error::Failure(error.to_string());
        let csv = |name: &str, table: Table| {
            let mut bytes = Vec::new();
            table.write_csv(&mut bytes).map_err(failure)?;
            save(&format!("-{name}.csv"), &bytes)
        };
        let lacking = if lab.hides_verdict { "This link hides the verdict." } else { "The sweep is not done." };
        let verdict = lab.verdict.as_ref().filter(|_| !lab.hides_verdict).ok_or_else(|| bad_input!("{lacking}"));
        let outline = &results.outline;
        match export {
            Export::Picture(kind) => {
                let (drawn, part) = if self.takes_tree { (&viewer.tree, "-curves") } else { (&viewer.main, "") };
                let verdict = verdict.ok().filter(|_| viewer.when == When::End);
                let svg = Page { figure: &drawn.figure, outline, verdict, is_bare: self.is_bare }.to_svg();
                self.platform.save_picture(&self.folder, &format!("{stem}{part}.{}", kind.ending()), &svg, kind)
            }
            Export::Runs => csv("runs", results.runs_table()),
            Export::Summary => csv("summary", results.summary_table()),
            Export::Curves => csv("curves", results.curves_table()),
            Export::Comparisons => csv("comparisons", results.comparisons_table(verdict?)),
            Export::Latex => {
                let table = results.tuned_table().ok_or_else(|| bad_input!("The experiment has no [compare]."))?;
                save(".tex", table.to_latex(&outline.experiment.title).as_bytes())
            }
            Export::Folder => {
                let verdict = verdict?;
                save(
                    ".zip",
                    &results
                        .to_zip(&Extras { verdict, svg: &to_svg(results, verdict), command: None })
                        .map_err(failure)?,
                )
            }
            Export::Script | Export::Experiment => {
                let (run, experiment) = (viewer.run(results), outline.experiment.clone());
                self.runner.start(Request { experiment, task: Task::Script { run }, place: lab.place.clone() });
                self.pending = Some(format!("{stem}-run-{run}.py"));
                Ok("Writing the script…".into())
            }
        }
    }

    /// Saves the figure for print, under the name that snippets give it.
    pub fn save_poster(&mut self, lab: &Lab, viewer: &Viewer) {
        let Some(Results { outline, .. }) = &lab.results else { return };
        let svg = Page { figure: &viewer.main.figure, outline, verdict: None, is_bare: false }.to_svg();
        self.outcome = Some(self.platform.save_picture(
            &self.folder,
            &poster_name(&lab.experiment, viewer.view),
            &svg,
            Picture::Png,
        ));
    }

    /// Has a worker write the single-file page.
    pub fn save_page(&mut self, parcel: Result<Parcel>, site: &str, lab: &Lab) {
        let request = |parcel: Parcel| {
            let task = Task::Page { template: self.platform.page_template(site)?, parcel: Box::new(parcel) };
            self.runner.start(Request { experiment: lab.experiment.clone(), task, place: lab.place.clone() });
            self.pending = Some(format!("{}.html", file_stem(&lab.experiment.title)));
            Ok("Writing the page…".into())
        };
        self.outcome = Some(parcel.and_then(request));
    }

    pub fn poll(&mut self) {
        for message in
            self.runner.take_messages().into_iter().filter(|message| !matches!(message, Ok(Report::Downloading(_))))
        {
            self.outcome = match (message, self.pending.take()) {
                (Ok(Report::Text(text)), Some(name)) => Some(self.platform.save(&self.folder, &name, text.as_bytes())),
                (message, _) => message.err().map(Err),
            };
        }
    }
}

/// In letters that every host takes as they are. Another figure gets another name, since no file is overwritten.
pub(super) fn poster_name(experiment: &Experiment, view: View) -> String {
    let stem = file_stem(&experiment.title.replace(|letter: char| !letter.is_ascii(), ""));
    format!("{stem}-{}.png", hex(&Sha256::digest(experiment.to_toml() + view.word())[..3]))
}

/// The words of a title, joined so that any system takes them as a file's name.
fn file_stem(title: &str) -> String {
    let title: String = title.to_lowercase().chars().take(50).collect();
    let words: Vec<&str> =
        title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "sgdem".into() } else { words.join("-") }
}
