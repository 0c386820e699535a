//! How a batch of images lies in memory: a plane for each 16 channels, with a block for each pixel.
//!
//! Zeros surround each image, so that a window needs no test of its bounds. Neighbours share their border.

use super::layout::{Block, LANES, zeros};
use crate::data::ImageShape;

#[derive(Clone)]
pub struct Grid {
    pub shape: ImageShape,
    pub border: usize,
    /// The steps to the next row, and to the next plane.
    pub row: usize,
    pub plane: usize,
    /// The place of each pixel in a plane, by image, row and column.
    places: Vec<u32>,
}

impl Grid {
    pub fn new(shape: ImageShape, border: usize, images: usize) -> Self {
        let row = shape.width + border;
        let (image, origin) = ((shape.height + border) * row, border * (row + 1));
        let starts = (0..images).flat_map(|n| (0..shape.height).map(move |y| origin + n * image + y * row));
        let places = starts.flat_map(|start| start as u32..(start + shape.width) as u32).collect();
        Self { shape, border, row, plane: origin + images * image, places }
    }

    pub fn planes(&self) -> usize {
        self.shape.channels.div_ceil(LANES)
    }

    pub fn zeros(&self) -> Vec<Block> {
        zeros(self.planes() * self.plane)
    }

    /// Those of the first images.
    #[inline(always)]
    pub fn places(&self, images: usize) -> &[u32] {
        &self.places[..images * self.shape.pixels()]
    }

    /// Each pixel of the first images, as its place, its image, its row and its column.
    pub fn pixels(&self, images: usize) -> impl Iterator<Item = (usize, [usize; 3])> {
        let ImageShape { height, width, .. } = self.shape;
        let all = (0..images).flat_map(move |n| (0..height).flat_map(move |y| (0..width).map(move |x| [n, y, x])));
        self.places.iter().map(|place| *place as usize).zip(all)
    }

    #[inline(always)]
    pub fn place(&self, [image, y, x]: [usize; 3]) -> usize {
        self.places[(image * self.shape.height + y) * self.shape.width + x] as usize
    }

    /// From the corner of the border around a pixel, to that pixel.
    pub fn origin(&self) -> usize {
        self.border * (self.row + 1)
    }

    /// Writes one image, whose features run by row, column and channel.
    pub fn write(&self, features: &[f32], image: usize, to: &mut [Block]) {
        let places = &self.places[image * self.shape.pixels()..];
        for (pixel, place) in features.chunks(self.shape.channels).zip(places) {
            for (channel, value) in pixel.iter().enumerate() {
                to[channel / LANES * self.plane + *place as usize].0[channel % LANES] = *value;
            }
        }
    }
}
