//! The numbers of a line: means over seeds, at the end of training or along the way.

use super::{Mark, Series};
use crate::results::{Estimate, Metric, Results};
use crate::sweep::Measures;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum When {
    /// Until a first run has finished, this is the latest point of each learning curve.
    #[default]
    End,
    /// A share of each run's length.
    Share(f64),
}

impl When {
    /// The last step that is shown of a run of this length.
    pub fn step(self, steps: u32) -> u32 {
        match self {
            Self::End => steps,
            // A curve's steps are rounded, with halves going up.
            Self::Share(share) => (share * f64::from(steps) + 1e-6).round() as u32,
        }
    }
}

/// Whether there are only learning curves to show so far.
pub(super) fn is_provisional(results: &Results) -> bool {
    results.seconds.is_none() && results.finished == results.all_diverged()
}

/// Reads marks off some results.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    results: &'a Results,
    when: When,
    is_provisional: bool,
    /// Counted from the first. By default all.
    seed: Option<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(results: &'a Results, when: When, seed: Option<usize>) -> Self {
        Self { results, when, is_provisional: is_provisional(results), seed }
    }

    fn runs(self, point: usize) -> impl Iterator<Item = usize> + Clone {
        let outline = &self.results.outline;
        self.seed.map_or(0..outline.seeds, |seed| seed..seed + 1).map(move |seed| seed * outline.points.len() + point)
    }

    fn measures(self, run: usize, step: u32) -> Option<&'a Measures> {
        let (results, curve) = (self.results, &self.results.curves[run]);
        match self.when {
            When::End if !self.is_provisional => results.measures(run),
            _ if results.diverged_at(run).is_some_and(|diverged| diverged <= step) => None,
            When::End => Some(&curve.last()?.1),
            When::Share(_) => {
                let has_come_so_far = curve.last()?.0 >= step;
                curve[..curve.partition_point(|point| point.0 <= step)].last().filter(|_| has_come_so_far).map(|p| &p.1)
            }
        }
    }

    pub fn mark(self, point: usize, x: f64, metric: Metric) -> Mark {
        let step = self.when.step(self.results.outline.points[point].steps);
        let runs = self.runs(point);
        let y = match (metric, self.when, self.seed) {
            // Its interval is wider than the spread of the seeds alone.
            (Metric::Stability, When::End, None) => self.results.estimate(point, metric),
            _ => Estimate::of(runs.clone().filter_map(|run| self.measures(run, step)?.get(metric))),
        };
        Mark {
            x,
            y,
            diverged: runs.filter(|run| self.results.diverged_at(*run).is_some_and(|at| at <= step)).count(),
            point: Some(point),
            step: (self.when != When::End).then_some(step),
            ..Mark::default()
        }
    }

    /// A point's mean learning curve, with x in units of `unit` steps. Diverged runs are counted where the first went.
    pub fn curve(self, point: usize, unit: f64, metric: Metric) -> Vec<Mark> {
        let (results, runs) = (self.results, self.runs(point));
        let last = self.when.step(results.outline.points[point].steps);
        let mark = |step: u32, y| Mark {
            x: f64::from(step) / unit,
            y,
            point: Some(point),
            step: Some(step),
            ..Mark::default()
        };
        let means = results.mean_curve(point, self.seed, metric).into_iter();
        let mut marks: Vec<Mark> = means.take_while(|(step, _)| *step <= last).map(|(step, y)| mark(step, y)).collect();
        let gone = runs.filter_map(|run| results.diverged_at(run)).filter(|step| *step <= last);
        if let Some(first) = gone.clone().min() {
            let place = marks.partition_point(|mark| mark.step < Some(first));
            if place == marks.len() {
                marks.push(mark(first, None));
            }
            marks[place].diverged = gone.count();
        }
        marks
    }
}

/// One wild line must not flatten the others. `losses` has the test losses at the marks of `series`.
///
/// A loss is wild if it is over 1, and over twice the best line's median. A line is wild if it has such a loss, and its own
/// median is that high too. Then all of it that lies above the other lines counts as wild.
pub(super) fn flag_outliers(series: &mut [Series], losses: &[Vec<Mark>]) {
    let sorted = |marks: &Vec<Mark>| {
        let mut means: Vec<f64> = marks.iter().filter_map(|mark| Some(mark.y?.mean)).collect();
        means.sort_by(f64::total_cmp);
        means
    };
    let lines: Vec<Vec<f64>> = losses.iter().map(sorted).collect();
    let median = |line: &Vec<f64>| line.get(line.len().saturating_sub(1) / 2).copied();
    let twice_best = 2.0 * lines.iter().filter_map(median).fold(f64::INFINITY, f64::min);
    let bound = twice_best.max(1.0);
    let is_wild = |line: &Vec<f64>| median(line) > Some(twice_best) && line.last() > Some(&bound);
    let tame =
        lines.iter().filter(|line| !is_wild(line)).flatten().copied().filter(|loss| *loss <= bound).reduce(f64::max);
    for ((series, losses), line) in series.iter_mut().zip(losses).zip(&lines) {
        let bound = tame.filter(|_| is_wild(line)).unwrap_or(bound);
        for (mark, loss) in series.marks.iter_mut().zip(losses) {
            mark.is_outlier = loss.y.is_some_and(|y| y.mean > bound);
        }
    }
}
