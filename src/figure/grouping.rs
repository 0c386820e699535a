//! Sorts the grid points of one `[[figure]]` into panels and lines.

use std::collections::{BTreeMap, BTreeSet};

use super::axis::key_axis;
use super::bounds::Overlay;
use super::marks::{Reader, When, flag_outliers};
use super::names::short_name;
use super::palette::MOST_COLORS;
use super::series::blank_series;
use super::{Lines, Mark, Series, XAxis};
use crate::error::{Result, bad_input, require, some_of};
use crate::experiment::{Along, Metric, PanelKind, PanelSpec, plain};
use crate::limits;
use crate::results::{Results, Topic};
use crate::sweep::Outline;

/// More lines than this cannot be told apart, and would only slow the drawing.
const MOST_LINES: usize = 60;
const MOST_ROWS: usize = 200;

pub(super) fn topic_of(spec: &PanelSpec) -> Option<Topic> {
    Topic::ALL.into_iter().find(|topic| spec.kind == PanelKind::Bounds && topic.metric() == spec.y)
}

/// Nothing is averaged but seeds.
pub(super) struct Grouping<'a> {
    outline: &'a Outline,
    pub spec: &'a PanelSpec,
    along: Along,
    /// The column on the x axis, unless that is time.
    column: Option<usize>,
    line_columns: Vec<usize>,
    facet_columns: Vec<usize>,
    /// For each panel, the points of each line.
    pub facets: Vec<Vec<Vec<usize>>>,
}

impl<'a> Grouping<'a> {
    pub fn new(outline: &'a Outline, spec: &'a PanelSpec) -> Result<Self> {
        let (metric, has_curves) = (spec.y.word(), outline.experiment.settings().curve_points > 0);
        require!(outline.metrics().contains(&spec.y), "`{metric}` was not measured; it needs {}", spec.y.needs());
        let is_overlay = spec.kind == PanelKind::Bounds;
        require!(
            !is_overlay || topic_of(spec).is_some(),
            "there are bounds on `stability`, `gradient_norm` and `objective`, and none on `{metric}`"
        );
        let place = |name: &str| outline.column(name).ok_or_else(|| bad_input!("`{name}` is not swept"));
        let mut kept: Vec<usize> = (0..outline.points.len()).collect();
        for (key, wanted) in &spec.only {
            let (column, values) = (place(key.name)?, wanted.as_array().into_iter().flatten().chain([wanted]));
            let (labels, values) = (&outline.columns[column].labels, values.map(plain).collect::<Vec<_>>());
            let point = |index: &usize| &outline.points[*index];
            kept.retain(|i| {
                values.contains(&point(i).cells[column]) || values.contains(&labels[point(i).choices[column]])
            });
            require!(!kept.is_empty(), "no run has {} = {wanted}; its values are {}", key.name, some_of(labels));
        }

        let choice = |point: usize, column: usize| outline.points[point].choices[column];
        let differs = |column: &usize| kept.iter().any(|point| choice(*point, *column) != choice(kept[0], *column));
        let varied: Vec<usize> = outline.varied().filter(differs).collect();
        let is_named = |column: usize| spec.series.iter().flatten().any(|key| key.name == outline.columns[column].key);
        let free = || varied.iter().copied().filter(|column| !is_named(*column));
        let usual = free().find(|column| *column == Outline::MOMENTUM_STEPS).or(free().next());
        let is_final = spec.y == Metric::Stability && !is_overlay;
        let has_time = has_curves && outline.points[0].steps > 0 && !is_final;
        let usual = usual.or((!has_time).then_some(Outline::MOMENTUM_STEPS));
        let along = spec.x.or(usual.map(|column| Along::Key(outline.columns[column].key()))).unwrap_or(Along::Step);
        let column = if let Along::Key(key) = along { Some(place(key.name)?) } else { None };
        require!(column.is_some() || has_curves, "there are no learning curves; set `record.curve_points`");
        require!(
            column.is_some() || !is_final,
            "`stability` is measured at the end; through time, use `twin_loss_difference`"
        );
        require!(along != Along::Epoch || outline.epoch(0).is_some(), "these results do not state n; use `step`");

        // A control always goes beside its line.
        let is_line = |other: &usize| {
            !is_overlay && (spec.series.is_none() || is_named(*other) || outline.columns[*other].key == "method")
        };
        let (mut line_columns, mut facet_columns): (Vec<usize>, Vec<usize>) =
            varied.into_iter().filter(|other| Some(*other) != column).partition(is_line);
        if spec.series.is_none() && spec.kind == PanelKind::Lines {
            facet_columns = columns_for_panels(outline, &kept, &line_columns);
            line_columns.retain(|column| !facet_columns.contains(column));
        }
        let number = |point: usize, columns: &[usize]| {
            columns.iter().fold(0, |number, c| number * outline.columns[*c].labels.len() + choice(point, *c))
        };
        let mut facets = BTreeMap::<usize, BTreeMap<usize, Vec<usize>>>::new();
        for point in kept.iter().copied() {
            let lines = facets.entry(number(point, &facet_columns)).or_default();
            lines.entry(number(point, &line_columns)).or_default().push(point);
        }
        let facets = facets.into_values().map(|lines| lines.into_values().collect()).collect();
        Ok(Self { outline, spec, along, column, line_columns, facet_columns, facets })
    }

    /// The same grouping of other results, if they have the same x axis.
    pub fn alike(&self, other: &'a Outline) -> Option<Self> {
        Self::new(other, self.spec).ok().filter(|theirs| theirs.along == self.along)
    }

    pub fn most_lines(&self) -> usize {
        if self.spec.kind == PanelKind::Lines { MOST_LINES } else { MOST_ROWS }
    }

    /// What sets a panel apart from the others, and from the whole sweep.
    pub fn facet_name(&self, facet: &[Vec<usize>]) -> String {
        let filtered = self.spec.only.iter().filter_map(|(key, _)| self.outline.column(key.name));
        let is_fixed = |column: &usize| Some(*column) != self.column && !self.line_columns.contains(column);
        let mut columns: Vec<usize> = self.facet_columns.iter().copied().chain(filtered.filter(is_fixed)).collect();
        columns.sort_unstable();
        columns.dedup();
        let points = facet.concat();
        let is_control = points.iter().all(|point| self.outline.points[*point].is_control);
        let name = |column: usize| match short_name(self.outline, &points, column) {
            name if column != Outline::MOMENTUM_STEPS || name == "SGD" => name,
            name if is_control => format!("long steps {name}"),
            name => format!("momentum {name}"),
        };
        columns.into_iter().map(name).collect::<Vec<_>>().join(", ")
    }

    /// The steps in one unit of a time axis.
    fn unit(&self, point: usize) -> f64 {
        self.outline.epoch(point).filter(|_| self.along == Along::Epoch).unwrap_or(1) as f64
    }

    fn x_axis(&self, facet: &[Vec<usize>]) -> XAxis {
        let wants_log = self.spec.log.map(|log| log.x);
        let Some(column) = self.column else {
            let ends = facet.iter().map(|line| f64::from(self.outline.points[line[0]].steps) / self.unit(line[0]));
            let (label, is_log) = (if self.along == Along::Epoch { "Epoch" } else { "Step" }, wants_log == Some(true));
            return XAxis { label: label.into(), is_log, time_until: ends.reduce(f64::max), ..XAxis::default() };
        };
        // A log y alone leaves x to its own judgement.
        let wants_log = wants_log.filter(|wanted| *wanted || self.spec.log.is_some_and(|log| !log.y));
        key_axis(self.outline, column, &facet.concat(), wants_log)
    }

    pub fn overlay(&self, results: &'a Results, topic: Topic, line: &[usize]) -> Overlay<'a> {
        let x = self.x_axis(&[line.to_vec()]);
        let placed = |column: usize| {
            line.iter().filter_map(|point| Some((*point, x.place(self.outline, *point, column)?))).collect()
        };
        let places = self.column.map_or_else(|| vec![(line[0], self.unit(line[0]))], placed);
        Overlay::new(results, topic, places, x, self.spec.log.is_none_or(|log| log.y))
    }

    /// With `on`, marks are placed on that axis, and those that have no place on it are left out.
    pub fn lines(&self, results: &Results, facet: &[Vec<usize>], when: When, on: Option<&XAxis>) -> Lines {
        let (outline, spec, facet) = (self.outline, self.spec, &facet[..facet.len().min(self.most_lines())]);
        let x = on.cloned().unwrap_or_else(|| self.x_axis(facet));
        let place = |point: usize, column: usize| x.place(outline, point, column);
        let marks = |reader: Reader, line: &Vec<usize>, metric: Metric| {
            let Some(column) = self.column else { return reader.curve(line[0], self.unit(line[0]), metric) };
            let mut marks: Vec<Mark> =
                line.iter().filter_map(|point| Some(reader.mark(*point, place(*point, column)?, metric))).collect();
            marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            marks
        };
        let is_log = spec.log.is_some_and(|log| log.y);
        let filled = |when: When| {
            let reader = Reader::new(results, when, None);
            let mut all = blank_series(outline, facet, self.column, &self.line_columns);
            all.iter_mut().zip(facet).for_each(|(series, line)| series.marks = marks(reader, line, spec.y));
            // A share cannot be wild, though its fall can flatten other lines.
            let is_bounded = spec.y == Metric::DeadUnits || (spec.y.is_better_high() && all.len() == 1);
            if !is_log && !is_bounded {
                let loss = |(series, line): (&Series, _)| match spec.y {
                    Metric::TestLoss => series.marks.clone(),
                    _ if self.column.is_none() => marks(reader, line, Metric::TestLoss),
                    _ => series
                        .marks
                        .iter()
                        .filter_map(|mark| Some(reader.mark(mark.point?, mark.x, Metric::TestLoss)))
                        .collect(),
                };
                let losses: Vec<Vec<Mark>> = all.iter().zip(facet).map(loss).collect();
                flag_outliers(&mut all, &losses);
            }
            all
        };
        let at_end = (when != When::End).then(|| filled(When::End)).into_iter().flatten().flat_map(|s| s.marks);
        // Twins start at 0, and an axis without it would make a flat line look steep.
        let zero =
            matches!(spec.y, Metric::TwinDistance | Metric::TwinLossDifference | Metric::Stability).then_some(0.0);
        let reach = at_end.filter(|mark| !mark.is_outlier).filter_map(|mark| Some(mark.y?.mean)).chain(zero).collect();
        let (series, is_better_high) = (filled(when), spec.y.is_better_high());
        Lines { x, is_log, is_better_high, series, reach, ..Lines::default() }
    }
}

/// Those of `line_columns` that get a panel for each value, so that no panel has more lines than there are colours.
///
/// It takes as few panels as will do, and no more than the figure has room for.
fn columns_for_panels(outline: &Outline, points: &[usize], line_columns: &[usize]) -> Vec<usize> {
    let values = |column: &usize| {
        points.iter().map(|point| outline.points[*point].choices[*column]).collect::<BTreeSet<_>>().len()
    };
    // A control has the colour of its line.
    let mut left: Vec<usize> = line_columns.iter().copied().filter(|c| outline.columns[*c].key != "method").collect();
    left.sort_by_cached_key(values);
    let mut room = limits::PANELS / outline.experiment.panels().len();
    let mut moved = Vec::new();
    loop {
        let lines: usize = left.iter().map(values).product();
        let fitting = || (0..left.len()).filter(|index| values(&left[*index]) <= room);
        let enough = fitting().find(|index| lines / values(&left[*index]) <= MOST_COLORS);
        let Some(index) = enough.or(fitting().next_back()).filter(|_| lines > MOST_COLORS && left.len() > 1) else {
            return moved;
        };
        room /= values(&left[index]);
        moved.push(left.remove(index));
    }
}
