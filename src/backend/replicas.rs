//! Steps whose batch is cut into shares, which a group of processes takes side by side, or one in turn.
//!
//! Gradients are added in the order of the shares, so a run has the same bits in a group of any size. A library's
//! all-reduce promises no order. So each member collects one slice of all gradients and adds it up, and then all gather the
//! sums, which moves as many bytes as a ring does.

use std::ops::Range;

use super::{Advanced, Course, Setup, Trainer};
use crate::data::{Entry, Split};
use crate::error::Result;

/// Processes that train the same runs together. All make the same calls, in the same order.
pub trait Group: Sync {
    /// This one's place, from 0.
    fn index(&self) -> usize;

    /// It divides every run's `replicas`.
    fn size(&self) -> usize;

    /// Sends the k-th of the equal slices of `own` to member k, and fills `slices` with what each member sent.
    fn all_to_all(&self, own: &[f32], slices: &mut [f32]);

    /// Fills `all` with each member's `own`.
    fn all_gather(&self, own: &[f32], all: &mut [f32]);
}

/// One share of batch `t`.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub t: u32,
    pub index: u32,
    /// How many shares later this trainer's next one comes.
    pub stride: u32,
}

impl Share {
    pub fn first_of(t: u32) -> Self {
        Self { t, index: 0, stride: 1 }
    }

    /// The one that this trainer takes so many turns later.
    pub fn after(self, turns: u32, setup: &Setup) -> Self {
        let (place, replicas) = (self.index + turns * self.stride, setup.replicas as u32);
        Self { t: self.t + place / replicas, index: place % replicas, ..self }
    }

    /// Its places in the batch.
    #[inline(always)]
    pub fn slots(self, setup: &Setup) -> Range<u32> {
        let size = setup.share_size() as u32;
        self.index * size..(self.index + 1) * size
    }

    #[inline(always)]
    pub fn entries<'a>(self, setup: &'a Setup, split: &'a Split) -> impl Iterator<Item = Entry> + 'a {
        self.slots(setup).map(move |slot| split.draw(self.t, slot, setup.batch_size as u32))
    }
}

/// Keeps its buffers from step to step, since they are as large as the model.
#[derive(Default)]
pub(super) struct Exchange {
    own: Vec<f32>,
    slices: Vec<f32>,
    sum: Vec<f32>,
}

impl Exchange {
    /// Makes update `t`. With no group, this trainer takes all the shares.
    pub async fn step(
        &mut self,
        trainer: &mut impl Trainer,
        courses: &[Course<'_>],
        (t, replicas): (u32, usize),
        group: Option<&dyn Group>,
    ) -> Result<Advanced> {
        let Self { own, slices, sum } = self;
        let (first, members) = group.map_or((0, 1), |group| (group.index(), group.size()));
        let mut wild = vec![0.0; courses.len()];
        let mut mark = |tame: Vec<bool>| wild.iter_mut().zip(tame).for_each(|(wild, tame)| *wild += f32::from(!tame));
        sum.clear();
        for index in (first..replicas).step_by(members) {
            own.clear();
            mark(trainer.form_gradients(courses, Share { t, index: index as u32, stride: members as u32 }, own).await?);
            let Some(group) = group else {
                add(sum, own);
                continue;
            };
            own.resize(own.len().next_multiple_of(members), 0.0);
            slices.resize(own.len(), 0.0);
            group.all_to_all(own, slices);
            slices.chunks(own.len() / members).for_each(|slice| add(sum, slice));
        }
        group.inspect(|group| group.all_gather(sum, own));
        mark(trainer.apply_gradients(courses, t, if group.is_some() { own } else { sum }).await?);

        // Only one member may have seen a wild loss, and all must drop the same runs.
        let mut all = wild.repeat(members);
        group.inspect(|group| group.all_gather(&wild, &mut all));
        let diverged_at = |course| all.chunks(courses.len()).any(|own| own[course] > 0.0).then_some(t);
        Ok(Advanced { step: t, diverged_at: (0..courses.len()).map(diverged_at).collect() })
    }
}

fn add(sum: &mut Vec<f32>, term: &[f32]) {
    if sum.is_empty() {
        sum.extend_from_slice(term);
    } else {
        sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
    }
}
