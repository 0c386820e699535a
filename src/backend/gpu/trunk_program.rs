//! The dispatches that take a batch through a trunk, and back.

use super::kernels::Kernel;
use super::layout::Call;
use super::program::{Dispatch, Program};

use crate::model::StageKind;

impl Program<'_> {
    /// A convolution with its batch norm is four dispatches in training, and two in an evaluation.
    pub(super) fn trunk_forward(&self) -> Vec<Dispatch> {
        let Some(stages) = &self.layout.stages else { return Vec::new() };
        let invocations = self.call.trees * self.blocks(stages.all[0].source);
        let mut all = vec![Dispatch::new(Kernel::Images, 0, invocations)];
        for (index, (stage, packed)) in stages.trunk.stages.iter().zip(&stages.all).enumerate() {
            let (blocks, on) = (packed.result[2], |kernel, each| self.on_runs(kernel, index, each));
            let last = match stage.kind {
                StageKind::MaxPool => Kernel::MaxPool,
                StageKind::Subsample => Kernel::Subsample,
                StageKind::Convolve(_) => {
                    all.push(self.product(Kernel::Convolve, index));
                    if self.call.table == Call::TRAINING {
                        all.extend([
                            on(Kernel::MomentParts, packed.norm_parts * blocks),
                            self.in_groups(Kernel::Moments, index, blocks),
                        ]);
                    }
                    Kernel::Normalise
                }
            };
            all.push(on(last, self.blocks(packed.result)));
        }
        let means = self.call.rows * self.layout.layers[0].value_blocks;
        all.push(self.on_runs(Kernel::MeanPool, stages.all.len() - 1, means));
        all
    }

    /// A convolution with its batch norm is six dispatches.
    pub(super) fn trunk_backward(&self) -> Vec<Dispatch> {
        let Some(stages) = &self.layout.stages else { return Vec::new() };
        let last = stages.all.len() - 1;
        let mut all = vec![self.on_runs(Kernel::MeanPoolBack, last, self.blocks(stages.all[last].result))];
        for (index, (stage, packed)) in stages.trunk.stages.iter().zip(&stages.all).enumerate().rev() {
            let (blocks, on) = (packed.result[2], |kernel, each| self.on_runs(kernel, index, each));
            if stage.unit().is_some() {
                all.extend([
                    on(Kernel::AffineParts, packed.norm_parts * blocks),
                    self.in_groups(Kernel::AffineGradient, index, blocks),
                    on(Kernel::NormaliseBack, self.blocks(packed.result)),
                    self.product(Kernel::FilterParts, index),
                    on(Kernel::FilterGradient, packed.weight_blocks()),
                ]);
            }
            all.extend((stage.input > 0).then(|| match stage.kind {
                StageKind::MaxPool => on(Kernel::MaxPoolBack, self.blocks(packed.source)),
                StageKind::Subsample => on(Kernel::SubsampleBack, self.blocks(packed.source)),
                StageKind::Convolve(_) => self.product(Kernel::ConvolveBack, index),
            }));
        }
        all
    }

    fn pixels(&self, [height, width, _]: [u32; 3]) -> u32 {
        self.call.rows * height * width
    }

    fn blocks(&self, tensor: [u32; 3]) -> u32 {
        self.pixels(tensor) * tensor[2]
    }
}
