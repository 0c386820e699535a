//! Describes a plan for its results: its hashes, its facts and its notes.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::plan::{Resolved, group_by};
use super::{Facts, Linear, Outline};
use crate::data::{Samples, Split};
use crate::digits::hex;
use crate::experiment::{Experiment, KEYS, ModelKind, Settings, plain};

/// Keys that act only through the content of the data or of the starting weights.
const HASHED_BY_CONTENT: [&str; 16] = [
    "dimensions",
    "noise",
    "source",
    "test_source",
    "label",
    "drop",
    "keep",
    "header",
    "sheet",
    "decimal",
    "classes",
    "downsample",
    "image_size",
    "stream",
    "scale",
    "weights",
];

/// A hash of all that decides a grid point's runs, but for the seed.
///
/// Results folders store these, so they must not change. Defaults are left out, so that new keys do not change them.
pub(super) fn point_key(point: &Resolved) -> [u8; 32] {
    let (mut hasher, defaults) = (Sha256::new(), Settings::default());
    hasher.update(point.data.hash);
    // The data's hash has the values in their order, which is all that a dense model sees of an image.
    if let Some(image) = point.data.image.filter(|_| point.model.trunk.is_some() || point.settings.augment) {
        hasher.update(format!("{} {} {}\n", image.height, image.width, image.channels));
    }
    point.start.iter().for_each(|start| hasher.update(start.hash));
    for key in KEYS
        .iter()
        .filter(|key| (key.can_be_swept() || key.table == "stability") && !HASHED_BY_CONTENT.contains(&key.name))
    {
        if let Some(value) = key.get(&point.settings).filter(|value| key.get(&defaults).as_ref() != Some(value)) {
            hasher.update(format!("{}={}\n", key.name, plain(&value)));
        }
    }
    hasher.finalize().into()
}

pub(super) fn outline(experiment: &Experiment, points: &[Resolved], point_keys: &[[u8; 32]]) -> Outline {
    let by_data: Vec<&Resolved> = group_by(points, |point| Arc::as_ptr(&point.data)).iter().map(|all| all[0]).collect();
    let data_hash = match by_data[..] {
        [only] => hex(&only.data.hash),
        _ => hex(&by_data.iter().fold(Sha256::new(), |hasher, point| hasher.chain_update(point.data.hash)).finalize()),
    };
    let mut notes: Vec<String> = by_data.iter().flat_map(|point| data_notes(point)).collect();
    notes.dedup();
    let (first, mut train_sizes) = (&points[0], points.iter().map(|point| point.sizes.train).collect::<Vec<_>>());
    if train_sizes.iter().all(|size| *size == first.sizes.train) {
        train_sizes.truncate(1);
    }
    let Settings { seeds, first_seed, curve_points, curve_examples, gradient_norm, .. } = experiment.settings();
    let facts = Facts {
        data_hash,
        classes: first.data.classes.clone(),
        features: first.data.features,
        parameters: first.model.parameters(),
        train_sizes,
        linear: linear(points),
        train_pool: points.iter().map(|point| point.sizes.pool).min().unwrap_or(0),
        description: description(points),
        steps_requested: *seeds as u64 * points.iter().map(|point| point.settings.steps.steps(0, 0)).sum::<u64>(),
        notes,
        ..Facts::default()
    };
    let mut outline = Outline {
        has_validation: points.iter().any(|point| point.sizes.validation > 0),
        has_dead_units: points.iter().any(|point| point.model.relu_units() > 0),
        samples: Samples::of(&first.data),
        ..Outline::new(experiment, points.iter().map(|point| &point.settings), facts)
    };

    let recorded = format!("{curve_points} {curve_examples} {gradient_norm}\n");
    // Constants and minima come from the first seeds, so their runs hold more than those of another sweep may.
    let surveyed =
        if *gradient_norm || experiment.settings().has_twins() { first_seed.to_string() } else { String::new() };
    for (point, key) in outline.points.iter_mut().zip(point_keys) {
        let hash = Sha256::new().chain_update(key).chain_update(&recorded).chain_update(&surveyed).finalize();
        point.key = u128::from_le_bytes(hash.as_chunks().0[0]);
    }
    let names = outline.columns.iter().map(|column| column.key.as_str()).collect::<Vec<_>>().join(" ");
    let hash = |title: &str| {
        let rest = format!("{names}\n{seeds} {first_seed} {recorded}{title}{}", experiment.showing_toml());
        hex(&Sha256::new().chain_update(point_keys.as_flattened()).chain_update(rest).finalize())
    };
    // The hash has the title as it was given, so that a command still finds the folder that an earlier version wrote.
    outline.facts.experiment_hash = hash(&experiment.title);
    outline.experiment.fit_title_to_data();
    outline.facts.retitled_hash =
        (outline.experiment.title != experiment.title).then(|| hash(&outline.experiment.title));
    outline
}

/// Reading all the data once more is worth it only for a linear model.
fn linear(points: &[Resolved]) -> Vec<Linear> {
    let mut norms = HashMap::new();
    let of = |Resolved { data, .. }: &Resolved| Linear {
        largest_norm: *norms.entry(Arc::as_ptr(data)).or_insert_with(|| data.largest_norm()),
        classes: data.classes.len(),
    };
    let is_wanted = points.iter().any(|point| point.model.kind == ModelKind::Linear);
    let mut all: Vec<Linear> = points.iter().filter(|_| is_wanted).map(of).collect();
    if all.iter().all(|own| *own == all[0]) {
        all.truncate(1);
    }
    all
}

fn data_notes(point: &Resolved) -> Vec<String> {
    let Resolved { data, sizes, settings, .. } = point;
    let seed = settings.first_seed;
    let overlap = Split::new(data, *sizes, settings, seed as u32).overlap(data);
    let test = sizes.test;
    let shared = format!(
        "For seed {seed}, {overlap} of the {test} test examples are also in the training set. That shrinks the gap."
    );
    let few = (1..settings.probes)
        .contains(&sizes.probes)
        .then(|| format!("The test set has room for only {} probes.", sizes.probes));
    let learnt = 100 * (sizes.train + sizes.drawn_validation()) / data.parts.train;
    let differ = (sizes.probes > 0 && data.parts.test == 0 && !settings.fixed_sets && learnt >= 20).then_some(
    "Each seed learns from many of the probes, and compares its twins on others in their place. So stability is nearer the \
         probes' mean than their worst. With fixed_sets all seeds have the same.".into());
    data.account.notes.iter().cloned().chain((overlap > 0).then_some(shared)).chain(few).chain(differ).collect()
}

/// Says what all grid points have in common.
fn description(points: &[Resolved]) -> String {
    let parts: [fn(&Resolved) -> String; 5] = [
        |point| {
            let source = Path::new(point.settings.source.as_deref().unwrap_or_default());
            source.file_name().unwrap_or_default().to_string_lossy().into()
        },
        |point| match &point.data.classes[..] {
            [first, second] => format!("classes {first} and {second}"),
            classes => format!("{} classes", classes.len()),
        },
        |point| format!("{} training examples", point.sizes.train),
        |point| format!("{} test examples", point.sizes.test),
        |point| {
            let outputs = point.model.layers().into_iter().map(|layer| format!("-{}", layer.outputs));
            let widths = format!("{}{}", point.data.features, outputs.collect::<String>());
            match point.model.kind {
                ModelKind::Linear => format!("linear model {widths}"),
                ModelKind::Mlp => format!("network {widths}, {}", point.settings.activation.word()),
                ModelKind::Resnet20 | ModelKind::Resnet18 => point.settings.resnet_name(),
            }
        },
    ];
    let common = parts.iter().filter_map(|part| {
        let text = part(&points[0]);
        points.iter().all(|point| part(point) == text).then_some(text)
    });
    common.collect::<Vec<_>>().join(", ")
}
