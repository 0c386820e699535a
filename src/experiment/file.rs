//! Reading and writing an experiment as TOML.

use std::io::Read;
use std::path::Path;

use toml::de::DeTable;
use toml::{Table, Value};

use super::{Experiment, KEYS, TABLES, check_table};
use crate::error::{Error, Result, bad_input, require};
use crate::limits;

impl Experiment {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let (most, mut text) = (limits::EXPERIMENT_FILE_BYTES, String::new());
            let file = std::fs::File::open(path).map_err(|error| bad_input!("{error}"))?;
            let read = file.take(most + 1).read_to_string(&mut text);
            let size = read.map_err(|error| bad_input!("{error}; an experiment is a TOML file, saved as UTF-8"))?;
            require!(size as u64 <= most, "an experiment file may have at most {most} bytes");
            Self::parse(&text, path.parent().unwrap_or(Path::new("")))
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

        // [sweep] goes last, so that a swept key stays swept wherever else the file gives it a value.
        let mut entries: Vec<(String, Value)> = values.into_iter().collect();
        entries.sort_by_key(|(name, _)| name == "sweep");
        let mut experiment = Self::default();
        for (outer, value) in entries {
            let Value::Table(table) = value else {
                let is_table = TABLES.contains(&outer.as_str());
                let assigned = match is_table {
                    true => Err(bad_input!("`{outer}` must be a table, written [{outer}]")),
                    false => experiment.assign("", &outer, value, folder),
                };
                assigned.map_err(at(&outer, None))?;
                continue;
            };
            check_table(&outer).map_err(at(&outer, None))?;
            for (name, value) in table {
                experiment.assign(&outer, &name, value, folder).map_err(at(&outer, Some(&name)))?;
            }
        }
        Ok(experiment)
    }

    /// The experiment with its defaults written out and a line of help for each key.
    pub fn to_toml(&self) -> String {
        let mut text = format!("title = {}\n", Value::from(self.title.as_str()));
        for table in TABLES {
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
        text
    }
}
