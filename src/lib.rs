//! A lab for one question: when should momentum stop?
//!
//! SGD with early momentum uses heavy-ball momentum for the first t_d steps and none after. This crate trains whole
//! sweeps of such runs, with WGSL shaders or with SIMD on the CPU, and measures their generalization gap.
//!
//! ```
//! use sgdem::backend::{Device, DeviceChoice};
//! use sgdem::experiment::Preset;
//! use sgdem::results::{Metric, Verdict};
//!
//! let mut experiment = Preset::named("quickstart")?.experiment();
//! experiment.apply("train.steps=100")?;
//! let device = pollster::block_on(Device::open(&DeviceChoice::Auto, None))?;
//! let results = sgdem::run(&experiment, &device)?;
//! println!("{}", Verdict::new(&results));
//! assert!(results.estimate(0, Metric::TestAccuracy).is_some_and(|accuracy| accuracy.mean > 0.3));
//! # Ok::<(), sgdem::Error>(())
//! ```
//!
//! To follow a sweep as it goes, or to stop it, use [`sweep::Plan::run`].

// A few helpers serve only the app. The usual build still finds what nothing uses.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

#[cfg(feature = "app")]
pub mod app;
pub mod backend;
#[cfg(not(target_arch = "wasm32"))]
pub mod bench;
#[cfg(not(target_arch = "wasm32"))]
pub mod cli;
pub mod closeup;
#[cfg(not(target_arch = "wasm32"))]
mod cluster;
pub mod data;
mod digits;
mod error;
pub mod experiment;
pub mod export;
pub mod fetch;
pub mod figure;
pub mod limits;
pub mod link;
pub mod model;
pub mod random;
pub mod results;
pub mod sweep;
pub mod theory;
mod threads;

use std::ops::ControlFlow;

pub use self::error::{Error, Result};
use self::results::Results;

/// Trains a whole sweep, and waits for it.
pub fn run(experiment: &experiment::Experiment, device: &backend::Device) -> Result<Results> {
    let mut results = None;
    pollster::block_on(sweep::Plan::new(experiment, None)?.run(device, false, |event| {
        Results::absorb(&mut results, event);
        ControlFlow::Continue(())
    }))?;
    Ok(results.expect("a sweep starts with an event"))
}
