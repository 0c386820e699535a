//! The three passes of a convolution, as tables for one product.

use fearless_simd::Level;

use super::indirect::{Indirect, Panel, Scattered};
use super::layout::{Block, LANES, depth_of, floats, zeros};
use super::planes::Grid;
use crate::model::{Stage, Window};

pub struct Convolution {
    from: Grid,
    to: Grid,
    window: Window,
    /// For each output pixel, the corner of its inputs, and for each depth, the way from there. Both count numbers.
    corners: Vec<u32>,
    depths: Vec<u32>,
    /// 0, 1, 2…, for each depth.
    counting: Vec<u32>,
    phases: Vec<Phase>,
}

/// The input pixels that are a stride apart. All of them get their gradient through the same taps.
#[derive(Default)]
struct Phase {
    places: Vec<u32>,
    corners: Vec<u32>,
    depths: Vec<u32>,
    /// For each of those depths, its place among the transposed weights.
    weights: Vec<u32>,
}

/// What convolutions need for a moment, and share.
pub struct Scratch {
    level: Level,
    panel: Panel,
    transposed: Vec<Block>,
}

impl Scratch {
    pub fn new(level: Level) -> Self {
        Self { level, panel: Panel::new(), transposed: zeros(0) }
    }
}

impl Convolution {
    pub fn new(stage: &Stage, from: &Grid, to: &Grid, images: usize) -> Self {
        let (window, numbers) = (stage.window, |blocks: usize| (blocks * LANES) as u32);
        let (Window { size, stride }, margin) = (window, from.border - window.padding());
        let corner = |(_, [n, y, x]): (_, [usize; 3])| numbers(from.place([n, y * stride, x * stride]) - from.origin());
        let mut depths = vec![0; stage.from.channels * window.taps()];
        for (input, tap) in (0..stage.from.channels).flat_map(|input| (0..window.taps()).map(move |tap| (input, tap))) {
            let block = input / LANES * from.plane + (tap / size + margin) * from.row + tap % size + margin;
            depths[depth_of(stage, input, tap)] = numbers(block) + (input % LANES) as u32;
        }

        // No gradient goes back into the image.
        let mut phases: Vec<Phase> =
            (0..stride * stride).filter(|_| stage.input > 0).map(|_| Phase::default()).collect();
        for (place, [n, y, x]) in from.pixels(if stage.input > 0 { images } else { 0 }) {
            let phase = &mut phases[y % stride * stride + x % stride];
            phase.places.push(place as u32);
            phase.corners.push(numbers(to.place([n, y / stride, x / stride]) - to.origin()));
        }
        for (number, phase) in phases.iter_mut().enumerate() {
            // From the corner, the output pixel whose window has a pixel of this phase at `tap`.
            let reach = |own: usize, tap: usize| {
                let strides = to.border * stride + own + window.padding() - tap;
                strides.is_multiple_of(stride).then_some(strides / stride)
            };
            for (plane, tap) in (0..to.planes()).flat_map(|plane| (0..window.taps()).map(move |tap| (plane, tap))) {
                let Some((y, x)) = reach(number / stride, tap / size).zip(reach(number % stride, tap % size)) else {
                    continue;
                };
                phase.depths.extend((numbers(plane * to.plane + y * to.row + x)..).take(LANES));
                phase.weights.extend((numbers(plane * window.taps() + tap)..).take(LANES));
            }
        }
        let (corners, counting) = (to.pixels(images).map(corner).collect(), (0..depths.len() as u32).collect());
        Self { from: from.clone(), to: to.clone(), window, corners, depths, counting, phases }
    }

    /// Overwrites `sums`.
    pub fn forward(&self, scratch: &mut Scratch, images: usize, [inputs, weights]: [&[Block]; 2], sums: &mut [Block]) {
        let places = self.to.places(images);
        let product = Indirect {
            scalars: floats(inputs),
            rows: &self.corners[..places.len()],
            depths: &self.depths,
            blocks: Scattered { items: weights, places: &self.counting, step: self.depths.len() },
            columns: self.to.planes(),
            results: Scattered { items: sums, places, step: self.to.plane },
            adds: false,
        };
        product.run(scratch.level, &mut scratch.panel);
    }

    /// `deltas` is the gradient by the sums.
    pub fn weight_gradient(
        &self,
        scratch: &mut Scratch,
        images: usize,
        [inputs, deltas]: [&[Block]; 2],
        (gradient, adds): (&mut [Block], bool),
    ) {
        let places = self.to.places(images);
        let product = Indirect {
            scalars: floats(inputs),
            rows: &self.depths,
            depths: &self.corners[..places.len()],
            blocks: Scattered { items: deltas, places, step: self.to.plane },
            columns: self.to.planes(),
            results: Scattered { items: gradient, places: &self.counting, step: self.depths.len() },
            adds,
        };
        product.run(scratch.level, &mut scratch.panel);
    }

    pub fn input_gradient(
        &self,
        scratch: &mut Scratch,
        images: usize,
        [weights, deltas]: [&[Block]; 2],
        (gradient, adds): (&mut [Block], bool),
    ) {
        self.transpose(weights, &mut scratch.transposed);
        let end = self.from.places(images).last().copied().unwrap_or(0);
        for phase in &self.phases {
            let count = phase.places.partition_point(|place| *place <= end);
            let step = self.to.shape.channels * self.window.taps();
            let product = Indirect {
                scalars: floats(deltas),
                rows: &phase.corners[..count],
                depths: &phase.depths,
                blocks: Scattered { items: &scratch.transposed[..], places: &phase.weights, step },
                columns: self.from.planes(),
                results: Scattered { items: &mut *gradient, places: &phase.places, step: self.from.plane },
                adds,
            };
            product.run(scratch.level, &mut scratch.panel);
        }
    }

    /// The weights with inputs and outputs swapped.
    fn transpose(&self, weights: &[Block], transposed: &mut Vec<Block>) {
        transposed.resize(transposed.len().max(weights.len()), Block([0.0; LANES]));
        let (inputs, outputs, taps) = (self.from.planes(), self.to.planes(), self.window.taps());
        let squares = transposed.as_chunks_mut::<LANES>().0;
        for (number, square) in weights.as_chunks::<LANES>().0.iter().enumerate() {
            let (output, input, tap) = (number / taps / inputs, number / taps % inputs, number % taps);
            for (lane, block) in squares[(input * outputs + output) * taps + tap].iter_mut().enumerate() {
                block.0 = std::array::from_fn(|other| square[other].0[lane]);
            }
        }
    }
}
