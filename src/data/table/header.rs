//! Finds where a table begins: under any title, with or without a header.

use std::collections::{BTreeMap, HashSet};

use super::cell::{Cell, is_infinite};
use super::column::FEW_VALUES;
use super::label::is_label_name;
use super::rows::{Row, Table, Text};
use crate::error::{Result, bad_input, require};
use crate::experiment::{ColumnName, Switch};

const SAMPLED_ROWS: usize = 1000;
const SAMPLED_CELLS: usize = 100_000;
const MOST_TITLES: usize = 50;

/// A row that has the name of the `label` is a header.
pub(super) fn find(text: Text, given: Switch, label: Option<&ColumnName>) -> Result<Table> {
    text.check_size()?;
    let (mut rows, mut cells) = (Vec::new(), 0);
    text.scan(0, |row| {
        rows.push(row.clone());
        cells += row.len();
        Ok(rows.len() < SAMPLED_ROWS && (cells < SAMPLED_CELLS || rows.len() < 10))
    })?;
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.filled().nth(1).is_some() && !row.cell(0).starts_with('#')) {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    let width = counts.into_iter().max_by_key(|(_, count)| *count).map(|(width, _)| width);
    let width = width.ok_or_else(|| bad_input!("this is no table: it needs a column of labels and one of features"))?;
    let least_width = rows.iter().filter(|row| row.len() == width).map(Row::extent).max().unwrap_or(width);
    let fits = |row: &Row| row.len() >= least_width && row.extent() <= width;
    let sample = Sample::new(rows.iter().filter(|row| fits(row)).collect(), width);

    // A title that a spreadsheet has padded is as wide as the table, but mostly empty.
    let usual_filled = sample.rows[sample.rows.len() / 2].filled().count();
    let is_full = |row: &Row| fits(row) && 2 * row.filled().count() > usual_filled;
    let first = rows.iter().position(is_full).expect("the middle row is full");
    let next_is_header = |at: usize| rows.get(at + 1).is_some_and(|next| is_full(next) && sample.is_header(next));
    // Of two rows of words, the upper is a title if it has gaps or is a comment.
    let is_title = |at: usize| rows[at].cell(0).starts_with('#') || rows[at].filled().count() < usual_filled.min(3);
    let first = (first..rows.len()).find(|at| !is_title(*at) || !next_is_header(*at)).unwrap_or(first);

    let names = |row: &Row| row.cells().map(String::from).collect::<Vec<_>>();
    let above = first.checked_sub(1).map(|above| &rows[above]);
    let is_words = |row: &Row| row.cells().all(|cell| Cell::of(cell) == Cell::Word) && !row.cell(0).starts_with('#');
    let names_the_label = matches!(label, Some(ColumnName::Name(name)) if Cell::of(name) == Cell::Word && rows[first].cells().any(|cell| cell == name));
    let has_header =
        given == Switch::Yes || (given == Switch::Auto && (names_the_label || sample.is_header(&rows[first])));
    let (mut header, first_example, titles) = match above.filter(|_| given != Switch::No) {
        _ if has_header => (Some(names(&rows[first])), first + 1, first),
        // R writes no name over its column of row names.
        Some(above) if above.len() + 1 == width && width > 2 && is_words(above) => {
            (Some([vec![String::new()], names(above)].concat()), first, first - 1)
        }
        Some(above) if above.len() > width && text.separator != b' ' && is_words(above) => {
            let (line, found) = (text.line_of(above), above.len());
            return Err(bad_input!("line {line} has {found} names, but the rows under it have {width} cells"));
        }
        // With no header, a first row with many gaps is still an example.
        _ => {
            let is_example = |row: &&Row| fits(row) && row.filled().nth(1).is_some() && sample.count(row).0 == 0;
            let first = first - rows[..first].iter().rev().take_while(is_example).count();
            (None, first, first)
        }
    };
    require!(titles <= MOST_TITLES, "its first {titles} rows do not have the {width} cells of the others");
    require!(first_example < rows.len(), "it has a header and no rows");
    if let Some(header) = &mut header {
        header.resize(width, String::new());
        // NumPy writes its header as a comment.
        header[0] = header[0].strip_prefix("# ").unwrap_or(&header[0]).into();
    }
    Ok(Table { first_example: rows[first_example].start, text, header, width, least_width, titles })
}

/// The first rows that are as wide as the table.
struct Sample<'a> {
    rows: Vec<&'a Row>,
    is_numeric: Vec<bool>,
}

impl<'a> Sample<'a> {
    fn new(rows: Vec<&'a Row>, width: usize) -> Self {
        let mut lead = vec![0; width];
        for row in rows.iter().skip(1) {
            lead.iter_mut().zip(row.cells().map(Cell::of)).for_each(|(lead, cell)| {
                *lead += i32::from(matches!(cell, Cell::Number(..))) - i32::from(cell == Cell::Word);
            });
        }
        Self { rows, is_numeric: lead.into_iter().map(|lead| lead > 0).collect() }
    }

    /// How many words a row has in the columns of numbers, and its numbers there.
    fn count(&self, row: &Row) -> (usize, Vec<f64>) {
        let (mut words, mut numbers) = (0, Vec::new());
        for (cell, _) in row.cells().zip(&self.is_numeric).filter(|(_, is_numeric)| **is_numeric) {
            match Cell::of(cell) {
                Cell::Number(number, _) => numbers.push(number),
                // These are bad numbers, and no names.
                Cell::Word if is_infinite(cell) || !cell.contains(char::is_alphanumeric) => {}
                Cell::Word => words += 1,
                Cell::Missing => {}
            }
        }
        (words, numbers)
    }

    fn is_header(&self, row: &Row) -> bool {
        let (words, numbers) = self.count(row);
        if words > 1 && words >= numbers.len() {
            return true;
        }
        let below = |column: usize| {
            self.rows.iter().filter(|other| other.start > row.start).map(move |other| other.cell(column))
        };
        let is_unique = |column: usize| below(column).all(|cell| cell != row.cell(column));
        // For each column of a few repeated words, whether this row's stands out.
        let stands_out = |column: usize| {
            let distinct = below(column).collect::<HashSet<_>>().len();
            (distinct <= FEW_VALUES && 2 * distinct <= below(column).count()).then(|| is_unique(column))
        };
        let of_words =
            (0..self.is_numeric.len()).filter(|column| !self.is_numeric[*column] && !row.cell(*column).is_empty());
        let votes: Vec<bool> = of_words.filter_map(stands_out).collect();
        let has_odd_words = 2 * votes.iter().filter(|vote| **vote).count() > votes.len();

        // One word may be a slip in the first example, if the row's other words come again.
        if words <= 1 && !votes.is_empty() && !votes.contains(&true) {
            return false;
        }
        if words == 1 && numbers.len() <= 1 {
            return true;
        }

        // Columns may be named by numbers: pandas counts from 0, and again for a label that was joined on.
        let counted = row.filled().zip(0u32..).take_while(|(cell, place)| cell.parse() == Ok(*place)).count();
        let counts_up =
            counted >= 3 && row.filled().skip(counted).all(|cell| cell == "0" || Cell::of(cell) == Cell::Word);
        // Years and wavelengths rise or fall.
        let is_ordered = |numbers: &[f64]| numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b);
        let is_fraction = |cell: &&str| matches!(Cell::of(cell), Cell::Number(number, _) if number.fract() != 0.0);
        let of_fractions = (0..self.is_numeric.len())
            .filter(|column| 5 * below(*column).filter(is_fraction).count() > 4 * below(*column).count());
        let wholes: Option<Vec<f64>> =
            of_fractions.map(|column| row.cell(column).parse::<u32>().ok().map(f64::from)).collect();
        let tops_fractions = wholes.is_some_and(|wholes| wholes.len() >= 3 && is_ordered(&wholes));
        // A few measurements can be in order by chance.
        let are_years = numbers.len() >= 3 && numbers.iter().all(|number| number.fract() == 0.0 && *number >= 100.0);
        let rises = (are_years || numbers.len() >= 8) && is_ordered(&numbers);
        let names_a_label = row.cells().enumerate().any(|(column, cell)| is_label_name(cell) && is_unique(column));
        names_a_label
            || counts_up
            || tops_fractions
            || (numbers.is_empty() && has_odd_words)
            || (rises && (words > 0 || has_odd_words))
    }
}
