//! LIBSVM's text format: on each line a label, then `index:value` for each feature that is not 0.

use std::collections::BTreeMap;

use super::account::Account;
use super::examples::{Examples, Part, Shape, Stored, Values};
use super::table::name_of;
use crate::error::{Result, bad_input, require};
use crate::experiment::ColumnName;

/// The number of each line that holds an example, its label, and its other words.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str, impl Iterator<Item = &str>)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    text.split(end).zip(1..).filter_map(|(line, number)| {
        let mut words = line.split('#').next()?.split_whitespace();
        Some((number, words.next()?, words.filter(|word| !word.starts_with("qid:"))))
    })
}

fn feature(word: &str) -> Option<(u32, f64)> {
    let (index, value) = word.split_once(':')?;
    Some((index.parse().ok()?, value.parse().ok()?))
}

pub(super) fn is_one(text: &str) -> bool {
    let verdict = |(_, label, words): (usize, &str, _)| {
        let words: Vec<&str> = Iterator::take(words, 20).collect();
        (!words.is_empty()).then(|| label.parse::<f64>().is_ok() && words.iter().all(|word| feature(word).is_some()))
    };
    let verdicts: Vec<bool> = lines(text).take(50).filter_map(verdict).collect();
    2 * verdicts.iter().filter(|is_feature| **is_feature).count() > verdicts.len()
}

/// Each text comes with its part, and its place for messages.
pub(super) fn read<'a>(
    texts: impl Iterator<Item = (Part, &'a str, &'a str)> + Clone,
    account: &mut Account,
) -> Result<BTreeMap<Part, Examples>> {
    // scikit-learn counts the features from 0, and LIBSVM from 1.
    let (mut rows, mut first, mut last, mut largest) = (0, 1, 1, 0f64);
    for (_, _, words) in texts.clone().flat_map(|(_, _, text)| lines(text)) {
        for (index, value) in words.filter_map(feature) {
            (first, last, largest) = (first.min(index), last.max(index), largest.max(value.abs()));
        }
        rows += 1;
    }
    // f32 would blur timestamps.
    let (features, needs_doubles) = (((last - first) as usize).saturating_add(1), largest > 1e6);
    Shape::Flat(features).check_room_for(rows, if needs_doubles { 12 } else { 4 })?;
    account.label = Some(ColumnName::Number(1));

    let part = |(part, place, text): (Part, &str, &str)| {
        let mut labels = Vec::new();
        let values = match needs_doubles {
            true => examples(text, first, features, &mut labels).map(Values::Doubles),
            false => examples(text, first, features, &mut labels).map(Values::Floats),
        };
        Ok((part, Examples { shape: Shape::Flat(features), values: values.map_err(|error| error.at(place))?, labels }))
    };
    texts.map(part).collect()
}

fn examples<T: Stored>(text: &str, first: u32, features: usize, labels: &mut Vec<String>) -> Result<Vec<T>> {
    let mut values = vec![T::of(0.0); features * lines(text).count()];
    for ((number, label, words), row) in lines(text).zip(values.chunks_mut(features)) {
        labels.push(example(label, words, first, row).map_err(|error| error.at(format!("line {number}")))?);
    }
    require!(!labels.is_empty(), "it has no examples");
    Ok(values)
}

/// Fills `row`, and returns its class.
fn example<'a, T: Stored>(
    label: &str,
    words: impl Iterator<Item = &'a str>,
    first: u32,
    row: &mut [T],
) -> Result<String> {
    let class = label.parse::<f64>().ok().filter(|label| label.fract() == 0.0);
    let class = class.ok_or_else(|| bad_input!("the label is `{label:.60}`, but classes are whole numbers"))?;
    for word in words {
        let (index, value) = feature(word).ok_or_else(|| bad_input!("`{word:.60}` must have the form index:value"))?;
        require!(value.is_finite(), "the value of `{word:.60}` is infinite, or not a number");
        let before = std::mem::replace(&mut row[(index - first) as usize], T::of(value));
        require!(before.into() == 0.0, "the feature {index} is given twice");
    }
    Ok(name_of(class))
}
