//! The dispatches of steps and of an evaluation, as data.

use std::ops::Range;

use super::kernels::Kernel;
use super::layout::{Call, GROUP_SIZE, Layout};
use super::style::{Style, product_tiles, strips};

/// The flags of `shaders/ahead.wgsl`.
pub const UPDATES: u32 = 1;
pub const GOES_FORWARD: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub kernel: Kernel,
    pub tick: u32,
    /// A layer or a stage, unless the kernel says otherwise.
    pub argument: u32,
    pub groups: u32,
}

impl Dispatch {
    /// For a kernel whose workgroups have the usual size.
    pub fn new(kernel: Kernel, argument: u32, invocations: u32) -> Self {
        Self { kernel, tick: 0, argument, groups: invocations.div_ceil(GROUP_SIZE) }
    }
}

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub layout: &'a Layout,
    pub call: Call,
}

impl Program<'_> {
    /// Some steps of every run, or some shares of them.
    pub fn steps(&self, ticks: Range<u32>) -> Vec<Dispatch> {
        let whole = |tick: u32, steps: u32| Dispatch { tick, ..self.in_groups(Kernel::Whole, steps as usize, 1) };
        match self.layout.style {
            Style::Whole { steps } => self.gathered(ticks, steps, |some| vec![whole(some.start, some.len() as u32)]),
            Style::Ahead => self.gathered(ticks, u32::MAX, |some| {
                let groups = self.strips(Kernel::Forward, 0).groups;
                let ahead = |tick, argument| Dispatch { kernel: Kernel::Ahead, tick, argument, groups };
                let flags = |tick: u32| if tick + 1 < some.end { UPDATES | GOES_FORWARD } else { UPDATES };
                let steps = some.clone().flat_map(|tick| [whole(tick, 1), ahead(tick, flags(tick))]);
                [ahead(some.start, GOES_FORWARD)].into_iter().chain(steps).collect()
            }),
            Style::Layered => {
                let (last, other) = ([self.forward(), self.backward(), self.ending()].concat(), self.stored_share());
                let is_last = |tick: u32| (self.call.first_share + tick + 1).is_multiple_of(self.call.shares);
                self.repeated(ticks, |tick| if is_last(tick) { &last } else { &other })
            }
        }
    }

    /// One tick that leaves its gradient in the buffer.
    pub fn share(&self) -> Vec<Dispatch> {
        let share = self.stored_share();
        self.repeated(0..1, |_| &share)
    }

    fn stored_share(&self) -> Vec<Dispatch> {
        let ending = vec![self.on_tiles(Kernel::Gradient), Dispatch::new(Kernel::Count, 0, 1)];
        [self.forward(), self.backward(), ending].concat()
    }

    /// One tick that makes a step from the gradient in the buffer.
    pub fn apply(&self) -> Vec<Dispatch> {
        match self.layout.shape.projected {
            0 => vec![self.on_runs(Kernel::Apply, 0, self.layout.shape.trained)],
            _ => vec![self.on_parts(Kernel::Norm), self.on_parts(Kernel::Project)],
        }
    }

    /// Some chunks of an evaluation.
    pub fn chunks(&self, ticks: Range<u32>, gradient: bool, peaks: bool) -> Vec<Dispatch> {
        let (mut chunk, layers) = (self.forward(), &self.layout.layers);
        let watched = (0..layers.len() - 1).filter(|_| peaks);
        chunk.extend(watched.map(|index| self.on_runs(Kernel::Peaks, index, layers[index].output_blocks)));
        if gradient {
            chunk.extend(self.backward());
            chunk.push(self.on_tiles(Kernel::Gradient));
        }
        chunk.push(self.on_runs(Kernel::Score, 0, self.call.scores_per_run()));
        self.repeated(ticks, |_| &chunk)
    }

    /// Gathers the rows of up to `most` ticks at a time, and follows that with what `rest` makes of those ticks.
    fn gathered(&self, ticks: Range<u32>, most: u32, rest: impl Fn(Range<u32>) -> Vec<Dispatch>) -> Vec<Dispatch> {
        let (Call { trees, rows, ring, .. }, mut all) = (self.call, Vec::new());
        for tick in ticks.clone().step_by(ring.min(most) as usize) {
            let count = ring.min(most).min(ticks.end - tick);
            let invocations = count * trees * rows * (self.layout.layers[0].input_blocks + 1);
            all.push(Dispatch { tick, ..Dispatch::new(Kernel::Gather, count, invocations) });
            all.extend(rest(tick..tick + count));
        }
        all
    }

    fn repeated<'a>(&self, ticks: Range<u32>, each: impl Fn(u32) -> &'a Vec<Dispatch>) -> Vec<Dispatch> {
        let of_tick = |tick: u32| each(tick).iter().map(move |dispatch| Dispatch { tick, ..*dispatch });
        self.gathered(ticks, u32::MAX, |some| some.flat_map(of_tick).collect())
    }

    /// A kernel with a workgroup for each part of a run's norm.
    pub fn on_parts(&self, kernel: Kernel) -> Dispatch {
        self.in_groups(kernel, 0, self.layout.shape.norm_parts)
    }

    pub fn distance(&self) -> Dispatch {
        self.on_runs(Kernel::Distance, 0, self.layout.shape.norm_parts * GROUP_SIZE / 2)
    }

    /// A kernel with an invocation for each block of parameters.
    pub fn on_blocks(&self, kernel: Kernel) -> Dispatch {
        self.on_runs(kernel, 0, self.layout.shape.parameters)
    }

    fn on_tiles(&self, kernel: Kernel) -> Dispatch {
        self.on_runs(kernel, 0, self.layout.shape.tiles)
    }

    /// With so many invocations for each run.
    pub(super) fn on_runs(&self, kernel: Kernel, argument: usize, each: u32) -> Dispatch {
        Dispatch::new(kernel, argument as u32, self.call.runs * each)
    }

    /// With so many workgroups for each run.
    pub(super) fn in_groups(&self, kernel: Kernel, argument: usize, each: u32) -> Dispatch {
        Dispatch { kernel, tick: 0, argument: argument as u32, groups: self.call.runs * each }
    }

    fn strips(&self, kernel: Kernel, index: usize) -> Dispatch {
        let layer = &self.layout.layers[index];
        let way = 2 * usize::from(kernel == Kernel::Backward) + usize::from(self.call.table != Call::TRAINING);
        self.in_groups(kernel, index, strips(layer, self.call.rows, layer.slices[way]))
    }

    fn forward(&self) -> Vec<Dispatch> {
        let layer = |index: usize| match product_tiles(&self.layout.layers[index], self.call.rows) {
            Some(tiles) => self.in_groups(Kernel::Product, index, tiles),
            None => self.strips(Kernel::Forward, index),
        };
        let dense = usize::from(self.layout.stages.is_some())..self.layout.layers.len();
        self.trunk_forward().into_iter().chain(dense.map(layer)).collect()
    }

    fn backward(&self) -> Vec<Dispatch> {
        let hidden = (0..self.layout.layers.len() - 1).rev().map(|index| self.strips(Kernel::Backward, index));
        [self.on_runs(Kernel::Loss, 0, self.call.rows)].into_iter().chain(hidden).chain(self.trunk_backward()).collect()
    }

    fn ending(&self) -> Vec<Dispatch> {
        if self.layout.shape.projected != 0 || self.layout.stages.is_some() || self.call.shares > 1 {
            [vec![self.on_tiles(Kernel::Gradient)], self.apply()].concat()
        } else {
            vec![self.on_tiles(Kernel::Update)]
        }
    }
}
