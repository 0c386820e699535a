//! Sweeps that are interrupted, and carried on.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use sgdem::backend::Device;
use sgdem::experiment::Experiment;
use sgdem::results::{Claim, Folder, Recorder, Results, Sink};
use sgdem::sweep::{Event, Options, Plan, Underway};

use crate::support::*;

/// It forks, has runs that diverge and runs of two lengths, and takes a few seconds.
pub const LONG: &str = "run quickstart --device cpu --checkpoint-every 0.01 --set sweep.seeds=3 --set sweep.steps=[1500,2000] \
    --set sweep.step_size=[0.02,1e6] --set data.test_size=200 --set record.curve_examples=50";
const TABLES: [&str; 4] = ["runs.csv", "curves.csv", "summary.csv", "comparisons.csv"];

/// Kills the command a moment after its log has so many lines of finished runs.
pub fn kill(terminal: &Terminal, arguments: &str, lines: usize, moment: Duration) {
    let mut child = terminal.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while terminal.finished_lines() < lines {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(Duration::from_millis(1));
    }
    std::thread::sleep(moment);
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success(), "it ended before it could be killed");
}

#[test]
fn a_sweep_killed_twenty_times_ends_as_an_undisturbed_one() {
    let (terminal, long) = (Terminal::new(), format!("{LONG} --set sweep.seeds=6 --save-weights"));
    terminal.expect(0, &format!("{long} --out calm").replace("0.01", "100"));
    for (round, chance) in pattern(20, 7).into_iter().enumerate() {
        let (arguments, moment) =
            (format!("{long} --out o --threads {}", 1 + round % 3), Duration::from_secs_f32(0.02 * (1.0 + chance)));
        kill(&terminal, &arguments, terminal.finished_lines() + round % 4, moment);
    }
    assert!(
        terminal
            .expect(2, "plot o --out a.svg")
            .1
            .contains("unfinished. The command that began it carries on: sgdem run")
    );
    assert!(terminal.expect(0, &format!("{long} --out o")).1.contains("go on from a checkpoint"));

    terminal.assert_same_results("o", "calm");
    assert!(terminal.read("o/runs.csv").contains(",diverged,") && terminal.meta("o")["devices"].is_null());
}

#[test]
fn states_that_are_reported_all_the_time_are_written_once_an_interval() {
    let (terminal, every) = (Terminal::new(), Duration::from_millis(50));
    let plan = Plan::new(&experiment("data.source=moons; train.steps=400; record.curve_points=400"), None).unwrap();
    let Ok(Claim::Free(folder)) = Folder::claim(&terminal.path("o"), &plan.outline, false) else {
        panic!("it is taken")
    };
    let run = |options: Options, sink: Sink| {
        pollster::block_on(plan.run_with(&cpu(1), Options { checkpoint_every: Some(Duration::ZERO), ..options }, sink))
    };
    // Each report seems to take a while, however fast the machine is.
    let (started, mut events) = (std::time::Instant::now(), 0..30);
    let watch = |_: &Results| events.next().into_iter().for_each(|_| std::thread::sleep(every / 5));
    Recorder::open(&folder, &plan, false, None).unwrap().train(run, every, watch).unwrap();
    let intervals = started.elapsed().div_duration_f64(every);
    let written = terminal.read("o/.unfinished/journal").matches("Checkpointed").count();
    assert!(written > 0 && written as f64 <= 1.25 * intervals, "{written} in {intervals}");
}

/// Stops after each `patience` events, and goes on from its checkpoints. Returns the steps that it took in all.
pub fn in_pieces(experiment: &Experiment, device: &Device, patience: usize) -> (Results, u64) {
    let plan = Plan::new(experiment, None).unwrap();
    let (mut last, mut underway, mut steps) = (None::<Results>, Underway::new(&plan.outline), 0);
    loop {
        let finished: Vec<bool> = last.iter().flat_map(|last| &last.outcomes).map(Option::is_some).collect();
        let (from, mut results, mut checkpoints) = (underway.clone(), None::<Results>, 0);
        let options = Options {
            finished: &finished,
            underway: Some(&from),
            checkpoint_every: Some(Duration::ZERO),
            ..Options::default()
        };
        let sink = |event: Event| {
            results.iter().for_each(|results| underway.absorb(&event, &results.curves));
            checkpoints += usize::from(matches!(event, Event::Checkpoints(_)));
            let is_first = results.is_none();
            Results::absorb(&mut results, event);
            for run in (0..finished.len()).filter(|run| is_first && finished[*run]) {
                results.as_mut().unwrap().reuse(run, last.as_ref().unwrap().kept(run).unwrap());
            }
            if checkpoints < patience { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        pollster::block_on(plan.run_with(device, options, sink)).unwrap();
        let results = results.unwrap();
        underway.forget(|run| results.outcomes[run].is_some());
        underway = serde_json::from_str(&serde_json::to_string(&underway).unwrap()).unwrap();
        steps += results.steps_computed;
        if results.seconds.is_some() {
            return (results, steps);
        }
        last = Some(results);
    }
}

#[test]
fn checkpoints_lose_no_step_and_change_no_bit_on_either_backend() {
    let base = "data.source=moons; data.train_size=40; data.test_size=30; model.activation=tanh; model.hidden=[5]; train.steps=40; \
        sweep.seeds=2; record.curve_points=8; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 7, 20, 100%]";
    let kinds = [
        "sweep.steps=[13, 40]",
        "train.average=true; train.radius=2; train.momentum_shape=late",
        "stability.change=replace; stability.probes=9",
    ];
    for (name, device) in [("CPU", cpu(1)), ("GPU", gpu())] {
        for (keys, patience) in kinds.into_iter().zip([2, 2, 3]) {
            let experiment = experiment(&format!("{base}; {keys}"));
            let ((found, steps), expected) =
                (in_pieces(&experiment, &device, patience), sgdem::run(&experiment, &device).unwrap());
            assert!(found.steps_computed < steps, "{name}: {keys}");
            assert_eq!(
                (found.outcomes, found.curves, found.details),
                (expected.outcomes, expected.curves, expected.details),
                "{name}: {keys}"
            );
            assert_eq!(steps, expected.steps_computed, "{name}: {keys}");
        }
    }
}

#[test]
fn an_unfinished_folder_is_kept_from_other_data_and_survives_damage() {
    let (terminal, command) = (Terminal::new(), format!("{LONG} --save-weights --out o"));
    terminal.expect(0, &format!("{LONG} --out calm"));
    kill(&terminal, &command, 30, Duration::ZERO);
    assert!(
        terminal
            .expect(2, &format!("{command} --set data.scale=standard"))
            .1
            .contains("an unfinished sweep on other data")
    );
    assert!(terminal.expect(2, &format!("{command} --set train.batch_size=9")).1.contains("of another experiment"));

    // As a power cut might leave them: a changed digit, half a checkpoint, and empty weights.
    let log = terminal.read("o/.unfinished/journal");
    let (sound, rest) = log.split_at(log.len() / 2);
    terminal.write("o/.unfinished/journal", sound.to_owned() + &rest.replacen("\"loss\":", "\"loss\":1", 1));
    terminal.write("o/.unfinished/checkpoint", "{\"grid\":");
    let weights: Vec<_> = fs::read_dir(terminal.path("o/.unfinished/weights")).unwrap().flatten().collect();
    weights.iter().step_by(2).for_each(|file| fs::write(file.path(), "").unwrap());
    terminal.write("o/notes.txt", "mine");
    terminal.write("lost/.unfinished/journal", log.replacen("format", "f0rmat", 1));
    assert!(terminal.expect(2, &format!("{LONG} --out lost")).1.contains("whose journal is damaged"));
    assert!(terminal.path("lost/.unfinished/journal").exists());
    terminal.expect(0, &format!("{LONG} --out o"));
    TABLES.iter().for_each(|name| {
        assert!(terminal.read(&format!("o/{name}")) == terminal.read(&format!("calm/{name}")), "{name}")
    });
    assert!(weights.iter().all(|file| terminal.path("o/weights").join(file.file_name()).metadata().unwrap().len() > 0));
    assert_eq!(terminal.read("o/notes.txt"), "mine");
}

#[test]
fn a_kill_during_the_last_move_loses_nothing() {
    let (terminal, command) = (Terminal::new(), format!("{} --out o", Terminal::TINY));
    terminal.expect(0, &command);
    fs::create_dir(terminal.path("o/.unfinished")).unwrap();
    for name in ["runs.csv", "meta.json"] {
        fs::rename(terminal.path("o").join(name), terminal.path("o/.unfinished").join(name)).unwrap();
    }
    assert!(
        terminal.expect(0, &command).1.contains("Nothing was recomputed") && !terminal.path("o/.unfinished").exists()
    );
}

/// A limit on the size of files fails writes as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_stops_the_sweep_and_the_same_command_carries_on() {
    let (terminal, command) = (Terminal::new(), format!("{LONG} --out o").replace("0.01", "100"));
    terminal.expect(0, &format!("{LONG} --out calm"));
    let mut limited = std::process::Command::new("sh");
    limited.args(["-fc", "trap '' XFSZ; ulimit -f 400; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_sgdem")]);
    let output = limited.args(command.split_whitespace()).current_dir(terminal.0.path()).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && error.contains("The same command carries on"), "{error}");
    assert!(terminal.expect(0, &command).1.contains("runs had finished"));
    assert!(terminal.read("o/runs.csv") == terminal.read("calm/runs.csv"));
}

#[test]
fn a_sweep_that_ends_on_another_device_records_both() {
    let (terminal, command) = (
        Terminal::new(),
        "run quickstart --set train.steps=200 --set data.test_size=50 --set record.curve_points=0 --out o",
    );
    kill(&terminal, &format!("{command} --set sweep.hidden=[[4],[32]] --device gpu"), 1, Duration::ZERO);
    assert!(
        terminal
            .expect(0, &format!("{command} --set sweep.hidden=[[4],[32]] --device cpu"))
            .1
            .contains(", and on the CPU")
    );
    let devices = Results::load(&terminal.path("o")).unwrap().outline.facts.devices;
    assert!(matches!(&devices[..], [gpu, cpu] if gpu.contains("GPU: ") && cpu.starts_with("CPU: ")), "{devices:?}");
}

/// Version 0.4.0 left it, and every later one must carry on from it.
#[test]
fn an_unfinished_folder_of_format_1_is_carried_on() {
    let (terminal, fixture) =
        (Terminal::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/unfinished-0.4.0"));
    for (name, place) in [("experiment.toml", ""), ("journal", "o/.unfinished/"), ("checkpoint", "o/.unfinished/")] {
        terminal.write(&format!("{place}{name}"), fs::read(fixture.join(name)).unwrap());
    }
    // The lines after a damaged one still count.
    terminal.write(
        "damaged/.unfinished/journal",
        terminal.read("o/.unfinished/journal").replacen("\"loss\":", "\"loss\":1", 1),
    );
    assert!(terminal.expect(0, "run experiment.toml --device cpu --out damaged").1.contains("2 runs had finished"));
    let note = terminal.expect(0, "run experiment.toml --device cpu --out o").1;
    assert!(note.contains("3 runs had finished, and 3 go on from a checkpoint"), "{note}");
    terminal.expect(0, "run experiment.toml --device cpu --out calm");
    let losses = |folder| {
        let results = Results::load(&terminal.path(folder)).unwrap();
        results.curves.iter().flat_map(|curve| curve.iter().map(|(_, measures)| measures.test.loss)).collect::<Vec<_>>()
    };
    assert_close(&losses("o"), &losses("calm"), 1e-4, "learning curves");
}
