//! Decides whether a column has decimal points or commas, and reads its numbers accordingly.

use super::cell::{Cell, Mark, is_infinite};
use super::column::{Column, Kind};
use crate::error::{Result, bad_input};
use crate::experiment::Decimal;

/// For each column: by its own numbers, or else by the others'. It stays `Auto` where nothing tells.
pub(super) fn decide(columns: &[Column], separator: u8, given: Decimal) -> Vec<Decimal> {
    let shown = |column: &Column| match [Mark::Point, Mark::Comma].map(|mark| column.marks[mark as usize]) {
        [0, 0] => None,
        [points, commas] => Some(if points >= commas { Decimal::Point } else { Decimal::Comma }),
    };
    let any = |decimal| columns.iter().any(|column| shown(column) == Some(decimal) && column.kind() == Kind::Numbers);
    let (has_points, has_commas) = (any(Decimal::Point), any(Decimal::Comma));
    let of = |column: &Column| {
        let has = |mark: Mark| column.marks[mark as usize] > 0;
        match (shown(column), has_points, has_commas) {
            _ if given != Decimal::Auto => given,
            (Some(own), ..) => own,
            (None, true, false) => Decimal::Point,
            (None, false, true) if separator != b',' || !has(Mark::PointOrThousands) => Decimal::Comma,
            // Semicolons come from countries that write 1.234 for a thousand, and 987 beside it raises that doubt anywhere.
            _ if has(Mark::CommaOrThousands) || separator == b';' || (separator != b',' && has(Mark::None)) => {
                Decimal::Auto
            }
            _ => Decimal::Point,
        }
    };
    columns.iter().map(of).collect()
}

/// NaN for a missing number.
#[inline]
pub(super) fn number(text: &str, decimal: Decimal) -> Result<f64> {
    match Cell::of(text) {
        Cell::Number(number, Mark::None) => Ok(number),
        Cell::Number(number, Mark::Point) if decimal == Decimal::Point => Ok(number),
        Cell::Number(number, Mark::Comma) if decimal == Decimal::Comma => Ok(number),
        cell => marked_number(text, cell, decimal),
    }
}

fn marked_number(text: &str, cell: Cell, decimal: Decimal) -> Result<f64> {
    let shown = &text[..text.floor_char_boundary(60)];
    match (cell, decimal) {
        (Cell::Missing, _) => Ok(f64::NAN),
        (Cell::Word, _) if is_infinite(text) => {
            Err(bad_input!("`{shown}` is infinite; write a number, or leave it empty"))
        }
        (Cell::Word, _) => Err(bad_input!(
            "`{shown}` is not a number, as the others are; correct it, leave it empty, or have `data.keep` read the column as categories"
        )),
        (Cell::Number(number, mark), decimal) => match (mark, decimal) {
            (Mark::PointOrThousands | Mark::CommaOrThousands, Decimal::Auto) => Err(bad_input!(
                "`{shown}` could have a decimal mark or one of thousands; set `data.decimal` to \"point\" or \"comma\""
            )),
            (Mark::Point, Decimal::Comma) | (Mark::Comma, Decimal::Point) => {
                Err(bad_input!("`{shown}` does not have a decimal {}, as the others do", decimal.word()))
            }
            _ => Ok(mark.apply(number, decimal)),
        },
    }
}
