//! Finds columns by what users call them, and the label where they name none.

use super::column::{Column, Kind};
use crate::error::{Result, bad_input, nearest, require, some_of};
use crate::experiment::ColumnName;

/// How the message ends if the label is in doubt.
pub const HOW_TO_CHOOSE: &str = "choose one with `data.label` (or `--label`)";

pub(super) fn is_label_name(name: &str) -> bool {
    ["label", "class", "target", "y"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

pub(super) fn find(columns: &[Column], wanted: &ColumnName) -> Result<usize> {
    let having =
        |test: &dyn Fn(&str) -> bool| (0..columns.len()).filter(|at| test(&columns[*at].name)).collect::<Vec<_>>();
    let numbered = |number: usize| {
        require!((1..=columns.len()).contains(&number), "there is no column {number}; there are {}", columns.len());
        Ok(number - 1)
    };
    match wanted {
        ColumnName::Number(number) => {
            let named = having(&|name| name == number.to_string());
            match named[..] {
                [place] if *number > columns.len() => Ok(place),
                [place] if place + 1 != *number && !columns[number - 1].name.is_empty() => Err(bad_input!(
                    "{number} could be the column of that name, or `{}` at that place; write the name in quotes, as '\"{number}\"'",
                    columns[number - 1].name
                )),
                _ => numbered(*number),
            }
        }
        ColumnName::Name(wanted) => {
            let wanted = wanted.split_whitespace().collect::<Vec<_>>().join(" ");
            let exact = Some(having(&|name| name == wanted)).filter(|found| !found.is_empty());
            match exact.unwrap_or_else(|| having(&|name| name.to_lowercase() == wanted.to_lowercase()))[..] {
                [place] => Ok(place),
                [] if let Ok(number) = wanted.parse() => numbered(number),
                [] => Err(
                    match nearest(&wanted, columns.iter().map(|column| &*column.name).filter(|name| !name.is_empty())) {
                        Some(known) => bad_input!("no column is called `{wanted}`; the nearest is `{known}`"),
                        None => bad_input!(
                            "the table has no header, so give a number from 1 to {} for `{wanted}`",
                            columns.len()
                        ),
                    },
                ),
                ref places => {
                    let numbers = some_of(places.iter().map(|place| place + 1));
                    Err(bad_input!("the columns {numbers} are all called `{wanted}`; give its number"))
                }
            }
        }
    }
}

/// `usable` are the columns that have not been dropped.
pub(super) fn guess(columns: &[Column], usable: &[usize], has_header: bool) -> Result<usize> {
    let usable =
        || usable.iter().copied().filter(|at| columns[*at].kind() != Kind::Empty && !columns[*at].is_counter());
    let is_called = |at: &usize, name: &str| columns[*at].name.eq_ignore_ascii_case(name);
    let mut named: Vec<usize> = usable().filter(|at| is_label_name(&columns[*at].name)).collect();
    // Beside another such name, or with fractions beside an x, y is a coordinate.
    let has_x = usable().any(|at| is_called(&at, "x"));
    let has_other = named.iter().any(|at| !is_called(at, "y"));
    named.retain(|at| !is_called(at, "y") || !(has_other || (has_x && !columns[*at].could_hold_classes())));

    let candidates: Vec<usize> = usable().filter(|at| columns[*at].could_hold_classes()).collect();
    let ends = [usable().next(), usable().next_back()].map(|end| end.filter(|end| candidates.contains(end)));
    let listed = |places: &[usize]| some_of(places.iter().map(|place| &columns[*place].called));

    match (&named[..], &candidates[..], ends) {
        ([only], ..) | ([], [only], _) => Ok(*only),
        ([], _, [Some(end), None] | [None, Some(end)]) if !has_header => Ok(end),
        ([], [], _) => Err(bad_input!(
            "no column has 2 to 50 words or whole numbers, as a label would; training needs two or more classes; {HOW_TO_CHOOSE}"
        )),
        ([], several, _) | (several, ..) => {
            Err(bad_input!("the label could be any of the columns {}; {HOW_TO_CHOOSE}", listed(several)))
        }
    }
}
