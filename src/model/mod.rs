//! A model as data: a list of operations over one flat vector of parameters.

mod plain;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod plain_trunk;
mod resnet;
mod trunk;
mod weights;

use std::ops::Range;

pub use self::plain::Plain;
pub use self::trunk::{NORM_EPSILON, NORM_MOMENTUM, Stage, StageKind, Trunk, Unit, Window};
use crate::data::{Dataset, ImageShape};
use crate::error::{Result, bad_input, counted, require};
use crate::experiment::{Activation, ModelKind, Settings};
use crate::limits;
use crate::random::{Purpose, Stream, normal, unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Dense { inputs: usize, outputs: usize, bias: bool },
    Activate(Activation),
}

/// The last operation gives the logits: one for the logistic loss, or one for each class for softmax.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Model {
    pub kind: ModelKind,
    /// What comes before the operations, in a ResNet.
    pub trunk: Option<Trunk>,
    pub ops: Vec<Op>,
}

/// A dense operation with the activation after it, which is the unit that both backends fuse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    pub activation: Option<Activation>,
    /// Its place among the parameters, as `[outputs, inputs]`.
    pub weight: Range<usize>,
    /// Empty if it has none.
    pub bias: Range<usize>,
}

impl Layer {
    pub fn has_bias(&self) -> bool {
        !self.bias.is_empty()
    }

    /// Visits each parameter's index with its output and input. A bias is the weight of one more, constant, input.
    #[inline]
    pub fn for_each_parameter(&self, mut visit: impl FnMut(usize, usize, usize)) {
        for output in 0..self.outputs {
            let row = self.weight.start + output * self.inputs;
            (0..self.inputs).for_each(|input| visit(row + input, output, input));
        }
        self.bias.clone().enumerate().for_each(|(output, index)| visit(index, output, self.inputs));
    }
}

fn share_in_words(settings: &Settings) -> String {
    let divided = if settings.replicas > 1 { " divided by `train.replicas`" } else { "" };
    format!("`train.batch_size`{divided} is {}", settings.share_size())
}

impl Model {
    /// The checks that need no data, which may be slow to read.
    pub(crate) fn check(settings: &Settings) -> Result<()> {
        let Settings { batch_size, replicas, .. } = *settings;
        require!(
            batch_size.is_multiple_of(replicas),
            "`train.replicas` is {replicas}, and must divide `train.batch_size`, which is {batch_size}"
        );
        require!(
            settings.share_size() > 1 || !settings.kind.is_resnet(),
            "{}, but the batch norm of {} needs a batch of 2 or more",
            share_in_words(settings),
            settings.kind.word()
        );
        Ok(())
    }

    pub fn new(settings: &Settings, data: &Dataset) -> Result<Self> {
        let trunk = settings.kind.is_resnet().then(|| Self::trunk(settings, data)).transpose()?;
        let features = trunk.as_ref().map_or(data.features, |trunk| trunk.output().channels);
        let classes = data.classes.len();
        let hidden = if settings.kind == ModelKind::Mlp { settings.hidden.as_slice() } else { &[] };
        let widths = [&[features], hidden, &[if classes == 2 { 1 } else { classes }]].concat();
        let parameters: u128 = widths.windows(2).map(|pair| (pair[0] as u128 + 1) * pair[1] as u128).sum();
        require!(
            parameters <= limits::PARAMETERS.into(),
            "layers of {widths:?} have {parameters} parameters, over the limit of {}; reduce `model.hidden`",
            limits::PARAMETERS
        );
        let largest_batch = limits::BATCH_VALUES / widths.iter().map(|width| *width as u64 + 16).sum::<u64>();
        require!(
            settings.share_size() as u64 <= largest_batch,
            "{}, and the limit for layers of {widths:?} is {largest_batch}; reduce it, or raise `train.replicas`",
            share_in_words(settings)
        );

        let dense = |pair: &[usize]| Op::Dense { inputs: pair[0], outputs: pair[1], bias: settings.bias };
        let mut ops: Vec<Op> =
            widths.windows(2).flat_map(|pair| [dense(pair), Op::Activate(settings.activation)]).collect();
        ops.pop();
        Ok(Self { kind: settings.kind, trunk, ops })
    }

    fn trunk(settings: &Settings, data: &Dataset) -> Result<Trunk> {
        let (name, features) = (settings.kind.word(), counted(data.features, "feature"));
        let image: ImageShape = data.image.ok_or_else(|| {
            bad_input!(
                "{name} needs images, and this data is a table of {features}; give it a folder of images or an array of \
                 N×H×W×C, or set `model.kind` to mlp"
            )
        })?;
        let build = if settings.kind == ModelKind::Resnet20 { resnet::resnet20 } else { resnet::resnet18 };
        let trunk = build(image, settings.activation);
        let largest_batch = limits::TRUNK_VALUES / (trunk.values() + data.features as u64);
        require!(
            settings.share_size() as u64 <= largest_batch,
            "{}, and the limit for {name} on {image} is {largest_batch}; reduce it, or raise `train.replicas`",
            share_in_words(settings)
        );
        Ok(trunk)
    }

    pub fn layers(&self) -> Vec<Layer> {
        let mut layers: Vec<Layer> = Vec::new();
        for op in &self.ops {
            match (*op, layers.last_mut()) {
                (Op::Dense { inputs, outputs, bias }, last) => {
                    let first = self.trunk.as_ref().map_or(0, |trunk| trunk.parameters);
                    let start = last.map_or(first, |layer| layer.bias.end);
                    let weight = start..start + inputs * outputs;
                    let bias = weight.end..weight.end + if bias { outputs } else { 0 };
                    layers.push(Layer { inputs, outputs, activation: None, weight, bias });
                }
                (Op::Activate(activation), last) => last.expect("a layer comes first").activation = Some(activation),
            }
        }
        layers
    }

    pub fn parameters(&self) -> usize {
        self.layers().last().map_or(0, |layer| layer.bias.end)
    }

    /// Those of the trunk, if there is one.
    pub fn stages(&self) -> &[Stage] {
        self.trunk.as_ref().map_or(&[], |trunk| &trunk.stages)
    }

    /// The length of a vector of weights: the parameters, and then batch norm's running statistics.
    pub fn values(&self) -> usize {
        self.parameters() + self.trunk.as_ref().map_or(0, |trunk| trunk.statistics)
    }

    /// Those of one example's pass forward.
    pub fn multiplications(&self) -> u64 {
        let dense = self.layers().into_iter().map(|layer| (layer.weight.len() + layer.bias.len()) as u64);
        dense.chain(self.stages().iter().map(Stage::multiplications)).sum()
    }

    /// How many hidden units can die: those with ReLU.
    pub fn relu_units(&self) -> usize {
        let layers = self.layers().into_iter();
        layers.filter(|layer| layer.activation == Some(Activation::Relu)).map(|layer| layer.outputs).sum()
    }

    /// Zeros for a linear model, Xavier uniform for a network, and He normal for a ResNet. Biases are zero.
    pub fn initial_weights(&self, seed: u32) -> Vec<f32> {
        let mut weights = vec![0.0; self.values()];
        let stream = Stream::new(seed, Purpose::Weights);
        if let Some(trunk) = &self.trunk {
            let (head, parameters) = (self.layers().remove(0), self.parameters());
            let convolutions = trunk.units().map(|(stage, unit)| (unit.weight.clone(), stage.to.channels));
            for ((span, outputs), number) in convolutions.chain([(head.weight, head.outputs)]).zip(0..) {
                let deviation = (2.0 * outputs as f64 / span.len() as f64).sqrt();
                for (weight, index) in weights[span].iter_mut().zip(0..) {
                    *weight = (deviation * normal(stream.at(number, index))) as f32;
                }
            }
            for (stage, unit) in trunk.units() {
                weights[unit.affine.start..][..stage.to.channels].fill(1.0);
                weights[parameters..][unit.running.clone()][stage.to.channels..].fill(1.0);
            }
        }
        for (layer, number) in self.layers().into_iter().zip(0..).filter(|_| self.kind == ModelKind::Mlp) {
            let bound = (6.0 / (layer.inputs + layer.outputs) as f32).sqrt();
            for (index, weight) in weights[layer.weight].iter_mut().enumerate() {
                *weight = bound * (2.0 * unit(stream.at(number, index as u32)[0]) - 1.0);
            }
        }
        weights
    }
}
