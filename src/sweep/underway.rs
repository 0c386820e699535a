//! Checkpoints of the runs that have begun and not finished, from which a sweep can go on.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Curve, Event, Outline, Surveyed};
use crate::backend::State;
use crate::digits::hex;

/// Where some runs stand that have been the same so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Each with its learning curve so far, which [`Underway`] fills in.
    pub(super) runs: Vec<(usize, Curve)>,
    pub(super) state: Arc<State>,
    pub(super) surveyed: Surveyed,
}

impl Checkpoint {
    /// Of its numbers, in memory.
    pub fn bytes(&self) -> usize {
        let states = std::iter::successors(Some(&*self.state), |state| state.twin.as_deref());
        states.map(|state| 4 * (state.weights.len() + state.velocity.len() + state.lag.len())).sum()
    }
}

/// The latest checkpoint of each unfinished run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Underway {
    /// A hash of what the numbers of the runs mean.
    grid: String,
    pub(super) checkpoints: Vec<Checkpoint>,
    /// The device that may go on from them, or any.
    pub device_id: Option<String>,
}

impl Outline {
    /// Sweeps that differ only in their number of seeds, or in how they are shown, have the same.
    pub(crate) fn grid_hash(&self) -> String {
        let keys = self.points.iter().fold(Sha256::new(), |hasher, point| hasher.chain_update(point.key.to_le_bytes()));
        hex(&keys.chain_update(self.first_seed.to_le_bytes()).finalize())
    }
}

impl Underway {
    pub fn new(outline: &Outline) -> Self {
        Self { grid: outline.grid_hash(), ..Self::default() }
    }

    /// `grid` is [`Outline::grid_hash`].
    pub(crate) fn is_for(&self, grid: &str, device_id: &str) -> bool {
        self.device_id.as_deref().is_none_or(|own| own == device_id) && self.grid == grid
    }

    pub fn runs(&self) -> usize {
        self.checkpoints.iter().map(|checkpoint| checkpoint.runs.len()).sum()
    }

    /// Takes in an [`Event::Checkpoints`]. `curves` are those of all runs, as the events before it left them.
    pub fn absorb(&mut self, event: &Event, curves: &[Curve]) {
        let Event::Checkpoints(checkpoints) = event else { return };
        for mut checkpoint in checkpoints.iter().cloned() {
            for (run, curve) in &mut checkpoint.runs {
                *curve = Arc::new(
                    curves[*run].iter().take_while(|(step, _)| *step <= checkpoint.state.step).copied().collect(),
                );
            }
            self.checkpoints.push(checkpoint);
        }
        // A thread can report a state that another has already taken further.
        let mut latest = BTreeMap::new();
        for (place, checkpoint) in self.checkpoints.iter().enumerate() {
            for (run, _) in &checkpoint.runs {
                let own = (checkpoint.state.step, place);
                latest.entry(*run).and_modify(|best| *best = own.max(*best)).or_insert(own);
            }
        }
        self.retain(|place, run| latest[&run].1 == place);
    }

    /// Frees the states that only finished runs have.
    pub fn forget(&mut self, is_finished: impl Fn(usize) -> bool) {
        self.retain(|_, run| !is_finished(run));
    }

    fn retain(&mut self, is_kept: impl Fn(usize, usize) -> bool) {
        for (place, checkpoint) in self.checkpoints.iter_mut().enumerate() {
            checkpoint.runs.retain(|(run, _)| is_kept(place, *run));
        }
        self.checkpoints.retain(|checkpoint| !checkpoint.runs.is_empty());
    }
}
