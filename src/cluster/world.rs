//! The only code that touches MPI.

use std::mem::ManuallyDrop;
use std::time::Duration;

use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, Scope};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Launch;
use crate::backend::{Group, Seat};
use crate::error::{Error, Result, require};

/// MPI counts in 32 bits, so a longer message goes in parts. A part that is not full is the last.
const PART_BYTES: usize = 1 << 30;

pub struct World {
    pub(super) launch: Launch,
    all: SimpleCommunicator,
    /// For each rank, its machine and the cores that it may use there.
    places: Vec<(String, String)>,
    /// Dropping it waits for all ranks.
    _universe: Universe,
}

impl World {
    pub fn join(launch: Launch) -> Result<Self> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts once");
        let mut world = Self { launch, all: universe.world(), places: Vec::new(), _universe: universe };
        require!(
            world.size() > 1,
            "{launch}, but its MPI library finds no others. Start it with that library's `mpirun`, or with `srun --mpi=pmix`. {}",
            launch.way_out()
        );
        if threading != Threading::Multiple {
            return Err(Error::Failure("sgdem needs an MPI library that has MPI_THREAD_MULTIPLE".into()));
        }
        // A rank that unwinds would wait for the others, and they for it.
        let report = std::panic::take_hook();
        let main = std::thread::current().id();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            if std::thread::current().id() == main {
                SimpleCommunicator::world().abort(1);
            }
        }));
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let cores = status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap_or_default();
        world.places = world.exchange(&(mpi::environment::processor_name().unwrap_or_default(), cores.into()));
        Ok(world)
    }

    pub fn rank(&self) -> usize {
        self.all.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.all.size() as usize
    }

    pub(super) fn machine(&self, rank: usize) -> &str {
        &self.places[rank].0
    }

    pub(super) fn name(&self, rank: usize) -> String {
        format!("rank {rank} (on {})", self.machine(rank))
    }

    pub fn seat(&self) -> Seat {
        Seat::new((0..self.rank()).filter(|rank| self.machine(*rank) == self.machine(self.rank())).count())
    }

    /// This rank's share of the cores that it may use.
    pub fn threads(&self) -> usize {
        let sharing = self.places.iter().filter(|place| **place == self.places[self.rank()]).count();
        (std::thread::available_parallelism().map_or(1, usize::from) / sharing).max(1)
    }

    /// Each rank's value, once all have given one.
    pub(super) fn exchange<T: Serialize + DeserializeOwned>(&self, own: &T) -> Vec<T> {
        rest_until(self.all.immediate_barrier());
        let (own, mut lengths) = (encode(own), vec![0; self.size()]);
        self.all.all_gather_into(&(own.len() as i32), &mut lengths[..]);
        let starts: Vec<i32> =
            lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
        let mut all = vec![0u8; lengths.iter().sum::<i32>() as usize];
        self.all.all_gather_varcount_into(&own[..], &mut PartitionMut::new(&mut all[..], lengths, starts));
        let values = serde_json::Deserializer::from_slice(&all).into_iter();
        values.collect::<Result<_, _>>().expect("all ranks run one program")
    }

    /// Returns once the message has been taken, so that none pile up.
    pub(super) fn send(&self, to: usize, message: &impl Serialize) {
        let bytes = encode(message);
        for part in bytes.chunks(PART_BYTES).chain(bytes.len().is_multiple_of(PART_BYTES).then_some(&[][..])) {
            mpi::request::scope(|scope| {
                rest_until(self.all.process_at_rank(to as i32).immediate_synchronous_send(scope, part))
            });
        }
    }

    /// A message that has come, with its sender.
    pub(super) fn receive<T: DeserializeOwned>(&self) -> Option<(usize, T)> {
        let (mut bytes, status) = self.all.any_process().immediate_matched_probe()?.matched_receive_vec::<u8>();
        let mut last = bytes.len();
        while last == PART_BYTES {
            let (part, _) = self.all.process_at_rank(status.source_rank()).receive_vec::<u8>();
            last = part.len();
            bytes.extend(part);
        }
        Some((status.source_rank() as usize, serde_json::from_slice(&bytes).expect("all ranks run one program")))
    }

    /// All ranks call this. Neighbours form a group, since they are most often on one machine.
    pub(super) fn group(&self, size: usize) -> Ranks {
        let colour = Color::with_value((self.rank() / size) as i32);
        Ranks(ManuallyDrop::new(self.all.split_by_color(colour).expect("each rank has a colour")))
    }

    /// Ends all ranks.
    pub fn abort(&self, status: u8) -> ! {
        self.all.abort(status.into())
    }
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("messages serialise")
}

/// MPI's own waits spin, which would take the core from a thread that trains.
fn rest_until<'a, D: ?Sized, S: Scope<'a>>(mut request: Request<'a, D, S>) {
    while let Err(pending) = request.test() {
        request = pending;
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Never freed, since that may wait for the others, which would keep a rank that has failed from saying so.
pub(super) struct Ranks(ManuallyDrop<SimpleCommunicator>);

// SAFETY: a communicator is a handle that any thread may use under MPI_THREAD_MULTIPLE, which `World::join` requires.
unsafe impl Send for Ranks {}
unsafe impl Sync for Ranks {}

impl Group for Ranks {
    fn index(&self) -> usize {
        self.0.rank() as usize
    }

    fn size(&self) -> usize {
        self.0.size() as usize
    }

    fn all_to_all(&self, own: &[f32], slices: &mut [f32]) {
        self.0.all_to_all_into(own, slices);
    }

    fn all_gather(&self, own: &[f32], all: &mut [f32]) {
        self.0.all_gather_into(own, all);
    }
}
