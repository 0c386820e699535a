//! Measures what the CPU backend's threads can do at most.

use std::hint::black_box;

use fearless_simd::{dispatch, prelude::*};

use super::Cpu;
use super::layout::{Block, LANES, zeros};
use super::math::{load, splat, store};
use super::products::{has_few_registers, has_wide_registers};
use crate::backend::peak::{MEMORY_BYTES, Peak, best_rate};
use crate::error::{Error, Result};

/// The multiply-adds of a block in one unit of work. Every number of chains divides it.
const UNIT: u64 = 12_000;

impl Cpu {
    pub async fn peak(self) -> Result<Peak> {
        let mut memory = zeros(MEMORY_BYTES as usize / size_of::<Block>());
        let mut on_threads = |work: &(dyn Fn(&mut [Block]) + Sync)| {
            std::thread::scope(|scope| {
                let each = memory.len().div_ceil(self.threads);
                for own in memory.chunks_mut(each) {
                    let started = std::thread::Builder::new().spawn_scoped(scope, || work(own));
                    started
                        .map_err(|error| Error::Failure(format!("cannot start {} threads: {error}", self.threads)))?;
                }
                Ok(())
            })
        };
        let level = self.level;
        let units =
            best_rate(async |units| on_threads(&|own| dispatch!(level, simd => multiply(simd, units, &mut own[0]))))
                .await?;
        let passes =
            best_rate(async |passes| on_threads(&|own| dispatch!(level, simd => rewrite(simd, passes, own)))).await?;
        let operations = units * (2 * UNIT * (LANES * self.threads) as u64) as f64;
        Ok(Peak { operations, bytes: passes * 2.0 * MEMORY_BYTES as f64 })
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, units: u64, result: &mut Block) {
    if has_few_registers::<S>() {
        in_chains::<S, 3>(simd, units, result);
    } else if has_wide_registers::<S>() {
        in_chains::<S, 12>(simd, units, result);
    } else {
        in_chains::<S, 6>(simd, units, result);
    }
}

#[inline(always)]
fn in_chains<S: Simd, const CHAINS: usize>(simd: S, units: u64, result: &mut Block) {
    let (starts, term) = black_box(([Block([0.5; LANES]); CHAINS], 0.125));
    let (mut chains, term) = ([splat(simd, 0.0); CHAINS], splat(simd, term));
    for (chain, start) in chains.iter_mut().zip(&starts) {
        *chain = load(simd, start);
    }
    for _ in 0..units * UNIT / CHAINS as u64 {
        for chain in &mut chains {
            *chain = chain.mul_add(*chain, term);
        }
    }
    for chain in chains {
        store(chain + load(simd, result), black_box(&mut *result));
    }
}

#[inline(always)]
fn rewrite<S: Simd>(simd: S, passes: u64, memory: &mut [Block]) {
    for _ in 0..passes {
        for block in black_box(&mut *memory) {
            store(load(simd, block) + 1.0, block);
        }
    }
}
