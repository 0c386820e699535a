//! `groups.csv`: each run's results for each group of test examples, from which intervals are computed.

use std::sync::Arc;

use super::stored::run_number;
use super::{Results, Table};
use crate::data::TEST_GROUPS;
use crate::error::{Result, bad_input, require};
use crate::sweep::TestGroup;

pub(super) const NAME: &str = "groups.csv";
const FIELDS: [&str; 5] = ["examples", "loss", "correct", "constant_loss", "constant_correct"];

fn header() -> Vec<String> {
    let columns = FIELDS.iter().flat_map(|field| (0..TEST_GROUPS).map(move |group| format!("{field}_{group}")));
    ["run".into()].into_iter().chain(columns).collect()
}

fn row(run: usize, groups: &[TestGroup]) -> Vec<String> {
    let mut row = vec![run.to_string()];
    row.extend(groups.iter().map(|group| group.examples.to_string()));
    row.extend(groups.iter().map(|group| group.loss.to_string()));
    row.extend(groups.iter().map(|group| group.correct.to_string()));
    row.extend(groups.iter().map(|group| group.constant_loss.to_string()));
    row.extend(groups.iter().map(|group| group.constant_correct.to_string()));
    row
}

fn parse_group(row: &csv::StringRecord, group: usize) -> Option<TestGroup> {
    let cell = |field: usize| &row[1 + field * TEST_GROUPS + group];
    let loss = |field: usize| cell(field).parse().ok().filter(|loss: &f32| loss.is_finite());
    Some(TestGroup {
        examples: cell(0).parse().ok()?,
        loss: loss(1)?,
        correct: cell(2).parse().ok()?,
        constant_loss: loss(3)?,
        constant_correct: cell(4).parse().ok()?,
    })
}

impl Results {
    /// A run's results by group of test examples. Runs that diverged have none, nor have those from before 0.8.0.
    pub fn test_groups(&self, run: usize) -> Option<&[TestGroup]> {
        let groups = &self.details[run].as_ref()?.test_groups;
        (groups.len() == TEST_GROUPS).then_some(groups)
    }

    /// `groups.csv`.
    pub fn groups_table(&self) -> Table<'_> {
        let rows = (0..self.outcomes.len()).filter_map(|run| Some(row(run, self.test_groups(run)?)));
        Table { header: header(), rows: Box::new(rows) }
    }

    pub(super) fn read_groups(&mut self, bytes: &[u8]) -> Result<()> {
        let mut reader = csv::Reader::from_reader(bytes);
        let found = reader.headers().map_err(|error| bad_input!("{error}"))?;
        require!(found.iter().eq(&header()), "its columns are not those that sgdem wrote");
        for (row, line) in reader.records().zip(2..) {
            let row = row.map_err(|error| bad_input!("{error}"))?;
            let run = run_number(&row[0], self.details.len())?;
            let groups: Option<Vec<TestGroup>> = (0..TEST_GROUPS).map(|group| parse_group(&row, group)).collect();
            let groups = groups.ok_or_else(|| bad_input!("line {line}: a loss or a count is not a number"))?;
            require!(groups.iter().any(|group| group.examples > 0), "line {line}: the run has no test examples");
            Arc::make_mut(self.details[run].get_or_insert_default()).test_groups = groups;
        }
        Ok(())
    }
}
