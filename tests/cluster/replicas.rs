//! Runs that are spread over a group of ranks.

use std::fs;

use sgdem::results::Results;

use crate::peer::ThreeSteps;
use crate::support::*;

fn weights(terminal: &Terminal, folder: &str, run: usize) -> Tensors {
    read_tensors(&fs::read(terminal.path(&format!("{folder}/weights/{run}.safetensors"))).unwrap())
}

#[test]
fn four_replicas_of_a_network_equal_the_whole_batch_on_one() {
    for (device, jobs) in [("cpu", &[2, 3, 4, 8][..]), ("gpu", &[4])] {
        let (terminal, sweep) = (
            Terminal::new(),
            format!(
                "run quickstart --device {device} --save-weights --set train.steps=20 --set train.batch_size=12 \
                 --set model.activation=tanh --set sweep.seeds=1 --set train.momentum=0.9 --set sweep.momentum_steps=[0,9,20] \
                 --set sweep.step_size=[0.02,1e20] --set data.test_size=50 --set record.curve_points=2"
            ),
        );
        terminal.expect(0, &format!("{sweep} --out whole"));
        terminal.expect(0, &format!("{sweep} --set train.replicas=4 --out in-turn"));
        for ranks in jobs {
            let notes = terminal.on_ranks(*ranks, &format!("{sweep} --set train.replicas=4 --out on{ranks}")).1;
            terminal.assert_same_results(&format!("on{ranks}"), "in-turn");
            assert_eq!(notes.contains("in groups of 4"), *ranks >= 4, "{notes}");
            assert_eq!(notes.contains("Each run has 1 rank for its 4 replicas"), *ranks == 3, "{notes}");
        }
        assert_eq!(terminal.read("on4/runs.csv").matches(",diverged,").count(), 3);
        for run in [0, 2, 4] {
            for ((name, found), (_, expected)) in
                weights(&terminal, "on4", run).iter().zip(weights(&terminal, "whole", run))
            {
                assert_close(found, &expected, 1e-5, name);
            }
        }
    }
}

#[test]
fn resnet20_on_two_ranks_matches_distributed_data_parallel() {
    let (steps, terminal) = (ThreeSteps::new("resnet20", [32, 32, 3], 10, 2), Terminal::new());
    terminal.write("steps.toml", steps.problem.experiment.to_toml());
    for device in ["cpu", "gpu"] {
        let notes = terminal.on_ranks(2, &format!("run steps.toml --device {device} --save-weights --out {device}")).1;
        assert!(notes.contains("in groups of 2"), "{notes}");
        steps.assert_matched_by(
            &Results::load(&terminal.path(device)).unwrap(),
            &weights(&terminal, device, 0),
            device,
        );
    }
}

#[test]
fn resnet18_trains_from_a_streamed_folder_on_four_ranks() {
    let terminal = Terminal::new();
    terminal.write_images(24);
    for device in ["cpu", "gpu"] {
        let run = format!(
            "run imagenet-resnet18 --device {device} --set data.source=images --set data.image_size=16 --set train.replicas=4 \
             --set train.batch_size=16 --set train.steps=2 --set train.momentum_steps=1 --set train.step_size=1e-3 \
             --set record.curve_points=0 --set data.stream=yes --save-weights"
        );
        let notes = terminal.on_ranks(4, &format!("{run} --out {device}")).1;
        assert!(notes.contains("decoded as training needs them") && notes.contains("in groups of 4"), "{notes}");
        terminal.expect(0, &format!("{run} --set data.stream=no --out {device}-held"));
        assert!(weights(&terminal, device, 0) == weights(&terminal, &format!("{device}-held"), 0), "{device}");
    }
}
