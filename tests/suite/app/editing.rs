//! Controls, the schedule editor and the list of all keys.

use egui::Key;
use sgdem::experiment::{Duration, KEYS, MomentumShape, plain};

use super::*;

#[test]
fn each_main_control_changes_the_result() {
    let mut user = User::with_results("");
    let assert_changes = |user: &mut User, what: &str, act: &dyn Fn(&mut User)| {
        let before = user.results().outcomes.clone();
        act(user);
        assert_ne!(user.waits_until_done().results().outcomes, before, "{what}");
    };
    for label in ["0.5", "0.95", "Compare with a plain step drop"] {
        assert_changes(&mut user, label, &|user| _ = user.clicks(label));
    }
    assert_eq!(user.sees("against a plain step drop").labels(), ["μ 0.9", "step drop"]);
    // A click in the middle of a slider's rail.
    for label in ["Step size α", "Seeds", "Training examples n", "Steps T"] {
        assert_changes(&mut user, label, &|user| user.0.get_by_role_and_label(Role::Slider, label).click());
    }
    assert_changes(&mut user, "model", &|user| _ = user.clicks("Model").clicks("Linear"));
    assert_changes(&mut user, "data", &|user| _ = user.clicks("Data set").clicks("Two moons"));
    assert_changes(&mut user, "shape", &|user| _ = user.clicks("Late"));
    assert_eq!(user.app().lab.experiment.title, "Two moons");
    user.sees("Sample points").sees("for t > T − ");
    assert_changes(&mut user, "preset", &|user| {
        _ = user.clicks("Experiment").clicks("The gap and the training set's size")
    });
    assert_eq!(user.labels(), ["μ 0", "μ 0.5", "μ 0.9"]);
}

#[test]
fn every_key_has_its_help_and_can_be_set_and_swept() {
    let mut user = User::opens(experiment("train.steps=5; data.test_size=20; data.train_size=20"));
    user.0.set_size([1440.0, 6000.0].into());
    for section in
        ["More settings", "Data keys", "Model keys", "Training keys", "Seed keys", "What to record", "Twin keys"]
    {
        user.clicks(section);
    }
    for key in KEYS {
        user.sees(key.help);
        if key.can_be_swept() {
            user.clicks(&format!("Sweep {}", key.name));
            assert!(user.app().lab.experiment.swept(key.name).is_some(), "{key}");
            user.clicks(&format!("Sweep {}", key.name));
        }
        if key.choices.is_empty() {
            user.0.get_by_role_and_label(Role::TextInput, key.name);
        }
    }
    assert!(user.app().lab.experiment.sweep().is_empty());

    user.types("batch_size", "0").sees("`train.batch_size` must be a whole number from 1");
    user.types("batch_size", "4").types("radius", ".5").clicks("tanh");
    user.clicks("Sweep step_drops").types("step_drops", "[], [[50%, 0.1]]").clicks("Sweep sampling").clicks("shuffle");
    let expected = "train.batch_size=4; train.radius=0.5; model.activation=tanh; sweep.step_drops=[[], [['50%', 0.1]]]";
    let expected = experiment(&format!(
        "train.steps=5; data.test_size=20; data.train_size=20; {expected}; sweep.sampling=[uniform, in-order]"
    ));
    assert_eq!(user.app().lab.experiment.to_toml(), expected.to_toml());
    assert_eq!(user.waits_until_done().results().outcomes, sgdem::run(&expected, &cpu(1)).unwrap().outcomes);
    user.clicks("Compare methods")
        .clicks("Tabulate the best of each method")
        .clicks("Table")
        .sees("The best setting of each method");
}

fn in_schedule(user: &User, along: f32, share: f32) -> egui::Pos2 {
    let area = user.0.get_by_label_contains("Momentum schedule").rect();
    egui::Rect::from_min_max(area.min + egui::vec2(7.0, 7.0), area.max - egui::vec2(7.0, 20.0))
        .lerp_inside([along, 1.0 - share])
}

#[test]
fn dragging_t_d_picks_a_swept_value_or_adds_one() {
    let mut user = User::with_results("train.steps=100; train.momentum=0.9; sweep.momentum_steps=[0, 50%, 100%]");
    let values =
        |user: &User| user.app().lab.experiment.swept("momentum_steps").unwrap().iter().map(plain).collect::<Vec<_>>();
    for (along, stop) in [(0.2, "20%"), (0.35, "35%")] {
        let path = [in_schedule(&user, 0.5, 0.5), in_schedule(&user, along, 0.5)];
        assert_eq!(values(user.drags(&path).waits_until_done()), ["0", stop, "50%", "100%"]);
        assert_eq!(user.results().reused, 6);
    }
    let path = [in_schedule(&user, 0.35, 0.5), in_schedule(&user, 0.99, 0.5)];
    assert_eq!(values(user.drags(&path).sees("always on: SGDM")).len(), 4);

    let mut user = User::with_results("train.momentum_steps=50%");
    let path = [in_schedule(&user, 0.5, 0.5), in_schedule(&user, 0.25, 0.5)];
    assert_eq!(user.drags(&path).waits_until_done().results().outline.points[0].momentum_steps, 15);
}

#[test]
fn a_schedule_can_be_drawn_with_the_pointer_or_the_keys() {
    let mut user = User::with_results("train.momentum=0.9; train.momentum_steps=100%");
    let before = user.results().outcomes.clone();
    assert_eq!(user.clicks("Drawn").waits_until_done().results().outcomes, before);
    let path = [in_schedule(&user, 0.5, 1.0), in_schedule(&user, 1.0, 0.0)];
    assert_ne!(user.drags(&path).waits_until_done().results().outcomes, before);
    let points = |points: &[(f64, f64)]| {
        MomentumShape::Points(points.iter().map(|(at, share)| (Duration::Percent(*at), *share)).collect())
    };
    assert_eq!(user.app().lab.experiment.settings().momentum_shape, points(&[(0.0, 1.0), (50.0, 1.0), (100.0, 0.0)]));
    user.0.get_by_label_contains("Momentum schedule").focus();
    user.0.run_steps(2);
    user.presses(&[Key::ArrowUp, Key::ArrowUp]);
    assert_eq!(
        user.app().lab.experiment.settings().momentum_shape,
        points(&[(0.0, 1.0), (50.0, 1.0), (95.0, 0.1), (100.0, 0.2)])
    );

    // In a sweep of t_d it is one more line.
    let mut user = User::with_results("train.momentum=0.9");
    let path = [in_schedule(&user, 0.0, 0.2), in_schedule(&user, 0.3, 0.9)];
    assert_eq!(user.clicks("Drawn").drags(&path).waits_until_done().labels(), ["early", "drawn"]);
}

#[test]
fn tab_reaches_every_control_and_the_keys_work_them() {
    use egui_kittest::kittest::NodeT;
    let mut user = User::with_results("");
    user.clicks("Axes").clicks("More settings").clicks("Device and theme");
    let focused = |user: &User| {
        user.0.query_all_by(|node| node.is_focused()).last().and_then(|node| node.accesskit_node().label())
    };
    let reached: Vec<String> = (0..70).filter_map(|_| focused(user.presses(&[Key::Tab]))).collect();
    let roles = [Role::Button, Role::Slider, Role::CheckBox, Role::ComboBox, Role::TextInput, Role::Tab];
    for control in user.0.query_all_by(|node| roles.contains(&node.role()) && !node.is_disabled()) {
        let label = control.accesskit_node().label().unwrap();
        assert!(reached.contains(&label), "{label} is not among {reached:?}");
    }

    let goes_to = |user: &mut User, label: &str| {
        assert!(
            (0..90).any(|_| focused(user.presses(&[Key::Tab])).is_some_and(|found| found.starts_with(label))),
            "{label}"
        );
    };
    goes_to(&mut user, "Generalization gap and Test loss");
    let selected = |user: &User| user.app().viewer.point(&user.app().lab.experiment);
    assert_eq!(
        selected(
            user.presses(&[Key::ArrowDown; 2]).presses(&[Key::ArrowLeft; 10]).presses(&[Key::ArrowRight, Key::ArrowUp])
        ),
        12
    );
    user.sees("μ = 0.9, 6 steps with momentum\nGeneralization gap: ").presses(&[Key::Plus]).sees("Zoom out");
    goes_to(&mut user, "Momentum schedule");
    assert_eq!(selected(user.presses(&[Key::ArrowRight])), 13);
    goes_to(&mut user, "Step size α");
    assert_eq!(user.presses(&[Key::ArrowRight]).app().lab.experiment.settings().step_size, 0.03);
    goes_to(&mut user, "Model");
    user.presses(&[Key::Enter]);
    goes_to(&mut user, "Linear");
    assert!(user.presses(&[Key::Enter]).waits_until_done().results().outline.facts.description.contains("linear"));
    goes_to(&mut user, "Export");
    assert!(user.presses(&[Key::Enter]).app().exporter.is_open && !user.presses(&[Key::Escape]).app().exporter.is_open);
}

#[test]
fn a_slider_keeps_its_unit_and_ctrl_enter_takes_what_was_typed() {
    let mut user = User::with_results("train.steps=2 epochs; data.train_size=5%");
    for label in ["Steps T", "Training examples n"] {
        user.0.get_by_role_and_label(Role::Slider, label).focus();
        user.0.run_steps(2);
        user.presses(&[Key::ArrowRight]);
    }
    user.waits_until_done().sees("3 epochs").sees("7%");

    user.clicks("More settings").clicks("Seed keys").0.get_by_role_and_label(Role::TextInput, "first_seed").focus();
    user.0.run_steps(2);
    user.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
    user.0.event(egui::Event::Text("7".into()));
    user.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::Enter);
    assert_eq!(user.waits_until_done().results().outline.first_seed, 7);
}
