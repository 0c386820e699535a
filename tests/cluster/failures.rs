//! Jobs in which a rank dies, or cannot do its part. `mpirun` ends a job that hangs, with another status.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::*;

const LONG: &str = "run quickstart --device cpu --checkpoint-every 0.05 --set train.steps=3000 --set data.test_size=200 \
    --set record.curve_examples=50 --save-weights";

/// Starts a job, and waits until the journal of `o` has so many more lines of finished runs.
/// A rank takes more arguments from any file `own<rank>`.
fn start(terminal: &Terminal, ranks: usize, arguments: &str, lines: usize) -> Child {
    terminal.write(
        "rank.sh",
        "echo $$ > pid$OMPI_COMM_WORLD_RANK; LD_PRELOAD=./waits.so exec \"$@\" $(cat own$OMPI_COMM_WORLD_RANK 2>/dev/null)",
    );
    // Open MPI frees a communicator at once. The standard lets other libraries wait for all its ranks, as this one does.
    terminal.write(
        "waits.c",
        "#include <mpi.h>\nint MPI_Comm_free(MPI_Comm *c) { PMPI_Barrier(*c); return PMPI_Comm_free(c); }",
    );
    let mut compiler = Command::new("mpicc");
    compiler.args(["-shared", "-fPIC", "waits.c", "-o", "waits.so"]).current_dir(terminal.path(""));
    expect(compiler, 0);
    let (mut command, lines) = (
        terminal.mpirun(&format!("-n {ranks} sh rank.sh sgdem {arguments} --out o")),
        terminal.finished_lines() + lines,
    );
    let mut job = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while terminal.finished_lines() < lines {
        assert!(job.try_wait().unwrap().is_none(), "it ended too soon");
        std::thread::sleep(Duration::from_millis(2));
    }
    job
}

/// Returns stderr.
#[track_caller]
fn end(job: Child, status: i32) -> String {
    let output = job.wait_with_output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{notes}");
    notes
}

fn count_before(notes: &str, words: &str) -> usize {
    notes.split_once(words).and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok()).expect(notes)
}

#[test]
fn a_killed_rank_ends_the_job_and_any_number_of_ranks_carry_on() {
    for keys in ["--set sweep.seeds=16", "--set train.replicas=2 --set sweep.seeds=5 --set train.steps=600"] {
        let (terminal, long) = (Terminal::new(), format!("{LONG} {keys}"));
        terminal.expect(0, &format!("{long} --checkpoint-every 100 --out calm"));
        for (ranks, victim) in [(2, 1), (3, 0), (4, 3)] {
            let saved = terminal.finished_lines();
            let job = start(&terminal, ranks, &long, 4);
            let pid = terminal.read(&format!("pid{victim}"));
            assert!(Command::new("sh").args(["-c", &format!("kill -9 {pid}")]).status().unwrap().success());
            let notes = end(job, 128 + 9);
            assert!(notes.contains(&format!("process rank {victim} with PID")), "{notes}");
            assert!(victim == 0 || notes.contains("as it is when a rank dies"), "{notes}");
            assert!(saved == 0 || count_before(&notes, " runs had finished") >= saved, "{notes}");
        }
        let (saved, notes) = (terminal.finished_lines(), terminal.on_ranks(2, &format!("{long} --out o")).1);
        assert!(count_before(&notes, " runs had finished") >= saved, "{notes}");
        terminal.assert_same_results("o", "calm");
    }
}

#[test]
fn a_rank_that_cannot_read_the_data_or_reads_other_data_is_named() {
    let terminal = Terminal::new();
    let table =
        |rows: usize| (0..rows).fold("x,label\n".to_owned(), |text, row| text + &format!("{row}.5,{}\n", row % 2));
    [("a/data.csv", 40), ("b/data.csv", 41), ("c/other.csv", 40)]
        .iter()
        .for_each(|(name, rows)| terminal.write(name, table(*rows)));
    let run = "sgdem run quickstart --set data.source=data.csv --set data.train_size=20 --out ../o --device cpu";
    for (second, status, cause) in [
        (format!("-wdir c {run}"), 2, "error: rank 1 (on "),
        (format!("-wdir c {run}"), 2, "c/data.csv"),
        (format!("-wdir b {run}"), 2, "have read different data"),
        (format!("-wdir a {run} --set train.steps=9"), 2, "have read different experiments"),
        (format!("-wdir a {run} --shard 1/2"), 2, "have different shards"),
        (format!("-wdir a {run} --device gpu"), 1, "all would wait for the slower"),
    ] {
        let notes = expect(terminal.mpirun(&format!("-n 1 -wdir a {run} : -n 1 {second}")), status).1;
        assert!(notes.contains(cause) && notes.matches("error: ").count() == 1, "{notes}");
        assert!(!terminal.path("o").exists());
    }
    for (arguments, cause) in
        [("run nothing", "error: `nothing` is neither"), ("run quickstart --out a", "error: a holds other files")]
    {
        let notes = expect(terminal.mpirun(&format!("-n 3 sgdem {arguments}")), 2).1;
        assert_eq!(notes.matches(cause).count(), 1, "{notes}");
    }
}

#[test]
fn images_that_vanish_under_one_rank_end_the_job_with_their_name() {
    for replicas in [1, 2] {
        let terminal = Terminal::new();
        terminal.write_images(24);
        let run = format!(
            "run quickstart --device cpu --set data.source=images --set data.stream=yes --set data.train_size=all --set train.steps=500 --set model.kind=linear \
             --set train.batch_size=2 --set train.replicas={replicas} --set record.curve_points=0 --set sweep.seeds=4"
        );
        terminal.expect(0, &format!("{run} --out calm"));
        // Rank 1 reads through a link, which is then taken away.
        std::os::unix::fs::symlink("images", terminal.path("images1")).unwrap();
        terminal.write("own1", "--set data.source=images1");
        let job = start(&terminal, 2, &run, 2);
        fs::remove_file(terminal.path("images1")).unwrap();
        let notes = end(job, 2);
        assert!(
            notes.contains("error: rank 1 (on ") && notes.contains(".png") && notes.contains("carries on"),
            "{notes}"
        );
        let (saved, notes) = (terminal.finished_lines(), terminal.expect(0, &format!("{run} --out o")).1);
        assert!(count_before(&notes, " runs had finished") >= saved, "{notes}");
        terminal.assert_same_results("o", "calm");
    }
}
