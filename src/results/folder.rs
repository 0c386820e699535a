//! The results folder. Nothing in one is ever overwritten.
//!
//! Files are written into `.unfinished` inside it, under a lock, and are moved up at the end with `meta.json` last.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::files::{Extras, Fill, Put};
use super::journal::{self, Heading};
use super::shard::StoredShard;
use super::stored::read_meta;
use super::{Metric, Results};
use crate::error::{Error, Result, bad_input};
use crate::sweep::Outline;

const STAGING: &str = ".unfinished";
const LOCK: &str = "lock";
/// A file that is being written.
const PART: &str = "part";
const META: &str = "meta.json";

/// What a path turned out to be.
pub enum Claim {
    /// It was new, empty, or held this experiment unfinished, and is now ours.
    Free(Folder),
    /// It holds the finished results of this experiment.
    Finished(Box<Results>),
    /// It holds something else, as the text says.
    Taken(&'static str),
}

/// A folder that is being written. Dropping it before any work is saved leaves things as they were.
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
        let (staging, finished) = (path.join(STAGING), || {
            read_finished(path, outline, needs_weights).map_or_else(Claim::Taken, Claim::Finished)
        });
        if !staging.exists() && !is_free(path).map_err(unusable)? {
            return Ok(finished());
        }

        let made = path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(&staging).map_err(unusable)?;
        let lock = File::options().create(true).append(true).open(staging.join(LOCK)).map_err(unusable)?;
        // Some network file systems have no locks. There, only the check before the last move guards the folder.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(Claim::Taken("is being written by another process"));
        }
        let mut folder = Self { path: path.into(), lock: Some(lock), made };
        // Only now is it sure which folder the path names, and that no other process is about to finish in it.
        if staging.join(META).exists() {
            folder.move_up()?;
        }
        if path.join(META).exists() {
            return Ok(finished());
        }
        match journal::peek(&staging) {
            Some((heading, true)) if heading.format != journal::FORMAT => {
                return Ok(Claim::Taken(
                    "holds an unfinished sweep whose journal is damaged, or is of a later version",
                ));
            }
            Some((heading, true)) if heading.data_hash != outline.facts.data_hash => {
                return Ok(Claim::Taken("holds an unfinished sweep on other data"));
            }
            Some((heading, true)) if heading.experiment_hash != outline.facts.experiment_hash => {
                return Ok(Claim::Taken("holds an unfinished sweep of another experiment"));
            }
            Some((heading, true)) if heading.shard != outline.facts.shard => {
                return Ok(Claim::Taken("holds an unfinished sweep with another `--shard`"));
            }
            Some((_, true)) => return Ok(Claim::Free(folder)),
            _ if !is_free(path).map_err(unusable)? => return Ok(Claim::Taken("holds other files")),
            _ => {}
        }
        for entry in folder.staged(&[LOCK]).map_err(unusable)? {
            if entry.is_dir() { fs::remove_dir_all(entry) } else { fs::remove_file(entry) }.map_err(unusable)?;
        }
        Ok(Claim::Free(folder))
    }

    /// The heading of the sweep in `path`, if that was interrupted or is running.
    pub(super) fn unfinished(path: &Path) -> Option<Heading> {
        Some(journal::peek(&path.join(STAGING)).filter(|_| !path.join(META).exists())?.0)
    }

    /// Says so, if `path` holds a sweep that was interrupted or is running.
    pub(super) fn refuse_unfinished(path: &Path) -> Result<()> {
        match Self::unfinished(path) {
            Some(heading) => {
                let command = heading.command.map_or(String::new(), |command| format!(": {command}"));
                Err(bad_input!("this sweep is unfinished. The command that began it carries on{command}"))
            }
            None => Ok(()),
        }
    }

    /// Whether the results of the journal's sweep are in place.
    fn is_finished(&self) -> bool {
        let meta = fs::read(self.path.join(META)).ok().and_then(|bytes| read_meta(&bytes).ok());
        meta.zip(journal::peek(&self.staging()))
            .is_some_and(|(meta, (heading, _))| meta.facts.experiment_hash == heading.experiment_hash)
    }

    pub(super) fn staging(&self) -> PathBuf {
        self.path.join(STAGING)
    }

    pub(super) fn staged_weights(&self, run: usize) -> Option<Vec<u8>> {
        fs::read(self.staging().join(weights_name(run))).ok()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write_weights(&self, run: usize, safetensors: &[u8]) -> Result<()> {
        self.write(&weights_name(run), &|file| file.write_all(safetensors)).map(drop)
    }

    /// Writes everything but the weights, and puts it all in place.
    pub fn finish(self, results: &Results, extras: &Extras) -> Result<()> {
        self.put_in_place(results, |put| results.write_files(extras, put))
    }

    /// Likewise for the results of a shard. `command` is what was typed.
    pub fn finish_shard(self, results: &Results, command: Option<String>) -> Result<()> {
        let crc =
            |run: usize| results.measures(run).and_then(|_| self.staged_weights(run)).map(|file| journal::crc(&file));
        let crcs: Vec<Option<u32>> = (0..results.outcomes.len()).map(crc).collect();
        self.put_in_place(results, |put| results.write_shard(&crcs, command, put))
    }

    fn put_in_place(mut self, results: &Results, write: impl FnOnce(Put<Error>) -> Result<()>) -> Result<()> {
        // The journal goes once these are in place, so they must be on the disk by then.
        let weights =
            (0..results.outcomes.len()).map(weights_name).take_while(|_| self.staging().join("weights").exists());
        for name in weights {
            match File::options().append(true).open(self.staging().join(&name)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                file => file.and_then(|file| file.sync_data()).map_err(|error| self.unwritten(&name, error))?,
            }
        }
        write(&mut |name, fill| {
            let written = self.write(PART, fill).and_then(|file| {
                let named =
                    file.sync_data().and_then(|()| fs::rename(self.staging().join(PART), self.staging().join(name)));
                named.map_err(|error| self.unwritten(name, error))
            });
            written.map_err(|error| error.at(format!("the runs are saved, and the same command will write {name}")))
        })?;
        self.move_up()
    }

    fn write(&self, name: &str, fill: Fill) -> Result<File> {
        let path = self.staging().join(name);
        let write = || {
            fs::create_dir_all(path.parent().expect("it is inside the folder"))?;
            let mut file = BufWriter::new(File::create(&path)?);
            fill(&mut file).and_then(|()| Ok(file.into_inner()?))
        };
        write().map_err(|error| self.unwritten(name, error))
    }

    fn unwritten(&self, name: &str, error: io::Error) -> Error {
        // On a full disk, the half that was written is in the way.
        let _ = fs::remove_file(self.staging().join(PART));
        Error::Failure(format!("cannot write {}: {error}", self.staging().join(name).display()))
    }

    /// With `meta.json` last.
    fn staged(&self, but: &[&str]) -> io::Result<Vec<PathBuf>> {
        let paths = fs::read_dir(self.staging())?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| !but.iter().any(|name| path.ends_with(name)));
        paths.sort_by_key(|path| path.ends_with(META));
        Ok(paths)
    }

    /// `meta.json` is staged last too, so while it is there, any process can finish the move.
    fn move_up(&mut self) -> Result<()> {
        let moved = self.staged(&[&[LOCK, PART], &journal::FILES[..]].concat()).and_then(|staged| {
            let place = |path: &Path| self.path.join(path.file_name().unwrap_or_default());
            if let Some(taken) = staged.iter().map(|path| place(path)).find(|place| place.exists()) {
                return Err(io::Error::other(format!("{} is in the way", taken.display())));
            }
            staged.iter().try_for_each(|path| fs::rename(path, place(path)))
        });
        moved.map_err(|error| {
            // Without its lock, the folder is not cleaned up.
            self.lock = None;
            Error::Failure(format!("the results are in {}, and cannot be moved up: {error}", self.staging().display()))
        })
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let has_work = || journal::peek(&self.staging()).is_some_and(|(_, has_work)| has_work);
        if self.lock.is_some() && (self.is_finished() || !has_work()) {
            // Failing to tidy up loses nothing, and `remove_dir` leaves a folder that holds anything.
            let _ = fs::remove_dir_all(self.staging());
            let _ = self.made.iter().try_for_each(fs::remove_dir);
        }
    }
}

pub(super) fn weights_name(run: usize) -> String {
    format!("weights/{run}.safetensors")
}

pub(super) fn is_free(path: &Path) -> io::Result<bool> {
    if !path.exists() {
        return Ok(true);
    }
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    Ok(names.iter().all(|name| name == STAGING || name == ".DS_Store"))
}

fn read_finished(path: &Path, outline: &Outline, needs_weights: bool) -> Result<Box<Results>, &'static str> {
    let meta = fs::read(path.join(META)).ok().and_then(|bytes| read_meta(&bytes).ok());
    let facts = meta.ok_or("holds other files")?.facts;
    if facts.data_hash != outline.facts.data_hash {
        return Err("holds results from other data");
    }
    let wanted = &outline.facts.experiment_hash;
    if facts.experiment_hash != *wanted && facts.retitled_hash.as_ref() != Some(wanted) {
        return Err("holds the results of another experiment");
    }
    if facts.shard != outline.facts.shard {
        return Err("holds this experiment, run with another `--shard` or with none");
    }
    let whole = ["experiment.toml", "runs.csv", "summary.csv", "comparisons.csv", "curves.csv", "figure.svg"];
    if facts.shard.is_none() && !whole.iter().all(|name| path.join(name).is_file()) {
        return Err("holds this experiment, but some of its files are missing");
    }
    let is_intact = |results: &Results| !results.is_edited() && results.outcomes.len() == outline.runs();
    let results = match facts.shard {
        Some(_) => StoredShard::read(path).map(|shard| shard.results),
        None => Results::load(path),
    };
    let results = results.ok().filter(is_intact);
    let results = results.ok_or("holds this experiment, but one of its files has been changed")?;
    let mut surviving = (0..outline.runs()).filter(|run| results.value(*run, Metric::TestLoss).is_some());
    if needs_weights && !surviving.all(|run| path.join(weights_name(run)).is_file()) {
        return Err("holds these results without their weights");
    }
    Ok(Box::new(results))
}
