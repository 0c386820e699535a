//! A trunk's pass forward, plainly and in f64, to check the backends against. Every activation is tanh.

use super::{Model, Stage, StageKind, Unit};
use crate::data::ImageShape;

/// The mean loss, and the running statistics after the batch if `is_training`. Images are N×H×W×C.
pub fn loss(model: &Model, weights: &[f64], images: &[f64], labels: &[u32], is_training: bool) -> (f64, Vec<f64>) {
    let (mut tensors, mut statistics) = (vec![images.to_vec()], weights[model.parameters()..].to_vec());
    for stage in model.stages() {
        let mut values = windows(stage, weights, &tensors[stage.input], labels.len());
        if let Some(unit) = stage.unit() {
            normalise(unit, weights, &mut statistics[unit.running.clone()], &mut values, is_training);
            for (at, value) in values.iter_mut().enumerate() {
                *value = {
                    let sum = *value + unit.residual.map_or(0.0, |other| tensors[other][at]);
                    unit.activation.map_or(sum, |_| sum.tanh())
                };
            }
        }
        tensors.push(values);
    }
    let (last, head) = (model.stages()[tensors.len() - 2].to, &model.layers()[0]);
    let each = |(image, label): (&[f64], &u32)| {
        let mean = |channel: usize| image[channel..].iter().step_by(last.channels).sum::<f64>() / last.pixels() as f64;
        let weight = |class: usize, channel| weights[head.weight.start + class * last.channels + channel];
        let logit = |class| {
            weights[head.bias.start + class] + (0..last.channels).map(|c| weight(class, c) * mean(c)).sum::<f64>()
        };
        (0..head.outputs).map(|class| logit(class).exp()).sum::<f64>().ln() - logit(*label as usize)
    };
    let images = tensors[tensors.len() - 1].chunks(last.pixels() * last.channels);
    (images.zip(labels).map(each).sum::<f64>() / labels.len() as f64, statistics)
}

fn windows(stage: &Stage, weights: &[f64], inputs: &[f64], images: usize) -> Vec<f64> {
    let (ImageShape { height, width, channels }, to, size) = (stage.from, stage.to, stage.window.size);
    let start = if stage.kind == StageKind::MaxPool { f64::MIN } else { 0.0 };
    let mut values = vec![start; images * to.pixels() * to.channels];
    for (pixel, outputs) in values.chunks_mut(to.channels).enumerate() {
        for tap in 0..size * size {
            let y = (pixel / to.width % to.height * stage.window.stride + tap / size).wrapping_sub(size / 2);
            let x = (pixel % to.width * stage.window.stride + tap % size).wrapping_sub(size / 2);
            if y >= height || x >= width {
                continue;
            }
            let inputs = &inputs[((pixel / to.pixels() * height + y) * width + x) * channels..][..channels];
            for (channel, value) in outputs.iter_mut().enumerate() {
                *value = match &stage.kind {
                    StageKind::MaxPool => value.max(inputs[channel]),
                    StageKind::Subsample => {
                        *inputs.get(channel.wrapping_sub((to.channels - channels) / 2)).unwrap_or(&0.0)
                    }
                    StageKind::Convolve(unit) => {
                        let own = weights[unit.weight.start + channel * channels * size * size + tap..].iter();
                        *value + own.step_by(size * size).zip(inputs).map(|(weight, input)| weight * input).sum::<f64>()
                    }
                };
            }
        }
    }
    values
}

fn normalise(unit: &Unit, weights: &[f64], running: &mut [f64], values: &mut [f64], is_training: bool) {
    let channels = running.len() / 2;
    for channel in 0..channels {
        let (own, count) = (|| values[channel..].iter().step_by(channels), (values.len() / channels) as f64);
        let (mut mean, mut variance) = (running[channel], running[channels + channel]);
        if is_training {
            mean = own().sum::<f64>() / count;
            variance = own().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
            running[channel] = 0.9 * running[channel] + 0.1 * mean;
            running[channels + channel] = 0.9 * running[channels + channel] + 0.1 * variance * count / (count - 1.0);
        }
        let [scale, shift] = [0, channels].map(|offset| weights[unit.affine.start + offset + channel]);
        for value in values[channel..].iter_mut().step_by(channels) {
            *value = (*value - mean) / (variance + 1e-5).sqrt() * scale + shift;
        }
    }
}
