//! Ranks that have found that they agree on what to train, and on how to group for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::worker::{Order, REST, Worker};
use super::world::{Ranks, World};
use crate::backend::{Device, DeviceInfo, DeviceKind, Room};
use crate::error::{Error, Result, bad_input, counted, require};
use crate::sweep::{Plan, Shard};

/// What a rank has read and opened.
#[derive(Serialize, Deserialize)]
struct Readiness {
    version: String,
    data_hash: String,
    experiment_hash: String,
    shard: Option<Shard>,
    device: DeviceInfo,
    /// Why it has no GPU, though its machine does.
    note: Option<String>,
    gpu_address: Option<String>,
    /// How many runs of each setup its GPU takes at once.
    rooms: Vec<Option<Room>>,
}

pub struct Team<'a> {
    pub(super) world: &'a World,
    pub plan: Arc<Plan>,
    /// How many ranks train each run together.
    pub(super) group_size: usize,
    /// How many times as seldom as usual checkpoints should come.
    pub checkpoint_stretch: u32,
    /// What the user should know of how the ranks are used.
    pub remarks: Vec<String>,
    /// Until it begins to train.
    kit: Option<(Device, Ranks)>,
    /// Whether all ranks have ended their training.
    pub(super) is_done: bool,
}

impl<'a> Team<'a> {
    /// All ranks call this, also those that failed to get ready, and all get the same error.
    pub fn form(world: &'a World, ready: Result<(Plan, Device)>) -> Result<Self> {
        let own = ready.as_ref().map_err(Clone::clone).map(|(plan, device)| Readiness {
            version: env!("CARGO_PKG_VERSION").into(),
            data_hash: plan.outline.facts.data_hash.clone(),
            experiment_hash: plan.outline.facts.experiment_hash.clone(),
            shard: plan.outline.facts.shard,
            device: device.info(),
            note: device.note.clone(),
            gpu_address: device.address(),
            rooms: plan.rooms(device),
        });
        let all = all_ready(world, world.exchange(&own))?;
        let (plan, device) = ready?;
        let group_size = plan.replicas().fold(world.size(), greatest_common_divisor);
        (1..world.size()).try_for_each(|rank| require_agreement(world, &all, rank, group_size))?;

        let mut remarks = Vec::new();
        if let Some(replicas) = plan.replicas().max().filter(|replicas| group_size < world.size().min(*replicas)) {
            remarks.push(format!(
                "Each run has {} for its {replicas} replicas. A group's size must divide the {} ranks and every `train.replicas`.",
                counted(group_size, "rank"),
                world.size()
            ));
        }
        let gpus =
            all.iter().enumerate().filter_map(|(rank, own)| Some((world.machine(rank), own.gpu_address.as_ref()?)));
        if let gpus @ 1.. = gpus.collect::<BTreeSet<_>>().len()
            && gpus < world.size()
        {
            remarks.push(format!("The {} ranks share {}.", world.size(), counted(gpus, "GPU")));
        }
        // Rank 0 writes the states of all groups.
        let checkpoint_stretch = plan.checkpoint_stretch(&device) * (world.size() / group_size).div_ceil(4) as u32;
        let kit = Some((device, world.group(group_size)));
        Ok(Self { world, plan: plan.into(), group_size, checkpoint_stretch, remarks, kit, is_done: false })
    }

    pub(super) fn start(&mut self, order: Order) -> Worker {
        let (device, group) = self.kit.take().expect("a team trains once");
        Worker::start(self.plan.clone(), device, group, order)
    }

    /// All that a rank does other than rank 0, which reports any failure and then ends the job.
    pub fn serve(mut self) {
        // Waiting here, and not in MPI's own ending, leaves rank 0 free to abort.
        while let Some(order) = self.next_order() {
            let mut worker = self.start(order);
            while worker.letter().inspect(|letter| self.world.send(0, letter)).is_none_or(|letter| letter.end.is_none())
            {
                std::thread::sleep(REST);
            }
        }
    }

    /// `None` dismisses.
    fn next_order(&self) -> Option<Order> {
        loop {
            match self.world.receive() {
                Some((_, order)) => return order,
                None => std::thread::sleep(REST),
            }
        }
    }

    /// Rank 0 calls this last. Returns false if some ranks are still training, and so cannot be dismissed.
    pub fn dismiss(self) -> bool {
        let are_idle = self.kit.is_some() || self.is_done;
        (1..self.world.size()).filter(|_| are_idle).for_each(|rank| self.world.send(rank, &None::<Order>));
        are_idle
    }
}

/// A fault that all ranks have is told as one process would tell it.
fn all_ready(world: &World, all: Vec<Result<Readiness>>) -> Result<Vec<Readiness>> {
    let failed: Vec<(usize, &Error)> =
        all.iter().enumerate().filter_map(|(rank, own)| Some((rank, own.as_ref().err()?))).collect();
    match failed[..] {
        [] => all.into_iter().collect(),
        [(_, error), ..] if failed.iter().filter(|(_, own)| *own == error).count() == all.len() => Err(error.clone()),
        [(rank, error)] => Err(error.clone().at(world.name(rank))),
        [(rank, error), ..] => {
            Err(error.clone().at(format!("{} ranks failed, first {}", failed.len(), world.name(rank))))
        }
    }
}

fn require_agreement(world: &World, all: &[Readiness], rank: usize, group_size: usize) -> Result<()> {
    let (own, first, names) = (&all[rank], &all[0], format!("{} and {}", world.name(0), world.name(rank)));
    require!(own.version == first.version, "{names} run sgdem {} and {}", first.version, own.version);
    require!(
        own.data_hash == first.data_hash,
        "{names} have read different data, or only one streams it (see `data.stream`)"
    );
    require!(own.experiment_hash == first.experiment_hash, "{names} have read different experiments");
    require!(
        own.shard == first.shard,
        "{names} have different shards, and the ranks of a job train one together. {}",
        world.launch.way_out()
    );
    if own.device.kind != first.device.kind {
        let without_gpu = if own.device.kind == DeviceKind::Cpu { own } else { first };
        let why = without_gpu.note.as_deref().unwrap_or("Give all of them one `--device`, on nodes that have it");
        let devices = format!("the {} and the {}", first.device, own.device);
        return Err(Error::Failure(format!("{names} have {devices}, and all would wait for the slower. {why}")));
    }
    let leader = rank - rank % group_size;
    match [leader, rank].map(|rank| DeviceInfo::make(&all[rank].device.name)) {
        [one, other] if one != other => Err(bad_input!(
            "{} and {} would share runs on {one} and {other}, whose weights would drift apart; ask for nodes of one kind",
            world.name(leader),
            world.name(rank)
        )),
        _ if all[leader].rooms != own.rooms => Err(bad_input!(
            "{} and {} would share runs, but their GPUs' drivers allow buffers of different sizes; ask for nodes of one kind",
            world.name(leader),
            world.name(rank)
        )),
        _ => Ok(()),
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
