//! The app. `ui` draws it with egui, and `sheet` describes it for HTML. `native` and `web` hold what differs by platform.

mod cache;
mod crew;
mod drawn;
mod exporter;
mod history;
mod intake;
mod keeper;
mod lab;
mod marks;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
mod offers;
mod pace;
mod platform;
mod rescue;
pub mod share;
pub mod sheet;
mod shelf;
mod status;
mod suit;
mod theory;
mod ui;
mod viewer;
#[cfg(target_arch = "wasm32")]
mod web;
mod words;
mod worker;

use std::rc::Rc;

use serde::Serialize;

pub use self::crew::Crew;
pub use self::drawn::Drawn;
pub use self::exporter::{Export, Exporter};
pub use self::intake::{Intake, Look};
pub use self::keeper::{Found, Keeper, Keepsake};
pub use self::lab::Lab;
pub use self::platform::{Picture, Platform};
use self::share::Share;
pub use self::status::Status;
pub use self::theory::Theory;
pub use self::viewer::Viewer;
pub use self::worker::{Message, Report, Request, Resuming, Runner, Task, Where};
use crate::backend::DeviceChoice;
use crate::experiment::{Experiment, View};
use crate::link::{Link, Options, Origin, first_seed_of};

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Sweep,
    Lessons,
    /// The experiment's own lesson.
    Lesson,
}

/// What is asked before anything runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Question {
    pub needs_name: bool,
    pub needs_prediction: bool,
    pub text: String,
    /// With none, the prediction is typed.
    pub choices: Vec<String>,
}

impl Question {
    pub const WHY_A_NAME: &str = "It decides your seeds, and goes into your report. It is sent nowhere.";
}

pub struct App {
    pub lab: Lab,
    pub viewer: Viewer,
    pub exporter: Exporter,
    pub intake: Intake,
    pub share: Share,
    pub page: Page,
    /// Those that it was opened with, and the student's answers.
    pub options: Options,
    /// Input that waits for the next frame.
    held_back: Vec<egui::Event>,
    /// The experiment that the app was opened with, for the menu.
    first: Experiment,
    /// The file that it came from.
    origin: Option<Origin>,
}

impl App {
    pub fn new(platform: Rc<dyn Platform>, mut place: Where, Link { mut experiment, origin, options }: Link) -> Self {
        experiment.fit_title_to_data();
        if let (Some(Ok(device)), DeviceChoice::Auto) = (options.device.as_deref().map(str::parse), &place.device) {
            place.device = device;
        }
        let mut app = Self {
            lab: Lab::new(place, platform.clone()),
            intake: Intake::new(platform.runner()),
            viewer: Viewer::new(platform.runner()),
            exporter: Exporter::new(platform),
            share: Share::default(),
            page: Page::Sweep,
            held_back: Vec::new(),
            first: experiment.clone(),
            options,
            origin,
        };
        (app.lab.is_wary, app.lab.hides_verdict) = (true, app.options.hides_verdict);
        app.origin
            .iter()
            .filter_map(|origin| origin.results.as_deref().cloned())
            .for_each(|results| app.lab.shelve(results));
        app.begin(experiment, app.options.view, app.options.autorun != Some(false));
        app.viewer.set_dials(std::mem::take(&mut app.options.dials));
        app
    }

    /// Readies a context for [`Self::show`].
    pub fn install(&self, context: &egui::Context) {
        ui::install(context);
        self.options.dark.into_iter().for_each(|dark| context.set_theme(egui::Theme::from_dark_mode(dark)));
    }

    /// Turns to another experiment.
    pub fn open(&mut self, mut experiment: Experiment) {
        self.options.personalise(&mut experiment);
        self.options.prediction.clear();
        self.options.controls.take_if(|_| experiment.lesson.is_some());
        self.share.forget_choices();
        self.begin(experiment, None, true);
    }

    /// Shows how some files read, before anything is trained on them.
    pub fn receive(&mut self, paths: &[String]) {
        (self.exporter.is_open, self.share.is_open) = (false, false);
        let is_lacking = self.lacks_data() || self.lab.obstacle.is_some() || !self.lab.lacks.is_empty();
        self.intake.receive(paths, &self.lab.experiment, is_lacking, &self.lab.place);
    }

    /// Turns to the data that was looked at, if it reads.
    pub fn train_on_intake(&mut self) {
        let Some(experiment) = self.intake.experiment() else { return };
        self.intake.close();
        self.lab.is_wary = false;
        self.open(experiment);
    }

    /// Whether the sweep failed for want of its data.
    pub fn lacks_data(&self) -> bool {
        let is_about_data = |error: &crate::Error| {
            ["data.source", "cannot download"].iter().any(|start| error.to_string().starts_with(start))
        };
        let obstacle = self.lab.obstacle.as_ref().filter(|_| self.lab.is_recomputing);
        matches!(&self.lab.status, Status::Failed(error) if is_about_data(error)) || obstacle.is_some_and(is_about_data)
    }

    fn begin(&mut self, experiment: Experiment, view: Option<View>, autorun: bool) {
        self.viewer.reset(view.unwrap_or(usual_view(&experiment)));
        self.page = if experiment.lesson.is_some() { Page::Lesson } else { Page::Sweep };
        let has_question = experiment.lesson.as_ref().is_some_and(|lesson| !lesson.question.is_empty());
        let asks_first = self.awaits_student() || (has_question && self.options.prediction.is_empty());
        self.lab.open(experiment, asks_first || !autorun);
    }

    fn needs_name(&self) -> bool {
        self.options.is_homework && first_seed_of(&self.options.name).is_none()
    }

    /// Homework runs nothing until it has a name and a prediction.
    pub fn awaits_student(&self) -> bool {
        self.needs_name() || (self.options.is_homework && self.options.prediction.trim().is_empty())
    }

    /// What waits for an answer, if anything does.
    pub fn question(&self) -> Option<Question> {
        let lesson = self.lab.experiment.lesson.as_ref().filter(|lesson| !lesson.question.is_empty());
        let is_due =
            lesson.is_some() && self.page == Page::Lesson && self.lab.is_held && self.options.prediction.is_empty();
        (is_due || self.awaits_student()).then(|| Question {
            needs_name: self.needs_name(),
            needs_prediction: self.options.is_homework,
            text: lesson.map_or("What do you expect to see?", |lesson| &lesson.question).into(),
            choices: lesson.map_or(Vec::new(), |lesson| lesson.choices.clone()),
        })
    }

    /// `name` counts only if one was asked for.
    pub fn answer(&mut self, name: &str, prediction: &str) {
        if self.needs_name() {
            self.options.name = name.trim().into();
            self.options.personalise(&mut self.lab.experiment);
            self.lab.settle();
            self.lab.history = Default::default();
        }
        self.options.prediction = prediction.trim().into();
        if !self.awaits_student() {
            self.lab.release();
        }
    }

    /// The link that opens the app as it is now.
    pub fn link(&self) -> Link {
        let (experiment, mut options) = (self.lab.settled().clone(), self.options.clone());
        options.view = Some(self.viewer.view).filter(|view| *view != usual_view(&experiment));
        options.dials = self.viewer.theory.dials.clone();
        options.device = match &self.lab.place.device {
            DeviceChoice::Auto => None,
            DeviceChoice::Cpu => Some("cpu".into()),
            DeviceChoice::Gpu | DeviceChoice::Entry(_) => Some("gpu".into()),
        };
        if !options.is_homework {
            options.prediction.clear();
        }
        Link { experiment, origin: self.origin.clone(), options }
    }

    /// Takes in what the workers have sent. Returns whether the figures have yet to catch up with it.
    pub fn poll(&mut self) -> bool {
        self.exporter.poll();
        self.intake.poll();
        match self.exporter.platform.take_picked() {
            Some(Ok(path)) => self.receive(&[path]),
            Some(Err(problem)) => self.intake.refuse(problem, &self.lab.place),
            None => {}
        }
        self.lab.poll()
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut egui::Ui) {
        self.viewer.advance();
        ui::show(self, ui);
        // A slider reruns the sweep once it is let go.
        if (!ui.input(|input| input.pointer.any_down()) && self.lab.settle()) || self.viewer.is_behind() {
            ui.ctx().request_repaint();
        }
    }
}

fn usual_view(experiment: &Experiment) -> View {
    let of_lesson = experiment.lesson.as_ref().map(|lesson| lesson.view);
    of_lesson
        .or(experiment.tune.as_ref().map(|_| View::Table))
        .or(experiment.settings().has_twins().then_some(View::Stability))
        .unwrap_or(View::Sweep)
}

impl eframe::App for App {
    /// egui's sliders miss a tap that begins and ends within one frame, so its end waits for the next.
    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        input.events.splice(0..0, self.held_back.drain(..));
        let is_button =
            |event: &egui::Event, down| matches!(event, egui::Event::PointerButton { pressed, .. } if *pressed == down);
        let mut from_press = input.events.iter().enumerate().skip_while(|(_, event)| !is_button(event, true));
        if let Some((release, _)) = from_press.find(|(_, event)| is_button(event, false)) {
            self.held_back = input.events.split_off(release);
            context.request_repaint();
        }
    }

    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.poll() {
            context.request_repaint_after(self.lab.redraw_every);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.lab.poll();
        self.lab.keep();
        native::Memory::of(self).save(storage);
    }
}
