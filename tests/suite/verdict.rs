//! The verdict, on made-up losses.

use sgdem::backend::{DeviceInfo, DeviceKind};
use sgdem::data::TEST_GROUPS;
use sgdem::experiment::Metric;
use sgdem::results::{Baseline, CautionKind, Family, Results, Standing, Verdict};
use sgdem::sweep::{Detail, Fit, Measures, Outcome, Plan, TestGroup};

use crate::support::*;

/// Results whose test loss is `loss(seed, point)` on every example, where NaN means divergence. Validation prefers the
/// second point. No two points are the same run, and a constant prediction is far worse than all.
pub fn made_up(keys: &str, loss: impl Fn(usize, usize) -> f64) -> Results {
    let mut outline = Plan::new(&experiment(&format!("train.steps=30; sweep.seeds=4; {keys}")), None).unwrap().outline;
    // These losses come from no training set, so the intervals need no allowance for one.
    outline.facts.train_pool = 0;
    let (points, has_validation) = (outline.points.len(), outline.has_validation);
    let mut results =
        Results::new(outline, DeviceInfo { id: "cpu".into(), kind: DeviceKind::Cpu, name: String::new() });
    for run in 0..results.outcomes.len() {
        let train = Fit { loss: 1e-300 * (run % points) as f64, accuracy: 0.0 };
        let test = Fit { loss: loss(run / points, run % points), accuracy: 0.5 };
        let validation = has_validation.then_some(Fit { loss: f64::from(run % points != 1), accuracy: 0.5 });
        if test.loss.is_nan() {
            results.outcomes[run] = Some(Outcome::Diverged { step: 3 });
            continue;
        }
        results.outcomes[run] = Some(Outcome::Ok(Measures { train, test, validation, ..Measures::default() }));
        let group =
            TestGroup { examples: 8, loss: test.loss as f32, correct: 4, constant_loss: 99.0, constant_correct: 1 };
        set_groups(&mut results, run, vec![group; TEST_GROUPS]);
    }
    (results.finished, results.seconds) = (results.outcomes.len(), Some(1.0));
    results
}

pub fn set_groups(results: &mut Results, run: usize, test_groups: Vec<TestGroup>) {
    results.details[run] = Some(Detail { test_groups, ..Detail::default() }.into());
}

/// The verdict on losses that are the same for every seed.
fn verdict_on(keys: &str, losses: &[f64]) -> Verdict {
    Verdict::new(&made_up(keys, |_, point| losses[point]))
}

fn compared(verdict: &Verdict) -> Vec<(usize, Baseline, usize)> {
    verdict.comparisons.iter().map(|one| (one.point, one.baseline, one.baseline_point)).collect()
}

const LINE: &str = "sweep.momentum_steps=[0, 10, 20, 30]";

#[test]
fn differences_are_paired_and_widened_for_the_choice() {
    // Seeds differ far more than settings do.
    let loss = |seed: usize, point: usize| seed as f64 + [0.5, 0.4, 0.3 + 0.01 * seed as f64, 0.32][point];
    let verdict = Verdict::new(&made_up(LINE, loss));
    let headline = "Stopping momentum at step 20 (μ = 0.9) beats plain SGD: its test loss is lower by 0.185. \
                    It shows no detectable difference from momentum throughout. See the “Test loss” panel.";
    assert_eq!((verdict.headline.as_str(), verdict.candidates), (headline, 2));
    // The standard error is 0.00645. With 3 degrees of freedom, Student's t is 3.18 for one comparison and 4.18 for two.
    // Only one of these two varies with the seed, so they count as fewer.
    assert!(verdict.detail.starts_with("Test loss 1.815: −0.185 ± 0.025 against plain SGD"), "{verdict}");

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
        verdict.headline.contains("momentum throughout, which diverged.")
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
    assert!(with_control.headline.contains("no detectable difference from a plain step drop (best at step 10)."));
    let other = Verdict::new(&made_up("sweep.step_size=[0.1, 0.2, 0.3]", |_, point| [0.5, 0.2, 0.4][point]));
    let headline = "The lowest test loss is at α = 0.2, which beats the next best setting (α = 0.3) by 0.200.";
    assert!(other.headline.starts_with(headline), "{other}");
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

#[test]
fn a_single_comparison_is_scipys_paired_t() {
    let losses = [[0.61, 0.66, 0.58, 0.70, 0.64, 0.59, 0.67], [0.65, 0.67, 0.64, 0.69, 0.71, 0.62, 0.72]];
    let results = made_up("sweep.seeds=7; sweep.step_size=[0.1, 0.2]", |seed, point| losses[point][seed]);
    let found = Verdict::new(&results).comparisons[0].difference.unwrap();
    // scipy.stats.ttest_rel(*losses).confidence_interval()
    let ends = [-1.0, 1.0].map(|side| found.mean + side * found.ci95.unwrap());
    assert_close(&ends, &[-0.061794904583, -0.009633666846], 1e-9, "the interval");
}

#[test]
fn a_difference_that_only_one_interval_would_show_is_too_close_to_call() {
    // t is 3.46 with 3 degrees of freedom: past 3.18 for one comparison, and short of 4.18 for two.
    let loss = |seed: usize, point: usize| if point == 1 { 0.5 - 0.01 * (seed % 2) as f64 - 0.005 } else { 0.5 };
    let verdict = Verdict::new(&made_up("sweep.momentum_steps=[0, 10, 30]", loss));
    assert_eq!(verdict.headline.matches("is too close to call against").count(), 2, "{verdict}");
}

#[test]
fn compare_tunes_each_method() {
    let keys = "sweep.step_size=[0.1, 0.2]; sweep.momentum=[0, 0.5, 0.9]; sweep.momentum_steps=[10, 30]";
    let losses = [0.8, 0.8, 0.5, 0.6, 0.3, f64::NAN, 0.7, 0.7, 0.4, 0.45, 0.9, 0.95];
    let results =
        made_up(&format!("{keys}; compare.tune=[step_size, momentum]; title=50% & $x_1$ \\input"), |_, point| {
            losses[point]
        });
    let rows: Vec<_> = results.tuned().into_iter().map(|row| (row.family, row.point, row.is_best)).collect();
    assert_eq!(rows, [(Family::Sgd, 6, false), (Family::Sgdem, 4, true), (Family::Sgdm, 9, false)]);
    let verdict = Verdict::new(&results);
    assert_eq!((compared(&verdict), verdict.candidates), (vec![(4, Baseline::Sgd, 6), (4, Baseline::Sgdm, 9)], 16));

    let latex = results.tuned_table().unwrap().to_latex(&results.outline.experiment.title);
    assert!(latex.contains(r"\caption{50\% \& \$x\_1\$ \textbackslash{}input. The best"), "{latex}");
    assert!(
        latex.contains(r"\textbf{SGDEM} & 0.9 & 10 & 0.1 & 0.300 $\pm$ 0.000 & 0.500 $\pm$ 0.000") && latex.is_ascii(),
        "{latex}"
    );

    // Each μ has its own rows, and shares SGD.
    let by_momentum = made_up(&format!("{keys}; compare.tune=step_size"), |_, point| losses[point]);
    assert_eq!(by_momentum.tuned().iter().map(|row| row.point).collect::<Vec<_>>(), [6, 8, 9, 6, 4, 11]);
}

#[test]
fn divergence_and_dead_units_are_explained() {
    let advice = |keys: &str| {
        let experiment = experiment(&format!("train.steps=300; data.test_size=50; {keys}"));
        Verdict::new(&sgdem::run(&experiment, &cpu(1)).unwrap()).advice
    };
    assert_eq!(advice(""), [""; 0]);
    let diverged = advice("sweep.step_size=[0.01, 1e30]");
    assert!(
        diverged[0].contains("at step 1 (α = 1e30)") && diverged[0].contains("Try a smaller step size"),
        "{diverged:?}"
    );
    let dead = advice("train.step_size=0.1; sweep.momentum=[0, 0.99]");
    assert!(dead[0].contains("of the hidden units are dead (μ = 0.99)") && dead[0].contains("100 times"), "{dead:?}");
}

#[test]
fn other_shapes_are_compared_with_the_best_early_stop() {
    let keys = format!("sweep.momentum_shape=[early, late, [[0, 1], [9, 0]]]; {LINE}");
    let losses = [0.5, 0.4, 0.3, 0.6, 0.5, 0.7, 0.45, 0.6, 0.2, 0.2, 0.2, 0.2];
    let verdict = Verdict::new(&made_up(&keys, |_, point| losses[point]));
    assert!(
        verdict
            .headline
            .contains("beats late momentum (best at 20 steps with momentum) by 0.150. It loses to the drawn"),
        "{verdict}"
    );
    assert_eq!((verdict.comparisons[2].baseline_point, verdict.comparisons[2].candidates), (6, 6));
}

const TUNED: &str = "sweep.step_size=[0.1, 0.2, 0.4]; sweep.momentum_steps=[0, 10, 30]";

#[test]
fn each_method_is_at_its_best_unless_compare_says_otherwise() {
    let losses = [0.9, 0.5, 0.55, 0.7, 0.4, 0.8, 0.6, 0.6, 0.9];
    let verdict = verdict_on(TUNED, &losses);
    assert_eq!(compared(&verdict), [(4, Baseline::Sgd, 6), (4, Baseline::Sgdm, 2), (4, Baseline::Sgdm, 5)]);
    assert!(verdict.headline.contains("(μ = 0.9, α = 0.2) beats plain SGD (best at α = 0.4)"), "{verdict}");
    assert!(verdict.detail.contains("−0.400 ± 0.000 against momentum throughout at equal settings"), "{verdict}");

    for key in ["weight_decay=[0.1, 0.2, 0.4]", "step_decay=[0.1, 0.2, 0.4]", "step_drops=[[], [[5, 0.1]], [[9, 0.1]]]"]
    {
        let other = verdict_on(&format!("sweep.{key}; sweep.momentum_steps=[0, 10, 30]"), &losses);
        assert_eq!(compared(&other), compared(&verdict), "{key}");
    }
    let apart = verdict_on(&format!("{TUNED}; compare.tune=[]"), &losses);
    assert_eq!(apart.findings.iter().map(|own| own.point.unwrap()).collect::<Vec<_>>(), [1, 4, 7]);
    assert!(apart.findings.iter().all(|own| own.cautions == [CautionKind::Untuned]));
}

#[test]
fn the_control_is_at_its_best_and_so_is_lasting_momentum_against_sgd() {
    let control =
        verdict_on(&format!("sweep.method=[sgdem, matched-sgd]; {LINE}"), &[0.5, 0.3, 0.4, 0.9, 0.5, 0.45, 0.2, 0.9]);
    assert_eq!(compared(&control)[2..], [(1, Baseline::Control, 6), (1, Baseline::Control, 5)]);
    assert!(control.headline.contains("It loses to a plain step drop (best at step 20) by 0.100."), "{control}");
    let lasting = verdict_on("sweep.momentum=[0, 0.5, 0.9]", &[0.5, 0.3, 0.4]);
    assert!(lasting.headline.starts_with("Momentum throughout (μ = 0.5) beats plain SGD"), "{lasting}");
}

#[test]
fn other_data_budgets_and_models_get_a_finding_each() {
    let losses = [0.5, 0.4, 0.6, 0.8, 0.9, 1.0];
    for key in
        ["train_size=[50, 20]", "label_noise=[0, 0.5]", "steps=[30, 20]", "batch_size=[5, 9]", "hidden=[[4], [8]]"]
    {
        let verdict = verdict_on(&format!("sweep.{key}; sweep.momentum_steps=[0, 10, 100%]"), &losses);
        assert_eq!((verdict.findings.len(), verdict.best), (2, None), "{key}");
        assert!(verdict.headline.contains(", and loses to it at "), "{verdict}");
        assert!(verdict.headline.contains("beats momentum throughout in both cases"), "{verdict}");
        assert!(verdict.comparisons.iter().all(|own| own.point / 3 == own.baseline_point / 3));
    }
    let alone = verdict_on("sweep.train_size=[50, 20]", &losses);
    assert!(alone.comparisons.is_empty() && alone.headline.contains("they are not ranked"), "{alone}");
    assert_eq!(alone.to_json()["findings"][1]["where"], serde_json::json!({ "train_size": 20 }));

    // With one method the models are the rivals, each at its best.
    let models = verdict_on("sweep.hidden=[[4], [8]]; sweep.step_size=[0.1, 0.2, 0.4]", &losses);
    assert_eq!(compared(&models), [(1, Baseline::NextBest, 3)]);
    assert!(models.headline.contains("beats the best alternative (hidden = [8], α = 0.1)"), "{models}");
}

#[test]
fn only_a_best_value_that_could_be_bettered_beyond_the_grid_is_an_edge() {
    let has_edge =
        |keys: &str, losses: &[f64]| verdict_on(keys, losses).findings[0].cautions.contains(&CautionKind::Edge);
    assert!(!has_edge(TUNED, &[0.9, 0.9, 0.9, 0.5, 0.4, 0.6, 0.9, 0.9, 0.9]));
    assert!(has_edge(TUNED, &[0.9, 0.9, 0.9, 0.5, 0.4, 0.6, 0.45, 0.9, 0.9]));
    assert!(!has_edge(LINE, &[0.5, 0.6, 0.4, 0.3]));
    assert!(has_edge("sweep.momentum_steps=[0, 5, 10]", &[0.5, 0.4, 0.3]));
    assert!(!has_edge("sweep.weight_decay=[0, 0.1]", &[0.4, 0.5]));
    assert!(has_edge("sweep.weight_decay=[0, 0.1]", &[0.5, 0.4]));
    assert!(!has_edge("sweep.momentum=[0, 0.5, 0.9]", &[0.3, 0.4, 0.5]));
}

#[test]
fn a_remedy_makes_the_experiment_that_answers_its_caution() {
    for (keys, losses, expected) in [
        (LINE, &[0.5, 0.4, 0.3, 0.6][..], "sweep.step_size=[0.0025, 0.005, 0.01, 0.02, 0.04]"),
        ("sweep.step_size=[0.1, 0.3]", &[0.5, 0.4], "sweep.step_size=[0.1, 0.3, 0.9]"),
        ("sweep.weight_decay=[0.01, 0.1]", &[0.4, 0.5], "sweep.weight_decay=[0, 0.001, 0.01, 0.1]"),
        ("sweep.momentum=[0.5, 0.9]", &[0.5, 0.4], "sweep.momentum=[0.5, 0.9, 0.95]"),
        ("sweep.momentum_steps=[5, 10]", &[0.5, 0.4], "sweep.momentum_steps=[5, 10, 100%]"),
        ("sweep.batch_size=[3, 9]; compare.tune=batch_size", &[0.4, 0.5], "sweep.batch_size=[1, 3, 9]"),
        (&format!("{TUNED}; compare.tune=[]"), &[0.5; 9], "compare.tune=step_size"),
    ] {
        let results = made_up(keys, |_, point| losses[point]);
        let (remedy, start) = (Verdict::new(&results).cautions.remove(0).remedy.unwrap(), &results.outline.experiment);
        let mut found = start.clone();
        remedy.apply(&mut found).unwrap();
        assert_eq!(found, changed(start, expected), "{keys}");
        assert_eq!(found, changed(start, &remedy.options().replace("--set '", "").replace('\'', ";")), "{keys}");
    }
}

#[test]
fn accuracy_can_be_the_metric_and_can_oppose_the_loss() {
    let verdict = |keys: &str| {
        let mut results = made_up(&format!("{LINE}; {keys}"), |_, point| [0.5, 0.6, 0.7, 0.9][point]);
        for (run, outcome) in results.outcomes.iter_mut().enumerate() {
            let Some(Outcome::Ok(measures)) = outcome else { unreachable!() };
            measures.test.accuracy = [0.7, 0.72, 0.75, 0.6][run % 4];
        }
        Verdict::new(&results)
    };
    let (by_loss, by_accuracy) = (verdict(""), verdict("compare.metric=test_accuracy"));
    let mixed = "has a worse test loss than plain SGD, higher by 0.100, but at those settings a better test accuracy, higher by 2.0 points.";
    assert!(by_loss.headline.contains(mixed), "{by_loss}");
    assert_eq!((by_loss.best, by_accuracy.best, by_accuracy.chosen_on), (Some(1), Some(2), Metric::TestAccuracy));
    assert!(by_accuracy.headline.contains("It beats momentum throughout by 15.0 points."), "{by_accuracy}");
    assert_eq!([&by_loss, &by_accuracy].map(|own| own.cautions[0].kind), [CautionKind::Accuracy; 2]);
}

#[test]
fn a_method_that_diverges_more_often_does_not_win_on_its_lucky_runs() {
    let loss = |seed: usize, point: usize| if (seed, point) == (0, 1) { f64::NAN } else { [0.5, 0.1, 0.6][point] };
    let verdict = Verdict::new(&made_up("sweep.momentum_steps=[0, 10, 30]", loss));
    assert_eq!(verdict.comparisons[0].standing, Standing::AmongSurvivors);
    assert!(verdict.headline.contains("but diverged more often") && !verdict.headline.contains("beats"), "{verdict}");
}
