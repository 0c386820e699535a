//! What was read, and all that was skipped, filled in or left out on the way.

use serde::{Deserialize, Serialize};

use super::{ImageShape, Parts};
use crate::experiment::ColumnName;

/// It is filled in as reading goes on, so after an error it still shows a table's columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub parts: Parts,
    pub features: usize,
    pub image: Option<ImageShape>,
    /// With the number of examples of each.
    pub classes: Vec<(String, usize)>,
    /// A column, an array, or `folder`.
    pub label: Option<ColumnName>,
    /// Rows and files.
    pub skipped: usize,
    /// Cells.
    pub filled: usize,
    /// Columns and arrays.
    pub left_out: Vec<ColumnName>,
    /// Those of a table.
    pub columns: Vec<ColumnAccount>,
    /// All of this in sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnAccount {
    pub name: ColumnName,
    pub role: Role,
    /// In a few words.
    pub holds: String,
    pub missing: usize,
    pub could_be_label: bool,
    pub first_cells: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Label,
    Feature,
    /// By `data.drop`.
    Dropped,
    /// Unless `data.keep` names it.
    Unfit,
}

impl ColumnAccount {
    pub fn summary(&self) -> String {
        match (self.role, self.missing) {
            (Role::Unfit, _) => format!("left out: {}", self.holds),
            (Role::Dropped, _) | (_, 0) => self.holds.clone(),
            (_, missing) => format!("{}, {missing} missing", self.holds),
        }
    }
}

impl Account {
    pub fn examples(&self) -> usize {
        self.parts.train + self.parts.validation + self.parts.test
    }

    /// The examples and their features, in a line.
    pub fn size(&self) -> String {
        let shape = self.image.map_or(crate::error::counted(self.features, "feature"), |image| image.to_string());
        let Parts { train, validation, test } = self.parts;
        let parts = match (validation, test) {
            (_, 0) => String::new(),
            (0, _) => format!(" ({train} for training, {test} for testing)"),
            _ => format!(" ({train} for training, {validation} for validation, {test} for testing)"),
        };
        format!("{} examples{parts} of {shape}, in {} classes", self.examples(), self.classes.len())
    }

    pub(super) fn skip(&mut self, count: usize, note: String) {
        self.skipped += count;
        self.notes.extend((count > 0).then_some(note));
    }
}

/// Those among `names` that are another but for their capitals, their spaces or a full stop. Single letters are exempt.
pub(super) fn look_alikes(names: &[String]) -> Vec<&String> {
    let folded = |name: &str| name.trim_end_matches('.').to_lowercase().replace(char::is_whitespace, "");
    let mut spellings = std::collections::HashMap::new();
    names.iter().for_each(|name| *spellings.entry(folded(name)).or_insert(0) += 1);
    names.iter().filter(|name| folded(name).len() > 1 && spellings[&folded(name)] > 1).collect()
}
