//! Sizes calls and their submissions by how long the last call took. Systems reset a GPU that is busy for seconds.

use std::ops::Range;
use std::time::Duration;

use super::layout::MOST_TICKS;

const BUSY_SECONDS: f64 = 0.12;
const MOST_SECONDS: f64 = 0.5;
const SUBMISSIONS: u32 = 4;
/// One call in so many is a single tick, which shows whether the wait has grown.
const PROBE_EVERY: u64 = 16;

/// The most ticks for a call, and for each of its submissions.
#[derive(Clone, Copy)]
pub struct Pace {
    pub ticks: u32,
    submitted: u32,
}

impl Pace {
    pub fn submissions(self, ticks: u32) -> impl Iterator<Item = Range<u32>> {
        (0..ticks).step_by(self.submitted as usize).map(move |first| first..ticks.min(first + self.submitted))
    }

    pub fn is_slow(self) -> bool {
        self.submitted == 1
    }
}

#[derive(Default)]
pub struct Pacer {
    /// The ticks that fit the next call, for so many runs.
    ticks: f64,
    runs: f64,
    /// The least time that a call has lately taken. It may be nearly all waiting: a readback takes a tenth of a
    /// second in some browsers, and longer while the GPU draws.
    shortest: f64,
    calls: u64,
}

impl Pacer {
    /// Fewer runs are not taken to be faster, since they may leave the GPU half empty.
    fn fitting(&self, runs: u32) -> f64 {
        self.ticks * (self.runs / f64::from(runs)).min(1.0)
    }

    pub fn pace(&self, runs: u32) -> Pace {
        let most = if (self.calls + 1).is_multiple_of(PROBE_EVERY) { 1 } else { MOST_TICKS };
        let ticks = (self.fitting(runs) as u32).clamp(1, most);
        Pace { ticks, submitted: (ticks + SUBMISSIONS / 2).max(SUBMISSIONS) / SUBMISSIONS }
    }

    pub fn record(&mut self, runs: u32, ticks: u32, took: Duration) {
        let took = took.as_secs_f64();
        self.shortest = if ticks == 1 { took } else { self.shortest.min(took) };
        // Leaving room for twice the shortest keeps a long wait from holding calls at one tick.
        let target = (BUSY_SECONDS + 2.0 * self.shortest).min(MOST_SECONDS);
        let fitting = f64::from(ticks) * (target / took).min(4.0);
        // A call that was cut short for another reason is no sign of a slow GPU.
        self.ticks = if fitting < f64::from(ticks) { fitting } else { fitting.max(self.fitting(runs)) };
        (self.runs, self.calls) = (runs.into(), self.calls + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The busy milliseconds of a submission, after thirty calls with each of the waits in turn.
    fn settled(waits_ms: &[f64], tick_ms: f64) -> f64 {
        let mut pacer = Pacer::default();
        for wait_ms in waits_ms.iter().flat_map(|wait| [wait; 30]) {
            let ticks = pacer.pace(100).ticks;
            pacer.record(100, ticks, Duration::from_secs_f64((wait_ms + tick_ms * f64::from(ticks)) / 1e3));
        }
        let pace = pacer.pace(100);
        assert!(pace.submissions(pace.ticks).flatten().eq(0..pace.ticks));
        tick_ms * pace.submissions(pace.ticks).next().unwrap().len() as f64
    }

    #[test]
    fn submissions_take_tens_of_milliseconds_and_calls_outlast_the_wait() {
        assert!((25.0..35.0).contains(&settled(&[0.5], 0.5)));
        assert!((50.0..60.0).contains(&settled(&[100.0], 0.5)));
        assert!((50.0..60.0).contains(&settled(&[0.5, 100.0], 0.5)));
        assert_eq!(settled(&[0.5], 400.0), 400.0);
        assert_eq!(settled(&[0.5], 0.005), 0.005 * f64::from(MOST_TICKS / SUBMISSIONS));
    }
}
