//! The work that is waiting: trees not yet begun, and subtrees that a trainer gave up or had no room for.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use web_time::Instant;

use super::Surveyed;
use super::plan::Plan;
use crate::backend::{Context, Room, State};

/// A segment of one seed's tree, and all the segments after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub family: usize,
    pub seed_index: usize,
    pub segment: usize,
    /// Which of its runs it trains. See [`super::resume::Origins`].
    pub origin: usize,
    /// What has been found on the way to it.
    pub surveyed: Surveyed,
}

#[derive(Clone)]
pub(super) struct Job {
    pub branch: Branch,
    /// None at the root of a tree.
    pub resume: Option<(Arc<Context>, Arc<State>)>,
}

impl Job {
    pub fn step(&self) -> u32 {
        self.resume.as_ref().map_or(0, |(_, state)| state.step)
    }
}

impl Plan {
    pub(super) fn steps_left(&self, job: &Job) -> u64 {
        self.families[job.branch.family].tree.segments[job.branch.segment].steps_from(job.step())
    }
}

struct Waiting {
    /// Taken from the end, so that trees are finished before others begin and few states wait at once.
    jobs: Vec<Job>,
    busy: usize,
    hungry: usize,
    closed: bool,
    /// When checkpoints were last called for, and how often they have been.
    called: (Instant, u64),
}

pub(super) struct Queue<'a> {
    plan: &'a Plan,
    threads: usize,
    waiting: Mutex<Waiting>,
    changed: Condvar,
}

impl<'a> Queue<'a> {
    pub fn new(plan: &'a Plan, mut jobs: Vec<Job>, threads: usize) -> Self {
        jobs.reverse();
        let waiting = Waiting { jobs, busy: 0, hungry: 0, closed: false, called: (Instant::now(), 0) };
        Self { plan, threads, waiting: Mutex::new(waiting), changed: Condvar::new() }
    }

    /// Whether checkpoints have been called for since a thread last `answered`. The first to ask gets the states that wait.
    pub fn call_for_checkpoints(&self, every: Duration, answered: &mut u64) -> Option<Vec<Job>> {
        let (mut waiting, mut begun) = (self.lock(), Vec::new());
        if waiting.called.0.elapsed() >= every {
            waiting.called = (Instant::now(), waiting.called.1 + 1);
            begun.extend(waiting.jobs.iter().filter(|job| job.step() > 0).cloned());
        }
        (std::mem::replace(answered, waiting.called.1) != waiting.called.1).then_some(begun)
    }

    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The next job, once there is one, or `None` when no more can come. Call [`Self::finish`] after it.
    pub fn take(&self) -> Option<Job> {
        let mut waiting = self.lock();
        while waiting.jobs.is_empty() && waiting.busy > 0 && !waiting.closed {
            waiting.hungry += 1;
            waiting = self.changed.wait(waiting).unwrap_or_else(|poisoned| poisoned.into_inner());
            waiting.hungry -= 1;
        }
        // With few left, the largest goes first, so that the threads end together.
        if waiting.jobs.len() <= self.threads {
            waiting.jobs.sort_by_key(|job| self.plan.steps_left(job));
        }
        let job = waiting.jobs.pop().filter(|_| !waiting.closed)?;
        waiting.busy += 1;
        Some(job)
    }

    /// Adds to `first` the jobs that can step with it, for as long as all their forks are sure to find room.
    pub fn fill(&self, first: Job, room: Room) -> Vec<Job> {
        let family = |job: &Job| &self.plan.families[job.branch.family];
        let leaves = |job: &Job| family(job).tree.segments[job.branch.segment].leaves;
        let tree = |job: &Job| (job.branch.family, job.branch.seed_index);
        let (mut states, mut contexts, mut wave) = (leaves(&first), 1, vec![first]);
        let mut waiting = self.lock();
        while let (Some(next), Some(last)) = (waiting.jobs.last(), wave.last()) {
            states += leaves(next);
            contexts += usize::from(tree(next) != tree(last));
            let in_step = family(next).setup == family(last).setup && next.step() == last.step();
            if !in_step || states > room.states || contexts > room.contexts {
                break;
            }
            wave.extend(waiting.jobs.pop());
        }
        wave
    }

    pub fn finish(&self) {
        self.lock().busy -= 1;
        self.changed.notify_all();
    }

    pub fn give(&self, jobs: Vec<Job>) {
        self.lock().jobs.extend(jobs);
        self.changed.notify_all();
    }

    /// Whether other threads could soon run out of jobs.
    pub fn is_short(&self) -> bool {
        self.threads > 1 && self.lock().jobs.len() < self.threads
    }

    /// Whether a thread has nothing to do.
    pub fn is_hungry(&self) -> bool {
        let waiting = self.lock();
        waiting.hungry > 0 && waiting.jobs.is_empty()
    }

    /// Ends the sweep early.
    pub fn close(&self) {
        self.lock().closed = true;
        self.changed.notify_all();
    }

    pub fn is_closed(&self) -> bool {
        self.lock().closed
    }
}
