//! The verdict's intervals, on simulated losses whose true means are known.

use sgdem::data::{Entry, TEST_GROUPS};
use sgdem::random::{Purpose, Stream, normal, unit};
use sgdem::results::{Metric, Results, Standing, Verdict, Widening};
use sgdem::sweep::{Fit, Outcome, TestGroup};

use crate::support::*;
use crate::verdict::{made_up, set_groups};

/// Makes up test losses whose true means are all equal. Each loss is the sum of three effects: of the example at that grid
/// point, which is skewed; of the seed; and of both together.
#[derive(Clone, Copy, Debug)]
struct Simulation {
    test_size: usize,
    /// Otherwise each seed tests on its own fifth of the examples.
    has_test_part: bool,
    /// The standard deviation of the seeds' effect. That of the other two is 0.3 for one example.
    seed_effect: f64,
    /// The correlation of each effect between neighbouring grid points.
    correlation: f64,
}

impl Simulation {
    fn fill(self, results: &mut Results, trial: u32) {
        let (points, seeds) = (results.outline.points.len(), results.outline.seeds);
        let mut count = 0;
        let mut draw = || {
            count += 1;
            Stream::new(trial, Purpose::Generated).at(count, 0)
        };
        let fresh_share = (1.0 - self.correlation.powi(2)).sqrt();
        let along_grid = |fresh: &mut dyn FnMut() -> f64| {
            let mut effects = vec![fresh()];
            for point in 1..points {
                effects.push(self.correlation * effects[point - 1] + fresh_share * fresh());
            }
            effects
        };
        // The data is five blocks of examples, or one. A block has a count and a sum for each group and grid point.
        let mut blocks = vec![vec![(0, vec![0.0; points]); TEST_GROUPS]; if self.has_test_part { 1 } else { 5 }];
        for row in 0..blocks.len() * self.test_size {
            let (examples, sums) = &mut blocks[row / self.test_size][Entry { row: row as u32, label: 0 }.test_group()];
            let effects = along_grid(&mut || -(1.0 - f64::from(unit(draw()[0]))).ln() - 1.0);
            *examples += 1;
            sums.iter_mut().zip(effects).for_each(|(sum, effect)| *sum += 0.3 * effect);
        }
        for seed in 0..seeds {
            let block = &blocks[draw()[0] as usize % blocks.len()];
            let of_seed = along_grid(&mut || normal(draw()));
            let of_both: Vec<Vec<f64>> = block.iter().map(|_| along_grid(&mut || normal(draw()))).collect();
            for point in 0..points {
                let level = 9.0 + self.seed_effect * of_seed[point];
                let group = |((examples, sums), of_both): (&(u32, Vec<f64>), &Vec<f64>)| {
                    let size = f64::from(*examples).max(1.0);
                    let loss = level + sums[point] / size + 0.3 * of_both[point] / size.sqrt();
                    TestGroup { examples: *examples, loss: loss as f32, constant_loss: 99.0, ..TestGroup::default() }
                };
                let groups: Vec<TestGroup> = block.iter().zip(&of_both).map(group).collect();
                let run = seed * points + point;
                let Some(Outcome::Ok(measures)) = &mut results.outcomes[run] else { unreachable!() };
                let sum: f64 = groups.iter().map(|group| f64::from(group.loss) * f64::from(group.examples)).sum();
                measures.test.loss = sum / self.test_size as f64;
                // Validation data sees the same lucky runs as the test data does.
                let noise = 0.3 * normal(draw()) / (self.test_size as f64).sqrt();
                measures.validation = measures.validation.map(|fit| Fit { loss: level + noise, ..fit });
                set_groups(results, run, groups);
            }
        }
    }
}

#[test]
fn intervals_hold_for_new_test_examples_and_are_not_much_too_wide() {
    const TRIALS: u32 = 1500;
    for seeds in [3, 8, 64] {
        let mut results = made_up(&format!("sweep.seeds={seeds}; sweep.step_size=[0.1, 0.2]"), |_, _| 0.0);
        for (test_size, has_test_part) in [(100, true), (100, false), (2000, true), (2000, false)] {
            for seed_effect in [0.005, 0.05] {
                let simulation = Simulation { test_size, has_test_part, seed_effect, correlation: 0.0 };
                let (mut errors, mut held, mut held_by_seeds, mut widths) = (Vec::new(), 0, 0, 0.0);
                for trial in 0..TRIALS {
                    simulation.fill(&mut results, trial);
                    let paired = results.paired(0, 1, Metric::TestLoss).unwrap();
                    let (error, ci95) = (paired.mean.abs(), paired.estimate(Widening::NONE).ci95.unwrap());
                    held += u32::from(error <= ci95);
                    held_by_seeds += u32::from(error <= paired.ci95_seeds(Widening::NONE).unwrap());
                    widths += ci95;
                    errors.push(error);
                }
                errors.sort_by(f64::total_cmp);
                let [coverage, by_seeds] = [held, held_by_seeds].map(|count| f64::from(count) / f64::from(TRIALS));
                let excess = widths / f64::from(TRIALS) / errors[errors.len() * 95 / 100];
                let case =
                    format!("{seeds} seeds, {simulation:?}: {coverage:.3}, {excess:.2}, {by_seeds:.3} by seeds alone");
                println!("{case}");
                assert!(coverage >= 0.92, "{case}");
                assert!(seeds < 64 || excess <= 1.6, "{case}");
                // The simulation can tell: where the test examples matter most, the seeds' part alone fails.
                assert!(seeds < 64 || seed_effect > 0.01 || by_seeds < 0.6, "{case}");
            }
        }
    }
}

/// How often, among sweeps whose true means are all equal, anything is said to beat anything.
fn false_winners(keys: &str, simulation: Simulation, trials: u32) -> f64 {
    let mut results = made_up(keys, |_, _| 0.0);
    let has_winner = |trial: &u32| {
        simulation.fill(&mut results, *trial);
        let verdict = Verdict::new(&results);
        let text = verdict.to_string();
        let is_named = text.contains("beats") || text.contains("loses");
        let mut at_best = verdict.comparisons.iter().filter(|comparison| comparison.is_at_best);
        assert!(is_named || !at_best.any(|own| matches!(own.standing, Standing::Beats | Standing::LosesTo)), "{text}");
        is_named
    };
    (0..trials).filter(has_winner).count() as f64 / f64::from(trials)
}

#[test]
fn with_equal_means_a_winner_is_named_at_most_one_time_in_twenty() {
    let grid = "sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 5, 10, 15, 20, 25, 30]";
    let tuned = "sweep.step_size=[0.1, 0.2, 0.3]; sweep.momentum=[0, 0.9]; sweep.momentum_steps=[9, 30]";
    let with_control = "sweep.momentum_steps=[0, 9, 30]; sweep.method=[sgdem, matched-sgd]";
    let problems = "sweep.train_size=[20, 30, 40, 50]; sweep.momentum_steps=[0, 9, 30]";
    let many = "sweep.step_size=[1, 2, 3, 4, 5, 6, 7, 8]";
    let validated = format!("{grid}; data.validation_size=10");
    for keys in [grid, tuned, with_control, problems, many, &validated] {
        for (seeds, has_test_part, seed_effect, correlation) in [
            (3, true, 0.2, 0.0),
            (8, true, 0.2, 0.0),
            (8, true, 0.02, 0.9),
            (8, false, 0.02, 0.5),
            (24, true, 0.1, 0.9),
        ] {
            let simulation = Simulation { test_size: 100, has_test_part, seed_effect, correlation };
            let rate = false_winners(&format!("{keys}; sweep.seeds={seeds}"), simulation, 1000);
            println!("{rate} for {keys}, {seeds} seeds, {simulation:?}");
            assert!(rate <= 0.05, "{rate} for {keys}, {seeds} seeds, {simulation:?}");
        }
    }
    // Where only the seeds vary, this is one plain t test, which has the level exactly. The count's standard error is 0.0022.
    let simulation = Simulation { test_size: 100, has_test_part: true, seed_effect: 100.0, correlation: 0.0 };
    let mut results = made_up("sweep.seeds=6; sweep.step_size=[1, 2]", |_, _| 0.0);
    let is_decisive = |trial: &u32| {
        simulation.fill(&mut results, *trial);
        Verdict::new(&results).comparisons[0].is_decisive
    };
    let rate = (0..10_000).filter(is_decisive).count() as f64 / 10_000.0;
    assert!((rate - 0.05).abs() < 0.006, "{rate}");
}

#[test]
fn correlated_candidates_cost_less_than_independent_ones() {
    let mut results = made_up("sweep.seeds=40; sweep.step_size=[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]", |_, _| 0.0);
    let others: Vec<usize> = (1..11).collect();
    let mut widths = |correlation: f64| {
        Simulation { test_size: 500, has_test_part: true, seed_effect: 0.05, correlation }.fill(&mut results, 0);
        let (paired, max_t) =
            (results.paired(5, 0, Metric::TestLoss).unwrap(), results.widening(&others, &[0], Metric::TestLoss));
        assert_eq!(max_t.candidates, 10);
        let width = |widening: Widening| paired.estimate(widening).ci95.unwrap();
        [Widening::NONE, max_t].map(|widening| width(widening) / width(Widening::bonferroni(10)))
    };
    let ([plain, independent], [_, correlated]) = (widths(0.0), widths(0.95));
    assert!(plain < correlated && correlated < independent - 0.02 && independent <= 1.0, "{correlated}, {independent}");
}

#[test]
fn a_shared_test_set_gives_the_variance_of_crossed_random_effects() {
    let mut results = made_up("sweep.seeds=5; sweep.step_size=[0.1, 0.2]", |_, _| 1.0);
    let noise = pattern(6 * TEST_GROUPS, 3);
    let loss = |seed: usize, group: usize| f64::from(4.0 + noise[group] + noise[(seed + 1) * TEST_GROUPS + group]);
    let mean = |values: &mut dyn Iterator<Item = f64>| {
        values.zip(1..).fold(0.0, |mean, (x, n)| mean + (x - mean) / f64::from(n))
    };
    let of_seed = |seed: usize| mean(&mut (0..TEST_GROUPS).map(|group| loss(seed, group)));
    let of_group = |group: usize| mean(&mut (0..5).map(|seed| loss(seed, group)));
    for seed in 0..5 {
        let Some(Outcome::Ok(measures)) = &mut results.outcomes[2 * seed] else { unreachable!() };
        measures.test.loss = of_seed(seed);
        let group = |group| TestGroup { examples: 10, loss: loss(seed, group) as f32, ..TestGroup::default() };
        set_groups(&mut results, 2 * seed, (0..TEST_GROUPS).map(group).collect());
    }

    // The mean squares of a two-way analysis of variance, and Student's t for 4 and for 31 degrees of freedom.
    let all = mean(&mut (0..5).map(of_seed));
    let seeds = 32.0 / 4.0 * (0..5).map(|seed| (of_seed(seed) - all).powi(2)).sum::<f64>();
    let groups = 5.0 / 31.0 * (0..32).map(|group| (of_group(group) - all).powi(2)).sum::<f64>();
    let residual = |cell: usize| loss(cell / 32, cell % 32) - of_seed(cell / 32) - of_group(cell % 32) + all;
    let error = (0..160).map(|cell| residual(cell).powi(2)).sum::<f64>() / (4.0 * 31.0);
    let by_seeds = 2.776445105 * (seeds / 160.0).sqrt();
    let expected = by_seeds.hypot(2.039513446 * ((groups - error) / 160.0).sqrt());

    let paired = results.paired(0, 1, Metric::TestLoss).unwrap();
    let found = [paired.ci95_seeds(Widening::NONE), paired.estimate(Widening::NONE).ci95].map(Option::unwrap);
    assert_close(&found, &[by_seeds, expected], 1e-7, "the half-widths");

    // Five seeds that each train on half of the training part add 5 / 16 to their variance.
    results.outline.facts.train_pool = 2 * results.outline.facts.train_sizes[0];
    let found = results.paired(0, 1, Metric::TestLoss).unwrap().estimate(Widening::NONE).ci95.unwrap();
    assert_close(&[found], &[expected.hypot(by_seeds * (5f64 / 16.0).sqrt())], 1e-7, "with the training part");
}
