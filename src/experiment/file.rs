//! Reading and writing an experiment as TOML.

use std::io::{Cursor, Read};
use std::path::Path;

use toml::de::DeTable;
use toml::{Table, Value};

use super::{Change, Experiment, KEYS, Lesson, Metric, PanelSpec, SHOWING_TABLES, TABLES, check_table};
use crate::error::{Error, Result, bad_input, require};
use crate::{fetch, limits};

impl Experiment {
    pub const TUNE_HELP: &str = "Swept keys to choose the best of, for each of SGD, SGDEM and SGDM.";

    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let (most, mut text, address) = (limits::EXPERIMENT_FILE_BYTES, String::new(), path.to_string_lossy());
            let file: Box<dyn Read> = match fetch::is_remote(&address) {
                true => Box::new(Cursor::new(fetch::read(&address, most)?)),
                false => Box::new(std::fs::File::open(path).map_err(|error| bad_input!("{error}"))?),
            };
            let read = file.take(most + 1).read_to_string(&mut text);
            let size = read.map_err(|error| bad_input!("{error}; an experiment is a TOML file, saved as UTF-8"))?;
            require!(size as u64 <= most, "an experiment file may have at most {most} bytes");
            let hosted = fetch::is_url(&address).then(|| Path::new(fetch::folder_of(&address)));
            Self::parse(&text, hosted.or(path.parent()).unwrap_or(Path::new("")))
        };
        read().map_err(|error| error.at(path.display()))
    }

    /// Reads the text of an experiment file, whose paths start from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let line = |offset: usize| format!("line {}", text.bytes().take(offset).filter(|b| *b == b'\n').count() + 1);
        let syntax = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
            let shown: String = text[start..].lines().next().unwrap_or_default().chars().take(80).collect();
            bad_input!("not valid TOML ({}): {}", error.message(), shown.trim()).at(line(offset))
        };
        let places = DeTable::parse(text).map_err(syntax)?.into_inner();
        let values: Table = text.parse().map_err(syntax)?;
        let at = |table: &str, name: Option<&str>| {
            let entry = places.get_key_value(table).and_then(|(key, inner)| match name {
                Some(name) => Some(inner.get_ref().as_table()?.get_key_value(name)?.0),
                None => Some(key),
            });
            let offset = entry.map_or(0, |key| key.span().start);
            move |error: Error| error.at(line(offset))
        };

        // The line of a key of one [[figure]].
        let in_panel = |panel: usize, name: &str| {
            let table = places.get("figure").and_then(|all| all.get_ref().as_array()?.get(panel)?.get_ref().as_table());
            line(table.and_then(|table| table.get_key_value(name)).map_or(0, |(key, _)| key.span().start))
        };

        // [sweep] goes late, so that a swept key stays swept wherever else the file gives it a value.
        let mut entries: Vec<(String, Value)> = values.into_iter().collect();
        entries.sort_by_key(|(name, _)| (SHOWING_TABLES.contains(&name.as_str()), name == "sweep"));
        let mut experiment = Self::default();
        for (outer, value) in entries {
            let table = match (outer.as_str(), value) {
                ("figure", value) => {
                    let panels = value.as_array().into_iter().flatten().enumerate();
                    for (index, table) in panels.filter_map(|(index, panel)| Some((index, panel.as_table()?))) {
                        for (name, value) in table {
                            let tried = PanelSpec::of(Metric::Gap).set(name, value, &experiment);
                            tried.map_err(|error| error.at(in_panel(index, name)))?;
                        }
                    }
                    experiment.set_panels(&value).map_err(at(&outer, None))?;
                    continue;
                }
                (_, Value::Table(table)) => table,
                (_, value) => {
                    experiment.assign("", &outer, value, folder).map_err(at(&outer, None))?;
                    continue;
                }
            };
            check_table(&outer).map_err(at(&outer, None))?;
            // A table that only names the metric leaves the choice of tuned keys to the verdict.
            if outer == "compare" && !table.contains_key("metric") {
                experiment.tune = Some(Vec::new());
            }
            // `change` goes last, so that "none" holds whatever follows it.
            let mut table: Vec<(String, Value)> = table.into_iter().collect();
            if outer == "stability" {
                experiment.settings.change = Change::Replace;
                table.sort_by_key(|(name, _)| name == "change");
            }
            for (name, value) in table {
                experiment.assign(&outer, &name, value, folder).map_err(at(&outer, Some(&name)))?;
            }
        }
        Ok(experiment)
    }

    /// The experiment with its defaults written out and a line of help for each key.
    pub fn to_toml(&self) -> String {
        let mut text = format!("title = {}\n", Value::from(self.title.as_str()));
        for table in TABLES.into_iter().filter(|table| *table != "stability" || self.settings.has_twins()) {
            text += &format!("\n[{table}]\n");
            for key in KEYS.iter().filter(|key| key.table == table && self.swept(key.name).is_none()) {
                text += &match key.get(&self.settings) {
                    Some(value) => format!("# {}\n{} = {value}\n", key.help, key.name),
                    None => format!("# {}\n# {} =\n", key.help, key.name),
                };
            }
            for axis in self.sweep.iter().filter(|_| table == "sweep") {
                text += &format!("# {}\n{} = {}\n", axis.key.help, axis.key.name, Value::Array(axis.values.clone()));
            }
        }
        text + &self.showing_toml()
    }

    /// The tables that say how results are shown. Results folders hold a hash of this text, so its form must stay.
    pub(crate) fn showing_toml(&self) -> String {
        let mut text = String::new();
        if self.tune.is_some() || self.compares_accuracy {
            text += "\n[compare]\n";
        }
        if let Some(tuned) = &self.tune {
            let names = Value::from(tuned.iter().map(|key| key.name).collect::<Vec<_>>());
            text += &format!("tune = {names}\n");
        }
        if self.compares_accuracy {
            text += &format!("metric = {}\n", Value::from(self.compared_metric().word()));
        }
        for panel in &self.figure {
            text += "\n[[figure]]\n";
            text.extend(panel.entries().into_iter().map(|(name, value)| format!("{name} = {value}\n")));
        }
        if let Some(lesson) = &self.lesson {
            text += "\n[lesson]\n";
            let line = |((name, _), value)| format!("{name} = {value}\n");
            text.extend(Lesson::KEYS.into_iter().zip(lesson.values()).map(line));
        }
        text
    }
}

impl From<Experiment> for String {
    fn from(experiment: Experiment) -> Self {
        experiment.to_toml()
    }
}

impl TryFrom<String> for Experiment {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text, Path::new(""))
    }
}
