//! Twin runs, on both backends.

use std::collections::HashSet;

use proptest::sample::select;
use sgdem::data::{DataSpec, Rows, Set, Sizes, Split};
use sgdem::experiment::{Experiment, Metric};
use sgdem::results::{Estimate, Results};
use sgdem::sweep::{Options, Plan};

use crate::properties::{check, options, shapes};
use crate::reference::Reference;
use crate::support::*;

const SMALL: &str = "data.train_size=30; data.test_size=150; train.steps=24; train.batch_size=2; train.step_size=0.05";

fn norm(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|x| x * x).sum::<f64>().sqrt()
}

#[test]
fn twins_follow_the_plain_version() {
    let (backends, far_apart) = (backends(), std::cell::Cell::new(0));
    let twins = select(&["change=replace", "change=flip", "fixed_sets=true", "probes=131"][..]);
    check(50, (shapes(), options(), twins), |(shape, options, twins)| {
        let problem = shape.problem();
        let experiment = problem.with(&format!("{options}; train.step_size=0.1; stability.{twins}"));
        let reference = Reference::new(&experiment);
        let [own, twin] = [reference.train(), Reference::new(&experiment).into_twin().train()];
        let (distance, size) = (norm(own.iter().zip(&twin).map(|(a, b)| a - b)), norm(own.iter().copied()));
        let losses = |weights| reference.split.rows(Rows::PROBES).iter().map(move |probe| (weights, *probe));
        let losses =
            |weights| losses(weights).map(|(weights, probe)| reference.loss(weights, &[probe]).0).collect::<Vec<f64>>();
        let differences: Vec<f64> = losses(&own).iter().zip(losses(&twin)).map(|(a, b)| (a - b).abs()).collect();
        far_apart.set(far_apart.get() + usize::from(distance > 2e-3 * size));
        for (backend, device) in &backends {
            let results = train(&experiment, device).0;
            let found = |metric| results.value(0, metric).unwrap();
            // Each twin is held to 1e-4 of its own size, and so is their difference.
            assert!((found(Metric::TwinDistance) - distance).abs() <= 1e-4 * size, "{backend}");
            let probes =
                results.details[0].as_ref().map_or(vec![0.0; differences.len()], |detail| detail.probes.clone());
            let probes = if probes.is_empty() { vec![0.0; differences.len()] } else { probes };
            assert_eq!(probes.len(), differences.len());
            let error = norm(probes.iter().zip(&differences).map(|(a, b)| f64::from(*a) - b));
            assert!(error <= 1e-4 * norm(losses(&own).into_iter()), "{backend}");
            let mean = probes.iter().copied().map(f64::from).sum::<f64>() / probes.len() as f64;
            assert_close(&[found(Metric::TwinLossDifference)], &[mean], 1e-12, backend);
        }
    });
    assert!(far_apart.get() >= 15, "{far_apart:?}");
}

#[test]
fn twins_are_exactly_equal_until_the_changed_example_is_drawn() {
    let grid = "sweep.seeds=6; sweep.sampling=[uniform, shuffle, in-order]; sweep.kind=[linear, mlp]; sweep.momentum_steps=[0, 9, 24]";
    for keys in [
        "stability.change=replace",
        "stability.change=flip; train.radius=4; train.average=true; data.train_size=all; data.source=moons; data.test_size=19960",
    ] {
        let sweep = experiment(&format!("{SMALL}; {grid}; record.curve_points=24; record.curve_examples=5; {keys}"));
        let sweep = changed(&sweep, "stability.probes=9");
        let data = DataSpec::new(sweep.settings()).unwrap().load(None).unwrap();
        for (backend, device) in backends() {
            let (results, mut firsts) = (sgdem::run(&sweep, &device).unwrap(), HashSet::new());
            for (run, curve) in results.curves.iter().enumerate() {
                let settings = sweep.only_run(run).unwrap().settings().clone();
                let split =
                    Split::new(&data, Sizes::new(&data, &settings).unwrap(), &settings, settings.first_seed as u32);
                let twin = split.twin().unwrap();
                let first = (1..=24).find(|t| (0..2).any(|slot| split.draw(*t, slot, 2) != twin.draw(*t, slot, 2)));
                assert_eq!(split.draws_of_changed(24, 2).next(), first);
                let parting =
                    curve.iter().find(|(_, at)| at.twin_distance != Some(0.0) || at.twin_loss_difference != Some(0.0));
                assert_eq!((curve.len(), parting.map(|(step, _)| *step)), (24, first), "{backend}, run {run}");
                firsts.insert(first);
            }
            assert!(firsts.len() > 5, "{firsts:?}");
        }
    }
}

#[test]
fn a_pair_is_the_same_in_any_company_and_changes_no_run() {
    let plain = experiment(&format!(
        "{SMALL}; sweep.seeds=2; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 5, 11, 17, 24]; record.curve_points=3"
    ));
    let sweep = changed(&plain, "stability.probes=140");
    // In small buffers, forks have to wait.
    for devices in [[cpu(3), cpu(1)], [gpu_with_buffers(400_000), gpu()]] {
        let (all, without) = (sgdem::run(&sweep, &devices[0]).unwrap(), sgdem::run(&plain, &devices[1]).unwrap());
        assert!((0..20).filter(|run| all.value(*run, Metric::TwinDistance) > Some(0.0)).count() >= 10);
        for run in 0..20 {
            let alone = sgdem::run(&sweep.only_run(run).unwrap(), &devices[1]).unwrap();
            assert_eq!((&all.curves[run], &all.details[run]), (&alone.curves[0], &alone.details[0]));
            assert_eq!(all.value(run, Metric::TwinDistance), alone.value(0, Metric::TwinDistance));
            assert_eq!(all.value(run, Metric::TestLoss), without.value(run, Metric::TestLoss));
        }
    }
}

#[test]
fn seeds_share_the_probes_that_they_do_not_learn_from_and_keep_their_splits() {
    let sources = [
        "data.source=moons; data.test_size=300; data.validation_size=50",
        "data.source=moons; data.train_size=15000; data.test_size=201",
        "data.test_size=250",
    ];
    for (keys, is_fixed) in sources.into_iter().flat_map(|keys| [(keys, false), (keys, true)]) {
        let settings =
            experiment(&format!("{keys}; data.label_noise=0.3; stability.fixed_sets={is_fixed}")).settings().clone();
        let data = DataSpec::new(&settings).unwrap().load(None).unwrap();
        let splits: Vec<Split> =
            (0..4).map(|seed| Split::new(&data, Sizes::new(&data, &settings).unwrap(), &settings, seed)).collect();
        for split in &splits {
            let whole = |set| split.rows(Rows { set, whole: true });
            let (probes, fresh) = (split.rows(Rows::PROBES), split.changed.unwrap().entry);
            let parts = [&split.train[..], whole(Set::Validation), probes, &[fresh]];
            assert_eq!(
                parts.concat().iter().map(|entry| entry.row).collect::<HashSet<_>>().len(),
                parts.concat().len()
            );
            let is_learnt = |row: u32| parts[..2].iter().any(|part| part.iter().any(|entry| entry.row == row));
            let shared = splits[0]
                .rows(Rows::PROBES)
                .iter()
                .zip(probes)
                .filter(|(first, own)| first == own || is_learnt(first.row));
            assert_eq!(shared.count(), 200);
            let plain = experiment(&format!("{keys}; data.label_noise=0.3")).settings().clone();
            let plain =
                Split::new(&data, Sizes::new(&data, &plain).unwrap(), &plain, if is_fixed { 0 } else { split.seed });
            assert_eq!((&plain.train, &plain.evaluated[..6]), (&split.train, &split.evaluated[..6]));
        }
        assert_eq!((&splits[1].train, splits[1].changed) == (&splits[2].train, splits[2].changed), is_fixed);
        assert_ne!(splits[1].seed, splits[2].seed);
    }
    let start = experiment("train.steps=0; sweep.seeds=2; data.test_size=9; stability.fixed_sets=true");
    let weights = train(&start, &cpu(1)).1;
    assert_eq!(weights[0], weights[1]);
    let error = sgdem::run(&changed(&start, "data.test_size=1"), &cpu(1)).unwrap_err();
    assert!(error.to_string().contains("twins need 2 test examples"));
}

#[test]
fn the_folder_holds_each_pair_on_the_probe_that_is_worst_for_the_others() {
    let text = "[data]\nsource = 'moons'\ntrain_size = 30\ntest_size = 40\n[model]\nactivation = 'tanh'\n[train]\nsteps = 20\n\
                [sweep]\nseeds = 30\nstep_size = [0.1, 1e30]\n[stability]\n";
    let terminal = Terminal::new();
    terminal.write("twins.toml", text);
    let (stdout, stderr) = terminal.expect(0, "run twins.toml --out out");
    assert!(stderr.contains("room for only 39 probes") && stdout.contains("an estimate, not a guarantee"), "{stdout}");
    let experiment = Experiment::load(&terminal.path("twins.toml")).unwrap();
    let (fresh, stored) = (sgdem::run(&experiment, &cpu(1)).unwrap(), Results::load(&terminal.path("out")).unwrap());
    let on = |run: usize, probe: usize| {
        fresh.details[run].as_ref().and_then(|all| all.probes.get(probe).copied()).unwrap_or(0.0)
    };
    let of_probe = |probe| Estimate::of(fresh.outline.runs_of(0).map(|run| f64::from(on(run, probe)))).unwrap();
    let highest = (0..39).map(of_probe).map(|own| own.mean + own.ci95.unwrap()).fold(0.0, f64::max);

    let summary = terminal.read("out/summary.csv");
    let rows: Vec<Vec<&str>> = summary.lines().map(|line| line.split(',').collect()).collect();
    let column = rows[0].iter().position(|name| *name == "stability").unwrap();
    let held_out = |own: usize| {
        let others =
            |probe| fresh.outline.runs_of(0).filter(|run| *run != own).map(|run| f64::from(on(run, probe))).sum();
        f64::from(on(own, (0..39).max_by(|a, b| f64::total_cmp(&others(*a), &others(*b))).unwrap()))
    };
    let plain = Estimate::of(fresh.outline.runs_of(0).map(held_out)).unwrap();
    let expected = [plain.mean, plain.ci95.unwrap().max(highest - plain.mean)];
    assert_close(
        &[column, column + 1].map(|column| rows[1][column].parse::<f64>().unwrap()),
        &expected,
        1e-12,
        "stability",
    );
    assert_eq!(stored.estimate(0, Metric::Stability), fresh.estimate(0, Metric::Stability));
    assert_eq!(rows[2][column], "");
    assert!(
        ["runs", "curves"].iter().all(|name| terminal.read(&format!("out/{name}.csv")).contains(",twin_distance,"))
    );
    assert_eq!((&stored.outcomes, stored.finding(), stored.is_edited()), (&fresh.outcomes, fresh.finding(), false));
    assert!(terminal.read("out/bounds.csv").contains("recursion_r2"));
    assert!(terminal.expect(0, "run out/experiment.toml --out out").1.contains("Nothing was recomputed"));
    terminal.expect(2, "run twins.toml --out out --set stability.change=flip");
    terminal.expect(0, "plot out --out bounds.svg --kind bounds");
    assert!(terminal.expect(2, "plot out --out a.svg --y stability --x step").1.contains("twin_loss_difference"));
    assert!(terminal.expect(2, "plot out --out a.svg --y gap --kind bounds").1.contains("none on `gap`"));

    let without = Experiment::parse(&format!("{text}change = 'none'\nprobes = 5"), "".as_ref()).unwrap();
    assert!(!without.settings().has_twins() && !without.to_toml().contains("stability"));
}

#[test]
fn with_few_pairs_stability_is_not_too_high_and_its_interval_holds() {
    let keys = "data.source=moons; data.train_size=30; data.test_size=201; model.hidden=[8]; model.activation=tanh; \
                train.steps=100; train.step_size=0.1; stability.probes=200";
    let all = sgdem::run(&experiment(&format!("{keys}; sweep.seeds=4000")), &cpu(2)).unwrap();
    let truth = all.estimate(0, Metric::Stability).unwrap().mean;
    for pairs in [8, 40] {
        let outline = Plan::new(&experiment(&format!("{keys}; sweep.seeds={pairs}")), None).unwrap().outline;
        let (trials, mut mean, mut largest_mean, mut held) = (4000 / pairs, 0.0, 0.0, 0);
        for trial in 0..trials {
            let (mut few, mut sums) = (Results::new(outline.clone(), all.device.clone()), [0.0; 200]);
            for run in 0..pairs {
                let kept = all.kept(trial * pairs + run).unwrap();
                let probes = &kept.detail.as_ref().unwrap().probes;
                sums.iter_mut().zip(probes).for_each(|(sum, difference)| *sum += f64::from(*difference));
                few.reuse(run, kept);
            }
            let estimate = few.estimate(0, Metric::Stability).unwrap();
            mean += estimate.mean / trials as f64;
            largest_mean += sums.into_iter().fold(0.0, f64::max) / 4000.0;
            held += usize::from((estimate.mean - truth).abs() <= estimate.ci95.unwrap());
        }
        let case = format!("{pairs} pairs: {mean} and {largest_mean} for {truth}; {held} of {trials} hold");
        println!("{case}");
        assert!(mean <= truth && truth - mean < largest_mean - truth && held * 100 >= 92 * trials, "{case}");
    }
}

#[test]
fn bounds_do_not_depend_on_company_shards_or_threads() {
    let text = "[data]\nsource = 'moons'\ntrain_size = 50\ntest_size = 50\n[model]\nhidden = [16]\nactivation = 'tanh'\n\
                [train]\nstep_size = 0.5\nmomentum_steps = 0\n[record]\ncurve_points = 0\n[stability]\nprobes = 5\n\
                [sweep]\nseeds = 2\nsteps = [256, 300, 400, 500, 600, 700, 800, 900, 1000, 1100, 1200]";
    let terminal = Terminal::new();
    terminal.write("e.toml", text);
    terminal.expect(0, "run e.toml --out all --threads 3");
    let all = terminal.read("all/bounds.csv");
    for steps in [256, 700, 1200] {
        terminal.expect(0, &format!("run e.toml --out {steps} --set sweep.steps=[{steps}]"));
        let alone = terminal.read(&format!("{steps}/bounds.csv"));
        assert!(alone.lines().count() > 2 && alone.lines().all(|row| all.contains(row)), "{alone}");
    }
    for shard in 1..=5 {
        terminal.expect(0, &format!("run e.toml --shard {shard}/5 --out s{shard}"));
    }
    terminal.expect(0, "merge s5 s3 s1 s2 s4 --out merged");
    assert_eq!(terminal.read("merged/bounds.csv"), all);

    // An interrupted sweep goes on without the runs that had finished.
    let plan = Plan::new(&Experiment::load(&terminal.path("e.toml")).unwrap(), None).unwrap();
    let whole = sgdem::run(&plan.outline.experiment, &cpu(1)).unwrap();
    let (finished, mut rest): (Vec<bool>, _) = ((0..22).map(|run| run % 11 < 8).collect(), None);
    let sink = |event| {
        Results::absorb(&mut rest, event);
        std::ops::ControlFlow::Continue(())
    };
    pollster::block_on(plan.run_with(&cpu(1), Options { finished: &finished, ..Options::default() }, sink)).unwrap();
    assert_eq!(rest.unwrap().details[8..11], whole.details[8..11]);
}
