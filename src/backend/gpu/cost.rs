//! Counts what a dispatch multiplies, and what it moves through the device's memory.
//!
//! What a dispatch reads or writes counts once, however many invocations do so, since caches serve the others.
//! Multiplications are those of matrix products, with the padding of blocks but not that of tiles.

use super::kernels::Kernel::*;
use super::layout::{BLOCK_BYTES, Call, GpuLayer};
use super::program::{Dispatch, GOES_FORWARD, Program, UPDATES};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub multiplications: u64,
    pub bytes: u64,
}

impl Program<'_> {
    /// `moving` of the runs have momentum.
    pub fn cost(&self, dispatch: &Dispatch, moving: u32) -> Cost {
        let (shape, layers, index) = (&self.layout.shape, &self.layout.layers[..], dispatch.argument as usize);
        let Call { runs, trees, rows, .. } = self.call;
        let [runs, trees, rows, argument, trained] =
            [runs, trees, rows, dispatch.argument, shape.trained].map(u64::from);
        let weights = |layers: &[GpuLayer]| layers.iter().map(|layer| 4 * u64::from(layer.tiles())).sum::<u64>();
        let product = |layers: &[GpuLayer]| runs * rows * 4 * weights(layers);
        let owners = |index: usize| if index == 0 { trees } else { runs };
        let inputs = |index: usize| owners(index) * rows * u64::from(layers[index].input_blocks);
        let outputs = |index: usize| runs * rows * u64::from(layers[index].output_blocks);
        let signals = |first: usize| (first..layers.len()).map(|index| inputs(index) + outputs(index)).sum::<u64>();
        // How often a step reads or writes a block of parameters, in all runs together.
        let stepped = 2 * (runs * u64::from(1 + shape.averaged) + u64::from(moving));

        let (multiplications, blocks) = match dispatch.kernel {
            Gather => (0, 2 * argument * inputs(0)),
            Whole => {
                let products = 2 * product(layers) + product(&layers[1..]);
                (argument * products, stepped * weights(layers) + argument * inputs(0))
            }
            Ahead => {
                let [updates, forward] = [UPDATES, GOES_FORWARD].map(|flag| u64::from(dispatch.argument & flag != 0));
                let state = weights(&layers[..1]) * if updates == 1 { stepped } else { runs };
                let passed = (updates + forward) * inputs(0) + (updates + 2 * forward) * outputs(0);
                ((updates + forward) * product(&layers[..1]), state + passed)
            }
            Forward | Product => {
                let own = &layers[index..=index];
                (product(own), runs * weights(own) + inputs(index) + 2 * outputs(index))
            }
            Backward | ProductBack => {
                let next = &layers[index + 1..=index + 1];
                (product(next), runs * weights(next) + outputs(index + 1) + 2 * outputs(index))
            }
            Update | ProductUpdate => {
                let first = shape.head as usize;
                (product(&layers[first..]), stepped * weights(&layers[first..]) + signals(first))
            }
            Gradient | ProductGradient => (product(layers), runs * weights(layers) + signals(0)),
            Loss | Score => (0, 2 * outputs(layers.len() - 1)),
            Peaks => (0, outputs(index)),
            Project | Apply => (0, (stepped + runs) * trained),
            Norm | Average => (0, 3 * runs * trained),
            Distance => (0, runs * trained),
            Fork => (0, 4 * runs * trained),
            Count => (0, 0),
            _ => self.of_stage(dispatch),
        };
        Cost { multiplications, bytes: blocks * BLOCK_BYTES }
    }

    /// The multiplications and the blocks.
    fn of_stage(&self, dispatch: &Dispatch) -> (u64, u64) {
        let Some(stages) = &self.layout.stages else { return (0, 0) };
        let (stage, packed) =
            (&stages.trunk.stages[dispatch.argument as usize], &stages.all[dispatch.argument as usize]);
        let (runs, rows) = (u64::from(self.call.runs), u64::from(self.call.rows));
        let [source, result] =
            [packed.source, packed.result].map(|sides| rows * u64::from(sides.iter().product::<u32>()));
        let (weights, parts) = (u64::from(packed.weight_blocks()), u64::from(packed.gradient_parts));
        let (sums, residual) = (u64::from(2 * packed.norm_parts * packed.result[2]), u64::from(packed.has_residual));
        let by_inputs = source * (1 + u64::from(stage.adds));
        let blocks = match dispatch.kernel {
            Images => return (0, u64::from(self.call.trees) * source),
            Convolve => source + result + weights,
            ConvolveBack => by_inputs + result + weights,
            FilterParts => source + result + parts * weights,
            FilterGradient => (parts + 1) * weights,
            MomentParts => result + sums,
            Moments | AffineGradient => sums,
            Normalise => (2 + residual) * result,
            AffineParts => (3 + residual) * result + sums,
            NormaliseBack => 3 * result,
            MaxPool | Subsample => source + result,
            MaxPoolBack | SubsampleBack => by_inputs + result,
            _ => result,
        };
        let is_product = matches!(dispatch.kernel, Convolve | ConvolveBack | FilterParts);
        (if is_product { runs * rows * stage.multiplications() } else { 0 }, runs * blocks)
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::super::layout::Layout;
    use super::*;
    use crate::experiment::Preset;
    use crate::sweep::Plan;

    /// With `--nocapture` it prints the table in `docs/performance.md`.
    #[test]
    fn steps_are_counted_against_their_floors() {
        const STEPS: u32 = 100;
        // Trees, runs, and the most that there may be of dispatches a step and of bytes over the floor.
        let workloads = [
            ("small", "model.hidden=[32]", [8, 144], [0.05, 0.05]),
            ("paper", "model.hidden=[1000]; data.image_size=28", [4, 72], [5.05, 1.05]),
            ("resnet20", "model.kind=resnet20; data.image_size=32", [1, 6], [205.0, 35.0]),
        ];
        for (name, keys, [trees, runs], most) in workloads {
            let mut experiment = Preset::named("quickstart").unwrap().experiment();
            keys.split("; ").for_each(|key| experiment.apply(key).unwrap());
            let plan = Plan::new(&experiment, None).unwrap();
            let (setup, call) = (plan.first_run().0, Call { runs, trees, rows: 10, ..Call::zeroed() });
            let layout = Layout::new(setup, 1 << 30, 48 << 10).unwrap();
            let program = Program { layout: &layout, call: Call { ring: layout.ring(call), ..call } };
            let all = program.steps(0..STEPS);
            let total = |of: fn(Cost) -> u64| all.iter().map(|one| of(program.cost(one, runs))).sum::<u64>() as f64;
            let (run_steps, dispatches) = (f64::from(runs * STEPS), all.len() as f64 / f64::from(STEPS));
            let (bytes, floor) = (total(|cost| cost.bytes) / run_steps, 16.0 * setup.model.parameters() as f64);
            let operations = 2.0 * total(|cost| cost.multiplications) / run_steps;
            let (over_floor, over_needed) = (bytes / floor, operations / setup.operations() as f64);
            println!(
                "{name}: {dispatches} dispatches, {bytes:.0} bytes ({over_floor:.2}), {operations} operations ({over_needed:.2})"
            );
            assert!(dispatches <= most[0] && over_floor <= most[1] && (0.999..1.07).contains(&over_needed), "{name}");
        }
    }
}
