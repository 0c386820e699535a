//! The results folder. Nothing in one is ever overwritten.
//!
//! Files are written into `.unfinished` inside it, under a lock, and are moved up at the end with `meta.json` last.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Metric, Results, Verdict};
use crate::backend::{DeviceInfo, DeviceKind};
use crate::error::{Error, Result, bad_input};
use crate::experiment::Experiment;
use crate::sweep::{Outcome, Outline, hex};

const FORMAT: u32 = 1;
const STAGING: &str = ".unfinished";
const LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
struct Meta {
    format: u32,
    version: String,
    device: String,
    device_id: String,
    device_kind: DeviceKind,
    data_hash: String,
    experiment_hash: String,
    /// Tells whether the numbers in `runs.csv` have been edited.
    runs_hash: String,
    classes: Vec<String>,
    seconds: f64,
    steps_computed: u64,
    steps_requested: u64,
    notes: Vec<String>,
}

/// What a path turned out to be.
pub enum Claim {
    /// It was new or empty, and is now ours.
    Free(Folder),
    /// It holds the finished results of this experiment, here without their curves.
    Finished(Box<Results>),
    /// It holds something else, as the text says.
    Taken(&'static str),
}

/// A folder that is being written. Dropping it unfinished leaves things as they were.
pub struct Folder {
    path: PathBuf,
    lock: Option<File>,
    /// The folders made for it, innermost first.
    made: Vec<PathBuf>,
}

impl Folder {
    pub fn claim(path: &Path, outline: &Outline, needs_weights: bool) -> Result<Claim> {
        let unusable = |error: io::Error| bad_input!("cannot write results to {}: {error}", path.display());
        if path.exists() && !path.is_dir() {
            return Ok(Claim::Taken("is a file"));
        }
        if !is_free(path).map_err(unusable)? {
            return Ok(read_finished(path, outline, needs_weights).map_or_else(Claim::Taken, Claim::Finished));
        }

        let staging = path.join(STAGING);
        let made = path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(&staging).map_err(unusable)?;
        let lock = File::options().create(true).append(true).open(staging.join(LOCK)).map_err(unusable)?;
        // Some network file systems have no locks. There, only the check before the last move guards the folder.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(Claim::Taken("is being written by another process"));
        }
        let folder = Self { path: path.into(), lock: Some(lock), made };
        // Only now is it sure which folder the path names, and that no other process is about to finish in it.
        if !is_free(path).map_err(unusable)? {
            return Ok(Claim::Taken("holds other files"));
        }
        // What an interrupted sweep left.
        for entry in folder.staged().map_err(unusable)? {
            if entry.is_dir() { fs::remove_dir_all(entry) } else { fs::remove_file(entry) }.map_err(unusable)?;
        }
        Ok(Claim::Free(folder))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write_weights(&self, run: usize, safetensors: &[u8]) -> Result<()> {
        self.write(&weights_name(run), |file| file.write_all(safetensors))
    }

    /// Writes everything but the weights, and puts it all in place.
    pub fn finish(mut self, experiment: &Experiment, results: &Results, verdict: &Verdict, svg: &str) -> Result<()> {
        let Results { outline, device, .. } = results;
        let meta = Meta {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            device: device.to_string(),
            device_id: device.id.clone(),
            device_kind: device.kind,
            data_hash: outline.data_hash.clone(),
            experiment_hash: outline.experiment_hash.clone(),
            runs_hash: runs_hash(results),
            classes: outline.classes.clone(),
            seconds: results.seconds.unwrap_or_default(),
            steps_computed: results.steps_computed,
            steps_requested: outline.steps_requested,
            notes: outline.notes.clone(),
        };
        self.write("experiment.toml", |file| file.write_all(experiment.to_toml().as_bytes()))?;
        self.write("runs.csv", |file| results.runs_table().write_csv(file))?;
        self.write("summary.csv", |file| results.summary_table().write_csv(file))?;
        self.write("comparisons.csv", |file| results.comparisons_table(verdict).write_csv(file))?;
        self.write("curves.csv", |file| results.curves_table().write_csv(file))?;
        self.write("figure.svg", |file| file.write_all(svg.as_bytes()))?;
        self.write("meta.json", |file| writeln!(file, "{}", serde_json::to_string_pretty(&meta)?))?;
        self.move_up().map_err(|error| {
            // Without its lock, the folder is not cleaned up.
            self.lock = None;
            Error::Failure(format!(
                "the results are in {}, and cannot be moved up: {error}",
                self.path.join(STAGING).display()
            ))
        })
    }

    fn write(&self, name: &str, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
        let path = self.path.join(STAGING).join(name);
        let write = || {
            fs::create_dir_all(path.parent().expect("it is inside the folder"))?;
            let mut file = BufWriter::new(File::create(&path)?);
            fill(&mut file).and_then(|()| file.flush())
        };
        write().map_err(|error| Error::Failure(format!("cannot write {}: {error}", self.path.join(name).display())))
    }

    fn staged(&self) -> io::Result<Vec<PathBuf>> {
        let paths = fs::read_dir(self.path.join(STAGING))?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| !path.ends_with(LOCK));
        paths.sort_by_key(|path| path.ends_with("meta.json"));
        Ok(paths)
    }

    fn move_up(&self) -> io::Result<()> {
        let staged = self.staged()?;
        let place = |path: &Path| self.path.join(path.file_name().unwrap_or_default());
        if let Some(taken) = staged.iter().map(|path| place(path)).find(|place| place.exists()) {
            return Err(io::Error::other(format!("{} has appeared meanwhile", taken.display())));
        }
        staged.iter().try_for_each(|path| fs::rename(path, place(path)))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.lock.take().is_some() {
            // Failing to tidy up loses nothing, and `remove_dir` leaves a folder that holds anything.
            let _ = fs::remove_dir_all(self.path.join(STAGING));
            let _ = self.made.iter().try_for_each(fs::remove_dir);
        }
    }
}

fn weights_name(run: usize) -> String {
    format!("weights/{run}.safetensors")
}

/// A hash of each run's outcome.
fn runs_hash(results: &Results) -> String {
    let mut hasher = Sha256::new();
    for (run, outcome) in results.outcomes.iter().enumerate() {
        if let Some(Outcome::Diverged { step }) = outcome {
            hasher.update(step.to_le_bytes());
        }
        Metric::ALL
            .iter()
            .filter_map(|metric| results.value(run, *metric))
            .for_each(|x| hasher.update(x.to_le_bytes()));
    }
    hex(&hasher.finalize())
}

fn is_free(path: &Path) -> io::Result<bool> {
    if !path.exists() {
        return Ok(true);
    }
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    Ok(names.iter().all(|name| name == STAGING || name == ".DS_Store"))
}

fn read_finished(path: &Path, outline: &Outline, needs_weights: bool) -> Result<Box<Results>, &'static str> {
    let meta = fs::read(path.join("meta.json")).ok().and_then(|bytes| serde_json::from_slice::<Meta>(&bytes).ok());
    let meta = meta.filter(|meta| meta.format == FORMAT).ok_or("holds other files")?;
    if meta.data_hash != outline.data_hash {
        return Err("holds results from other data");
    }
    if meta.experiment_hash != outline.experiment_hash {
        return Err("holds the results of another experiment");
    }
    let name = meta.device.split_once(": ").map_or("", |(_, name)| name).into();
    let mut results = Results::new(outline.clone(), DeviceInfo { id: meta.device_id, kind: meta.device_kind, name });
    (results.seconds, results.steps_computed) = (Some(meta.seconds), meta.steps_computed);
    let runs = File::open(path.join("runs.csv")).ok().and_then(|file| results.read_runs(file));
    if runs.is_none() || runs_hash(&results) != meta.runs_hash {
        return Err("holds this experiment, but its runs.csv is missing or has been changed");
    }
    let others = ["experiment.toml", "summary.csv", "comparisons.csv", "curves.csv", "figure.svg"];
    if !others.iter().all(|name| path.join(name).is_file()) {
        return Err("holds this experiment, but some of its files are missing");
    }
    let mut surviving = (0..outline.runs()).filter(|run| results.value(*run, Metric::TestLoss).is_some());
    if needs_weights && !surviving.all(|run| path.join(weights_name(run)).is_file()) {
        return Err("holds these results without their weights");
    }
    Ok(Box::new(results))
}
