//! Tables as people save them. One pass finds what each column holds, and a second makes examples of the rows.

mod cell;
mod column;
mod decimal;
#[cfg_attr(target_arch = "wasm32", path = "decode_lazily.rs")]
mod decode;
mod encode;
mod header;
mod label;
mod rows;
mod tell;

use std::collections::{BTreeMap, HashMap};

use self::cell::Mark;
pub(super) use self::cell::name_of;
use self::column::{Column, Kind};
use self::encode::{Counts, Recipe};
pub use self::label::HOW_TO_CHOOSE;
use self::rows::{Table, Text};
use super::account::Account;
use super::examples::{Examples, Part, Shape};
use super::files::File;
use super::libsvm;
use crate::error::{Error, Result, bad_input, require};
use crate::experiment::{ColumnName, Decimal, Settings, Switch};

/// The keys that are about tables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct TableSpec {
    label: Option<ColumnName>,
    drop: Vec<ColumnName>,
    keep: Vec<ColumnName>,
    header: Switch,
    sheet: Option<String>,
    decimal: Decimal,
}

impl TableSpec {
    pub fn new(settings: &Settings) -> Self {
        let Settings { label, drop, keep, header, sheet, decimal, .. } = settings.clone();
        Self { label, drop, keep, header, sheet, decimal }
    }

    pub fn refuse_for_other_data(&self) -> Result<()> {
        require!(
            self.label.is_none() && self.drop.is_empty() && self.keep.is_empty(),
            "`data.label`, `data.drop` and `data.keep` name the columns of a table, and this data is no table"
        );
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Use {
    Label,
    /// Of numbers or of categories.
    Feature(Kind),
    Dropped,
    Unfit(Kind),
}

/// A table after the first pass.
struct Profiled {
    /// Its file, for messages.
    place: String,
    table: Table,
    columns: Vec<Column>,
    decimals: Vec<Decimal>,
    rows: usize,
    /// Rows that are no examples.
    passed: usize,
}

impl Profiled {
    fn new(place: String, text: Text, spec: &TableSpec) -> Result<Self> {
        let table = header::find(text, spec.header, spec.label.as_ref())?;
        let profile = |decimals: &[Decimal]| {
            let (name, mut rows) = (|place: usize| table.header.as_ref().map(|names| &*names[place]), 0);
            let mut columns: Vec<Column> = (0..table.width).map(|place| Column::new(name(place), place)).collect();
            let passed = table.for_each(|row| {
                rows += 1;
                columns
                    .iter_mut()
                    .zip(row.cells())
                    .zip(decimals)
                    .for_each(|((column, cell), decimal)| column.add(cell, *decimal));
                Ok(())
            });
            passed.map(|passed| (columns, rows, passed))
        };
        let (mut columns, rows, passed) = profile(&vec![Decimal::Auto; table.width])?;
        require!(rows > 0, "it has no rows of examples");
        let decimals = decimal::decide(&columns, table.text.separator, spec.decimal);
        // Only now is it known that 1,234 was no fraction.
        let has_thousands = |(column, decimal): (&Column, &Decimal)| {
            Mark::of_thousands(*decimal).is_some_and(|mark| column.marks[mark as usize] > 0)
        };
        if columns.iter().zip(&decimals).any(has_thousands) {
            columns = profile(&decimals)?.0;
        }
        // A separator at the end of each line makes no column.
        while columns.pop_if(|column| column.name.is_empty() && column.filled() == 0).is_some() {}
        column::call(&mut columns);
        Ok(Self { place, passed: passed + table.titles, table, columns, decimals, rows })
    }

    /// Where it has each column of `train`: by name if both have a header. `None` if it lacks only the label.
    fn places_of(&self, train: &Self, uses: &[Use]) -> Result<Option<Vec<usize>>> {
        let (own, wanted) = (self.columns.len(), train.columns.len());
        let has_headers = self.table.header.is_some() && train.table.header.is_some();
        if !has_headers || self.columns.iter().map(|own| &own.name).eq(train.columns.iter().map(|own| &own.name)) {
            require!(own == wanted || own + 1 == wanted, "it has {own} columns, but the training table has {wanted}");
            return Ok((own == wanted).then(|| (0..own).collect()));
        }
        let (mut places, by_name) =
            (Vec::new(), self.columns.iter().map(|own| &own.called).zip(0..).collect::<HashMap<_, _>>());
        for (column, own) in train.columns.iter().zip(uses) {
            let found = by_name
                .get(&column.called)
                .map_or_else(|| label::find(&self.columns, &ColumnName::Name(column.name.clone())), |place| Ok(*place));
            match (found, own) {
                (Ok(place), _) => places.push(place),
                (Err(_), Use::Label) => return Ok(None),
                (Err(error), Use::Feature(_)) => return Err(error.at("it must have the training table's columns")),
                (Err(_), _) => places.push(0),
            }
        }
        Ok(Some(places))
    }
}

/// Reads the parts together, since the first decides the features of all. Each file comes with its place, for messages.
pub(super) fn read(
    files: BTreeMap<Part, (String, File)>,
    spec: &TableSpec,
    account: &mut Account,
) -> Result<BTreeMap<Part, Examples>> {
    let mut texts = Vec::new();
    for (part, (place, file)) in files {
        let decoded = decode::decode(file.bytes, spec.sheet.as_deref());
        let (text, separator, note) = decoded.map_err(|cause| Error::Input(cause).at(&place))?;
        account.notes.extend((!note.is_empty()).then_some(note));
        texts.push((part, place, Text { text, separator }));
    }
    if libsvm::is_one(&texts[0].2.text) {
        spec.refuse_for_other_data()?;
        return libsvm::read(texts.iter().map(|(part, place, text)| (*part, &**place, &*text.text)), account);
    }
    let profile = |(part, place, text): (Part, String, Text)| {
        Ok((part, Profiled::new(place.clone(), text, spec).map_err(|error| error.at(place))?))
    };
    let tables: Vec<(Part, Profiled)> = texts.into_iter().map(profile).collect::<Result<_>>()?;
    let train = &tables[0].1;

    let mut uses: Vec<Use> = train.columns.iter().map(|column| usual_use(column, train)).collect();
    let chosen = choose(train, spec, &mut uses);
    tell::of_columns(train, &uses, account);
    let label = chosen.map_err(|error| error.at(&train.place))?;

    let mut labelled = Vec::new();
    for (part, table) in &tables {
        match table.places_of(train, &uses).map_err(|error| error.at(&table.place))? {
            Some(places) => labelled.push((*part, table, places)),
            None => account.skip(table.rows, format!("Left out the {} table, which has no labels.", part.word())),
        }
    }
    let mut recipe = recipe(&labelled, uses, label).map_err(|error| error.at(&train.place))?;
    let (mut parts, mut counts) = (BTreeMap::new(), Counts::default());
    for (part, table, places) in &labelled {
        parts.insert(*part, recipe.encode(table, places, &mut counts).map_err(|error| error.at(&table.place))?);
    }
    tell::of_rows(labelled.iter().map(|(_, table, _)| table.passed).sum(), &counts, account);
    Ok(parts)
}

fn usual_use(column: &Column, table: &Profiled) -> Use {
    let is_aside = table.table.header.is_some() && column.name.is_empty() && 2 * column.filled() < table.rows;
    match column.kind() {
        // Remarks and sums beside a table have no name over them.
        _ if is_aside && column.filled() > 0 => Use::Unfit(Kind::Aside),
        kind @ (Kind::Numbers | Kind::Categories(_)) => Use::Feature(kind),
        kind => Use::Unfit(kind),
    }
}

/// Applies the keys to `uses`, as far as it gets. Returns the label's place.
fn choose(table: &Profiled, spec: &TableSpec, uses: &mut [Use]) -> Result<usize> {
    let columns = &table.columns;
    let find = |key: &str, name| label::find(columns, name).map_err(|error| error.at(format!("`data.{key}`")));
    for name in &spec.keep {
        let (place, most) = (find("keep", name)?, column::FEW_VALUES);
        uses[place] = match &uses[place] {
            Use::Unfit(Kind::Identifier | Kind::Aside) if columns[place].words == 0 => Use::Feature(Kind::Numbers),
            _ if columns[place].words > 0 && columns[place].distinct() <= most => {
                Use::Feature(Kind::Categories(columns[place].categories()))
            }
            Use::Unfit(_) => return Err(bad_input!("`data.keep`: {name} must have numbers, or 1 to {most} values")),
            own => own.clone(),
        };
    }
    for name in &spec.drop {
        uses[find("drop", name)?] = Use::Dropped;
    }
    let usable: Vec<usize> = (0..uses.len()).filter(|place| uses[*place] != Use::Dropped).collect();
    let label = match &spec.label {
        Some(name) => find("label", name)?,
        None => label::guess(columns, &usable, table.table.header.is_some())?,
    };
    require!(uses[label] != Use::Dropped, "the column {} is both the label and dropped", columns[label].called);
    uses[label] = Use::Label;
    Ok(label)
}

fn recipe(tables: &[(Part, &Profiled, Vec<usize>)], uses: Vec<Use>, label: usize) -> Result<Recipe> {
    let features: usize = uses.iter().map(Use::features).sum();
    require!(features > 0, "no column is left for features: the others are identifiers, free text, empty or dropped");
    let numbers = || {
        let places =
            |places| Iterator::zip(uses.iter(), places).filter(|(own, _)| **own == Use::Feature(Kind::Numbers));
        tables.iter().flat_map(move |(_, table, own)| {
            places(own.iter()).map(|(_, place): (_, &usize)| (*table, &table.columns[*place]))
        })
    };
    let is_byte = |(table, column): (&Profiled, &Column)| {
        column.numbers == table.rows && !column.has_fractions && column.least >= 0.0 && column.most <= 255.0
    };
    let are_bytes = numbers().count() == features * tables.len() && numbers().all(is_byte);
    let brightest = numbers().map(|(_, column)| column.most).fold(0.0, f64::max);
    let shape = if are_bytes { Shape::of_bytes(features, brightest as u8) } else { Shape::Flat(features) };
    let needs_doubles = numbers().any(|(_, column)| column.needs_doubles());
    let bytes_each = if shape != Shape::Flat(features) {
        1
    } else if needs_doubles {
        12
    } else {
        4
    };
    shape.check_room_for(tables.iter().map(|(_, table, _)| table.rows).sum(), bytes_each)?;
    // One word among numbers is a slip, but a word that comes again is a class.
    let label = &tables[0].1.columns[label];
    let has_numeric_label = label.words <= 1 && matches!(label.kind(), Kind::Numbers | Kind::Identifier);
    Ok(Recipe { uses, shape, needs_doubles, has_numeric_label, fillings: Vec::new() })
}
