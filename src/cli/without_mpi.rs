//! `sgdem run` as one of several ranks, in a program that cannot reach the others.

use super::RunOptions;
use crate::cluster::Launch;
use crate::error::{Result, bad_input};

pub(super) fn run(_: &RunOptions, launch: Launch) -> Result<()> {
    Err(bad_input!(
        "{launch}, but sgdem was built without MPI, so each would run the whole sweep. Build it with `--features mpi`, or \
         use `--shard I/N` in a job array. {}",
        launch.way_out()
    ))
}
