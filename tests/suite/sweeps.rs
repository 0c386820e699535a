//! What the update rule and the trees promise.

use std::ops::ControlFlow;

use sgdem::data::Set;
use sgdem::experiment::Preset;
use sgdem::results::{Metric, Results, Verdict};
use sgdem::sweep::{Event, Known, Options, Plan};

use crate::properties::assert_runs_equal_runs_alone;
use crate::reference::Reference;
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
        assert!(results.outline.facts.notes[0].contains("200 of the 200 test examples are also in the training set"));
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
        assert_eq!(curved.curves[1][2].1.get(Metric::Gap), curved.value(1, Metric::Gap));
    }
}

#[test]
fn shared_steps_are_computed_once() {
    let (results, _) = train(
        &experiment(&format!("{SMALL}; sweep.seeds=2; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 10, 40]")),
        &cpu(2),
    );
    // SGD takes 40. Each μ shares the first, takes 39 more, and 30 for its branch.
    assert_eq!((results.steps_computed, results.outline.facts.steps_requested), (2 * (40 + 2 * (39 + 30)), 2 * 6 * 40));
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
    assert!(
        verdict.headline.contains("(μ = 0.9) beats plain SGD") && verdict.headline.contains("at equal μ"),
        "{verdict}"
    );
}

#[test]
fn known_runs_are_not_trained_and_the_others_keep_their_bits() {
    let keys = "train.steps=40; data.test_size=60; data.train_size=60; record.curve_points=4; sweep.seeds=3";
    let plan =
        Plan::new(&experiment(&format!("{keys}; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 20, 40]")), None)
            .unwrap();
    for (name, device) in backends() {
        let whole = sgdem::run(&plan.outline.experiment, &device).unwrap();
        crate::properties::check(4, proptest::bits::u32::masked((1 << 18) - 1), |mask| {
            let (is_known, mut known, mut found) = (|run: usize| mask >> run & 1 == 1, Known::default(), None);
            for (point, seed) in (0..18).filter(|run| is_known(*run)).map(|run| plan.outline.locate(run)) {
                known.add(&whole.device.id, point.key, [seed]);
            }
            let sink = |event| {
                Results::absorb(&mut found, event);
                ControlFlow::Continue(())
            };
            pollster::block_on(plan.run_with(&device, Options { known: Some(&known), ..Options::default() }, sink))
                .unwrap();
            let found = found.unwrap();
            assert_eq!(found.steps_computed, found.outline.steps_planned);
            for run in 0..18 {
                let expected =
                    if is_known(run) { Default::default() } else { (whole.outcomes[run], whole.curves[run].clone()) };
                assert_eq!((found.outcomes[run], found.curves[run].clone()), expected, "{name}");
            }
        });
    }
}

#[test]
fn dead_units_are_those_that_no_training_example_wakes() {
    // The first layer's units are x, −x and −x − 9, and the second's are h0, h1, h2 and 1. Only one example is below 0.
    let mut inputs = vec![1.0; 304];
    (inputs[299], inputs[300]) = (-2.0, -20.0);
    let mut problem = Problem::new(&inputs, &(0..304).map(|row| row % 2).collect::<Vec<_>>(), 300);
    let tensor =
        |name: &str, shape: &[usize], values: &[f32]| (format!("layers.{name}"), shape.to_vec(), values.to_vec());
    problem.start_from(&[
        tensor("0.weight", &[3, 1], &[1.0, -1.0, -1.0]),
        tensor("0.bias", &[3], &[0.0, 0.0, -9.0]),
        tensor("1.weight", &[4, 3], &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]),
        tensor("1.bias", &[4], &[0.0, 0.0, 0.0, 1.0]),
        tensor("2.weight", &[1, 4], &[0.0; 4]),
        tensor("2.bias", &[1], &[0.0]),
    ]);
    for (name, device) in backends() {
        let keys = "model.hidden=[3, 4]; train.steps=0; sweep.seeds=2; sweep.activation=[relu, tanh]";
        let results = sgdem::run(&problem.with(keys), &device).unwrap();
        let shares = [0, 1, 2, 3].map(|run| results.value(run, Metric::DeadUnits));
        assert_eq!(shares, [Some(2.0 / 7.0), None, Some(2.0 / 7.0), None], "{name}");
    }
}

#[test]
fn the_sampling_error_of_a_shared_test_set_is_measured() {
    let experiment = experiment("train.steps=30; data.train_size=50; data.test_size=200; model.activation=tanh");
    for (name, device) in backends() {
        let ((results, weights), reference) = (train(&experiment, &device), Reference::new(&experiment));
        let weights: Vec<f64> =
            [1, 0, 3, 2].iter().flat_map(|k| &weights[0][*k].1).map(|weight| f64::from(*weight)).collect();
        let losses = reference.set(Set::Test).iter().map(|entry| reference.loss(&weights, &[*entry]).0);
        let mean = losses.clone().sum::<f64>() / 200.0;
        let error = (losses.map(|loss| (loss - mean).powi(2)).sum::<f64>() / 199.0 / 200.0).sqrt();
        assert_close(&[results.test_set_ci95().unwrap()], &[1.96 * error], 1e-4, name);
    }
    assert_eq!(sgdem::run(&changed(&experiment, "data.source=moons"), &cpu(1)).unwrap().test_set_ci95(), None);
}

#[test]
fn each_group_of_test_examples_has_its_own_loss() {
    let start = experiment("train.steps=30; data.train_size=50; data.test_size=300; model.activation=tanh");
    for (source, (name, device)) in ["fashion-small", "moons"].into_iter().flat_map(|s| backends().map(|b| (s, b))) {
        let experiment = changed(&start, &format!("data.source={source}; sweep.seeds=2; sweep.momentum=[0, 0.9]"));
        let (results, all_weights) = train(&experiment, &device);
        for (run, tensors) in all_weights.iter().enumerate() {
            let reference = Reference::new(&experiment.only_run(run).unwrap());
            let weights: Vec<f64> = [1, 0, 3, 2].iter().flat_map(|k| &tensors[*k].1).map(|x| f64::from(*x)).collect();
            let (test_set, groups) = (reference.set(Set::Test), results.test_groups(run).unwrap());
            let class_size = |label: u32| test_set.iter().filter(|entry| entry.label == label).count();
            for (index, group) in groups.iter().enumerate() {
                let members: Vec<_> = test_set.iter().copied().filter(|entry| entry.test_group() == index).collect();
                assert_eq!(group.examples as usize, members.len());
                assert_close(&[group.loss], &[reference.loss(&weights, &members).0], 1e-4, name);
                let constant: f64 = members.iter().map(|entry| (300.0 / class_size(entry.label) as f64).ln()).sum();
                assert_close(&[group.constant_loss], &[constant / members.len() as f64], 1e-6, name);
            }
            let correct: u32 = groups.iter().map(|group| group.correct).sum();
            assert_eq!(Some(f64::from(correct) / 300.0), results.value(run, Metric::TestAccuracy), "{name}");
            let constant_correct: u32 = groups.iter().map(|group| group.constant_correct).sum();
            assert_eq!(Some(constant_correct as usize), (0..10).map(class_size).max());
        }
    }
}
