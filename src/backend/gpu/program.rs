//! The dispatches of a step and of an evaluation, as data.

use super::kernels::Kernel;
use super::layout::{Call, GROUP_SIZE, Layout};

#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub kernel: Kernel,
    pub layer: u32,
    pub invocations: u32,
    /// Those of a convolution. All other kernels are brief.
    pub multiplications: u64,
}

pub struct Program<'a> {
    pub layout: &'a Layout,
    pub call: Call,
}

impl Program<'_> {
    /// One step of every run. With one hidden layer and no projection, that is five dispatches.
    pub fn step(&self, projected: bool) -> Vec<Dispatch> {
        let ending = match projected {
            true => vec![self.on_tiles(Kernel::Gradient), self.norm(), self.on_trained(Kernel::Project)],
            false if self.layout.stages.is_some() => {
                vec![self.on_tiles(Kernel::Gradient), self.on_trained(Kernel::Apply)]
            }
            false => vec![self.on_tiles(Kernel::Update)],
        };
        [self.forward(), self.backward(), ending].concat()
    }

    /// One chunk of an evaluation.
    pub fn chunk(&self, gradient: bool, peaks: bool) -> Vec<Dispatch> {
        let (mut dispatches, layers) = (self.forward(), &self.layout.layers);
        let watched = (0..layers.len() - 1).filter(|_| peaks);
        dispatches.extend(watched.map(|index| self.on_runs(Kernel::Peaks, index, layers[index].output_blocks)));
        if gradient {
            dispatches.extend(self.backward());
            dispatches.push(self.on_tiles(Kernel::Gradient));
        }
        dispatches.push(self.on_runs(Kernel::Score, 0, self.call.rows));
        dispatches
    }

    pub fn norm(&self) -> Dispatch {
        self.on_runs(Kernel::Norm, 0, self.layout.shape.norm_parts * GROUP_SIZE)
    }

    pub fn distance(&self) -> Dispatch {
        self.on_runs(Kernel::Distance, 0, self.layout.shape.norm_parts * GROUP_SIZE / 2)
    }

    /// A kernel with an invocation for each block of parameters.
    pub fn on_blocks(&self, kernel: Kernel) -> Dispatch {
        self.on_runs(kernel, 0, self.layout.shape.parameters)
    }

    fn on_trained(&self, kernel: Kernel) -> Dispatch {
        self.on_runs(kernel, 0, self.layout.shape.trained)
    }

    fn on_tiles(&self, kernel: Kernel) -> Dispatch {
        self.on_runs(kernel, 0, self.layout.shape.tiles)
    }

    pub(super) fn on_runs(&self, kernel: Kernel, layer: usize, each: u32) -> Dispatch {
        Dispatch { kernel, layer: layer as u32, invocations: self.call.runs * each, multiplications: 0 }
    }

    fn forward(&self) -> Vec<Dispatch> {
        let (layers, Call { trees, rows, .. }) = (&self.layout.layers, self.call);
        let invocations = trees * rows * (layers[0].input_blocks + 1);
        let gather = Dispatch { kernel: Kernel::Gather, layer: 0, invocations, multiplications: 0 };
        let layer = |index: usize| self.on_runs(Kernel::Forward, index, rows.div_ceil(4) * layers[index].value_blocks);
        let (trunk, first) = (self.trunk_forward(), usize::from(self.layout.stages.is_some()));
        [gather].into_iter().chain(trunk).chain((first..layers.len()).map(layer)).collect()
    }

    fn backward(&self) -> Vec<Dispatch> {
        let (layers, rows) = (&self.layout.layers, self.call.rows);
        let last_hidden = layers.len().checked_sub(2);
        let loss = self.on_runs(Kernel::Loss, 0, rows * last_hidden.map_or(1, |index| layers[index].output_blocks));
        let layer = |index: usize| self.on_runs(Kernel::Backward, index, rows * layers[index].output_blocks);
        [loss].into_iter().chain((0..last_hidden.unwrap_or(0)).rev().map(layer)).chain(self.trunk_backward()).collect()
    }
}
