//! `sgdem run` as one of several ranks. Only rank 0 prints.

use std::ops::ControlFlow;

use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

use super::run::{Task, USUAL_CHECKPOINT_INTERVAL};
use super::{RunOptions, note, report_error};
use crate::backend::Device;
use crate::cluster::{GRACE, Launch, Team, World};
use crate::error::{Error, Result};

pub(super) fn run(options: &RunOptions, launch: Launch) -> Result<()> {
    let (world, target) = (World::join(launch)?, &options.target);
    let open = |plan| {
        let threads = target.threads.or(Some(world.threads()));
        Ok((plan, pollster::block_on(Device::open_at(&world.seat(), &target.device, threads))?))
    };
    let task = explain_termination(world.rank()).and_then(|()| Task::new(options));
    if world.rank() > 0 {
        let plan = task.and_then(|task| {
            let library = target.source.folder.library();
            library.complete(&task.experiment, &mut |_| ControlFlow::Continue(()))?;
            task.plan(&library)
        });
        // Rank 0 has any error too, and gives the job its status.
        Team::form(&world, plan.and_then(open)).into_iter().for_each(Team::serve);
        return Ok(());
    }

    let plan = task.as_ref().map_err(Clone::clone).and_then(Task::plan_aloud);
    let mut team = Team::form(&world, plan.and_then(open))?;
    team.remarks.iter().for_each(note);
    let (plan, usual) = (team.plan.clone(), USUAL_CHECKPOINT_INTERVAL * team.checkpoint_stretch);
    let outcome = task?.record(&plan, usual, |options, sink| team.lead(options, sink, note));
    match (team.dismiss(), outcome) {
        (false, Err(error)) => world.abort(report_error(&error)),
        (_, outcome) => outcome,
    }
}

/// It takes a thread of its own, since the main one may wait for ever on a message that a dead rank had begun.
/// The other ranks linger too, since `mpirun` kills the rest as soon as one has ended.
fn explain_termination(rank: usize) -> Result<()> {
    let mut signals =
        Signals::new([SIGTERM]).map_err(|error| Error::Failure(format!("cannot listen for signals: {error}")))?;
    std::thread::spawn(move || {
        signals.forever().next();
        if rank == 0 {
            note(
                "error: the job was stopped, as it is when a rank dies or its time is up. The same command carries on from what is saved",
            );
        }
        std::thread::sleep(GRACE);
        signal_hook::low_level::exit(1)
    });
    Ok(())
}
