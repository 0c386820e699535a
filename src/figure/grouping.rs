//! Sorts the grid points of one `[[figure]]` into panels and lines.

use std::collections::BTreeMap;

use super::XAxis;
use super::axis::{by_value, key_axis};
use super::best_steps::Unit;
use super::names::short_name;
use super::palette::MOST_COLORS;
use crate::error::{Result, bad_input, require, some_of};
use crate::experiment::{Along, Metric, PanelKind, PanelSpec, Plotted, plain};
use crate::limits;
use crate::results::{Family, Topic};
use crate::sweep::Outline;

/// More lines than this cannot be told apart, and would only slow the drawing.
const MOST_LINES: usize = 60;
const MOST_ROWS: usize = 200;

/// The grid points of each line of one panel.
pub(super) type Facet = Vec<Vec<usize>>;

pub(super) fn topic_of(spec: &PanelSpec) -> Option<Topic> {
    Topic::ALL.into_iter().find(|topic| spec.kind == PanelKind::Bounds && spec.y == topic.metric())
}

/// Nothing is averaged but seeds.
pub(super) struct Grouping<'a> {
    pub outline: &'a Outline,
    pub spec: &'a PanelSpec,
    along: Along,
    /// The column on the x axis, unless that is time.
    pub column: Option<usize>,
    /// The columns in which the lines of a panel differ.
    pub line_columns: Vec<usize>,
    facet_columns: Vec<usize>,
    /// The columns of which only the best value is drawn. There are none unless the sweep is tuned and has many lines.
    pub tuned_columns: Vec<usize>,
    /// What a best t_d is counted in.
    pub unit: Unit,
    pub facets: Vec<Facet>,
}

impl<'a> Grouping<'a> {
    pub fn new(outline: &'a Outline, spec: &'a PanelSpec) -> Result<Self> {
        let kept = kept_points(outline, spec)?;
        let mut varied: Vec<usize> = outline.varied().filter(|c| by_value(outline, &kept, *c).len() > 1).collect();
        let along = match spec.y {
            Plotted::Metric(metric) => along_for_metric(outline, spec, metric, &varied)?,
            Plotted::BestMomentumSteps => along_for_best_steps(outline, spec, &varied)?,
        };
        let column = if let Along::Key(key) = along { Some(swept_column(outline, key.name)?) } else { None };
        let is_of_best_steps = spec.y == Plotted::BestMomentumSteps;
        varied.retain(|other| Some(*other) != column && !(is_of_best_steps && *other == Outline::MOMENTUM_STEPS));

        let mut grouping = Self {
            outline,
            spec,
            along,
            column,
            line_columns: varied,
            facet_columns: Vec::new(),
            tuned_columns: Vec::new(),
            unit: Unit::of(outline, &kept),
            facets: Vec::new(),
        };
        grouping.assign_columns(&kept);
        grouping.facets = grouping.sorted(&kept);
        Ok(grouping)
    }

    /// Moves columns from the lines to the panels, or to those that are tuned.
    fn assign_columns(&mut self, kept: &[usize]) {
        let (outline, spec) = (self.outline, self.spec);
        self.tuned_columns = self.columns_to_tune(kept);
        if spec.y == Plotted::BestMomentumSteps {
            self.line_columns.retain(|column| !self.tuned_columns.contains(column));
        }
        let others = self.line_columns.iter().copied();
        self.facet_columns = match (spec.kind, &spec.series) {
            (PanelKind::Bounds, _) => others.collect(),
            // A control always goes beside its line.
            (_, Some(_)) => others.filter(|c| !is_in_series(outline, spec, *c) && !is_method(outline, *c)).collect(),
            (PanelKind::HeatMap, None) => Vec::new(),
            (PanelKind::Lines, None) if self.shows_best_methods() => {
                outline.problem_columns().into_iter().filter(|column| self.line_columns.contains(column)).collect()
            }
            (PanelKind::Lines, None) => columns_for_panels(outline, kept, &self.line_columns),
        };
        self.line_columns.retain(|column| !self.facet_columns.contains(column));
    }

    /// Empty if the panel asks for certain lines, or if a line for every setting is still easy to read.
    fn columns_to_tune(&self, kept: &[usize]) -> Vec<usize> {
        let (outline, spec) = (self.outline, self.spec);
        let mut tuned = outline.tuned_columns();
        let is_picked = |column: usize| column == Outline::MOMENTUM || tuned.contains(&column);
        let picks_settings = spec.only.iter().filter_map(|(key, _)| outline.column(key.name)).any(is_picked);
        // A sweep of μ and t_d alone asks how those matter, so all its lines are wanted.
        let is_tuned = outline.experiment.tune.is_some() || tuned.iter().any(|c| *c > Outline::MOMENTUM_STEPS);
        tuned.retain(|column| self.line_columns.contains(column));
        tuned.sort_unstable();

        let is_of_best_steps = spec.y == Plotted::BestMomentumSteps;
        let most_lines = if spec.x.is_none() || is_of_best_steps { Family::ALL.len() } else { MOST_COLORS };
        let is_crowded = count_lines(outline, kept, &self.line_columns) > most_lines;
        let is_automatic = spec.series.is_none() && spec.kind == PanelKind::Lines && !picks_settings;
        if is_tuned && is_crowded && is_automatic && (is_of_best_steps || outline.compares_methods()) {
            tuned
        } else {
            Vec::new()
        }
    }

    /// Whether each method is drawn at its best, in place of the lines of a facet.
    pub fn shows_best_methods(&self) -> bool {
        !self.tuned_columns.is_empty() && self.spec.y != Plotted::BestMomentumSteps
    }

    fn sorted(&self, kept: &[usize]) -> Vec<Facet> {
        let outline = self.outline;
        let number = |point: usize, columns: &[usize]| {
            let choices = &outline.points[point].choices;
            columns.iter().fold(0, |number, column| number * outline.columns[*column].labels.len() + choices[*column])
        };
        // Each grid point, with one that has the values of its panel. They differ where μ = 0 is the SGD of every other μ.
        let mut placed: Vec<(usize, usize)> = kept.iter().map(|point| (*point, *point)).collect();
        if self.shows_best_methods() && self.facet_columns.contains(&Outline::MOMENTUM) {
            let problems = outline.problems();
            placed = problems.iter().flat_map(|own| own.points.iter().map(|point| (*point, own.example))).collect();
            placed.retain(|(point, _)| kept.binary_search(point).is_ok());
        }
        let mut facets = BTreeMap::<usize, BTreeMap<(bool, usize), Vec<usize>>>::new();
        for (point, example) in placed {
            let facet = number(example, &self.facet_columns);
            // A panel is named after its first line, so lines that it shares with other panels go last.
            let line = (number(point, &self.facet_columns) != facet, number(point, &self.line_columns));
            facets.entry(facet).or_default().entry(line).or_default().push(point);
        }
        facets.into_values().map(|lines| lines.into_values().collect()).collect()
    }

    /// The same grouping of other results, if they have the same axes.
    pub fn alike(&self, other: &'a Outline) -> Option<Self> {
        let has_same_y = |theirs: &Self| theirs.unit == self.unit || self.spec.y != Plotted::BestMomentumSteps;
        Self::new(other, self.spec).ok().filter(|theirs| theirs.along == self.along && has_same_y(theirs))
    }

    pub fn most_lines(&self) -> usize {
        match self.spec.kind {
            _ if self.shows_best_methods() => usize::MAX,
            PanelKind::Lines => MOST_LINES,
            _ => MOST_ROWS,
        }
    }

    /// What sets a panel apart from the others, and from the whole sweep.
    pub fn facet_name(&self, facet: &[Vec<usize>]) -> String {
        let points = facet.concat();
        let filtered = self.spec.only.iter().filter_map(|(key, _)| self.outline.column(key.name));
        let is_fixed =
            |column: &usize| Some(*column) != self.column && by_value(self.outline, &points, *column).len() == 1;
        let mut columns: Vec<usize> = self.facet_columns.iter().copied().chain(filtered.filter(is_fixed)).collect();
        columns.sort_unstable();
        columns.dedup();
        let is_control = points.iter().all(|point| self.outline.points[*point].is_control);
        let name = |column: usize| match short_name(self.outline, &points, column) {
            name if column != Outline::MOMENTUM_STEPS || name == "SGD" => name,
            name if is_control => format!("long steps {name}"),
            name => format!("momentum {name}"),
        };
        columns.into_iter().map(name).collect::<Vec<_>>().join(", ")
    }

    /// The steps in one unit of a time axis.
    pub fn steps_per_unit(&self, point: usize) -> f64 {
        self.outline.epoch(point).filter(|_| self.along == Along::Epoch).unwrap_or(1) as f64
    }

    pub fn x_axis(&self, facet: &[Vec<usize>]) -> XAxis {
        let wants_log = self.spec.log.map(|log| log.x);
        let Some(column) = self.column else {
            let end = |line: &Vec<usize>| f64::from(self.outline.points[line[0]].steps) / self.steps_per_unit(line[0]);
            let label = if self.along == Along::Epoch { "Epoch" } else { "Step" };
            let time_until = facet.iter().map(end).reduce(f64::max);
            return XAxis { label: label.into(), is_log: wants_log == Some(true), time_until, ..XAxis::default() };
        };
        // A log y alone leaves x to its own judgement.
        let wants_log = wants_log.filter(|wanted| *wanted || self.spec.log.is_some_and(|log| !log.y));
        key_axis(self.outline, column, &facet.concat(), wants_log)
    }
}

fn swept_column(outline: &Outline, name: &str) -> Result<usize> {
    outline.column(name).ok_or_else(|| bad_input!("`{name}` is not swept"))
}

fn is_in_series(outline: &Outline, spec: &PanelSpec, column: usize) -> bool {
    spec.series.iter().flatten().any(|key| key.name == outline.columns[column].key)
}

fn is_method(outline: &Outline, column: usize) -> bool {
    outline.columns[column].key == "method"
}

/// The grid points that `where` keeps, in rising order.
fn kept_points(outline: &Outline, spec: &PanelSpec) -> Result<Vec<usize>> {
    let mut kept: Vec<usize> = (0..outline.points.len()).collect();
    for (key, wanted) in &spec.only {
        let column = swept_column(outline, key.name)?;
        let labels = &outline.columns[column].labels;
        let values: Vec<String> = wanted.as_array().into_iter().flatten().chain([wanted]).map(plain).collect();
        kept.retain(|index| {
            let point = &outline.points[*index];
            values.contains(&point.cells[column]) || values.contains(&labels[point.choices[column]])
        });
        require!(!kept.is_empty(), "no run has {} = {wanted}; its values are {}", key.name, some_of(labels));
    }
    Ok(kept)
}

/// What a metric is drawn against. It fails if the sweep does not measure that.
fn along_for_metric(outline: &Outline, spec: &PanelSpec, metric: Metric, varied: &[usize]) -> Result<Along> {
    let (word, has_curves) = (metric.word(), outline.experiment.settings().curve_points > 0);
    require!(outline.metrics().contains(&metric), "`{word}` was not measured; it needs {}", metric.needs());
    let has_bounds = spec.kind == PanelKind::Bounds;
    require!(!has_bounds || topic_of(spec).is_some(), "{}", no_bounds_on(word));

    let is_final = metric == Metric::Stability && !has_bounds;
    let has_time = has_curves && outline.points[0].steps > 0 && !is_final;
    let free = || varied.iter().copied().filter(|column| !is_in_series(outline, spec, *column));
    let usual = free().find(|column| *column == Outline::MOMENTUM_STEPS).or(free().next());
    let usual = usual.or((!has_time).then_some(Outline::MOMENTUM_STEPS));
    let along = spec.x.or(usual.map(|column| Along::Key(outline.columns[column].key()))).unwrap_or(Along::Step);
    if !matches!(along, Along::Key(_)) {
        require!(has_curves, "there are no learning curves; set `record.curve_points`");
        require!(!is_final, "`stability` is measured at the end; through time, use `twin_loss_difference`");
        require!(along != Along::Epoch || outline.epoch(0).is_some(), "these results do not state n; use `step`");
    }
    Ok(along)
}

/// What the best t_d is drawn against: by default the first swept key that is neither μ nor the method, or else μ.
fn along_for_best_steps(outline: &Outline, spec: &PanelSpec, varied: &[usize]) -> Result<Along> {
    let word = spec.y.word();
    require!(spec.kind != PanelKind::Bounds, "{}", no_bounds_on(word));
    require!(
        varied.contains(&Outline::MOMENTUM_STEPS),
        "`{word}` chooses among the values of `momentum_steps`, so it needs two or more of them in [sweep]"
    );
    let is_apt = |column: &usize| {
        *column > Outline::MOMENTUM_STEPS && !is_method(outline, *column) && !is_in_series(outline, spec, *column)
    };
    let usual = varied.iter().copied().find(is_apt).unwrap_or(Outline::MOMENTUM);
    let along = spec.x.unwrap_or(Along::Key(outline.columns[usual].key()));
    require!(
        along.suits_best_momentum_steps(),
        "`{word}` cannot be drawn against `{}`; set `x` to another swept key, such as `batch_size` or `step_size`",
        along.word()
    );
    Ok(along)
}

fn no_bounds_on(word: &str) -> String {
    format!("there are bounds on `stability`, `gradient_norm` and `objective`, and none on `{word}`")
}

/// How many colours it takes to give a line to each combination of these columns. A control has its line's colour.
fn count_lines(outline: &Outline, points: &[usize], columns: &[usize]) -> usize {
    let columns = columns.iter().filter(|column| !is_method(outline, **column));
    columns.map(|column| by_value(outline, points, *column).len()).product()
}

/// Those of `line_columns` that get a panel for each value, so that no panel has more lines than there are colours.
///
/// It takes as few panels as will do, and no more than the figure has room for.
fn columns_for_panels(outline: &Outline, points: &[usize], line_columns: &[usize]) -> Vec<usize> {
    let counted = line_columns.iter().map(|column| (count_lines(outline, points, &[*column]), *column));
    // Each column that is left, after its number of values.
    let mut left: Vec<(usize, usize)> = counted.filter(|(values, _)| *values > 1).collect();
    left.sort_unstable();
    let mut room = limits::PANELS / outline.experiment.panels().len();
    let mut moved = Vec::new();
    loop {
        let lines: usize = left.iter().map(|(values, _)| values).product();
        let fitting = || (0..left.len()).filter(|index| left[*index].0 <= room);
        let enough = fitting().find(|index| lines / left[*index].0 <= MOST_COLORS);
        let Some(index) = enough.or(fitting().next_back()).filter(|_| lines > MOST_COLORS && left.len() > 1) else {
            return moved;
        };
        let (values, column) = left.remove(index);
        room /= values;
        moved.push(column);
    }
}
