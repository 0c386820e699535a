//! The results folder.

use sgdem::experiment::Preset;
use sgdem::results::{Claim, Folder};
use sgdem::sweep::Plan;

use crate::support::*;

const TINY: &str = Terminal::TINY;

#[test]
fn it_has_the_documented_files_and_columns() {
    let terminal = Terminal::new();
    let keys = "--set sweep.step_size=[0.02,1e30] --set data.validation_size=50 --set record.gradient_norm=true";
    terminal.expect(0, &format!("{TINY} {keys} --set sweep.first_seed=7 --save-weights --out o"));
    let lines = |name: &str| terminal.read(&format!("o/{name}.csv")).lines().map(String::from).collect::<Vec<_>>();
    let metrics = "train_loss,test_loss,gap,train_accuracy,test_accuracy,accuracy_gap,validation_loss,validation_accuracy,gradient_norm,objective,dead_units";
    let runs = lines("runs");
    assert_eq!(runs[0], format!("run,seed,momentum,momentum_steps,step_size,status,diverged_at,{metrics}"));
    assert!(runs[3].starts_with("2,7,0.5,2,0.02,ok,,") && runs[67].starts_with("66,8,0.5,0,0.02,ok"), "{runs:?}");
    assert_eq!(runs[2], "1,7,0.5,0,1e30,diverged,1,,,,,,,,,,,");
    assert!(
        lines("summary")[0]
            .starts_with("momentum,momentum_steps,step_size,runs,diverged,train_loss_mean,train_loss_ci95,")
    );
    assert!(lines("summary")[2].starts_with("0.5,0,1e30,2,2,,,"));
    assert_eq!(lines("curves")[0], format!("run,step,{metrics}"));
    assert!(
        lines("comparisons")[1].contains(",sgd,test_loss,") && lines("comparisons")[1].contains(",2,0,validation,1,")
    );
    assert!(terminal.path("o/weights/0.safetensors").exists() && !terminal.path("o/weights/1.safetensors").exists());

    let meta: serde_json::Value = serde_json::from_str(&terminal.read("o/meta.json")).unwrap();
    assert_eq!((&meta["format"], &meta["steps_requested"]), (&1.into(), &(132 * 20).into()));
    assert!(["version", "device", "data_hash", "seconds", "steps_computed"].iter().all(|key| !meta[key].is_null()));
    assert_eq!(std::fs::read_dir(terminal.path("o")).unwrap().count(), 11);
    assert!(lines("groups")[0].starts_with("run,examples_0,") && lines("groups").len() == 1 + 66);
    assert!(lines("bounds")[1].contains("No theorem applies to ReLU"));
}

#[test]
fn saved_weights_and_the_saved_experiment_give_the_same_results_from_anywhere() {
    let (terminal, elsewhere) = (Terminal::new(), Terminal::new());
    terminal.write("in/a.toml", "[data]\nsource = 'fashion-small'\n[train]\nsteps = 30\n[sweep]\nseeds = 1\n");
    terminal.write("in/b.toml", "[data]\nsource = 'fashion-small'\n[model]\nweights = '../a/weights/0.safetensors'\n[train]\nsteps = 0\n[sweep]\nseeds = 1\n");
    terminal.expect(0, "run in/a.toml --out a --save-weights");
    terminal.expect(0, "run in/b.toml --out b");
    let metrics = |name: &str| terminal.read(name).split_once(",ok,").unwrap().1.to_owned();
    assert_eq!(metrics("a/runs.csv"), metrics("b/runs.csv"));

    elsewhere.write("again.toml", terminal.read("b/experiment.toml"));
    elsewhere.expect(0, "run again.toml --out b");
    assert_eq!(elsewhere.read("b/runs.csv"), terminal.read("b/runs.csv"));
}

#[test]
fn nothing_is_recomputed_or_overwritten() {
    let terminal = Terminal::new();
    let first = terminal.expect(0, TINY).0;
    let meta = terminal.read("results/quickstart/meta.json");
    let (again, note) = terminal.expect(0, TINY);
    assert!(again == first && note.contains("Nothing was recomputed"), "{note}");
    assert!(
        terminal.expect(0, "run results/quickstart/experiment.toml --out results/quickstart").1.contains("Nothing was")
    );

    for (change, reason) in [
        ("--set train.step_size=0.03", "another experiment"),
        ("--set sweep.first_seed=1", "another experiment"),
        ("--set data.scale=standard", "other data"),
        ("--save-weights", "without their weights"),
    ] {
        assert!(
            terminal.expect(2, &format!("{TINY} {change} --out results/quickstart")).1.contains(reason),
            "{change}"
        );
    }
    assert!(terminal.expect(0, &format!("{TINY} --set train.step_size=0.03")).0.contains("quickstart-2"));
    assert_eq!(terminal.read("results/quickstart/meta.json"), meta);

    terminal.write("mine/runs.csv", "mine");
    assert!(terminal.expect(2, &format!("{TINY} --out mine")).1.contains("mine holds other files"));
    assert_eq!(terminal.read("mine/runs.csv"), "mine");
}

#[test]
fn an_interrupted_sweep_leaves_its_folder_usable() {
    let terminal = Terminal::new();
    terminal.write("o/.unfinished/weights/999.safetensors", "half");
    terminal.expect(0, &format!("{TINY} --out o"));
    assert!(
        terminal.path("o/runs.csv").exists()
            && !terminal.path("o/weights").exists()
            && !terminal.path("o/.unfinished").exists()
    );
}

#[test]
fn two_processes_cannot_write_one_folder() {
    let (terminal, plan) = (Terminal::new(), Plan::new(&experiment(""), None).unwrap());
    let claim = Folder::claim(&terminal.path("a/o"), &plan.outline, false).unwrap();
    assert!(matches!(claim, Claim::Free(_)));
    assert!(terminal.expect(2, &format!("{TINY} --out a/o")).1.contains("another process"));
    drop(claim);
    assert!(!terminal.path("a").exists());
}

/// Results folders hold these, so a later version must compute the same.
#[test]
fn hashes_never_change() {
    let outline = Plan::new(&Preset::named("quickstart").unwrap().experiment(), None).unwrap().outline;
    assert_eq!(
        [&outline.facts.data_hash[..16], &outline.facts.experiment_hash[..16]],
        ["dcb8a0172789f5f5", "c1d93764d98acc93"]
    );
}

#[test]
fn a_file_name_is_no_formula() {
    let terminal = Terminal::new();
    for name in ["=1+1", "b"] {
        write_tensors(&terminal.path(name), &[("layers.0.weight".into(), vec![10, 196], vec![0.0; 1960])]);
    }
    terminal.expect(
        0,
        &format!("{TINY} --set model.kind=linear --set model.bias=false --set sweep.weights=['=1+1','b'] --out o"),
    );
    assert!(terminal.read("o/runs.csv").contains("\n0,0,0.5,0,'=1+1,ok,"));
}

#[test]
fn a_folder_that_was_changed_is_not_passed_off_as_the_results() {
    let terminal = Terminal::new();
    let command = format!("{TINY} --save-weights --out o");
    terminal.expect(0, &command);
    let runs = terminal.read("o/runs.csv");
    terminal.write("o/runs.csv", runs.replace('\n', "\r\n"));
    terminal.expect(0, &command);
    let loss = runs.lines().nth(1).unwrap().split(',').nth(7).unwrap();
    for edited in ["nan", "0.1", ""] {
        terminal.write("o/runs.csv", runs.replace(loss, edited));
        assert!(terminal.expect(2, &command).1.contains("has been changed"));
    }
    terminal.write("o/runs.csv", runs);
    for (name, reason) in [("o/weights/3.safetensors", "without their weights"), ("o/figure.svg", "files are missing")]
    {
        std::fs::remove_file(terminal.path(name)).unwrap();
        assert!(terminal.expect(2, &command).1.contains(reason));
    }
    assert!(terminal.expect(2, &format!("{TINY} --out new/..")).1.contains("holds other files"));
}
