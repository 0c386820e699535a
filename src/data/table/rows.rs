//! The rows of a table's text, without those that hold no example.

use csv::StringRecord;

use super::cell::tidy;
use crate::error::{Result, bad_input, require};
use crate::limits;

/// One row, and where it starts in the text.
#[derive(Clone, Default)]
pub(super) struct Row {
    record: StringRecord,
    pub start: usize,
}

impl Row {
    #[inline]
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.record.iter().map(tidy)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map_or("", tidy)
    }

    pub fn len(&self) -> usize {
        self.record.len()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// How many cells it has up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }
}

pub(super) struct Text {
    pub text: String,
    pub separator: u8,
}

impl Text {
    /// Refuses too many rows or columns, far sooner than parsing them would.
    pub fn check_size(&self) -> Result<()> {
        let (end, separator) = (if self.text.contains('\n') { '\n' } else { '\r' }, char::from(self.separator));
        for (line, count) in self.text.split(end).filter(|line| line.len() > 1).zip(0..) {
            let (rows, columns) = (limits::EXAMPLES, limits::COLUMNS);
            require!(count <= rows, "it has over {rows} rows, which is the limit; use a part of them");
            let is_wide = line.len() > columns && line.matches(separator).nth(columns).is_some();
            require!(!is_wide, "it has over {columns} columns, which is the limit; use a part of them");
        }
        Ok(())
    }

    /// Visits each row from the byte `start` that is not empty, for as long as `visit` returns true.
    pub fn scan(&self, start: usize, mut visit: impl FnMut(&Row) -> Result<bool>) -> Result<()> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.separator).has_headers(false).flexible(true);
        let (mut reader, mut row) = (builder.from_reader(&self.text.as_bytes()[start..]), Row::default());
        loop {
            row.start = start + reader.position().byte() as usize;
            if !reader.read_record(&mut row.record).map_err(|error| bad_input!("{error}"))? {
                return Ok(());
            }
            // Columns that are lined up have many spaces between them.
            if self.separator == b' ' && row.record.iter().any(str::is_empty) {
                row.record = row.record.iter().filter(|cell| !cell.is_empty()).collect();
            }
            if row.filled().next().is_some() && !visit(&row)? {
                return Ok(());
            }
        }
    }

    /// As an editor or a spreadsheet counts. It takes a pass over the text, so it is for messages.
    pub fn line_of(&self, row: &Row) -> usize {
        let bytes = self.text.as_bytes();
        let before = &bytes[..row.start + bytes[row.start..].iter().take_while(|byte| b"\r\n".contains(byte)).count()];
        let count = |end: u8| before.iter().filter(|byte| **byte == end).count();
        1 + count(b'\n').max(count(b'\r'))
    }
}

/// A table whose first example has been found.
pub(super) struct Table {
    pub text: Text,
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The cells that a row must have. Those after them were empty in all the first rows.
    pub least_width: usize,
    pub first_example: usize,
    /// How many rows stand above the header, or the first example.
    pub titles: usize,
}

impl Table {
    /// Visits each example. Returns how many rows were passed over as remarks, totals or headers.
    pub fn for_each(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<usize> {
        let mut passed = 0;
        self.text.scan(self.first_example, |row| {
            if self.is_no_example(row) {
                passed += 1;
                return Ok(true);
            }
            let visited = self.check(row).and_then(|()| visit(row));
            visited.map(|()| true).map_err(|error| error.at(format!("line {}", self.text.line_of(row))))
        })?;
        Ok(passed)
    }

    fn is_no_example(&self, row: &Row) -> bool {
        let is_remark = match row.len() == self.width {
            true => self.least_width > 2 && row.filled().nth(1).is_none(),
            false => row.filled().nth(1).is_none() || row.cell(0).starts_with('#'),
        };
        let is_header = |header: &Vec<String>| row.cells().zip(header).all(|(cell, name)| cell == name);
        is_remark || self.header.as_ref().is_some_and(is_header) || self.is_total(row)
    }

    /// A sum under a sheet, unless other rows say the same.
    fn is_total(&self, row: &Row) -> bool {
        let first = row.filled().next().unwrap_or_default();
        let is_sum = |word: &&str| first.trim_end_matches(':').eq_ignore_ascii_case(word);
        let is_at_end =
            || self.text.text[row.start..].split(['\r', '\n']).filter(|line| !line.is_empty()).nth(5).is_none();
        first.len() > 2
            && ["total", "totals", "grand total", "sum", "mean", "average"].iter().any(is_sum)
            && is_at_end()
            && self.text.text[self.first_example..].matches(first).nth(1).is_none()
    }

    fn check(&self, row: &Row) -> Result<()> {
        let separator = char::from(self.text.separator);
        let is_row = |line: &str| line.matches(separator).count() + 1 == self.width;
        let swallows_rows =
            |cell: &str| cell.matches('\n').count() > 1 && cell.lines().skip(1).all(is_row) && self.width > 2;
        require!(
            !row.record.as_slice().contains('\n') || !row.record.iter().any(swallows_rows),
            "a quote (\") opens here and is not closed in this line"
        );
        let found = if row.len() < self.least_width { row.len() } else { row.extent().max(self.width) };
        require!(found == self.width, "it has {found} cells, but the other rows have {}", self.least_width);
        Ok(())
    }
}
