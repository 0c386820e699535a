//! Maps values to places along an axis, and picks round ticks.

use super::text::text_width;
use crate::digits::short_number;

/// A value on an axis, and its label.
pub(super) type Tick = (f64, String);

/// A log axis ends at e to this power at the latest, since f64 cannot hold ticks far beyond it.
const LARGEST_LOGARITHM: f64 = 700.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// The values at the ends of the whole axis and of the part in view. On a log axis, their logarithms.
    whole: (f64, f64),
    view: (f64, f64),
    is_log: bool,
    /// The places of the ends of the view.
    ends: (f32, f32),
}

impl Scale {
    /// `shares` of `whole` are in view, as far as f64 can tell them apart.
    pub fn new(mut whole: (f64, f64), is_log: bool, shares: [f64; 2], ends: (f32, f32)) -> Self {
        if is_log {
            whole.0 = whole.0.clamp(-LARGEST_LOGARITHM, LARGEST_LOGARITHM - 1.0);
            whole.1 = whole.1.clamp(1.0 - LARGEST_LOGARITHM, LARGEST_LOGARITHM);
        }
        let [low, high] = shares.map(|share| whole.0 + share * (whole.1 - whole.0));
        let least = 1e-11 * if is_log { low.abs().max(1.0) } else { low.abs() };
        Self { whole, view: (low, high.max(low + least)), is_log, ends }
    }

    /// The same range of values, drawn between other places.
    pub fn between(self, ends: (f32, f32)) -> Self {
        Self { ends, ..self }
    }

    /// A log axis puts values that it has no place for far below all others.
    fn warp(&self, value: f64) -> f64 {
        if self.is_log { value.max(0.0).ln().max(-1e6) } else { value }
    }

    /// Whether a value lies on the whole axis, however it is zoomed.
    pub fn spans(&self, value: f64) -> bool {
        (self.whole.0..=self.whole.1).contains(&self.warp(value))
    }

    /// Whether a value is greater than all that the whole axis holds.
    pub fn is_exceeded_by(&self, value: f64) -> bool {
        self.warp(value) > self.whole.1
    }

    pub fn place(&self, value: f64) -> f64 {
        let share = (self.warp(value) - self.view.0) / (self.view.1 - self.view.0);
        f64::from(self.ends.0) + share.clamp(-1e30, 1e30) * f64::from(self.ends.1 - self.ends.0)
    }

    /// Whether the labels of two ticks, at this font size, can stand side by side.
    pub fn are_clear(&self, left: &Tick, right: &Tick, size: f32) -> bool {
        let needed = (text_width(&left.1, size) + text_width(&right.1, size)) / 2.0 + 6.0;
        (self.place(right.0) - self.place(left.0)).abs() >= needed.into()
    }

    /// As [`Self::ticks`], but far enough apart for labels of this size to stand side by side.
    pub fn ticks_apart(&self, spacing: f32, size: f32) -> Vec<Tick> {
        let widest = self.ticks(spacing).iter().map(|tick| text_width(&tick.1, size)).fold(0.0, f32::max);
        let all = self.ticks(spacing.max(widest + 14.0));
        // Evenly spaced values crowd together at the upper end of a log axis.
        let mut clear = all.clone();
        clear.dedup_by(|next, last| !self.are_clear(last, next, size));
        if clear.len() >= 2 { clear } else { outermost(all) }
    }

    /// Two or more round values with their labels, about `spacing` or more apart where the axis is long enough.
    pub fn ticks(&self, spacing: f32) -> Vec<Tick> {
        let room = f64::from((self.ends.1 - self.ends.0).abs() / spacing).max(2.5);
        let usual = self.round_values(room);
        if usual.len() >= 2 {
            return usual;
        }
        // The roundest values can all miss a range, so less round ones are tried.
        let mut finer = (1..=12).map(|attempt| self.round_values(room * 1.4f64.powi(attempt)));
        let found = finer.find(|ticks| ticks.len() >= 2).unwrap_or(usual);
        if found.len() as f64 <= room + 1.0 { found } else { outermost(found) }
    }

    /// The round values in view, of which there are at most about `most`.
    fn round_values(&self, most: f64) -> Vec<Tick> {
        let [low, high] = [self.view.0, self.view.1].map(|end| if self.is_log { end.exp() } else { end });
        let decades = high.log10() - low.log10();
        if self.is_log && decades > 0.7 {
            let leads: &[u8] = match most / decades {
                3.0.. => &[1, 2, 5],
                room if room >= 1.9 || decades < 2.0 => &[1, 3],
                _ => &[1],
            };
            let powers =
                (low.log10().floor() as i32..=high.log10().ceil() as i32).step_by((decades / most).ceil() as usize);
            let values =
                powers.flat_map(|power| leads.iter().filter_map(move |lead| format!("{lead}e{power}").parse().ok()));
            let inside = |value: &f64| (low * (1.0 - 1e-9)..=high * (1.0 + 1e-9)).contains(value);
            return values.filter(inside).map(|value| (value, short_number(value, 0))).collect();
        }
        if high <= low {
            return Vec::new();
        }

        let least = (high - low) / most;
        let power = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|lead| lead * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power);
        let (magnitude, last_digit) = (low.abs().max(high.abs()), (step.log10() + 1e-9).floor());
        let label = |value: f64| match value == 0.0 {
            true => "0".into(),
            false if (1e-4..1e6).contains(&magnitude) => format!("{value:.*}", (-last_digit).max(0.0) as usize),
            false => format!("{value:.*e}", (value.abs().log10().floor() - last_digit).max(0.0) as usize),
        };
        let counts = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        counts.map(|count| count as f64 * step).map(|value| (value, label(value).replace('-', "−"))).collect()
    }
}

/// The first and the last of some ticks.
fn outermost(mut ticks: Vec<Tick>) -> Vec<Tick> {
    if ticks.len() > 2 {
        ticks.drain(1..ticks.len() - 1);
    }
    ticks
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
    use crate::random::{Purpose, Stream, unit};

    fn labels(low: f64, high: f64, is_log: bool) -> Vec<String> {
        let range = if is_log { (low.ln(), high.ln()) } else { (low, high) };
        Scale::new(range, is_log, [0.0, 1.0], (0.0, 400.0)).ticks(80.0).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(labels(0.0, 1500.0, false), ["0", "500", "1000", "1500"]);
        assert_eq!(labels(-0.11, 0.32, false), ["−0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(1.0e9, 1.4e9, false), ["1.0e9", "1.1e9", "1.2e9", "1.3e9", "1.4e9"]);
        assert_eq!(labels(25.0, 700.0, true), ["50", "100", "200", "500"]);
        assert_eq!(labels(1e-5, 0.1, true), ["1e-5", "0.0001", "0.001", "0.01", "0.1"]);
    }

    #[test]
    fn every_range_gets_two_ticks_with_different_labels() {
        let stream = |case: u32, part: u32| f64::from(unit(Stream::new(1, Purpose::Generated).at(case, part)[0]));
        for case in 0..20_000 {
            let is_log = case % 2 == 0;
            let size =
                10f64.powf(if case % 3 == 0 { 560.0 * stream(case, 0) - 280.0 } else { 8.0 * stream(case, 0) - 4.0 });
            let low = if is_log || stream(case, 1) < 0.5 { size } else { -size };
            let high = low + size * 10f64.powf(12.0 * stream(case, 2) - 8.0);
            let range = if is_log { (low.ln(), high.ln()) } else { (low, high) };
            let length = 20.0 + 500.0 * stream(case, 3).powi(2) as f32;
            let from = 0.9 * stream(case, 4);
            let shares = if case % 5 == 0 { [from, from + 0.1 * stream(case, 5).powi(4)] } else { [0.0, 1.0] };
            let scale = Scale::new(range, is_log, shares, (0.0, length));
            for ticks in [scale.ticks(42.0), scale.ticks_apart(50.0, 12.5)] {
                let is_on_axis = |tick: &Tick| (-0.5..f64::from(length) + 0.5).contains(&scale.place(tick.0));
                assert!(ticks.len() >= 2 && ticks.iter().all(is_on_axis), "{scale:?}: {ticks:?}");
                assert!(ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{scale:?}: {ticks:?}");
            }
        }
    }
}
