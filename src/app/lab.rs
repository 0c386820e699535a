//! The app's state, apart from how it is drawn: the experiment being edited, and the sweep being shown.

use web_time::Instant;

use super::worker::{Request, Runner, Where};
use crate::error::Error;
use crate::experiment::{Experiment, ModelKind, PRESETS, Preset, Settings};
use crate::figure::Figure;
use crate::results::{Results, Verdict};
use crate::sweep::Event;

/// A change reruns the sweep by itself if that is expected to take no longer.
const AT_ONCE_SECONDS: f64 = 10.0;
/// Units of [`work`] in a second on a modest CPU, assumed until a sweep has been timed.
const ASSUMED_SPEED: f64 = 1e10;

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// The settings have not been run.
    Waiting,
    Running,
    Stopped,
    Done,
    Failed(Error),
}

pub struct Lab {
    /// As the controls have it.
    pub experiment: Experiment,
    pub place: Where,
    /// The presets, after the experiment that the app was opened with if that has a title of its own.
    pub menu: Vec<Experiment>,
    pub status: Status,
    /// The last sweep's, until the next has numbers to show.
    pub results: Option<Results>,
    pub figure: Option<Figure>,
    pub verdict: Option<Verdict>,
    /// The sweep under way, until it has numbers to show.
    incoming: Option<Results>,
    /// Whether `results` belong to the last request.
    is_current: bool,
    /// The settings that `status` is about.
    settled: (Experiment, Where),
    /// The [`work`] in those settings.
    work: f64,
    started: Instant,
    speed: f64,
    runner: Box<dyn Runner>,
}

impl Lab {
    /// With `autorun`, starts at once unless the sweep is a long one.
    pub fn new(experiment: Experiment, place: Where, runner: Box<dyn Runner>, autorun: bool) -> Self {
        let mut menu: Vec<Experiment> = PRESETS.iter().map(Preset::experiment).collect();
        if menu.iter().all(|preset| preset.title != experiment.title) {
            menu.insert(0, experiment.clone());
        }
        let mut lab = Self {
            menu,
            settled: (experiment.clone(), place.clone()),
            work: work(&experiment),
            experiment,
            place,
            status: Status::Waiting,
            results: None,
            figure: None,
            verdict: None,
            incoming: None,
            is_current: false,
            started: Instant::now(),
            speed: ASSUMED_SPEED,
            runner,
        };
        if autorun && lab.expected_seconds() <= AT_ONCE_SECONDS {
            lab.run();
        }
        lab
    }

    pub fn run(&mut self) {
        self.adopt_settings();
        self.runner.start(Request { experiment: self.experiment.to_toml(), place: self.place.clone() });
        (self.status, self.incoming, self.is_current) = (Status::Running, None, false);
    }

    pub fn stop(&mut self) {
        self.runner.stop();
        self.status = if self.is_current { Status::Stopped } else { Status::Waiting };
        self.incoming = None;
    }

    /// Acts on changed settings: runs them, or waits for Run. Returns whether there were any.
    pub fn settle(&mut self) -> bool {
        if (&self.settled.0, &self.settled.1) == (&self.experiment, &self.place) {
            return false;
        }
        self.adopt_settings();
        if self.expected_seconds() <= AT_ONCE_SECONDS {
            self.run();
        } else {
            self.runner.stop();
            (self.status, self.incoming, self.is_current) = (Status::Waiting, None, false);
        }
        true
    }

    fn adopt_settings(&mut self) {
        if self.settled.1 != self.place {
            self.speed = ASSUMED_SPEED;
        }
        (self.settled, self.work) = ((self.experiment.clone(), self.place.clone()), work(&self.experiment));
    }

    /// Takes in what the worker has sent.
    pub fn poll(&mut self) {
        let messages = self.runner.take_messages();
        if messages.is_empty() {
            return;
        }
        for message in messages {
            match &message {
                Err(error) => (self.status, self.incoming) = (Status::Failed(error.clone()), None),
                Ok(Event::Started { .. }) => self.started = Instant::now(),
                Ok(Event::Curve { .. } | Event::Finished { .. }) if !self.is_current => {
                    (self.results, self.is_current) = (self.incoming.take(), true);
                }
                Ok(Event::Done { .. }) => self.status = Status::Done,
                Ok(_) => {}
            }
            if let Ok(event) = message {
                Results::absorb(if self.is_current { &mut self.results } else { &mut self.incoming }, event);
            }
        }

        // A very short sweep is mostly overhead, and says little about speed.
        let seconds =
            self.current().and_then(|results| results.seconds).unwrap_or(self.started.elapsed().as_secs_f64());
        if seconds > 0.3 && self.progress() > 0.0 && self.work.is_finite() {
            self.speed = self.work * self.progress() / seconds;
        }
        if let Some(results) = self.results.as_ref().filter(|_| self.is_current) {
            self.verdict = results.seconds.map(|_| Verdict::new(results));
            self.figure = Some(Figure::new(results, self.verdict.as_ref()));
        }
    }

    /// The sweep of the last request, once it has started.
    pub fn current(&self) -> Option<&Results> {
        self.incoming.as_ref().or(self.results.as_ref().filter(|_| self.is_current))
    }

    pub fn progress(&self) -> f64 {
        self.current().map_or(0.0, Results::progress)
    }

    pub fn status_line(&self) -> String {
        let runs = self.experiment.runs();
        let (state, results) = match (&self.status, self.current()) {
            (Status::Running, Some(results)) => (format!("{:.0}%", 100.0 * results.progress()), results),
            (Status::Stopped, Some(results)) => (format!("stopped at {:.0}%", 100.0 * results.progress()), results),
            (Status::Done, Some(results)) => (format!("done in {:.1} s", results.seconds.unwrap_or_default()), results),
            (Status::Running, None) => return format!("{runs} runs, starting"),
            _ => return format!("{runs} runs"),
        };
        format!("{} runs, {state} · {}", results.outline.runs(), results.device.kind.word())
    }

    fn expected_seconds(&self) -> f64 {
        self.work / self.speed
    }

    pub fn expected_time(&self) -> String {
        let time = match self.expected_seconds() {
            ..2.0 => "a moment".into(),
            seconds @ ..90.0 => format!("about {seconds:.0} seconds"),
            seconds @ ..5400.0 => format!("about {:.0} minutes", seconds / 60.0),
            seconds @ ..1e6 => format!("about {:.0} hours", seconds / 3600.0),
            _ => "a long time".into(),
        };
        format!("The {} runs should take {time}.", self.experiment.runs())
    }
}

/// Roughly the multiplications in a sweep, without reading its data: that is taken to be like the bundled set.
fn work(experiment: &Experiment) -> f64 {
    let one_run = |settings: &Settings| {
        let hidden = if settings.kind == ModelKind::Mlp { settings.hidden.as_slice() } else { &[] };
        let widths = [&[196], hidden, &[10]].concat();
        let parameters: f64 = widths.windows(2).map(|pair| pair[0] as f64 * pair[1] as f64).sum();
        let train = settings.train_size.map_or(4000, |size| size.of(4000));
        let steps = settings.steps.steps(0, train.div_ceil(settings.batch_size) as u32) as f64;
        let curves = settings.curve_points as f64
            * (settings.curve_examples.min(train) + settings.curve_examples.min(2000)) as f64;
        parameters * (steps * (settings.batch_size as f64 + 2.0) + 0.5 * (curves + train as f64 + 2000.0))
    };
    let seeds = experiment.settings().seeds;
    // Listing a huge grid would hold up the drawing.
    let grid = (experiment.runs() / seeds <= 20_000).then(|| experiment.grid().ok()).flatten();
    grid.map_or(f64::INFINITY, |grid| seeds as f64 * grid.iter().map(one_run).sum::<f64>())
}
