//! Writes a link, as the fewest changes to a preset or to the file that it was opened from.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Layout, Link, Options, VERSION};
use crate::error::{Result, bad_input, require};
use crate::experiment::{Experiment, PRESETS, text_for};
use crate::fetch;
use crate::theory::Dials;

/// What is left means nothing to HTML, Markdown, Python or a chat program.
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b',').remove(b':').remove(b'/');

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, ENCODED).to_string()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// Without its `#`.
    pub fragment: String,
    /// The files of this machine that must be put beside the page: their paths, by the names that the link gives them.
    pub to_host: BTreeMap<String, String>,
}

impl Link {
    /// The fragment for the page at the address `page`, which may be empty.
    pub fn write(&self, page: &str) -> Result<Written> {
        let (mut to_host, mut clash) = (BTreeMap::<String, String>::new(), None);
        let mut hosted = |file: &str, name: String| {
            // The page's own address goes on naming a dropped file, so that no reload asks a server for it.
            if !Path::new(file).is_absolute() && (!fetch::is_dropped(file) || page.is_empty()) {
                return fetch::path_from(page, file).unwrap_or(file.into());
            }
            clash = clash.take().or(to_host
                .insert(name.clone(), fetch::shown(file).into())
                .filter(|other| *other != fetch::shown(file)));
            name
        };
        let target = self.experiment.with_files(|file| hosted(file, self.experiment.hosted_name(file)));
        let changes = |start: &Experiment| {
            let mut start = start.clone();
            self.options.personalise(&mut start);
            Some(start.changes_to(&target)?.into_iter().map(|(key, text)| pair(&key, &text)).collect::<Vec<_>>())
        };

        let length = |changes: &[String]| changes.iter().map(String::len).sum::<usize>();
        let presets = PRESETS.iter().filter_map(|preset| Some((preset.name, changes(&preset.experiment())?)));
        let preset = presets.min_by_key(|(_, changes)| length(changes));
        // An experiment file of this machine would have to be hosted with its own paths, so a link does without it.
        let origin =
            self.origin.as_ref().filter(|origin| origin.results.is_some() || !Path::new(&origin.address).is_absolute());
        let origin = origin.and_then(|origin| {
            // Only the files that are still used need a host.
            let is_used = |file: &str| self.experiment.files().iter().any(|own| own == file);
            let start = origin.experiment.with_files(|file| {
                if is_used(file) { hosted(file, self.experiment.hosted_name(file)) } else { file.into() }
            });
            Some((origin, changes(&start)?))
        });
        let is_nearer = |own: &[String]| preset.as_ref().is_none_or(|(_, changes)| length(own) <= length(changes));
        let (start, changes) = match (origin.filter(|(_, own)| is_nearer(own)), preset) {
            (Some((origin, mut changes)), _) => {
                // An embed's cover shows the title before it has read any file.
                if self.options.layout == Layout::Embed && target.title == origin.experiment.title {
                    changes.insert(0, pair("title", &text_for("title", &target.title.as_str().into())));
                }
                let key = if origin.results.is_some() { "results" } else { "experiment" };
                (pair(key, &hosted(&origin.address, fetch::file_name(&origin.address).into())), changes)
            }
            (_, Some((name, changes))) => (pair("preset", name), changes),
            _ => return Err(bad_input!("a link needs `data.source`")),
        };
        require!(
            clash.is_none(),
            "{} has the name of another file of the experiment; rename one",
            clash.unwrap_or_default()
        );
        // The version goes last, where it keeps a full stop or a bracket from being taken for the end of a sentence.
        let parts = [vec![start], changes, self.options.pairs(), vec![format!("v={VERSION}")]];
        Ok(Written { fragment: parts.concat().join("&"), to_host })
    }
}

fn pair(key: &str, value: &str) -> String {
    format!("{key}={}", encode(value))
}

impl Options {
    fn pairs(&self) -> Vec<String> {
        let when = |is_set: bool, value: &str| is_set.then(|| value.to_owned());
        let names = |keys: &Vec<&crate::experiment::Key>| {
            let dials = self.dials.controls.iter().map(|name| Dials::key(name));
            keys.iter().map(|key| key.name.into()).chain(dials).collect::<Vec<_>>().join(",")
        };
        let all = [
            ("view", self.view.map(|view| view.word().into())),
            ("device", self.device.clone()),
            ("theme", self.dark.map(|dark| if dark { "dark" } else { "light" }.into())),
            ("embed", when(self.layout == Layout::Embed, "1")),
            ("plain", when(self.layout == Layout::Plain, "1")),
            ("controls", self.controls.as_ref().map(names)),
            ("poster", self.poster.clone()),
            ("autorun", self.autorun.map(|autorun| u8::from(autorun).to_string())),
            ("homework", when(self.is_homework, "1")),
            ("verdict", when(self.hides_verdict, "0")),
            ("name", when(!self.name.is_empty(), &self.name)),
            ("prediction", when(!self.prediction.is_empty(), &self.prediction)),
        ];
        let dials = self.dials.pairs().map(|(key, value)| pair(&key, &value));
        dials.chain(all.into_iter().filter_map(|(key, value)| Some(pair(key, &value?)))).collect()
    }
}
