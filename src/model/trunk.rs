//! The convolutional part of a model: stages from an image to the mean of each channel, which a dense layer then reads.
//!
//! Tensor 0 is the image, and stage `k` writes tensor `k + 1`. The parameters come in the order of the stages. The running
//! statistics follow all parameters of the model in the same vector, and so fork, resume and are averaged with them.

use std::ops::Range;

use crate::data::ImageShape;
use crate::experiment::Activation;

/// Batch norm's constants are PyTorch's. The shaders have them too.
pub const NORM_EPSILON: f32 = 1e-5;
pub const NORM_MOMENTUM: f32 = 0.1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trunk {
    pub image: ImageShape,
    pub stages: Vec<Stage>,
    pub parameters: usize,
    pub statistics: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    pub kind: StageKind,
    pub window: Window,
    /// The tensor that it reads.
    pub input: usize,
    pub from: ImageShape,
    pub to: ImageShape,
    /// The buffer for the gradient by its output. A residual shares that of its sum, and blocks of one shape share theirs.
    pub gradient: usize,
    /// Whether its pass back adds to the gradient by its input, or is the first to write it.
    pub adds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StageKind {
    Convolve(Unit),
    MaxPool,
    /// Keeps one pixel of each stride, and pads the channels with zeros on both sides.
    Subsample,
}

/// A square of odd `size`, padded by half of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub size: usize,
    pub stride: usize,
}

/// A convolution without bias, then batch norm, a residual sum and an activation. Its outputs are a multiple of 16.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Of the convolution and of the batch norm.
    pub names: [String; 2],
    /// Its place among the parameters, as `[outputs, inputs, size, size]`.
    pub weight: Range<usize>,
    /// Batch norm's scales, then its shifts.
    pub affine: Range<usize>,
    /// Its place among the statistics: the means, then the variances.
    pub running: Range<usize>,
    /// The tensor that is added.
    pub residual: Option<usize>,
    pub activation: Option<Activation>,
}

impl Window {
    pub const fn new(size: usize, stride: usize) -> Self {
        Self { size, stride }
    }

    pub fn taps(self) -> usize {
        self.size * self.size
    }

    pub fn padding(self) -> usize {
        self.size / 2
    }
}

impl Stage {
    pub fn unit(&self) -> Option<&Unit> {
        if let StageKind::Convolve(unit) = &self.kind { Some(unit) } else { None }
    }

    /// Those of one image's pass forward.
    pub fn multiplications(&self) -> u64 {
        self.unit().map_or(0, |unit| unit.weight.len() as u64 * self.to.pixels() as u64)
    }

    /// Visits the index of each weight of its convolution, with the weight's output, input and tap.
    #[inline]
    pub fn for_each_weight(&self, mut visit: impl FnMut(usize, usize, usize, usize)) {
        let Some(mut index) = self.unit().map(|unit| unit.weight.start) else { return };
        for output in 0..self.to.channels {
            for input in 0..self.from.channels {
                (0..self.window.taps()).for_each(|tap| visit(index + tap, output, input, tap));
                index += self.window.taps();
            }
        }
    }
}

impl Trunk {
    pub fn new(image: ImageShape) -> Self {
        Self { image, stages: Vec::new(), parameters: 0, statistics: 0 }
    }

    pub fn shape(&self, tensor: usize) -> ImageShape {
        tensor.checked_sub(1).map_or(self.image, |stage| self.stages[stage].to)
    }

    pub fn output(&self) -> ImageShape {
        self.shape(self.stages.len())
    }

    pub fn units(&self) -> impl Iterator<Item = (&Stage, &Unit)> {
        self.stages.iter().filter_map(|stage| Some((stage, stage.unit()?)))
    }

    /// The shape of each buffer for gradients.
    pub fn gradients(&self) -> Vec<ImageShape> {
        let shape = |buffer| self.stages.iter().find(|stage| stage.gradient == buffer).map(|stage| stage.to);
        (0..).map_while(shape).collect()
    }

    /// The outputs of all stages, for one image.
    pub fn values(&self) -> u64 {
        self.stages.iter().map(|stage| stage.to.pixels() as u64 * stage.to.channels as u64).sum()
    }

    /// Roughly what the CPU holds for one image: sums, values and some gradients, each with a border, and the image in blocks.
    pub fn scratch_values(&self) -> u64 {
        let bordered = |shape: ImageShape, border: u64| (shape.height as u64 + border) * (shape.width as u64 + border);
        let stages = self.stages.iter().map(|stage| bordered(stage.to, 1) * stage.to.channels as u64);
        3 * stages.sum::<u64>() + 16 * bordered(self.image, 3)
    }

    /// Adds a convolution with batch norm, which reads tensor `input`.
    pub fn convolve(
        &mut self,
        input: usize,
        names: [String; 2],
        (window, channels): (Window, usize),
        activation: Option<Activation>,
    ) -> usize {
        let weight = self.parameters..self.parameters + channels * self.shape(input).channels * window.taps();
        let (affine, running) =
            (weight.end..weight.end + 2 * channels, self.statistics..self.statistics + 2 * channels);
        (self.parameters, self.statistics) = (affine.end, running.end);
        let unit = Unit { names, weight, affine, running, residual: None, activation };
        self.push(StageKind::Convolve(unit), input, window, channels)
    }

    /// Adds a stage with a gradient buffer of its own, and returns its tensor.
    pub fn push(&mut self, kind: StageKind, input: usize, window: Window, channels: usize) -> usize {
        let (from, gradient) = (self.shape(input), self.gradients().len());
        let [height, width] = [from.height, from.width].map(|side| side.div_ceil(window.stride));
        self.stages.iter_mut().filter(|earlier| earlier.input == input).for_each(|earlier| earlier.adds = true);
        let to = ImageShape { height, width, channels };
        self.stages.push(Stage { kind, window, input, from, to, gradient, adds: false });
        self.stages.len()
    }

    /// Ends a block of two convolutions: the last stage adds tensor `residual` before its activation.
    pub fn add_residual(&mut self, residual: usize) {
        let (gradient, follows_block) = (self.stages[residual - 1].gradient, self.stages[residual - 1].unit());
        let shared = follows_block.and_then(|unit| unit.residual).map(|_| self.stages[residual - 2].gradient);
        let [.., inner, last] = &mut self.stages[..] else { unreachable!("a block has two stages") };
        let StageKind::Convolve(unit) = &mut last.kind else { unreachable!("a block ends in a convolution") };
        (unit.residual, last.gradient) = (Some(residual), gradient);
        (inner.adds, inner.gradient) = (inner.input == residual, shared.unwrap_or(inner.gradient));
    }
}
