//! A panel of bounds over measurements, along a swept key or through time.

use super::marks::{Reader, When};
use super::palette::other_color;
use super::{Ink, Lines, Mark, Role, Series, Shade, XAxis};
use crate::results::{Bound, Case, Quantity, Results, Topic};
use crate::theory::{Formula, Wide};

/// The steps that each recursion may go through for one panel, and the places at which bounds are worked out.
const MOST_UNROLLED: usize = 2_000_000;
const MOST_PLACES: usize = 60;
/// How far above M, or above the measurements, the axis stretches.
pub(super) const HEADROOM: f64 = 1e4;

pub(super) struct Overlay<'a> {
    results: &'a Results,
    topic: Topic,
    /// Each with its x. Through time there is one, with the steps in a unit of x.
    cases: Vec<(Result<Case, String>, f64)>,
    /// The grid point of each case.
    points: Vec<usize>,
    x: XAxis,
    is_log: bool,
}

pub(super) fn short_title(formula: &Formula) -> String {
    let words: Vec<&str> = formula.title.split([' ', ',']).take(2).collect();
    words.join(" ").replace("Theorem", "Thm").replace("Corollary", "Cor").replace("Recursion ", "")
}

/// From where a bound on a loss difference says nothing.
pub(super) fn vacuous(mut edge: Vec<[f64; 2]>) -> Option<Shade> {
    let ([_, first], [_, last]) = (*edge.first()?, *edge.last()?);
    edge.insert(0, [f64::NEG_INFINITY, first]);
    edge.push([f64::INFINITY, last]);
    Some(Shade { edge, label: "vacuous: over M" })
}

impl<'a> Overlay<'a> {
    pub fn new(results: &'a Results, topic: Topic, mut places: Vec<(usize, f64)>, x: XAxis, is_log: bool) -> Self {
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        let some = places.iter().step_by(places.len().div_ceil(MOST_PLACES).max(1));
        Self {
            results,
            topic,
            points: some.clone().map(|place| place.0).collect(),
            cases: some.map(|(point, x)| (Case::new(results, *point), *x)).collect(),
            x,
            is_log,
        }
    }

    fn covered(&self) -> impl Iterator<Item = (&Case, f64)> {
        self.cases.iter().filter_map(|(case, x)| Some((case.as_ref().ok()?, *x)))
    }

    pub fn is_estimate(&self) -> bool {
        self.covered().any(|(case, _)| case.is_estimate)
    }

    /// Each case with a number of updates, and the x of that.
    fn places(&self) -> Vec<(&Case, u32, f64)> {
        let Some((case, unit)) = self.covered().next().filter(|_| self.x.time_until.is_some()) else {
            return self.covered().map(|(case, x)| (case, case.steps(), x)).collect();
        };
        let count = u64::from(case.steps()).min(MOST_PLACES as u64 / 2);
        let steps = (1..=count).map(|place| (place * u64::from(case.steps()) / count) as u32);
        steps.map(|steps| (case, steps, f64::from(steps) / unit)).collect()
    }

    fn measured(&self, quantity: Quantity, ink: Ink) -> Series {
        let is_timed = self.x.time_until.is_some();
        let marks = |(case, x): (&Case, f64)| {
            let (point, diverged) = (Some(case.point), self.results.diverged(case.point));
            let mark = move |(step, y)| match is_timed {
                true => Mark { x: f64::from(step) / x, y, point, step: Some(step), ..Mark::default() },
                false => Mark { x, y, diverged, point, ..Mark::default() },
            };
            let found = self.results.measured(case, quantity, is_timed);
            let lacking = (found.is_empty() && !is_timed).then_some((0, None));
            found.into_iter().map(|(step, y)| (step, Some(y))).chain(lacking).map(mark)
        };
        let label = if is_timed && quantity == Quantity::Stability { "mean probe" } else { quantity.label() };
        // Stability is measured where no theorem applies too.
        let uncovered = self
            .cases
            .iter()
            .zip(&self.points)
            .filter(|((case, _), _)| case.is_err() && !is_timed && quantity == Quantity::Stability);
        let reader = Reader::new(self.results, When::End, None);
        let uncovered = uncovered.map(|((_, x), point)| reader.mark(*point, *x, self.topic.metric()));
        let mut marks: Vec<Mark> = self.covered().flat_map(marks).chain(uncovered).collect();
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        Series::new(label, ink, Role::Main, marks)
    }

    /// Fails with the reason if no bound applies anywhere. `remarks` gets those that are missing here and there.
    pub fn lines(&self, remarks: &mut Vec<String>) -> Result<Lines, String> {
        let places = self.places();
        let most_unrolled = (MOST_UNROLLED / places.len().max(1)) as u32;
        let found: Vec<_> =
            places.iter().map(|(case, steps, _)| case.bounds(self.topic, *steps, most_unrolled)).collect();
        let mut reasons = self
            .cases
            .iter()
            .filter_map(|(case, _)| case.as_ref().err())
            .chain(found.iter().filter_map(|all| all.as_ref().err()));
        match reasons.next() {
            reason if !found.iter().any(Result::is_ok) => return Err(reason.cloned().unwrap_or_default()),
            reason => remarks.extend(reason.map(|reason| format!("Some settings have no bound. {reason}"))),
        }

        let inks = [Ink::Text, Ink::Faint].into_iter().zip(0..);
        let measured = |(quantity, (ink, marker)): (&Quantity, _)| Series { marker, ..self.measured(*quantity, ink) };
        let mut series: Vec<Series> = self.topic.quantities().iter().zip(inks).map(measured).collect();
        let is_stability = self.topic == Topic::Stability;
        let edge: Vec<[f64; 2]> =
            places.iter().filter_map(|(case, _, x)| Some([*x, case.ceiling().filter(|_| is_stability)?])).collect();
        let means = series.iter().flat_map(|series| &series.marks).filter_map(|mark| Some(mark.y?.mean));
        let ceiling = HEADROOM * edge.iter().map(|[_, y]| *y).chain(means).fold(1.0, f64::max);
        let line = |value: &dyn Fn(usize) -> Option<Wide>| {
            places.iter().enumerate().map(|(place, (.., x))| Mark::exact(*x, value(place), ceiling)).collect::<Vec<_>>()
        };

        let has_burn_in = !edge.is_empty()
            && self
                .covered()
                .any(|(case, _)| case.for_quantity(Quantity::ScaledDistance).constants.M > case.constants.M);
        remarks.extend(
            has_burn_in
                .then(|| "L·distance lies above the loss difference, and may pass a bound that has a burn-in.".into()),
        );
        let is_cut_short = self.x.time_until.is_some() && self.topic == Topic::Excess && series[0].marks.len() == 1;
        remarks.extend(is_cut_short.then(|| "Earlier values need learning curves on the whole training set.".into()));

        let most_seeds = series[0].marks.iter().filter_map(|mark| Some(mark.y?.count)).max();
        let fewer = most_seeds.filter(|count| self.topic == Topic::Excess && *count < self.results.outline.seeds);
        remarks.extend(fewer.map(|count| format!("The excess is of the {count} seeds whose minimum was found.")));

        let mut formulas: Vec<&Formula> = Vec::new();
        for bound in found.iter().flatten().flatten() {
            formulas.extend((!formulas.contains(&bound.formula)).then_some(bound.formula));
        }
        for formula in formulas {
            let own = |place: usize| found[place].iter().flatten().find(|bound| bound.formula == formula);
            let unmet = (0..places.len()).rev().find_map(|place| own(place)?.value.as_ref().err());
            let marks = line(&|place| own(place)?.value.clone().ok());
            let holds = marks.iter().any(|mark| mark.y.is_some());
            remarks.extend(unmet.map(|unmet| {
                format!("{} {}: it {unmet}.", formula.title, if holds { "has gaps" } else { "does not apply" })
            }));
            series.extend(holds.then(|| Series::new(short_title(formula), ink(formula), Role::Exact, marks)));
        }
        if self.is_estimate() {
            let doubled = |place: usize| {
                let (case, steps, _) = places[place];
                Some(Bound::tightest(&case.with_twice_beta().bounds(self.topic, steps, most_unrolled).ok()?)?.1)
            };
            series.push(Series::new("best at 2β", Ink::Color(other_color(4, 6)), Role::Term, line(&doubled)));
        }
        if !edge.is_empty() {
            let trivial = line(&|place| places[place].0.trivial_bound(places[place].1).map(Wide::from));
            series.push(Series::new("bTM/n", Ink::Faint, Role::Term, trivial));
        }
        let (reach, shades) = (edge.iter().map(|[_, y]| 2.0 * y).collect(), vacuous(edge).into_iter().collect());
        Ok(Lines { x: self.x.clone(), is_log: self.is_log, series, reach, shades, ..Lines::default() })
    }
}

/// Formulas that can share a panel differ in colour.
pub(super) fn ink(formula: &Formula) -> Ink {
    let index = match formula.name {
        "recursion_r1" | "thm28" => 1,
        "recursion_r2" | "recursion_r3" | "thm25" | "thm29" | "thm37" => 3,
        _ => 2,
    };
    Ink::Color(other_color(index, 6))
}
