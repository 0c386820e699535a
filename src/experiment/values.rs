//! The kinds of value that keys take, and how each is read from and written as TOML.

use std::ops::RangeInclusive;

use toml::Value;

/// The value, or a description of what was expected in its place.
pub(super) type Parsed<T> = Result<T, String>;

/// A length of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duration {
    Steps(u64),
    Percent(f64),
    Epochs(f64),
}

impl Duration {
    /// The nearest number of steps, not yet capped at the run's length.
    pub fn steps(self, total: u32, epoch: u32) -> u64 {
        match self {
            Self::Steps(steps) => steps,
            Self::Percent(percent) => (percent * f64::from(total) / 100.0).round() as u64,
            Self::Epochs(epochs) => (epochs * f64::from(epoch)).round() as u64,
        }
    }
}

/// A number of examples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Count(usize),
    Percent(f64),
}

impl Size {
    pub fn of(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => (percent * total as f64 / 100.0).round() as usize,
        }
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum ColumnName {
    Name(String),
    /// From 1.
    Number(usize),
}

impl Default for ColumnName {
    fn default() -> Self {
        Self::Number(1)
    }
}

impl ColumnName {
    /// For a list of columns.
    pub fn plain(&self) -> String {
        match self {
            Self::Name(name) => format!("{name:.60}"),
            Self::Number(number) => format!("column {number}"),
        }
    }
}

impl std::fmt::Display for ColumnName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Name(name) => write!(formatter, "`{name:.60}`"),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

impl From<&ColumnName> for Value {
    fn from(column: &ColumnName) -> Self {
        match column {
            ColumnName::Name(name) => name.as_str().into(),
            ColumnName::Number(number) => Self::Integer(*number as i64),
        }
    }
}

/// When momentum is on.
#[derive(Clone, Debug, PartialEq)]
pub enum MomentumShape {
    Early,
    Late,
    RampDown,
    /// Shares of μ, joined by lines.
    Points(Vec<(Duration, f64)>),
}

/// Declares an enum whose values are written as words.
macro_rules! choice {
    ($name:ident { $($variant:ident = $word:literal),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            pub(super) fn parse(value: &Value) -> Parsed<Self> {
                let found = Self::ALL.iter().find(|choice| value.as_str() == Some(choice.word()));
                found.copied().ok_or_else(|| format!("one of {}", [$($word),*].join(", ")))
            }
        }

        impl ToValue for $name {
            const CHOICES: &[&str] = &[$($word),*];

            fn to_value(&self) -> Option<Value> {
                Some(self.word().into())
            }
        }
    };
}
pub(super) use choice;

choice!(Scale { Auto = "auto", None = "none", Standard = "standard", UnitNorm = "unit-norm" });
choice!(Switch { Auto = "auto", Yes = "yes", No = "no" });
choice!(Decimal { Auto = "auto", Point = "point", Comma = "comma" });
choice!(ModelKind { Linear = "linear", Mlp = "mlp", Resnet20 = "resnet20", Resnet18 = "resnet18" });
choice!(Activation { Relu = "relu", Softplus = "softplus", Tanh = "tanh", Gelu = "gelu" });
choice!(Sampling { Uniform = "uniform", Shuffle = "shuffle", InOrder = "in-order" });
choice!(Change { None = "none", Replace = "replace", Flip = "flip" });
choice!(Method { Sgdem = "sgdem", MatchedSgd = "matched-sgd" });

impl ModelKind {
    pub fn is_resnet(self) -> bool {
        matches!(self, Self::Resnet20 | Self::Resnet18)
    }
}

pub fn as_number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|n| n as f64)).filter(|x| x.is_finite())
}

/// Whole numbers may be written as `1e4`.
fn as_whole(value: &Value) -> Option<u64> {
    as_number(value).filter(|x| *x >= 0.0 && x.fract() == 0.0).map(|x| x as u64)
}

/// The number in text such as `"25%"` or `"5 epochs"`.
fn before_unit(value: &Value, units: &[&str]) -> Option<f64> {
    let text = value.as_str()?.trim();
    let number = units.iter().find_map(|unit| text.strip_suffix(unit))?;
    number.trim().parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0)
}

pub(super) fn number(range: RangeInclusive<f64>) -> impl Fn(&Value) -> Parsed<f64> {
    // Adding zero turns -0.0 into 0.0.
    move |value| {
        let found = as_number(value).filter(|x| range.contains(x)).map(|x| x + 0.0);
        found.ok_or_else(|| format!("a number from {:?} to {:?}", range.start(), range.end()).replace(".0", ""))
    }
}

pub(super) fn whole(range: RangeInclusive<usize>) -> impl Fn(&Value) -> Parsed<usize> {
    move |value| {
        let found = as_whole(value).and_then(|n| usize::try_from(n).ok()).filter(|n| range.contains(n));
        found.ok_or_else(|| format!("a whole number from {} to {}", range.start(), range.end()))
    }
}

pub(super) fn flag(value: &Value) -> Parsed<bool> {
    value.as_bool().ok_or_else(|| "true or false".into())
}

pub(super) fn text(value: &Value) -> Parsed<String> {
    value.as_str().map(String::from).ok_or_else(|| "text in quotes".into())
}

/// A list of texts, or a single one.
pub(super) fn texts(value: &Value) -> Parsed<Vec<String>> {
    let found = list(value, |item| text(item).ok()).or(text(value).ok().map(|only| vec![only]));
    found.ok_or_else(|| "a list of texts in quotes".into())
}

pub(super) fn path(value: &Value) -> Parsed<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from).ok_or_else(|| "a name or a path in quotes".into())
}

/// Lets a word such as `"none"` stand for a key's absence, so that the absence can be set and swept.
pub(super) fn optional<T>(word: &str, parse: impl Fn(&Value) -> Parsed<T>) -> impl Fn(&Value) -> Parsed<Option<T>> {
    move |value| match value.as_str() {
        Some(text) if text == word => Ok(None),
        _ => parse(value).map(Some).map_err(|expected| format!("{expected}, or \"{word}\"")),
    }
}

fn list<T>(value: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.as_array()?.iter().map(item).collect()
}

pub(super) fn widths(value: &Value) -> Parsed<Vec<usize>> {
    let (most, widest) = (crate::limits::HIDDEN_LAYERS, crate::limits::WIDTH);
    let found = list(value, |width| whole(1..=widest)(width).ok()).filter(|widths| widths.len() <= most);
    found.ok_or_else(|| format!("a list of at most {most} widths, each from 1 to {widest}, such as [64, 32]"))
}

pub(super) fn class_names(value: &Value) -> Parsed<Vec<String>> {
    let name = |name: &Value| name.as_str().map(String::from).or(name.as_integer().map(|n| n.to_string()));
    list(value, name).ok_or_else(|| "a list of class names, such as [\"2\", \"9\"]".into())
}

pub(super) fn column(value: &Value) -> Parsed<ColumnName> {
    let name = value.as_str().filter(|name| !name.trim().is_empty()).map(|name| ColumnName::Name(name.into()));
    let number = value.as_integer().and_then(|number| usize::try_from(number).ok()).map(ColumnName::Number);
    name.or(number).ok_or_else(|| "a column's name in quotes, or its number from 1".into())
}

/// A list of columns, or a single one.
pub(super) fn columns(value: &Value) -> Parsed<Vec<ColumnName>> {
    let found = list(value, |item| column(item).ok()).or(column(value).ok().map(|only| vec![only]));
    found.ok_or_else(|| "a list of columns by name or number, such as [\"id\", 3]".into())
}

pub(super) fn switch(value: &Value) -> Parsed<Switch> {
    value.as_bool().map_or_else(|| Switch::parse(value), |is_on| Ok(if is_on { Switch::Yes } else { Switch::No }))
}

pub(super) fn sheet_name(value: &Value) -> Parsed<String> {
    text(value).or_else(|expected| value.as_integer().map(|year| year.to_string()).ok_or(expected))
}

pub(super) fn size(value: &Value) -> Parsed<Size> {
    let count = as_whole(value).map(|count| Size::Count(usize::try_from(count).unwrap_or(usize::MAX)));
    let percent = before_unit(value, &["%"]).filter(|percent| *percent <= 100.0).map(Size::Percent);
    count.or(percent).ok_or_else(|| "a count, or a percentage such as \"20%\"".into())
}

pub(super) fn duration(value: &Value) -> Parsed<Duration> {
    (as_whole(value).map(Duration::Steps))
        .or(before_unit(value, &["%"]).map(Duration::Percent))
        .or(before_unit(value, &["epochs", "epoch"]).map(Duration::Epochs))
        .ok_or_else(|| "a whole number of steps, \"25%\" or \"5 epochs\"".into())
}

pub(super) fn run_length(value: &Value) -> Parsed<Duration> {
    let found = duration(value).ok().filter(|length| !matches!(length, Duration::Percent(_)));
    found.ok_or_else(|| "a whole number of steps, or \"10 epochs\"".into())
}

fn timed_numbers(value: &Value, range: RangeInclusive<f64>) -> Option<Vec<(Duration, f64)>> {
    list(value, |pair| match pair.as_array()?.as_slice() {
        [when, amount] => Some((duration(when).ok()?, number(range.clone())(amount).ok()?)),
        _ => None,
    })
}

pub(super) fn step_drops(value: &Value) -> Parsed<Vec<(Duration, f64)>> {
    timed_numbers(value, 0.0..=1e30).ok_or_else(|| "a list of [duration, factor], such as [[\"50%\", 0.1]]".into())
}

pub(super) fn momentum_shape(value: &Value) -> Parsed<MomentumShape> {
    match value.as_str() {
        Some("early") => Some(MomentumShape::Early),
        Some("late") => Some(MomentumShape::Late),
        Some("ramp-down") => Some(MomentumShape::RampDown),
        _ => timed_numbers(value, 0.0..=1.0).filter(|points| !points.is_empty()).map(MomentumShape::Points),
    }
    .ok_or_else(|| {
        "early, late, ramp-down, or points [duration, share from 0 to 1] such as [[0, 1], [\"50%\", 0]]".into()
    })
}

/// A setting as TOML, or `None` for one that is absent.
pub(super) trait ToValue {
    /// All the values that there are, if they are few.
    const CHOICES: &[&str] = &[];

    fn to_value(&self) -> Option<Value>;
}

macro_rules! to_value {
    ($($kind:ty: |$this:ident| $value:expr;)*) => {
        $(impl ToValue for $kind {
            fn to_value(&self) -> Option<Value> {
                let $this = self;
                Some($value)
            }
        })*
    };
}

to_value! {

    ColumnName: |column| column.into();
    f64: |number| Value::Float(*number);
    usize: |count| Value::Integer(i64::try_from(*count).unwrap_or(i64::MAX));
    String: |text| Value::String(text.clone());
    (Duration, f64): |pair| Value::Array(vec![pair.0.to_value()?, pair.1.into()]);
    Size: |size| match size {
        Size::Count(count) => count.to_value()?,
        Size::Percent(percent) => format!("{percent}%").into(),
    };
    Duration: |duration| match duration {
        Duration::Steps(steps) => Value::Integer(i64::try_from(*steps).unwrap_or(i64::MAX)),
        Duration::Percent(percent) => format!("{percent}%").into(),
        Duration::Epochs(epochs) => format!("{epochs} epochs").into(),
    };
    MomentumShape: |shape| match shape {
        MomentumShape::Early => "early".into(),
        MomentumShape::Late => "late".into(),
        MomentumShape::RampDown => "ramp-down".into(),
        MomentumShape::Points(points) => points.to_value()?,
    };
}

impl ToValue for bool {
    const CHOICES: &[&str] = &["false", "true"];

    fn to_value(&self) -> Option<Value> {
        Some(Value::Boolean(*self))
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Option<Value> {
        self.as_ref()?.to_value()
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Option<Value> {
        self.iter().map(T::to_value).collect::<Option<_>>().map(Value::Array)
    }
}

/// A value without quotes, and with numbers in their shortest form.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) if *number != 0.0 && !(1e-9..1e15).contains(&number.abs()) => format!("{number:e}"),
        Value::Float(number) => number.to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

/// Reads a value as people type it: TOML, in which words need no quotes, also inside lists. It undoes [`plain`].
pub fn typed(text: &str) -> Value {
    let text = text.trim();
    if let Ok(value) = text.parse::<Value>() {
        return value;
    }
    // Each level of a list is a level of recursion.
    let is_shallow = |inside: &&str| nesting(inside) < 8;
    let Some(inside) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(is_shallow) else {
        return text.parse().ok().filter(|_| text.starts_with('.')).map_or(text.into(), Value::Float);
    };
    let (mut depth, mut is_quoted) = (0, false);
    let items = inside.split(|letter| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    });
    Value::Array(items.filter(|item| !item.trim().is_empty()).map(typed).collect())
}

fn nesting(text: &str) -> i32 {
    let depths = text.bytes().scan(0, |depth, byte| {
        *depth += i32::from(byte == b'[') - i32::from(byte == b']');
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
