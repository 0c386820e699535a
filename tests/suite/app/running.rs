//! Running, reusing, pausing, stopping and undoing.

use super::*;

#[test]
fn it_opens_training_shows_the_terminals_numbers_and_then_rests() {
    let mut user = User::starts(None, None);
    user.waits_until_done();
    assert_eq!(user.results().outcomes, sgdem::run(&preset("quickstart", ""), &cpu(1)).unwrap().outcomes);
    user.sees("beats plain SGD: its test loss is lower by").sees("264 runs, done").sees("stops at step 450");
    user.sees("Generalization gap and Test loss")
        .sees("How the runs unfold")
        .sees("Sample images")
        .sees("for t ≤ 0.3 T");

    user.0.run();
    user.0.step();
    assert!(user.0.output().viewport_output.values().all(|output| output.repaint_delay == Duration::MAX));
    assert!(!user.0.ctx.has_requested_repaint());
}

#[test]
fn a_new_momentum_or_seed_trains_only_what_is_new_and_undo_trains_nothing() {
    let mut user = User::with_results("");
    let first = user.results().clone();
    user.clicks("Add a momentum").clicks("0.99").waits_until_done();
    assert_eq!(user.labels(), ["μ 0.5", "μ 0.9", "μ 0.95", "μ 0.99"]);
    let alone = sgdem::run(&preset("quickstart", &format!("{SMALL}; train.momentum=0.99")), &cpu(1)).unwrap();
    // Its SGD is the others' SGD, but under another key.
    assert_eq!((user.results().reused, user.results().steps_computed), (66, alone.steps_computed));

    user.0.get_by_role_and_label(Role::Slider, "Seeds").focus();
    user.0.run_steps(2);
    user.presses(&[egui::Key::ArrowRight]).waits_until_done().sees("132 runs (88 reused)");
    let whole = sgdem::run(&user.app().lab.experiment, &cpu(1)).unwrap();
    assert!(user.results().outcomes == whole.outcomes && user.results().curves == whole.curves);

    user.clicks("Undo");
    user.0.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::Z);
    user.waits_until_done();
    assert!(user.results().outcomes == first.outcomes && user.results().steps_computed == 0);
    assert_eq!(user.clicks("Redo").waits_until_done().labels().len(), 4);
}

#[test]
fn a_long_sweep_waits_pauses_stops_and_goes_on() {
    let mut user = User::opens(preset("quickstart", "train.steps=1e7; record.curve_points=20000"));
    user.waits_until(|app| app.lab.status == Status::Waiting).sees("It should take perhaps");
    user.clicks("Run")
        .waits_until(|app| app.viewer.main.figure.panels.iter().any(|panel| panel.series()[0].marks[0].y.is_some()));

    let steps = |user: &mut User| {
        std::thread::sleep(Duration::from_millis(300));
        user.0.run_steps(2);
        user.results().steps_computed
    };
    user.clicks("Pause").sees("Paused.");
    // The pieces of work under way end first.
    let paused_at = (0..100).find_map(|_| Some(steps(&mut user)).filter(|before| *before == steps(&mut user))).unwrap();
    user.clicks("Resume").waits_until(|app| app.lab.results.as_ref().unwrap().steps_computed > paused_at);
    user.clicks("Pause").clicks("Stop").sees("Stopped.");

    // The threads are free again.
    user.0.state_mut().lab.experiment = preset("quickstart", SMALL);
    user.waits_until_done();
}

#[test]
fn a_stopped_sweep_reruns_only_what_it_had_not_finished() {
    let keys = format!("{SMALL}; train.steps=3000; sweep.seeds=60; train.momentum=0.9; sweep.momentum_steps=[0, 100%]");
    let mut user = User::starts(
        Some(Link {
            options: Options { autorun: Some(false), ..Options::default() },
            ..Link::of(preset("quickstart", &keys))
        }),
        None,
    );
    user.0.state_mut().lab.run();
    // No frame is drawn in between, so that the sweep cannot end first.
    let lab = &mut user.0.state_mut().lab;
    while lab.is_busy() && lab.results.as_ref().is_none_or(|results| results.finished == 0) {
        lab.poll();
    }
    lab.stop();
    let finished = user.results().finished;
    user.0.run_steps(2);
    user.clicks("Run").waits_until_done();
    assert_eq!(user.results().reused, finished);
    assert_eq!(user.results().outcomes, sgdem::run(&preset("quickstart", &keys), &cpu(2)).unwrap().outcomes);
}

#[test]
fn an_error_is_shown_and_the_last_figure_stays() {
    let mut user = User::with_results("");
    user.0.state_mut().lab.experiment.apply("data.train_size=5000").unwrap();
    user.waits_until(|app| matches!(app.lab.status, Status::Failed(_))).sees("`data.train_size` is 5000");
    assert_eq!(user.labels().len(), 3);
    user.clicks("Undo").waits_until_done();
}

#[test]
fn a_heavy_preset_opens_on_its_stored_results() {
    let mut user = User::with_results("");
    user.clicks("Experiment");
    user.0.get_by_label_contains("Tuned SGD, SGDEM and SGDM on notMNIST").click_accesskit();
    user.waits_until(|app| app.lab.obstacle.is_some()).sees("Stored results.").sees("The best of each method");
    user.sees("Made by “sgdem run notmnist-tuned”").sees("seeds 0 to 4").sees("on the CPU").sees("160 runs, stored");
    user.sees("Recompute here (").clicks("Run").waits_until(|app| app.lab.obstacle.is_some());
    user.sees("They cannot be recomputed here yet").sees("Data folder").sees("Stored results.");
    let whole = user.results().clone();
    user.clicks("0.5").sees("120 runs, stored");
    assert_eq!(
        (user.results().outcomes[2], &user.results().outline.points[2].cells),
        (whole.outcomes[4], &whole.outline.points[4].cells)
    );

    // A change of the figure keeps them.
    user.clicks("Figure")
        .clicks("Axes")
        .clicks("Metric")
        .clicks("Test accuracy")
        .sees("Test accuracy and Test accuracy");
    assert!(user.results().stored.is_some());
}

#[test]
fn a_results_folder_opens_and_can_be_recomputed() {
    let terminal = Terminal::new();
    terminal.expect(0, &format!("{} --device cpu --out o", Terminal::TINY));
    let stored = Results::load(&terminal.path("o")).unwrap();
    let opening = Link {
        origin: Some(Origin::of_results(&terminal.path("o")).unwrap()),
        ..Link::of(stored.outline.experiment.clone())
    };
    let mut user = User::starts(Some(opening), None);
    user.waits_until(|app| app.lab.preview.is_some()).sees("Stored results.");
    user.clicks("Add a momentum").clicks("0.8").waits_until_done();
    assert_eq!((user.results().reused, user.results().finished), (66, 88));
    user.clicks("Undo").clicks("Recompute here (a moment)");
    user.waits_until(|app| app.lab.results.as_ref().is_some_and(|results| results.stored.is_none())).waits_until_done();
    assert_eq!(user.results().reused, 0);
    assert!((0..66).all(|run| user.results().measures(run).unwrap().test == stored.measures(run).unwrap().test));
    user.clicks("Back to the stored results").sees("Stored results.");
}

#[test]
fn the_frame_that_shows_the_verdict_shows_its_choice_everywhere() {
    let mut user = User::opens(preset("quickstart", SMALL));
    while user.app().lab.is_busy() {
        user.0.step();
    }
    let best = &user.results().outline.points[user.app().lab.verdict.as_ref().unwrap().best.unwrap()];
    assert_ne!(best.momentum_steps, 30);
    user.sees(&format!("stops at step {}", best.momentum_steps));
}

#[test]
fn a_tap_within_one_frame_ends_in_the_next() {
    let (mut user, mut input) = (User::with_results(""), egui::RawInput::default());
    let button = |pressed| egui::Event::PointerButton {
        pos: egui::Pos2::ZERO,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Default::default(),
    };
    input.events = vec![button(true), button(false)];
    for pressed in [true, false] {
        let context = user.0.ctx.clone();
        eframe::App::raw_input_hook(user.0.state_mut(), &context, &mut input);
        assert_eq!(std::mem::take(&mut input.events), [button(pressed)]);
    }
}

#[test]
fn a_caution_comes_with_its_remedy_as_one_click() {
    let mut user = User::with_results("train.momentum=0.9; sweep.momentum_steps=[0, 50%, 100%]");
    user.sees("compared at a single step size").clicks("Tune the step size").waits_until_done().sees("(6 reused)");
    assert!(user.0.query_by_label("Tune the step size").is_none());
    user.sees("at the edge of the grid").clicks("Widen the grid").waits_until_done().sees("(30 reused)");
    assert_eq!(user.app().lab.experiment.swept("step_size").unwrap().last(), Some(&0.16.into()));

    let mut user = User::with_results("train.momentum=0.9; sweep.train_size=[50, 100]");
    user.clicks("The 2 findings").sees("n = 100: ");
}
