//! Trains one rank's runs on a thread of its own, so that the main thread is free for messages.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::world::Ranks;
use crate::backend::{Device, Group};
use crate::error::Error;
use crate::sweep::{Event, Options, Plan, Underway};

/// How long the main thread rests between two looks for news.
pub const REST: Duration = Duration::from_millis(10);
/// Training waits while more weights than this are yet to be sent.
const MOST_WAITING_BYTES: usize = 64 << 20;

/// What rank 0 asks of a rank.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub runs: Vec<usize>,
    pub underway: Option<Underway>,
    pub save_weights: bool,
    pub checkpoint_every: Option<Duration>,
}

/// What a rank has done since its last letter.
#[derive(Serialize, Deserialize)]
pub struct Letter {
    pub events: Vec<Event>,
    /// Set in its last.
    pub end: Option<Result<(), Error>>,
}

#[derive(Default)]
struct Outbox {
    events: Vec<Event>,
    bytes: usize,
}

pub struct Worker {
    outbox: Arc<Mutex<Outbox>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Worker {
    pub fn start(plan: Arc<Plan>, device: Device, group: Ranks, order: Order) -> Self {
        let outbox = Arc::new(Mutex::new(Outbox::default()));
        let shared = outbox.clone();
        let train = move || {
            let options = Options {
                save_weights: order.save_weights,
                finished: &plan.all_but(&order.runs),
                underway: order.underway.as_ref(),
                checkpoint_every: order.checkpoint_every,
                group: (group.size() > 1).then_some(&group),
                ..Options::default()
            };
            pollster::block_on(plan.run_with(&device, options, |event| {
                post(&shared, event);
                ControlFlow::Continue(())
            }))
        };
        Self { outbox, thread: Some(std::thread::spawn(train)) }
    }

    /// `None` if there is nothing to tell.
    pub fn letter(&mut self) -> Option<Letter> {
        let panicked = |_| Err(Error::Failure("its training failed through a bug in sgdem".into()));
        let end =
            self.thread.take_if(|thread| thread.is_finished()).map(|thread| thread.join().unwrap_or_else(panicked));
        let Outbox { events, .. } = std::mem::take(&mut *self.outbox.lock().expect("nothing panics under the lock"));
        (!events.is_empty() || end.is_some()).then_some(Letter { events, end })
    }
}

fn post(outbox: &Mutex<Outbox>, event: Event) {
    let lock = || outbox.lock().expect("nothing panics under the lock");
    let bytes = match &event {
        Event::Finished { weights: Some(weights), .. } => weights.len(),
        Event::Checkpoints(checkpoints) => checkpoints.iter().map(|checkpoint| checkpoint.bytes()).sum(),
        _ => 0,
    };
    while bytes > 0 && lock().bytes > MOST_WAITING_BYTES {
        std::thread::sleep(REST);
    }
    let mut outbox = lock();
    outbox.bytes += bytes;
    match (outbox.events.last_mut(), event) {
        (Some(Event::Progress { computed, dropped }), Event::Progress { computed: more, dropped: lost }) => {
            (*computed, *dropped) = (*computed + more, *dropped + lost);
        }
        (_, event) => outbox.events.push(event),
    }
}
