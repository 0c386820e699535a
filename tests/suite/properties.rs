//! Seeded random shapes and settings, on both backends.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sgdem::data::Set;
use sgdem::experiment::{Experiment, KEYS, Settings};
use sgdem::results::Metric;
use sgdem::sweep::Plan;

use crate::reference::Reference;
use crate::support::*;

pub fn check<T: std::fmt::Debug>(cases: u32, strategy: impl Strategy<Value = T>, test: impl Fn(T)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        test(case);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

#[derive(Debug)]
pub struct Shape {
    widths: Vec<usize>,
    classes: usize,
    bias: bool,
    activation: &'static str,
    train: usize,
    salt: u32,
}

impl Shape {
    pub fn problem(&self) -> Problem {
        let mut problem = Problem::patterned(&self.widths, self.classes, self.bias, [self.train, 150], self.salt);
        problem.experiment =
            problem.with(&format!("model.activation={}; sweep.first_seed={}", self.activation, self.salt));
        problem
    }
}

/// With smooth activations, and sizes around those of the tiles and blocks.
pub fn shapes() -> impl Strategy<Value = Shape> {
    let size = || prop_oneof![1..=20usize, select(&[31, 32, 33, 47, 48, 63, 64, 65, 80][..])];
    let classes = select(&[2, 2, 3, 4, 5, 8, 10, 16, 17, 65][..]);
    let activation = select(&["softplus", "tanh", "gelu"][..]);
    let parts =
        (prop::collection::vec(size(), 1..=4), classes, any::<bool>(), activation, 65..200usize, 0..1_000_000u32);
    parts.prop_map(|(mut widths, classes, bias, activation, train, salt)| {
        widths.push(if classes == 2 { 1 } else { classes });
        Shape { widths, classes, bias, activation, train, salt }
    })
}

/// With a first layer too large for one workgroup, and sizes around those of the GPU's panels and tiles.
fn wide_shapes() -> impl Strategy<Value = Shape> {
    (shapes(), select(&[199, 256, 321][..]), select(&[168, 191, 192, 257][..])).prop_map(
        |(mut shape, inputs, hidden)| {
            shape.widths.splice(..1, [inputs, hidden]);
            shape
        },
    )
}

pub fn options() -> impl Strategy<Value = String> {
    const OPTIONS: &[&str] = &[
        "train.weight_decay=0.1",
        "train.radius=1.5",
        "train.average=true",
        "train.step_decay=0.7",
        "train.step_drops=[['30%', 0.5]]",
        "train.method=matched-sgd",
        "data.label_noise=0.3",
        "data.train_size=37",
        "data.validation_size=11",
        "data.scale=standard",
    ];
    let sampling = select(&["uniform", "shuffle", "in-order"][..]);
    let shape = select(&["early", "late", "ramp-down", "[[3, 1], [6, 0], [9, 0], [9, 0.5]]"][..]);
    let parts =
        (subsequence(OPTIONS, 0..=5), sampling, shape, 0..=25u32, 0..=25u32, prop_oneof![1..=12usize, 13..=140usize]);
    parts.prop_map(|(options, sampling, shape, steps, switch, batch)| {
        format!(
            "train.step_size=0.03; train.momentum=0.8; train.sampling={sampling}; train.momentum_shape={shape}; \
             train.steps={steps}; train.momentum_steps={switch}; train.batch_size={batch}; {}",
            options.join("; ")
        )
    })
}

#[test]
fn both_backends_follow_the_plain_version() {
    follow_the_plain_version(100, (shapes(), options()));
}

#[test]
fn wide_layers_follow_the_plain_version() {
    let batch = prop_oneof![4 => 1..=12, 1 => 13..=70];
    let options = (options(), batch).prop_map(|(options, batch)| format!("{options}; train.batch_size={batch}"));
    follow_the_plain_version(25, (wide_shapes(), options));
}

#[test]
fn columns_of_zeros_follow_the_plain_version() {
    let backends = backends();
    let sizes =
        (select(&[5, 16, 47, 130][..]), select(&[8, 20, 40][..]), select(&[0.5, 0.9, 0.99f32][..]), any::<bool>());
    check(30, (sizes, options()), |((inputs, hidden, blank, bias), options)| {
        let sparse: Vec<f32> =
            pattern(200 * inputs, 3).into_iter().map(|x| if x.abs() < blank { 0.0 } else { x }).collect();
        let problem = Problem::new(&sparse, &(0..200).map(|row| row % 3).collect::<Vec<_>>(), 100);
        let keys =
            format!("model.hidden=[{hidden}]; model.bias={bias}; model.activation=tanh; {options}; data.scale=none");
        assert_follows_the_plain_version(&problem.with(&keys), &backends);
    });
}

fn follow_the_plain_version(cases: u32, strategy: impl Strategy<Value = (Shape, String)>) {
    let backends = backends();
    check(cases, strategy, |(shape, options)| {
        assert_follows_the_plain_version(&shape.problem().with(&options), &backends)
    });
}

pub fn assert_follows_the_plain_version(experiment: &Experiment, backends: &[(&str, sgdem::backend::Device)]) {
    let reference = Reference::new(experiment);
    let expected = reference.train();
    for (backend, device) in backends {
        let (results, weights) = train(experiment, device);
        for (name, found, expected) in reference.beside(&weights[0], &expected) {
            assert_close(found, expected, 1e-4, &format!("{backend} {name}"));
        }
        let sets =
            [(Set::Train, Metric::TrainLoss), (Set::Test, Metric::TestLoss), (Set::Validation, Metric::ValidationLoss)];
        for (set, metric) in sets {
            let expected = (!reference.set(set).is_empty()).then(|| reference.loss(&expected, reference.set(set)).0);
            assert_close(results.value(0, metric).as_slice(), expected.as_slice(), 1e-4, metric.word());
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    let backends = backends();
    check(20, shapes(), |shape| {
        // One step of size 64 on the whole training set moves the weights by 64 gradients.
        let problem = shape.problem();
        let experiment = problem.with(&format!(
            "train.steps=1; train.step_size=64; train.sampling=in-order; train.batch_size={}",
            shape.train
        ));
        let reference = Reference::new(&experiment);
        let slope = |index: usize| {
            let loss = |shift: f64| {
                let mut weights = reference.start.clone();
                weights[index] += shift;
                reference.loss(&weights, reference.set(Set::Train)).0
            };
            (loss(1e-5) - loss(-1e-5)) / 2e-5
        };
        let indices: Vec<f64> = (0..reference.start.len()).map(|index| index as f64).collect();
        let runs = backends.each_ref().map(|(_, device)| train(&experiment, device).1.remove(0));
        let (on_cpu, on_gpu) = (reference.beside(&runs[0], &indices), reference.beside(&runs[1], &indices));
        for ((name, cpu, indices), (_, gpu, _)) in on_cpu.into_iter().zip(on_gpu) {
            let sampled = || (0..indices.len()).rev().step_by(indices.len().div_ceil(12));
            let expected: Vec<f64> = sampled().map(|k| slope(indices[k] as usize)).collect();
            for moved in [cpu, gpu] {
                let found: Vec<f64> =
                    sampled().map(|k| (reference.start[indices[k] as usize] - f64::from(moved[k])) / 64.0).collect();
                assert_close(&found, &expected, 1e-4, name);
            }
        }
    });
}

#[test]
fn a_run_in_any_sweep_is_the_run_alone_bit_for_bit() {
    const AXES: &[&str] = &[
        "sweep.momentum=[0, 0.5, 0.9]",
        "sweep.momentum_steps=[0, 1, 2, '50%', '100%']",
        "sweep.momentum_shape=['early', 'late', 'ramp-down']",
        "sweep.steps=[0, 7, 16]",
        "sweep.step_drops=[[], [[4, 0.5]], [[9, 0.5]]]",
        "sweep.method=['sgdem', 'matched-sgd']",
        "sweep.weight_decay=[0, 0.1]",
        "sweep.radius=['none', 1, 100]",
        "sweep.train_size=[3, 40]",
        "sweep.validation_size=[0, 5]",
        "sweep.batch_size=[1, 6]",
    ];
    let (one, three, gpu) = (cpu(1), cpu(3), gpu());
    check(12, (shapes(), options(), subsequence(AXES, 2..=3)), |(shape, options, axes)| {
        let problem = shape.problem();
        let recorded = "record.curve_points=3; record.curve_examples=20; record.gradient_norm=true";
        let sweep = problem.with(&format!("{options}; sweep.seeds=2; {recorded}; {}", axes.join("; ")));
        for (together, alone) in [(&three, &one), (&gpu, &gpu)] {
            assert_runs_equal_runs_alone(&sweep, together, alone);
        }
    });
}

pub fn assert_runs_equal_runs_alone(
    sweep: &Experiment,
    together: &sgdem::backend::Device,
    alone: &sgdem::backend::Device,
) {
    let (results, weights) = train(sweep, together);
    let (outline, plan) = (&results.outline, Plan::new(sweep, None).unwrap());
    for (run, weights) in weights.iter().enumerate() {
        let mut single = changed(
            sweep,
            &format!("sweep.seeds=1; sweep.first_seed={}", outline.first_seed as usize + run / outline.points.len()),
        );
        for (axis, column) in sweep.sweep().iter().zip(&outline.swept) {
            let choice = outline.points[run % outline.points.len()].choices[*column];
            single.set(&axis.key.to_string(), axis.values[choice].clone()).unwrap();
        }
        let (own, own_weights) = train(&single, alone);
        assert_eq!((&own.outcomes[0], &own.curves[0]), (&results.outcomes[run], &results.curves[run]), "run {run}");
        assert!(own_weights[0] == *weights, "run {run}");
        assert_eq!(Plan::new(&single, None).unwrap().run_key(0), plan.run_key(run));
    }
}

#[test]
fn no_value_of_any_key_panics_and_accepted_ones_survive_the_file() {
    const VALUES: &[&str] = &[
        "0",
        "1",
        "2",
        "-1",
        "0.5",
        "1e300",
        "nan",
        "inf",
        "4000",
        "9223372036854775807",
        "true",
        "none",
        "all",
        "",
        "0%",
        "100%",
        "250%",
        "1e30 epochs",
        "0.001 epochs",
        "[]",
        "[0]",
        "[1, 2]",
        "[[]]",
        "[[0, 0]]",
        "[[5, 1], [2, 0]]",
        "['1', '1']",
        "{a = 1}",
        "1979-05-27",
        "linear",
        "shuffle",
        "unit-norm",
        "matched-sgd",
        "\u{0}",
    ];
    let assignment =
        (select(KEYS.iter().collect::<Vec<_>>()), select(VALUES), 0..4).prop_map(|(key, value, kind)| match kind {
            0 => format!("sweep.{}=[{value}, {value}]", key.name),
            _ => format!("{key}={value}"),
        });
    let device = cpu(1);
    check(300, prop::collection::vec(assignment, 1..12), |assignments| {
        let mut experiment = experiment("data.train_size=20; data.test_size=20; train.steps=3; model.hidden=[3]");
        for assignment in &assignments {
            let before = experiment.clone();
            if let Err(error) = experiment.apply(assignment) {
                assert!(matches!(error, sgdem::Error::Input(_)) && experiment == before, "{error}");
            }
        }
        let reread = Experiment::parse(&experiment.to_toml(), "".as_ref()).unwrap();
        assert_eq!(reread.to_toml(), experiment.to_toml());
        let Settings { seeds, batch_size, image_size, .. } = *experiment.settings();
        if seeds < 10 && image_size.is_none_or(|side| side < 10) {
            match Plan::new(&experiment, None) {
                Ok(plan) if plan.outline.facts.steps_requested * (batch_size as u64) < 1000 => {
                    let results = train(&experiment, &device).0;
                    roxmltree::Document::parse(&sgdem::figure::to_svg(
                        &results,
                        &sgdem::results::Verdict::new(&results),
                    ))
                    .unwrap();
                }
                Ok(plan) => assert!(plan.outline.steps_planned <= plan.outline.facts.steps_requested),
                Err(error) => assert!(matches!(error, sgdem::Error::Input(_)), "{error}"),
            }
        }
    });
}
