//! Turns the rows of tables into examples, and fills their gaps from the training part.

use std::collections::HashSet;

use super::cell::{Cell, name_of};
use super::column::{FEW_VALUES, Kind};
use super::rows::Row;
use super::{Profiled, Use, decimal};
use crate::data::examples::{Examples, Shape, Stored, Values};
use crate::error::{Result, bad_input, require};

/// How examples are made of a table's columns.
pub(super) struct Recipe {
    /// For each column of the training table.
    pub uses: Vec<Use>,
    pub shape: Shape,
    pub needs_doubles: bool,
    /// Whether words in the label's column are errors.
    pub has_numeric_label: bool,
    /// For each feature, what a missing cell becomes. The first table that is encoded sets it.
    pub fillings: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub unlabelled: usize,
    /// For each column of the training table.
    pub filled: Vec<usize>,
    pub unknown_categories: usize,
}

impl Use {
    pub fn features(&self) -> usize {
        match self {
            Self::Feature(Kind::Categories(categories)) => categories.len(),
            Self::Feature(_) => 1,
            _ => 0,
        }
    }
}

impl Recipe {
    /// `places` has the place in this table of each column of the training table.
    pub fn encode(&mut self, table: &Profiled, places: &[usize], counts: &mut Counts) -> Result<Examples> {
        let mut labels = Vec::with_capacity(table.rows);
        let values = match self.shape {
            Shape::Image(_) => Values::Bytes(self.values(table, places, &mut labels, counts)?),
            _ if self.needs_doubles => Values::Doubles(self.values(table, places, &mut labels, counts)?),
            _ => Values::Floats(self.values(table, places, &mut labels, counts)?),
        };
        Ok(Examples { shape: self.shape, values, labels })
    }

    fn values<T: Stored>(
        &mut self,
        table: &Profiled,
        places: &[usize],
        labels: &mut Vec<String>,
        counts: &mut Counts,
    ) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(table.rows * self.shape.features());
        let label = places[self.uses.iter().position(|own| *own == Use::Label).expect("there is a label")];
        let in_column = |place: usize| format!("column {}", table.columns[place].called);
        counts.filled.resize(self.uses.len(), 0);
        let filled_before: usize = counts.filled.iter().sum();
        table.table.for_each(|row| {
            let Some(class) = self.class(table, row, label).map_err(|error| error.at(in_column(label)))? else {
                counts.unlabelled += 1;
                return Ok(());
            };
            labels.push(class);
            for ((own, &place), filled) in self.uses.iter().zip(places).zip(&mut counts.filled) {
                match own {
                    Use::Feature(Kind::Categories(categories)) => {
                        let (name, start) = (category(row.cell(place)), values.len());
                        values.resize(start + categories.len(), T::of(if name.is_none() { f64::NAN } else { 0.0 }));
                        match name.map(|name| categories.binary_search(&name)) {
                            Some(Ok(found)) => values[start + found] = T::of(1.0),
                            Some(Err(_)) => counts.unknown_categories += 1,
                            None => *filled += 1,
                        }
                    }
                    Use::Feature(_) => {
                        let number = decimal::number(row.cell(place), table.decimals[place]);
                        let number = number.map_err(|error| error.at(in_column(place)))?;
                        *filled += usize::from(number.is_nan());
                        values.push(T::of(number));
                    }
                    _ => {}
                }
            }
            Ok(())
        })?;
        require!(!labels.is_empty(), "no row has a label in the {}", in_column(label));

        let classes = labels.iter().collect::<HashSet<_>>().len();
        require!(
            classes <= FEW_VALUES || 5 * classes <= 4 * labels.len() || !self.fillings.is_empty(),
            "the {} has {classes} values in {} rows, as an identifier or a quantity would; a label must be a class",
            in_column(label),
            labels.len()
        );
        if self.fillings.is_empty() {
            self.fillings = self.usual_values(&values);
        }
        if counts.filled.iter().sum::<usize>() > filled_before {
            let gaps =
                values.iter_mut().zip(self.fillings.iter().cycle()).filter(|(value, _)| (**value).into().is_nan());
            gaps.for_each(|(value, filling)| *value = T::of(*filling));
        }
        Ok(values)
    }

    fn class(&self, table: &Profiled, row: &Row, label: usize) -> Result<Option<String>> {
        let text = row.cell(label);
        // As a number, 01 would be 1.
        if !self.has_numeric_label || text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok((Cell::of(text) != Cell::Missing).then(|| text.into()));
        }
        match decimal::number(text, table.decimals[label])? {
            number if number.is_nan() => Ok(None),
            number if number.fract() == 0.0 => Ok(Some(name_of(number))),
            _ => Err(bad_input!("the label is {text}, but classes are whole numbers or names")),
        }
    }

    /// The mean of each column of numbers, and the commonest of each one's categories.
    fn usual_values<T: Stored>(&self, values: &[T]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.shape.features()];
        for row in values.chunks(sums.len()) {
            for (value, (sum, count)) in row.iter().map(|value| (*value).into()).zip(&mut sums) {
                if !value.is_nan() {
                    (*sum, *count) = (*sum + value, *count + 1.0);
                }
            }
        }
        let mut usual: Vec<f64> = sums.into_iter().map(|(sum, count)| sum / f64::max(count, 1.0)).collect();
        let mut rest = &mut usual[..];
        for own in &self.uses {
            let shares = rest.split_off_mut(..own.features()).expect("they add up to the features");
            if matches!(own, Use::Feature(Kind::Categories(_))) {
                let commonest = (0..shares.len()).rev().max_by(|a, b| shares[*a].total_cmp(&shares[*b]));
                shares.iter_mut().enumerate().for_each(|(place, share)| *share = f64::from(Some(place) == commonest));
            }
        }
        usual
    }
}

fn category(text: &str) -> Option<String> {
    match Cell::of(text) {
        Cell::Missing => None,
        Cell::Number(number, _) => Some(name_of(number)),
        Cell::Word => Some(text.into()),
    }
}
