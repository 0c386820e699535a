//! The verdict on a sweep: a finding for each problem in it, with its cautions.

use std::collections::HashSet;

use serde_json::json;

use super::caution::Concerns;
use super::comparison::{Judge, Selection};
use super::wording::Writer;
use super::{Caution, CautionKind, Comparison, Duplicates, Family, Finding, Metric, Problem, Results, advice};
use crate::experiment::typed;

/// Past this many, the findings are only in `verdict.json`.
const MOST_FINDINGS_SHOWN: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The answer in plain words. With several findings it sums them up.
    pub headline: String,
    /// The statistics behind it.
    pub detail: String,
    /// One for each problem.
    pub findings: Vec<ProblemFinding>,
    /// One for each kind that any finding has.
    pub cautions: Vec<Caution>,
    /// Why runs diverged, units died or a metric hides what was learnt, and what to try.
    pub advice: Vec<String>,
    /// How the measurements stand against the bounds, if a theorem is about any of them.
    pub bounds: Option<Finding>,
    /// The grid point that the headline is about. `None` with several problems, since those are not ranked.
    pub best: Option<usize>,
    /// Those of each problem in turn. A problem's first for each baseline is the one behind its headline.
    pub comparisons: Vec<Comparison>,
    /// The metric that chose the best points.
    pub chosen_on: Metric,
    /// The largest number of comparisons that an interval is widened for. It is 1 if the choice did not see the test set.
    pub candidates: usize,
}

/// What the verdict says of one problem.
#[derive(Clone, Debug, PartialEq)]
pub struct ProblemFinding {
    /// The keys that fix the problem, with their values.
    pub keys: Vec<(String, String)>,
    /// Those in words, as in `n = 500`. It is empty if the sweep has one problem.
    pub name: String,
    /// The chosen grid point. `None` if every run diverged.
    pub point: Option<usize>,
    /// The method of that point, if methods are compared.
    pub subject: Option<Family>,
    pub headline: String,
    /// The differences with their intervals.
    pub numbers: String,
    pub cautions: Vec<CautionKind>,
    /// All of it in words, fit to be quoted alone.
    pub text: String,
}

/// One problem, judged but not yet put into words.
pub(super) struct Judged {
    pub problem: Problem,
    /// `None` if every run diverged.
    pub selection: Option<Selection>,
    pub comparisons: Vec<Comparison>,
    pub concerns: Concerns,
}

impl Verdict {
    /// Of a sweep that is done.
    pub fn new(results: &Results) -> Self {
        let duplicates = Duplicates::new(results);
        let judge = Judge::new(results, &duplicates);
        let judged = judge_problems(&judge);
        let writer = Writer::new(&judge);
        let findings: Vec<ProblemFinding> = judged.iter().map(|own| writer.finding(own, judged.len() > 1)).collect();
        let (headline, detail) = writer.overview(&judged, &findings);
        let all: Vec<&Judged> = judged.iter().collect();
        let cautions = writer.cautions(&all, all.len());
        let mut advice = advice::advice(results);
        advice.extend(Some(writer.shortfall_advice(&all, all.len())).filter(|text| !text.is_empty()));

        let comparisons: Vec<Comparison> = judged.into_iter().flat_map(|own| own.comparisons).collect();
        let has_twins = results.outline.experiment.settings().has_twins();
        Self {
            headline,
            detail,
            best: if let [only] = &findings[..] { only.point } else { None },
            findings,
            cautions,
            advice,
            // Whoever asks only for gradient norms need not hear that no theorem covers them.
            bounds: results.finding().filter(|own| has_twins || own.headline != Finding::NOTHING),
            candidates: comparisons.iter().map(|comparison| comparison.candidates).max().unwrap_or(1),
            comparisons,
            chosen_on: judge.chosen_on,
        }
    }

    /// For homework: it tells neither which setting won, nor why others failed.
    pub fn withheld(self) -> Self {
        Self {
            headline: "The verdict is left to you.".into(),
            detail: "Read the figure and the table.".into(),
            findings: Vec::new(),
            cautions: Vec::new(),
            advice: Vec::new(),
            bounds: None,
            best: None,
            comparisons: Vec::new(),
            ..self
        }
    }

    pub fn chosen_set(&self) -> &'static str {
        if self.chosen_on.is_of_validation() { "validation" } else { "test" }
    }

    /// A line for each finding, if there are several. A single one is the headline.
    pub fn finding_lines(&self) -> Vec<String> {
        if self.findings.len() < 2 {
            return Vec::new();
        }
        let line = |own: &ProblemFinding| format!("{}: {} {}", own.name, own.headline, own.numbers).trim_end().into();
        let mut lines: Vec<String> = self.findings.iter().take(MOST_FINDINGS_SHOWN).map(line).collect();
        if self.findings.len() > lines.len() {
            lines.push(format!("verdict.json in the results folder has all {} findings.", self.findings.len()));
        }
        lines
    }

    /// `verdict.json`.
    pub fn to_json(&self) -> serde_json::Value {
        let finding = |own: &ProblemFinding| {
            // A number stays a number, and a list a list.
            let value = |cell: &str| serde_json::to_value(typed(cell)).unwrap_or_else(|_| cell.into());
            let keys: serde_json::Map<_, _> = own.keys.iter().map(|(key, cell)| (key.clone(), value(cell))).collect();
            json!({ "where": keys, "text": own.text, "run": own.point, "cautions": own.cautions })
        };
        json!({ "text": self.to_string(), "findings": self.findings.iter().map(finding).collect::<Vec<_>>() })
    }
}

fn judge_problems(judge: &Judge) -> Vec<Judged> {
    let mut problems = judge.results.outline.problems();
    // A key that the model ignores makes problems of the very same runs. Only the first of those is judged.
    let mut seen = HashSet::new();
    problems.retain(|problem| {
        let measured = judge.results.ranked(&problem.points, judge.chosen_on);
        let runs: Vec<usize> = measured.iter().map(|point| judge.duplicates.original(*point)).collect();
        runs.is_empty() || seen.insert(runs)
    });

    let selections: Vec<Option<Selection>> = problems.iter().map(|problem| judge.select(problem)).collect();
    let claims = selections.iter().flatten().map(|selection| selection.rivals.len()).sum();
    let judged = |(problem, selection): (Problem, Option<Selection>)| {
        let comparisons = selection.as_ref().map_or(Vec::new(), |selection| judge.compare(selection, claims));
        let concerns = selection.as_ref().map(|selection| Concerns::new(judge, &problem, selection, &comparisons));
        Judged { problem, selection, comparisons, concerns: concerns.unwrap_or_default() }
    };
    problems.into_iter().zip(selections).map(judged).collect()
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut lines: Vec<String> = Vec::new();
        lines.extend(self.bounds.iter().flat_map(|bounds| [bounds.headline.clone(), bounds.detail.clone()]));
        lines.extend([self.headline.clone(), self.detail.clone()]);
        lines.extend(self.finding_lines());
        lines.extend(self.cautions.iter().map(|caution| format!("Caution: {}", caution.text)));
        lines.extend(self.advice.iter().cloned());
        formatter.write_str(&lines.join("\n"))
    }
}
