//! Shows how far a sweep has come: as a bar on a terminal, and in a log as a line from time to time.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::note;
use crate::results::Results;

const BAR_LENGTH: u64 = 10_000;
/// Lines come at a tenth of the time so far, within these bounds.
const LEAST_PAUSE: Duration = Duration::from_secs(5);
const MOST_PAUSE: Duration = Duration::from_secs(600);

pub(super) struct Progress {
    bar: ProgressBar,
    started: Instant,
    next_line: Duration,
}

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}, {eta} left").expect("a valid template");
        Self { bar: ProgressBar::new(BAR_LENGTH).with_style(style), started: Instant::now(), next_line: LEAST_PAUSE }
    }

    pub fn show(&mut self, results: &Results) {
        let (share, runs) =
            (results.progress(), || format!("{} of {} runs", results.finished, results.outline.own_runs()));
        let position = (share * BAR_LENGTH as f64) as u64;
        if !self.bar.is_hidden() && (position != self.bar.position() || position == 0) {
            self.bar.set_message(runs());
            self.bar.set_position(position);
        }
        // `mpirun` and `srun` give a rank no terminal, even where they have one.
        let elapsed = self.started.elapsed();
        if self.bar.is_hidden() && elapsed >= self.next_line && share > 0.0 && share < 1.0 {
            let left =
                Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 / share - 1.0)).unwrap_or(Duration::MAX);
            note(format!("{:>3}%  {}, about {} left", position * 100 / BAR_LENGTH, runs(), HumanDuration(left)));
            self.next_line = elapsed + (elapsed / 10).clamp(LEAST_PAUSE, MOST_PAUSE);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
