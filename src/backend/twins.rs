//! Gives each run a twin, on any trainer: a second state that takes the same steps on a training set with one change.

use std::sync::Arc;

use super::{Advanced, Between, Context, Course, Exchange, Group, Room, Score, Setup, Slot, State, Trainer};
use crate::data::Rows;
use crate::error::Result;

/// To its user, a run and its twin are one state in one slot. Without twins it adds nothing.
pub(crate) struct Paired<T> {
    inner: T,
    copies: usize,
    replicas: usize,
    exchange: Exchange,
}

/// How two twins differ.
pub(crate) struct Apart {
    pub distance: f64,
    /// Of the loss on each probe, without sign.
    pub differences: Vec<f32>,
}

impl<T: Trainer> Paired<T> {
    pub fn new(inner: T, setup: &Setup) -> Self {
        Self { inner, copies: setup.copies(), replicas: setup.replicas, exchange: Exchange::default() }
    }

    /// Copy 0 is the run, and 1 its twin.
    fn of(&self, slot: Slot, copy: usize) -> Slot {
        Slot { index: self.copies * slot.index + copy, context: self.copies * slot.context + copy }
    }

    pub fn room(&self) -> Room {
        let Room { states, contexts } = self.inner.room();
        Room { states: states / self.copies, contexts: contexts / self.copies }
    }

    pub fn set_contexts(&mut self, contexts: &[Arc<Context>]) {
        let both = |own: &Arc<Context>| {
            [Some(own.clone()), own.split.twin().map(|split| Arc::new(Context { split, ..**own }))]
        };
        self.inner.set_contexts(&contexts.iter().flat_map(both).flatten().collect::<Vec<_>>());
    }

    pub fn load(&mut self, slot: Slot, state: &State) {
        for (copy, state) in (0..self.copies).zip([state, state.twin.as_deref().unwrap_or(state)]) {
            self.inner.load(self.of(slot, copy), state);
        }
    }

    pub fn fork(&mut self, from: Slot, to: Slot) {
        (0..self.copies).for_each(|copy| self.inner.fork(self.of(from, copy), self.of(to, copy)));
    }

    /// A pair has diverged once either of the two has. A group makes a step at a time, so that no clock decides how far.
    pub async fn advance(
        &mut self,
        courses: &[Course<'_>],
        step: u32,
        limit: u32,
        group: Option<&dyn Group>,
    ) -> Result<Advanced> {
        let copies = |course| (0..self.copies).map(move |copy| (course, copy));
        let all = courses
            .iter()
            .flat_map(copies)
            .map(|(course, copy)| Course { slot: self.of(course.slot, copy), ..*course });
        let all: Vec<Course> = all.collect();
        let Advanced { step, diverged_at } = match group {
            Some(_) => self.exchange.step(&mut self.inner, &all, (step + 1, self.replicas), group).await?,
            None => self.inner.advance(&all, step, limit).await?,
        };
        let diverged_at = diverged_at.chunks(self.copies).map(|pair| pair.iter().flatten().min().copied());
        Ok(Advanced { step, diverged_at: diverged_at.collect() })
    }

    /// Of the runs themselves.
    pub async fn evaluate(
        &mut self,
        slots: &[Slot],
        step: u32,
        rows: Rows,
        gradient: bool,
        between: &mut impl Between,
    ) -> Result<Vec<Score>> {
        let own: Vec<Slot> = slots.iter().map(|slot| self.of(*slot, 0)).collect();
        self.inner.evaluate(&own, step, rows, gradient, between).await
    }

    /// `None` for a pair with a loss past the divergence bound. There must be twins.
    pub async fn compare(
        &mut self,
        slots: &[Slot],
        step: u32,
        between: &mut impl Between,
    ) -> Result<Vec<Option<Apart>>> {
        // Both read the probes from the run's own context, and so share what is gathered.
        let pair = |slot: &Slot| [self.of(*slot, 0), Slot { index: self.of(*slot, 1).index, ..self.of(*slot, 0) }];
        let both: Vec<Slot> = slots.iter().flat_map(pair).collect();
        let scores = self.inner.evaluate(&both, step, Rows::PROBES, false, between).await?;
        let apart = |([own, twin], distance): (&[Score; 2], f64)| {
            let losses = own.losses.iter().flatten().zip(twin.losses.iter().flatten());
            let differences = losses.map(|(own, twin)| (own - twin).abs()).collect();
            (!own.wild && !twin.wild && distance.is_finite()).then_some(Apart { distance, differences })
        };
        Ok(scores.as_chunks().0.iter().zip(self.inner.distances(&both, step).await?).map(apart).collect())
    }

    /// The run's own weights, with neither its velocity nor its twin.
    pub async fn peek(&mut self, slot: Slot, step: u32) -> Result<State> {
        self.inner.read(self.of(slot, 0), step, false).await
    }

    pub async fn read(&mut self, slot: Slot, step: u32, velocity: bool) -> Result<State> {
        let mut state = self.inner.read(self.of(slot, 0), step, velocity).await?;
        if self.copies == 2 {
            state.twin = Some(Box::new(self.inner.read(self.of(slot, 1), step, velocity).await?));
        }
        Ok(state)
    }
}
