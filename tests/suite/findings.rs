//! The verdict on real sweeps, as a user of the program gets it.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::*;

/// What a command printed and wrote.
struct Outcome {
    stdout: String,
    findings: Vec<Value>,
    comparisons: Vec<HashMap<String, String>>,
    summary: Vec<HashMap<String, String>>,
}

fn run_in(terminal: &Terminal, arguments: &str) -> Outcome {
    let stdout = terminal.expect(0, &format!("run {arguments} --set record.curve_points=0 --out o")).0;
    let table =
        |name: &str| csv::Reader::from_path(terminal.path(name)).unwrap().deserialize().map(Result::unwrap).collect();
    let verdict: Value = serde_json::from_str(&terminal.read("o/verdict.json")).unwrap();
    assert!(stdout.contains(verdict["text"].as_str().unwrap()), "{stdout}");
    let findings = verdict["findings"].as_array().unwrap().clone();
    Outcome { stdout, findings, comparisons: table("o/comparisons.csv"), summary: table("o/summary.csv") }
}

fn run(arguments: &str) -> Outcome {
    run_in(&Terminal::new(), arguments)
}

fn run_file(text: &str) -> Outcome {
    let terminal = Terminal::new();
    terminal.write("e.toml", text);
    run_in(&terminal, "e.toml")
}

fn number(row: &HashMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

impl Outcome {
    fn has_caution(&self, word: &str) -> bool {
        self.findings.iter().any(|finding| finding["cautions"].as_array().unwrap().contains(&word.into()))
    }

    fn names_a_winner(&self) -> bool {
        self.stdout.contains("beats") || self.stdout.contains("loses to")
    }
}

#[test]
fn the_baseline_is_taken_at_its_best_step_size_too() {
    let outcome = run("quickstart --set sweep.step_size=[0.005,0.05] --set train.momentum=0.9");
    let least = |is_wanted: fn(f64) -> bool| {
        let rows = outcome.summary.iter().filter(|row| is_wanted(number(row, "momentum_steps")));
        rows.map(|row| number(row, "test_loss_mean")).fold(f64::INFINITY, f64::min)
    };
    let early = least(|steps| steps > 0.0 && steps < 1500.0);
    for (against, baseline) in [("sgd", least(|steps| steps == 0.0)), ("sgdm", least(|steps| steps == 1500.0))] {
        let row = outcome.comparisons.iter().find(|row| row["against"] == against).unwrap();
        assert_close(&[number(row, "difference")], &[early - baseline], 1e-9, against);
    }
    assert_eq!(outcome.comparisons[0]["against_step_size"], "0.05");
    assert_eq!(outcome.findings[0]["cautions"], json!(["edge"]));
    assert!(
        outcome
            .stdout
            .contains("To widen the grid, add --set 'sweep.step_size=[0.0005,0.0016,0.005,0.016,0.05,0.16,0.5]'"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_small_test_set_widens_the_interval_however_many_seeds_there_are() {
    let keys =
        "--set sweep.seeds=40 --set train.steps=300 --set train.momentum=0.9 --set sweep.momentum_steps=[0,50%,100%]";
    let widths = [100, 2000].map(|size| {
        let outcome = run(&format!("quickstart {keys} --set data.test_size={size}"));
        assert!(outcome.stdout.contains("40 paired seeds and the choice of test examples"), "{}", outcome.stdout);
        ["ci95", "ci95_seeds"].map(|column| number(&outcome.comparisons[0], column))
    });
    assert!(widths[0][0] > 3.0 * widths[0][1] && widths[0][0] > 2.5 * widths[1][0], "{widths:?}");
}

#[test]
fn no_winner_is_named_among_models_that_learnt_nothing() {
    let noise = run("quickstart --set data.label_noise=1 --set train.steps=500");
    assert!(noise.has_caution("chance") && !noise.names_a_winner(), "{}", noise.stdout);

    // One row in fifty is of the rare class. Its first input tells which, or else nothing does.
    for is_learnable in [false, true] {
        let (terminal, inputs) = (Terminal::new(), pattern(4 * 2000, 5));
        let row = |(index, inputs): (usize, &[f32])| {
            let is_rare = index % 50 == 0;
            let first = inputs[0] + if is_rare && is_learnable { 2.0 } else { 0.0 };
            format!("{first},{},{},{},{}\n", inputs[1], inputs[2], inputs[3], if is_rare { "rare" } else { "usual" })
        };
        terminal
            .write("t.csv", format!("a,b,c,d,label\n{}", inputs.chunks(4).enumerate().map(row).collect::<String>()));
        let outcome = run_in(&terminal, "quickstart --set data.source=t.csv --set train.steps=500");
        assert_eq!(outcome.has_caution("chance"), !is_learnable, "{}", outcome.stdout);
        assert!(is_learnable || !outcome.names_a_winner(), "{}", outcome.stdout);
    }
}

#[test]
fn each_problem_gets_its_own_finding() {
    let outcome = run(
        "quickstart --set train.momentum=0.9 --set sweep.momentum_steps=[0,30%,100%] --set sweep.label_noise=[0,0.4]",
    );
    let places: Vec<f64> = outcome.findings.iter().map(|own| own["where"]["label_noise"].as_f64().unwrap()).collect();
    assert_eq!(places, [0.0, 0.4]);
    assert_eq!([&outcome.findings[0]["run"], &outcome.findings[1]["run"]], [2, 3]);
    assert!(outcome.comparisons.iter().all(|row| row["label_noise"] == row["against_label_noise"]));
    let summary = "early momentum beats plain SGD at label_noise = 0, and loses to it at label_noise = 0.4.";
    assert!(outcome.stdout.contains(summary), "{}", outcome.stdout);
}

#[test]
fn a_worse_loss_with_a_better_accuracy_is_not_called_losing() {
    let keys = "quickstart --set data.train_size=200 --set train.steps=1200 --set sweep.seeds=32 --set train.momentum=0.9 \
                --set sweep.momentum_steps=[0,50%,100%]";
    let by_loss = run(keys);
    assert!(by_loss.has_caution("accuracy") && !by_loss.stdout.contains("loses to plain SGD"), "{}", by_loss.stdout);
    assert!(by_loss.stdout.contains("but at those settings a better test accuracy, higher by"), "{}", by_loss.stdout);

    let by_accuracy = run(&format!("{keys} --set compare.metric=test_accuracy"));
    let first = &by_accuracy.comparisons[0];
    assert!(first["metric"] == "test_accuracy" && number(first, "difference") > number(first, "ci95"));
    assert!(by_accuracy.has_caution("accuracy"), "{}", by_accuracy.stdout);
    assert!(by_accuracy.stdout.contains("See the “Test accuracy” panel."), "{}", by_accuracy.stdout);
}

#[test]
fn a_run_is_never_compared_with_its_own_duplicate() {
    let repeated = run_file(
        "[data]\nsource = 'moons'\ntrain_size = 100\n[model]\nkind = 'linear'\n[train]\nsteps = 40\nsampling = 'in-order'\n\
         [sweep]\nseeds = 4\nstep_size = [0.1, 1e-1, 0.0001]",
    );
    assert!(repeated.stdout.contains("which beats the next best setting (α = 0.0001)"), "{}", repeated.stdout);
    assert_eq!(repeated.comparisons[0]["candidates"], "1");

    let ignored = run_file(
        "[data]\nsource = 'gaussian'\ndimensions = 50\ntrain_size = 100\ntest_size = 1000\n[train]\nsteps = 500\n\
         [sweep]\nseeds = 10\nkind = ['linear', 'mlp']\nhidden = [[32], [64]]",
    );
    let row = &ignored.comparisons[0];
    assert_eq!([&row["kind"], &row["against_kind"], &row["candidates"]], ["linear", "mlp", "3"]);
    assert!(ignored.stdout.contains("is at kind = linear, which beats"), "{}", ignored.stdout);
    assert!(ignored.stdout.contains("is worse than the 0.693 of a constant"), "{}", ignored.stdout);

    let keys = "--set train.steps=50 --set sweep.kind=[linear,mlp] --set sweep.hidden=[[8],[16]]";
    let problems = run(&format!("quickstart {keys} --set train.momentum=0.9 --set sweep.step_size=[0.05,1e30]"));
    assert!(problems.findings.len() == 3 && problems.stdout.contains("\nkind = linear: "), "{}", problems.stdout);
}

#[test]
fn a_presets_title_goes_when_its_data_is_replaced() {
    let (terminal, command) = (Terminal::new(), format!("{} --set data.source=moons --out o", Terminal::TINY));
    assert!(terminal.expect(0, &command).0.starts_with("An experiment on moons\n"));
    assert!(["o/figure.svg", "o/experiment.toml"].iter().all(|name| !terminal.read(name).contains("Fashion")));
    for again in [&command, "run o/experiment.toml --out o"] {
        assert!(terminal.expect(0, again).1.contains("Nothing was recomputed"), "{again}");
    }
    assert!(terminal.expect(0, &format!("{command}2 --set title=Mine")).0.starts_with("Mine\n"));
    assert!(terminal.expect(0, Terminal::TINY).0.starts_with("Early momentum on Fashion-MNIST\n"));
}
