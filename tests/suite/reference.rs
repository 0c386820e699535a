//! A third, plain version of training, in f64 and in the paper's own form. It shares only the batches and the rates.

use sgdem::data::{DataSpec, Dataset, Entry, Rows, Set, Sizes, Split};
use sgdem::experiment::{Activation, Experiment, Schedule, Settings};
use sgdem::model::Model;

use crate::support::Tensors;

pub struct Reference {
    settings: Settings,
    pub data: Dataset,
    pub model: Model,
    pub split: Split,
    pub start: Vec<f64>,
}

/// The value and the slope.
fn activate(activation: Option<Activation>, z: f64) -> (f64, f64) {
    match activation {
        None => (z, 1.0),
        Some(Activation::Relu) => (z.max(0.0), f64::from(z > 0.0)),
        Some(Activation::Softplus) => (z.exp().ln_1p(), 1.0 / (1.0 + (-z).exp())),
        Some(Activation::Tanh) => (z.tanh(), z.cosh().powi(-2)),
        Some(Activation::Gelu) => {
            let c = (2.0 / std::f64::consts::PI).sqrt();
            let tanh = (c * (z + 0.044715 * z.powi(3))).tanh();
            (0.5 * z * (1.0 + tanh), 0.5 * (1.0 + tanh) + 0.5 * z * (1.0 - tanh * tanh) * c * (1.0 + 0.134145 * z * z))
        }
    }
}

impl Reference {
    /// Of an experiment with one run.
    pub fn new(experiment: &Experiment) -> Self {
        let settings = experiment.settings().clone();
        let (data, seed) = (DataSpec::new(&settings).unwrap().load(None).unwrap(), settings.first_seed as u32);
        let model = Model::new(&settings, &data).unwrap();
        let split = Split::new(&data, Sizes::new(&data, &settings).unwrap(), &settings, seed);
        let file = settings.weights.as_ref().map(|path| model.read_safetensors(&std::fs::read(path).unwrap()).unwrap());
        let start = file.unwrap_or_else(|| model.initial_weights(seed)).into_iter().map(f64::from).collect();
        Self { settings, data, model, split, start }
    }

    /// With one training example changed.
    pub fn into_twin(mut self) -> Self {
        let changed = self.split.changed.unwrap();
        assert_ne!(std::mem::replace(&mut self.split.train[changed.place as usize], changed.entry), changed.entry);
        self
    }

    pub fn set(&self, set: Set) -> &[Entry] {
        self.split.rows(Rows { set, whole: true })
    }

    /// The mean loss and its gradient, without the penalty.
    pub fn loss(&self, weights: &[f64], entries: &[Entry]) -> (f64, Vec<f64>) {
        let (layers, share) = (self.model.layers(), 1.0 / entries.len() as f64);
        let (mut loss, mut gradient) = (0.0, vec![0.0; weights.len()]);
        for entry in entries {
            let mut row = vec![0.0; self.data.features];
            self.data.gather(entry.row, &mut row);
            let (mut values, mut passes) = (row.into_iter().map(f64::from).collect::<Vec<_>>(), Vec::new());
            for layer in &layers {
                let (inputs, mut sums) = ([values, vec![1.0]].concat(), vec![0.0; layer.outputs]);
                layer.for_each_parameter(|index, output, input| sums[output] += weights[index] * inputs[input]);
                let slopes: Vec<f64>;
                (values, slopes) = sums.into_iter().map(|z| activate(layer.activation, z)).unzip();
                passes.push((inputs, slopes));
            }

            // The logistic loss is softmax against a first logit of 0.
            let logits = if values.len() == 1 { vec![0.0, values[0]] } else { values.clone() };
            let total = logits.iter().map(|z| z.exp()).sum::<f64>().ln();
            loss += share * (total - logits[entry.label as usize]);
            let slope = |(z, class): (&f64, u32)| share * ((z - total).exp() - f64::from(class == entry.label));
            let mut deltas: Vec<f64> = logits.iter().zip(0..).map(slope).skip(logits.len() - values.len()).collect();
            for (layer, (inputs, slopes)) in layers.iter().zip(passes).rev() {
                let mut earlier = vec![0.0; inputs.len()];
                layer.for_each_parameter(|index, output, input| {
                    gradient[index] += deltas[output] * slopes[output] * inputs[input];
                    earlier[input] += deltas[output] * slopes[output] * weights[index];
                });
                deltas = earlier;
            }
        }
        (loss, gradient)
    }

    /// The reported weights.
    pub fn train(&self) -> Vec<f64> {
        let Settings { batch_size, weight_decay, radius, average, .. } = self.settings;
        let schedule = Schedule::new(&self.settings, self.split.train.len()).unwrap();
        let (mut before, mut now, mut sum) = (self.start.clone(), self.start.clone(), self.start.clone());
        for t in 1..=schedule.steps {
            let batch: Vec<Entry> =
                (0..batch_size as u32).map(|slot| self.split.draw(t, slot, batch_size as u32)).collect();
            let (gradient, rates) = (self.loss(&now, &batch).1, schedule.at(t));
            let (alpha, mu) = (f64::from(rates.step_size), f64::from(rates.momentum));
            let step = |k: usize| now[k] + mu * (now[k] - before[k]) - alpha * (gradient[k] + weight_decay * now[k]);
            let new: Vec<f64> = (0..now.len()).map(step).collect();
            let shrink = radius.map_or(1.0, |radius| (radius / new.iter().map(|w| w * w).sum::<f64>().sqrt()).min(1.0));
            before = std::mem::replace(&mut now, new.iter().map(|w| w * shrink).collect());
            sum.iter_mut().zip(&now).for_each(|(sum, w)| *sum += w);
        }
        if average { sum.iter().map(|sum| sum / f64::from(schedule.steps + 1)).collect() } else { now }
    }

    /// Each of a run's tensors, with the same part of `flat`.
    pub fn beside<'a>(&self, tensors: &'a Tensors, flat: &'a [f64]) -> Vec<(&'a str, &'a [f32], &'a [f64])> {
        assert_eq!(tensors.iter().map(|tensor| tensor.1.len()).sum::<usize>(), flat.len());
        let pair = |(name, values): &'a (String, Vec<f32>)| {
            let layer = self.model.layers().remove(name.split('.').nth(1).unwrap().parse().unwrap());
            (name.as_str(), values.as_slice(), &flat[if name.ends_with("bias") { layer.bias } else { layer.weight }])
        };
        tensors.iter().map(pair).collect()
    }
}
