//! `y = "best_momentum_steps"`.

use std::path::Path;

use sgdem::experiment::{Experiment, Metric, PanelSpec, Plotted};
use sgdem::figure::{Figure, check};
use sgdem::link::Link;
use sgdem::random::{Purpose, Stream, normal};
use sgdem::results::Results;
use sgdem::sweep::Outcome;

use super::{first_panel, labels, texts};
use crate::support::*;
use crate::verdict::made_up;

const BEST: &str = "sweep.momentum_steps=[0, 10, 20, 30]; figure.y=best_momentum_steps";

/// For each mark of the first line: its x, its best t_d and its bar.
fn marks(results: &Results) -> Vec<(f64, Option<f64>, Option<[f64; 2]>)> {
    first_panel(results).series[0].marks.iter().map(|mark| (mark.x, mark.y.map(|y| y.mean), mark.error_bar)).collect()
}

/// Seeds differ far more than settings do, and each setting has a little noise of its own.
fn noisy(means: &[f64]) -> impl Fn(usize, usize) -> f64 {
    move |seed, point| means[point] + 0.1 * seed as f64 + if (seed + point) % 2 == 0 { 0.002 } else { -0.002 }
}

#[test]
fn it_draws_the_best_value_with_those_that_cannot_be_told_from_it() {
    let means = [[0.7, 0.501, 0.5, 0.7], [0.5, 0.6, 0.7, 0.8], [0.8, 0.7, 0.502, 0.5]].concat();
    let results = made_up(&format!("sweep.batch_size=[1, 8, 64]; {BEST}"), noisy(&means));
    let expected = [(1.0, 20.0, [10.0, 20.0]), (8.0, 0.0, [0.0, 0.0]), (64.0, 30.0, [20.0, 30.0])];
    assert_eq!(marks(&results), expected.map(|(x, best, bar)| (x, Some(best), Some(bar))));
    let written = texts(&results);
    assert!(["Batch size", "t_d in steps", "SGD", "SGDM"].iter().all(|text| written.contains(&text.to_string())));
    let caption = Figure::of(&results).caption;
    assert!(caption.contains("cannot be told from it") && !caption.contains("bands"), "{caption}");
}

#[test]
fn it_goes_against_step_size_width_and_n_with_a_line_for_each_momentum() {
    for (keys, places) in [
        ("sweep.step_size=[0.01, 0.1]", [0.01, 0.1]),
        ("sweep.hidden=[[4], [16]]", [4.0, 16.0]),
        ("sweep.train_size=[50, 200]", [50.0, 200.0]),
    ] {
        let results = made_up(&format!("sweep.momentum=[0.5, 0.9]; {keys}; {BEST}"), |_, point| {
            if point % 4 == point / 4 { 0.5 } else { 0.6 }
        });
        assert_eq!(labels(&results), ["μ 0.5", "μ 0.9"]);
        let all = first_panel(&results).series;
        let found: Vec<_> =
            all.iter().flat_map(|line| &line.marks).map(|mark| (mark.x, mark.y.unwrap().mean)).collect();
        assert_eq!(found, [(places[0], 0.0), (places[1], 10.0), (places[0], 20.0), (places[1], 30.0)]);
        assert_ne!(all[0].x_offset, all[1].x_offset);
    }
}

#[test]
fn the_bar_holds_the_truly_best_value_at_least_nineteen_times_in_twenty() {
    let means = [0.52, 0.501, 0.5, 0.502];
    let sizes: Vec<usize> = (1..=300).collect();
    for seeds in [3, 8] {
        let noise =
            |seed: usize, point: usize| normal(Stream::new(1, Purpose::Generated).at(seed as u32, point as u32));
        let keys = format!("sweep.seeds={seeds}; sweep.batch_size={sizes:?}; {BEST}");
        let all = marks(&made_up(&keys, |seed, point| means[point % 4] + 0.005 * noise(seed, point)));
        let holding =
            |t_d: f64| all.iter().filter(|mark| mark.2.is_some_and(|[low, high]| low <= t_d && t_d <= high)).count();
        assert!(holding(20.0) >= 285, "{seeds} seeds: {}", holding(20.0));
        // Bars that always spanned everything would pass that too.
        assert!(seeds == 3 || holding(0.0) <= 15, "{}", holding(0.0));
    }
}

#[test]
fn runs_of_different_lengths_are_compared_by_the_share_with_momentum() {
    let keys = "sweep.batch_size=[5, 50]; train.steps=2 epochs; data.train_size=100; \
                sweep.momentum_steps=[0, '50%', '100%']; figure.y=best_momentum_steps";
    let results = made_up(keys, |_, point| [0.6, 0.5, 0.7][point % 3]);
    assert!(marks(&results).iter().all(|mark| mark.1 == Some(50.0)));
    assert_eq!(Figure::of(&results).panels[0].subtitle, "t_d in % of training");
    assert_eq!(first_panel(&results).landmarks, [(0.0, "SGD"), (100.0, "SGDM")]);
}

#[test]
fn best_means_what_it_means_to_the_verdict() {
    let losses = |_, point: usize| [0.7, 0.6, 0.5, 0.8][point];
    let validated = made_up(&format!("{BEST}; data.validation_size=10"), losses);
    assert_eq!(marks(&validated), [(0.9, Some(10.0), Some([10.0, 20.0]))]);
    assert!(Figure::of(&validated).caption.contains("chosen by validation loss"));

    let mut by_accuracy = made_up(&format!("{BEST}; compare.metric=test_accuracy"), losses);
    for run in by_accuracy.outline.runs_of(3) {
        let Some(Outcome::Ok(measures)) = &mut by_accuracy.outcomes[run] else { panic!() };
        measures.test.accuracy = 0.9;
    }
    assert_eq!(marks(&by_accuracy), [(0.9, Some(30.0), Some([30.0, 30.0]))]);

    let unstable = made_up(BEST, |seed, point| [0.7, 0.6, 0.7, if seed > 0 { f64::NAN } else { 0.1 }][point]);
    assert_eq!(marks(&unstable), [(0.9, Some(10.0), Some([10.0, 10.0]))]);
    assert!(texts(&unstable).contains(&"×3".into()));
    assert_eq!(marks(&made_up(&format!("{BEST}; sweep.seeds=1"), losses)), [(0.9, Some(20.0), None)]);
}

#[test]
fn a_tuned_sweep_chooses_the_other_settings_with_it() {
    let keys = format!("sweep.batch_size=[5, 10]; sweep.step_size=[0.1, 0.2, 0.3]; sweep.momentum=[0.5, 0.9]; {BEST}");
    let results = made_up(&keys, |_, point| if [13, 46].contains(&point) { 0.5 } else { 0.6 });
    assert_eq!(marks(&results), [(5.0, Some(10.0), Some([10.0, 10.0])), (10.0, Some(20.0), Some([20.0, 20.0]))]);
    assert!(labels(&results).len() == 1 && Figure::of(&results).caption.contains("together with μ and α"));
}

#[test]
fn no_value_is_best_without_momentum_or_where_nothing_was_learnt() {
    let keys = "train.steps=200; train.step_size=0.03; data.train_size=200; data.test_size=300; sweep.seeds=3; \
                sweep.label_noise=[0, 1]; sweep.momentum=[0, 0.9]; sweep.momentum_steps=[0, 100, 200]; \
                figure=[{y='best_momentum_steps'}, {y='gap'}]";
    let results = sgdem::run(&experiment(keys), &cpu(1)).unwrap();
    let all = first_panel(&results).series;
    let has_value: Vec<bool> = all.iter().flat_map(|line| &line.marks).map(|mark| mark.y.is_some()).collect();
    assert_eq!(has_value, [false, false, true, false]);
    let caption = Figure::of(&results).caption;
    assert!(caption.contains("There is no mark where") && caption.contains("a small gap is no merit"), "{caption}");
}

#[test]
fn files_links_and_the_command_line_take_it() {
    let own = experiment(&format!("sweep.batch_size=[5, 10]; {BEST}; figure.x=batch_size"));
    assert!(own.figure.len() == 1 && own.figure[0].y == Plotted::BestMomentumSteps);
    assert_eq!(Experiment::parse(&own.to_toml(), Path::new("")).unwrap().figure, own.figure);
    let fragment = Link::of(own.clone()).write("").unwrap().fragment;
    assert_eq!(Link::read(&format!("#{fragment}"), false).unwrap().experiment.figure, own.figure);
    assert_eq!(changed(&own, "train.momentum_steps=5; train.batch_size=5").figure, [PanelSpec::of(Metric::TestLoss)]);

    let terminal = Terminal::new();
    terminal.expect(0, &format!("{} --set sweep.batch_size=[5,10] --out o", Terminal::TINY));
    terminal.expect(0, "plot o --y best_momentum_steps --x batch_size --out best.svg");
    assert!(terminal.read("best.svg").contains(">Best time with momentum<"));
}

#[test]
fn a_sweep_that_cannot_have_it_is_refused_with_the_reason() {
    for (keys, reason) in [
        ("figure.y=best_momentum_steps".to_owned(), "needs two or more of them in [sweep]"),
        (format!("{BEST}; figure.where={{momentum_steps = 10}}"), "needs two or more"),
        (format!("{BEST}; figure.x=epoch"), "cannot be drawn against `epoch`"),
        (format!("{BEST}; figure.x=momentum_steps"), "cannot be drawn against `momentum_steps`"),
        (format!("{BEST}; figure.kind=bounds"), "none on `best_momentum_steps`"),
    ] {
        let error = check(&made_up(&keys, |_, _| 0.5).outline).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
