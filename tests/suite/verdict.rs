//! The verdict, on made-up losses.

use sgdem::backend::{DeviceInfo, DeviceKind};
use sgdem::results::{Results, Verdict};
use sgdem::sweep::{Fit, Measures, Outcome, Plan};

use crate::support::*;

/// Results whose test loss is `loss(seed, point)`, where NaN means divergence. Validation prefers the second point.
pub fn made_up(keys: &str, loss: impl Fn(usize, usize) -> f64) -> Results {
    let outline = Plan::new(&experiment(&format!("train.steps=30; sweep.seeds=4; {keys}")), None).unwrap().outline;
    let (points, has_validation) = (outline.points.len(), outline.has_validation);
    let mut results =
        Results::new(outline, DeviceInfo { id: "cpu".into(), kind: DeviceKind::Cpu, name: String::new() });
    for (run, outcome) in results.outcomes.iter_mut().enumerate() {
        let test = Fit { loss: loss(run / points, run % points), accuracy: 0.5 };
        let validation = has_validation.then_some(Fit { loss: f64::from(run % points != 1), accuracy: 0.5 });
        let measures = Measures { test, validation, ..Measures::default() };
        *outcome = Some(if test.loss.is_nan() { Outcome::Diverged { step: 3 } } else { Outcome::Ok(measures) });
    }
    (results.finished, results.seconds) = (results.outcomes.len(), Some(1.0));
    results
}

const LINE: &str = "sweep.momentum_steps=[0, 10, 20, 30]";

#[test]
fn differences_are_paired_and_widened_for_the_choice() {
    // Seeds differ far more than settings do.
    let loss = |seed: usize, point: usize| seed as f64 + [0.5, 0.4, 0.3 + 0.01 * seed as f64, 0.32][point];
    let verdict = Verdict::new(&made_up(LINE, loss));
    let headline = "At μ = 0.9, stopping momentum at step 20 beats plain SGD, and shows no detectable difference from momentum throughout.";
    assert_eq!((verdict.headline.as_str(), verdict.candidates), (headline, 2));
    // The standard error is 0.00645, and Student's t for 3 degrees of freedom at 1 − 0.025 / 2 is 4.177.
    assert!(verdict.detail.starts_with("Test loss: −0.185 ± 0.027 against plain SGD"), "{verdict}");

    let validated = Verdict::new(&made_up(&format!("{LINE}; data.validation_size=10"), loss));
    assert_eq!((validated.best, validated.candidates), (Some(1), 1));
    assert!(
        validated.headline.contains("loses to momentum throughout") && validated.detail.contains("on validation data")
    );
}

#[test]
fn divergence_is_never_hidden() {
    let verdict =
        Verdict::new(&made_up(LINE, |seed, point| [0.5, 0.4, if seed == 0 { f64::NAN } else { 0.1 }, f64::NAN][point]));
    assert_eq!(verdict.best, Some(1));
    assert!(
        verdict.headline.ends_with("momentum throughout, which diverged.")
            && verdict.detail.contains("5 of 16 runs diverged")
    );
    assert_eq!(verdict.comparisons[1].pairs_lost, 4);
}

#[test]
fn one_seed_claims_nothing() {
    let verdict = Verdict::new(&made_up(&format!("{LINE}; sweep.seeds=1"), |_, point| [0.5, 0.4, 0.1, 0.9][point]));
    assert!(verdict.headline.contains("needs more seeds"), "{verdict}");
}

#[test]
fn the_control_and_other_sweeps_are_compared_too() {
    let with_control = Verdict::new(&made_up(&format!("sweep.method=['sgdem', 'matched-sgd']; {LINE}"), |_, point| {
        [0.5, 0.2, 0.4, 0.9][point % 4]
    }));
    assert!(with_control.detail.contains("0.000 ± 0.000 against a plain step drop"), "{with_control}");
    let other = Verdict::new(&made_up("sweep.step_size=[0.1, 0.2, 0.3]", |_, point| [0.5, 0.2, 0.4][point]));
    assert_eq!(other.headline, "The lowest test loss is at α = 0.2, which beats the next best setting.");
}

#[test]
fn a_lower_loss_among_survivors_is_not_called_the_lowest() {
    let loss = |seed, point| [0.7, if seed == 0 { f64::NAN } else { 0.1 }, 0.9][point];
    let headline = |values| Verdict::new(&made_up(&format!("sweep.step_size={values}"), loss)).headline;
    assert!(headline("[0.1, 0.2]").starts_with("Fewest runs diverged at α = 0.1, where the test loss is 0.700"));
    assert!(
        headline("[0.1, 0.2, 0.3]")
            .starts_with("Where fewest runs diverged, the lowest test loss is at α = 0.1, which beats")
    );
}
