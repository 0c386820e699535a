//! The plan of a sweep, and the driver that turns it into events.

mod deal;
mod describe;
mod driver;
mod events;
mod hand;
mod known;
mod measure;
mod need;
mod outline;
mod plan;
mod queue;
mod resume;
mod shard;
mod survey;
mod test_groups;
mod tree;
mod underway;

use std::ops::ControlFlow;
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use web_time::Instant;

use self::driver::Driver;
pub use self::events::{Curve, Detail, Event, Fit, Measures, Outcome};
pub use self::hand::Hand;
pub use self::known::Known;
pub use self::outline::{Column, Facts, Linear, Outline, Point};
pub use self::plan::Plan;
use self::queue::Queue;
use self::resume::Origins;
pub use self::shard::Shard;
pub use self::survey::Surveyed;
pub use self::test_groups::TestGroup;
pub use self::underway::{Checkpoint, Underway};
use crate::backend::cpu::Cpu;
use crate::backend::{Device, Group, Setup};
use crate::error::{Error, Result};

/// Called between pieces of work, on every thread. Training waits for what it returns, which is how it pauses.
pub type Breathe<'a> = &'a (dyn Fn() -> Pin<Box<dyn Future<Output = ()>>> + Sync);

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub save_weights: bool,
    /// Asks for [`Event::Trace`].
    pub trace_weights: bool,
    /// Leaves the theory's constants and minima out of each [`Detail`].
    pub skips_surveys: bool,
    /// Runs that the caller has. They are not trained, and no event tells of them.
    pub known: Option<&'a Known>,
    /// More such runs, marked by their numbers.
    pub finished: &'a [bool],
    /// Where runs were left. They go on from there, after events that repeat their curves so far.
    pub underway: Option<&'a Underway>,
    /// Asks for [`Event::Checkpoints`].
    pub checkpoint_every: Option<Duration>,
    pub breathe: Option<Breathe<'a>>,
    /// On the CPU, trains only this part. [`Event::Started`] still tells of the whole.
    pub hand: Option<Hand>,
    /// Trains with these, on one thread. Only the first of them measures, and tells its sink of more than the start.
    pub group: Option<&'a dyn Group>,
}

impl Options<'_> {
    fn follows(&self) -> bool {
        self.group.is_some_and(|group| group.index() > 0)
    }
}

impl Plan {
    /// How many times as seldom as usual its checkpoints should come. A thread then writes about a megabyte a second, and
    /// a GPU, which has many runs under way, about ten.
    pub fn checkpoint_stretch(&self, device: &Device) -> u32 {
        let stretch = |setup: &Arc<Setup>| {
            let (state, on_gpu) = (8 * setup.model.values(), device.gpu.as_ref().and_then(|gpu| gpu.room(setup).ok()));
            (state * setup.copies() / 10_000_000).max(state * on_gpu.map_or(0, |room| room.states) / 100_000_000)
        };
        self.setups.iter().map(stretch).fold(1, usize::max) as u32
    }

    /// What a GPU has room for, of each setup. The members of a group must agree, or their waves would differ.
    #[cfg(feature = "mpi")]
    pub(crate) fn rooms(&self, device: &Device) -> Vec<Option<crate::backend::Room>> {
        self.setups.iter().map(|setup| device.gpu.as_ref()?.room(setup).ok()).collect()
    }

    /// Trains every run, and tells `sink` as it goes. The sweep stops soon after `sink` breaks.
    pub async fn run(
        &self,
        device: &Device,
        save_weights: bool,
        sink: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        self.run_with(device, Options { save_weights, ..Options::default() }, sink).await
    }

    pub async fn run_with(
        &self,
        device: &Device,
        options: Options<'_>,
        mut sink: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        let started = Instant::now();
        let mut notes: Vec<String> = device.note.iter().cloned().collect();
        let mut gpu = device.gpu.as_ref();
        if let Some(Err(error)) = gpu.map(|gpu| self.setups.iter().try_for_each(|setup| gpu.room(setup).map(drop))) {
            if !device.is_auto {
                return Err(Error::Input(format!("{error}; choose the device `cpu`")));
            }
            notes.push(format!("Training on the CPU, because {error}."));
            gpu = None;
        }

        let asked = if options.group.is_some() { 1 } else { device.cpu.threads };
        let mut cpu = device.cpu;
        cpu.threads = asked;
        self.check_memory(gpu.is_none().then_some(1))?;
        while gpu.is_none() && self.check_memory(Some(cpu.threads)).is_err() {
            cpu.threads -= 1;
        }
        if cpu.threads < asked {
            notes.push(format!("There is memory for only {} of the {asked} threads.", cpu.threads));
        }
        let info = gpu.map_or_else(|| cpu.info(), |gpu| gpu.info.clone());
        let is_known = |run: usize| {
            let (point, seed) = self.outline.locate(run);
            options.finished.get(run) == Some(&true) || options.known.is_some_and(|known| known.has(&info, point, seed))
        };
        let rest = (0..self.outline.runs()).any(is_known).then(|| self.without(is_known));
        let plan = rest.as_ref().unwrap_or(self);
        let mut outline = Box::new(plan.outline.clone());
        outline.facts.notes.append(&mut notes);

        let underway =
            options.underway.filter(|underway| underway.runs() > 0 && underway.is_for(&outline.grid_hash(), &info.id));
        let origins = Origins::new(underway);
        let mut jobs = origins.jobs(plan, underway);
        if underway.is_some() {
            let left = jobs.iter().map(|job| plan.steps_left(job));
            let whole = std::mem::replace(&mut outline.steps_planned, left.sum());
            outline.facts.work *= (outline.steps_planned as f64 / whole.max(1) as f64).min(1.0);
        }
        let dealt = options.hand.filter(|_| gpu.is_none()).map(|hand| plan.dealt(hand, &outline));
        dealt.iter().for_each(|own| jobs = origins.jobs(own, underway));
        let plan = dealt.as_ref().unwrap_or(plan);

        let curves = underway.map(|underway| origins.curves(plan, &jobs, underway));
        let queue = Queue::new(plan, jobs, if gpu.is_some() { 1 } else { cpu.threads });
        let mut emit = |event| {
            let is_told = !options.follows() || matches!(event, Event::Started { .. });
            if is_told && !queue.is_closed() && sink(event).is_break() {
                queue.close();
            }
        };
        emit(Event::Started { outline, device: info });
        curves.into_iter().flatten().for_each(&mut emit);
        let driver = Driver { plan, queue: &queue, origins: &origins, options };
        match gpu {
            Some(gpu) => driver.drive(|setup| gpu.trainer(setup), &mut emit).await?,
            None if cpu.threads == 1 => driver.drive(|setup| Ok(cpu.trainer(setup)), &mut emit).await?,
            None => drive_threads(driver, cpu, &mut emit)?,
        }
        emit(Event::Done { seconds: started.elapsed().as_secs_f64() });
        Ok(())
    }
}

fn drive_threads(driver: Driver, cpu: Cpu, emit: &mut dyn FnMut(Event)) -> Result<()> {
    /// Keeps the other threads from waiting for one that has panicked.
    struct CloseOnPanic<'a>(&'a Queue<'a>);
    impl Drop for CloseOnPanic<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                self.0.close();
            }
        }
    }

    std::thread::scope(|scope| {
        // Events can hold weights, so few may wait.
        let (sender, receiver) = mpsc::sync_channel(if driver.options.save_weights { 4 } else { 4096 });
        let mut threads = Vec::new();
        for _ in 0..cpu.threads.min(driver.plan.outline.runs()) {
            let sender = sender.clone();
            let work = move || {
                let _guard = CloseOnPanic(driver.queue);
                let mut send = |event| drop(sender.send(event));
                let driven = pollster::block_on(driver.drive(|setup| Ok(cpu.trainer(setup)), &mut send));
                driven.inspect_err(|_| driver.queue.close())
            };
            threads.push(std::thread::Builder::new().spawn_scoped(scope, work).map_err(|error| {
                driver.queue.close();
                Error::Failure(format!("cannot start {} threads: {error}", cpu.threads))
            })?);
        }
        drop(sender);
        receiver.into_iter().for_each(emit);
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
