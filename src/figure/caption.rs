//! A figure's caption: what its values and bands are, what they leave out, and the settings that all its runs share.

use std::collections::BTreeSet;
use std::path::Path;

use super::grouping::Grouping;
use super::marks::{When, is_provisional};
use super::names::step_drops_name;
use super::{Body, Panel, Role, Showing};
use crate::digits::short_number;
use crate::experiment::{Along, KEYS, Key, Metric, ModelKind, PanelKind, PanelSpec, Plotted, Settings, plain};
use crate::results::{Results, listed};
use crate::sweep::Outline;

/// The keys that a reader needs to know even when they have their default values.
const ALWAYS_NAMED: [&str; 5] = ["steps", "batch_size", "step_size", "momentum", "momentum_steps"];
/// A longer value is cut, such as a list of hundreds of columns.
const MOST_LETTERS: usize = 80;

/// `remarks` are whole sentences about single panels.
pub(super) fn caption(results: &Results, showing: Showing, panels: &[Panel], remarks: &[String]) -> String {
    let outline = &results.outline;
    let has = |wanted: fn(&PanelSpec) -> bool| showing.panels.iter().any(wanted);
    let has_bands = panels
        .iter()
        .any(|panel| matches!(&panel.body, Body::Lines(lines) if lines.has_bands() && lines.has_intervals()));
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
    let shows_test_loss = has(|panel| panel.y == Metric::TestLoss || panel.y == Metric::Gap);
    if let Some(ci95) = results.test_set_ci95() {
        sentences.extend(match shows_test_loss {
            true => Some(format!(
                "All seeds share one test set. Another would change a test loss by about ±{}, \
                 and the differences between settings too.",
                short_number(ci95, 2)
            )),
            false => has(|panel| panel.y == Metric::TestAccuracy || panel.y == Metric::AccuracyGap).then(|| {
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
    if has(|panel| panel.y == Metric::Gap) && showing.when == When::End && shows_untrained_model(results, panels) {
        sentences.push("Some settings do no better than a constant prediction, so a small gap is no merit.".into());
    }
    sentences.extend_from_slice(remarks);
    sentences.push(settings_in_words(outline));
    sentences.join(" ").trim_end().into()
}

/// A caption that also names the data and the model, for a figure that has no line about them under its title.
pub fn with_data_and_model(caption: &str, outline: &Outline) -> String {
    match outline.facts.description.as_str() {
        "" => caption.into(),
        description => format!("{caption} Data and model: {description}."),
    }
}

/// Whether the least accurate of the settings in these panels learnt nothing. Testing them all would slow a large figure.
fn shows_untrained_model(results: &Results, panels: &[Panel]) -> bool {
    if results.seconds.is_none() {
        return false;
    }
    let series = panels.iter().flat_map(Panel::series).filter(|series| series.role != Role::Pinned);
    let points: BTreeSet<usize> = series.flat_map(|series| &series.marks).filter_map(|mark| mark.point).collect();
    let with_accuracy = |point: usize| Some((point, results.estimate(point, Metric::TestAccuracy)?.mean));
    let least_accurate = points.into_iter().filter_map(with_accuracy).min_by(|a, b| a.1.total_cmp(&b.1));
    least_accurate.is_some_and(|(point, _)| results.is_at_chance(point))
}

/// Sentences on what was chosen as best in these panels, and how. `None` if all settings are drawn.
pub(super) fn choice_in_words(results: &Results, grouping: &Grouping, panels: &[Panel]) -> Option<String> {
    let is_of_best_steps = grouping.spec.y == Plotted::BestMomentumSteps;
    if !is_of_best_steps && !grouping.shows_best_methods() {
        return None;
    }
    let metric = results.chosen_on().title().0.to_lowercase();
    let key_name = |column: &usize| match *column {
        Outline::MOMENTUM_STEPS => "t_d".into(),
        column => results.outline.columns[column].symbol().replace('_', " "),
    };
    let tuned = listed(grouping.tuned_columns.iter().map(key_name).collect());
    if !is_of_best_steps {
        return Some(format!("Each method is shown at its best {tuned}, chosen by {metric}."));
    }

    let marks = || panels.iter().flat_map(Panel::series).flat_map(|series| &series.marks);
    let mut words = format!("The best t_d is chosen by {metric}");
    words += &if tuned.is_empty() { ".".into() } else { format!(", together with {tuned}.") };
    if grouping.spec.kind == PanelKind::Lines && marks().any(|mark| mark.error_bar.is_some()) {
        let mut runs = (0..results.outline.runs()).filter(|run| results.measures(*run).is_some());
        let counts_examples = runs.all(|run| results.test_groups(run).is_some());
        let scope = if counts_examples { "over seeds and test examples" } else { "on this test set" };
        words +=
            &format!(" A bar spans the values of t_d that cannot be told from it, by paired 95% intervals {scope}.");
    }
    if results.seconds.is_some() && marks().any(|mark| mark.y.is_none() && mark.diverged == 0) {
        words += " There is no mark where t_d changes nothing, or where no t_d does better than a constant prediction.";
    }
    Some(words)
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
