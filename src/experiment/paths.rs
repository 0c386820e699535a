//! The files that an experiment names.

use std::path::Path;

use toml::Value;

use super::{BUNDLED_SOURCE, Experiment, GENERATED_SOURCES, Key, NAMED_SOURCES, OWN_COPY_SOURCE};
use crate::fetch::{beside, file_name};

fn takes_files(key: &Key) -> bool {
    matches!(key.name, "source" | "test_source" | "weights")
}

/// Whether a source needs no file.
fn is_built_in(text: &str) -> bool {
    ["", "none", BUNDLED_SOURCE].iter().chain(&GENERATED_SOURCES).any(|name| *name == text)
}

/// Makes a path absolute, so that the experiment means the same wherever it is written next.
pub(super) fn anchor_path(key: &Key, value: Value, folder: &Path) -> Value {
    let is_name =
        |text: &str| NAMED_SOURCES.contains(&text) && !(text == OWN_COPY_SOURCE && folder.join(text).is_dir());
    match value.as_str() {
        Some(text) if takes_files(key) && !is_built_in(text) && !is_name(text) => beside(folder, text).into(),
        _ => value,
    }
}

impl Experiment {
    /// Its paths and web addresses, and its named data sets.
    pub fn files(&self) -> Vec<String> {
        let mut files = Vec::new();
        self.with_files(|file| {
            files.push(file.to_owned());
            file.into()
        });
        files.sort();
        files.dedup();
        files
    }

    /// The same experiment with each of [`Self::files`] replaced.
    pub fn with_files(&self, mut replace: impl FnMut(&str) -> String) -> Self {
        let mut changed = self.clone();
        let Self { settings, sweep, .. } = &mut changed;
        let mut texts: Vec<&mut String> = Vec::new();
        for (name, text) in [
            ("source", &mut settings.source),
            ("test_source", &mut settings.test_source),
            ("weights", &mut settings.weights),
        ] {
            texts.extend(text.as_mut().filter(|_| self.swept(name).is_none()));
        }
        let swept = sweep.iter_mut().filter(|axis| takes_files(axis.key)).flat_map(|axis| &mut axis.values);
        texts.extend(swept.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None }));
        texts.into_iter().filter(|text| !is_built_in(text)).for_each(|text| *text = replace(text));
        changed
    }

    pub(crate) fn is_weights(&self, file: &str) -> bool {
        self.settings.weights.as_deref() == Some(file)
            || self.swept("weights").is_some_and(|all| all.contains(&file.into()))
    }

    /// The name of one of its files beside a page. Data that may be several files goes there as a zip.
    pub(crate) fn hosted_name(&self, file: &str) -> String {
        let name = file_name(file);
        let is_whole = [".npz", ".zip", ".tar", ".tar.gz", ".tgz", ".csv", ".tsv", ".xlsx", ".csv.gz"]
            .iter()
            .any(|ending| name.to_lowercase().ends_with(ending));
        if is_whole || self.is_weights(file) { name.into() } else { format!("{name}.zip") }
    }

    /// Whether it needs a data set that a browser lacks.
    pub(crate) fn has_named_source(&self) -> bool {
        self.files().iter().any(|file| NAMED_SOURCES.contains(&&**file))
    }
}
