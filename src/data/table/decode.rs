//! From the bytes of a table to text and its separator, which libraries find.
//!
//! They are large, so the page loads this file as a module of its own, `web/decoder/`. It uses nothing else of the crate.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use unicode_normalization::{UnicodeNormalization, is_nfc};

const SNIFFED_LINES: usize = 60;
const SNIFFED_CELLS: usize = 50;
const LONG_LINE: usize = 4000;
/// Rows times columns of a sheet, whose empty cells take no room in its file.
const MOST_CELLS: u64 = 200_000_000;

/// The text, its separator, and a note that may be empty.
pub fn decode(bytes: Vec<u8>, sheet: Option<&str>) -> Result<(String, u8, String), String> {
    if bytes.starts_with(b"PK\x03\x04") {
        return workbook(&bytes, sheet).map(|(text, note)| (composed(text), b'\t', note));
    }
    let name = csv_nose::detect_encoding(&bytes).name;
    let encoding = encoding_rs::Encoding::for_label(name.as_bytes()).expect("it is the library's own name");
    let text = match encoding.decode(&bytes).0 {
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).expect("it was borrowed as text"),
        text => text.into_owned(),
    };
    let found = csv_nose::Sniffer::new().sniff_bytes(sample(&text).as_bytes());
    Ok((composed(text), found.map_err(|error| format!("this is no table ({error})"))?.dialect.delimiter, String::new()))
}

/// The first lines, as the sniffer can take them. Long ones are cut after the same number of cells.
fn sample(text: &str) -> String {
    let lines = text.split(['\r', '\n']).map(|line| line.trim_matches(' ')).filter(|line| !line.trim().is_empty());
    let lines: Vec<&str> =
        lines.take(SNIFFED_LINES).map(|line| &line[..line.floor_char_boundary(LONG_LINE + 4)]).collect();
    let is_wide = 2 * lines.iter().filter(|line| line.len() > LONG_LINE).count() > lines.len();
    let shown = |line: &&str| {
        let mut line = without_decimal_commas(line);
        let end = |marks: &[char]| line.match_indices(marks).nth(SNIFFED_CELLS).map(|(place, _)| place);
        line.truncate(end(&[',', ';', '\t', '|']).or_else(|| end(&[' '])).filter(|_| is_wide).unwrap_or(line.len()));
        line + "\n"
    };
    lines.iter().filter(|line| is_wide || line.len() <= LONG_LINE).map(shown).collect()
}

/// In `5,1;3,5` the commas are as regular as the semicolons, and the sniffer would take them.
fn without_decimal_commas(line: &str) -> String {
    const OTHERS: [char; 4] = [';', '\t', '|', ' '];
    let is_number = |cell: &str| {
        let cell = cell.trim_end_matches(OTHERS).trim_matches(['"', '%', '€', '\u{A0}']);
        !cell.ends_with(',') && cell.replace('.', "").replacen(',', ".", 1).parse::<f64>().is_ok()
    };
    let cell =
        |cell: &str| if cell.len() < line.len() && is_number(cell) { cell.replace(',', ".") } else { cell.into() };
    line.split_inclusive(OTHERS).map(cell).collect()
}

/// macOS writes é as two characters, and the same word must be one class.
fn composed(text: String) -> String {
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() }
}

/// The wanted sheet, or else the one that holds most.
fn workbook(bytes: &[u8], wanted: Option<&str>) -> Result<(String, String), String> {
    let damaged = |error: XlsxError| format!("the workbook is damaged: {error}");
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();

    let mut largest: Option<(&str, Sheet)> = None;
    for name in names.iter().filter(|name| wanted.is_none_or(|wanted| wanted == *name)) {
        let merged = book.merge_cells_by_sheet_name(name).map_err(damaged)?.into_iter();
        let downwards = merged.filter(|cells| cells.start.1 == cells.end.1).map(|cells| (cells.start, cells.end.0));
        let mut sheet = Sheet { merged: downwards.collect(), ..Sheet::default() };
        let (mut cells, in_sheet) =
            (book.worksheet_cells_reader(name).map_err(damaged)?, |cause| format!("the sheet `{name}` {cause}"));
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            sheet.add(cell.get_position(), cell.get_value()).map_err(in_sheet)?;
        }
        sheet.repeat_until((sheet.rows.len() as u32, 0)).map_err(in_sheet)?;
        if largest.as_ref().is_none_or(|(_, other)| sheet.filled > other.filled) {
            largest = Some((name, sheet));
        }
    }
    let all = names.join(", ");
    let (name, sheet) =
        largest.ok_or_else(|| format!("no sheet is called `{}`; there are: {all}", wanted.unwrap_or("")))?;
    let note = format!("Read the sheet `{name}`, the largest of {all}. `data.sheet` chooses another.");
    Ok((sheet.into_text(), if names.len() > 1 && wanted.is_none() { note } else { String::new() }))
}

#[derive(Default)]
struct Sheet {
    /// For each row, its cells with tabs between them, and the number of the last.
    rows: Vec<(String, Option<u32>)>,
    last_column: u32,
    filled: usize,
    /// The last row of each cell that is merged with those under it.
    merged: BTreeMap<Place, u32>,
    /// Where such a cell is to be repeated next, with its text and its last row.
    repeats: BTreeMap<Place, (String, u32)>,
}

/// A row and a column.
type Place = (u32, u32);

impl Sheet {
    fn add(&mut self, place: Place, value: &DataRef) -> Result<(), &'static str> {
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        let cell = match value {
            DataRef::Empty => return Ok(()),
            DataRef::Int(number) => number.to_string(),
            DataRef::Float(number) => {
                let digits = number.to_string();
                // A fourth decimal shows that the point does not mark thousands.
                if digits.rsplit_once('.').is_some_and(|(_, tail)| tail.len() == 3) { digits + "0" } else { digits }
            }
            DataRef::Bool(flag) => flag.to_string().to_uppercase(),
            DataRef::DateTime(time) if time.is_duration() => time.as_f64().to_string(),
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
                text.trim_end_matches(" 00:00:00").into()
            }
            DataRef::Error(error) => error.to_string(),
            DataRef::SharedString(text) => quoted(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        };
        self.repeat_until(place)?;
        self.repeats.remove(&place);
        let last_row = self.merged.remove(&place).unwrap_or(0);
        self.put(place, cell, last_row)
    }

    fn repeat_until(&mut self, end: Place) -> Result<(), &'static str> {
        while let Some((place, (cell, last_row))) =
            self.repeats.first_entry().filter(|next| *next.key() < end).map(|next| next.remove_entry())
        {
            self.put(place, cell, last_row)?;
        }
        Ok(())
    }

    fn put(&mut self, (row, column): Place, cell: String, last_row: u32) -> Result<(), &'static str> {
        (self.last_column, self.filled) = (self.last_column.max(column), self.filled + 1);
        let rows = self.rows.len().max((row as usize).saturating_add(1));
        if rows as u64 * (u64::from(self.last_column) + 40) > MOST_CELLS {
            return Err("has too many rows and columns; look for a stray cell far from the table");
        }
        self.rows.resize_with(rows, Default::default);
        let (line, last) = &mut self.rows[row as usize];
        if *last >= Some(column) {
            return Err("is damaged: its cells are out of order");
        }
        let tabs = (column - last.replace(column).unwrap_or(0)) as usize;
        let _ = write!(line, "{}{cell}", "\t".repeat(tabs));
        self.repeats.extend((row < last_row).then(|| ((row + 1, column), (cell, last_row))));
        Ok(())
    }

    fn into_text(self) -> String {
        let padding = |last: Option<u32>| "\t".repeat(last.map_or(0, |last| self.last_column - last) as usize);
        self.rows.into_iter().map(|(line, last)| line + &padding(last) + "\n").collect()
    }
}
