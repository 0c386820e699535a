//! Keeps long sweeps, finished or not, from one start of the app to the next.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::cache::Cache;
use super::platform::Platform;
use super::rescue::{Rescue, finished};
use super::worker::{Resuming, TRAIN_ALIKE};
use crate::experiment::Experiment;
use crate::results::{Kept, Results};
use crate::sweep::{Event, Underway};

/// How many sweeps are kept. The one that was saved longest ago makes room.
const MOST_KEPT: usize = 30;

/// What is known of a kept sweep without reading its runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub experiment: Experiment,
    pub finished: usize,
    version: String,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    device_id: String,
    /// If there were several.
    devices: Vec<String>,
    runs: Vec<((u128, u32), Kept)>,
    underway: Underway,
}

/// A sweep to be kept. Turning it into text can take a moment.
pub struct Keepsake {
    pub label: Label,
    contents: Contents,
}

impl Keepsake {
    /// The label in the first line, and the rest in the second.
    pub fn to_text(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string(&self.label)? + "\n" + &serde_json::to_string(&self.contents)?)
    }
}

pub struct Keeper {
    /// A sweep is kept once it has taken this long, and saved again as often.
    pub every: Duration,
    /// The latest first.
    pub labels: Vec<Label>,
    platform: Rc<dyn Platform>,
    /// The last sweep that started or was recalled, and its checkpoints.
    current: Option<Experiment>,
    underway: Underway,
    /// Its runs, if they are from several devices.
    mixed: Option<Contents>,
    started: Instant,
    /// Set while there is unsaved work.
    due: Option<Instant>,
}

impl Keeper {
    pub(super) fn new(platform: Rc<dyn Platform>) -> Self {
        let labels = platform.kept().into_iter().filter_map(|line| serde_json::from_str::<Label>(&line).ok());
        Self {
            every: Duration::from_secs(10),
            labels: labels.collect(),
            platform,
            current: None,
            underway: Underway::default(),
            mixed: None,
            started: Instant::now(),
            due: None,
        }
    }

    /// The kept sweeps whose runs this version can go on from.
    pub fn usable(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter().filter(|label| TRAIN_ALIKE.contains(&&*label.version))
    }

    pub fn label_of(&self, experiment: &Experiment) -> Option<&Label> {
        self.usable().find(|label| label.experiment.trains_like(experiment))
    }

    pub fn trouble(&self) -> Option<String> {
        self.platform
            .keeping_trouble()
            .map(|cause| format!("This sweep cannot be kept for later ({cause}). Export saves it."))
    }

    fn is_current(&self, experiment: &Experiment) -> bool {
        self.current.as_ref().is_some_and(|current| current.trains_like(experiment))
    }

    /// Reads what is kept of these settings into the cache. What several devices trained is returned instead.
    pub(super) fn recall(&mut self, experiment: &Experiment, cache: &mut Cache) -> Option<Rescue> {
        let label = self.label_of(experiment).filter(|_| !self.is_current(experiment));
        let text = label.and_then(|label| self.platform.recall(&label.name));
        if let Some(contents) = text.and_then(|text| serde_json::from_str::<Contents>(text.split_once('\n')?.1).ok()) {
            (self.current, self.underway, self.mixed) = (Some(experiment.clone()), contents.underway.clone(), None);
            match contents.devices.is_empty() {
                true => contents
                    .runs
                    .into_iter()
                    .for_each(|((key, seed), kept)| cache.put(&contents.device_id, key, seed, kept)),
                false => self.mixed = Some(contents),
            }
        }
        let Contents { devices, runs, .. } = self.mixed.as_ref().filter(|_| self.is_current(experiment))?;
        let note = format!("Some of these runs are from the {}.", devices[0]);
        Some(Rescue { runs: runs.iter().cloned().collect(), devices: devices.clone(), note })
    }

    /// With `any_device`, runs go on from the checkpoints of another.
    pub(super) fn resuming(&mut self, experiment: &Experiment, any_device: bool) -> Resuming {
        self.underway.device_id.take_if(|_| any_device);
        Resuming { underway: self.is_current(experiment).then(|| self.underway.clone()), every: Some(self.every) }
    }

    pub(super) fn begin(&mut self, Results { outline, device, .. }: &Results) {
        if !self.is_current(&outline.experiment) || !self.underway.is_for(outline, &device.id) {
            (self.underway, self.mixed) = (Underway::new(outline), None);
            self.underway.device_id = Some(device.id.clone());
        }
        (self.current, self.started, self.due) = (Some(outline.experiment.clone()), Instant::now(), None);
    }

    /// `results` have yet to absorb the event.
    pub(super) fn follow(&mut self, event: &Event, results: &Results) {
        let wait = match event {
            // The other threads' checkpoints come a moment later.
            Event::Checkpoints(_) => self.every / 5,
            Event::Finished { .. } => self.every,
            _ => return,
        };
        self.underway.absorb(event, &results.curves);
        let due = Instant::now() + wait;
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    pub(super) fn is_due(&self) -> bool {
        self.due.is_some_and(|due| due <= Instant::now())
    }

    /// Saves the sweep that last began, if it is a long one and has new work.
    pub(super) fn save(&mut self, results: &Results) {
        let (outline, device_id) = (&results.outline, results.device.id.clone());
        let name = format!("{:.24}-{}-{}", outline.grid_hash(), outline.seeds, device_id.replace(':', ""));
        let is_long = self.started.elapsed() >= self.every || self.labels.iter().any(|label| label.name == name);
        if self.due.take().is_none() || !is_long {
            return;
        }
        self.underway.forget(|run| results.outcomes.get(run).is_none_or(Option::is_some));
        let (devices, underway) = (outline.facts.devices.clone(), self.underway.clone());
        let contents = || Contents {
            device_id: device_id.clone(),
            devices: devices.clone(),
            runs: finished(results).collect(),
            underway: underway.clone(),
        };
        self.mixed = (!devices.is_empty()).then(contents);

        let (experiment, version) = (outline.experiment.clone(), env!("CARGO_PKG_VERSION").into());
        let label = Label { name, experiment, finished: results.finished, version };
        self.labels.retain(|other| other.name != label.name);
        self.labels.insert(0, label.clone());
        let oldest = self.labels.split_off(self.labels.len().min(MOST_KEPT));
        self.platform
            .keep(Keepsake { label, contents: contents() }, oldest.into_iter().map(|label| label.name).collect());
    }
}
