//! The views: hovering, picking, replaying, pinning and zooming, on results of every kind.

use sgdem::experiment::{Metric, View};
use sgdem::figure::{Rect, Theme, When};

use super::*;
use crate::verdict::made_up;

const FIGURE: &str = "Generalization gap and Test loss";

impl User {
    fn scene(&mut self) -> std::sync::Arc<sgdem::figure::Scene> {
        let titles: Vec<_> = self.app().viewer.main.figure.panels.iter().map(|panel| panel.title.clone()).collect();
        let area = self.0.get_by_role_and_label(Role::Image, &titles.join(" and ")).rect();
        let area = Rect { left: area.left(), top: area.top(), right: area.right(), bottom: area.bottom() };
        self.0.state_mut().viewer.main.scene(area, &Theme::DARK)
    }
}

#[test]
fn hovering_gives_the_value_and_a_click_shows_the_runs() {
    for view in ["Figure", "Heat map"] {
        let mut user = User::with_results("");
        let spot = *user
            .clicks(view)
            .scene()
            .spots
            .iter()
            .find(|spot| (spot.panel, spot.series, spot.mark) == (1, 0, 7))
            .unwrap();
        user.0.hover_at(spot.at.into());
        user.0.run_steps(3);
        let value = user.results().estimate(7, Metric::TestLoss).unwrap();
        user.sees(&format!("μ = 0.5, 42 steps with momentum\nTest loss: {value} over 2 runs"));
        user.drags(&[spot.at.into()]).sees("stops at step 42");
        assert!(user.app().viewer.tree.figure.panels[0].subtitle.contains("μ = 0.5, 42 steps"));
    }
}

#[test]
fn the_replay_goes_through_training_and_ends_at_the_results() {
    let mut user = User::with_results("");
    let at_end = user.app().viewer.main.figure.clone();
    user.clicks("Replay").waits_until(|app| app.viewer.when == When::Share(0.5));
    assert!(user.app().viewer.main.figure.panels[0].subtitle.starts_with("at step "));
    user.waits_until(|app| !app.viewer.is_replaying);
    assert_eq!(user.app().viewer.main.figure, at_end);
}

#[test]
fn the_best_time_with_momentum_is_one_of_the_things_to_draw() {
    let mut user = User::with_results("sweep.batch_size=[5, 20]; train.step_size=0.05; figure.x=momentum_steps");
    let seconds = user.results().seconds;
    user.clicks("Axes").clicks("Metric").clicks("Best time with momentum");
    user.sees("Best time with momentum and Test loss");
    let marks = &user.app().viewer.main.figure.panels[0].series()[0].marks;
    assert_eq!(marks.iter().map(|mark| mark.x).collect::<Vec<_>>(), [5.0, 20.0]);
    let best = marks[1].y.unwrap().mean;
    let spot = *user.scene().spots.iter().find(|spot| (spot.panel, spot.series, spot.mark) == (0, 0, 1)).unwrap();
    user.0.hover_at(spot.at.into());
    user.0.run_steps(3);
    user.sees(&format!("Best time with momentum: {best}, and "));
    assert!(user.results().seconds == seconds && user.app().lab.experiment.to_toml().contains("best_momentum_steps"));
}

#[test]
fn a_tuned_sweep_shows_each_method_until_every_line_is_asked_for() {
    let mut user = User::with_results("sweep.step_size=[0.01, 0.05]");
    assert!(user.labels().len() == 3 && user.labels()[0].starts_with("SGDEM at μ"), "{:?}", user.labels());
    assert_eq!(user.clicks("Axes").clicks("Choose the lines automatically").labels().len(), 6);
}

#[test]
fn any_metric_goes_against_any_key_or_time_without_training() {
    let mut user = User::with_results("train.momentum_steps=50%");
    let seconds = user.results().seconds;
    user.clicks("Axes").clicks("Metric").clicks("Dead units").clicks("Against").clicks("Epoch").clicks("Add a panel");
    user.sees("Dead units and Test loss and Training loss");
    assert_eq!(user.app().viewer.main.figure.panels[0].series()[0].marks[3].x, 60.0 / 50.0);
    assert!(
        user.results().seconds == seconds
            && user.app().lab.experiment.to_toml().contains("x = \"epoch\"\ny = \"dead_units\"")
    );
}

#[test]
fn a_pinned_result_stays_behind_the_next() {
    let mut user = User::with_results("train.momentum=0.9");
    let before = user.app().viewer.main.figure.panels[0].series()[0].marks.clone();
    user.clicks("Pin").0.state_mut().lab.experiment.apply("train.step_size=0.05").unwrap();
    user.waits_until_done().sees("Since the pin: step size 0.02 → 0.05.");
    assert_eq!(user.labels(), ["μ 0.9", "μ 0.9, pinned"]);
    assert_eq!(user.app().viewer.main.figure.panels[0].series()[1].marks, before);
    assert_eq!(user.clicks("Unpin").labels().len(), 1);
}

#[test]
fn boundaries_follow_the_selection() {
    let mut user = User::opens(preset("spirals", SMALL));
    user.waits_until_done()
        .clicks("Boundaries")
        .waits_until(|app| app.viewer.close_up.is_some())
        .sees("SGD and SGDEM and SGDM");
    user.clicks("Seed").clicks("Seed 1").waits_until(|app| app.viewer.main.figure.caption.starts_with("Seed 1"));
    let (Some(Ok(close_up)), run) = (&user.app().viewer.close_up, user.app().viewer.run(user.results())) else {
        panic!()
    };
    assert_eq!(Some(close_up.runs[1].outcome), user.results().outcomes[run]);
}

#[test]
fn every_view_survives_odd_results_at_every_size_and_zoom() {
    let grid = "record.curve_points=2; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 15, 30]";
    let mut nothing_yet = made_up(grid, |_, _| 1.0);
    (nothing_yet.finished, nothing_yet.seconds, nothing_yet.outcomes) = (0, None, vec![None; 24]);
    let real = |keys: &str| {
        sgdem::run(&experiment(&format!("train.steps=9; record.curve_points=3; {keys}")), &cpu(1)).unwrap()
    };
    for results in [
        nothing_yet,
        real("train.steps=0"),
        real("record.curve_points=1"),
        real("sweep.seeds=2; sweep.step_size=[1e30, 1e38]"),
        made_up(grid, |seed, point| 1e38 * (1.0 + (seed + point) as f64 / 9.0)),
        made_up(grid, |seed, point| [1e38, 0.5, 1e-38][(seed + point) % 3]),
        made_up(&format!("{grid}; figure.log=xy"), |_, point| [0.5, -0.1, 0.0][point % 3]),
    ] {
        let experiment = results.outline.experiment.clone();
        let mut user = User::starts(
            Some(Link {
                origin: Some(Origin {
                    address: String::new(),
                    experiment: experiment.clone(),
                    results: Some(results.into()),
                }),
                ..Link::of(experiment)
            }),
            None,
        );
        user.0.run_steps(2);
        let at = user
            .scene()
            .spots
            .first()
            .map_or(user.0.get_by_label(FIGURE).rect().lerp_inside([0.2, 0.5]), |spot| spot.at.into());
        user.0.hover_at(at);
        for factor in [[1e3; 12], [1e-30; 12]].as_flattened() {
            user.0.event(egui::Event::Zoom(*factor));
            user.0.run_steps(2);
            assert!(user.scene().shapes.iter().all(crate::figure::is_drawable));
            if *factor > 1.0 {
                user.sees("Zoom out");
            }
        }
        for size in [[1440.0, 900.0], [1024.0, 640.0], [390.0, 844.0], [800.0, 60.0], [40.0, 40.0]] {
            for (view, when) in View::ALL.iter().zip([When::End, When::Share(0.5)].into_iter().cycle()) {
                (user.0.state_mut().viewer.view, user.0.state_mut().viewer.when) = (*view, when);
                user.0.state_mut().exporter.is_open = *view == View::Landscape;
                user.0.set_size(size.into()).run_steps(2);
                let drawn = user.0.ctx.tessellate(user.0.output().shapes.clone(), 1.0);
                let is_finite = |mesh: &egui::Mesh| mesh.vertices.iter().all(|vertex| vertex.pos.is_finite());
                assert!(
                    drawn
                        .iter()
                        .all(|part| matches!(&part.primitive, egui::epaint::Primitive::Mesh(mesh) if is_finite(mesh)))
                );
            }
        }
    }
}
