//! Turns a trainer's sums into the measures of runs.

use std::sync::Arc;

use super::events::{Detail, Fit, Measures};
use super::test_groups::blank_groups;
use crate::backend::{Between, Context, Paired, Setup, Slot, Trainer};
use crate::data::{Rows, Set};
use crate::error::Result;

/// The detail lacks what a survey finds.
pub(super) type Measured = (Measures, Detail);

pub(super) struct Measuring<'a, T, B> {
    pub trainer: &'a mut Paired<T>,
    pub setup: &'a Setup,
    pub contexts: &'a [Arc<Context>],
    pub step: u32,
    pub between: B,
}

impl<T: Trainer, B: Between> Measuring<'_, T, B> {
    /// `None` for a state with a loss past the divergence bound.
    pub async fn run(mut self, slots: &[Slot], whole: bool) -> Result<Vec<Option<Measured>>> {
        let mut all = vec![Some(Measured::default()); slots.len()];
        for set in [Set::Train, Set::Test, Set::Validation] {
            self.fit(slots, Rows { set, whole }, &mut all).await?;
        }
        if self.setup.has_twins && !slots.is_empty() {
            for (measured, apart) in
                all.iter_mut().zip(self.trainer.compare(slots, self.step, &mut self.between).await?)
            {
                *measured = measured.take().zip(apart).map(|((mut measures, mut detail), apart)| {
                    let sum: f64 = apart.differences.iter().copied().map(f64::from).sum();
                    measures.twin_distance = Some(apart.distance);
                    measures.twin_loss_difference = Some(sum / apart.differences.len() as f64);
                    detail.probes = if sum > 0.0 { apart.differences } else { Vec::new() };
                    (measures, detail)
                });
            }
        }
        Ok(all)
    }

    async fn fit(&mut self, slots: &[Slot], rows: Rows, all: &mut [Option<Measured>]) -> Result<()> {
        let (Rows { set, whole }, setup) = (rows, self.setup);
        let context = |index: &usize| &self.contexts[slots[*index].context];
        let chosen: Vec<usize> = (0..slots.len()).filter(|index| !context(index).split.rows(rows).is_empty()).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        let slots: Vec<Slot> = chosen.iter().map(|index| slots[*index]).collect();
        let gradient = set == Set::Train && setup.measures_gradient;
        let mut blanks = vec![None; self.contexts.len()];
        for (place, (index, score)) in chosen
            .iter()
            .zip(self.trainer.evaluate(&slots, self.step, rows, gradient, &mut self.between).await?)
            .enumerate()
        {
            all[*index].take_if(|_| score.wild);
            let Some((measures, detail)) = &mut all[*index] else { continue };
            let count = context(index).split.rows(rows).len() as f64;
            let fit = Fit { loss: score.loss / count, accuracy: score.correct / count };
            match set {
                Set::Train => measures.train = fit,
                Set::Test | Set::Probes => measures.test = fit,
                Set::Validation => measures.validation = Some(fit),
            }
            if !score.groups.is_empty() {
                let blank = blanks[slots[place].context]
                    .get_or_insert_with(|| blank_groups(context(index).split.rows(rows), setup.data.classes.len()));
                detail.test_groups =
                    blank.iter().zip(&score.groups).map(|(group, sums)| group.with_score(sums)).collect();
            }
            if let Some(dead) = score.dead_units {
                measures.dead_units = Some(dead as f64 / setup.model.relu_units() as f64);
            }
            if whole && set == Set::Test && setup.data.parts.test > 0 && count > 1.0 {
                let variance = (score.squared_loss / count - fit.loss.powi(2)).max(0.0) / (count - 1.0);
                measures.test_set_ci95 = Some(1.96 * variance.sqrt()).filter(|ci95| ci95.is_finite());
            }
            if let Some((gradient, weights)) = score.squared_norms {
                let penalty = 0.5 * f64::from(context(index).weight_decay) * weights;
                measures.gradient_norm = Some(gradient.sqrt()).filter(|norm| norm.is_finite());
                measures.objective = Some(fit.loss + penalty).filter(|objective| objective.is_finite());
            }
        }
        Ok(())
    }
}
