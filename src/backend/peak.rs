//! What a device can do at most, as measured.

use web_time::Instant;

use crate::error::Result;

/// More than any cache holds.
pub(super) const MEMORY_BYTES: u64 = 512 << 20;
const TRIAL_SECONDS: f64 = 0.05;
const TRIALS: usize = 5;

/// Both are for a second.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    /// In f32, with a multiply-add as two.
    pub operations: f64,
    /// Read and written, in equal parts.
    pub bytes: f64,
}

/// The most units in a second. `work` does so many of them, and gets more until that takes long enough to time.
pub(super) async fn best_rate(mut work: impl AsyncFnMut(u64) -> Result<()>) -> Result<f64> {
    let (mut units, mut rates) = (1, Vec::new());
    while rates.len() < TRIALS {
        let started = Instant::now();
        work(units).await?;
        let seconds = started.elapsed().as_secs_f64();
        if seconds < TRIAL_SECONDS {
            units *= 2;
        } else {
            rates.push(units as f64 / seconds);
        }
    }
    Ok(rates.into_iter().fold(0.0, f64::max))
}
