//! The experiment being edited and the sweep that follows it, apart from how they are shown.

use std::rc::Rc;
use std::time::Duration;

use web_time::Instant;

use super::cache::Cache;
use super::history::History;
use super::keeper::Keeper;
use super::pace::{Pace, is_long_to_plan};
use super::platform::Platform;
use super::rescue::Rescue;
use super::shelf::Shelf;
use super::status::Status;
use super::worker::{Message, Preview, Report, Request, Resuming, Runner, Task, Where};
use crate::backend::DeviceChoice;
use crate::data::{Downloaded, Published};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::results::{Remedy, Results, Verdict};
use crate::sweep::{Event, Known};

/// A budget that no sweep meets, so that it is only planned.
const ONLY_PLAN: Option<f64> = Some(-1.0);

pub struct Lab {
    /// As the controls have it.
    pub experiment: Experiment,
    pub place: Where,
    pub status: Status,
    /// While set, nothing runs until it is asked to.
    pub is_held: bool,
    /// The last sweep's, until the next has numbers to show.
    pub results: Option<Results>,
    pub verdict: Option<Verdict>,
    /// Changes when the figures should be made anew.
    pub version: u64,
    /// Changes when they should catch up with more runs of the same sweep, which can wait a frame or two.
    pub(super) beat: u64,
    /// How often that happens.
    pub(super) redraw_every: Duration,
    /// Of the last settings that were planned.
    pub preview: Option<Preview>,
    /// Why the stored results on show cannot be recomputed here.
    pub obstacle: Option<Error>,
    /// Whether Run was pressed on stored results.
    pub is_recomputing: bool,
    /// Whether the present settings have stored results, on show or not.
    pub has_stored: bool,
    /// Whether a link chose the settings, and nobody has asked for work since. Then not even a long plan is made.
    pub is_wary: bool,
    pub hides_verdict: bool,
    pub history: History,
    pub keeper: Keeper,
    /// The data sets that Run would download first, and how far that has come.
    pub lacks: Vec<&'static Published<'static>>,
    pub download: Option<Downloaded>,
    /// Set if the GPU failed during this sweep.
    rescue: Option<Rescue>,
    shelf: Shelf,
    /// Whether the last request left out the runs in the cache.
    uses_cache: bool,
    /// Its budget, until kept runs have been looked for.
    unrecalled: Option<Option<f64>>,
    /// The sweep under way, until it has numbers to show.
    incoming: Option<Results>,
    /// Whether `results` belong to the present settings.
    is_current: bool,
    /// The settings that `status` is about.
    settled: (Experiment, Where),
    /// The work left in them, once they are planned.
    work: Option<f64>,
    /// When `results` first got ahead of the figures.
    changed_at: Option<Instant>,
    pace: Pace,
    cache: Cache,
    runner: Box<dyn Runner>,
}

impl Lab {
    /// Nothing happens until [`Self::open`].
    pub(super) fn new(place: Where, platform: Rc<dyn Platform>) -> Self {
        Self {
            experiment: Experiment::default(),
            settled: (Experiment::default(), place.clone()),
            place,
            status: Status::Waiting,
            is_held: false,
            results: None,
            verdict: None,
            version: 0,
            beat: 0,
            redraw_every: Duration::from_millis(200),
            preview: None,
            obstacle: None,
            is_wary: false,
            hides_verdict: false,
            history: History::default(),
            rescue: None,
            is_recomputing: false,
            has_stored: false,
            shelf: Shelf::default(),
            uses_cache: false,
            unrecalled: None,
            incoming: None,
            is_current: false,
            work: None,
            changed_at: None,
            pace: Pace::default(),
            cache: Cache::default(),
            lacks: Vec::new(),
            download: None,
            runner: platform.runner(),
            keeper: Keeper::new(platform),
        }
    }

    /// From now on, their settings show these results.
    pub(super) fn shelve(&mut self, stored: Results) {
        self.shelf.add(stored);
    }

    /// Turns to another experiment, and clears away the last one's results.
    pub(super) fn open(&mut self, experiment: Experiment, is_held: bool) {
        self.keep();
        let before = std::mem::replace(&mut self.settled.0, experiment.clone());
        if before != Experiment::default() && before != experiment {
            self.history.record(before);
        }

        (self.experiment, self.is_held, self.preview, self.settled.1) = (experiment, is_held, None, self.place.clone());
        self.show(None);
        self.follow_settings();
    }

    /// Acts on changed settings: runs them, or waits for Run. Returns whether there were any.
    pub fn settle(&mut self) -> bool {
        if self.settled.0 != self.experiment {
            self.history.record(self.settled.0.clone());
        }
        self.adopt_settings()
    }

    /// Undoes or redoes a change.
    pub fn step(&mut self, forwards: bool) {
        self.settle();
        self.history.step(&mut self.experiment, forwards);
        self.is_held &= self.experiment.lesson.is_some();
        self.adopt_settings();
    }

    fn adopt_settings(&mut self) -> bool {
        if (&self.settled.0, &self.settled.1) == (&self.experiment, &self.place) {
            return false;
        }
        let (before, place) = std::mem::replace(&mut self.settled, (self.experiment.clone(), self.place.clone()));
        if place.device != self.place.device {
            self.pace = Pace::default();
        }
        if !before.trains_like(&self.experiment) || place != self.place {
            self.follow_settings();
        } else if let Some(incoming) = &mut self.incoming {
            incoming.outline.experiment.show_like(&self.experiment);
        } else if self.is_current {
            let results = self.results.take();
            self.show(results);
        }
        true
    }

    fn follow_settings(&mut self) {
        self.keep();
        (self.work, self.obstacle, self.is_recomputing, self.has_stored) = (None, None, false, false);
        (self.lacks, self.download, self.keeper.found) = (self.place.library.lacks(&self.experiment), None, None);
        if let Some(stored) = self.shelf.find(&self.experiment) {
            self.show_stored(stored, ONLY_PLAN);
        } else if let Some(preset) = self.shelf.preset(&self.experiment) {
            self.request(Task::Stored { preset: preset.name.into() });
            self.await_results(Status::Running);
        } else if !self.lacks.is_empty() || (self.is_wary && is_long_to_plan(&self.experiment)) {
            self.runner.stop();
            self.incoming = None;
            self.await_results(Status::Waiting);
        } else {
            self.request_sweep(if self.is_held { ONLY_PLAN } else { Some(self.pace.budget()) });
            self.await_results(if self.is_held { Status::Waiting } else { Status::Running });
        }
    }

    /// The sweep is planned too, which tells whether it can be recomputed here, and in what time.
    fn show_stored(&mut self, mut results: Results, budget: Option<f64>) {
        results.keep_tallies();
        self.show(Some(results));
        (self.status, self.has_stored) = (Status::Done, true);
        if self.is_wary && is_long_to_plan(&self.experiment) { self.runner.stop() } else { self.request_afresh(budget) }
    }

    /// Has the next sweep run on the device with this id, unless the last was planned for it anyway.
    pub(super) fn prefer_device(&mut self, id: &str) {
        if self.preview.as_ref().is_some_and(|preview| preview.device.id != id) {
            self.place.device = id.parse().unwrap_or_default();
            self.pace = Pace::default();
        }
    }

    /// Goes back from a recomputation.
    pub fn return_to_stored(&mut self) {
        self.shelf.set_recomputed(&self.settled.0, false);
        self.follow_settings();
    }

    /// Trains the present settings, however long that takes. Stored results stay on show until that has begun.
    pub fn run(&mut self) {
        self.settle();
        (self.is_held, self.is_wary) = (false, false);
        if self.current().is_some_and(|results| results.stored.is_some()) {
            (self.is_recomputing, self.obstacle) = (true, None);
            return self.request_afresh(None);
        }
        self.request_sweep(None);
        self.await_results(Status::Running);
    }

    /// Makes the change that answers a caution, and trains what it adds unless that needs data that is not here.
    pub fn apply(&mut self, remedy: &Remedy) -> crate::Result<()> {
        let adds_runs = {
            let before = self.experiment.clone();
            remedy.apply(&mut self.experiment)?;
            !before.trains_like(&self.experiment)
        };
        self.settle();
        if adds_runs && self.lacks.is_empty() {
            self.run();
        }
        Ok(())
    }

    /// Ends a hold, and runs the settings if that is quick.
    pub fn release(&mut self) {
        self.is_held = false;
        self.follow_settings();
    }

    fn request_sweep(&mut self, budget: Option<f64>) {
        self.request_with(budget, None);
        self.unrecalled = Some(budget);
    }

    fn request_with(&mut self, budget: Option<f64>, rescue: Option<Rescue>) {
        self.keep();
        let known = rescue.as_ref().map_or_else(|| self.cache.known(), Rescue::known);
        let resuming = self.keeper.resuming(&self.settled.0, rescue.is_some());
        self.request(Task::Sweep { known, budget, hand: None, resuming });
        (self.uses_cache, self.rescue) = (true, rescue);
    }

    /// Only what is kept of an earlier recomputation is not trained again.
    fn request_afresh(&mut self, budget: Option<f64>) {
        let resuming = Resuming { underway: None, every: Some(self.keeper.every) };
        self.request(Task::Sweep { known: Known::default(), budget, hand: None, resuming });
        (self.uses_cache, self.unrecalled) = (false, budget.is_none().then_some(None));
    }

    fn request(&mut self, task: Task) {
        self.runner.start(Request { experiment: self.settled.0.clone(), task, place: self.settled.1.clone() });
        (self.incoming, self.rescue, self.unrecalled) = (None, None, None);
    }

    /// Only its plan tells which kept runs a sweep has. Returns whether it was asked for again, without those.
    fn recall(&mut self, message: &Message) -> bool {
        let plan = match (message, self.unrecalled) {
            (Ok(Report::Planned(plan)), Some(_)) => plan,
            (Ok(Report::Event(Event::Started { outline, device })), Some(_)) => &Preview::new(outline, device),
            _ => return false,
        };
        let budget = self.unrecalled.take().flatten();
        let Some(rescue) = self.keeper.recall(&self.settled.0, plan, &mut self.cache) else { return false };
        self.request_with(budget, rescue);
        self.runner.set_paused(self.status == Status::Paused);
        true
    }

    /// Saves what is new of a long sweep.
    pub fn keep(&mut self) {
        if let Some(results) = self.incoming.as_ref().or(self.results.as_ref().filter(|_| self.is_current)) {
            self.keeper.save(results);
        }
    }

    /// Hands the rest of a sweep to the CPU, if it was the GPU that failed. Returns whether it was.
    fn carry_on(&mut self, error: &Error) -> bool {
        let Some(rescue) = self.current().and_then(|results| Rescue::new(results, error)) else { return false };
        let resuming = self.keeper.resuming(&self.settled.0, true);
        let task = Task::Sweep { known: rescue.known(), budget: None, hand: None, resuming };
        let place = Where { device: DeviceChoice::Cpu, ..self.settled.1.clone() };
        self.runner.start(Request { experiment: self.settled.0.clone(), task, place });
        self.runner.set_paused(self.status == Status::Paused);
        (self.rescue, self.pace) = (Some(rescue), Pace::default());
        true
    }

    /// Says that the GPU failed, if it did during this sweep.
    pub fn mishap(&self) -> Option<&str> {
        self.rescue.as_ref().map(|rescue| rescue.note.as_str())
    }

    /// The most work that may start unasked, while a link's settings are in force.
    pub(super) fn wary_budget(&self) -> Option<f64> {
        self.is_wary.then(|| Pace::default().budget())
    }

    /// The settings that were last acted on. While a slider is dragged, `experiment` is ahead of them.
    pub fn settled(&self) -> &Experiment {
        &self.settled.0
    }

    fn await_results(&mut self, status: Status) {
        (self.status, self.is_current) = (status, false);
    }

    /// Finished runs are kept, so the next Run trains only the others.
    pub fn stop(&mut self) {
        self.keep();
        self.runner.stop();
        (self.incoming, self.download) = (None, None);
        self.work = self.work.map(|work| work * (1.0 - self.progress()));
        self.status = if self.is_current { Status::Stopped } else { Status::Waiting };
        self.version += 1;
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        if self.is_busy() {
            self.runner.set_paused(is_paused);
            self.pace.set_paused(is_paused);
            self.status = if is_paused { Status::Paused } else { Status::Running };
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.status, Status::Running | Status::Paused)
    }

    fn show(&mut self, mut results: Option<Results>) {
        results.iter_mut().for_each(|results| results.outline.experiment.show_like(&self.settled.0));
        self.verdict = results.as_ref().filter(|results| results.seconds.is_some()).map(Verdict::new);
        self.verdict = self.verdict.take().map(|verdict| if self.hides_verdict { verdict.withheld() } else { verdict });
        (self.is_current, self.results, self.changed_at) = (results.is_some(), results, None);
        self.version += 1;
    }

    /// Takes in what the worker has sent. Returns whether the figures have yet to catch up with it.
    pub fn poll(&mut self) -> bool {
        let messages = self.runner.take_messages();
        let (has_news, has_whole_seed) =
            (!messages.is_empty(), |lab: &Self| lab.current().is_some_and(|results| results.has_finished(0)));
        let had_whole_seed = has_whole_seed(self);
        for message in messages {
            if self.recall(&message) {
                break;
            }
            self.take_in(message);
        }
        if self.keeper.is_due() {
            self.keep();
        }
        // The first whole figure is not kept waiting.
        let is_urgent = !had_whole_seed && has_whole_seed(self);
        if let Some(work) = self.work.filter(|_| has_news && self.status == Status::Running) {
            self.pace.record(work * self.progress(), self.pace.seconds());
        }
        if self.changed_at.take_if(|since| is_urgent || since.elapsed() >= self.redraw_every).is_some() {
            self.beat += 1;
        }
        self.changed_at.is_some()
    }

    fn take_in(&mut self, message: Message) {
        let is_probe = self.status == Status::Done;
        if self.download.take().is_some() && !matches!(message, Ok(Report::Downloading(_))) {
            self.lacks = self.place.library.lacks(&self.settled.0);
        }
        if message.is_err() {
            self.keep();
        }
        match message {
            Ok(Report::Downloading(progress)) => self.download = Some(progress),
            Err(error) if is_probe => self.obstacle = Some(error),
            Err(error) if self.carry_on(&error) => {}
            Err(error) => (self.status, self.incoming) = (Status::Failed(error), None),
            Ok(Report::Planned(preview)) => {
                if let Some(stored) = self.results.as_ref().filter(|stored| is_probe && preview.would_repeat(stored)) {
                    self.cache.adopt(stored, &preview.keys);
                    let share = stored.steps_computed as f64 / preview.steps_planned.max(1) as f64;
                    self.pace.record(share * preview.facts.work, stored.seconds.unwrap_or_default());
                }
                (self.work, self.preview) = (Some(preview.facts.work), Some(*preview));
                self.status = if is_probe { Status::Done } else { Status::Waiting };
            }
            Ok(Report::Stored(results)) => {
                self.shelf.add((*results).clone());
                self.show_stored(*results, if self.is_held { ONLY_PLAN } else { Some(self.pace.budget()) });
            }
            Ok(Report::Event(event)) => self.take_event(event),
            Ok(Report::CloseUp(_) | Report::Look(_) | Report::Pair(_) | Report::Text(_)) => {}
        }
    }

    fn take_event(&mut self, event: Event) {
        if let Event::Started { outline, device } = event {
            self.work = Some(outline.facts.work);
            self.preview = Some(Preview::new(&outline, &device));
            let mut results = Results::new(*outline, device);
            if let Some(rescue) = &self.rescue {
                rescue.fill(&mut results);
            } else if self.uses_cache {
                self.cache.fill(&mut results);
            }
            results.keep_tallies();
            self.pace.start();
            self.keeper.begin(&results);
            self.incoming = Some(results);
            return self.await_results(if self.status == Status::Paused { Status::Paused } else { Status::Running });
        }
        let has_numbers = !matches!(event, Event::Progress { .. } | Event::Checkpoints(_));
        if let Some(results) = self.incoming.take_if(|results| has_numbers || results.reused > 0) {
            self.show(Some(results));
        }
        let results = if self.is_current { &mut self.results } else { &mut self.incoming };
        let Event::Done { seconds } = event else {
            let finished = if let Event::Finished { runs, .. } = &event { runs.clone() } else { Vec::new() };
            results.iter().for_each(|results| self.keeper.follow(&event, results));
            Results::absorb(results, event);
            results.iter().for_each(|results| finished.iter().for_each(|run| self.cache.keep(results, *run)));
            self.changed_at = self.changed_at.or_else(|| Some(Instant::now()));
            return;
        };
        let seconds = if self.pace.was_paused { self.pace.seconds() } else { seconds };
        Results::absorb(results, Event::Done { seconds });
        self.pace.record(self.work.unwrap_or(0.0), seconds);
        if self.has_stored {
            self.shelf.set_recomputed(&self.settled.0, true);
        }
        let results = self.results.take();
        self.show(results);
        self.status = Status::Done;
        self.keep();
    }

    /// The sweep of the present settings, once it has started.
    pub fn current(&self) -> Option<&Results> {
        self.incoming.as_ref().or(self.results.as_ref().filter(|_| self.is_current))
    }

    /// Whether the results on show are those of other settings.
    pub fn is_outdated(&self) -> bool {
        !self.is_current && !self.is_busy()
    }

    pub fn progress(&self) -> f64 {
        match &self.download {
            Some(download) => download.total.map_or(0.0, |total| download.bytes as f64 / total.max(1) as f64),
            None => self.current().map_or(0.0, Results::progress),
        }
    }

    pub fn status_line(&self) -> String {
        self.status.line(self.settled.0.runs(), self.current())
    }

    /// How long the present settings would take from here, if that is known.
    pub fn expected_time(&self) -> Option<String> {
        let stored =
            self.current().filter(|results| results.stored.is_some()).map(|results| results.outline.facts.work);
        let left = if self.is_busy() { 1.0 - self.progress() } else { 1.0 };
        Some(self.pace.time_for(left * self.work.or(stored.filter(|work| *work > 0.0))?))
    }
}
