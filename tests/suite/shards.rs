//! Sweeps in shards, how they are dealt, and their merging.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use proptest::sample::subsequence;
use sgdem::experiment::Preset;
use sgdem::sweep::{Plan, Shard};

use crate::properties::check;
use crate::resuming::{LONG, kill};
use crate::support::*;

const SMALL: &str = "run quickstart --device cpu --set train.steps=30 --set sweep.seeds=2 --set data.test_size=50";

fn steps_of_shards(plan: &Plan, count: usize) -> Vec<u64> {
    (1..=count).map(|number| plan.shard(Shard { number, count }).outline.steps_planned).collect()
}

#[test]
fn every_unfinished_run_is_dealt_once() {
    const AXES: &[&str] = &[
        "sweep.momentum=[0, 0.5, 0.9]",
        "sweep.momentum_steps=[0, 1, 2, '50%', '100%']",
        "sweep.momentum_shape=['early', 'late']",
        "sweep.steps=[0, 7, 160, 160]",
        "sweep.step_drops=[[], [[4, 0.5]]]",
        "sweep.hidden=[[2], [200]]",
    ];
    check(60, (subsequence(AXES, 0..=4), 1..4usize, 1..40usize, 0..99u32), |(axes, seeds, hands, salt)| {
        let sweep = experiment(&format!("data.source=moons; sweep.seeds={seeds}; {}", axes.join("; ")));
        let finished: Vec<bool> = pattern(sweep.runs(), salt).into_iter().map(|x| x > 0.6).collect();
        let mut dealt = Plan::new(&sweep, None).unwrap().deal(hands, &finished, None).concat();
        dealt.sort_unstable();
        assert!(dealt.into_iter().eq((0..sweep.runs()).filter(|run| !finished[*run])));
    });
}

/// The grids of the paper's figures, on a model that is quick to plan.
#[test]
fn the_longest_hand_is_near_the_least_possible() {
    let plan = |keys: &str| {
        let quickstart = Preset::named("quickstart").unwrap().experiment();
        Plan::new(&changed(&quickstart, &format!("record.curve_points=0; data.test_size=50; {keys}")), None).unwrap()
    };
    let cifar = plan("train.steps=50000; sweep.seeds=10");
    for (count, most) in [(2, 1.02), (3, 1.02), (16, 1.1), (32, 1.15), (64, 1.5)] {
        let longest = steps_of_shards(&cifar, count).into_iter().max().unwrap();
        assert!((longest * count as u64) as f64 <= most * cifar.outline.steps_planned as f64, "{count}: {longest}");
    }
    let imagenet = plan(
        "train.steps=90000; sweep.seeds=1; train.momentum=0.9; sweep.momentum_steps=[0, 10000, 20000, 30000, 40000, 50000, 60000, 70000, 80000, 90000]",
    );
    assert_eq!(steps_of_shards(&imagenet, 1), [539_999]);
    assert!(steps_of_shards(&imagenet, 2).iter().all(|steps| *steps <= 310_000));
    assert_eq!(steps_of_shards(&imagenet, 10), [90_000; 10]);
}

#[test]
fn a_shard_s_progress_ends_at_one() {
    let plan =
        Plan::new(&experiment("train.steps=9; sweep.seeds=5"), None).unwrap().shard(Shard { number: 2, count: 2 });
    let mut results = None;
    let sink = |event| {
        sgdem::results::Results::absorb(&mut results, event);
        ControlFlow::Continue(())
    };
    pollster::block_on(plan.run(&cpu(2), false, sink)).unwrap();
    assert_eq!(results.map(|results| (results.finished, results.progress())), Some((2, 1.0)));
}

#[test]
fn merged_shards_are_the_folder_of_one_process() {
    for (keys, count) in [
        ("--save-weights --set sweep.step_size=[0.02,1e9]", 3),
        ("--set stability.change=replace --set model.activation=tanh --set record.gradient_norm=true", 4),
        ("--set train.momentum=0.9 --set sweep.momentum_steps=[0,9]", 6),
    ] {
        let terminal = Terminal::new();
        let verdict = terminal.expect(0, &format!("{SMALL} {keys} --out whole")).0;
        let folders: Vec<String> =
            (1..=count).rev().map(|number| format!("results/quickstart-shard-{number}-of-{count}")).collect();
        (1..=count).for_each(|number| drop(terminal.expect(0, &format!("{SMALL} {keys} --shard {number}/{count}"))));
        let merge = format!("merge {} --out merged", folders.join(" "));
        assert_eq!(terminal.expect(0, &merge).0.replace("merged", "whole"), verdict);
        terminal.assert_same_results("merged", "whole");
        let [merged, whole] = ["merged", "whole"].map(|folder| {
            let mut meta = terminal.meta(folder);
            ["command", "seconds", "steps_computed"].iter().for_each(|key| meta[key] = ().into());
            meta
        });
        assert_eq!(merged, whole);
        assert!(terminal.expect(0, &merge).1.contains("already holds"));
        assert!(terminal.expect(0, &format!("{SMALL} {keys} --out merged")).1.contains("Nothing was recomputed"));
    }
}

#[test]
fn a_killed_shard_is_named_and_carries_on() {
    let (terminal, second) = (Terminal::new(), format!("{LONG} --shard 2/2 --out o"));
    terminal.expect(0, &format!("{LONG} --out whole"));
    terminal.expect(0, &format!("{LONG} --shard 1/2 --out first"));
    kill(&terminal, &second, 5, Duration::from_millis(30));
    assert!(terminal.expect(2, "merge first o --out merged").1.contains("shard 2 of 2 is missing. Unfinished: o."));
    assert!(terminal.expect(2, &format!("{LONG} --out o")).1.contains("with another `--shard`"));
    assert!(terminal.expect(0, &second).1.contains("runs had finished"));
    assert!(terminal.expect(0, &second).1.contains("Nothing was recomputed"));
    terminal.expect(0, "merge first o --out merged");
    terminal.assert_same_results("merged", "whole");
}

#[test]
fn what_does_not_belong_together_is_refused_by_name() {
    let terminal = Terminal::new();
    for (folder, keys) in [
        ("a", "--shard 1/2 --save-weights"),
        ("b", "--shard 2/2"),
        ("again", "--shard 2/2"),
        ("cut", "--shard 2/2"),
        ("changed", "--shard 2/2 --save-weights"),
        ("third", "--shard 3/7"),
        ("first", "--shard 1/7"),
        ("steps", "--shard 2/2 --set train.steps=31"),
        ("data", "--shard 2/2 --set data.scale=standard"),
        ("whole", ""),
    ] {
        terminal.expect(0, &format!("{SMALL} {keys} --out {folder}"));
    }
    let lines = terminal.read("cut/shard");
    terminal.write("cut/shard", &lines[..=lines.trim_end().rfind('\n').unwrap()]);
    fs::write(fs::read_dir(terminal.path("changed/weights")).unwrap().next().unwrap().unwrap().path(), "").unwrap();
    fs::create_dir(terminal.path("empty")).unwrap();
    terminal.write("b.zip", "PK");
    for (folders, cause) in [
        ("a empty", "shard 2 of 2 is missing"),
        ("a b.zip", "b.zip: this is a file, and only folders are merged; if it is a zip of a shard, unpack it"),
        ("third first", "shards 2,4-7 of 7 are missing"),
        ("a steps", "steps and a are shards of different experiments"),
        ("a data", "data and a were trained on different data"),
        ("a third", "third is shard 3 of 7, but a is shard 1 of 2"),
        ("a b again", "b and again are both shard 2 of 2"),
        ("a cut", "cut: its file `shard` is damaged or cut short"),
        ("a changed", ".safetensors has changed since it was written"),
        ("a b whole", "whole: this is not the folder of a `sgdem run --shard"),
        ("a c", "c: there is no such folder"),
    ] {
        let error = terminal.expect(2, &format!("merge {folders} --out merged")).1;
        assert!(error.contains(cause) && !terminal.path("merged").exists(), "{error}");
    }
    for (arguments, cause) in [
        ("merge a b --out a".into(), "run with another `--shard`"),
        ("merge a b --out steps".into(), "holds the results of another experiment"),
        ("plot a --out a.svg".into(), "this is only shard 1 of 2; `sgdem merge`"),
        (format!("{SMALL} --shard 2/2 --out a"), "give each shard its own `--out`"),
        (format!("{SMALL} --shard 2/2 --out cut"), "has been changed; give another `--out`"),
        (format!("{SMALL} --shard 0/2"), "with I from 1 to N"),
        (format!("{SMALL} --shard 3/2"), "with I from 1 to N"),
        (format!("{SMALL} --shard 1/999999999999"), "N at most 100000"),
    ] {
        assert!(terminal.expect(2, &arguments).1.contains(cause), "{arguments}");
    }
    assert!(expect(terminal.mpirun("-n 2 sgdem merge a b --out merged"), 2).1.contains("but one process merges"));
    assert!(terminal.expect(0, "merge a b --out merged").1.contains("runs have no weights"));
}

/// Version 0.7.0 wrote them, and every later one must merge them.
#[test]
fn shards_of_format_1_are_merged() {
    let (terminal, fixture) =
        (Terminal::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/shards-0.7.0"));
    ["1/shard", "2/shard"].iter().for_each(|name| terminal.write(name, fs::read(fixture.join(name)).unwrap()));
    terminal.expect(0, "merge 1 2 --out merged");
    // The last column is `stability`, which that version read on the worst probe of all pairs, and not of the others.
    let measured =
        |table: String| table.lines().map(|row| row.rsplit_once(',').unwrap().0.into()).collect::<Vec<String>>();
    let written = fs::read_to_string(fixture.join("runs.csv")).unwrap();
    assert_eq!(measured(terminal.read("merged/runs.csv")), measured(written));
    assert!(terminal.read("merged/runs.csv").contains(",0.04082617163658142\n"));
    assert!(terminal.read("merged/verdict.json").contains("on this test set"));
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_program_without_mpi_does_not_run_the_sweep_on_each_rank() {
    let terminal = Terminal::new();
    let error = expect(terminal.mpirun(&format!("-n 2 sgdem {SMALL}")), 2).1;
    assert!(error.contains("one of 2 ranks") && error.contains("built without MPI"), "{error}");
    let mut step = terminal.command(SMALL);
    step.env("SLURM_STEP_NUM_TASKS", "4");
    assert!(expect(step, 2).1.contains("one of 4 ranks") && !terminal.path("results").exists());
}

#[test]
fn a_batch_script_and_a_single_rank_run_alone() {
    let terminal = Terminal::new();
    let mut script = terminal.command(SMALL);
    script.env("SLURM_NTASKS", "4");
    expect(script, 0);
    assert!(expect(terminal.mpirun(&format!("-n 1 sgdem {SMALL}")), 0).1.contains("Nothing was recomputed"));
}
