//! Every key of the experiment file in one table: its place, type, default, check and help.

use toml::Value;

use super::values::*;
use crate::error::{Error, Result, bad_input, nearest};
use crate::limits;

/// One key of the experiment file.
#[derive(Debug)]
pub struct Key {
    pub table: &'static str,
    pub name: &'static str,
    pub help: &'static str,
    /// All its values, if they are few.
    pub choices: &'static [&'static str],
    read: fn(&Settings) -> Option<Value>,
    write: fn(&mut Settings, &Value) -> Parsed<()>,
}

macro_rules! keys {
    ($($table:ident.$name:ident: $kind:ty = $default:expr, $parse:expr, $help:literal;)*) => {
        /// A value for every key.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $help] pub $name: $kind,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        pub static KEYS: &[Key] = &[$(Key {
            table: stringify!($table),
            name: stringify!($name),
            help: $help,
            choices: <$kind as ToValue>::CHOICES,
            read: |settings| settings.$name.to_value(),
            write: |settings, value| $parse(value).map(|value| settings.$name = value),
        },)*];
    };
}

keys! {
    data.source: Option<String> = None, |value| path(value).map(Some),
        "A data set's name, or a path relative to this file.";
    data.test_source: Option<String> = None, optional("none", path),
        "A separate file of test examples.";
    data.label: Option<ColumnName> = None, optional("auto", column),
        "The column of a table that holds the classes: a name, or a number from 1.";
    data.drop: Vec<ColumnName> = Vec::new(), columns,
        "Columns to leave out.";
    data.keep: Vec<ColumnName> = Vec::new(), columns,
        "Columns to use although they look like identifiers, or as categories although most of their cells are numbers.";
    data.header: Switch = Switch::Auto, switch,
        "Whether a table's first row has the names of its columns: auto, yes or no.";
    data.sheet: Option<String> = None, optional("auto", sheet_name),
        "The sheet of a workbook. By default the largest.";
    data.decimal: Decimal = Decimal::Auto, Decimal::parse,
        "A table's decimal mark, point or comma, for where a number such as 1,234 leaves a doubt.";
    data.classes: Option<Vec<String>> = None, optional("all", class_names),
        "Keep only these classes, by name.";
    data.test_size: Option<Size> = None, optional("auto", size),
        "A count or a percentage. By default the source's test part, or else 20% drawn by each seed.";
    data.validation_size: Size = Size::Count(0), size,
        "Examples that each seed holds out, on which the best setting is chosen.";
    data.train_size: Option<Size> = None, optional("all", size),
        "n. Each seed takes the first n of its own shuffle. By default all the rest, in file order.";
    data.downsample: usize = 1, whole(1..=4096),
        "Averages blocks of k by k pixels.";
    data.image_size: Option<usize> = None, optional("none", whole(1..=4096)),
        "Resizes and crops images to a square of this side.";
    data.stream: Switch = Switch::Auto, switch,
        "Whether a folder's images are decoded as training needs them, and not held: auto (if they are many), yes or no.";
    data.dimensions: Option<usize> = None, optional("auto", whole(1..=limits::DIMENSIONS)),
        "The features of a generated source. By default 2, or 5 for gaussian.";
    data.noise: Option<f64> = None, optional("auto", number(0.0..=1e6)),
        "How blurred the classes of a generated source are.";
    data.scale: Scale = Scale::Auto, Scale::parse,
        "auto (byte images from 0 to 1, all else standardised), none, standard or unit-norm.";
    data.label_noise: f64 = 0.0, number(0.0..=1.0),
        "The share of labels replaced by a random class, in training and test data alike.";

    model.kind: ModelKind = ModelKind::Mlp, ModelKind::parse,
        "linear (logistic or softmax regression), mlp (a network with hidden layers), or for images resnet20 or resnet18.";
    model.hidden: Vec<usize> = vec![32], widths,
        "The widths of an mlp's hidden layers.";
    model.activation: Activation = Activation::Relu, Activation::parse,
        "What a hidden unit does to its sum: relu, or the smooth softplus, tanh or gelu.";
    model.bias: bool = true, flag,
        "Whether layers have biases.";
    model.weights: Option<String> = None, optional("none", path),
        "A safetensors file to start from.";

    train.steps: Duration = Duration::Steps(1000), run_length,
        "T, in steps or as \"10 epochs\". 0 only evaluates.";
    train.batch_size: usize = 10, whole(1..=limits::BATCH_SIZE),
        "The examples in each step. The gradient is their mean.";
    train.sampling: Sampling = Sampling::Uniform, Sampling::parse,
        "uniform (with replacement), shuffle (each epoch) or in-order.";
    train.step_size: f64 = 0.01, number(0.0..=1e38),
        "α, the learning rate.";
    train.step_decay: f64 = 0.0, number(0.0..=100.0),
        "q. Step t has the size α / t^q.";
    train.step_drops: Vec<(Duration, f64)> = Vec::new(), step_drops,
        "Pairs of a duration and a factor, which multiplies the step size from then on.";
    train.momentum: f64 = 0.9, number(0.0..=1.0),
        "μ, the share of the last step that carries over into the next.";
    train.momentum_steps: Duration = Duration::Percent(100.0), duration,
        "t_d, how long momentum lasts. 0 is SGD and \"100%\" is SGDM.";
    train.momentum_shape: MomentumShape = MomentumShape::Early, momentum_shape,
        "early, late, ramp-down, or pairs of a duration and a share of μ, joined by lines.";
    train.method: Method = Method::Sgdem, Method::parse,
        "sgdem, or its control matched-sgd: no momentum, and a step of α / (1 − μ) where momentum would be on.";
    train.weight_decay: f64 = 0.0, number(0.0..=1e30),
        "γ. Adds γ·w to the gradient of every parameter. Reported losses leave the penalty out.";
    train.radius: Option<f64> = None, optional("none", number(1e-15..=1e15)),
        "Projects all parameters together onto the ball of this radius after each step.";
    train.average: bool = false, flag,
        "Reports the mean of all iterates, the start included.";
    train.augment: bool = false, flag,
        "Crops and flips each training image at random. Evaluation never does.";
    train.replicas: usize = 1, whole(1..=limits::BATCH_SIZE),
        "Data-parallel shares of each batch, each with its own batch norm. MPI ranks take them, or one device in turn.";

    sweep.seeds: usize = 5, whole(1..=limits::RUNS),
        "How many seeds. Within a seed all settings share the training set, the start and the batches.";
    sweep.first_seed: usize = 0, whole(0..=4_000_000_000),
        "The number of the first seed.";

    record.curve_points: usize = 20, whole(0..=limits::CURVE_ROWS as usize),
        "How many evaluations the learning curves have. 0 for none.";
    record.curve_examples: usize = 1000, whole(1..=u32::MAX as usize),
        "The most examples of each set that a learning curve is measured on.";
    record.gradient_norm: bool = false, flag,
        "Adds the metrics gradient_norm and objective.";

    stability.change: Change = Change::None, Change::parse,
        "What differs for each run's twin: replace one example by a fresh one, or flip its label. none for no twins.";
    stability.fixed_sets: bool = false, flag,
        "All seeds share one pair of training sets and the start, and differ in their batches only.";
    stability.sets_seed: usize = 0, whole(0..=4_000_000_000),
        "The seed that draws the probes, and with fixed_sets also the sets, the changed example and the start.";
    stability.probes: usize = 200, whole(1..=100_000),
        "Held-out examples on which the twins' losses are compared.";
}

/// What it means for a verdict that a key is swept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRole {
    /// Each method is taken at its best value.
    Tuning,
    /// Its values are the methods that are compared.
    Method,
    /// It changes the model or the way of training, on the same data and with the same work.
    Model,
    /// It changes how much work a run may do.
    Budget,
    /// It changes the examples, and so what a loss means.
    Data,
}

/// The tables of [`KEYS`].
pub const TABLES: [&str; 6] = ["data", "model", "train", "sweep", "record", "stability"];

impl Settings {
    pub fn has_twins(&self) -> bool {
        self.change != Change::None
    }

    /// The examples that pass through the model together.
    pub fn share_size(&self) -> usize {
        self.batch_size / self.replicas
    }

    /// For people. The usual activation goes without saying.
    pub fn resnet_name(&self) -> String {
        let depth = if self.kind == ModelKind::Resnet20 { 20 } else { 18 };
        match self.activation {
            Activation::Relu => format!("ResNet-{depth}"),
            other => format!("ResNet-{depth}, {}", other.word()),
        }
    }

    /// The seed of the sets and of the start, for runs whose batches have `seed`.
    pub fn seed_of_sets(&self, seed: u32) -> u32 {
        if self.fixed_sets { self.sets_seed as u32 } else { seed }
    }

    /// After a key of `[stability]` was set. Any other key brings twins, and without twins all have their defaults.
    pub(super) fn settle_twins(&mut self, key: &Key) {
        match self.change {
            Change::None if key.name == "change" => {
                let Self { fixed_sets, sets_seed, probes, .. } = Self::default();
                (self.fixed_sets, self.sets_seed, self.probes) = (fixed_sets, sets_seed, probes);
            }
            Change::None => self.change = Change::Replace,
            _ => {}
        }
    }
}

impl Key {
    pub fn named(name: &str) -> Option<&'static Key> {
        KEYS.iter().find(|key| key.name == name)
    }

    /// The key called `name` or `table.name`.
    pub fn called(name: &str) -> Result<&'static Key> {
        match name.split_once('.') {
            Some((table, name)) => Self::find(table, name),
            None => Self::named(name).ok_or_else(|| Self::unknown(name)),
        }
    }

    /// The key that `name` means inside `table`. Under `sweep`, that is also any key that can be swept.
    pub(super) fn find(table: &str, name: &str) -> Result<&'static Key> {
        match Self::named(name) {
            Some(key) if key.table == table || (table == "sweep" && key.can_be_swept()) => Ok(key),
            Some(key) => Err(bad_input!("`{name}` belongs in [{}], as `{key}`", key.table)),
            None => Err(Self::unknown(name)),
        }
    }

    pub(super) fn unknown(name: &str) -> Error {
        let known = match name.to_lowercase().as_str() {
            "lr" | "learning_rate" | "alpha" => Some("step_size"),
            "epochs" => Some("steps"),
            "mu" => Some("momentum"),
            "t_d" | "td" => Some("momentum_steps"),
            _ => nearest(name, KEYS.iter().map(|key| key.name).chain(["title"])),
        };
        let known = known.and_then(Self::named).map_or("title".into(), Key::to_string);
        bad_input!("unknown key `{name}`; the nearest known key is `{known}`")
    }

    pub fn can_be_swept(&self) -> bool {
        matches!(self.table, "data" | "model" | "train")
    }

    pub fn role(&self) -> KeyRole {
        match (self.table, self.name) {
            ("data", _) => KeyRole::Data,
            (_, "steps" | "batch_size") => KeyRole::Budget,
            (_, "method" | "momentum_shape") => KeyRole::Method,
            (_, "step_size" | "step_decay" | "step_drops" | "momentum" | "momentum_steps" | "weight_decay") => {
                KeyRole::Tuning
            }
            _ => KeyRole::Model,
        }
    }

    /// The word that stands for its absence, if it may be absent.
    pub fn absent_word(&self) -> Option<&'static str> {
        let is_absence = |word: &&str| {
            let mut settings = Settings::default();
            self.set(&mut settings, &(*word).into()).is_ok() && self.get(&settings).is_none()
        };
        ["none", "all", "auto"].into_iter().find(is_absence)
    }

    /// Its name for people, and the paper's symbol for it, if there is one.
    pub fn title(&self) -> (String, Option<&'static str>) {
        let (words, symbol) = match self.name {
            "momentum" => ("Momentum", "μ"),
            "step_size" => ("Step size", "α"),
            "train_size" => ("Training examples", "n"),
            "steps" => ("Steps", "T"),
            "weight_decay" => ("Weight decay", "γ"),
            "change" => return ("Twins".into(), None),
            "momentum_steps" => return ("Steps with momentum".into(), None),
            name => return (name[..1].to_uppercase() + &name[1..].replace('_', " "), None),
        };
        (words.into(), Some(symbol))
    }

    /// The key's value, or `None` if it is absent.
    pub fn get(&self, settings: &Settings) -> Option<Value> {
        (self.read)(settings)
    }

    /// The value that [`Self::set`] takes to give these settings: the key's own, or the word for its absence.
    pub fn get_as_set(&self, settings: &Settings) -> Option<Value> {
        self.get(settings).or_else(|| self.absent_word().map(Value::from))
    }

    pub fn set(&self, settings: &mut Settings, value: &Value) -> Result<()> {
        (self.write)(settings, value).map_err(|expected| {
            let is_sweep = self.can_be_swept() && value.is_array() && !expected.contains('[');
            let hint = if is_sweep { "; a list of values to try belongs in [sweep]" } else { "" };
            bad_input!("`{self}` must be {expected}, not {value}{hint}")
        })
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.table, self.name)
    }
}
