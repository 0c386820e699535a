//! The two residual networks of He et al. (2016), with torchvision's names.

use super::trunk::{StageKind, Trunk, Window};
use crate::data::ImageShape;
use crate::experiment::Activation;

/// For CIFAR-10. Its shortcuts have no parameters.
pub fn resnet20(image: ImageShape, activation: Activation) -> Trunk {
    let mut trunk = stem(image, (Window::new(3, 1), 16), activation);
    add_layers(&mut trunk, &[16, 32, 64], 3, activation, |trunk, input, _, channels| {
        trunk.push(StageKind::Subsample, input, Window::new(1, 2), channels)
    });
    trunk
}

/// For ImageNet.
pub fn resnet18(image: ImageShape, activation: Activation) -> Trunk {
    let mut trunk = stem(image, (Window::new(7, 2), 64), activation);
    trunk.push(StageKind::MaxPool, 1, Window::new(3, 2), 64);
    add_layers(&mut trunk, &[64, 128, 256, 512], 2, activation, |trunk, input, block, channels| {
        let names = [0, 1].map(|part| format!("{block}.downsample.{part}"));
        trunk.convolve(input, names, (Window::new(1, 2), channels), None)
    });
    trunk
}

fn stem(image: ImageShape, convolution: (Window, usize), activation: Activation) -> Trunk {
    let mut trunk = Trunk::new(image);
    trunk.convolve(0, ["conv1".into(), "bn1".into()], convolution, Some(activation));
    trunk
}

/// Each layer but the first starts by halving the image. `shortcut` takes the input of such a block to its new shape.
fn add_layers(
    trunk: &mut Trunk,
    widths: &[usize],
    blocks: usize,
    activation: Activation,
    shortcut: fn(&mut Trunk, usize, &str, usize) -> usize,
) {
    for (layer, &channels) in (1..).zip(widths) {
        for block in 0..blocks {
            let (name, input) = (format!("layer{layer}.{block}"), trunk.stages.len());
            let stride = if layer > 1 && block == 0 { 2 } else { 1 };
            let residual = if stride == 1 { input } else { shortcut(trunk, input, &name, channels) };
            let names = |number| [format!("{name}.conv{number}"), format!("{name}.bn{number}")];
            let inner = trunk.convolve(input, names(1), (Window::new(3, stride), channels), Some(activation));
            trunk.convolve(inner, names(2), (Window::new(3, 1), channels), Some(activation));
            trunk.add_residual(residual);
        }
    }
}
