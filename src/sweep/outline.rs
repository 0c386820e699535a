//! Describes a plan for its results: the columns of its tables, its hashes and its notes.

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use toml::Value;

use super::events::{Column, Outline, Point};
use super::plan::{Resolved, group_by};
use crate::data::Split;
use crate::experiment::{Experiment, KEYS, Key, Method, ModelKind, MomentumShape, Schedule, Settings};

/// Keys that act only through the content of the data or of the starting weights.
const HASHED_BY_CONTENT: [&str; 7] =
    ["source", "test_source", "classes", "downsample", "image_size", "scale", "weights"];

/// A hash of all that decides a grid point's runs, but for the seed.
///
/// Results folders store these, so they must not change. Defaults are left out, so that new keys do not change them.
pub(super) fn point_key(point: &Resolved) -> [u8; 32] {
    let (mut hasher, defaults) = (Sha256::new(), Settings::default());
    hasher.update(point.data.hash);
    point.start.iter().for_each(|start| hasher.update(start.hash));
    for key in KEYS.iter().filter(|key| key.can_be_swept() && !HASHED_BY_CONTENT.contains(&key.name)) {
        if let Some(value) = key.get(&point.settings).filter(|value| key.get(&defaults).as_ref() != Some(value)) {
            hasher.update(format!("{}={}\n", key.name, plain(&value)));
        }
    }
    hasher.finalize().into()
}

pub(super) fn describe(
    experiment: &Experiment,
    points: &[Resolved],
    schedules: &[Schedule],
    point_keys: &[[u8; 32]],
    steps_planned: u64,
) -> Outline {
    let settings = experiment.settings();
    let mut keys = ["momentum", "momentum_steps"].map(|name| Key::named(name).expect("a known key")).to_vec();
    keys.extend(experiment.sweep().iter().map(|axis| axis.key).filter(|key| !keys.contains(key)).collect::<Vec<_>>());
    let columns: Vec<Column> = keys.iter().map(|key| column(experiment, key)).collect();
    let place = |key| keys.iter().position(|other| *other == key).expect("swept keys are columns");
    let swept: Vec<usize> = experiment.sweep().iter().map(|axis| place(axis.key)).collect();

    let point = |(mut index, (point, schedule)): (usize, (&Resolved, &Schedule))| {
        let mut choices = vec![0; columns.len()];
        for &column in swept.iter().rev() {
            let count = columns[column].labels.len();
            (choices[column], index) = (index % count, index / count);
        }
        let cell = |((key, column), choice): ((&&Key, &Column), &usize)| match key.get(&point.settings) {
            Some(Value::Integer(resolved)) => resolved.to_string(),
            _ => column.labels[*choice].clone(),
        };
        Point {
            cells: keys.iter().zip(&columns).zip(&choices).map(cell).collect(),
            choices,
            momentum: point.settings.momentum,
            momentum_steps: schedule.momentum_steps,
            steps: schedule.steps,
            is_control: point.settings.method == Method::MatchedSgd,
            is_early: point.settings.momentum_shape == MomentumShape::Early,
        }
    };

    let by_data: Vec<&Resolved> = group_by(points, |point| Arc::as_ptr(&point.data)).iter().map(|all| all[0]).collect();
    let data_hash = match by_data[..] {
        [only] => hex(&only.data.hash),
        _ => hex(&by_data.iter().fold(Sha256::new(), |hasher, point| hasher.chain_update(point.data.hash)).finalize()),
    };
    let Settings { seeds, first_seed, curve_points, curve_examples, gradient_norm, .. } = settings;
    let names = keys.iter().map(|key| key.name).collect::<Vec<_>>().join(" ");
    let recorded = format!("{names}\n{seeds} {first_seed} {curve_points} {curve_examples} {gradient_norm}\n");
    let whole = Sha256::new().chain_update(point_keys.as_flattened()).chain_update(recorded);
    let mut notes: Vec<String> = by_data.iter().flat_map(|point| data_notes(point)).collect();
    notes.dedup();
    Outline {
        title: experiment.title.clone(),
        points: points.iter().zip(schedules).enumerate().map(point).collect(),
        columns,
        swept,
        first_seed: *first_seed as u32,
        seeds: *seeds,
        train_pool: points.iter().map(|point| point.sizes.pool).min().unwrap_or(0),
        has_validation: points.iter().any(|point| point.sizes.validation > 0),
        has_gradient: *gradient_norm,
        steps_planned,
        steps_requested: *seeds as u64 * schedules.iter().map(|schedule| u64::from(schedule.steps)).sum::<u64>(),
        classes: points[0].data.classes.clone(),
        data_hash,
        experiment_hash: hex(&whole.chain_update(&experiment.title).finalize()),
        description: description(points),
        notes,
    }
}

fn column(experiment: &Experiment, key: &Key) -> Column {
    let fixed: Vec<Value> = key.get(experiment.settings()).into_iter().collect();
    let mut labels: Vec<String> = experiment.swept(key.name).unwrap_or(&fixed).iter().map(plain).collect();
    // Swept paths are shown from the folder that they share.
    if let Some(first) = labels.first().map(Path::new).filter(|path| path.is_absolute()).map(Path::to_owned) {
        let paths = || labels.iter().map(Path::new).filter(|path| path.is_absolute());
        let shared = first.ancestors().skip(1).find(|folder| paths().all(|path| path.starts_with(folder)));
        let short = |label: &String| Some(Path::new(label).strip_prefix(shared?).ok()?.display().to_string());
        labels = labels.iter().map(|label| short(label).unwrap_or_else(|| label.clone())).collect();
    }
    Column { key: key.name.into(), labels }
}

/// A value without quotes, and with numbers in their shortest form.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) if *number != 0.0 && !(1e-9..1e15).contains(&number.abs()) => format!("{number:e}"),
        Value::Float(number) => number.to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn data_notes(point: &Resolved) -> Vec<String> {
    let Resolved { data, sizes, settings, .. } = point;
    let seed = settings.first_seed;
    let overlap = Split::new(data, *sizes, settings, seed as u32).overlap(data);
    let test = sizes.test;
    let shared = format!(
        "For seed {seed}, {overlap} of the {test} test examples are also in the training set. That shrinks the gap."
    );
    data.notes.iter().cloned().chain((overlap > 0).then_some(shared)).collect()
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
            }
        },
    ];
    let common = parts.iter().filter_map(|part| {
        let text = part(&points[0]);
        points.iter().all(|point| part(point) == text).then_some(text)
    });
    common.collect::<Vec<_>>().join(", ")
}
