//! The constants that a dispatch's kernel is compiled with.

use std::collections::HashSet;

use bytemuck::Zeroable;

use super::kernels::{Kernel, PEAK_SHADERS, SHADERS, Shader, Variant};
use super::layout::{Call, GpuLayer, Layout};
use super::program::Program;
use super::stages::GpuStage;
use super::style::Style;
use super::tiling::{Products, Tiling};
use super::whole::Whole;

/// It goes by the runs that a sweep usually has under way. A run's bits must not depend on how many there really are.
pub fn tiling_for(kernel: Kernel, products: &[Products]) -> Tiling {
    Tiling::choose(products, if kernel.is_for_trunks() { 32 } else { 128 })
}

impl Program<'_> {
    pub fn variant(&self, kernel: Kernel, argument: u32) -> Variant {
        let products = self.products(kernel, argument as usize);
        let constants = match (&self.layout.style, &self.layout.stages) {
            (Style::Whole(whole), _) if kernel == Kernel::Whole => whole.constants(),
            _ if products.is_empty() => String::new(),
            (_, Some(stages)) if kernel.is_for_trunks() => {
                tiling_for(kernel, &products).constants() + &stages.constants(argument as usize)
            }
            _ => tiling_for(kernel, &products).constants(),
        };
        Variant { kernel, constants }
    }

    /// The matrix products that a kernel makes for each run, at a layer or a stage. Most kernels make none.
    pub(super) fn products(&self, kernel: Kernel, index: usize) -> Vec<Products> {
        let (layers, rows) = (&self.layout.layers, self.call.rows);
        let one = |rows, columns| Products { count: 1, rows, columns };
        let stage = || &self.layout.stages.as_ref().expect("only a trunk has such kernels").all[index];
        let by_pixel = |[height, width, blocks]: [u32; 3]| one((rows * height * width).div_ceil(4), blocks);
        match kernel {
            Kernel::Product | Kernel::ProductBack => vec![one(rows.div_ceil(4), layers[index].output_blocks)],
            Kernel::ProductUpdate | Kernel::ProductGradient => {
                layers.iter().map(|layer| one(layer.input_blocks, layer.output_blocks)).collect()
            }
            Kernel::Convolve => vec![by_pixel(stage().result)],
            Kernel::ConvolveBack => vec![by_pixel(stage().source)],
            Kernel::FilterParts => {
                let window_blocks = stage().size.pow(2) * stage().source[2];
                vec![Products { count: stage().gradient_parts, rows: window_blocks, columns: stage().result[2] }]
            }
            _ => Vec::new(),
        }
    }
}

impl Layout {
    /// The kernels of a step with so many rows, and of an evaluation.
    pub fn main_variants(&self, share_rows: u32) -> HashSet<Variant> {
        let call = Call { runs: 1, trees: 1, ring: 1, shares: 1, ..Call::zeroed() };
        let training = Program { layout: self, call: Call { rows: share_rows, table: Call::TRAINING, ..call } };
        let evaluation = Program { layout: self, call: Call { rows: self.chunk_rows, table: 1, ..call } };
        let steps = training.steps(0..1).into_iter().map(|own| training.variant(own.kernel, own.argument));
        let chunks = evaluation.chunks(0..1, false, false);
        steps.chain(chunks.iter().map(|own| evaluation.variant(own.kernel, own.argument))).collect()
    }
}

/// The name and the whole source of every shader, with the constants of an example for those that take some.
pub fn shader_sources() -> impl Iterator<Item = (&'static str, String)> {
    let mut layer = GpuLayer::zeroed();
    (layer.input_blocks, layer.output_blocks, layer.value_blocks) = (9, 9, 9);
    let whole = Whole::new(&[layer, layer], 10, true, 16 << 10).expect("the example fits").constants();
    let mut stage = GpuStage::zeroed();
    (stage.source, stage.result, stage.size, stage.stride) = ([16, 16, 4], [8, 8, 8], 3, 2);
    let tiled = Tiling::choose(&[Products { count: 1, rows: 160, columns: 8 }], 32).constants()
        + &GpuStage::constants(Some(&stage));

    // Constants that a shader does not use do no harm.
    let with_example = move |shader: &Shader| {
        let constants = if shader.kernel == Kernel::Whole { whole.clone() } else { tiled.clone() };
        (shader.name, Variant { kernel: shader.kernel, constants }.source())
    };
    SHADERS.iter().map(with_example).chain(PEAK_SHADERS.map(|(name, source)| (name, source.to_owned())))
}
