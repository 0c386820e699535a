//! Runs that blow up.

use sgdem::results::{Metric, Verdict};
use sgdem::sweep::Outcome;

use crate::properties::assert_runs_equal_runs_alone;
use crate::support::*;

#[test]
fn a_weight_past_the_bound_marks_its_step() {
    // With inputs of 0 the loss stays ln 2, and decay multiplies the weight by 1 − 4 each step: 3^32 is the first over 1e15.
    let mut problem = Problem::new(&[0.0; 4], &[0, 1, 0, 1], 2);
    problem.start_from(&[("layers.0.weight".into(), vec![1, 1], vec![1.0])]);
    let keys = "model.kind=linear; model.bias=false; train.momentum=0; train.step_size=1; train.weight_decay=4";
    for ((backend, device), way) in
        backends().iter().flat_map(|backend| ["", "train.average=true", "train.radius=1e15"].map(|way| (backend, way)))
    {
        let (results, weights) = train(&problem.with(&format!("{keys}; {way}; sweep.steps=[31, 32, 500]")), device);
        assert!(matches!(results.outcomes[0], Some(Outcome::Ok(_))), "{backend} {way}");
        assert_eq!(results.outcomes[1..], [Some(Outcome::Diverged { step: 32 }); 2], "{backend} {way}");
        assert!(weights[1].is_empty() && results.steps_computed == 32);
    }
}

#[test]
fn the_other_runs_go_on_untouched() {
    let keys = "data.train_size=50; data.test_size=50; train.steps=60; sweep.seeds=2; record.curve_points=3";
    let sweep = experiment(&format!(
        "{keys}; train.weight_decay=0.01; sweep.step_size=[0.02, 1000, 1e38]; sweep.momentum_steps=[0, 30, 60]"
    ));
    let mut steps = Vec::new();
    for (backend, device) in backends() {
        let (results, _) = train(&sweep, &device);
        assert_eq!(
            (0..9).map(|point| results.diverged(point)).collect::<Vec<_>>(),
            [0, 0, 0, 2, 2, 2, 2, 2, 2],
            "{backend}"
        );
        assert!(results.estimate(0, Metric::Gap).is_some() && results.estimate(3, Metric::Gap).is_none());
        assert!(Verdict::new(&results).detail.contains("12 of 18 runs diverged"));
        assert_eq!(results.outcomes[6], Some(Outcome::Diverged { step: 1 }), "{backend}");
        assert_runs_equal_runs_alone(&sweep, &device, &device);
        steps.push(results.outcomes[3..9].to_vec());
    }
    assert_eq!(steps[0], steps[1]);
}

#[test]
fn no_activation_hides_an_overflow() {
    // The sum for the first example overflows downwards, where each activation levels off.
    let mut problem = Problem::new(&[-3e38, -3e38, 1.0, 1.0, 1.0, 1.0], &[0, 1, 0], 2);
    problem.start_from(&[
        ("layers.0.weight".into(), vec![1, 2], vec![2.0; 2]),
        ("layers.1.weight".into(), vec![1, 1], vec![1.0]),
    ]);
    let keys = "model.hidden=[1]; model.bias=false; train.sampling=in-order; sweep.activation=['relu', 'softplus', 'tanh', 'gelu']";
    for (backend, device) in backends() {
        let (results, _) = train(&problem.with(&format!("{keys}; sweep.steps=[0, 5]")), &device);
        assert_eq!(results.outcomes, [0, 1].map(|step| Some(Outcome::Diverged { step })).repeat(4), "{backend}");
        assert_eq!(Verdict::new(&results).headline, "Every run diverged.");
    }
}

#[test]
fn huge_and_tiny_losses_are_exact_and_are_no_divergence() {
    let mut problem = Problem::new(&[1.0, -1.0, 2e10, -2e10], &[1, 0, 0, 1], 2);
    problem.start_from(&[("layers.0.weight".into(), vec![1, 1], vec![30.0])]);
    for (backend, device) in backends() {
        let (results, _) = train(&problem.with("model.kind=linear; model.bias=false; train.steps=0"), &device);
        assert_close(&[results.value(0, Metric::TrainLoss).unwrap()], &[(-30f64).exp()], 1e-5, backend);
        assert_close(&[results.value(0, Metric::TestLoss).unwrap()], &[6e11], 1e-6, backend);
    }
}
