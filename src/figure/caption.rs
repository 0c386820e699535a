//! A figure's caption: what its values and bands are, what they leave out, and the settings that all its runs share.

use std::path::Path;

use super::marks::{When, is_provisional};
use super::names::step_drops_name;
use super::{Body, Panel, Showing};
use crate::digits::short_number;
use crate::experiment::{Along, KEYS, Key, Metric, ModelKind, PanelSpec, Settings, plain};
use crate::results::Results;
use crate::sweep::Outline;

/// The keys that a reader needs to know even when they have their default values.
const ALWAYS_NAMED: [&str; 5] = ["steps", "batch_size", "step_size", "momentum", "momentum_steps"];
/// A longer value is cut, such as a list of hundreds of columns.
const MOST_LETTERS: usize = 80;

/// `remarks` are whole sentences about single panels.
pub(super) fn caption(results: &Results, showing: Showing, panels: &[Panel], remarks: &[String]) -> String {
    let outline = &results.outline;
    let has = |wanted: fn(&PanelSpec) -> bool| showing.panels.iter().any(wanted);
    let has_bands = panels.iter().any(|panel| matches!(&panel.body, Body::Lines(lines) if lines.has_bands()));
    let bands = if has_bands { ", with 95% bands" } else { "" };
    let mut sentences = vec![match outline.seeds {
        _ if is_provisional(results) => {
            "No run has finished: these are the latest points of the learning curves.".into()
        }
        1 => "One seed, so there are no bands.".into(),
        seeds if results.seconds.is_some() => format!("Means over {seeds} seeds{bands}."),
        _ => format!("Means of the {} runs that have finished{bands}.", results.finished),
    }];
    if showing.when != When::End || has(|panel| matches!(panel.x, Some(Along::Step | Along::Epoch))) {
        let most = outline.experiment.settings().curve_examples;
        sentences.push(format!("Values during training are from at most {most} examples of each set."));
    }
    let shows_test_loss = has(|panel| matches!(panel.y, Metric::TestLoss | Metric::Gap));
    if let Some(ci95) = results.test_set_ci95() {
        sentences.extend(match shows_test_loss {
            true => Some(format!(
                "All seeds share one test set. Another would change a test loss by about ±{}, \
                 and the differences between settings too.",
                short_number(ci95, 2)
            )),
            false => has(|panel| matches!(panel.y, Metric::TestAccuracy | Metric::AccuracyGap)).then(|| {
                "All seeds share one test set. Another would change the accuracies, and their differences too.".into()
            }),
        });
    }
    if outline.experiment.settings().fixed_sets {
        sentences.push(
            "All seeds share one training set, so the bands cover only the batches, and a gap is that of this set alone."
                .into(),
        );
    }
    if let diverged @ 1.. = results.all_diverged() {
        sentences.push(format!("Diverged runs are left out: {diverged} in all, counted by ×."));
    }
    sentences.extend_from_slice(remarks);
    sentences.push(settings_in_words(outline));
    sentences.join(" ").trim_end().into()
}

/// A sentence with the settings that all grid points share, beyond those that the description of the data and model has.
///
/// It goes through every key, and leaves out only those at their defaults, so that no new key can be forgotten.
pub(super) fn settings_in_words(outline: &Outline) -> String {
    let (settings, defaults) = (outline.settings(0), Settings::default());
    let is_varied = |key: &Key| outline.varied().any(|column| outline.columns[column].key == key.name);
    let is_named = |key: &&Key| {
        let is_unusual = key.get(&settings) != key.get(&defaults);
        let matters = !matches!(key.table, "record" | "sweep") && !matches!(key.name, "stream" | "source");
        match key.name {
            _ if is_varied(key) || is_described(key, &settings, &outline.facts.description) => false,
            "kind" => true,
            "hidden" => settings.kind == ModelKind::Mlp,
            "activation" => settings.kind != ModelKind::Linear,
            "first_seed" => is_unusual,
            name => ALWAYS_NAMED.contains(&name) || (matters && is_unusual),
        }
    };
    let named: Vec<String> = KEYS.iter().filter(is_named).filter_map(|key| setting_in_words(key, &settings)).collect();
    if named.is_empty() { String::new() } else { format!("Settings: {}.", named.join(", ")) }
}

/// Whether the description of the data and the model tells a key's value. It has only what all grid points share.
fn is_described(key: &Key, settings: &Settings, description: &str) -> bool {
    let has_part = |words: &[&str]| description.split(", ").any(|part| words.iter().any(|word| part.contains(word)));
    match key.name {
        "kind" | "hidden" | "activation" => has_part(&["linear model ", "network ", "ResNet-"]),
        "train_size" => has_part(&[" training examples"]),
        "test_size" => has_part(&[" test examples"]),
        "classes" => settings.classes.as_ref().is_none_or(|classes| classes.len() == 2),
        _ => false,
    }
}

fn setting_in_words(key: &Key, settings: &Settings) -> Option<String> {
    let value = plain(&key.get(settings)?);
    let words = match (key.name, key.title()) {
        ("step_drops", _) => step_drops_name(&value),
        ("momentum_steps", _) => format!("t_d = {value}"),
        // A folder would tell the reader nothing, and differs from machine to machine.
        ("test_source" | "weights", (name, _)) => {
            format!("{} {}", name.to_lowercase(), Path::new(&value).file_name().unwrap_or_default().display())
        }
        (_, (_, Some(symbol))) => format!("{symbol} = {value}"),
        (_, (name, None)) => format!("{} {value}", name.to_lowercase()),
    };
    Some(if words.chars().count() > MOST_LETTERS { format!("{words:.MOST_LETTERS$}…") } else { words })
}
