//! A matrix product whose operands are found through tables. All three passes of a convolution are one of these.
//!
//! Each result is summed in the order of its index `k`, in pieces of a fixed length, whatever tile it falls in.

use fearless_simd::{Level, dispatch, prelude::*};

use super::layout::Block;
use super::math::{load, splat, store};
use super::products::{has_few_registers, has_wide_registers};

/// A piece of one column stays in the first cache, and the scalars for a band of rows in the second.
const MOST_DEPTH: usize = 288;
const BAND_ROWS: usize = 200;
/// Columns that a tile may have.
const MOST_COLUMNS: usize = 2;

/// A matrix of blocks whose entry `(i, n)` is `items[places[i] + n · step]`.
pub struct Scattered<'a, T> {
    pub items: T,
    pub places: &'a [u32],
    pub step: usize,
}

/// Result `(m, n)` = Σ_k `scalars[rows[m] + depths[k]]` · `blocks(k, n)`, for `n` below `columns`.
pub struct Indirect<'a> {
    pub scalars: &'a [f32],
    pub rows: &'a [u32],
    pub depths: &'a [u32],
    pub blocks: Scattered<'a, &'a [Block]>,
    pub columns: usize,
    pub results: Scattered<'a, &'a mut [Block]>,
    /// Whether to add to the results that are there.
    pub adds: bool,
}

/// Room for a piece of some columns, side by side.
pub struct Panel(Vec<Block>);

impl Panel {
    pub fn new() -> Self {
        Self(super::layout::zeros(MOST_DEPTH * MOST_COLUMNS))
    }
}

impl Indirect<'_> {
    pub fn run(mut self, level: Level, panel: &mut Panel) {
        let furthest = |table: &[u32]| table.iter().copied().max().map_or(0, u64::from);
        assert!(furthest(self.rows) + furthest(self.depths) < self.scalars.len() as u64);
        dispatch!(level, simd => self.in_pieces(simd, &mut panel.0));
    }

    #[inline(always)]
    fn in_pieces<S: Simd>(&mut self, simd: S, panel: &mut [Block]) {
        let (depth, adds) = (self.depths.len(), self.adds);
        let pieces = depth.div_ceil(MOST_DEPTH).max(1);
        for first in (0..self.rows.len()).step_by(BAND_ROWS) {
            let band = first..self.rows.len().min(first + BAND_ROWS);
            for piece in 0..pieces {
                let length = depth.div_ceil(pieces);
                let (span, mut n) = (depth.min(piece * length)..depth.min((piece + 1) * length), 0);
                self.adds = adds || piece > 0;
                while has_wide_registers::<S>() && n + 2 <= self.columns {
                    self.tiles::<S, 5, 2>(simd, band.clone(), span.clone(), n, panel);
                    n += 2;
                }
                for n in n..self.columns {
                    match has_few_registers::<S>() {
                        true => self.tiles::<S, 2, 1>(simd, band.clone(), span.clone(), n, panel),
                        false => self.tiles::<S, 5, 1>(simd, band.clone(), span.clone(), n, panel),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        band: std::ops::Range<usize>,
        span: std::ops::Range<usize>,
        n: usize,
        panel: &mut [Block],
    ) {
        let depths = &self.depths[span.clone()];
        let panel = &mut panel.as_chunks_mut::<N>().0[..depths.len()];
        for (packed, place) in panel.iter_mut().zip(&self.blocks.places[span]) {
            for (j, block) in packed.iter_mut().enumerate() {
                *block = self.blocks.items[*place as usize + (n + j) * self.blocks.step];
            }
        }
        for (rows, places) in self.rows[band.clone()].chunks(M).zip(self.results.places[band].chunks(M)) {
            // A short tile repeats its last row.
            let starts: [&[f32]; M] = std::array::from_fn(|i| &self.scalars[rows[i.min(rows.len() - 1)] as usize..]);
            let mut sums = [[splat(simd, 0.0); N]; M];
            for k in 0..depths.len() {
                let (depth, blocks) = (&depths[k], &panel[k]);
                let mut vectors = [splat(simd, 0.0); N];
                for (vector, block) in vectors.iter_mut().zip(blocks) {
                    *vector = load(simd, block);
                }
                for (row, start) in sums.iter_mut().zip(starts) {
                    // SAFETY: `run` checked the furthest row with the furthest depth.
                    let scalar = splat(simd, unsafe { *start.get_unchecked(*depth as usize) });
                    for (sum, vector) in row.iter_mut().zip(&vectors) {
                        *sum = scalar.mul_add(*vector, *sum);
                    }
                }
            }
            for (i, row) in sums.into_iter().enumerate() {
                let Some(place) = places.get(i) else { break };
                for (j, sum) in row.into_iter().enumerate() {
                    let result = &mut self.results.items[*place as usize + (n + j) * self.results.step];
                    store(if self.adds { sum + load(simd, result) } else { sum }, result);
                }
            }
        }
    }
}
