//! What a column holds, and so what it is good for.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::cell::{Cell, is_infinite, name_of};
use crate::data::examples::words;
use crate::experiment::{ColumnName, Decimal};

/// The most values of a column that becomes one-hot, or that is taken for the label unasked.
pub(super) const FEW_VALUES: usize = 50;
/// The most values of a column that is read as categories although it mixes numbers and words.
const FEW_MIXED_VALUES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Numbers,
    /// In order of name.
    Categories(Vec<String>),
    Identifier,
    FreeText,
    Aside,
    Empty,
}

#[derive(Clone, Default)]
pub(super) struct Column {
    pub name: String,
    /// What a user would write for it: its name if that is its alone, or else its number.
    pub called: ColumnName,
    pub numbers: usize,
    pub words: usize,
    pub has_fractions: bool,
    pub least: f64,
    pub most: f64,
    /// By [`super::cell::Mark`].
    pub marks: [usize; 5],
    /// Up to one more than [`FEW_VALUES`] of each.
    distinct_numbers: Vec<f64>,
    distinct_words: BTreeSet<String>,
    last: f64,
    /// How many numbers are one more than the number before.
    counted: usize,
    /// All its numbers, if its name or its place is that of an identifier.
    seen: Option<HashSet<u64>>,
    /// What the numbers of an identifier are no less than.
    least_identifier: f64,
    /// Whether it is named as pandas names its index, whose numbers may repeat.
    is_index: bool,
}

/// Sets [`Column::called`].
pub(super) fn call(columns: &mut [Column]) {
    let mut namesakes = HashMap::new();
    columns.iter().for_each(|column| *namesakes.entry(column.name.clone()).or_insert(0) += 1);
    for (column, number) in columns.iter_mut().zip(1..) {
        let is_named = !column.name.is_empty() && namesakes[&column.name] == 1;
        column.called = if is_named { ColumnName::Name(column.name.clone()) } else { ColumnName::Number(number) };
    }
}

impl Column {
    /// `name` is `None` in a table with no header.
    pub fn new(name: Option<&str>, place: usize) -> Self {
        let named = words(name.unwrap_or_default());
        let is_suspect = match named.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => place == 0 || name.is_some(),
            ["unnamed", ..] | ["id", ..] | [.., "id" | "idx" | "no" | "nr" | "code" | "key"] => true,
            [.., "index" | "row" | "number"] => place == 0,
            _ => false,
        };
        Self {
            name: name.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" "),
            least: f64::INFINITY,
            most: f64::NEG_INFINITY,
            last: f64::NAN,
            seen: is_suspect.then(HashSet::new),
            is_index: name.is_some_and(|name| (name.is_empty() && place == 0) || name.starts_with("Unnamed: 0")),
            least_identifier: if name.is_none() { 1000.0 } else { 0.0 },
            ..Self::default()
        }
    }

    #[inline]
    pub fn add(&mut self, text: &str, decimal: Decimal) {
        match Cell::of(text) {
            Cell::Missing => {}
            Cell::Number(number, mark) => {
                self.numbers += 1;
                self.marks[mark as usize] += 1;
                let number = mark.apply(number, decimal);
                if number != self.last {
                    self.add_another(number);
                }
            }
            Cell::Word => {
                self.words += 1;
                if self.distinct_words.len() <= FEW_VALUES && !self.distinct_words.contains(text) {
                    self.distinct_words.insert(text.into());
                }
            }
        }
    }

    fn add_another(&mut self, number: f64) {
        self.counted += usize::from(number == self.last + 1.0);
        self.has_fractions |= number.abs() < 1e18 && number != number as i64 as f64;
        (self.least, self.most, self.last) = (self.least.min(number), self.most.max(number), number);
        if self.distinct_numbers.len() <= FEW_VALUES && !self.distinct_numbers.contains(&number) {
            self.distinct_numbers.push(number);
        }
        if let Some(seen) = &mut self.seen {
            seen.insert(number.to_bits());
        }
    }

    pub fn filled(&self) -> usize {
        self.numbers + self.words
    }

    /// It stops counting a little past [`FEW_VALUES`].
    pub fn distinct(&self) -> usize {
        self.distinct_numbers.len() + self.distinct_words.len()
    }

    pub fn categories(&self) -> Vec<String> {
        let numbers = self.distinct_numbers.iter().copied().map(name_of);
        numbers.chain(self.distinct_words.iter().cloned()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Words in a column of [`Kind::Numbers`] are errors.
    pub fn kind(&self) -> Kind {
        let (filled, distinct) = (self.filled(), self.distinct());
        let is_few = distinct <= FEW_VALUES && (5 * distinct <= 4 * filled || distinct <= 2);
        let are_strays = self.numbers > self.words && self.words <= (filled / 20).max(1);
        // A word that keeps coming back among many numbers stands for a missing one.
        let are_dashes =
            self.numbers > 0 && !self.distinct_words.iter().any(|word| word.contains(char::is_alphanumeric));
        let are_marks = are_dashes || (distinct > FEW_MIXED_VALUES && self.distinct_words.len() <= 3);
        match self.words {
            _ if filled == 0 => Kind::Empty,
            0 if self.is_identifier() => Kind::Identifier,
            0 => Kind::Numbers,
            _ if self.numbers > 0 && self.distinct_words.iter().any(|word| is_infinite(word)) && is_few => {
                Kind::Numbers
            }
            _ if are_strays || are_marks || (self.has_fractions && self.numbers > self.words) => Kind::Numbers,
            _ if is_few => Kind::Categories(self.categories()),
            _ => Kind::FreeText,
        }
    }

    /// Whether it numbers the rows.
    pub fn is_counter(&self) -> bool {
        self.counted + 1 == self.numbers && self.numbers >= if self.seen.is_some() { 4 } else { 20 }
    }

    fn is_identifier(&self) -> bool {
        let is_distinct = |seen: &HashSet<u64>| 5 * seen.len() > 4 * self.numbers;
        let is_named = self.seen.as_ref().is_some_and(is_distinct) && self.least >= self.least_identifier;
        !self.has_fractions && (self.is_index || is_named || self.is_counter())
    }

    pub fn could_hold_classes(&self) -> bool {
        let is_few = (2..=FEW_VALUES).contains(&self.distinct()) && self.distinct() < self.filled();
        is_few && !self.has_fractions && matches!(self.kind(), Kind::Numbers | Kind::Categories(_))
    }

    /// Whether f32 would blur it, as it does timestamps.
    pub fn needs_doubles(&self) -> bool {
        let (size, span) = (self.most.max(-self.least), self.most - self.least);
        span > 0.0 && (size > 1e3 * span || !(1e-20..1e30).contains(&size))
    }
}
