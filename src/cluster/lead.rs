//! Rank 0: deals the runs, trains its own, and makes the events of all ranks into those of one sweep.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::Team;
use super::worker::{Letter, Order, REST};
use crate::backend::DeviceInfo;
use crate::error::{Error, Result};
use crate::results::Sink;
use crate::sweep::{Event, Options, Outline};

/// After a failure, how long the runs that other ranks have finished may take to arrive.
pub const GRACE: Duration = Duration::from_millis(200);
impl Team<'_> {
    /// Trains on all ranks, as [`crate::sweep::Plan::run_with`] does on one. `remark` takes a note for the user.
    pub fn lead(&mut self, options: Options, sink: Sink, remark: fn(String)) -> Result<()> {
        let (started, world) = (Instant::now(), self.world);
        remark("If the job is stopped, the same command carries on, with any number of ranks.".into());
        let own = self.give_orders(options, remark);
        let (mut worker, mut joined) = (self.start(own), Joined::new(world.size(), self.group_size));
        let (mut training, mut failure) = (world.size(), None::<(Error, Instant)>);
        while training > 0 && failure.as_ref().is_none_or(|(_, since)| since.elapsed() < GRACE) {
            let other = world.receive();
            if other.is_none() {
                std::thread::sleep(REST);
            }
            for (rank, Letter { events, end }) in worker.letter().map(|own| (0, own)).into_iter().chain(other) {
                if events.into_iter().try_for_each(|event| joined.add(rank, event, sink)).is_break() {
                    return Ok(());
                }
                training -= usize::from(end.is_some());
                if let Some(Err(error)) = end {
                    failure.get_or_insert((error.at(world.name(rank)), Instant::now()));
                }
            }
        }
        self.is_done = training == 0;
        failure.map_or(Ok(()), |(error, _)| Err(error))?;
        _ = sink(Event::Done { seconds: started.elapsed().as_secs_f64() });
        Ok(())
    }

    /// Returns its own.
    fn give_orders(&self, options: Options, remark: fn(String)) -> Order {
        let Options { save_weights, checkpoint_every, finished, underway, .. } = options;
        let hands = self.plan.deal(self.world.size() / self.group_size, finished, underway);
        let idle = self.group_size * hands.iter().filter(|runs| runs.is_empty()).count();
        if idle > 0 {
            remark(format!("There are no runs for {idle} of the {} ranks.", self.world.size()));
        }
        let order = |rank: usize| {
            let (runs, mut underway) = (hands[rank / self.group_size].clone(), underway.cloned());
            let is_others = self.plan.all_but(&runs);
            underway.iter_mut().for_each(|underway| underway.forget(|run| is_others[run]));
            Order { runs, underway, save_weights, checkpoint_every }
        };
        (1..self.world.size()).for_each(|rank| self.world.send(rank, &Some(order(rank))));
        order(0)
    }
}

/// Holds all events back until every rank has started, since the first must tell of all their steps.
struct Joined {
    ranks: usize,
    group_size: usize,
    started: usize,
    first: Option<(Box<Outline>, DeviceInfo)>,
    steps_planned: u64,
    makes: BTreeSet<String>,
    early: Vec<Event>,
}

impl Joined {
    fn new(ranks: usize, group_size: usize) -> Self {
        let (started, first, steps_planned, makes, early) = Default::default();
        Self { ranks, group_size, started, first, steps_planned, makes, early }
    }

    fn add(&mut self, rank: usize, event: Event, sink: Sink) -> ControlFlow<()> {
        match event {
            Event::Started { outline, device } => {
                self.started += 1;
                self.steps_planned += if rank.is_multiple_of(self.group_size) { outline.steps_planned } else { 0 };
                self.makes.insert(DeviceInfo::make(&device.name).into());
                if rank == 0 {
                    self.first = Some((outline, device));
                }
                if self.started == self.ranks {
                    sink(self.start())?;
                    return self.early.drain(..).try_for_each(sink);
                }
            }
            Event::Done { .. } => {}
            event if self.started < self.ranks => self.early.push(event),
            event => return sink(event),
        }
        ControlFlow::Continue(())
    }

    fn start(&mut self) -> Event {
        let (mut outline, mut device) = self.first.take().expect("rank 0 has started");
        outline.steps_planned = self.steps_planned;
        if self.makes.len() > 1 {
            device.name = self.makes.iter().cloned().collect::<Vec<_>>().join(" and ");
            outline.facts.notes.push(format!("The ranks have {}. Another device rounds differently.", device.name));
        }
        device.name += &format!(", on {} ranks", self.ranks);
        if self.group_size > 1 {
            device.name += &format!(" in groups of {}", self.group_size);
        }
        Event::Started { outline, device }
    }
}
