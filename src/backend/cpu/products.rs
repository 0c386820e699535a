//! The two matrix products that every layer is made of, in register tiles.
//!
//! Each result is summed in the order of its index `k`, whatever tile it falls in.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::layout::Block;
use super::live::{Depths, Indices};
use super::math::{Vector, load, splat, store};

/// A matrix whose entry `(i, j)` is `items[i · steps.0 + j · steps.1]`.
#[derive(Clone, Copy)]
pub struct Strided<'a, T> {
    pub items: &'a [T],
    pub steps: (usize, usize),
}

impl<T> Strided<'_, T> {
    #[inline(always)]
    fn holds(&self, i: usize, j: usize) -> bool {
        let place = i.checked_mul(self.steps.0).zip(j.checked_mul(self.steps.1)).and_then(|(i, j)| i.checked_add(j));
        place.is_some_and(|place| place < self.items.len())
    }

    /// The same with its first `i` rows left out. It holds an entry of row `i`.
    #[inline(always)]
    fn below(&self, i: usize) -> Self {
        Self { items: &self.items[i * self.steps.0..], steps: self.steps }
    }

    /// # Safety
    /// The matrix [holds](Self::holds) an entry whose indices are both at least these.
    #[inline(always)]
    unsafe fn at(&self, i: usize, j: usize) -> &T {
        unsafe { self.items.get_unchecked(i * self.steps.0 + j * self.steps.1) }
    }
}

pub type Tile<S, const M: usize, const N: usize> = [[Vector<S>; N]; M];

/// What is done with a product while it is still in registers. `place` maps a tile's entry to its block.
pub trait Ending<S: Simd> {
    fn finish<const M: usize, const N: usize>(&mut self, sums: Tile<S, M, N>, place: Place<M>);

    /// Whether a product of 0 would change nothing.
    fn ignores_zeros(&self) -> bool;
}

#[derive(Clone, Copy)]
pub struct Place<const M: usize> {
    rows: [usize; M],
    step: usize,
}

impl<const M: usize> Place<M> {
    #[inline(always)]
    pub fn of(self, m: usize, n: usize) -> usize {
        self.rows[m] + n * self.step
    }
}

/// Runs `$body` for each entry of a tile. A closure would risk being compiled without the instruction set.
macro_rules! for_tile {
    ($tile:expr, $place:expr, |$sum:ident, $at:ident| $body:expr) => {
        for (m, row) in $tile.iter_mut().enumerate() {
            for (n, $sum) in row.iter_mut().enumerate() {
                let $at = $place.of(m, n);
                $body;
            }
        }
    };
}
pub(super) use for_tile;

pub struct Store<'a> {
    pub to: &'a mut [Block],
    /// Whether to add to what is there.
    pub adds: bool,
}

impl<S: Simd> Ending<S> for Store<'_> {
    #[inline(always)]
    fn finish<const M: usize, const N: usize>(&mut self, mut sums: Tile<S, M, N>, place: Place<M>) {
        if self.adds {
            for_tile!(sums, place, |sum, at| *sum += load(sum.simd, &self.to[at]));
        }
        for_tile!(sums, place, |sum, at| store(*sum, &mut self.to[at]));
    }

    #[inline(always)]
    fn ignores_zeros(&self) -> bool {
        self.adds
    }
}

/// Result `(m, n)` = Σ_k `scalars(m, k)` · `blocks(k, n)`, for `m` in `rows`, `k` in `depths` and `n` in `columns`.
pub struct Product<'a, R, D> {
    pub scalars: Strided<'a, f32>,
    pub blocks: Strided<'a, Block>,
    pub rows: R,
    pub depths: D,
    pub columns: Range<usize>,
    /// The steps from one result's block to the next, along `m` and along `n`.
    pub result_steps: (usize, usize),
}

/// Tiles are as large as the registers allow: 32 of one vector, 16 or 32 of a half or a quarter, or fewer still.
#[inline(always)]
pub fn has_wide_registers<S: Simd>() -> bool {
    S::f32s::LEN >= 16
}

#[inline(always)]
pub fn has_few_registers<S: Simd>() -> bool {
    S::f32s::LEN < 8 && !cfg!(target_arch = "aarch64")
}

/// The rows of a whole tile.
#[inline(always)]
pub fn tile_rows<S: Simd>() -> usize {
    if has_few_registers::<S>() { 2 } else { 5 }
}

impl<R: Indices, D: Depths> Product<'_, R, D> {
    #[inline(always)]
    pub fn run<S: Simd>(&self, simd: S, ending: &mut impl Ending<S>) {
        let last_depth = self.depths.end().saturating_sub(1);
        assert!(
            self.scalars.holds(self.rows.end() - 1, last_depth) && self.blocks.holds(last_depth, self.columns.end - 1)
        );
        simd.vectorize(
            #[inline(always)]
            || {
                let (all, start) = (self.rows.len(), self.columns.start);
                let tall = all - all % tile_rows::<S>();
                if has_few_registers::<S>() {
                    self.tiles::<S, 2, 1>(simd, 0..tall, start, ending);
                    let next = self.tiles::<S, 1, 2>(simd, tall..all, start, ending);
                    self.tiles::<S, 1, 1>(simd, tall..all, next, ending);
                } else {
                    let mut next = start;
                    if has_wide_registers::<S>() {
                        next = self.tiles::<S, 5, 2>(simd, 0..tall, start, ending);
                    }
                    self.tiles::<S, 5, 1>(simd, 0..tall, next, ending);
                    let next = self.tiles::<S, 1, 4>(simd, tall..all, start, ending);
                    self.tiles::<S, 1, 1>(simd, tall..all, next, ending);
                }
            },
        );
    }

    /// Covers `rows` with whole tiles from column `n` on, and returns the first column that is left.
    #[inline(always)]
    fn tiles<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        rows: Range<usize>,
        mut n: usize,
        ending: &mut impl Ending<S>,
    ) -> usize {
        let Self { mut scalars, mut blocks, result_steps: mut steps, .. } = *self;
        // This makes constants of them.
        if R::ARE_ADJACENT {
            assert!(scalars.steps.0 == 1 && steps.0 == 1);
            (scalars.steps.0, steps.0) = (1, 1);
        }
        if D::ARE_ADJACENT {
            assert!(scalars.steps.1 == 1 && blocks.steps.0 == 1);
            (scalars.steps.1, blocks.steps.0) = (1, 1);
        }
        while n + N <= self.columns.end {
            let mut m = rows.start;
            while m + M <= rows.end {
                let (mut sums, own) = ([[splat(simd, 0.0); N]; M], self.rows.some::<M>(m));
                let rows: [_; M] = std::array::from_fn(|i| scalars.below(own[i]));
                for k in self.depths.of_tile(m / tile_rows::<S>()) {
                    let mut vectors = [splat(simd, 0.0); N];
                    for (j, vector) in vectors.iter_mut().enumerate() {
                        // SAFETY: `run` checked the last entry, and the loops stay below it.
                        *vector = load(simd, unsafe { blocks.at(k, n + j) });
                    }
                    for (i, row) in sums.iter_mut().enumerate() {
                        // SAFETY: as above.
                        let scalar = splat(simd, unsafe { *rows[i].at(0, k) });
                        for (sum, vector) in row.iter_mut().zip(&vectors) {
                            *sum = scalar.mul_add(*vector, *sum);
                        }
                    }
                }
                ending.finish(sums, Place { rows: own.map(|row| row * steps.0 + n * steps.1), step: steps.1 });
                m += M;
            }
            n += N;
        }
        n
    }
}

/// `to[m · stride + n]` = row `m` of `left` · row `n` of `right`, for rows of `depth` blocks.
pub struct Dots<'a> {
    pub left: &'a [Block],
    pub right: &'a [Block],
    pub depth: usize,
    pub to: &'a mut [f32],
    pub stride: usize,
}

impl Dots<'_> {
    #[inline(always)]
    pub fn run<S: Simd>(mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                let all = self.left.len() / self.depth;
                let tall = all - all % tile_rows::<S>();
                if has_few_registers::<S>() {
                    self.tiles::<S, 2, 1>(simd, 0..tall, 0);
                } else {
                    let next = if has_wide_registers::<S>() { self.tiles::<S, 5, 2>(simd, 0..tall, 0) } else { 0 };
                    self.tiles::<S, 5, 1>(simd, 0..tall, next);
                }
                self.tiles::<S, 1, 1>(simd, tall..all, 0);
            },
        );
    }

    #[inline(always)]
    fn tiles<S: Simd, const M: usize, const N: usize>(&mut self, simd: S, rows: Range<usize>, mut n: usize) -> usize {
        let depth = self.depth;
        while let Some(right) = self.right.get(n * depth..(n + N) * depth) {
            for m in rows.clone().step_by(M) {
                let left = Strided { items: &self.left[m * depth..(m + M) * depth], steps: (depth, 1) };
                let right = Strided { items: right, steps: (depth, 1) };
                let mut sums = [[splat(simd, 0.0); N]; M];
                for k in 0..depth {
                    for (i, row) in sums.iter_mut().enumerate() {
                        for (j, sum) in row.iter_mut().enumerate() {
                            // SAFETY: the slices were cut to M and N whole rows.
                            let (a, b) = unsafe { (left.at(i, k), right.at(j, k)) };
                            *sum = load(simd, a).mul_add(load(simd, b), *sum);
                        }
                    }
                }
                let place = Place::<M> { rows: std::array::from_fn(|i| (m + i) * self.stride + n), step: 1 };
                for_tile!(sums, place, |sum, at| self.to[at] = sum.reduce_sum());
            }
            n += N;
        }
        n
    }
}
