//! How a trunk lies in the GPU's buffers. Each tensor has its own, so that only the largest must fit one binding.

use bytemuck::{Pod, Zeroable};

use super::kernels::{Buffer, Role};
use super::layout::{BLOCK_BYTES, activation_number, wgsl_list};
use super::tiling::product_loops;
use crate::data::ImageShape;
use crate::model::{Stage, StageKind, Trunk};

/// The length of `Shape::stages`.
pub const MOST_STAGES: usize = 24;
/// A part of a weight gradient has this many pixels at least, and all parts together this many blocks at most.
const LEAST_PART_PIXELS: u64 = 512;
const MOST_PART_BLOCKS: u64 = 1 << 20;
/// Batch norm's first sums are short, so that they have many invocations.
const NORM_PART_PIXELS: u64 = 8;
const MOST_NORM_PARTS: u64 = 4096;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GpuStage {
    pub source: [u32; 3],
    pub size: u32,
    pub result: [u32; 3],
    pub stride: u32,
    weights: u32,
    affine: u32,
    running: u32,
    activation: u32,
    reads_images: u32,
    pub has_residual: u32,
    adds: u32,
    pub norm_parts: u32,
    pub gradient_parts: u32,
    padding: [u32; 3],
}

impl GpuStage {
    pub fn weight_blocks(&self) -> u32 {
        self.affine - self.weights
    }

    /// The constants of `shaders/shared/convolution.wgsl`. With no stage, its kernels take their sizes from uniforms.
    pub fn constants(stage: Option<&Self>) -> String {
        let is_sized = stage.is_some();
        let Self { source, result, size, stride, .. } = stage.copied().unwrap_or(Self::zeroed());
        let [source, result] = [source, result].map(|sizes| wgsl_list(&sizes));
        format!(
            "const IS_SIZED = {is_sized}; const SOURCE = vec3({source}); const RESULT = vec3({result});\n\
             const WINDOW = {size}u; const STRIDE = {stride}u;\n"
        )
    }
}

fn image_bytes(shape: ImageShape) -> u64 {
    shape.pixels() as u64 * shape.channels.div_ceil(4) as u64 * BLOCK_BYTES
}

pub struct Stages {
    pub trunk: Trunk,
    pub all: Vec<GpuStage>,
    /// Where the parameters end, and where the running statistics after them do.
    pub trained: u32,
    pub end: u32,
    rows: u64,
}

impl Stages {
    /// The trunk's parameters follow the first `start` blocks of a state.
    pub fn new(trunk: &Trunk, start: u32, rows: u32) -> Self {
        let tensor =
            |shape: ImageShape| [shape.height, shape.width, shape.channels.div_ceil(4)].map(|size| size as u32);
        let (mut all, mut trained) = (Vec::new(), start);
        for stage in &trunk.stages {
            let (source, result, unit) = (tensor(stage.from), tensor(stage.to), stage.unit());
            let blocks = unit.map_or(0, |_| 4 * stage.window.taps() as u32 * source[2] * result[2]);
            let pixels = u64::from(rows) * stage.to.pixels() as u64;
            let gradient_parts = (pixels / LEAST_PART_PIXELS).min(MOST_PART_BLOCKS / u64::from(blocks.max(1)));
            all.push(GpuStage {
                source,
                size: stage.window.size as u32,
                result,
                stride: stage.window.stride as u32,
                weights: trained,
                affine: trained + blocks,
                running: unit.map_or(0, |unit| unit.running.start as u32 / 4),
                activation: activation_number(unit.and_then(|unit| unit.activation)),
                reads_images: (stage.input == 0).into(),
                has_residual: unit.is_some_and(|unit| unit.residual.is_some()).into(),
                adds: stage.adds.into(),
                norm_parts: (pixels / NORM_PART_PIXELS).clamp(1, MOST_NORM_PARTS) as u32,
                gradient_parts: gradient_parts.max(1) as u32,
                padding: [0; 3],
            });
            trained += unit.map_or(0, |_| blocks + 2 * result[2]);
        }
        all.iter_mut().for_each(|stage| stage.running += trained);
        Self { trunk: trunk.clone(), all, trained, end: trained + trunk.statistics as u32 / 4, rows: rows.into() }
    }

    /// Compiling takes time, so only sizes that three stages share get kernels of their own.
    pub fn constants(&self, index: usize) -> String {
        let sizes = |stage: &GpuStage| (stage.source, stage.result, stage.size, stage.stride);
        let own = &self.all[index];
        let alike = self.all.iter().filter(|other| sizes(other) == sizes(own)).count();
        GpuStage::constants((alike >= 3).then_some(own))
    }

    /// What one image takes in the largest buffer.
    pub fn largest_image_bytes(&self) -> u64 {
        (0..=self.all.len()).map(|tensor| image_bytes(self.trunk.shape(tensor))).max().unwrap_or(0)
    }

    /// What one run takes in each buffer.
    pub fn buffer_bytes(&self) -> Vec<(Buffer, u64)> {
        let (trunk, batch) = (&self.trunk, |shape| self.rows * image_bytes(shape));
        let parts = self
            .all
            .iter()
            .map(|stage| (stage.gradient_parts * stage.weight_blocks()).max(2 * stage.norm_parts * stage.result[2]));
        let statistics = u64::from(self.end - self.trained) * BLOCK_BYTES;
        let mut all = vec![
            (Buffer::Parts, u64::from(parts.max().unwrap_or(0)) * BLOCK_BYTES),
            (Buffer::BatchMoments, statistics),
            (Buffer::Trends, statistics),
        ];
        all.extend((0..=self.all.len()).map(|tensor| (Buffer::Tensor(tensor), batch(trunk.shape(tensor)))));
        let sums = trunk.stages.iter().enumerate().filter(|(_, stage)| stage.kind != StageKind::Subsample);
        all.extend(sums.map(|(index, stage)| (Buffer::StageSums(index), batch(stage.to))));
        let gradients = trunk.gradients().into_iter().enumerate();
        all.extend(gradients.map(|(index, shape)| (Buffer::TensorGradient(index), batch(shape))));
        all
    }

    pub fn buffer(&self, index: usize, role: Role) -> Buffer {
        let stage: &Stage = &self.trunk.stages[index];
        match role {
            Role::Inputs => Buffer::Tensor(stage.input),
            Role::Sums => Buffer::StageSums(index),
            // Something must be bound where there is none.
            Role::Residual => Buffer::Tensor(stage.unit().and_then(|unit| unit.residual).unwrap_or(0)),
            Role::Values => Buffer::Tensor(index + 1),
            Role::Deltas => Buffer::TensorGradient(stage.gradient),
            Role::ByInputs => Buffer::TensorGradient(self.trunk.stages[stage.input - 1].gradient),
        }
    }

    /// The most loop iterations that any one invocation makes, give or take a few.
    pub fn longest_loops(&self) -> u64 {
        let of = |(stage, packed): (&Stage, &GpuStage)| {
            let (pixels, taps) = (self.rows * stage.to.pixels() as u64, stage.window.taps() as u64);
            let depth = taps * u64::from(packed.source[2].max(packed.result[2]));
            let depth = depth.max(pixels / 4 / u64::from(packed.gradient_parts));
            u64::from(product_loops(depth as u32)).max(pixels / u64::from(packed.norm_parts))
        };
        self.trunk.stages.iter().zip(&self.all).map(of).fold(self.trunk.output().pixels() as u64, u64::max)
    }

    /// Visits each value's index in the model's order, where the statistics start at `parameters`, and its index here.
    pub fn for_each_value(&self, parameters: usize, mut visit: impl FnMut(usize, usize)) {
        for (stage, packed) in self.trunk.stages.iter().zip(&self.all) {
            let (start, inputs) = (4 * packed.weights as usize, 4 * packed.source[2] as usize);
            stage.for_each_weight(|index, output, input, tap| {
                visit(index, start + (tap * inputs + input) * stage.to.channels + output);
            });
            let affine = stage.unit().map_or(0..0, |unit| unit.affine.clone());
            affine.zip(4 * packed.affine as usize..).for_each(|(index, place)| visit(index, place));
        }
        (0..self.trunk.statistics).for_each(|index| visit(parameters + index, 4 * self.trained as usize + index));
    }
}
