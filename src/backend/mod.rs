//! The devices that train, and the coarse interface that lets each fuse its work in its own way.

pub(crate) mod cpu;
mod device;
pub(crate) mod gpu;
pub(crate) mod packed;
mod peak;
mod replicas;
mod seat;
#[cfg(test)]
mod tests;
mod twins;

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::device::{Device, DeviceChoice, DeviceInfo, DeviceKind};
pub use self::gpu::{GpuCounts, KernelTime, shader_sources};
pub use self::peak::Peak;
pub use self::replicas::Group;
use self::replicas::{Exchange, Share};
pub use self::seat::Seat;
pub(crate) use self::twins::Paired;
use crate::data::{Dataset, Rows, Set, Split};
use crate::error::Result;
use crate::experiment::{Rates, Schedule};
use crate::model::Model;

/// What runs must have in common to be trained side by side.
#[derive(Debug)]
pub(crate) struct Setup {
    pub data: Arc<Dataset>,
    pub model: Model,
    pub batch_size: usize,
    pub replicas: usize,
    pub augments: bool,
    pub projected: bool,
    pub averaged: bool,
    pub measures_gradient: bool,
    pub has_twins: bool,
    /// The most runs and trees that could be under way at once.
    pub most_runs: usize,
    pub most_trees: usize,
    /// A bound on the entries of any one [`Split`].
    pub split_entries: usize,
}

impl Setup {
    /// The states and the contexts that one run takes.
    pub fn copies(&self) -> usize {
        1 + usize::from(self.has_twins)
    }

    /// The examples that pass through the model together.
    pub fn share_size(&self) -> usize {
        self.batch_size / self.replicas
    }

    /// What reading one example costs, counted in multiplications.
    pub fn decoding_work(&self) -> u64 {
        self.data.features as u64 * if self.data.is_streamed() { 300 } else { 10 * u64::from(self.augments) }
    }

    /// Those of a run's step: three products for each layer, but for the first, which passes nothing back.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn operations(&self) -> u64 {
        let dense = || self.model.layers()[0].bias.end as u64;
        let first = self.model.stages().first().map_or_else(dense, |stage| stage.multiplications());
        2 * self.batch_size as u64 * (3 * self.model.multiplications() - first)
    }

    fn counts_dead_units(&self, rows: Rows) -> bool {
        rows.set == Set::Train && self.model.relu_units() > 0
    }
}

/// What the runs of one tree have in common.
#[derive(Debug)]
pub(crate) struct Context {
    pub split: Split,
    pub weight_decay: f32,
    /// Read only if the setup is projected.
    pub radius: f32,
}

/// A run between two steps, with parameters in the model's order, and so the same from every backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    /// The number of updates made.
    pub step: u32,
    /// With batch norm's running statistics.
    #[serde(with = "packed")]
    pub weights: Vec<f32>,
    /// Empty if the next update has no momentum.
    #[serde(with = "packed")]
    pub velocity: Vec<f32>,
    /// The sum over all iterates of their distance from `weights`. Empty unless the setup is averaged.
    /// It stays small where a plain sum of iterates would lose its digits.
    #[serde(with = "packed")]
    pub lag: Vec<f32>,
    /// Unless a twin starts from this state too.
    pub twin: Option<Box<Self>>,
}

impl State {
    /// The weights that results are measured at: the last iterate, or the mean of all.
    pub fn into_reported(mut self) -> Vec<f32> {
        let share = lag_share(self.step);
        self.weights.iter_mut().zip(&self.lag).for_each(|(weight, lag)| *weight += lag * share);
        self.weights
    }
}

/// The mean of the iterates is the weights plus this share of the lag.
fn lag_share(step: u32) -> f32 {
    1.0 / (step + 1) as f32
}

/// A velocity below this is set to zero, before it turns denormal and slow.
const LEAST_VELOCITY: f32 = 1e-30;

/// A place for one state on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub index: usize,
    /// Its place among the contexts given to [`Trainer::set_contexts`].
    pub context: usize,
}

/// A state, and the schedule that it follows up to step `end`.
#[derive(Clone, Copy)]
pub(crate) struct Course<'a> {
    pub slot: Slot,
    pub schedule: &'a Schedule,
    pub end: u32,
    /// Whether any run reads the velocity after `end`.
    pub leaves_velocity: bool,
}

impl Course<'_> {
    /// The rates of update `t`, and whether the update after it reads the velocity.
    pub fn update(&self, t: u32) -> (Rates, bool) {
        let keeps = if t == self.end { self.leaves_velocity } else { self.schedule.reads_velocity(t + 1) };
        (self.schedule.at(t), keeps)
    }
}

pub(crate) struct Advanced {
    /// The step that every course has reached.
    pub step: u32,
    /// For each course, the first step at which a loss or a weight passed the divergence bound.
    pub diverged_at: Vec<Option<u32>>,
}

/// Sums over a table of rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Score {
    pub loss: f64,
    pub squared_loss: f64,
    pub correct: f64,
    /// On training examples, how many ReLU units gave 0 for all.
    pub dead_units: Option<usize>,
    /// Whether any loss passed the divergence bound.
    pub wild: bool,
    /// The squared norms of the objective's gradient and of the weights, if asked for.
    pub squared_norms: Option<(f64, f64)>,
    /// On the probes, the loss of each.
    pub losses: Option<Vec<f32>>,
    /// On the whole test set, the sums of each [`crate::data::Entry::test_group`]. Empty on other tables.
    pub groups: Vec<GroupScore>,
}

/// Sums over one group of test examples.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GroupScore {
    pub loss: f64,
    pub correct: u32,
}

/// How much a trainer holds at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Room {
    pub states: usize,
    pub contexts: usize,
}

/// Called between the pieces of a long evaluation, so that it can be paused or stopped.
pub(crate) trait Between: AsyncFnMut() -> ControlFlow<()> {}

impl<T: AsyncFnMut() -> ControlFlow<()>> Between for T {}

/// Trains the runs of one [`Setup`]. All states that it holds are at the same step.
pub(crate) trait Trainer {
    fn room(&self) -> Room;

    fn set_contexts(&mut self, contexts: &[Arc<Context>]);

    fn load(&mut self, slot: Slot, state: &State);

    fn fork(&mut self, from: Slot, to: Slot);

    /// Makes the updates after `step`: one at least, none past `limit`, and only as many as take a moment.
    async fn advance(&mut self, courses: &[Course<'_>], step: u32, limit: u32) -> Result<Advanced>;

    /// Appends to `gradients` what one share adds to each course's, in an order of the trainer's own. The first share of a
    /// batch moves the running statistics. Returns for each course whether it stayed within the divergence bound.
    async fn form_gradients(
        &mut self,
        courses: &[Course<'_>],
        share: Share,
        gradients: &mut Vec<f32>,
    ) -> Result<Vec<bool>>;

    /// Makes update `t` from the sum of all shares' gradients, and returns likewise.
    async fn apply_gradients(&mut self, courses: &[Course<'_>], t: u32, gradients: &[f32]) -> Result<Vec<bool>>;

    /// Scores the reported weights of each slot. If `between` breaks, the scores mean nothing.
    async fn evaluate(
        &mut self,
        slots: &[Slot],
        step: u32,
        rows: Rows,
        gradient: bool,
        between: &mut impl Between,
    ) -> Result<Vec<Score>>;

    /// The distance between the reported weights of each two slots in turn.
    async fn distances(&mut self, slots: &[Slot], step: u32) -> Result<Vec<f64>>;

    async fn read(&mut self, slot: Slot, step: u32, velocity: bool) -> Result<State>;
}
