//! Links. All of an app's state is in the fragment of its address: what to start from, what differs, and how to open it.

mod read;
mod site;
mod write;

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

pub use self::site::{is_public, page_address};
pub use self::write::{Written, encode};
use crate::error::Result;
use crate::experiment::{Experiment, Key, View};
use crate::fetch;
use crate::results::Results;
use crate::theory::Dials;

/// Of the format. Links that state none are of version 1.
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub experiment: Experiment,
    /// What it starts from, if that is not a preset.
    pub origin: Option<Origin>,
    pub options: Options,
}

/// An experiment file, or stored results.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub address: String,
    pub experiment: Experiment,
    pub results: Option<Arc<Results>>,
}

/// How a link opens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// By default the lesson's, or the table if there is a `[compare]`, or the sweep.
    pub view: Option<View>,
    pub device: Option<String>,
    pub dark: Option<bool>,
    /// By default a short sweep starts by itself, and an embed waits for a click before it loads.
    pub autorun: Option<bool>,
    pub layout: Layout,
    /// Those of an embed. By default the lesson's.
    pub controls: Option<Vec<&'static Key>>,
    pub dials: Dials,
    /// The address of a picture that an embed shows until it loads.
    pub poster: Option<String>,
    /// Whether it asks for a name and a prediction.
    pub is_homework: bool,
    pub hides_verdict: bool,
    /// The student's, which decides the seeds.
    pub name: String,
    pub prediction: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    App,
    /// The figure and the chosen controls, as HTML that fills its box.
    Embed,
    /// The same as a page of its own, with the main controls.
    Plain,
}

impl Link {
    pub fn of(experiment: Experiment) -> Self {
        Self { experiment, origin: None, options: Options::default() }
    }

    /// Whether its reader can hardly avoid settings that stored results lack.
    pub fn outgrows_stored(&self) -> bool {
        let of_lesson = self.experiment.lesson.as_ref().map(|lesson| &lesson.controls);
        let mut controls = self.options.controls.as_ref().or(of_lesson).into_iter().flatten();
        self.options.is_homework || controls.any(|key| self.experiment.swept(key.name).is_none())
    }
}

impl Origin {
    /// A results folder, or a zip of one.
    pub fn of_results(path: &Path) -> Result<Self> {
        let (results, address) = (Results::load(path)?, fetch::beside(Path::new(""), &path.to_string_lossy()));
        Ok(Self { address, experiment: results.outline.experiment.clone(), results: Some(results.into()) })
    }
}

impl Options {
    /// Gives the experiment the seeds of the student, if there is one.
    pub fn personalise(&self, experiment: &mut Experiment) {
        if let Some(seed) = first_seed_of(&self.name) {
            experiment.set("sweep.first_seed", seed).expect("it is in range");
        }
    }
}

/// The same for a name in any case, with any spaces and punctuation. Students' reports rest on it, so it must not change.
pub fn first_seed_of(name: &str) -> Option<u32> {
    let name: String = name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
    (!name.is_empty()).then(|| u32::from_be_bytes(Sha256::digest(name).as_chunks().0[0]) % 1_000_000_000)
}
