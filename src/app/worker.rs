//! The work that the app asks for, which happens on a thread or in a web worker.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::intake::Look;
use crate::backend::{Device, DeviceChoice, DeviceInfo};
use crate::closeup::{CloseUp, Pair};
use crate::data::{Downloaded, Library, Samples};
use crate::error::{Error, Result, require};
use crate::experiment::{Experiment, Preset, View};
use crate::export::{Parcel, pytorch_script};
#[cfg(target_arch = "wasm32")]
use crate::fetch;
use crate::results::Results;
use crate::sweep::{Breathe, Event, Facts, Hand, Known, Options, Outline, Plan, Underway};

/// Whether a version's runs on a device have the same bits as this one's. A change to any sum there empties its list.
fn trains_alike(version: &str, device_id: Option<&str>) -> bool {
    const ON_THE_CPU: [&str; 6] = ["0.2.0", "0.3.0", "0.4.0", "0.5.0", "0.6.0", "0.7.0"];
    version == env!("CARGO_PKG_VERSION") || (device_id == Some("cpu") && ON_THE_CPU.contains(&version))
}

/// A browser's checkpoints cross from its workers as text, so larger ones would hold up the page.
const MOST_WEB_CHECKPOINT: usize = 5_000_000;

/// Where to train, and where data is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Where {
    pub device: DeviceChoice,
    pub threads: Option<usize>,
    #[serde(flatten)]
    pub library: Library,
    /// Where the desktop app keeps long sweeps from one start to the next.
    #[serde(skip)]
    pub keep_dir: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub experiment: Experiment,
    pub task: Task,
    pub place: Where,
}

impl Request {
    /// Only for what a click asked for.
    #[cfg(not(target_arch = "wasm32"))]
    fn download(&self, watch: &mut dyn FnMut(Downloaded) -> ControlFlow<()>) -> Result<()> {
        match &self.task {
            Task::Page { parcel, .. } if !parcel.holds_data() => Ok(()),
            Task::Sweep { budget: None, .. } | Task::Script { .. } | Task::Page { .. } => {
                self.place.library.complete(&self.experiment, watch)
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Trains what is not known, unless that is more work than the budget. With no budget, it may download its data.
    Sweep {
        known: Known,
        budget: Option<f64>,
        /// Set by a [`super::Crew`].
        hand: Option<Hand>,
        resuming: Resuming,
    },
    /// Reads the data. With `shrinks`, large images are read smaller.
    Look {
        shrinks: bool,
    },
    /// Reads a preset's stored results.
    Stored {
        preset: String,
    },
    CloseUp {
        view: View,
        budget: Option<f64>,
    },
    Script {
        run: usize,
    },
    /// Writes the single-file page of this link, from the empty one at `template`.
    Page {
        parcel: Box<Parcel>,
        template: String,
    },
}

/// The checkpoints that a sweep starts from, and how often it is to make more.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resuming {
    pub underway: Option<Underway>,
    pub every: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Report {
    Downloading(Downloaded),
    Look(Box<Look>),
    Event(Event),
    /// The sweep is over its budget, and has not begun.
    Planned(Box<Preview>),
    Stored(Box<Results>),
    CloseUp(Box<CloseUp>),
    Pair(Box<Pair>),
    /// A script or a page.
    Text(String),
}

/// What planning a sweep found out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preview {
    pub facts: Facts,
    pub samples: Samples,
    pub(super) device: DeviceInfo,
    pub(super) grid: String,
    /// Of its grid points.
    pub(super) keys: Vec<u128>,
    pub(super) steps_planned: u64,
}

impl Preview {
    pub(super) fn new(outline: &Outline, device: &DeviceInfo) -> Self {
        let keys = outline.points.iter().map(|point| point.key).collect();
        Self {
            facts: outline.facts.clone(),
            samples: outline.samples.clone(),
            device: device.clone(),
            grid: outline.grid_hash(),
            keys,
            steps_planned: outline.steps_planned,
        }
    }

    /// Whether it would give the very bits of some stored results of the same settings.
    pub(super) fn would_repeat(&self, stored: &Results) -> bool {
        // After the comma is the number of threads, which changes nothing.
        let [ours, theirs] = [&self.device, &stored.device].map(|device| (&device.id, device.name.split(',').next()));
        let is_ours = stored.stored.as_ref().is_some_and(|stored| trains_alike(&stored.version, Some(&self.device.id)));
        // The hash covers the data and every setting, so it also tells if experiment.toml has been edited.
        ours == theirs
            && is_ours
            && stored.outline.facts.devices.is_empty()
            && !stored.is_edited()
            && self.facts.experiment_hash == stored.outline.facts.experiment_hash
    }
}

/// An error ends the task.
pub type Message = Result<Report>;

/// The app's end of the line to a worker.
pub trait Runner {
    /// Stops the last request, and drops its messages.
    fn start(&mut self, request: Request);

    fn stop(&mut self);

    fn set_paused(&mut self, is_paused: bool);

    fn take_messages(&mut self) -> Vec<Message>;
}

/// Keeps its device open from one request to the next.
#[derive(Default)]
pub(super) struct Worker {
    open: Option<(Where, Device)>,
}

impl Worker {
    pub async fn serve(
        &mut self,
        request: Request,
        breathe: Breathe<'_>,
        mut send: impl FnMut(Message) -> ControlFlow<()>,
    ) {
        #[cfg(target_arch = "wasm32")]
        let last =
            fetch::patiently(async || self.work(&request, breathe, |event| send(Ok(Report::Event(event)))).await).await;
        #[cfg(not(target_arch = "wasm32"))]
        let last = match request.download(&mut |progress| send(Ok(Report::Downloading(progress)))) {
            Ok(()) => self.work(&request, breathe, |event| send(Ok(Report::Event(event)))).await,
            Err(error) => Err(error),
        };
        if let Some(message) = last.transpose() {
            let _ = send(message);
        }
    }

    async fn work(
        &mut self,
        Request { experiment, task, place }: &Request,
        breathe: Breathe<'_>,
        mut sink: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<Report>> {
        let (library, breathe) = (Some(&place.library), Some(breathe));
        // A device that fails is not kept, so that the next request opens it anew.
        let (device, last) = match task {
            Task::Stored { preset } => {
                let results = match Preset::named(preset)?.stored().filter(|zip| !zip.is_empty()) {
                    Some(zip) => Results::from_zip(zip)?,
                    None => Results::load(format!("{preset}.zip").as_ref())?,
                };
                return Ok(Some(Report::Stored(Box::new(results))));
            }
            Task::Look { shrinks } => return Ok(Some(Report::Look(Look::new(experiment, *shrinks, library).into()))),
            Task::Script { run } => return Ok(Some(Report::Text(pytorch_script(experiment, *run, library)?))),
            Task::Page { parcel, template } => return Ok(Some(Report::Text(parcel.to_page(template, library)?))),
            Task::CloseUp { view, budget } => {
                if let Some(budget) = budget {
                    let work = 3.0 * Plan::new(experiment, library)?.outline.facts.work;
                    require!(work <= *budget, "it trains some long runs again; choose its tab to start them");
                }
                let mut goes_on = || sink(Event::Progress { computed: 0, dropped: 0 });
                let mut device = self.device(place).await?;
                let mut look = async |device: &Device| match view {
                    View::Stability => Ok(Pair::new(experiment, library, device, breathe, &mut goes_on)
                        .await?
                        .map(|pair| Report::Pair(pair.into()))),
                    _ => Ok(CloseUp::new(experiment, *view, library, device, breathe, &mut goes_on)
                        .await?
                        .map(|found| Report::CloseUp(found.into()))),
                };
                let mut report = look(&device).await;
                if matches!(report, Err(Error::Failure(_))) && device.gpu.take().is_some() {
                    report = look(&device).await;
                }
                (device, report?)
            }
            Task::Sweep { known, budget, hand, resuming } => {
                let (plan, mut planned) = (Plan::new(experiment, library)?, None);
                let watch = |event| match event {
                    Event::Started { outline, device } if budget.is_some_and(|budget| outline.facts.work > budget) => {
                        planned = Some(Report::Planned(Box::new(Preview::new(&outline, &device))));
                        ControlFlow::Break(())
                    }
                    event => sink(event),
                };
                let device = self.device(place).await?;
                let states = if device.gpu.is_some() { plan.outline.runs() } else { 4 };
                let is_small = plan.outline.facts.parameters.saturating_mul(states) <= MOST_WEB_CHECKPOINT;
                let options = Options {
                    known: Some(known),
                    underway: resuming.underway.as_ref(),
                    checkpoint_every: resuming
                        .every
                        .filter(|_| is_small || !cfg!(target_arch = "wasm32"))
                        .map(|every| every * plan.checkpoint_stretch(&device)),
                    breathe,
                    hand: *hand,
                    ..Options::default()
                };
                plan.run_with(&device, options, watch).await?;
                (device, planned)
            }
        };
        self.open = Some((place.clone(), device));
        Ok(last)
    }

    async fn device(&mut self, place: &Where) -> Result<Device> {
        match self.open.take().filter(|(last, _)| last == place) {
            Some((_, device)) => Ok(device),
            None => Device::open(&place.device, place.threads).await,
        }
    }
}
