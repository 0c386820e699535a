//! The columns of a batch that are not 0 in all its rows. A first layer passes over the others, which changes no bit.
//!
//! Half of the pixels are blank in any ten of MNIST's digits, and most columns in any ten rows of one-hot data.

use fearless_simd::prelude::*;

use super::layout::{Block, LANES};
use super::math::{load, splat};
use super::products::tile_rows;

/// The rows of a product: a number stands for all below it.
pub trait Indices {
    /// Whether they number neighbours among the scalars and among the results, which saves multiplying by a step.
    const ARE_ADJACENT: bool = false;
    fn len(&self) -> usize;

    /// All are below this.
    fn end(&self) -> usize;

    fn some<const M: usize>(&self, first: usize) -> [usize; M];
}

/// The terms of a product's sums, in order, for each tile of rows: a number stands for all below it.
pub trait Depths {
    /// Whether they number neighbours among the scalars and among the blocks.
    const ARE_ADJACENT: bool = false;
    /// All are below this.
    fn end(&self) -> usize;

    fn of_tile(&self, tile: usize) -> impl Iterator<Item = usize>;
}

/// Some of the numbers below `end`, in order.
#[derive(Clone, Copy)]
pub struct Picked<'a> {
    indices: &'a [u32],
    end: usize,
}

/// The live columns of each tile of rows, then of all rows, then the dead columns of all rows.
#[derive(Default)]
pub struct Live {
    indices: Vec<u32>,
    /// Where each of those lists starts, and where the last ends.
    starts: Vec<usize>,
    columns: usize,
    /// For each block of a row, a bit for each lane.
    masks: Vec<u16>,
}

impl Live {
    /// `inputs` has whole rows of so many `columns`, padded with zeros.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, inputs: &[Block], columns: usize) {
        let width = columns.div_ceil(LANES);
        let tiles = inputs.chunks(width * tile_rows::<S>());
        self.columns = columns;
        self.indices.resize((tiles.len() + 1) * columns + LANES, 0);
        self.starts.clear();
        self.starts.push(0);
        self.masks.clear();
        self.masks.resize(width, 0);
        let mut end = 0;
        for rows in tiles {
            for block in 0..width {
                let mut bits = splat(simd, 0.0).to_bits();
                for row in rows[block..].iter().step_by(width) {
                    bits |= load(simd, row).to_bits();
                }
                let mask = !bits.simd_eq(0).to_bitmask() as u16;
                self.masks[block] |= mask;
                end += self.list(end, block, mask);
            }
            self.starts.push(end);
        }
        for flip in [0, u16::MAX] {
            for block in 0..width {
                end += self.list(end, block, self.masks[block] ^ flip);
            }
            self.starts.push(end);
        }
    }

    /// Writes the columns of a block that are in `mask` from `at` on, with no branch for each, and counts them.
    #[inline(always)]
    fn list(&mut self, at: usize, block: usize, mask: u16) -> usize {
        let mask = mask & u16::MAX >> (LANES - LANES.min(self.columns - block * LANES));
        let mut count = 0;
        for (byte, first) in mask.to_le_bytes().into_iter().zip([0, 8].map(|lane| (block * LANES) as u32 + lane)) {
            self.indices[at + count..][..8].copy_from_slice(&BITS[usize::from(byte)].map(|bit| first + u32::from(bit)));
            count += byte.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn nth(&self, list: usize) -> Picked<'_> {
        Picked { indices: &self.indices[self.starts[list]..self.starts[list + 1]], end: self.columns }
    }

    /// The live columns of all rows, and the dead ones.
    #[inline(always)]
    pub fn of_all(&self) -> [Picked<'_>; 2] {
        [self.nth(self.starts.len() - 3), self.nth(self.starts.len() - 2)]
    }
}

/// For each byte, the places of the bits that are set.
static BITS: [[u8; 8]; 256] = {
    let (mut table, mut number) = ([[0; 8]; 256], 0usize);
    while number < 256 * 8 {
        let (byte, bit) = (number / 8, number % 8);
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        number += 1;
    }
    table
};

impl Indices for usize {
    #[inline(always)]
    fn len(&self) -> usize {
        *self
    }

    #[inline(always)]
    fn end(&self) -> usize {
        *self
    }

    #[inline(always)]
    fn some<const M: usize>(&self, first: usize) -> [usize; M] {
        std::array::from_fn(|row| first + row)
    }
}

impl Indices for Picked<'_> {
    const ARE_ADJACENT: bool = true;

    #[inline(always)]
    fn len(&self) -> usize {
        self.indices.len()
    }

    #[inline(always)]
    fn end(&self) -> usize {
        self.end
    }

    #[inline(always)]
    fn some<const M: usize>(&self, first: usize) -> [usize; M] {
        let own = &self.indices[first..first + M];
        std::array::from_fn(|row| own[row] as usize)
    }
}

impl Depths for usize {
    #[inline(always)]
    fn end(&self) -> usize {
        *self
    }

    #[inline(always)]
    fn of_tile(&self, _: usize) -> impl Iterator<Item = usize> {
        0..*self
    }
}

impl Depths for &Live {
    const ARE_ADJACENT: bool = true;

    #[inline(always)]
    fn end(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    fn of_tile(&self, tile: usize) -> impl Iterator<Item = usize> {
        self.nth(tile).indices.iter().map(|index| *index as usize)
    }
}
