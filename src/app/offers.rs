//! The values that the controls offer, on the canvas and as HTML alike.

use std::ops::RangeInclusive;

use toml::Value;

use super::Lab;
use crate::experiment::{Experiment, GENERATED_SOURCES, Key, ModelKind, NAMED_SOURCES, PRESETS, Settings};

/// The keys of the main controls.
pub const MAIN_KEYS: [&str; 12] = [
    "momentum",
    "momentum_steps",
    "momentum_shape",
    "method",
    "step_size",
    "steps",
    "batch_size",
    "seeds",
    "source",
    "train_size",
    "label_noise",
    "hidden",
];
pub const USUAL_MOMENTA: [f64; 6] = [0.0, 0.5, 0.8, 0.9, 0.95, 0.99];
const USUAL_NETWORKS: [&[usize]; 6] = [&[], &[8], &[32], &[128], &[1000], &[32, 32]];
pub const SOURCES: [(&str, &str); 9] = [
    ("fashion-small", "Fashion-MNIST, 14×14"),
    ("spirals", "Two spirals"),
    ("moons", "Two moons"),
    ("ravine", "Two features that are alike"),
    ("gaussian", "Directions on a sphere"),
    ("mnist", "MNIST"),
    ("notmnist", "notMNIST"),
    ("fashion-mnist", "Fashion-MNIST, 28×28"),
    ("cifar10", "CIFAR-10"),
];
/// The sources that a browser has.
pub const BUILT_IN: usize = 5;

pub fn control_name(key: &Key) -> String {
    match (key.name, key.title()) {
        ("hidden", _) => "Model".into(),
        ("source", _) => "Data set".into(),
        (_, (words, Some(symbol))) => format!("{words} {symbol}"),
        (_, (words, None)) => words,
    }
}

pub fn set(experiment: &mut Experiment, key: &str, value: impl Into<Value>) {
    experiment.set(key, value).expect("the controls offer only valid values");
}

/// For a key that has a slider. A range that starts above 0 is logarithmic.
pub fn slider_range(lab: &Lab, key: &Key) -> Option<RangeInclusive<f64>> {
    let facts = lab.preview.as_ref().map(|preview| &preview.facts);
    let pool = facts.or(lab.results.as_ref().map(|results| &results.outline.facts)).map(|facts| facts.train_pool);
    let pool = pool.filter(|pool| *pool > 0).unwrap_or(4000) as f64;
    Some(match key.name {
        "step_size" => 0.0001..=10.0,
        "steps" => 20.0..=20_000.0,
        "batch_size" => 1.0..=500.0,
        "seeds" if lab.experiment.settings().has_twins() => 1.0..=20_000.0,
        "seeds" => 1.0..=200.0,
        "train_size" => pool.min(10.0)..=pool,
        "label_noise" => 0.0..=0.5,
        _ => return None,
    })
}

/// Of a value in epochs or percent, which a slider keeps so.
pub fn number_and_unit(value: &Value) -> Option<(f64, &str)> {
    let text = value.as_str()?;
    let (number, unit) = text.split_at(text.find([' ', '%'])?);
    Some((number.parse().ok()?, unit))
}

/// 1, 1.5, 2, 3, 5, 7, 10 and so on, both ways.
pub fn round_numbers(is_whole: bool) -> impl DoubleEndedIterator<Item = f64> {
    let number = |lead: f64, power: i32| format!("{lead}e{power}").parse::<f64>().expect("it is a number");
    let all = (-5..9).flat_map(move |power| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|lead| number(lead, power)));
    all.filter(move |round| !is_whole || round.fract() == 0.0)
}

pub fn source_name(experiment: &Experiment) -> String {
    let own = experiment.settings().source.as_deref().unwrap_or_default();
    match SOURCES.iter().find(|source| source.0 == own) {
        _ if experiment.swept("source").is_some() => "Several data sets",
        Some(source) => source.1,
        None => return crate::fetch::file_name(own).into(),
    }
    .into()
}

/// Whether its data is from a file or an address, and not one that has a name.
pub fn has_own_data(experiment: &Experiment) -> bool {
    experiment
        .settings()
        .source
        .as_deref()
        .is_some_and(|own| SOURCES.iter().all(|source| source.0 != own) && !NAMED_SOURCES.contains(&own))
}

/// `name` is one of [`SOURCES`], or a path.
pub fn choose_source(experiment: &mut Experiment, name: &str) {
    let words = SOURCES.iter().find(|source| source.0 == name).map_or(name, |source| source.1);
    // A title of ours may name the last data set.
    let is_ours = |title: &str| title == experiment.title;
    if is_ours(&format!("Early momentum on {}", source_name(experiment)))
        || SOURCES.iter().any(|source| is_ours(source.1))
        || PRESETS.iter().any(|preset| is_ours(&preset.experiment().title))
    {
        experiment.title = words.into();
    }
    set(experiment, "data.source", name);
    // These were about the last data set.
    let resets = [
        ("classes", "all"),
        ("test_source", "none"),
        ("image_size", "none"),
        ("dimensions", "auto"),
        ("noise", "auto"),
        ("label", "auto"),
        ("header", "auto"),
        ("stream", "auto"),
        ("sheet", "auto"),
        ("decimal", "auto"),
    ];
    resets.into_iter().for_each(|(key, absent)| set(experiment, &format!("data.{key}"), absent));
    set(experiment, "data.downsample", 1);
    ["data.drop", "data.keep"].into_iter().for_each(|key| set(experiment, key, Vec::<Value>::new()));
    set(
        experiment,
        "data.test_size",
        if GENERATED_SOURCES.contains(&name) { 2000.into() } else { Value::from("auto") },
    );
}

/// A model that the controls offer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Network {
    /// No widths make a linear model.
    Dense(&'static [usize]),
    Resnet(ModelKind),
}

/// With their names. Generated data has no images for a ResNet.
pub fn networks(experiment: &Experiment) -> Vec<(String, Network)> {
    let settings = experiment.settings();
    let is_generated = settings.source.as_deref().is_some_and(|source| GENERATED_SOURCES.contains(&source));
    let resnets = ModelKind::ALL.iter().copied().filter(|kind| kind.is_resnet() && !is_generated);
    let resnets = resnets.map(|kind| (Settings { kind, ..settings.clone() }.resnet_name(), Network::Resnet(kind)));
    USUAL_NETWORKS
        .into_iter()
        .map(|widths| (network_name(experiment, widths), Network::Dense(widths)))
        .chain(resnets)
        .collect()
}

fn network_name(experiment: &Experiment, widths: &[usize]) -> String {
    let activation = Some(experiment.settings().activation.word()).filter(|_| experiment.swept("activation").is_none());
    let units = widths.iter().map(usize::to_string).collect::<Vec<_>>().join(" + ");
    match (widths, activation) {
        ([], _) => "Linear".into(),
        (_, Some(activation)) => format!("Network, {units} units, {activation}"),
        (_, None) => format!("Network, {units} units"),
    }
}

pub fn model_name(experiment: &Experiment) -> String {
    match experiment.settings().kind {
        _ if experiment.swept("kind").or(experiment.swept("hidden")).is_some() => "Several models".into(),
        ModelKind::Linear => network_name(experiment, &[]),
        ModelKind::Mlp => network_name(experiment, &experiment.settings().hidden),
        ModelKind::Resnet20 | ModelKind::Resnet18 => experiment.settings().resnet_name(),
    }
}

pub fn choose_network(experiment: &mut Experiment, network: Network) {
    let own = experiment.settings().hidden.clone();
    let (kind, widths) = match network {
        Network::Dense([]) => (ModelKind::Linear, &own[..]),
        Network::Dense(widths) => (ModelKind::Mlp, widths),
        Network::Resnet(kind) => (kind, &own[..]),
    };
    set(experiment, "model.kind", kind.word());
    set(experiment, "model.hidden", widths.iter().map(|width| *width as i64).collect::<Vec<_>>());
}

impl Network {
    /// What stands for it in an HTML control.
    pub fn word(self) -> String {
        match self {
            Self::Dense(widths) => format!("{widths:?}"),
            Self::Resnet(kind) => kind.word().into(),
        }
    }
}
