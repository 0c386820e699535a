//! What to train: the experiment, its file format, its presets and its schedules.

mod file;
mod keys;
mod link;
mod presets;
mod schedule;
mod values;

use std::path::Path;

use toml::Value;

pub use self::keys::{KEYS, Key, Settings, TABLES};
pub use self::link::Link;
pub use self::presets::{PRESETS, Preset};
pub use self::schedule::{Rates, Schedule};
pub use self::values::{Activation, Duration, Method, ModelKind, MomentumShape, Sampling, Scale, Size};
use crate::error::{Result, bad_input, nearest, require};
use crate::limits;

pub const BUNDLED_SOURCE: &str = "fashion-small";
/// Published data sets, looked for in `<data-dir>/<name>/`.
pub const NAMED_SOURCES: [&str; 5] = ["mnist", "fashion-mnist", "notmnist", "cifar10", "imagenette"];
/// Names that are set aside for generated data.
pub const GENERATED_SOURCES: [&str; 3] = ["spirals", "moons", "gaussian"];

/// Settings, some of which take a list of values in turn. Every value in it has been checked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Experiment {
    pub title: String,
    settings: Settings,
    sweep: Vec<Axis>,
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

    /// The values of the key called `name`, if it is swept.
    pub fn swept(&self, name: &str) -> Option<&[Value]> {
        self.sweep.iter().find(|axis| axis.key.name == name).map(|axis| axis.values.as_slice())
    }

    /// Applies `table.key=value`, where the value is TOML or a bare word. Paths start from the working directory.
    pub fn apply(&mut self, assignment: &str) -> Result<()> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(bad_input!("`{assignment}` must have the form table.key=value, such as train.steps=500"));
        };
        let text = text.trim();
        let value = match text.parse::<Value>() {
            Ok(value) if key.trim() != "title" || value.is_str() => value,
            Err(_) if text.starts_with('[') && key.trim() != "title" => {
                return Err(bad_input!(
                    "`{key}`: {text} is not a TOML list; quote words and percentages, and write .5 as 0.5"
                ));
            }
            Err(_) if key.trim() != "title" && text.starts_with('.') => text.parse().map_or(text.into(), Value::Float),
            _ => text.into(),
        };
        self.set(key.trim(), value)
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
        if !table.is_empty() {
            check_table(table)?;
        }
        if keys::is_reserved_and_off(name, &value)? {
            return Ok(());
        }
        require!(
            table != "sweep" || !TABLES.contains(&name.split('.').next().unwrap_or_default()),
            "in [sweep], write keys without their table, as in step_size = [0.01, 0.1]"
        );
        let key = Key::find(table, name)?;
        if key.table == table {
            key.set(&mut self.settings, &anchor_path(key, value, folder))?;
            self.sweep.retain(|axis| axis.key != key);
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

    /// The same experiment with the paths of its named data sets, so that it runs without `data_dir`.
    pub fn located_in(&self, data_dir: &Path) -> Self {
        let locate = |source: &mut String| {
            if NAMED_SOURCES.contains(&source.as_str()) {
                *source = absolute(&data_dir.join(&*source));
            }
        };
        let mut located = self.clone();
        located.settings.source.iter_mut().chain(&mut located.settings.test_source).for_each(locate);
        for axis in located.sweep.iter_mut().filter(|axis| matches!(axis.key.name, "source" | "test_source")) {
            for value in &mut axis.values {
                if let Value::String(source) = value {
                    locate(source);
                }
            }
        }
        located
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

fn check_table(table: &str) -> Result<()> {
    keys::is_reserved_and_off(table, &Value::Boolean(true))?;
    let known = nearest(table, TABLES).unwrap_or_default();
    require!(known == table, "unknown table [{table}]; the nearest known table is [{known}]");
    Ok(())
}

/// Makes a path absolute, so that the experiment means the same wherever it is written next.
fn anchor_path(key: &Key, value: Value, folder: &Path) -> Value {
    let is_name = |text: &str| {
        ["", "none", BUNDLED_SOURCE].iter().chain(&NAMED_SOURCES).chain(&GENERATED_SOURCES).any(|name| *name == text)
    };
    match value.as_str() {
        Some(text) if matches!(key.name, "source" | "test_source" | "weights") && !is_name(text) && !is_url(text) => {
            absolute(&folder.join(text)).into()
        }
        _ => value,
    }
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

pub(crate) fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}
