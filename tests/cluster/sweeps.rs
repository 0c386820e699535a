//! Sweeps whose subtrees are shared among ranks.

use crate::support::*;

const SWEEP: &str =
    "run quickstart --set train.steps=60 --set data.test_size=80 --set record.curve_points=3 --save-weights";

#[test]
fn any_number_of_ranks_and_merged_shards_give_the_folder_of_one_process() {
    for keys in [
        "--device cpu --set sweep.seeds=4 --set sweep.step_size=[0.02,1e9]",
        "--device cpu --threads 2 --set sweep.seeds=1 --set stability.change=flip --set model.activation=tanh",
        "--device gpu --set sweep.seeds=1 --set train.momentum=0.9",
    ] {
        let terminal = Terminal::new();
        let verdict = terminal.expect(0, &format!("{SWEEP} {keys} --out alone")).0;
        for ranks in 1..=3 {
            let (printed, notes) = terminal.on_ranks(ranks, &format!("{SWEEP} {keys} --out on{ranks}"));
            terminal.assert_same_results(&format!("on{ranks}"), "alone");
            assert_eq!(printed.replace(&format!("on{ranks}"), "alone"), verdict);
            assert_eq!(notes.matches("Training ").count(), 1, "{notes}");
        }
        assert!(terminal.meta("on3")["device"].as_str().unwrap().ends_with("on 3 ranks"));
        let [shared, alone] = ["on3", "alone"].map(|folder| terminal.meta(folder)["steps_computed"].as_f64().unwrap());
        assert!(shared < 1.4 * alone, "{shared} steps, where one process takes {alone}");
        assert!(terminal.on_ranks(2, &format!("{SWEEP} {keys} --out alone")).1.contains("Nothing was recomputed"));

        terminal.expect(0, &format!("{SWEEP} {keys} --shard 1/2 --out first"));
        terminal.on_ranks(2, &format!("{SWEEP} {keys} --shard 2/2 --out second"));
        terminal.expect(0, "merge first second --out merged");
        terminal.assert_same_results("merged", "alone");
    }
}

#[test]
fn ranks_without_runs_are_counted() {
    let one_run = "--set sweep.seeds=1 --set train.momentum=0.9 --set train.momentum_steps=9";
    assert!(Terminal::new().on_ranks(3, &format!("{SWEEP} {one_run}")).1.contains("no runs for 2 of the 3 ranks"));
}

/// Two entries for one software driver make two GPUs.
#[test]
fn each_rank_takes_a_gpu_of_its_own() {
    let terminal = Terminal::new();
    let entries = std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().flatten().map(|entry| entry.path());
    let driver = entries.into_iter().find(|path| path.to_string_lossy().contains("lvp_icd")).unwrap();
    ["a.json", "b.json"].iter().for_each(|name| terminal.write(name, std::fs::read(&driver).unwrap()));
    let notes = |ranks: usize, allotted: &str| {
        let sweep = format!("{SWEEP} --set sweep.seeds=1 --set train.steps=1 --device gpu --out o{ranks}{allotted}");
        let (mut command, both) = (terminal.mpirun(&format!("-n {ranks} sgdem {sweep}")), ["a.json", "b.json"]);
        command.env("VK_DRIVER_FILES", std::env::join_paths(both.map(|name| terminal.path(name))).unwrap());
        command.env("CUDA_VISIBLE_DEVICES", allotted);
        expect(command, 0).1
    };
    assert!(!notes(2, "").contains("share"));
    assert!(notes(1, "GPU-8f6a").contains("CUDA_VISIBLE_DEVICES lists no GPUs by number, so any of the 2"));
    assert!(!notes(1, "1").contains("by number") && terminal.meta("o11")["device_id"] == "gpu:1");
    assert!(notes(3, "").contains("The 3 ranks share 2 GPUs"));
    assert!(notes(2, "1").contains("The 2 ranks share 1 GPU") && terminal.meta("o21")["device_id"] == "gpu:1");
}

#[test]
fn a_launcher_that_mpi_does_not_know_is_named() {
    let terminal = Terminal::new();
    let command = terminal.mpirun(&format!("-n 1 env OMPI_COMM_WORLD_SIZE=2 sgdem {SWEEP}"));
    assert!(expect(command, 2).1.contains("its MPI library finds no others") && !terminal.path("results").exists());
}
