//! Maps values to places along an axis, and picks round ticks.

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
    /// The places of `low` and `high`.
    pub ends: (f32, f32),
}

impl Scale {
    pub fn place(&self, value: f64) -> f32 {
        let warp = |x: f64| if self.is_log { x.ln() } else { x };
        let share = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low));
        // Far enough out to keep the slope of a line that leaves, and near enough for any renderer.
        self.ends.0 + share.clamp(-50.0, 50.0) as f32 * (self.ends.1 - self.ends.0)
    }

    /// Round values with their labels, about `spacing` or more apart.
    pub fn ticks(&self, spacing: f32) -> Vec<(f64, String)> {
        let most = f64::from((self.ends.1 - self.ends.0).abs() / spacing).max(2.0);
        let inside = |value: &f64| (self.low * (1.0 - 1e-9)..=self.high * (1.0 + 1e-9)).contains(value);
        if self.is_log {
            let decades = self.high.log10() - self.low.log10();
            let leads: &[u8] = if 3.0 * decades <= most { &[1, 2, 5] } else { &[1] };
            let powers = (self.low.log10().floor() as i32..=self.high.log10().ceil() as i32)
                .step_by((decades / most).ceil() as usize);
            let values =
                powers.flat_map(|power| leads.iter().filter_map(move |lead| format!("{lead}e{power}").parse().ok()));
            let label =
                |value: f64| if (1e-4..1e6).contains(&value) { value.to_string() } else { format!("{value:e}") };
            return values.filter(inside).map(|value| (value, label(value))).collect();
        }

        let least = (self.high - self.low) / most;
        let power = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|lead| lead * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power);
        let (magnitude, last_digit) = (self.low.abs().max(self.high.abs()), (step.log10() + 1e-9).floor());
        let label = |value: f64| match value == 0.0 {
            true => "0".into(),
            false if (1e-4..1e6).contains(&magnitude) => format!("{value:.*}", (-last_digit).max(0.0) as usize),
            false => format!("{value:.*e}", (value.abs().log10().floor() - last_digit).max(0.0) as usize),
        };
        let counts = (self.low / step - 1e-9).ceil() as i64..=(self.high / step + 1e-9).floor() as i64;
        counts.map(|count| count as f64 * step).map(|value| (value, label(value).replace('-', "−"))).collect()
    }
}

/// The least and the greatest of some values, moved apart if they are as good as equal.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    match high - low {
        span if span < 0.0 => (0.0, 1.0),
        span if span <= (1e-9 * high.abs()).max(1e-290) => {
            let margin = if high.abs() < 1e-280 { 1.0 } else { 0.1 * high.abs() };
            (low - margin, high + margin)
        }
        _ => (low, high),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64, is_log: bool) -> Vec<String> {
        Scale { low, high, is_log, ends: (0.0, 400.0) }.ticks(80.0).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(labels(0.0, 1500.0, false), ["0", "500", "1000", "1500"]);
        assert_eq!(labels(-0.11, 0.32, false), ["−0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(1.0e9, 1.4e9, false), ["1.0e9", "1.1e9", "1.2e9", "1.3e9", "1.4e9"]);
        assert_eq!(labels(25.0, 700.0, true), ["50", "100", "200", "500"]);
        assert_eq!(labels(1e-5, 0.1, true), ["1e-5", "0.0001", "0.001", "0.01", "0.1"]);
    }
}
