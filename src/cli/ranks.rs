//! `sgdem run` as one of several ranks. Only rank 0 prints.

use std::ops::ControlFlow;

use super::run::{Task, USUAL_CHECKPOINT_INTERVAL};
use super::{RunOptions, note, report_error};
use crate::backend::Device;
use crate::cluster::{Launch, Team, World};
use crate::error::Result;

pub(super) fn run(options: &RunOptions, launch: Launch) -> Result<()> {
    let (world, target) = (World::join(launch)?, &options.target);
    let open = |plan| {
        let threads = target.threads.or(Some(world.threads()));
        Ok((plan, pollster::block_on(Device::open_at(&world.seat(), &target.device, threads))?))
    };
    if world.rank() > 0 {
        let plan = Task::new(options).and_then(|task| {
            let library = target.source.folder.library();
            library.complete(&task.experiment, &mut |_| ControlFlow::Continue(()))?;
            task.plan(&library)
        });
        // Rank 0 has any error too, and gives the job its status.
        Team::form(&world, plan.and_then(open)).into_iter().for_each(Team::serve);
        return Ok(());
    }

    let task = Task::new(options);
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
