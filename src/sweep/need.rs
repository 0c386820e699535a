//! Estimates the memory that a sweep needs, before it starts.

use std::sync::Arc;

use super::plan::group_by;
use super::{Measures, Plan};
use crate::error::Result;
use crate::limits;
use crate::model::Trunk;

/// A run's outcome with its test groups, and its share of the tables that are made of it.
const RUN_BYTES: u64 = 1400;

impl Plan {
    /// `threads` is `None` on a GPU, which checks its own buffers.
    pub(super) fn check_memory(&self, threads: Option<usize>) -> Result<()> {
        let (seeds, trainers) = (self.outline.seeds as u64, threads.unwrap_or(1).min(self.outline.runs()) as u64);
        let sets = group_by(&self.setups, |setup| Arc::as_ptr(&setup.data));
        let data: u64 = sets.iter().map(|same| same[0].data.stored().len() as u64).sum();

        let points: u64 = self.schedules.iter().map(|own| u64::from(self.curve_points.min(own.steps))).sum();
        let probes = self.families.iter().map(|family| family.sizes.probes as u64).max().unwrap_or(0);
        // A curve's vector may have twice the room that it uses.
        let results =
            2 * seeds * points * size_of::<Measures>() as u64 + self.outline.runs() as u64 * (RUN_BYTES + 4 * probes);

        let of_trainer = |setup: &Arc<crate::backend::Setup>| {
            // Weights, velocity and average: in training, in a fork that waits, and twice on their way to a checkpoint.
            let states = 4 * (2 + u64::from(setup.averaged)) * setup.copies() as u64 * setup.model.values() as u64;
            let widths: usize = setup.model.layers().iter().map(|layer| layer.inputs + layer.outputs).sum();
            let trunk = setup.model.trunk.as_ref().map_or(0, Trunk::scratch_values);
            // Two batches, each with lists of its live columns that may be half as large.
            let inputs = setup.model.layers()[0].inputs;
            let batches = threads.map_or(0, |_| setup.share_size() as u64 * ((2 * widths + inputs) as u64 + trunk));
            // A share's gradient, what came from other ranks, and the sum.
            let gradients = u64::from(setup.replicas > 1) * 3 * (setup.copies() * setup.model.values()) as u64;
            4 * (states + batches + gradients) + 8 * setup.split_entries as u64
        };
        // More threads than one are not worth the last of the memory, which other programs need too.
        let shares = if trainers > 1 { 2 * trainers } else { 1 };
        let training = shares * self.setups.iter().map(of_trainer).max().unwrap_or(0);

        let has_trunk = self.setups.iter().any(|setup| setup.model.trunk.is_some());
        let advice = match data.max(results).max(training) {
            most if most == data => "use less data, or sweep fewer of its keys",
            most if most == results => "reduce `sweep.seeds` or `record.curve_points`",
            _ if has_trunk => "reduce `train.batch_size` or `data.image_size`, or raise `train.replicas`",
            _ => "reduce `model.hidden` or `train.batch_size`",
        };
        limits::check_memory(data + results + training, || ("this sweep".into(), advice))
    }
}

#[cfg(test)]
mod tests {
    use crate::experiment::Preset;
    use crate::sweep::Plan;

    #[test]
    fn a_sweep_that_cannot_fit_is_refused_with_what_to_reduce() {
        let mut experiment = Preset::named("quickstart").unwrap().experiment();
        ["model.hidden=[400000]", "sweep.seeds=100"].iter().for_each(|key| experiment.apply(key).unwrap());
        let error = Plan::new(&experiment, None).unwrap().check_memory(Some(1024)).unwrap_err().to_string();
        assert!(error.contains("GB of memory") && error.contains("reduce `model.hidden`"), "{error}");
    }
}
