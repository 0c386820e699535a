//! The tables of a results folder. Numbers keep all their digits.

use std::io::Write;

use super::{Bound, Case, Estimate, Metric, Quantity, Results, Topic, Tuned, Verdict};
use crate::limits::UNROLLED_STEPS;
use crate::sweep::{Measures, Outcome};

/// Rows are made as they are written, since there can be millions.
pub struct Table<'a> {
    pub header: Vec<String>,
    pub rows: Box<dyn Iterator<Item = Vec<String>> + 'a>,
}

impl Table<'_> {
    pub fn write_csv(self, to: impl Write) -> std::io::Result<()> {
        let mut writer = csv::Writer::from_writer(to);
        for row in [self.header].into_iter().chain(self.rows) {
            writer.write_record(row.into_iter().map(as_text))?;
        }
        writer.flush()
    }
}

/// Keeps a spreadsheet from running a name, such as that of a swept file, as a formula.
fn as_text(cell: String) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

fn estimate_cells(estimate: Option<Estimate>) -> [String; 2] {
    [cell(estimate.map(|estimate| estimate.mean)), cell(estimate.and_then(|estimate| estimate.ci95))]
}

fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}

const BOUND_COLUMNS: [&str; 12] = [
    "quantity",
    "measured",
    "measured_ci95",
    "theorem",
    "bound",
    "ln_bound",
    "vacuous",
    "constants",
    "L",
    "beta",
    "M",
    "remark",
];

fn only_remark(quantity: &str, remark: String) -> Vec<String> {
    [vec![quantity.into()], vec![String::new(); BOUND_COLUMNS.len() - 2], vec![remark]].concat()
}

impl Results {
    fn keys(&self) -> impl Iterator<Item = &str> {
        self.outline.columns.iter().map(|column| column.key.as_str())
    }

    fn metric_names(&self) -> impl Iterator<Item = &str> {
        self.outline.metrics().into_iter().map(|metric| metric.word() as &str)
    }

    /// `runs.csv`.
    pub fn runs_table(&self) -> Table<'_> {
        let (points, metrics) = (&self.outline.points, self.outline.metrics());
        let row = move |(run, outcome): (usize, &Option<Outcome>)| {
            let mut row = vec![run.to_string(), (self.outline.first_seed + (run / points.len()) as u32).to_string()];
            row.extend_from_slice(&points[run % points.len()].cells);
            row.extend(match (*outcome)? {
                Outcome::Ok(_) => ["ok".into(), String::new()],
                Outcome::Diverged { step } => ["diverged".into(), step.to_string()],
            });
            row.extend(metrics.iter().map(|metric| cell(self.value(run, *metric))));
            Some(row)
        };
        let header = ["run", "seed"].into_iter().chain(self.keys()).chain(["status", "diverged_at"]);
        Table {
            header: names(header.chain(self.metric_names())),
            rows: Box::new(self.outcomes.iter().enumerate().filter_map(row)),
        }
    }

    /// `summary.csv`.
    pub fn summary_table(&self) -> Table<'_> {
        Table {
            header: self.summary_header(),
            rows: Box::new((0..self.outline.points.len()).map(|p| self.summary_row(p))),
        }
    }

    fn summary_header(&self) -> Vec<String> {
        let mut header = names(self.keys().chain(["runs", "diverged"]));
        // Stability is a largest mean, and goes by its name alone.
        let mean = |name: &str| if name == Metric::Stability.word() { name.into() } else { format!("{name}_mean") };
        header.extend(self.metric_names().flat_map(|name| [mean(name), format!("{name}_ci95")]));
        header
    }

    fn summary_row(&self, point: usize) -> Vec<String> {
        let runs = self.outline.runs_of(point).filter(|run| self.outcomes[*run].is_some()).count();
        let mut row = self.outline.points[point].cells.clone();
        row.extend([runs.to_string(), self.diverged(point).to_string()]);
        row.extend(self.outline.metrics().into_iter().flat_map(|metric| estimate_cells(self.estimate(point, metric))));
        row
    }

    /// `compare.csv`: the summary's row for the best point of each method.
    pub fn compare_table(&self) -> Table<'_> {
        let row = |tuned: Tuned| {
            let measured = self.summary_row(tuned.point).split_off(self.outline.columns.len());
            [vec![tuned.family.name().into()], tuned.cells(&self.outline), measured].concat()
        };
        let header = [vec!["best_of".into()], self.summary_header()].concat();
        Table { header, rows: Box::new(self.tuned().into_iter().map(row)) }
    }

    /// `curves.csv`.
    pub fn curves_table(&self) -> Table<'_> {
        let metrics: Vec<Metric> =
            self.outline.metrics().into_iter().filter(|metric| *metric != Metric::Stability).collect();
        let header = names(["run", "step"].into_iter().chain(metrics.iter().map(|metric| metric.word())));
        let row = move |(run, (step, measures)): (usize, &(u32, Measures))| {
            let values = metrics.iter().map(|metric| cell(measures.get(*metric)));
            [run.to_string(), step.to_string()].into_iter().chain(values).collect()
        };
        let points =
            self.curves.iter().enumerate().flat_map(|(run, curve)| curve.iter().map(move |point| (run, point)));
        Table { header, rows: Box::new(points.map(row)) }
    }

    /// `bounds.csv`.
    pub fn bounds_table(&self) -> Table<'_> {
        let rows = move |point: usize| {
            let rows = match Case::new(self, point) {
                Ok(case) => {
                    let topics = Topic::measured_in(&case.settings).into_iter();
                    let quantities =
                        topics.flat_map(|topic| topic.quantities().iter().map(move |quantity| (topic, *quantity)));
                    quantities
                        .flat_map(|(topic, quantity)| self.bound_rows(&case.for_quantity(quantity), topic, quantity))
                        .collect()
                }
                Err(reason) => vec![only_remark("", reason)],
            };
            rows.into_iter().map(move |row| [self.outline.points[point].cells.clone(), row].concat())
        };
        Table {
            header: names(self.keys().chain(BOUND_COLUMNS)),
            rows: Box::new((0..self.outline.points.len()).flat_map(rows)),
        }
    }

    fn bound_rows(&self, case: &Case, topic: Topic, quantity: Quantity) -> Vec<Vec<String>> {
        let bounds = match case.bounds(topic, case.steps(), UNROLLED_STEPS) {
            Ok(bounds) => bounds,
            Err(reason) => return vec![only_remark(quantity.word(), reason)],
        };
        let measured = estimate_cells(self.measured(case, quantity, false).pop().map(|(_, estimate)| estimate));
        let row = |Bound { formula, value }: &Bound| {
            let (number, ceiling) = (value.as_ref().ok(), case.ceiling().filter(|_| topic == Topic::Stability));
            let own = [
                formula.name.into(),
                cell(number.map(|number| number.to_f64()).filter(|number| number.is_finite())),
                cell(number.and_then(|number| number.ln())),
                cell(number.zip(ceiling).map(|(number, ceiling)| number.to_f64() >= ceiling)),
                if case.is_estimate { "estimated" } else { "exact" }.into(),
            ];
            let constants = [Some(case.constants.L), Some(case.constants.beta), case.ceiling()].map(cell);
            [&[quantity.word().into()][..], &measured, &own, &constants, &[cell(value.as_ref().err())]].concat()
        };
        bounds.iter().filter(|bound| bound.covers(quantity)).map(row).collect()
    }

    /// `comparisons.csv`.
    pub fn comparisons_table<'a>(&'a self, verdict: &'a Verdict) -> Table<'a> {
        let own = ["against", "metric", "difference", "ci95", "pairs", "pairs_lost", "chosen_on", "candidates"];
        let mut header = names(self.keys().chain(own));
        header.extend(self.keys().map(|key| format!("against_{key}")));
        header.push("ci95_seeds".into());
        let opposed = verdict.comparisons.iter().filter_map(|comparison| comparison.opposed_by.as_deref());
        let rows = verdict.comparisons.iter().chain(opposed).map(|comparison| {
            let mut row = self.outline.points[comparison.point].cells.clone();
            row.extend([comparison.baseline.name().into(), comparison.metric.word().into()]);
            row.extend(estimate_cells(comparison.difference));
            row.extend(
                [self.outline.seeds - comparison.pairs_lost, comparison.pairs_lost].map(|count| count.to_string()),
            );
            row.extend([verdict.chosen_set().into(), comparison.candidates.to_string()]);
            row.extend_from_slice(&self.outline.points[comparison.baseline_point].cells);
            row.push(cell(comparison.ci95_seeds));
            row
        });
        Table { header, rows: Box::new(rows) }
    }
}
