//! Gives an account of how a table was read.

use super::column::Kind;
use super::encode::Counts;
use super::{Profiled, Use};
use crate::data::account::{Account, ColumnAccount, Role, look_alikes};
use crate::error::{counted, some_of};

const SHOWN_ROWS: usize = 4;
const SHOWN_LETTERS: usize = 18;

fn shown(cell: &str) -> String {
    let line = format!("{cell:.SHOWN_LETTERS$}").replace(char::is_control, " ");
    match cell.chars().nth(SHOWN_LETTERS) {
        _ if cell.is_empty() => "(empty)".into(),
        Some(_) => line + "…",
        None => line,
    }
}

pub(super) fn of_columns(table: &Profiled, uses: &[Use], account: &mut Account) {
    let mut first_rows = Vec::new();
    // The first pass has read these rows.
    let _ = table.table.text.scan(table.table.first_example, |row| {
        first_rows.push(row.clone());
        Ok(first_rows.len() < SHOWN_ROWS)
    });
    for (place, (column, own)) in table.columns.iter().zip(uses).enumerate() {
        let (role, holds) = match own {
            Use::Label => (Role::Label, "the label".into()),
            Use::Feature(Kind::Categories(all)) => (Role::Feature, format!("{}, one-hot", counted(all.len(), "value"))),
            Use::Feature(_) if column.distinct() == 1 => (Role::Feature, "constant".into()),
            Use::Feature(_) => (Role::Feature, "numbers".into()),
            Use::Dropped => (Role::Dropped, "dropped".into()),
            Use::Unfit(Kind::Identifier) => (Role::Unfit, "an identifier".into()),
            Use::Unfit(Kind::Aside) => (Role::Unfit, "nameless and mostly empty".into()),
            Use::Unfit(Kind::Empty) => (Role::Unfit, "empty".into()),
            Use::Unfit(_) => (Role::Unfit, "free text".into()),
        };
        account.columns.push(ColumnAccount {
            name: column.called.clone(),
            role,
            holds,
            missing: table.rows - column.filled(),
            could_be_label: column.could_hold_classes(),
            first_cells: first_rows.iter().map(|row| shown(row.cell(place))).collect(),
        });
    }

    let Account { columns, label, left_out, notes, .. } = account;
    *label = columns.iter().find(|column| column.role == Role::Label).map(|column| column.name.clone());
    let no_header = if table.table.header.is_none() { "The table has no header. " } else { "" };
    notes.extend(label.iter().map(|label| format!("{no_header}The label is the column {label}.")));
    let unused = || columns.iter().filter(|column| matches!(column.role, Role::Dropped | Role::Unfit));
    left_out.extend(unused().map(|column| column.name.clone()));
    if let count @ 1.. = unused().count() {
        let reasons = some_of(unused().map(|column| format!("{} ({})", column.name, column.holds)));
        notes.push(format!("Left out {}: {reasons}.", counted(count, "column")));
    }
    let one_hot = columns.iter().zip(uses).filter(|(_, own)| matches!(own, Use::Feature(Kind::Categories(_))));
    let one_hot = some_of(one_hot.map(|(column, own)| format!("{} ({})", column.name, own.features())));
    notes.extend(
        (!one_hot.is_empty()).then(|| format!("These columns have a feature for each of their values: {one_hot}.")),
    );
    for (column, own) in columns.iter().zip(uses) {
        if let Use::Feature(Kind::Categories(all)) = own
            && let alike @ [_, ..] = &look_alikes(all)[..]
        {
            notes.push(format!(
                "In the column {}, these values look alike, and are kept apart: {}.",
                column.name,
                some_of(alike)
            ));
        }
    }
    if let count @ 1.. = columns.iter().filter(|column| column.holds == "constant").count() {
        notes.push(format!("Kept {} with one value only.", counted(count, "column")));
    }
}

pub(super) fn of_rows(passed: usize, counts: &Counts, account: &mut Account) {
    let Counts { unlabelled, filled, unknown_categories } = counts;
    account.skip(passed, format!("Skipped {} of titles, remarks, totals or further headers.", counted(passed, "row")));
    account.skip(*unlabelled, format!("Skipped {} with no label.", counted(*unlabelled, "row")));
    account.filled = filled.iter().sum();
    if account.filled > 0 {
        let gaps = (0..filled.len()).filter(|place| filled[*place] > 0);
        let gaps =
            some_of(gaps.map(|place| format!("{} in the column {}", filled[place], account.columns[place].name)));
        let cells = counted(account.filled, "missing cell");
        account.notes.push(format!("Filled {cells} with the training data's mean or commonest value: {gaps}."));
    }
    if *unknown_categories > 0 {
        let cells = counted(*unknown_categories, "cell");
        account
            .notes
            .push(format!("Read {cells} as none of the categories, since the training table lacks their values."));
    }
}
