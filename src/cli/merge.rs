//! `sgdem merge`.

use std::path::PathBuf;

use clap::Args;

use super::note;
use super::run::{conclude, show};
use crate::cluster::Launch;
use crate::error::{Result, bad_input};
use crate::results::{Claim, Folder, Shards, Verdict};

#[derive(Args)]
pub(super) struct MergeOptions {
    /// The folders of all the shards, in any order
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The results folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn merge(MergeOptions { shards, out }: &MergeOptions) -> Result<()> {
    if let Some(launch) = Launch::of_this_process() {
        return Err(bad_input!("{launch}, but one process merges; start it with no `mpirun` or `srun`"));
    }
    let shards = Shards::read(shards)?;
    let results = &shards.results;
    match Folder::claim(out, &results.outline, shards.have_all_weights())? {
        Claim::Taken(reason) => Err(bad_input!("{} {reason}; give another `--out`", out.display())),
        Claim::Finished(results) => {
            note(format!("{} already holds these results, from {}.", out.display(), results.device));
            show(&results, &Verdict::new(&results), out)
        }
        Claim::Free(folder) => {
            results.outline.facts.notes.iter().for_each(note);
            shards.copy_weights(&folder)?;
            conclude(folder, results)
        }
    }
}
