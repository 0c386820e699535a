//! The tables of a results folder. Numbers keep all their digits.

use std::io::Write;

use super::{Estimate, Metric, Results, Verdict};
use crate::sweep::{Fit, Measures, Outcome};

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

impl Results {
    fn keys(&self) -> impl Iterator<Item = &str> {
        self.outline.columns.iter().map(|column| column.key.as_str())
    }

    fn metric_names(&self) -> impl Iterator<Item = &str> {
        self.metrics().into_iter().map(|metric| metric.name() as &str)
    }

    /// `runs.csv`.
    pub fn runs_table(&self) -> Table<'_> {
        let (points, metrics) = (&self.outline.points, self.metrics());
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

    /// Takes the outcomes from a `runs.csv` of the same experiment. Returns `None` if it lacks any.
    pub(super) fn read_runs(&mut self, from: impl std::io::Read) -> Option<()> {
        let mut reader = csv::Reader::from_reader(from);
        let header = reader.headers().ok()?.clone();
        for row in reader.records() {
            let row = row.ok()?;
            let number = |name: &str| row.get(header.iter().position(|column| column == name)?)?.parse::<f64>().ok();
            let metric = |metric: Metric| number(metric.name());
            let fit = |loss, accuracy| Some(Fit { loss: metric(loss)?, accuracy: metric(accuracy)? });
            let outcome = match number("diverged_at") {
                Some(step) => Outcome::Diverged { step: step as u32 },
                None => Outcome::Ok(Measures {
                    train: fit(Metric::TrainLoss, Metric::TrainAccuracy)?,
                    test: fit(Metric::TestLoss, Metric::TestAccuracy)?,
                    validation: fit(Metric::ValidationLoss, Metric::ValidationAccuracy),
                    gradient_norm: metric(Metric::GradientNorm),
                    objective: metric(Metric::Objective),
                }),
            };
            *self.outcomes.get_mut(number("run")? as usize)? = Some(outcome);
        }
        self.finished = self.outcomes.iter().flatten().count();
        (self.finished == self.outcomes.len()).then_some(())
    }

    /// `summary.csv`.
    pub fn summary_table(&self) -> Table<'_> {
        let mut header = names(self.keys().chain(["runs", "diverged"]));
        header.extend(self.metric_names().flat_map(|name| [format!("{name}_mean"), format!("{name}_ci95")]));
        let metrics = self.metrics();
        let row = move |point: usize| {
            let runs = self.outline.runs_of(point).filter(|run| self.outcomes[*run].is_some()).count();
            let mut row = self.outline.points[point].cells.clone();
            row.extend([runs.to_string(), self.diverged(point).to_string()]);
            row.extend(metrics.iter().flat_map(|metric| estimate_cells(self.estimate(point, *metric))));
            row
        };
        Table { header, rows: Box::new((0..self.outline.points.len()).map(row)) }
    }

    /// `curves.csv`.
    pub fn curves_table(&self) -> Table<'_> {
        let metrics = self.metrics();
        let row = move |(run, (step, measures)): (usize, &(u32, Measures))| {
            let values = metrics.iter().map(|metric| cell(metric.of(measures)));
            [run.to_string(), step.to_string()].into_iter().chain(values).collect()
        };
        let points =
            self.curves.iter().enumerate().flat_map(|(run, curve)| curve.iter().map(move |point| (run, point)));
        Table { header: names(["run", "step"].into_iter().chain(self.metric_names())), rows: Box::new(points.map(row)) }
    }

    /// `comparisons.csv`.
    pub fn comparisons_table<'a>(&'a self, verdict: &'a Verdict) -> Table<'a> {
        let own = ["against", "metric", "difference", "ci95", "pairs", "pairs_lost", "chosen_on", "candidates"];
        let mut header = names(self.keys().chain(own));
        header.extend(self.keys().map(|key| format!("against_{key}")));
        let rows = verdict.comparisons.iter().map(|comparison| {
            let mut row = self.outline.points[comparison.point].cells.clone();
            row.extend([comparison.baseline.name().into(), Metric::TestLoss.name().into()]);
            row.extend(estimate_cells(comparison.difference));
            row.extend(
                [self.outline.seeds - comparison.pairs_lost, comparison.pairs_lost].map(|count| count.to_string()),
            );
            row.extend([verdict.chosen_set().into(), verdict.candidates.to_string()]);
            row.extend_from_slice(&self.outline.points[comparison.baseline_point].cells);
            row
        });
        Table { header, rows: Box::new(rows) }
    }
}
