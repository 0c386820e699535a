//! The real app, driven without a display.

use std::time::Duration;

use egui::Role;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use sgdem::app::{App, Status, Where};
use sgdem::backend::DeviceChoice;
use sgdem::experiment::{Experiment, Preset};

use crate::support::*;

fn open(experiment: Experiment) -> Harness<'static, App> {
    let place = Where { device: DeviceChoice::Cpu, ..Where::default() };
    Harness::builder()
        .with_size([1360.0, 820.0])
        .build_eframe(|creation| App::on_thread(&creation.egui_ctx, experiment, place))
}

fn quickstart(keys: &str) -> Experiment {
    changed(&Preset::named("quickstart").unwrap().experiment(), keys)
}

#[track_caller]
fn wait_until(harness: &mut Harness<App>, condition: impl Fn(&App) -> bool) {
    for _ in 0..10_000 {
        harness.step();
        if condition(harness.state()) {
            return harness.step();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the app is still {:?}", harness.state().lab.status);
}

fn wait_until_done(harness: &mut Harness<App>) {
    harness.run_steps(3);
    wait_until(harness, |app| app.lab.status == Status::Done);
}

#[test]
fn it_opens_training_and_shows_the_terminals_numbers() {
    let mut harness = open(quickstart(""));
    wait_until_done(&mut harness);
    let expected = sgdem::run(&quickstart(""), &cpu(1)).unwrap();
    assert_eq!(harness.state().lab.results.as_ref().unwrap().outcomes, expected.outcomes);
    harness.get_by_label_contains("beats both plain SGD and momentum throughout");
    harness.get_by_label_contains("264 runs, done");
    harness.get_by_label("Generalization gap and Test loss");

    for size in [[360.0, 640.0], [800.0, 300.0], [40.0, 40.0]] {
        harness.set_size(size.into()).run_steps(2);
    }
}

#[test]
fn controls_rerun_the_sweep() {
    let mut harness = open(quickstart("train.steps=60; sweep.seeds=2; record.curve_points=0"));
    let labels = |harness: &Harness<App>| {
        harness.state().lab.figure.as_ref().unwrap().panels[0]
            .series
            .iter()
            .map(|series| series.label.clone())
            .collect::<Vec<_>>()
    };
    wait_until_done(&mut harness);
    for label in ["0.5", "0.95", "0.99", "Compare with a plain step drop"] {
        harness.get_by_label(label).click();
        wait_until_done(&mut harness);
    }
    assert_eq!(labels(&harness), ["μ 0.9", "step drop", "μ 0.99", "step drop"]);

    // A click in the middle of a slider's rail.
    for label in ["Step size α", "Seeds", "Training examples n", "Label noise"] {
        let before = harness.state().lab.experiment.clone();
        harness.get_by_role_and_label(Role::Slider, label).click();
        wait_until_done(&mut harness);
        assert_ne!(harness.state().lab.experiment, before, "{label}");
    }
    assert_eq!(harness.state().lab.results.as_ref().unwrap().outline.seeds, 10);

    harness.get_by_value("Early momentum on Fashion-MNIST").click();
    harness.run_steps(3);
    harness.get_by_label("The gap and the training set's size").click();
    wait_until_done(&mut harness);
    assert_eq!(labels(&harness), ["μ 0", "μ 0.5", "μ 0.9"]);
}

#[test]
fn a_long_sweep_waits_for_run_fills_in_live_and_stops() {
    let mut harness = open(quickstart("train.steps=1e7; record.curve_points=20000"));
    harness.run_steps(3);
    assert_eq!(harness.state().lab.status, Status::Waiting);
    harness.get_by_label_contains("The 264 runs should take about");

    harness.get_by_label("Run").click();
    wait_until(&mut harness, |app| app.lab.figure.is_some());
    assert!(harness.state().lab.figure.as_ref().unwrap().panels[1].series[0].marks[0].y.is_some());
    harness.get_by_label("Stop").click();
    harness.run_steps(3);
    assert_eq!(harness.state().lab.status, Status::Stopped);

    // The thread is free again.
    harness.state_mut().lab.experiment = quickstart("train.steps=10");
    wait_until_done(&mut harness);
}

#[test]
fn an_error_is_shown_and_the_last_figure_stays() {
    let mut harness = open(quickstart("train.steps=10"));
    wait_until_done(&mut harness);
    harness.state_mut().lab.experiment = quickstart("train.steps=10; data.train_size=5000");
    wait_until(&mut harness, |app| matches!(app.lab.status, Status::Failed(_)));
    harness.get_by_label_contains("`data.train_size` is 5000");
    assert!(harness.state().lab.figure.is_some());
}
