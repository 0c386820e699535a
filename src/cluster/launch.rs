//! Tells from the environment whether this process is one of several ranks.

use std::fmt;

/// An MPI's own come first, since `mpirun` passes on those of the Slurm step that started its daemons. `SLURM_NTASKS` is
/// not among them: a batch script has it too, and that is one process.
const COUNTS: [&str; 4] = ["OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

#[derive(Clone, Copy)]
pub struct Launch {
    pub ranks: usize,
    variable: &'static str,
}

impl Launch {
    /// `None` for a process on its own.
    pub fn of_this_process() -> Option<Self> {
        let read = |variable| Some(Self { ranks: std::env::var(variable).ok()?.parse().ok()?, variable });
        COUNTS.into_iter().find_map(read).filter(|launch| launch.ranks > 1)
    }

    /// Ends a refusal.
    pub fn way_out(self) -> String {
        format!("If each process has work of its own, set {}=1", self.variable)
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "this is one of {} ranks, as {} says", self.ranks, self.variable)
    }
}
