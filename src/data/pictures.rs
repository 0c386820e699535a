//! Images that stay in their files until training asks for them.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::files::Body;
use super::{ImageShape, Scaling, codec};
use crate::error::{Result, bad_input};

/// It was decoded once, and all that is needed of it apart from training was noted then.
#[derive(Debug)]
pub struct Picture {
    source: Source,
    /// A hash of its pixels.
    pub(super) fingerprint: u64,
    /// For each channel, the sum of its values and that of their squares.
    pub(super) sums: [[u64; 2]; 3],
}

#[derive(Debug)]
enum Source {
    Encoded(Body),
    /// Of a small part beside a streamed one.
    Pixels(Box<[u8]>),
}

fn fingerprint(pixels: &[u8]) -> u64 {
    u64::from_le_bytes(Sha256::digest(pixels).as_chunks().0[0])
}

impl Picture {
    /// Without its `file`, it keeps the pixels themselves.
    pub(super) fn new(pixels: &[u8], channels: usize, file: Option<Body>) -> Self {
        let mut sums = [[0; 2]; 3];
        for (channel, [sum, squares]) in sums.iter_mut().enumerate().take(channels) {
            for value in pixels[channel..].iter().step_by(channels).copied().map(u64::from) {
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
        }
        let source = file.map_or_else(|| Source::Pixels(pixels.into()), Source::Encoded);
        Self { source, fingerprint: fingerprint(pixels), sums }
    }

    /// Of its scaled features.
    pub(super) fn squared_norm(&self, image: ImageShape, Scaling { offset, factor }: &Scaling) -> f64 {
        let of_channel = |channel: usize| {
            let ([sum, squares], offset) = (self.sums[channel].map(|sum| sum as f64), f64::from(offset[channel]));
            f64::from(factor[channel]).powi(2) * (squares - offset * (2.0 * sum - offset * image.pixels() as f64))
        };
        (0..image.channels).map(of_channel).sum()
    }

    pub(super) fn pixels(&self, ImageShape { height, width, channels }: ImageShape) -> Result<Cow<'_, [u8]>> {
        let body = match &self.source {
            Source::Pixels(pixels) => return Ok(Cow::Borrowed(pixels)),
            Source::Encoded(body) => body,
        };
        let pixels = codec::decode(&body.read()?, [height, width, channels, 1]);
        let pixels = pixels.filter(|pixels| fingerprint(pixels) == self.fingerprint);
        pixels
            .map(Cow::Owned)
            .ok_or_else(|| bad_input!("{body} has changed since the data was read; put it back to carry on"))
    }
}
