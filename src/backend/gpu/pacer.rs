//! Sizes submissions by how long the last ones took. Systems reset a GPU that is busy for seconds.

use std::time::Duration;

use super::layout::MOST_TICKS;

const BUSY_TIME: Duration = Duration::from_millis(30);

pub struct Pacer {
    /// The time that a submission and its readback should take.
    target: f64,
    /// The ticks that fit that time, for so many runs.
    ticks: f64,
    runs: f64,
}

impl Pacer {
    /// `latency` is the time that an empty submission takes, which is a tenth of a second in some browsers.
    pub fn new(latency: Duration) -> Self {
        Self { target: (BUSY_TIME + latency.mul_f64(1.5)).as_secs_f64(), ticks: 1.0, runs: 1.0 }
    }

    /// Fewer runs are not taken to be faster, since they may leave the GPU half empty.
    pub fn ticks(&self, runs: u32) -> u32 {
        ((self.ticks * (self.runs / f64::from(runs)).min(1.0)) as u32).clamp(1, MOST_TICKS)
    }

    pub fn record(&mut self, runs: u32, ticks: u32, took: Duration) {
        let fitting = f64::from(ticks) * (self.target / took.as_secs_f64()).min(4.0);
        // A submission that was cut short for another reason is no sign of a slow GPU.
        self.ticks = if fitting < f64::from(ticks) { fitting } else { fitting.ceil().max(self.ticks(runs).into()) };
        self.runs = runs.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled_busy_time(latency_ms: f64, tick_ms: f64) -> f64 {
        let mut pacer = Pacer::new(Duration::from_secs_f64(latency_ms / 1e3));
        for _ in 0..30 {
            let ticks = pacer.ticks(100);
            pacer.record(100, ticks, Duration::from_secs_f64((latency_ms + tick_ms * f64::from(ticks)) / 1e3));
        }
        tick_ms * f64::from(pacer.ticks(100))
    }

    #[test]
    fn submissions_settle_at_tens_of_milliseconds_whatever_the_latency() {
        assert!((25.0..35.0).contains(&settled_busy_time(0.5, 0.5)));
        assert!((25.0..90.0).contains(&settled_busy_time(100.0, 0.5)));
        assert_eq!(settled_busy_time(0.5, 400.0), 400.0);
    }
}
