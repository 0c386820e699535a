//! Means over seeds, with intervals from Student's t.

use std::cell::RefCell;
use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// The half-width of the 95% interval. One value has none.
    pub ci95: Option<f64>,
    pub count: usize,
}

impl Estimate {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        Self::among(values, 1)
    }

    /// With an interval wide enough that it and those of the other `candidates` all hold at 95% (Bonferroni).
    pub fn among(values: impl Iterator<Item = f64> + Clone, candidates: usize) -> Option<Self> {
        // Measured from the first value, so that equal values give exactly that mean and no spread.
        let mut rest = values.clone();
        let first = rest.next()?;
        let (count, distances) = rest.fold((1, 0.0), |(count, sum), value| (count + 1, sum + (value - first)));
        let mean = first + distances / count as f64;
        Some(Self::new(mean, values.map(|value| (value - mean).powi(2)).sum(), count, candidates))
    }

    /// `squares` is the sum of the squared distances from the mean.
    pub(crate) fn new(mean: f64, squares: f64, count: usize, candidates: usize) -> Self {
        let ci95 =
            || critical_value(count - 1, candidates as f64) * (squares / (count - 1) as f64 / count as f64).sqrt();
        Self { mean, ci95: (count > 1).then(ci95), count }
    }

    /// Three, or as many more as a small interval needs to show.
    pub(super) fn decimals(&self) -> usize {
        let scale = self.ci95.filter(|ci95| *ci95 > 0.0).unwrap_or(self.mean.abs() / 10.0);
        let decimals = if scale > 0.0 { (-scale.log10().floor()).clamp(3.0, 8.0) as usize } else { 3 };
        // 0.002 ± 0.002 would not show whether the interval holds 0.
        let rounded = |value: f64| (value.abs() * 10f64.powi(decimals as i32)).round();
        decimals + usize::from(self.ci95.is_some_and(|ci95| ci95 > 0.0 && rounded(ci95) == rounded(self.mean)))
    }

    fn rounded(&self, value: f64) -> String {
        if value.abs() < 1e4 { format!("{value:.*}", self.decimals()) } else { format!("{value:.2e}") }
    }

    /// The mean alone, with the digits that its interval supports.
    pub(super) fn mean_text(&self) -> String {
        self.rounded(self.mean)
    }

    /// Whether the interval leaves out zero.
    pub fn is_clear_of_zero(&self) -> bool {
        self.ci95.is_some_and(|ci95| self.mean.abs() > ci95)
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let interval = self.ci95.map_or(String::new(), |ci95| format!(" ± {}", self.rounded(ci95)));
        formatter.pad(&format!("{}{interval}", self.mean_text()))
    }
}

/// The quantile of Student's t at which so many independent intervals all hold at 95%.
pub(super) fn critical_value(freedom: usize, comparisons: f64) -> f64 {
    thread_local! {
        // A quantile takes a search, and a live figure asks for the same few again and again.
        static KNOWN: RefCell<BTreeMap<(usize, u64), f64>> = RefCell::default();
    }
    let search = || {
        // The search loses digits here, where one correction to the normal quantile is exact to eight.
        if freedom > 20_000 {
            let z = -Normal::standard().inverse_cdf(0.025 / comparisons);
            return z + (z.powi(3) + z) / (4.0 * freedom as f64);
        }
        let distribution = StudentsT::new(0.0, 1.0, freedom as f64).expect("there is a degree of freedom");
        -distribution.inverse_cdf(0.025 / comparisons)
    };
    KNOWN.with_borrow_mut(|known| *known.entry((freedom, comparisons.to_bits())).or_insert_with(search))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_are_those_of_scipy() {
        for (freedom, candidates, expected) in [
            (1, 1, 12.70620474),
            (7, 1, 2.364624252),
            (7, 27, 4.852100589),
            (99, 1, 1.984216952),
            (1, 100000, 1273239.545),
            (4, 5000, 27.77164766),
            (999999, 1, 1.959966357),
        ] {
            let found = critical_value(freedom, f64::from(candidates));
            assert!((found / expected - 1.0).abs() < 1e-7, "{freedom}, {candidates}: {found}");
        }
    }

    #[test]
    fn an_interval_is_t_times_the_standard_error() {
        let estimate = Estimate::of([1.0, 2.0, 6.0].into_iter()).unwrap();
        assert_eq!(estimate.to_string(), "3.000 ± 6.572");
        assert_eq!(Estimate::of([0.1; 7].into_iter()), Some(Estimate { mean: 0.1, ci95: Some(0.0), count: 7 }));
        assert_eq!(Estimate { mean: 0.0024, ci95: Some(0.0019), count: 9 }.to_string(), "0.0024 ± 0.0019");
        assert_eq!(Estimate::of([0.5].into_iter()).unwrap().ci95, None);
        assert_eq!(Estimate::of([].into_iter()), None);
    }
}
