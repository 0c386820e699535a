//! The real app, driven without a display. Its harness also fails on a missing glyph and on a control without a name.

mod data;
mod editing;
mod keeping;
mod lessons;
mod running;
mod saving;
mod sharing;
mod sheet;
mod theory;
mod viewing;
mod workers;

use std::time::Duration;

use egui::Role;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use sgdem::app::{App, Status, Where};
use sgdem::backend::DeviceChoice;
use sgdem::experiment::{Experiment, Preset};
use sgdem::link::{Link, Options, Origin};
use sgdem::results::Results;

use crate::support::*;

const SMALL: &str = "train.steps=60; sweep.seeds=2; record.curve_points=4; data.test_size=100";

struct User(Harness<'static, App>);

fn preset(name: &str, keys: &str) -> Experiment {
    changed(&Preset::named(name).unwrap().experiment(), keys)
}

impl User {
    fn starts(opening: Option<Link>, storage: Option<&dyn eframe::Storage>) -> Self {
        Self::starts_in(Where::default(), opening, storage)
    }

    fn starts_in(place: Where, opening: Option<Link>, storage: Option<&dyn eframe::Storage>) -> Self {
        let place = Where { device: DeviceChoice::Cpu, ..place };
        let create =
            |creation: &mut eframe::CreationContext| App::on_desktop(&creation.egui_ctx, storage, opening, place);
        Self(Harness::builder().with_size([1440.0, 900.0]).with_max_steps(40).build_eframe(create))
    }

    fn opens(experiment: Experiment) -> Self {
        Self::starts(Some(Link::of(experiment)), None)
    }

    /// A small `quickstart`, trained.
    fn with_results(keys: &str) -> Self {
        let mut user = Self::opens(preset("quickstart", &format!("{SMALL}; {keys}")));
        user.waits_until_done();
        user
    }

    fn app(&self) -> &App {
        self.0.state()
    }

    fn app_mut(&mut self) -> &mut App {
        self.0.state_mut()
    }

    fn results(&self) -> &Results {
        self.app().lab.results.as_ref().unwrap()
    }

    fn labels(&self) -> Vec<&str> {
        self.app().viewer.main.figure.panels[0].series().iter().map(|series| series.label.as_str()).collect()
    }

    #[track_caller]
    fn waits_until(&mut self, condition: impl Fn(&App) -> bool) -> &mut Self {
        self.0.run_steps(3);
        for _ in 0..10_000 {
            if condition(self.app()) {
                self.0.run_steps(2);
                return self;
            }
            std::thread::sleep(Duration::from_millis(10));
            self.0.step();
        }
        panic!("the app is still {:?}", self.app().lab.status);
    }

    #[track_caller]
    fn waits_until_done(&mut self) -> &mut Self {
        self.waits_until(|app| !app.lab.is_busy());
        assert_eq!(self.app().lab.status, Status::Done);
        self
    }

    /// As a screen reader does, so that it need not be in view.
    #[track_caller]
    fn clicks(&mut self, label: &str) -> &mut Self {
        let mut all = self.0.get_all_by_label(label).collect::<Vec<_>>();
        all.retain(|node| egui_kittest::kittest::NodeT::accesskit_node(node).role() != Role::Label);
        all.last().unwrap().click_accesskit();
        self.0.run_steps(4);
        self
    }

    #[track_caller]
    fn types(&mut self, field: &str, text: &str) -> &mut Self {
        self.0.get_by_role_and_label(Role::TextInput, field).focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
        self.0.event(egui::Event::Text(text.into()));
        self.presses(&[egui::Key::Enter])
    }

    fn presses(&mut self, keys: &[egui::Key]) -> &mut Self {
        for key in keys {
            self.0.key_press(*key);
            self.0.run_steps(3);
        }
        self
    }

    fn drags(&mut self, path: &[egui::Pos2]) -> &mut Self {
        self.0.hover_at(path[0]);
        self.0.drag_at(path[0]);
        path.iter().for_each(|at| self.0.hover_at(*at));
        self.0.drop_at(path[path.len() - 1]);
        self.0.run_steps(3);
        self
    }

    #[track_caller]
    fn sees(&mut self, words: &str) -> &mut Self {
        self.0.get_all_by_label_contains(words).next().unwrap();
        self
    }
}
