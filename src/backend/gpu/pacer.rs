//! Sizes submissions by how long the last ones took. Systems reset a GPU that is busy for seconds.

use std::time::Duration;

use super::layout::MOST_TICKS;

const BUSY_SECONDS: f64 = 0.03;
const MOST_SECONDS: f64 = 0.5;

#[derive(Default)]
pub struct Pacer {
    /// The ticks to submit next, for so many runs.
    ticks: f64,
    runs: f64,
    /// The least time that a submission has lately taken. It may be nearly all waiting: a readback takes a tenth of a
    /// second in some browsers, and longer while the GPU draws.
    shortest: f64,
}

impl Pacer {
    /// Fewer runs are not taken to be faster, since they may leave the GPU half empty.
    pub fn ticks(&self, runs: u32) -> u32 {
        ((self.ticks * (self.runs / f64::from(runs)).min(1.0)) as u32).clamp(1, MOST_TICKS)
    }

    pub fn record(&mut self, runs: u32, ticks: u32, took: Duration) {
        let took = took.as_secs_f64();
        self.shortest = if ticks == 1 { took } else { self.shortest.min(took) };
        // Leaving room for twice the shortest keeps a long wait from holding submissions at one tick.
        let target = (BUSY_SECONDS + 2.0 * self.shortest).min(MOST_SECONDS);
        let fitting = f64::from(ticks) * (target / took).min(4.0);
        // A submission that was cut short for another reason is no sign of a slow GPU.
        self.ticks = if fitting < f64::from(ticks) { fitting } else { fitting.max(self.ticks(runs).into()) };
        self.runs = runs.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The busy milliseconds of a submission, after thirty with each of the waits in turn.
    fn settled(waits_ms: &[f64], tick_ms: f64) -> f64 {
        let mut pacer = Pacer::default();
        for wait_ms in waits_ms.iter().flat_map(|wait| [wait; 30]) {
            let ticks = pacer.ticks(100);
            pacer.record(100, ticks, Duration::from_secs_f64((wait_ms + tick_ms * f64::from(ticks)) / 1e3));
        }
        tick_ms * f64::from(pacer.ticks(100))
    }

    #[test]
    fn submissions_take_tens_of_milliseconds_or_as_long_as_the_wait() {
        assert!((25.0..35.0).contains(&settled(&[0.5], 0.5)));
        assert!((100.0..140.0).contains(&settled(&[100.0], 0.5)));
        assert!((100.0..140.0).contains(&settled(&[0.5, 100.0], 0.5)));
        assert_eq!(settled(&[0.5], 400.0), 400.0);
    }
}
