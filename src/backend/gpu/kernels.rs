//! Every shader in one table: its shared pieces, and the buffers that it binds.

use Access::{Read, Write};
use Buffer::*;
use Role::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Gather,
    Whole,
    Ahead,
    Forward,
    Product,
    Loss,
    Backward,
    ProductBack,
    Update,
    ProductUpdate,
    Gradient,
    ProductGradient,
    Norm,
    Project,
    Score,
    Peaks,
    Average,
    Distance,
    Fork,
    Count,
    Apply,
    // Only a trunk needs those from here on.
    Images,
    Convolve,
    MomentParts,
    Moments,
    Normalise,
    MaxPool,
    Subsample,
    MeanPool,
    MeanPoolBack,
    AffineParts,
    AffineGradient,
    NormaliseBack,
    FilterParts,
    FilterGradient,
    ConvolveBack,
    MaxPoolBack,
    SubsampleBack,
}

impl Kernel {
    pub fn is_for_trunks(self) -> bool {
        self as usize >= Self::Images as usize
    }

    pub fn shader(self) -> &'static Shader {
        &SHADERS[self as usize]
    }
}

/// A kernel, and the WGSL constants that it is compiled with. Most have none, and take their shapes from uniforms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub kernel: Kernel,
    pub constants: String,
}

impl Variant {
    pub fn source(&self) -> String {
        [self.kernel.shader().source, &self.constants].concat()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    Trees,
    Entries,
    Scaling,
    Page(usize),
    Runs,
    Rules,
    Forks,
    Work,
    Weights,
    Velocity,
    Lag,
    Reported,
    Gradient,
    Norms,
    Scores,
    Peaks,
    Status,
    /// A trunk's, by tensor, by stage and by [`crate::model::Stage::gradient`].
    Tensor(usize),
    StageSums(usize),
    TensorGradient(usize),
    Parts,
    BatchMoments,
    Trends,
    /// These stand for the buffers of the stage that a dispatch is for.
    Own(Role),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Inputs,
    Sums,
    Residual,
    Values,
    Deltas,
    ByInputs,
}

#[derive(Clone, Copy)]
pub enum Access {
    Read(Buffer),
    Write(Buffer),
}

pub struct Shader {
    pub kernel: Kernel,
    pub name: &'static str,
    pub source: &'static str,
    /// Group 1, in the order of its bindings.
    pub bindings: &'static [Access],
}

macro_rules! shaders {
    ($($kernel:ident $name:literal with [$($shared:literal),*] $bindings:expr;)*) => {
        &[$(Shader {
            kernel: Kernel::$kernel,
            name: $name,
            source: concat!(
                include_str!("../../../shaders/shared/common.wgsl"),
                $(include_str!(concat!("../../../shaders/shared/", $shared, ".wgsl")),)*
                include_str!(concat!("../../../shaders/", $name, ".wgsl")),
            ),
            bindings: &$bindings,
        }),*]
    };
}

const UPDATING: [Access; 7] =
    [Read(Runs), Read(Rules), Read(Work), Write(Weights), Write(Velocity), Write(Lag), Write(Status)];

/// In the order of [`Kernel`].
pub static SHADERS: &[Shader] = shaders! {
    Gather "gather" with ["random", "crop", "batch"]
        [Read(Trees), Read(Entries), Read(Scaling), Read(Page(0)), Read(Page(1)), Read(Page(2)), Read(Page(3)), Write(Work)];
    Whole "whole" with ["math", "weights", "weight_tile", "values", "resident", "judge", "status", "loss", "rule", "update", "fused"]
        UPDATING;
    Ahead "ahead" with ["math", "work", "weights", "weight_tile", "values", "strip", "status", "gradient", "rule", "update", "fused"]
        [Read(Runs), Read(Rules), Write(Work), Write(Weights), Write(Velocity), Write(Lag), Write(Status)];
    Forward "forward" with ["math", "work", "weights", "values", "strip"]
        [Read(Runs), Read(Weights), Write(Work)];
    Product "product" with ["math", "work", "weights", "values", "tiles", "rows"]
        [Read(Runs), Read(Weights), Write(Work)];
    Loss "loss" with ["math", "work", "judge", "status", "loss"]
        [Read(Runs), Write(Work), Write(Status)];
    Backward "backward" with ["math", "work", "weights", "values", "strip"]
        [Read(Runs), Read(Weights), Write(Work)];
    ProductBack "product_back" with ["work", "weights", "tiles", "rows"]
        [Read(Runs), Read(Weights), Write(Work)];
    Update "update" with ["work", "weights", "weight_tile", "gradient", "rule", "status", "update", "fused"]
        UPDATING;
    ProductUpdate "product_update" with ["work", "weights", "weight_tile", "tiles", "rows", "gradient_product", "rule", "status", "update", "fused"]
        UPDATING;
    Gradient "gradient" with ["work", "weight_tile", "gradient", "store"]
        [Read(Runs), Read(Work), Write(Gradient)];
    ProductGradient "product_gradient" with ["work", "weight_tile", "tiles", "rows", "gradient_product", "store"]
        [Read(Runs), Read(Work), Write(Gradient)];
    Norm "norm" with ["rule"]
        [Read(Runs), Read(Rules), Read(Weights), Write(Velocity), Write(Gradient), Write(Norms)];
    Project "project" with ["rule", "status", "update"]
        [Read(Runs), Read(Rules), Read(Gradient), Read(Norms), Write(Weights), Write(Velocity), Write(Lag), Write(Status)];
    Score "score" with ["math", "work", "judge", "status"]
        [Read(Runs), Read(Work), Write(Scores), Write(Status)];
    Peaks "peaks" with ["work"]
        [Read(Runs), Read(Work), Write(Peaks)];
    Average "average" with []
        [Read(Runs), Read(Weights), Read(Lag), Write(Reported)];
    Distance "distance" with []
        [Read(Runs), Read(Weights), Read(Lag), Write(Norms)];
    Fork "fork" with []
        [Read(Forks), Write(Weights), Write(Velocity), Write(Lag)];
    Count "count" with ["status"]
        [Write(Status)];
    Apply "apply" with ["rule", "status", "update"]
        [Read(Runs), Read(Rules), Read(Gradient), Write(Weights), Write(Velocity), Write(Lag), Write(Status)];
    Images "trunk/images" with ["random", "crop", "batch", "stage"]
        [Read(Trees), Read(Entries), Read(Scaling), Read(Page(0)), Read(Page(1)), Read(Page(2)), Read(Page(3)), Write(Tensor(0))];
    Convolve "trunk/convolve" with ["stage", "convolution", "tiles", "patches", "weights", "filters"]
        [Read(Runs), Read(Weights), Read(Own(Inputs)), Write(Own(Sums))];
    MomentParts "trunk/moment_parts" with ["stage", "parts"]
        [Read(Own(Sums)), Write(Parts)];
    Moments "trunk/moments" with ["stage", "parts", "status"]
        [Read(Runs), Read(Own(Sums)), Read(Parts), Write(BatchMoments), Write(Weights), Write(Lag), Write(Status)];
    Normalise "trunk/normalise" with ["math", "stage", "batch_norm", "unit"]
        [Read(Runs), Read(Weights), Read(BatchMoments), Read(Own(Sums)), Read(Own(Residual)), Write(Own(Values))];
    MaxPool "trunk/max_pool" with ["stage"]
        [Read(Own(Inputs)), Write(Own(Sums)), Write(Own(Values))];
    Subsample "trunk/subsample" with ["stage"]
        [Read(Own(Inputs)), Write(Own(Values))];
    MeanPool "trunk/mean_pool" with ["stage", "work"]
        [Read(Own(Values)), Write(Work)];
    MeanPoolBack "trunk/mean_pool_back" with ["stage", "work"]
        [Read(Work), Write(Own(Deltas))];
    AffineParts "trunk/affine_parts" with ["math", "stage", "parts", "batch_norm", "unit"]
        [Read(Runs), Read(Weights), Read(BatchMoments), Read(Own(Sums)), Read(Own(Residual)), Write(Own(Deltas)), Write(Parts)];
    AffineGradient "trunk/affine_gradient" with ["stage", "parts", "store"]
        [Read(Runs), Read(Parts), Write(Trends), Write(Gradient)];
    NormaliseBack "trunk/normalise_back" with ["stage", "batch_norm"]
        [Read(Runs), Read(Weights), Read(BatchMoments), Read(Trends), Read(Own(Deltas)), Write(Own(Sums))];
    FilterParts "trunk/filter_parts" with ["stage", "convolution", "tiles", "patches", "sum_gradients"]
        [Read(Runs), Read(Own(Inputs)), Read(Own(Sums)), Write(Parts)];
    FilterGradient "trunk/filter_gradient" with ["stage", "store"]
        [Read(Runs), Read(Parts), Write(Gradient)];
    ConvolveBack "trunk/convolve_back" with ["stage", "convolution", "tiles", "sum_gradients", "weights", "filters"]
        [Read(Runs), Read(Weights), Read(Own(Sums)), Write(Own(ByInputs))];
    MaxPoolBack "trunk/max_pool_back" with ["stage"]
        [Read(Own(Deltas)), Read(Own(Sums)), Write(Own(ByInputs))];
    SubsampleBack "trunk/subsample_back" with ["stage"]
        [Read(Own(Deltas)), Write(Own(ByInputs))];
};

/// They train nothing, and bind one buffer.
pub const PEAK_SHADERS: [(&str, &str); 2] = [
    ("peak_arithmetic", include_str!("../../../shaders/peak_arithmetic.wgsl")),
    ("peak_memory", include_str!("../../../shaders/peak_memory.wgsl")),
];
