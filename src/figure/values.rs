//! Fills the lines of a panel with the values of some results.

use super::best_methods::best_lines;
use super::best_steps::BestSteps;
use super::bounds::Overlay;
use super::grouping::Grouping;
use super::marks::{Reader, When, flag_outliers};
use super::series::blank_series;
use super::{Lines, Mark, Role, Series, XAxis};
use crate::experiment::{Metric, Plotted};
use crate::results::{Results, Topic};
use crate::sweep::Outline;

impl<'a> Grouping<'a> {
    /// The measurements of one line, to draw bounds over.
    pub fn overlay(&self, results: &'a Results, topic: Topic, line: &[usize]) -> Overlay<'a> {
        let x = self.x_axis(&[line.to_vec()]);
        let placed = |column: usize| {
            line.iter().filter_map(|point| Some((*point, x.place(self.outline, *point, column)?))).collect()
        };
        let places = self.column.map_or_else(|| vec![(line[0], self.steps_per_unit(line[0]))], placed);
        Overlay::new(results, topic, places, x, self.spec.log.is_none_or(|log| log.y))
    }

    /// With `on`, marks are placed on that axis, and those that have no place on it are left out.
    pub fn lines(&self, results: &Results, facet: &[Vec<usize>], when: When, on: Option<&XAxis>) -> Lines {
        let facet = &facet[..facet.len().min(self.most_lines())];
        let x = on.cloned().unwrap_or_else(|| self.x_axis(facet));
        let (series, lines) = match self.shows_best_methods() {
            true => best_lines(results, facet, self.column, &self.tuned_columns),
            false => (blank_series(self.outline, facet, &self.line_columns), facet.to_vec()),
        };
        let is_log = self.spec.log.is_some_and(|log| log.y);
        let Plotted::Metric(metric) = self.spec.y else {
            let column = self.column.expect("the best t_d is drawn against a key");
            return Lines { is_log, ..BestSteps::new(results, self.unit).lines(series, &lines, column, x) };
        };

        let filled = |when: When| {
            let reader = Reader::new(results, when, None);
            let fill = |(blank, line): (&Series, &Vec<usize>)| Series {
                marks: self.marks(reader, blank.role, line, metric, &x),
                ..blank.clone()
            };
            let mut all: Vec<Series> = series.iter().zip(&lines).map(fill).collect();
            // A share cannot be wild, though its fall can flatten other lines.
            let is_bounded = metric == Metric::DeadUnits || (metric.is_better_high() && all.len() == 1);
            if !is_log && !is_bounded {
                let losses = |(series, line): (&Series, &Vec<usize>)| match metric {
                    Metric::TestLoss => series.marks.clone(),
                    _ => self.marks(reader, series.role, line, Metric::TestLoss, &x),
                };
                let losses: Vec<Vec<Mark>> = all.iter().zip(&lines).map(losses).collect();
                flag_outliers(&mut all, &losses);
            }
            all
        };
        let at_end = (when != When::End).then(|| filled(When::End)).into_iter().flatten().flat_map(|s| s.marks);
        // Twins start at 0, and an axis without it would make a flat line look steep.
        let zero =
            matches!(metric, Metric::TwinDistance | Metric::TwinLossDifference | Metric::Stability).then_some(0.0);
        let reach = at_end.filter(|mark| !mark.is_outlier).filter_map(|mark| Some(mark.y?.mean)).chain(zero).collect();
        let series = filled(when);
        Lines { x, is_log, is_better_high: metric.is_better_high(), series, reach, ..Lines::default() }
    }

    /// The marks of one line, from left to right.
    fn marks(&self, reader: Reader, role: Role, line: &[usize], metric: Metric, x: &XAxis) -> Vec<Mark> {
        let Some(column) = self.column else { return reader.curve(line[0], self.steps_per_unit(line[0]), metric) };
        let mark = |point: &usize| Some(reader.mark(*point, x.place(self.outline, *point, column)?, metric));
        let mut marks: Vec<Mark> = line.iter().filter_map(mark).collect();
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        if let (Role::Baseline, [mark]) = (role, &mut marks[..]) {
            mark.error_bar = mark.y.and_then(|y| Some([y.mean - y.ci95?, y.mean + y.ci95?]));
            // SGD may have been run as μ = 0 with any t_d, but its place is where there is no momentum.
            let has_place_for_zero = column == Outline::MOMENTUM_STEPS && x.categories.is_empty() && !x.is_log;
            if has_place_for_zero && self.outline.points[line[0]].momentum == 0.0 {
                mark.x = 0.0;
            }
        }
        marks
    }
}
