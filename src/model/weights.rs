//! Parameters as safetensors files, in PyTorch's layout.

use std::ops::Range;

use npyz::half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::Model;
use crate::error::{Result, bad_input, require, some_of};

struct Tensor {
    name: String,
    shape: Vec<usize>,
    span: Range<usize>,
}

impl Model {
    fn tensors(&self) -> Vec<Tensor> {
        let mut tensors = Vec::new();
        for (index, layer) in self.layers().into_iter().enumerate() {
            let shape = vec![layer.outputs, layer.inputs];
            tensors.push(Tensor { name: format!("layers.{index}.weight"), shape, span: layer.weight });
            tensors.push(Tensor { name: format!("layers.{index}.bias"), shape: vec![layer.outputs], span: layer.bias });
        }
        tensors.retain(|tensor| !tensor.span.is_empty());
        tensors
    }

    pub fn to_safetensors(&self, weights: &[f32]) -> Vec<u8> {
        let views = self.tensors().into_iter().map(|Tensor { name, shape, span }| {
            let view = TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(&weights[span]));
            (name, view.expect("the span has the shape's size"))
        });
        safetensors::serialize(views, None).expect("the tensors are valid")
    }

    pub fn read_safetensors(&self, bytes: &[u8]) -> Result<Vec<f32>> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| bad_input!("not a safetensors file: {error}"))?;
        let tensors = self.tensors();
        let (mut found, mut needed) = (file.names(), tensors.iter().map(|t| t.name.as_str()).collect::<Vec<_>>());
        found.sort_unstable();
        needed.sort_unstable();
        require!(
            found == needed,
            "the model needs the tensors {}, but the file has {}",
            some_of(needed),
            some_of(found)
        );

        let mut weights = Vec::with_capacity(self.parameters());
        for Tensor { name, shape, span } in &tensors {
            let view = file.tensor(name).map_err(|error| bad_input!("{name}: {error}"))?;
            require!(view.shape() == shape, "{name} has the shape {:?}, but the model needs {shape:?}", view.shape());
            let data = view.data();
            match view.dtype() {
                Dtype::F32 => weights.extend(data.as_chunks().0.iter().map(|x| f32::from_le_bytes(*x))),
                Dtype::F64 => weights.extend(data.as_chunks().0.iter().map(|x| f64::from_le_bytes(*x) as f32)),
                Dtype::F16 => weights.extend(data.as_chunks().0.iter().map(|x| f16::from_le_bytes(*x).to_f32())),
                Dtype::BF16 => weights.extend(data.as_chunks().0.iter().map(|x| bf16::from_le_bytes(*x).to_f32())),
                other => return Err(bad_input!("{name} has the type {other}, and weights are floating-point numbers")),
            }
            require!(
                weights[span.clone()].iter().all(|weight| weight.abs() <= crate::limits::DIVERGENCE_BOUND),
                "{name} holds a value that is over 1e15 or not finite"
            );
        }
        Ok(weights)
    }
}
