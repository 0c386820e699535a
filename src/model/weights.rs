//! Parameters as safetensors files, in PyTorch's layout.

use std::collections::BTreeSet;
use std::ops::Range;

use npyz::half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::{Model, Trunk, Unit};
use crate::error::{Result, bad_input, require, some_of};

struct Tensor {
    name: String,
    shape: Vec<usize>,
    span: Range<usize>,
}

impl Model {
    fn tensors(&self) -> Vec<Tensor> {
        let (mut tensors, parameters) = (Vec::new(), self.parameters());
        let mut add = |owner: &str, part: &str, shape: Vec<usize>, start: usize| {
            let span = start..start + shape.iter().product::<usize>();
            tensors.push(Tensor { name: format!("{owner}.{part}"), shape, span });
        };
        for (stage, Unit { names: [convolution, norm], weight, affine, running, .. }) in
            self.trunk.iter().flat_map(Trunk::units)
        {
            let (outputs, size) = (stage.to.channels, stage.window.size);
            add(convolution, "weight", vec![outputs, stage.from.channels, size, size], weight.start);
            add(norm, "weight", vec![outputs], affine.start);
            add(norm, "bias", vec![outputs], affine.start + outputs);
            add(norm, "running_mean", vec![outputs], parameters + running.start);
            add(norm, "running_var", vec![outputs], parameters + running.start + outputs);
        }
        for (index, layer) in self.layers().into_iter().enumerate() {
            let owner = if self.trunk.is_some() { "fc".into() } else { format!("layers.{index}") };
            add(&owner, "weight", vec![layer.outputs, layer.inputs], layer.weight.start);
            add(&owner, "bias", vec![layer.bias.len()], layer.bias.start);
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
        require!(
            !matches!(bytes, [b'P', b'K', 3, 4, ..] | [0x80, 2, 0x8A, 0x0A, ..]),
            "this looks like a file of torch.save; convert it with safetensors.torch.save_file(torch.load(path), new_path)"
        );
        let file = SafeTensors::deserialize(bytes).map_err(|error| bad_input!("not a safetensors file: {error}"))?;
        let tensors = self.tensors();
        check_names(&tensors, &file)?;

        let mut weights = vec![0.0; self.values()];
        for Tensor { name, shape, span } in &tensors {
            let view = file.tensor(name).map_err(|error| bad_input!("{name}: {error}"))?;
            let cause = match name.as_str() {
                "conv1.weight" => "; that is [filters, the images' channels, height, width]",
                "fc.weight" => "; that is a row for each class of the data, or one row for two classes",
                _ => "",
            };
            require!(
                view.shape() == shape,
                "{name} has the shape {:?}, but the model needs {shape:?}{cause}",
                view.shape()
            );
            let data = view.data();
            let values: Vec<f32> = match view.dtype() {
                Dtype::F32 => data.as_chunks().0.iter().map(|x| f32::from_le_bytes(*x)).collect(),
                Dtype::F64 => data.as_chunks().0.iter().map(|x| f64::from_le_bytes(*x) as f32).collect(),
                Dtype::F16 => data.as_chunks().0.iter().map(|x| f16::from_le_bytes(*x).to_f32()).collect(),
                Dtype::BF16 => data.as_chunks().0.iter().map(|x| bf16::from_le_bytes(*x).to_f32()).collect(),
                other => return Err(bad_input!("{name} has the type {other}, and weights are floating-point numbers")),
            };
            require!(
                values.iter().all(|weight| weight.abs() <= crate::limits::DIVERGENCE_BOUND),
                "{name} holds a value that is over 1e15 or not finite"
            );
            let is_variance = name.ends_with(".running_var");
            require!(!is_variance || values.iter().all(|value| *value >= 0.0), "{name} holds a negative variance");
            weights[span.clone()].copy_from_slice(&values);
        }
        Ok(weights)
    }
}

fn check_names(tensors: &[Tensor], file: &SafeTensors) -> Result<()> {
    let needed: BTreeSet<&str> = tensors.iter().map(|tensor| tensor.name.as_str()).collect();
    // PyTorch saves this count beside each batch norm, and with a fixed momentum never reads it.
    let found: BTreeSet<&str> =
        file.names().into_iter().filter(|name| !name.ends_with(".num_batches_tracked")).collect();
    let prefix = found.first().zip(needed.first()).and_then(|(found, needed)| found.strip_suffix(needed));
    if let Some(prefix) = prefix.filter(|prefix| prefix.ends_with('.')) {
        return Err(bad_input!("the file's tensors have names that start with `{prefix}`; save them without that"));
    }
    let (lacking, spare) = (some_of(needed.difference(&found)), some_of(found.difference(&needed)));
    match (lacking.is_empty(), spare.is_empty()) {
        (true, true) => Ok(()),
        (false, true) => {
            Err(bad_input!("the model needs the tensors {lacking}, which the file lacks; check `model.kind`"))
        }
        (true, false) => {
            Err(bad_input!("the file has the tensors {spare}, for which the model has no place; check `model.kind`"))
        }
        (false, false) => Err(bad_input!("the model needs the tensors {lacking}, but the file has {spare}")),
    }
}
