//! Trains a sweep into a folder, saves it as it goes, and goes on from what an earlier process saved there.

use std::io;
use std::ops::ControlFlow;
use std::time::Duration;

use web_time::Instant;

use super::files::VERSION;
use super::journal::{self, Entry, Heading, Log, Spent};
use super::{Folder, Kept, Results};
use crate::error::{Error, Result};
use crate::sweep::{Event, Options, Outcome, Plan, Underway};

pub type Sink<'a> = &'a mut dyn FnMut(Event) -> ControlFlow<()>;

pub struct Recorder<'a> {
    folder: &'a Folder,
    plan: &'a Plan,
    log: Log,
    saves_weights: bool,
    /// What earlier processes did, and on what, and with which versions.
    kept: Vec<Option<Kept>>,
    spent: Spent,
    devices: Vec<String>,
    versions: Vec<String>,
    underway: Underway,
    started: Instant,
    /// When the first checkpoint came that is not yet on the disk.
    unsaved_since: Option<Instant>,
    last_saved: Instant,
}

impl<'a> Recorder<'a> {
    /// Weights are also saved if an earlier process saved them. `command` is what was typed.
    pub fn open(folder: &'a Folder, plan: &'a Plan, saves_weights: bool, command: Option<String>) -> Result<Self> {
        let (facts, staging) = (&plan.outline.facts, folder.staging());
        let (data_hash, experiment_hash) = (facts.data_hash.clone(), facts.experiment_hash.clone());
        let heading = Heading { format: journal::FORMAT, data_hash, experiment_hash, shard: facts.shard, command };
        let mut entries = Vec::new();
        let log = Log::open(&staging, &heading, |entry| entries.push(entry)).map_err(|error| unsaved(folder, error))?;
        let underway = journal::read_checkpoint(&staging).map_err(|error| unsaved(folder, error))?;
        let had_weights = entries.iter().any(|entry| matches!(entry, Entry::Began { saves_weights: true, .. }));
        let mut recorder = Self {
            folder,
            plan,
            log,
            saves_weights: saves_weights || had_weights,
            kept: vec![None; plan.outline.runs()],
            spent: Spent::default(),
            devices: Vec::new(),
            versions: Vec::new(),
            underway: underway.unwrap_or_else(|| Underway::new(&plan.outline)),
            started: Instant::now(),
            unsaved_since: None,
            last_saved: Instant::now(),
        };
        recorder.recall(entries);
        Ok(recorder)
    }

    fn recall(&mut self, entries: Vec<Entry>) {
        let mut idle = None;
        for entry in entries {
            self.spent = match entry {
                // A process counts only once it has saved some work.
                Entry::Began { device, version, .. } => {
                    idle = Some((device, version));
                    continue;
                }
                Entry::Checkpointed(spent) => spent,
                Entry::Finished { runs, kept, weights, spent } => {
                    let needs_weights = self.saves_weights && matches!(kept.outcome, Outcome::Ok(_));
                    let has_weights = |run: usize| {
                        weights.is_some() && self.folder.staged_weights(run).map(|file| journal::crc(&file)) == weights
                    };
                    for run in runs.into_iter().filter(|run| !needs_weights || has_weights(*run)) {
                        self.kept.get_mut(run).into_iter().for_each(|own| *own = Some((*kept).clone()));
                    }
                    spent
                }
            };
            if let Some((device, version)) = idle.take() {
                self.devices.push(device);
                self.versions.push(version);
            }
        }
        self.underway.forget(|run| self.kept.get(run).is_none_or(Option::is_some));
    }

    /// How many runs are finished, and how many more are under way.
    pub fn saved(&self) -> [usize; 2] {
        [self.kept.iter().flatten().count(), self.underway.runs()]
    }

    /// Has `run` train the rest, as [`Plan::run_with`] does, with a checkpoint `every` so often. `watch` sees the results
    /// after each event.
    pub fn train(
        mut self,
        run: impl FnOnce(Options, Sink) -> Result<()>,
        every: Duration,
        mut watch: impl FnMut(&Results),
    ) -> Result<Results> {
        let (finished, underway): (Vec<bool>, _) =
            (self.kept.iter().map(Option::is_some).collect(), self.underway.clone());
        let options = Options {
            save_weights: self.saves_weights,
            finished: &finished,
            underway: Some(&underway),
            checkpoint_every: Some(every),
            ..Options::default()
        };
        let (mut results, mut saved) = (None, Ok(()));
        let trained = run(options, &mut |event| {
            saved = self.record(event, &mut results, every);
            results.iter().for_each(&mut watch);
            if saved.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if let (Err(_), Ok(()), Some(results)) = (&trained, &saved, &results) {
            saved = self.save_checkpoint(results);
        }
        let goes_on = |error| match error {
            Error::Failure(cause) => Error::Failure(format!("{cause}. The same command carries on from what is saved")),
            error => error,
        };
        trained.and(saved).map_err(goes_on)?;
        Ok(self.whole(results.expect("a sweep starts with an event")))
    }

    fn record(&mut self, event: Event, results: &mut Option<Results>, every: Duration) -> Result<()> {
        let (mut finished, is_first) = (None, results.is_none());
        match (&event, &*results) {
            (Event::Started { device, .. }, _) => {
                let (device, version) = (device.to_string(), VERSION.into());
                self.add(&Entry::Began { device, version, saves_weights: self.saves_weights })?;
            }
            (Event::Finished { runs, weights, .. }, _) if !runs.is_empty() => {
                weights
                    .iter()
                    .try_for_each(|file| runs.iter().try_for_each(|run| self.folder.write_weights(*run, file)))?;
                finished = Some((runs.clone(), weights.as_deref().map(journal::crc)));
            }
            (Event::Checkpoints(_), Some(results)) => {
                self.underway.absorb(&event, &results.curves);
                self.unsaved_since.get_or_insert_with(Instant::now);
            }
            _ => {}
        }
        Results::absorb(results, event);
        let results = results.as_mut().expect("a sweep starts with an event");
        if is_first {
            let kept = std::mem::take(&mut self.kept).into_iter().enumerate();
            kept.for_each(|(run, kept)| kept.into_iter().for_each(|kept| results.reuse(run, kept)));
        }
        // Runs of different lengths can diverge together, each with a curve of its own.
        for (runs, weights) in finished.iter().flat_map(|(runs, weights)| {
            runs.chunk_by(|a, b| results.curves[*a] == results.curves[*b]).map(|runs| (runs.to_vec(), *weights))
        }) {
            let kept = results.kept(runs[0]).expect("it has finished").into();
            self.add(&Entry::Finished { runs, kept, weights, spent: self.spent(results) })?;
        }
        // The other threads' checkpoints come a moment later, and go into the same file. Those of ranks come at any time.
        let is_due = self.last_saved.elapsed() >= every - every / 5;
        match is_due && self.unsaved_since.is_some_and(|since| since.elapsed() >= every / 5) {
            true => self.save_checkpoint(results),
            false => Ok(()),
        }
    }

    fn save_checkpoint(&mut self, results: &Results) -> Result<()> {
        if self.unsaved_since.take().is_none() {
            return Ok(());
        }
        self.last_saved = Instant::now();
        self.underway.forget(|run| results.outcomes[run].is_some());
        self.add(&Entry::Checkpointed(self.spent(results)))?;
        let written = self.log.sync().and_then(|()| journal::write_checkpoint(&self.folder.staging(), &self.underway));
        written.map_err(|error| unsaved(self.folder, error))
    }

    fn add(&mut self, entry: &Entry) -> Result<()> {
        self.log.add(entry).map_err(|error| unsaved(self.folder, error))
    }

    fn spent(&self, results: &Results) -> Spent {
        let seconds = self.spent.seconds + results.seconds.unwrap_or_else(|| self.started.elapsed().as_secs_f64());
        Spent { seconds, steps: self.spent.steps + results.steps_computed }
    }

    /// The results of all processes together.
    fn whole(self, mut results: Results) -> Results {
        let Spent { seconds, steps } = self.spent(&results);
        (results.seconds, results.steps_computed) = (Some(seconds), steps);
        results.outline.facts.work = self.plan.outline.facts.work;
        results.began_on(&self.devices);
        let notes = [results.change_of_device(), other_version(&self.versions)];
        results.outline.facts.notes.extend(notes.into_iter().flatten());
        results
    }
}

/// Says so, if any of these versions is not this one.
pub(super) fn other_version(versions: &[String]) -> Option<String> {
    let other = versions.iter().find(|version| *version != VERSION)?;
    Some(format!("Version {other} of sgdem trained a part of this sweep."))
}

fn unsaved(folder: &Folder, error: io::Error) -> Error {
    Error::Failure(format!("cannot save the sweep in {}: {error}", folder.path().display()))
}
