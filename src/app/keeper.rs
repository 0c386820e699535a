//! Keeps long sweeps, finished or not, from one start of the app to the next.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::cache::Cache;
use super::platform::Platform;
use super::rescue::{Rescue, finished};
use super::worker::{Preview, Resuming};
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
    /// `None` if several devices trained it.
    pub device_id: Option<String>,
    version: String,
    /// These say what its runs are. Its settings cannot, since a file may have changed or moved.
    grid: String,
    keys: BTreeSet<u128>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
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

/// What is kept of the settings that were last planned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    Finished(usize),
    /// They were kept, with other data or starting weights.
    Changed,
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
    /// The names of those whose runs have been in the cache.
    recalled: HashSet<String>,
    pub found: Option<Found>,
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
            recalled: HashSet::new(),
            found: None,
            started: Instant::now(),
            due: None,
        }
    }

    pub fn trouble(&self) -> Option<String> {
        self.platform
            .keeping_trouble()
            .map(|cause| format!("This sweep cannot be kept for later ({cause}). Export saves it."))
    }

    fn is_current(&self, experiment: &Experiment) -> bool {
        self.current.as_ref().is_some_and(|current| current.trains_like(experiment))
    }

    /// Reads into the cache what is kept of a planned sweep's runs. If that is news, the sweep is to be asked for again,
    /// with the runs that several devices trained, if there are any.
    pub(super) fn recall(
        &mut self,
        experiment: &Experiment,
        plan: &Preview,
        cache: &mut Cache,
    ) -> Option<Option<Rescue>> {
        let device = &plan.device.id;
        let is_own =
            |label: &Label| label.grid == plan.grid && label.device_id.as_ref().is_none_or(|own| own == device);
        let finished =
            self.labels.iter().filter(|label| is_own(label)).map(|label| label.finished.min(experiment.runs())).max();
        let is_changed = |label: &Label| label.grid != plan.grid && label.experiment.trains_like(experiment);
        let changed = self.labels.iter().any(is_changed).then_some(Found::Changed);
        self.found = finished.map(Found::Finished).or(changed);

        let has_checkpoints = self.is_current(experiment) && self.underway.is_for(&plan.grid, device);
        let is_news = |label: &&Label| {
            let mut shared =
                plan.keys.iter().filter(|key| label.keys.contains(key) && label.device_id.as_ref() == Some(device));
            let is_unfinished = label.finished < label.experiment.runs();
            shared.any(|key| !self.recalled.contains(&label.name) || !cache.has(device, *key))
                || (is_own(label) && (label.device_id.is_none() || (is_unfinished && !has_checkpoints)))
        };
        let (news, mut rescue): (Vec<Label>, _) = (self.labels.iter().filter(is_news).cloned().collect(), None);
        for label in news.iter().rev() {
            self.recalled.insert(label.name.clone());
            let text = self.platform.recall(&label.name);
            let contents = text.and_then(|text| serde_json::from_str(text.split_once('\n')?.1).ok());
            let Some(Contents { devices, runs, underway }) = contents else { continue };
            if is_own(label) && !has_checkpoints {
                (self.current, self.underway) = (Some(experiment.clone()), underway);
            }
            match devices.first().map(|first| format!("Some of these runs are from the {first}.")) {
                Some(note) => rescue = Some(Rescue { runs: runs.into_iter().collect(), devices, note }),
                None => runs.into_iter().for_each(|((key, seed), kept)| cache.put(device, key, seed, kept)),
            }
        }
        (!news.is_empty()).then_some(rescue)
    }

    /// With `any_device`, runs go on from the checkpoints of another.
    pub(super) fn resuming(&mut self, experiment: &Experiment, any_device: bool) -> Resuming {
        self.underway.device_id.take_if(|_| any_device);
        Resuming { underway: self.is_current(experiment).then(|| self.underway.clone()), every: Some(self.every) }
    }

    pub(super) fn begin(&mut self, Results { outline, device, .. }: &Results) {
        if !self.is_current(&outline.experiment) || !self.underway.is_for(&outline.grid_hash(), &device.id) {
            self.underway = Underway::new(outline);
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
        if self.due.take().is_none() {
            return;
        }
        let (outline, grid, devices) =
            (&results.outline, results.outline.grid_hash(), results.outline.facts.devices.clone());
        let device_id = devices.is_empty().then(|| results.device.id.clone());
        let unfinished =
            format!("{grid:.24}-{}-{}", outline.seeds, device_id.as_deref().unwrap_or("several").replace(':', ""));
        if self.started.elapsed() < self.every && self.labels.iter().all(|label| label.name != unfinished) {
            return;
        }
        // A finished sweep has a name of its own, so that no other window's unfinished one can replace it.
        let name = if results.finished < outline.runs() { unfinished.clone() } else { format!("{unfinished}-done") };
        self.underway.forget(|run| results.outcomes.get(run).is_none_or(Option::is_some));
        let contents = Contents { devices, runs: finished(results).collect(), underway: self.underway.clone() };
        let label = Label {
            name,
            experiment: outline.experiment.clone(),
            finished: results.finished,
            device_id,
            version: env!("CARGO_PKG_VERSION").into(),
            grid,
            keys: contents.runs.iter().map(|((key, _), _)| *key).collect(),
        };

        self.labels.retain(|other| other.name != label.name && other.name != unfinished);
        self.labels.insert(0, label.clone());
        self.recalled.insert(label.name.clone());
        self.found = Some(Found::Finished(label.finished));
        let oldest = self.labels.split_off(self.labels.len().min(MOST_KEPT)).into_iter().map(|label| label.name);
        let dropped = oldest.chain((label.name != unfinished).then_some(unfinished)).collect();
        self.platform.keep(Keepsake { label, contents }, dropped);
    }
}
