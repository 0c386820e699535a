//! LIBSVM's text format: on each line a label, then `index:value` for each feature that is not 0.

use std::collections::BTreeMap;

use super::account::Account;
use super::examples::{Examples, Part, Shape, Values};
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
    let first_words = lines(text).take(50).filter_map(|(_, _, mut words)| words.next());
    let verdicts: Vec<bool> = first_words.map(|word| feature(word).is_some()).collect();
    2 * verdicts.iter().filter(|is_feature| **is_feature).count() > verdicts.len()
}

/// Each text comes with its part, and its place for messages.
pub(super) fn read<'a>(
    texts: impl Iterator<Item = (Part, &'a str, &'a str)> + Clone,
    account: &mut Account,
) -> Result<BTreeMap<Part, Examples>> {
    // scikit-learn counts the features from 0, and LIBSVM from 1.
    let (mut rows, mut first, mut last) = (0, 1, 1);
    for (_, _, words) in texts.clone().flat_map(|(_, _, text)| lines(text)) {
        let indices = words.filter_map(|word| word.split_once(':')?.0.parse::<u32>().ok());
        (first, last) = indices.fold((first, last), |(first, last), index| (first.min(index), last.max(index)));
        rows += 1;
    }
    let features = ((last - first) as usize).saturating_add(1);
    Shape::Flat(features).check_room_for(rows, 4)?;
    account.label = Some(ColumnName::Number(1));

    let part = |(part, place, text): (Part, &str, &str)| {
        let (mut values, mut labels) = (vec![0.0; features * lines(text).count()], Vec::new());
        for ((number, label, words), row) in lines(text).zip(values.chunks_mut(features)) {
            labels
                .push(example(label, words, first, row).map_err(|error| error.at(format!("{place}: line {number}")))?);
        }
        require!(!labels.is_empty(), "{place}: it has no examples");
        Ok((part, Examples { shape: Shape::Flat(features), values: Values::Floats(values), labels }))
    };
    texts.map(part).collect()
}

/// Fills `row`, and returns its class.
fn example<'a>(label: &str, words: impl Iterator<Item = &'a str>, first: u32, row: &mut [f32]) -> Result<String> {
    let class = label.parse::<f64>().ok().filter(|label| label.fract() == 0.0);
    let class = class.ok_or_else(|| bad_input!("the label is `{label:.60}`, but classes are whole numbers"))?;
    for word in words {
        let (index, value) = feature(word).ok_or_else(|| bad_input!("`{word:.60}` must have the form index:value"))?;
        require!((value as f32).is_finite(), "the value of `{word:.60}` is infinite, too large, or not a number");
        let before = std::mem::replace(&mut row[(index - first) as usize], value as f32);
        require!(before == 0.0, "the feature {index} is given twice");
    }
    Ok(name_of(class))
}
