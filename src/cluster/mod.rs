//! One sweep on the ranks of `mpirun` or `srun`. Rank 0 deals the runs, and alone writes the results.

mod launch;
#[cfg(feature = "mpi")]
mod lead;
#[cfg(feature = "mpi")]
mod team;
#[cfg(feature = "mpi")]
mod worker;
#[cfg(feature = "mpi")]
mod world;

pub use self::launch::Launch;
#[cfg(feature = "mpi")]
pub use self::{lead::GRACE, team::Team, world::World};
