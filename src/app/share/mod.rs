//! What Share makes of the app's state: a link, snippets for course pages, a single file, and a student's report.

mod report;
mod snippets;

pub use self::report::report;
pub use self::snippets::{Embed, Host};
use super::App;
use super::exporter::poster_name;
use crate::error::Result;
use crate::experiment::Key;
use crate::export::Parcel;
use crate::link::is_public;
use crate::link::{Layout, Link, Options, Written};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    #[default]
    Link,
    Embed,
    File,
    Report,
}

/// The Share dialog.
#[derive(Default)]
pub struct Share {
    pub is_open: bool,
    pub part: Part,
    /// The page that links lead to. It is empty until that is known.
    pub site: String,
    /// Whether that is the page that this app came from, so that there is no need to ask.
    pub is_own_site: bool,
    pub choices: Choices,
    /// The alt text that was last offered. `None` until the dialog has opened on this experiment.
    offered_alt: Option<String>,
    /// Writing a link tries every preset, which is too slow for each frame.
    written: Option<((String, Choices, Layout), Result<Written>)>,
    /// With the site and the version of the results that it is of.
    report: Option<((String, u64), Option<String>)>,
}

/// What the teacher has ticked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub is_homework: bool,
    pub hides_verdict: bool,
    /// Of an embed.
    pub controls: Vec<&'static Key>,
    pub loads_at_once: bool,
    pub poster: String,
    pub host: Host,
    pub alt: String,
    /// Whether the single file opens as an embed, and not as the whole app.
    pub file_is_embed: bool,
}

impl Share {
    pub(super) fn forget_choices(&mut self) {
        self.offered_alt = None;
    }
}

impl App {
    pub fn open_share(&mut self, part: Option<Part>) {
        self.lab.settle();
        let (options, controls, alt) = (self.options.clone(), self.embed_controls(), self.alt_text());
        let share = &mut self.share;
        let offered = share.offered_alt.replace(alt.clone());
        if offered.as_ref().is_none_or(|offered| *offered == share.choices.alt) {
            share.choices.alt = alt;
        }
        if offered.is_none() {
            (share.choices.is_homework, share.choices.hides_verdict) = (options.is_homework, options.hides_verdict);
            (share.choices.controls, share.choices.poster) = (controls, options.poster.unwrap_or_default());
        }
        (share.is_open, share.part, share.written, share.report) = (true, part.unwrap_or(share.part), None, None);
        self.exporter.outcome = None;
    }

    /// The keys that get a control in an embed.
    pub(super) fn embed_controls(&self) -> Vec<&'static Key> {
        let of_lesson = || self.lab.experiment.lesson.as_ref().map(|lesson| lesson.controls.clone());
        self.options.controls.clone().or_else(of_lesson).unwrap_or_default()
    }

    /// The figure in words. It does not give the verdict away.
    pub(super) fn alt_text(&self) -> String {
        let figure = &self.viewer.main.figure;
        let title = &self.lab.experiment.title;
        let words = Some(figure.in_words()).filter(|words| !words.is_empty());
        [Some(title.clone()).filter(|title| !title.is_empty()), words]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(": ")
    }

    /// The link for others, without what is this user's own.
    fn shared(&self, layout: Layout) -> Link {
        let (mut link, choices, is_embed) = (self.link(), &self.share.choices, layout == Layout::Embed);
        let of_lesson = link.experiment.lesson.as_ref().map_or(&[][..], |lesson| &lesson.controls);
        link.options = Options {
            view: link.options.view,
            dials: link.options.dials,
            // A student may have no GPU.
            device: link.options.device.filter(|device| device == "cpu"),
            layout,
            controls: Some(choices.controls.clone()).filter(|controls| is_embed && controls != of_lesson),
            poster: Some(choices.poster.trim().to_owned()).filter(|poster| is_embed && !poster.is_empty()),
            autorun: (is_embed && choices.loads_at_once).then_some(true),
            is_homework: choices.is_homework,
            hides_verdict: choices.hides_verdict,
            ..Options::default()
        };
        link
    }

    /// Whether a browser would come to need a data set that it lacks.
    pub fn shares_absent_data(&self, layout: Layout) -> bool {
        self.lab.experiment.has_named_source() && (!self.lab.has_stored || self.shared(layout).outgrows_stored())
    }

    /// The whole address, and what must be hosted for it.
    pub fn shared_address(&mut self, layout: Layout) -> Result<(String, Written)> {
        let key = (self.share.site.clone(), self.share.choices.clone(), layout);
        let kept = self.share.written.take().filter(|(old, _)| *old == key).map(|(_, written)| written);
        let written = kept.unwrap_or_else(|| self.shared(layout).write(&self.share.site));
        self.share.written = Some((key, written.clone()));
        written.map(|written| (format!("{}#{}", self.share.site, written.fragment), written))
    }

    /// As [`report`], for the dialog, behind which nothing else can change.
    pub fn kept_report(&mut self) -> Option<String> {
        let key = (self.share.site.clone(), self.lab.version);
        let kept = self.share.report.take().filter(|(old, _)| *old == key);
        let kept = kept.unwrap_or_else(|| (key, report(self)));
        self.share.report.insert(kept).1.clone()
    }

    pub fn snippet(&self, address: &str) -> String {
        let (choices, experiment) = (&self.share.choices, &self.lab.experiment);
        // Enough for a row of panels, a few lines of text, and the controls in rows of three.
        let height = 500 + 60 * (choices.controls.len() + super::sheet::dials(self).len()).div_ceil(3);
        let title = if experiment.title.trim().is_empty() { "An experiment with momentum" } else { &experiment.title };
        Embed { address, title, alt: &choices.alt, poster: &poster_name(experiment, self.viewer.view), height }
            .snippet(choices.host)
    }

    pub fn save_single_file(&mut self) {
        let link = self.shared(if self.share.choices.file_is_embed { Layout::Embed } else { Layout::App });
        let site = &self.share.site;
        self.exporter.save_page(Parcel::new(&link, if is_public(site) { site } else { "" }), site, &self.lab);
    }
}
