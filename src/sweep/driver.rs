//! Walks trees on a trainer: advances all its states together, evaluates where a curve or a run ends, and forks.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::events::{Detail, Event, Outcome};
use super::measure::{Measured, Measuring};
use super::plan::Plan;
use super::queue::{Branch, Job, Queue};
use super::resume::Origins;
use super::survey::Survey;
use super::tree::{Segment, Tree};
use super::{Checkpoint, Curve, Options, Surveyed};
use crate::backend::{Context, Course, Paired, Setup, Slot, State, Trainer};

use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Driver<'a> {
    pub plan: &'a Plan,
    pub queue: &'a Queue<'a>,
    pub origins: &'a Origins,
    pub options: Options<'a>,
}

impl Driver<'_> {
    /// Takes jobs until there are none left. Each thread calls this once.
    pub async fn drive<T: Trainer>(
        self,
        new_trainer: impl Fn(&Arc<Setup>) -> Result<T>,
        emit: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let (mut current, mut answered) = (None::<(usize, Paired<T>)>, 0);
        while let Some(job) = self.queue.take() {
            let setup = self.plan.families[job.branch.family].setup;
            let mut trainer = match current.take().filter(|(last, _)| *last == setup) {
                Some((_, trainer)) => trainer,
                None => Paired::new(new_trainer(&self.plan.setups[setup])?, &self.plan.setups[setup]),
            };
            let jobs = self.queue.fill(job, trainer.room());
            Wave::load(self, &mut trainer, emit, jobs).run(&mut answered).await?;
            self.queue.finish();
            current = Some((setup, trainer));
        }
        Ok(())
    }
}

/// A state on the trainer, somewhere along a segment.
#[derive(Clone, Copy)]
struct Live<'a> {
    slot: Slot,
    branch: Branch,
    tree: &'a Tree,
    segment: &'a Segment,
}

/// States that step together.
struct Wave<'a, T> {
    driver: Driver<'a>,
    setup: &'a Setup,
    trainer: &'a mut Paired<T>,
    emit: &'a mut dyn FnMut(Event),
    contexts: Vec<Arc<Context>>,
    live: Vec<Live<'a>>,
    free: Vec<usize>,
    step: u32,
}

impl<'a, T: Trainer> Wave<'a, T> {
    fn load(driver: Driver<'a>, trainer: &'a mut Paired<T>, emit: &'a mut dyn FnMut(Event), jobs: Vec<Job>) -> Self {
        let free = (jobs.len()..trainer.room().states).rev().collect();
        let setup = &driver.plan.setups[driver.plan.families[jobs[0].branch.family].setup];
        let mut wave = Self { driver, setup, trainer, emit, contexts: Vec::new(), live: Vec::new(), free, step: 0 };
        for (index, Job { mut branch, resume }) in jobs.into_iter().enumerate() {
            let family = &driver.plan.families[branch.family];
            let (context, state) = resume.unwrap_or_else(|| {
                let (context, state) = driver.plan.sow(family, branch.seed_index);
                if !driver.options.skips_surveys && !driver.options.follows() {
                    branch.surveyed =
                        Survey::new(setup, &context).at_start(&family.settings, branch.seed_index, &state.weights);
                }
                (Arc::new(context), Arc::new(state))
            });
            if !wave.contexts.last().is_some_and(|last| Arc::ptr_eq(last, &context)) {
                wave.contexts.push(context);
            }
            let slot = Slot { index, context: wave.contexts.len() - 1 };
            wave.trainer.load(slot, &state);
            wave.step = state.step;
            wave.live.push(Live { slot, branch, tree: &family.tree, segment: &family.tree.segments[branch.segment] });
        }
        wave.trainer.set_contexts(&wave.contexts);
        wave
    }

    /// `answered` is the last call for checkpoints that this thread has met.
    async fn run(mut self, answered: &mut u64) -> Result<()> {
        loop {
            if let Some(breathe) = self.driver.options.breathe {
                breathe().await;
            }
            if is_survey_step(self.step) {
                for index in 0..self.live.len() {
                    self.live[index].branch.surveyed = self.surveyed_now(self.live[index]).await?;
                }
            }
            self.finish_runs().await?;
            self.fork().await?;
            if self.live.len() > 1 && self.driver.queue.is_hungry() {
                self.share().await?;
            }
            if self.live.is_empty() || self.driver.queue.is_closed() {
                return Ok(());
            }
            self.checkpoint(answered).await?;
            self.advance().await?;
            self.record_curves().await?;
        }
    }

    async fn advance(&mut self) -> Result<()> {
        let (plan, from) = (self.driver.plan, self.step);
        let next_stop = |live: &Live| {
            let curves = live.segment.lengths.iter().filter_map(|length| next_curve_step(plan, *length, from));
            curves
                .chain(live.branch.surveyed.constants.map(|_| next_survey_step(from)))
                .fold(live.segment.end, u32::min)
        };
        let limit = self.live.iter().map(next_stop).min().expect("some state is live");
        let course = |live: &Live| Course {
            slot: live.slot,
            schedule: &plan.schedules[live.tree.points(live.segment)[0]],
            end: live.segment.end,
            leaves_velocity: live.tree.children(live.segment).iter().any(|child| child.needs_velocity),
        };
        let courses: Vec<Course> = self.live.iter().map(course).collect();
        let advanced = self.trainer.advance(&courses, from, limit, self.driver.options.group).await?;
        self.step = advanced.step;

        let (mut computed, mut dropped) = (0, 0);
        for (live, diverged_at) in std::mem::take(&mut self.live).into_iter().zip(advanced.diverged_at) {
            computed += u64::from(diverged_at.unwrap_or(self.step) - from);
            let Some(step) = diverged_at else {
                self.live.push(live);
                continue;
            };
            dropped += live.segment.steps_from(step);
            self.free.push(live.slot.index);
            let runs = self.runs(&live, live.tree.points(live.segment).iter());
            (self.emit)(Event::Finished { runs, outcome: Outcome::Diverged { step }, detail: None, weights: None });
        }
        (self.emit)(Event::Progress { computed, dropped });
        Ok(())
    }

    async fn record_curves(&mut self) -> Result<()> {
        let (plan, step) = (self.driver.plan, self.step);
        let is_due = |length: u32| next_curve_step(plan, length, step - 1) == Some(step);
        let due: Vec<Live> = self.live_where(|segment| segment.lengths.iter().any(|length| is_due(*length)));
        for (live, measures) in due.iter().zip(self.measure(&due, false).await?) {
            // Whether a run has diverged must not depend on its curve, so a wild point is only left out.
            let Some((measures, _)) = measures else { continue };
            let points = live.tree.points(live.segment).iter().filter(|point| is_due(plan.schedules[**point].steps));
            let runs = self.runs(live, points);
            (self.emit)(Event::Curve { runs, step, measures });
            if self.driver.options.trace_weights {
                let weights = self.trainer.peek(live.slot, step).await?.into_reported();
                (self.emit)(Event::Trace { step, weights });
            }
        }
        Ok(())
    }

    async fn finish_runs(&mut self) -> Result<()> {
        let step = self.step;
        let due = self.live_where(|segment| segment.lengths[0] == step);
        for (live, measures) in due.iter().zip(self.measure(&due, true).await?) {
            let mut weights = None;
            if self.driver.options.save_weights && measures.is_some() {
                weights =
                    Some(self.setup.model.to_safetensors(&self.trainer.peek(live.slot, step).await?.into_reported()));
            }
            let runs = self.runs(live, live.tree.ending(live.segment).iter());
            let (outcome, detail) = match measures {
                Some((measures, detail)) => {
                    // Longer runs on this branch must not inherit an estimate that they would not make alone.
                    let is_fresh = step == 0 || is_survey_step(step);
                    let surveyed = if is_fresh { live.branch.surveyed } else { self.surveyed_now(*live).await? };
                    (Outcome::Ok(measures), Some(Detail { surveyed, ..detail }.into()))
                }
                None => (Outcome::Diverged { step }, None),
            };
            (self.emit)(Event::Finished { runs, outcome, detail, weights });
        }
        Ok(())
    }

    /// Replaces each state at the end of its segment by those of the segments after it.
    async fn fork(&mut self) -> Result<()> {
        let step = self.step;
        let (mut ended, going_on): (Vec<Live>, _) = self.live.iter().partition(|live| live.segment.end == step);
        self.live = going_on;
        // Leaves go first, to free their slots for the others.
        ended.sort_by_key(|live| live.segment.children.len());
        for parent in ended {
            let child = |segment: usize| Live {
                branch: Branch { segment, ..parent.branch },
                segment: &parent.tree.segments[segment],
                ..parent
            };
            let mut children: Vec<Live> = parent.segment.children.clone().map(child).collect();
            let Driver { plan, origins, .. } = self.driver;
            for other in children.extract_if(.., |child| !origins.has_runs(plan, &child.branch)) {
                (self.emit)(Event::Progress { computed: 0, dropped: other.segment.steps_from(step) });
            }
            if children.is_empty() {
                self.free.push(parent.slot.index);
            }
            // The smallest subtrees stay, which keeps few states waiting. But only a large one forks work for other threads.
            children.sort_by_key(|child| child.segment.steps_from(step));
            if children.len() > 1 + self.free.len() && self.driver.queue.is_short() {
                children.reverse();
            }
            let waiting = children.split_off(children.len().min(1 + self.free.len()));
            self.spill(&waiting).await?;
            for child in children.iter_mut().skip(1) {
                child.slot.index = self.free.pop().expect("the others were spilled");
                self.trainer.fork(parent.slot, child.slot);
            }
            self.live.append(&mut children);
        }
        Ok(())
    }

    /// Gives about half of the work to a thread that has none.
    async fn share(&mut self) -> Result<()> {
        let step = self.step;
        self.live.sort_by_key(|live| std::cmp::Reverse(live.segment.steps_from(step)));
        let (mut kept, mut given) = (0, 0);
        for live in std::mem::take(&mut self.live) {
            if kept <= given {
                kept += live.segment.steps_from(step);
                self.live.push(live);
            } else {
                given += live.segment.steps_from(step);
                self.spill(&[live]).await?;
                self.free.push(live.slot.index);
            }
        }
        Ok(())
    }

    /// Puts branches that start from one slot in the queue.
    async fn spill(&mut self, branches: &[Live<'a>]) -> Result<()> {
        let Some(first) = branches.first() else { return Ok(()) };
        let resume = Some((self.contexts[first.slot.context].clone(), self.read(branches).await?));
        self.driver
            .queue
            .give(branches.iter().rev().map(|live| Job { branch: live.branch, resume: resume.clone() }).collect());
        Ok(())
    }

    /// The state of some branches that start from one slot.
    async fn read(&mut self, branches: &[Live<'a>]) -> Result<Arc<State>> {
        let (plan, next) = (self.driver.plan, self.step + 1);
        let has_momentum = |live: &Live| plan.schedules[live.tree.points(live.segment)[0]].at(next).momentum != 0.0;
        Ok(Arc::new(self.trainer.read(branches[0].slot, self.step, branches.iter().any(has_momentum)).await?))
    }

    /// If it is time, reports the states of this wave and those that wait.
    async fn checkpoint(&mut self, answered: &mut u64) -> Result<()> {
        let Driver { plan, queue, origins, options } = self.driver;
        let called = options.checkpoint_every.and_then(|every| queue.call_for_checkpoints(every, answered));
        let Some(waiting) = called.filter(|_| !options.follows()) else { return Ok(()) };
        let mut states: Vec<_> = waiting.into_iter().filter_map(|job| Some((job.branch, job.resume?.1))).collect();
        for live in self.live.clone().into_iter().take(if self.step > 0 { usize::MAX } else { 0 }) {
            states.push((live.branch, self.read(&[live]).await?));
        }
        let checkpoint = |same: &[(Branch, Arc<State>)]| {
            let runs = same.iter().flat_map(|(branch, _)| origins.all_runs(plan, branch));
            let runs = runs.map(|run| (run, Curve::default())).collect();
            Checkpoint { runs, state: same[0].1.clone(), surveyed: same[0].0.surveyed }
        };
        (self.emit)(Event::Checkpoints(states.chunk_by(|a, b| Arc::ptr_eq(&a.1, &b.1)).map(checkpoint).collect()));
        Ok(())
    }

    async fn measure(&mut self, states: &[Live<'a>], whole: bool) -> Result<Vec<Option<Measured>>> {
        if self.driver.options.follows() {
            return Ok(vec![None; states.len()]);
        }
        let slots: Vec<Slot> = states.iter().map(|live| live.slot).collect();
        let (Driver { queue, options, .. }, emit) = (self.driver, &mut *self.emit);
        // No event gets out once the queue is closed, and it is by an event that the sink closes it.
        let between = async || {
            emit(Event::Progress { computed: 0, dropped: 0 });
            if let Some(breathe) = options.breathe {
                breathe().await;
            }
            if queue.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        Measuring { trainer: self.trainer, setup: self.setup, contexts: &self.contexts, step: self.step, between }
            .run(&slots, whole)
            .await
    }

    /// What a state's survey has found, with its constants raised to those where the state is now.
    async fn surveyed_now(&mut self, live: Live<'a>) -> Result<Surveyed> {
        let mut surveyed = live.branch.surveyed;
        if let Some(seen) = &mut surveyed.constants {
            let weights = self.trainer.peek(live.slot, self.step).await?.weights;
            *seen = seen.max(Survey::new(self.setup, &self.contexts[live.slot.context]).estimate(&weights));
        }
        Ok(surveyed)
    }

    fn live_where(&self, wanted: impl Fn(&Segment) -> bool) -> Vec<Live<'a>> {
        self.live.iter().filter(|live| wanted(live.segment)).copied().collect()
    }

    fn runs(&self, live: &Live, points: impl Iterator<Item = &'a usize>) -> Vec<usize> {
        self.driver.origins.runs(self.driver.plan, &live.branch, points).collect()
    }
}

/// The first step after `step` at which a run of `length` steps records its curve: they lie at k·length/points, rounded.
fn next_curve_step(plan: &Plan, length: u32, step: u32) -> Option<u32> {
    let (points, length) = (u64::from(plan.curve_points.min(length)), u64::from(length));
    if points == 0 || u64::from(step) >= length {
        return None;
    }
    let k = ((2 * u64::from(step) + 1) * points).div_ceil(2 * length);
    Some(((2 * k * length + points) / (2 * points)) as u32)
}

fn is_survey_step(step: u32) -> bool {
    step > 0 && next_survey_step(step - 1) == step
}

/// Constants are estimated at the start, at the end, and at the powers of 4 from 16, whatever a run's company.
fn next_survey_step(step: u32) -> u32 {
    4u32.pow(step.max(4).ilog(4) + 1)
}
