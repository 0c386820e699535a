//! A figure as data. It is laid out as a [`Scene`] of plain shapes, which both the screen and the SVG draw.

mod layout;
mod palette;
mod scale;
mod scene;
mod svg;

pub use self::palette::{Color, Theme, momentum_color};
pub use self::scene::{Anchor, Position, Rect, Scene, Shape, Text};
use crate::results::{Estimate, Metric, Results, Verdict};
use crate::sweep::{Measures, Outline};

/// More lines than this cannot be told apart, and would only slow the drawing.
const MOST_SERIES: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub x: XAxis,
    pub panels: Vec<Panel>,
    /// What the lines and bands are, and what is left out.
    pub caption: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct XAxis {
    pub label: String,
    /// Follows the label, lowered.
    pub subscript: &'static str,
    /// If not empty, x = 0, 1, 2… stand for these.
    pub categories: Vec<String>,
    pub is_log: bool,
    /// Words under places on the axis.
    pub landmarks: Vec<(f64, &'static str)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    pub title: &'static str,
    pub subtitle: &'static str,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub label: String,
    pub color: Color,
    /// Tells apart lines of one colour.
    pub marker: usize,
    /// Controls are dashed.
    pub is_control: bool,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub x: f64,
    /// `None` if no run has a value yet, or all have diverged.
    pub y: Option<Estimate>,
    pub diverged: usize,
    /// Its grid point, in words.
    pub name: String,
    pub is_best: bool,
    /// Whether its test loss is so high that the axis should not stretch to it.
    pub is_outlier: bool,
}

impl Figure {
    /// The gap and the test loss against t_d, or else the first swept key, or else the training step.
    ///
    /// Until a first run has finished, it shows the latest points of the learning curves.
    pub fn new(results: &Results, verdict: Option<&Verdict>) -> Self {
        let outline = &results.outline;
        let varied = || outline.swept.iter().copied().filter(|column| outline.columns[*column].labels.len() > 1);
        let along = varied().find(|column| *column == Outline::MOMENTUM_STEPS).or(varied().next());
        let by_step = along.is_none() && results.curves.iter().any(|curve| !curve.is_empty());
        let along = along.unwrap_or(Outline::MOMENTUM_STEPS);
        let others: Vec<usize> = varied().filter(|column| *column != along).collect();
        let x = if by_step { XAxis { label: "Step".into(), ..XAxis::default() } } else { x_axis(outline, along) };
        let is_provisional = results.finished == results.all_diverged() && results.seconds.is_none();

        let marks = |line: &[usize], metric: Metric| {
            let mark = |point: usize| {
                let latest = outline.runs_of(point).filter(|run| results.outcomes[*run].is_none());
                let latest = latest.filter_map(|run| metric.of(&results.curves[run].last()?.1));
                let cell = outline.points[point].cells[along].parse().ok().filter(|_| x.categories.is_empty());
                Mark {
                    x: cell.unwrap_or(outline.points[point].choices[along] as f64),
                    y: if is_provisional { Estimate::of(latest) } else { results.estimate(point, metric) },
                    diverged: results.diverged(point),
                    name: outline.name(point, others.iter().copied().chain([along])),
                    is_best: line.len() > 1 && verdict.is_some_and(|verdict| verdict.best == Some(point)),
                    is_outlier: false,
                }
            };
            let mut marks =
                if by_step { curve_marks(results, metric) } else { line.iter().copied().map(mark).collect() };
            marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            marks
        };
        let lines = outline.lines_along(along);
        let blank = style(outline, &lines[..lines.len().min(MOST_SERIES)], along, &others);
        let panel = |title, subtitle, metric| {
            let series =
                blank.iter().zip(&lines).map(|(series, line)| Series { marks: marks(line, metric), ..series.clone() });
            Panel { title, subtitle, series: series.collect() }
        };
        let mut gap = panel("Generalization gap", "test loss − training loss", Metric::Gap);
        let mut loss = panel("Test loss", "cross-entropy", Metric::TestLoss);
        flag_outliers(&mut loss, &mut gap);

        let mut caption = match (is_provisional, outline.seeds) {
            (true, _) => "Still training: these are the latest points of the learning curves.".into(),
            (_, 1) => "One seed, so there are no bands.".into(),
            (_, seeds) if results.seconds.is_some() => format!("Means over {seeds} seeds, with 95% bands."),
            _ => format!("Means of the {} runs that have finished, with 95% bands.", results.finished),
        };
        if loss.series.iter().flat_map(|series| &series.marks).any(|mark| mark.is_best) {
            caption += " The ring marks the verdict's choice.";
        }
        if let diverged @ 1.. = results.all_diverged() {
            caption += &format!(" Diverged runs are left out: {diverged} in all, counted by ×.");
        }
        if lines.len() > MOST_SERIES {
            caption += &format!(" Only the first {MOST_SERIES} of {} lines are drawn.", lines.len());
        }
        Self { x, panels: vec![gap, loss], caption }
    }
}

fn x_axis(outline: &Outline, along: usize) -> XAxis {
    let (column, first) = (&outline.columns[along], &outline.points[0]);
    let numbers: Option<Vec<f64>> =
        outline.points.iter().map(|point| point.cells[along].parse().ok().filter(|x: &f64| x.is_finite())).collect();
    let label = match column.key.as_str() {
        "momentum_steps" => {
            let is_plain = outline.points.iter().all(|point| point.steps == first.steps && point.is_early)
                && outline.points.iter().any(|point| !point.is_control);
            let ends = [(0.0, "SGD"), (f64::from(first.steps), "SGDM")];
            let landmarks = ends.into_iter().filter(|_| is_plain && first.steps > 0).collect();
            return XAxis { label: "Steps with momentum, t".into(), subscript: "d", landmarks, ..XAxis::default() };
        }
        "momentum" => "Momentum, μ",
        "step_size" => "Step size, α",
        "train_size" => "Training examples, n",
        "steps" => "Steps, T",
        "weight_decay" => "Weight decay, γ",
        key => key,
    };
    let positive = numbers.iter().flatten().filter(|x| **x > 0.0);
    let (low, high) = positive.fold((f64::MAX, 0.0f64), |(low, high), x| (low.min(*x), high.max(*x)));
    // Values over many decades need a log axis, which has no place for a 0 among them.
    let has_zero = numbers.iter().flatten().any(|x| *x == 0.0);
    let is_numeric = numbers.is_some() && low > 1e-250 && !(has_zero && high >= 100.0 * low);
    XAxis {
        label: label.into(),
        categories: if is_numeric { Vec::new() } else { column.labels.clone() },
        is_log: is_numeric && !has_zero && high >= 20.0 * low,
        ..XAxis::default()
    }
}

/// The mean learning curve of a sweep with one grid point. Runs that diverged are left out of all of it.
fn curve_marks(results: &Results, metric: Metric) -> Vec<Mark> {
    let is_kept = |run: &usize| results.outcomes[*run].is_none() || results.value(*run, metric).is_some();
    let kept = (0..results.curves.len()).filter(is_kept).flat_map(|run| &results.curves[run]);
    let mut points: Vec<&(u32, Measures)> = kept.collect();
    points.sort_by_key(|point| point.0);
    let mark = |same: &[&(u32, Measures)]| Mark {
        x: same[0].0.into(),
        y: Estimate::of(same.iter().filter_map(|point| metric.of(&point.1))),
        diverged: 0,
        name: format!("step {}", same[0].0),
        is_best: false,
        is_outlier: false,
    };
    points.chunk_by(|a, b| a.0 == b.0).map(mark).collect()
}

/// The label and the look of each line. Where μ tells lines apart, or nothing else does, the colour is μ's.
fn style(outline: &Outline, lines: &[Vec<usize>], along: usize, others: &[usize]) -> Vec<Series> {
    let is_method = |column: usize| outline.columns[column].key == "method";
    let plain: Vec<usize> = others.iter().copied().filter(|c| *c != Outline::MOMENTUM && !is_method(*c)).collect();
    let by_momentum = others.contains(&Outline::MOMENTUM) || (plain.is_empty() && along != Outline::MOMENTUM);
    let mut variants: Vec<Vec<usize>> = Vec::new();
    let series = |line: &Vec<usize>| {
        let point = &outline.points[line[0]];
        let variant: Vec<usize> = plain.iter().map(|column| point.choices[*column]).collect();
        let variant = variants.iter().position(|known| *known == variant).unwrap_or_else(|| {
            variants.push(variant);
            variants.len() - 1
        });
        let is_control = point.is_control && !is_method(along);
        let named = by_momentum.then_some(Outline::MOMENTUM).into_iter().chain(plain.iter().copied());
        let part = |column: usize| {
            let (column, label) = (&outline.columns[column], &outline.columns[column].labels[point.choices[column]]);
            let speaks_for_itself =
                matches!(&*column.key, "momentum_shape" | "activation" | "kind" | "sampling" | "source");
            if speaks_for_itself { label.clone() } else { format!("{} {label}", column.symbol()) }
        };
        let mut parts: Vec<String> = named.map(part).collect();
        if is_control {
            // Its colour already says which μ it is the control of.
            parts.retain(|_| !plain.is_empty() || !others.iter().any(|column| is_method(*column)));
            parts.push("step drop".into());
        } else if parts.is_empty() && !others.is_empty() {
            parts.push("momentum".into());
        }
        let color = if by_momentum { momentum_color(point.momentum) } else { palette::other_color(variant) };
        Series { label: parts.join(", "), color, marker: variant, is_control, marks: Vec::new() }
    };
    lines.iter().map(series).collect()
}

/// One wild line must not flatten the others. Wild is a test loss over 1, and over twice the best line's median.
fn flag_outliers(loss: &mut Panel, other: &mut Panel) {
    let median = |series: &Series| {
        let mut means: Vec<f64> = series.marks.iter().filter_map(|mark| Some(mark.y?.mean)).collect();
        means.sort_by(f64::total_cmp);
        means.get(means.len().saturating_sub(1) / 2).copied()
    };
    let bound = (2.0 * loss.series.iter().filter_map(median).fold(f64::INFINITY, f64::min)).max(1.0);
    for (series, other) in loss.series.iter_mut().zip(&mut other.series) {
        for (mark, other) in series.marks.iter_mut().zip(&mut other.marks) {
            mark.is_outlier = mark.y.is_some_and(|y| y.mean > bound);
            other.is_outlier = mark.is_outlier;
        }
    }
}

/// The whole page of `figure.svg`.
pub fn to_svg(results: &Results, verdict: &Verdict) -> String {
    let Outline { title, description, .. } = &results.outline;
    svg::write(&Figure::new(results, Some(verdict)).page(title, description), title, &verdict.to_string())
}
