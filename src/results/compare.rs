//! `[compare]`: the best SGD, SGDEM and SGDM of a sweep, as in the paper's Table 1.

use super::{Metric, Results};
use crate::sweep::{Outline, Point};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Sgd,
    Sgdem,
    Sgdm,
    /// `matched-sgd` that drops its step on the way.
    StepDrop,
}

impl Family {
    pub const ALL: [Self; 4] = [Self::Sgd, Self::Sgdem, Self::Sgdm, Self::StepDrop];

    pub fn name(self) -> &'static str {
        ["SGD", "SGDEM", "SGDM", "Step drop"][self as usize]
    }

    /// Other shapes of schedule belong to none.
    pub fn of(point: &Point) -> Option<Self> {
        // The first update has no velocity, so t_d = 1 is SGD too.
        match (point.is_control, point.momentum_steps < point.steps) {
            _ if point.momentum == 0.0 => Some(Self::Sgd).filter(|_| !point.is_control),
            _ if !point.is_early => None,
            (false, _) if point.momentum_steps <= 1 => Some(Self::Sgd),
            (false, true) => Some(Self::Sgdem),
            (false, false) => Some(Self::Sgdm),
            (true, stops) => Some(Self::StepDrop).filter(|_| stops && point.momentum_steps > 0),
        }
    }
}

/// The best point of a family, or its first if all its runs diverged.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuned {
    pub family: Family,
    pub point: usize,
    /// Whether it has the best test loss, or accuracy, of its problem.
    pub is_best: bool,
}

impl Tuned {
    /// Its value in each column. SGD has no momentum, whichever μ and t_d its grid point was listed under.
    pub(super) fn cells(&self, outline: &Outline) -> Vec<String> {
        let mut cells = outline.points[self.point].cells.clone();
        if self.family == Family::Sgd {
            cells[..=Outline::MOMENTUM_STEPS].fill("0".into());
        }
        cells
    }
}

/// The rows of the comparison, rounded for people.
#[derive(Clone, Debug, PartialEq)]
pub struct TunedTable {
    pub header: Vec<String>,
    pub rows: Vec<(Tuned, Vec<String>)>,
    pub caption: String,
}

impl Results {
    /// Empty without `[compare]`.
    pub fn tuned(&self) -> Vec<Tuned> {
        let (metric, mut rows) = (self.outline.experiment.compared_metric(), Vec::new());
        for problem in self.outline.experiment.tune.iter().flat_map(|_| self.outline.problems()) {
            let best_of = |family: Family| Some((family, self.best_of(&problem, family)?));
            let chosen: Vec<(Family, usize)> = Family::ALL.into_iter().filter_map(best_of).collect();
            let ranked = self.ranked(&chosen.iter().map(|row| row.1).collect::<Vec<_>>(), metric);
            let row = |(family, point)| Tuned { family, point, is_best: ranked.first() == Some(&point) };
            rows.extend(chosen.into_iter().map(row));
        }
        rows
    }

    pub fn tuned_table(&self) -> Option<TunedTable> {
        const METRICS: [Metric; 4] = [Metric::TestLoss, Metric::TestAccuracy, Metric::TrainLoss, Metric::Gap];
        let outline = &self.outline;
        outline.experiment.tune.as_ref()?;
        let columns = || (0..outline.columns.len()).filter(|column| outline.columns[*column].key != "method");
        let symbol = |column: usize| outline.columns[column].symbol().replace("momentum_steps", "t_d");
        let titles = METRICS.map(|metric| if metric == Metric::Gap { "Gap" } else { metric.title().0 }.into());
        let header =
            ["Method".into()].into_iter().chain(columns().map(symbol)).chain(titles).chain(["Diverged".into()]);
        let row = |tuned: Tuned| {
            let settings = tuned.cells(outline);
            let cell = |column: usize| settings[column].clone();
            let shown =
                |metric| self.estimate(tuned.point, metric).map_or("–".into(), |estimate| estimate.to_string());
            let cells = [tuned.family.name().into()].into_iter().chain(columns().map(cell)).chain(METRICS.map(shown));
            let cells = cells.chain([format!("{} of {}", self.diverged(tuned.point), outline.seeds)]).collect();
            (tuned, cells)
        };
        let chosen = match self.chosen_on() {
            Metric::ValidationLoss => "validation data",
            Metric::ValidationAccuracy => "validation accuracy",
            Metric::TestAccuracy => "test accuracy, which flatters it",
            _ => "the test set, which flatters it",
        };
        let caption = format!(
            "The best setting of each method, chosen on {chosen}. Means over {} seeds, with 95% intervals.",
            outline.seeds
        );
        Some(TunedTable { header: header.collect(), rows: self.tuned().into_iter().map(row).collect(), caption })
    }
}

impl TunedTable {
    /// A `table` environment that needs the package `booktabs`.
    pub fn to_latex(&self, title: &str) -> String {
        let line = |cells: &[String], is_bold: bool| {
            let cell = |(index, cell): (usize, &String)| match is_bold && index == 0 {
                true => format!("\\textbf{{{}}}", latex(cell)),
                false => latex(cell),
            };
            format!("    {} \\\\\n", cells.iter().enumerate().map(cell).collect::<Vec<_>>().join(" & "))
        };
        let header = line(&self.header, false).replace("t\\_d", "$t_d$");
        let rows: String = self.rows.iter().map(|(tuned, cells)| line(cells, tuned.is_best)).collect();
        let title = if title.is_empty() { String::new() } else { format!("{}. ", title.trim_end_matches('.')) };
        let (caption, columns) = (latex(&(title + &self.caption)), "r".repeat(self.header.len() - 1));
        format!(
            "% Needs \\usepackage{{booktabs}}.\n\\begin{{table}}\n  \\centering\\small\n  \\caption{{{caption}}}\n  \
             \\begin{{tabular}}{{l{columns}}}\n    \\toprule\n{header}    \\midrule\n{rows}    \\bottomrule\n  \
             \\end{{tabular}}\n\\end{{table}}\n"
        )
    }
}

/// Text that LaTeX prints as it is.
fn latex(text: &str) -> String {
    let letter = |letter: char| match letter {
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '<' | '>' | '|' => format!("${letter}$"),
        '±' => "$\\pm$".into(),
        'μ' => "$\\mu$".into(),
        'α' => "$\\alpha$".into(),
        'γ' => "$\\gamma$".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.to_string(),
    };
    text.chars().map(letter).collect()
}
