//! The user's own data on its way in: a look at how it reads, corrections, and settings to train it with.

use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Value;

use super::offers::{choose_source, set};
use super::suit::{fitted, suited};
use super::worker::{Report, Request, Runner, Task, Where};
use crate::data::{
    Account, ColumnAccount, DataSpec, HOW_TO_CHOOSE, Library, Published, Role, Samples, USUAL_SIDE, is_test_name,
};
use crate::error::{Error, bad_input};
use crate::experiment::{ColumnName, Experiment, Key};
use crate::fetch;

const MOST_CHOICES: usize = 60;

/// What reading the data showed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Look {
    pub account: Account,
    pub samples: Samples,
    /// Why it cannot be trained on as it is.
    pub problem: Option<Error>,
    squared_norm: f64,
}

impl Look {
    pub(super) fn new(experiment: &Experiment, shrinks: bool, library: Option<&Library>) -> Self {
        let mut look = Self::default();
        let spec = experiment.only_run(0).and_then(|first| DataSpec::new(first.settings()));
        let spec = spec.map(|spec| if shrinks { spec.with_small_images() } else { spec });
        match spec.and_then(|spec| spec.load_shared(library, &mut look.account)) {
            Ok(data) => (look.samples, look.squared_norm) = (Samples::of(&data), data.usual_squared_norm()),
            // The dialog is about one source, and names it.
            Err(error) => {
                let place = format!(
                    "data.source {}: ",
                    fetch::shown(experiment.settings().source.as_deref().unwrap_or_default())
                );
                look.problem = Some(Error::Input(
                    error.to_string().trim_start_matches(&place).replace(HOW_TO_CHOOSE, "choose one below"),
                ));
            }
        }
        look
    }
}

pub struct Intake {
    pub is_open: bool,
    /// The experiment with the new data, once there is some.
    pub draft: Option<Experiment>,
    /// The last one stays on show while the data is read again.
    pub look: Option<Look>,
    pub is_reading: bool,
    /// Whether Train chooses settings for the data's size, or keeps the present ones.
    pub suits_size: bool,
    /// Changes when there is something new to show.
    pub version: u64,
    place: Where,
    /// Whether the images' size has yet to be chosen.
    shrinks: bool,
    runner: Box<dyn Runner>,
}

impl Intake {
    pub const SUITS_SIZE: &str = "Choose settings for its size";
    pub(super) fn new(runner: Box<dyn Runner>) -> Self {
        let (is_open, draft, look, is_reading, suits_size, version, place, shrinks) = Default::default();
        Self { is_open, draft, look, is_reading, suits_size, version, place, shrinks, runner }
    }

    /// Opens on the experiment's own data, to correct how it is read, or on nothing.
    pub fn open(&mut self, experiment: Option<&Experiment>, place: &Where) {
        self.close();
        (self.is_open, self.draft, self.place) = (true, experiment.cloned(), place.clone());
        self.read();
    }

    pub fn close(&mut self) {
        self.runner.stop();
        (self.is_open, self.draft, self.look, self.is_reading, self.suits_size, self.shrinks) = Default::default();
        self.version += 1;
    }

    pub(super) fn refuse(&mut self, problem: Error, place: &Where) {
        self.open(None, place);
        self.look = Some(Look { problem: Some(problem), ..Look::default() });
    }

    /// Opens on what was dropped or picked: one source, or one with its test file.
    /// `is_lacking` tells whether the present experiment has failed for want of its data.
    pub fn receive(&mut self, paths: &[String], present: &Experiment, is_lacking: bool, place: &Where) {
        // A file of images brings its labels itself.
        let is_labels = |path: &&String| paths.len() > 1 && fetch::file_name(path).contains("labels-idx");
        let (tests, others): (Vec<_>, Vec<_>) =
            paths.iter().filter(|path| !is_labels(path)).partition(|path| is_test_name(&fetch::file_name(path)));
        let (source, test) = match (&others[..], &tests[..]) {
            ([source], []) | ([], [source]) => (*source, None),
            ([source], [test]) => (*source, Some(*test)),
            _ => return self.refuse(bad_input!("give one file or folder, or a training file and a test file"), place),
        };
        if Path::new(source).extension().is_some_and(|ending| ending == "toml") {
            return self
                .refuse(bad_input!("this is an experiment, which `sgdem open` takes; give the data itself"), place);
        }

        // A page that lacks the experiment's data is given it in this way.
        let (mut draft, name) = (present.clone(), fetch::file_name(source));
        let own = present.settings().source.as_deref().unwrap_or_default();
        let is_published = |set: &Published| {
            name.eq_ignore_ascii_case(set.name) || set.files.iter().any(|file| name.starts_with(file.0))
        };
        let is_like = name == fetch::file_name(own) || Published::named(own).is_some_and(is_published);
        let is_same = source == own || (is_lacking && is_like);
        if !is_same {
            choose_source(&mut draft, source);
            draft.title = format!("Early momentum on {name}");
        }
        set(&mut draft, "data.source", &**source);
        test.into_iter().for_each(|test| set(&mut draft, "data.test_source", &**test));
        self.open(None, place);
        (self.draft, self.suits_size, self.shrinks) = (Some(draft), !is_same, !is_same);
        self.read();
    }

    fn read(&mut self) {
        if let Some(experiment) = self.draft.clone() {
            self.runner.start(Request {
                experiment,
                task: Task::Look { shrinks: self.shrinks },
                place: self.place.clone(),
            });
            (self.is_reading, self.version) = (true, self.version + 1);
        }
    }

    /// Sets a key of `[data]`, and reads again.
    pub fn correct(&mut self, key: &str, value: impl Into<Value>) -> crate::Result<()> {
        self.draft.as_mut().map_or(Ok(()), |draft| draft.set(&format!("data.{key}"), value))?;
        self.read();
        Ok(())
    }

    pub fn columns(&self) -> &[ColumnAccount] {
        self.look.as_ref().map_or(&[], |look| &look.account.columns)
    }

    /// The columns to offer as the label, the likely ones first.
    pub fn label_choices(&self) -> Vec<usize> {
        let (all, mut places) = (self.columns(), (0..self.columns().len()).collect::<Vec<_>>());
        let is_end = |place: usize| all.len() > MOST_CHOICES && (place == 0 || place + 1 == all.len());
        places.sort_by_key(|place| (all[*place].role != Role::Label, !is_end(*place), !all[*place].could_be_label));
        places.truncate(MOST_CHOICES);
        places
    }

    /// The other keys that the reading has spoken of, or that have been set.
    pub fn keys_in_doubt(&self) -> Vec<&'static Key> {
        let (Some(look), Some(draft)) = (&self.look, &self.draft) else { return Vec::new() };
        let said = look.account.notes.concat() + &look.problem.as_ref().map(Error::to_string).unwrap_or_default();
        let is_set = |key: &Key| key.get(draft.settings()) != key.get(&Default::default());
        let keys = ["header", "sheet", "decimal", "image_size", "classes"].into_iter().filter_map(Key::named);
        keys.filter(|key| {
            said.contains(&key.to_string()) || is_set(key) || (key.name == "header" && !self.columns().is_empty())
        })
        .collect()
    }

    pub fn choose_label(&mut self, place: usize) {
        let Some(name) = self.columns().get(place).map(|column| Value::from(&column.name)) else { return };
        self.list(place, "drop", false);
        self.draft.iter_mut().for_each(|draft| set(draft, "data.classes", "all"));
        self.correct("label", name).expect("it is a column's name");
    }

    /// Has a column used as a feature, or left out.
    pub fn set_used(&mut self, place: usize, is_used: bool) {
        let Some(role) = self.columns().get(place).map(|column| column.role) else { return };
        let was_kept = self.list(place, "keep", is_used && role == Role::Unfit);
        self.list(place, "drop", !is_used && !was_kept);
        self.read();
    }

    /// Puts a column into the list `drop` or `keep`, or takes it out. Returns whether it was there.
    fn list(&mut self, place: usize, key: &str, is_listed: bool) -> bool {
        let name = self.columns()[place].name.clone();
        let Some(draft) = &mut self.draft else { return false };
        let old = if key == "drop" { &draft.settings().drop } else { &draft.settings().keep };
        let others: Vec<&ColumnName> =
            old.iter().filter(|other| **other != name && **other != ColumnName::Number(place + 1)).collect();
        let was_listed = others.len() < old.len();
        let all: Vec<Value> = others.into_iter().chain(is_listed.then_some(&name)).map(Value::from).collect();
        set(draft, &format!("data.{key}"), all);
        was_listed
    }

    pub(super) fn poll(&mut self) {
        for message in self.runner.take_messages() {
            let look = match message {
                Ok(Report::Look(look)) => *look,
                other => Look { problem: other.err(), ..Look::default() },
            };
            if let (Some(image), Some(draft), true) = (look.account.image, &mut self.draft, self.shrinks) {
                let was_resized =
                    image.height == image.width && look.account.label == Some(ColumnName::Name("folder".into()));
                if was_resized || image.height * image.width > USUAL_SIDE * USUAL_SIDE {
                    set(draft, "data.image_size", image.height.min(image.width).min(USUAL_SIDE) as i64);
                }
                self.shrinks = false;
            }
            (self.look, self.is_reading, self.version) = (Some(look), false, self.version + 1);
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.is_reading && self.look.as_ref().is_some_and(|look| look.problem.is_none())
    }

    /// What Train opens, once the data reads.
    pub fn experiment(&self) -> Option<Experiment> {
        let look = self.look.as_ref().filter(|_| self.is_ready())?;
        self.draft.as_ref().map(|draft| {
            if self.suits_size { suited(draft, &look.account, look.squared_norm) } else { fitted(draft, &look.account) }
        })
    }
}
