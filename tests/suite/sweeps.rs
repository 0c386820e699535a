//! What the update rule and the trees promise.

use std::ops::ControlFlow;

use sgdem::experiment::{PRESETS, Preset};
use sgdem::results::{Metric, Verdict};
use sgdem::sweep::{Event, Plan};

use crate::properties::assert_runs_equal_runs_alone;
use crate::support::*;

const SMALL: &str = "data.train_size=100; data.test_size=100; train.steps=40; train.step_size=0.05";

#[test]
fn no_momentum_steps_is_sgd_and_all_of_them_is_sgdm() {
    for (backend, device) in backends() {
        let weights = |keys: &str| train(&experiment(&format!("{SMALL}; {keys}")), &device).1.remove(0);
        let (sgd, sgdm) = (weights("train.momentum=0"), weights("train.momentum_shape=[[0, 1]]"));
        assert!(weights("train.momentum_steps=0") == sgd && weights("train.momentum_steps=1") == sgd, "{backend}");
        assert!(weights("train.momentum_steps=40") == sgdm && weights("train.momentum_steps=99") == sgdm, "{backend}");
        assert!(weights("train.momentum_steps=2") != sgd && weights("train.momentum_steps=39") != sgdm, "{backend}");
    }
}

#[test]
fn a_step_drop_does_not_shrink_the_velocity() {
    // So far on the wrong side, both examples have a gradient of exactly 1.
    let mut problem = Problem::new(&[1.0, -1.0, 1.0], &[0, 1, 0], 2);
    problem.start_from(&[("layers.0.weight".into(), vec![1, 1], vec![100.0])]);
    let keys =
        "model.kind=linear; model.bias=false; train.batch_size=1; train.step_size=1; train.step_drops=[[1, 0.1]]";
    for (backend, device) in backends() {
        let weights = train(&problem.with(&format!("{keys}; train.momentum=0.9; sweep.steps=[1, 2]")), &device).1;
        // The second step moves 0.9 + 0.1, where PyTorch's form gives 0.1 · 1.9.
        assert_eq!([weights[0][0].1[0], weights[1][0].1[0]], [99.0, 98.0], "{backend}");
    }
}

#[test]
fn the_gap_is_zero_when_the_test_set_is_the_training_set() {
    let (inputs, labels) = (pattern(200 * 9, 5), (0..200).map(|row| row % 3).collect::<Vec<_>>());
    let problem = Problem::new(&inputs.repeat(2), &labels.repeat(2), 200);
    for (backend, device) in backends() {
        let (results, _) =
            train(&problem.with("train.steps=30; sweep.weight_decay=[0, 0.1]; sweep.train_size=['all', 200]"), &device);
        for run in 0..4 {
            assert_eq!(
                [Metric::Gap, Metric::AccuracyGap].map(|metric| results.value(run, metric)),
                [Some(0.0); 2],
                "{backend}"
            );
        }
        assert_ne!(results.value(0, Metric::TestLoss), results.value(2, Metric::TestLoss));
        assert!(results.outline.notes[0].contains("200 of the 200 test examples are also in the training set"));
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    // The wide network does not fit a core's cache, so its forks go through the queue.
    for model in
        ["model.hidden=[32]", "model.hidden=[700]; train.average=true", "model.hidden=[700]", "model.kind=linear"]
    {
        let keys = "sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 9, 20, 31, 40]; record.curve_points=4";
        let sweep = experiment(&format!("{SMALL}; {model}; {keys}"));
        let (expected, weights) = train(&sweep, &cpu(1));
        for threads in [2, 3, 8] {
            let (found, found_weights) = train(&sweep, &cpu(threads));
            assert!(found.outcomes == expected.outcomes && found.curves == expected.curves && found_weights == weights);
            assert_eq!(found.steps_computed, expected.steps_computed);
        }
        assert_runs_equal_runs_alone(&sweep, &cpu(4), &cpu(1));
    }
}

#[test]
fn recording_curves_changes_no_result() {
    for (backend, device) in backends() {
        let sweep = experiment(&format!("{SMALL}; sweep.momentum_steps=[13, 40]"));
        let (plain, (curved, weights)) =
            (train(&sweep, &device), train(&changed(&sweep, "record.curve_points=3"), &device));
        assert!(plain.0.outcomes == curved.outcomes && plain.1 == weights, "{backend}");
        assert_eq!(curved.curves[0].iter().map(|point| point.0).collect::<Vec<_>>(), [13, 27, 40]);
        assert_eq!(Metric::Gap.of(&curved.curves[1][2].1), curved.value(1, Metric::Gap));
    }
}

#[test]
fn shared_steps_are_computed_once() {
    let (results, _) = train(
        &experiment(&format!("{SMALL}; sweep.seeds=2; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 10, 40]")),
        &cpu(2),
    );
    // SGD takes 40. Each μ shares the first, takes 39 more, and 30 for its branch.
    assert_eq!((results.steps_computed, results.outline.steps_requested), (2 * (40 + 2 * (39 + 30)), 2 * 6 * 40));
}

#[test]
fn a_sweep_stops_when_its_sink_breaks() {
    let plan = Plan::new(&experiment("train.steps=100000000; sweep.seeds=3"), None).unwrap();
    for device in [cpu(1), cpu(2), gpu()] {
        let mut events = Vec::new();
        let sink = |event| {
            events.push(event);
            if events.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        pollster::block_on(plan.run(&device, false, sink)).unwrap();
        assert!(matches!(events[..], [Event::Started { .. }, Event::Progress { .. }, Event::Progress { .. }]));
    }
}

#[test]
fn every_preset_plans() {
    for preset in PRESETS {
        assert!(Plan::new(&preset.experiment(), None).unwrap().outline.runs() > 100, "{}", preset.name);
    }
}

/// The table was measured with independent PyTorch and JAX scripts, on eight other seeds.
#[test]
fn quickstart_agrees_with_independent_measurements() {
    const SWITCHES: [usize; 8] = [0, 1, 2, 3, 5, 7, 9, 10];
    let table = [
        (0, Metric::TestLoss, [0.714, 0.704, 0.693, 0.684, 0.669, 0.658, 0.650, 0.668]),
        (1, Metric::TestLoss, [0.714, 0.665, 0.644, 0.635, 0.644, 0.660, 0.682, 0.797]),
        (2, Metric::TestLoss, [0.714, 0.668, 0.666, 0.672, 0.712, 0.740, 0.759, 0.889]),
        (1, Metric::Gap, [0.140, 0.185, 0.240, 0.284, 0.367, 0.433, 0.487, 0.511]),
    ];
    let results = sgdem::run(&Preset::named("quickstart").unwrap().experiment(), &cpu(2)).unwrap();
    for (line, metric, row) in table {
        for (switch, expected) in SWITCHES.into_iter().zip(row) {
            // Three standard errors of a difference of two such means.
            let tolerance = 3.0 * 2f64.sqrt() * if switch == 10 { 0.03 } else { 0.015 };
            let found = results.estimate(11 * line + switch, metric).unwrap().mean;
            assert!((found - expected).abs() < tolerance, "line {line}, t_d = {switch}0%: {found} for {expected}");
        }
    }
    let verdict = Verdict::new(&results);
    assert!(verdict.headline.starts_with("At μ = 0.9,") && verdict.headline.contains("beats both"), "{verdict}");
}
