//! What to train: the experiment, its file format, its presets and its schedules.

mod difference;
mod figure;
mod file;
mod keys;
mod lesson;
mod metric;
mod paths;
mod presets;
mod schedule;
mod title;
mod values;

use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Value;

pub(crate) use self::difference::text_for;
pub use self::figure::{Along, Log, PanelKind, PanelSpec, Plotted};
pub use self::keys::{KEYS, Key, KeyRole, Settings, TABLES};
pub use self::lesson::{Lesson, View};
pub use self::metric::Metric;
use self::paths::anchor_path;
pub use self::presets::{PRESETS, Preset};
pub use self::schedule::{Rates, Schedule};
pub use self::values::{
    Activation, Change, ColumnName, Decimal, Duration, Method, ModelKind, MomentumShape, Sampling, Scale, Size, Switch,
    as_number, plain, typed,
};
use crate::error::{Error, Result, bad_input, nearest, require, some_of};
use crate::limits;

pub const BUNDLED_SOURCE: &str = "fashion-small";
/// Published data sets, which [`crate::data::Library`] finds or downloads.
pub const NAMED_SOURCES: [&str; 6] = ["mnist", "fashion-mnist", "notmnist", "cifar10", "imagenette", OWN_COPY_SOURCE];
/// The one of them that users must bring.
pub const OWN_COPY_SOURCE: &str = "imagenet";
/// Data that is made from a formula.
pub const GENERATED_SOURCES: [&str; 4] = ["spirals", "moons", "gaussian", "ravine"];
/// The tables that say how results are shown, and change no run.
const SHOWING_TABLES: [&str; 3] = ["compare", "figure", "lesson"];

/// Settings, some of which take a list of values in turn. Every value in it has been checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Experiment {
    pub title: String,
    settings: Settings,
    sweep: Vec<Axis>,
    /// With `[compare]`, the swept keys to choose the best of.
    pub tune: Option<Vec<&'static Key>>,
    /// Whether `compare.metric` is `test_accuracy`.
    compares_accuracy: bool,
    /// Empty for the usual panels.
    pub figure: Vec<PanelSpec>,
    pub lesson: Option<Lesson>,
}

/// A swept key and its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub key: &'static Key,
    pub values: Vec<Value>,
}

impl Experiment {
    /// The values of the keys that are not swept.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn sweep(&self) -> &[Axis] {
        &self.sweep
    }

    /// What "best" means: the test loss, or the test accuracy.
    pub fn compared_metric(&self) -> Metric {
        if self.compares_accuracy { Metric::TestAccuracy } else { Metric::TestLoss }
    }

    /// The values of the key called `name`, if it is swept.
    pub fn swept(&self, name: &str) -> Option<&[Value]> {
        self.sweep.iter().find(|axis| axis.key.name == name).map(|axis| axis.values.as_slice())
    }

    /// Applies `table.key=value`, where the value is TOML or a bare word. Paths start from the working directory.
    pub fn apply(&mut self, assignment: &str) -> Result<()> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(bad_input!("`{assignment}` must have the form table.key=value, such as train.steps=500"));
        };
        self.apply_in(Path::new(""), key.trim(), text)
    }

    /// As [`Self::apply`], with paths that start from `folder`.
    pub(crate) fn apply_in(&mut self, folder: &Path, key: &str, text: &str) -> Result<()> {
        let (table, name) = key.split_once('.').unwrap_or(("", key));
        self.assign(table, name, value_for(key, text), folder)
    }

    /// Sets `title` or `table.key`. Setting a swept key fixes it, and `sweep.key` with a list sweeps it.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        let (table, name) = key.split_once('.').unwrap_or(("", key));
        self.assign(table, name, value.into(), Path::new(""))
    }

    fn assign(&mut self, table: &str, name: &str, value: Value, folder: &Path) -> Result<()> {
        if (table, name) == ("", "title") {
            let title = value.as_str().ok_or_else(|| bad_input!("`title` must be text in quotes, not {value}"))?;
            self.title = title.into();
            return Ok(());
        }
        match (table, name) {
            ("", "figure") => return self.set_panels(&value),
            ("", "compare" | "lesson") if value.as_str() == Some("none") => {
                match name {
                    "compare" => (self.tune, self.compares_accuracy) = (None, false),
                    _ => self.lesson = None,
                }
                return Ok(());
            }
            ("", "stability") if value.is_str() => return self.assign("stability", "change", value, folder),
            ("figure", _) => return self.set_in_panels(name, &value),
            ("compare", "tune") => {
                self.tune = Some(self.swept_keys(&value).map_err(|error| error.at("compare.tune"))?);
                return Ok(());
            }
            ("compare", "metric") => {
                let metric = Metric::parse(&value).ok().filter(|metric| Metric::COMPARED.contains(metric));
                require!(metric.is_some(), "`compare.metric` must be test_loss or test_accuracy, not {value}");
                self.compares_accuracy = metric == Some(Metric::TestAccuracy);
                return Ok(());
            }
            ("compare", _) => return Err(unknown_in(table, name, &["tune", "metric"])),
            ("lesson", _) => {
                let mut lesson = self.lesson.clone().unwrap_or_default();
                lesson.set(name, &value)?;
                self.lesson = Some(lesson);
                return Ok(());
            }
            ("", _) => require!(check_table(name).is_err(), "`{name}` must be a table, written [{name}]"),
            _ => check_table(table)?,
        }
        require!(
            table != "sweep" || !TABLES.contains(&name.split('.').next().unwrap_or_default()),
            "in [sweep], write keys without their table, as in step_size = [0.01, 0.1]"
        );
        let key = Key::find(table, name)?;
        if key.table == table {
            key.set(&mut self.settings, &anchor_path(key, value, folder))?;
            if table == "stability" {
                self.settings.settle_twins(key);
            }
            self.sweep.retain(|axis| axis.key != key);
            self.figure.iter_mut().for_each(|panel| panel.forget(key));
            self.tune.iter_mut().for_each(|tuned| tuned.retain(|other| *other != key));
            return Ok(());
        }

        let Some(values) = value.as_array().filter(|values| !values.is_empty()) else {
            return Err(bad_input!("`sweep.{name}` must be a list of one or more values to try, not {value}"));
        };
        let values: Vec<Value> = values.iter().map(|value| anchor_path(key, value.clone(), folder)).collect();
        let mut trial = Settings::default();
        values.iter().try_for_each(|value| key.set(&mut trial, value)).map_err(|e| e.at(format!("sweep.{name}")))?;
        match self.sweep.iter_mut().find(|axis| axis.key == key) {
            Some(axis) => axis.values = values,
            None => self.sweep.push(Axis { key, values }),
        }
        Ok(())
    }

    fn swept_key(&self, name: &str) -> Result<&'static Key> {
        let key = Key::called(name)?;
        let swept = if self.sweep.is_empty() { "none".into() } else { some_of(self.sweep.iter().map(|a| a.key.name)) };
        require!(self.swept(key.name).is_some(), "`{}` is not swept; the swept keys are: {swept}", key.name);
        Ok(key)
    }

    fn swept_keys(&self, names: &Value) -> Result<Vec<&'static Key>> {
        let names = values::texts(names).map_err(|_| bad_input!("this must be a list of swept keys, not {names}"))?;
        names.iter().map(|name| self.swept_key(name)).collect()
    }

    /// Whether both ask for the same runs, however they show them.
    pub fn trains_like(&self, other: &Self) -> bool {
        let mut fixed = KEYS.iter().filter(|key| self.swept(key.name).is_none());
        self.sweep == other.sweep && fixed.all(|key| key.get(&self.settings) == key.get(&other.settings))
    }

    /// Takes from `other` all that changes no run.
    pub fn show_like(&mut self, other: &Self) {
        let (settings, sweep) = (std::mem::take(&mut self.settings), std::mem::take(&mut self.sweep));
        *self = Self { settings, sweep, ..other.clone() };
    }

    /// The experiment of one run alone.
    pub fn only_run(&self, run: usize) -> Result<Self> {
        require!(run < self.runs(), "there is no run {run}; the runs are 0 to {}", self.runs() - 1);
        let (mut settings, mut rest) = (self.settings.clone(), run);
        for axis in self.sweep.iter().rev() {
            axis.key.set(&mut settings, &axis.values[rest % axis.values.len()])?;
            rest /= axis.values.len();
        }
        (settings.first_seed, settings.seeds) = (settings.first_seed + rest, 1);
        Ok(Self { title: self.title.clone(), settings, ..Self::default() })
    }

    /// The number of runs: seeds times grid points.
    pub fn runs(&self) -> usize {
        self.sweep.iter().fold(self.settings.seeds, |runs, axis| runs.saturating_mul(axis.values.len()))
    }

    /// The settings of each grid point, with the first swept key outermost.
    pub fn grid(&self) -> Result<Vec<Settings>> {
        let runs = self.runs();
        require!(runs <= limits::RUNS, "the sweep has over {} runs; use fewer `seeds` or values", limits::RUNS);
        let mut grid = vec![self.settings.clone()];
        for axis in &self.sweep {
            let mut next = Vec::with_capacity(grid.len() * axis.values.len());
            for mut settings in grid {
                for value in &axis.values {
                    axis.key.set(&mut settings, value)?;
                    next.push(settings.clone());
                }
            }
            grid = next;
        }
        Ok(grid)
    }
}

/// What `key=text` sets. Prose is taken as it stands, unless it is in quotes.
fn value_for(key: &str, text: &str) -> Value {
    let is_prose = matches!(
        key,
        "title" | "figure.title" | "lesson.text" | "lesson.question" | "lesson.answer" | "lesson.explanation"
    );
    match (typed(text), text.trim()) {
        (value, text) if is_prose && !(value.is_str() && text.starts_with(['"', '\''])) => text.into(),
        (value, _) => value,
    }
}

fn check_table(table: &str) -> Result<()> {
    let known = nearest(table, TABLES.into_iter().chain(SHOWING_TABLES)).unwrap_or_default();
    require!(known == table, "unknown table [{table}]; the nearest known table is [{known}]");
    Ok(())
}

fn unknown_in(table: &str, name: &str, known: &[&str]) -> Error {
    let known = nearest(name, known.iter().copied()).unwrap_or_default();
    bad_input!("unknown key `{name}`; the nearest known key is `{table}.{known}`")
}
