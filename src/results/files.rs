//! The files of a results folder, wherever they go.

use std::io::{self, Cursor, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Metric, Results, Topic, Verdict, groups_file};
use crate::backend::DeviceKind;
use crate::digits::hex;
use crate::sweep::{Facts, Surveyed};

pub(super) const FORMAT: u32 = 1;
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(super) struct Meta {
    pub format: u32,
    pub version: String,
    pub command: Option<String>,
    pub device: String,
    pub device_id: String,
    pub device_kind: DeviceKind,
    pub seconds: f64,
    pub steps_computed: u64,
    /// Tells whether the numbers in `runs.csv` have been edited.
    pub runs_hash: String,
    pub test_set_ci95: Option<f64>,
    /// Tells whether `groups.csv` has been edited. Folders from before version 0.8.0 have neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups_hash: Option<String>,
    /// With the numbers of their runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub surveyed: Vec<(usize, Surveyed)>,
    /// With twins, the highest upper end of any probe's interval, for each grid point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stability_limits: Vec<f64>,
    #[serde(flatten)]
    pub facts: Facts,
}

/// What a results folder holds beyond the numbers.
pub struct Extras<'a> {
    pub verdict: &'a Verdict,
    pub svg: &'a str,
    /// What was typed, if a terminal made them.
    pub command: Option<String>,
}

/// Writes one file's content.
pub(super) type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Takes a file's name and its content.
pub(super) type Put<'a, E> = &'a mut dyn FnMut(&str, Fill) -> Result<(), E>;

impl Results {
    /// Calls `put` with the name and the content of each file but the weights.
    pub(super) fn write_files<E>(&self, extras: &Extras, put: Put<E>) -> Result<(), E> {
        let experiment = &self.outline.experiment;
        put("experiment.toml", &|file| file.write_all(experiment.to_toml().as_bytes()))?;
        put("runs.csv", &|file| self.runs_table().write_csv(file))?;
        put("summary.csv", &|file| self.summary_table().write_csv(file))?;
        put("comparisons.csv", &|file| self.comparisons_table(extras.verdict).write_csv(file))?;
        put("verdict.json", &|file| writeln!(file, "{:#}", extras.verdict.to_json()))?;
        put("curves.csv", &|file| self.curves_table().write_csv(file))?;
        if (0..self.outcomes.len()).any(|run| self.test_groups(run).is_some()) {
            put(groups_file::NAME, &|file| self.groups_table().write_csv(file))?;
        }
        if let Some(table) = self.tuned_table() {
            put("compare.csv", &|file| self.compare_table().write_csv(file))?;
            put("compare.tex", &|file| file.write_all(table.to_latex(&experiment.title).as_bytes()))?;
        }
        if !Topic::measured_in(experiment.settings()).is_empty() {
            put("bounds.csv", &|file| self.bounds_table().write_csv(file))?;
        }
        put("figure.svg", &|file| file.write_all(extras.svg.as_bytes()))?;
        self.write_meta(extras.command.clone(), put)
    }

    /// It comes last, and marks a folder as finished.
    pub(super) fn write_meta<E>(&self, command: Option<String>, put: Put<E>) -> Result<(), E> {
        let stored = self.stored.as_ref();
        let meta = Meta {
            format: FORMAT,
            version: stored.map_or(VERSION, |stored| &stored.version).into(),
            command: command.or(stored.and_then(|stored| stored.command.clone())),
            device: self.device.to_string(),
            device_id: self.device.id.clone(),
            device_kind: self.device.kind,
            seconds: self.seconds.unwrap_or_default(),
            steps_computed: self.steps_computed,
            runs_hash: self.runs_hash(),
            test_set_ci95: self.test_set_ci95(),
            groups_hash: self.groups_hash(),
            surveyed: (0..self.outcomes.len())
                .map(|run| (run, self.surveyed(run)))
                .filter(|(_, own)| *own != Surveyed::default())
                .collect(),
            stability_limits: self.stability_limits.clone(),
            facts: self.outline.facts.clone(),
        };
        put("meta.json", &|file| writeln!(file, "{}", serde_json::to_string_pretty(&meta)?))
    }

    /// A results folder in one file.
    pub fn to_zip(&self, extras: &Extras) -> io::Result<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        self.write_files(extras, &mut |name, fill| {
            archive.start_file(name, zip::write::SimpleFileOptions::default())?;
            fill(&mut archive)
        })?;
        Ok(archive.finish()?.into_inner())
    }

    /// A hash of all runs' test groups, if any run has them.
    pub(super) fn groups_hash(&self) -> Option<String> {
        let mut all = (0..self.outcomes.len()).filter_map(|run| self.test_groups(run)).peekable();
        all.peek()?;
        let hasher =
            all.fold(Sha256::new(), |hasher, groups| hasher.chain_update(bytemuck::cast_slice::<_, u8>(groups)));
        Some(hex(&hasher.finalize()))
    }

    /// A hash of each run's outcome.
    pub(super) fn runs_hash(&self) -> String {
        let mut hasher = Sha256::new();
        for run in 0..self.outcomes.len() {
            self.diverged_at(run).iter().for_each(|step| hasher.update(step.to_le_bytes()));
            let values = Metric::ALL.iter().filter_map(|metric| self.value(run, *metric));
            values.for_each(|value| hasher.update(value.to_le_bytes()));
        }
        hex(&hasher.finalize())
    }
}
