//! Where the named data sets are kept on this machine.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Published;
use super::files::is_hidden;
use crate::experiment::Experiment;
use crate::fetch;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// The user's own copies, each in a folder of its name. They come first, and are not checked.
    pub data_dir: Option<PathBuf>,
    /// Where downloads go. Without it there are none.
    #[serde(skip)]
    pub cache: Option<PathBuf>,
    /// Replaces the published addresses. It has a folder for each name.
    #[serde(skip)]
    pub mirror: Option<String>,
}

/// How far a download has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Downloaded {
    pub file: String,
    pub bytes: u64,
    /// If the server says.
    pub total: Option<u64>,
}

impl Library {
    fn own_copy(&self, name: &str) -> Option<PathBuf> {
        let has_files = |folder: &PathBuf| {
            let mut entries = folder.read_dir().into_iter().flatten().flatten();
            entries.any(|entry| !is_hidden(&entry.file_name().to_string_lossy()))
        };
        self.data_dir.as_ref().map(|folder| folder.join(name)).filter(has_files)
    }

    pub(super) fn find(&self, published: &Published) -> Option<PathBuf> {
        let is_whole =
            |folder: &PathBuf| folder.is_dir() && published.files.iter().all(|(name, _)| folder.join(name).is_file());
        self.own_copy(published.name)
            .or_else(|| self.cache.as_ref().map(|cache| cache.join(published.name)).filter(is_whole))
    }

    /// The data sets that would be downloaded for an experiment.
    pub fn lacks(&self, experiment: &Experiment) -> Vec<&'static Published<'static>> {
        let named = experiment.files().into_iter().filter_map(|name| Published::named(&name));
        named
            .filter(|published| {
                self.cache.is_some() && !published.addresses.is_empty() && self.find(published).is_none()
            })
            .collect()
    }

    /// The same experiment with the paths of the user's own copies, so that it runs without the data folder.
    pub fn locate(&self, experiment: &Experiment) -> Experiment {
        let is_own = |file: &str| Published::named(file).is_some() && self.own_copy(file).is_some();
        experiment.with_files(|file| match &self.data_dir {
            Some(folder) if is_own(file) => fetch::beside(folder, file),
            _ => file.into(),
        })
    }
}
