//! `sgdem data`, and the downloads that any command may need.

use std::ops::ControlFlow;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{DataFolder, note, print, report};
use crate::data::{Account, DataSpec, Dataset, Library};
use crate::digits::hex;
use crate::error::{Result, some_of};
use crate::experiment::{Experiment, typed};

const MOST_COLUMNS: usize = 40;

#[derive(Args)]
pub(super) struct DataOptions {
    /// A data set's name, a file, a folder or a web address
    source: String,
    /// The column of a table that holds the classes: a name, or a number from 1
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Changes a key of [data], as in 'data.drop=[id, name]'
    #[arg(long, value_name = "TABLE.KEY=VALUE")]
    set: Vec<String>,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: DataFolder,
}

pub(super) fn data(options: &DataOptions) -> Result<()> {
    let mut experiment = Experiment::default();
    experiment.set("data.source", &*options.source)?;
    if let Some(label) = &options.label {
        // A name such as 2.5 or true is still a name.
        let value = Some(typed(label)).filter(|value| value.is_integer() || value.is_str());
        experiment
            .set("data.label", value.unwrap_or_else(|| label.as_str().into()))
            .map_err(|error| error.at("--label"))?;
    }
    options.set.iter().try_for_each(|assignment| experiment.apply(assignment)).map_err(|error| error.at("--set"))?;
    let library = complete(options.folder.library(), &experiment)?;
    let data = reading(|| DataSpec::new(experiment.settings())?.load(Some(&library)))?;
    print(if options.json { as_json(&data) } else { as_text(&data.account) })
}

fn as_json(Dataset { account, hash, .. }: &Dataset) -> String {
    let Account { parts, features, image, classes, label, skipped, filled, left_out, notes, .. } = account;
    let classes: serde_json::Map<_, _> = classes.iter().map(|(name, count)| (name.clone(), json!(count))).collect();
    let all = json!({
        "examples": account.examples(), "features": features, "classes": classes, "label": label, "skipped": skipped,
        "filled": filled, "left_out": left_out, "parts": parts, "image": image, "notes": notes, "data_hash": hex(hash),
    });
    format!("{all:#}")
}

fn as_text(account: &Account) -> String {
    let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
    let facts = [
        ("examples", account.size()),
        ("features", account.features.to_string()),
        ("classes", some_of(account.classes.iter().map(|(name, count)| format!("{name} ({count})")))),
        ("label", or_none(some_of(&account.label))),
        ("skipped", account.skipped.to_string()),
        ("filled", account.filled.to_string()),
        ("left_out", or_none(some_of(&account.left_out))),
    ];
    let mut blocks = vec![report::aligned(&facts.map(|(name, value)| vec![name.into(), value]), false)];
    if (1..=MOST_COLUMNS).contains(&account.columns.len()) {
        let mut rows = vec![["column", "read as", "first rows"].map(String::from).into()];
        rows.extend(
            account
                .columns
                .iter()
                .map(|column| vec![column.name.plain(), column.summary(), column.first_cells.join(" | ")]),
        );
        blocks.push(report::aligned(&rows, false));
    }
    blocks.extend((!account.notes.is_empty()).then(|| account.notes.join("\n")));
    blocks.join("\n\n")
}

/// Shows a sign of life, since a large folder of images takes minutes.
pub(super) fn reading<T>(read: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} Reading the data, {elapsed}").expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(200));
    let outcome = read();
    spinner.finish_and_clear();
    outcome
}

/// Downloads the named data sets that an experiment needs and the library lacks.
pub(super) fn complete(library: Library, experiment: &Experiment) -> Result<Library> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left");
    let style = style.expect("a valid template");
    for published in library.lacks(experiment) {
        let folder = library.cache.clone().unwrap_or_default().join(published.name);
        note(format!("Downloading {} (about {} MB) into {}", published.name, published.megabytes, folder.display()));
        let bar = ProgressBar::no_length().with_style(style.clone());
        let downloaded = library.download(published, &mut |progress| {
            bar.set_message(progress.file);
            bar.set_length(progress.total.unwrap_or(published.megabytes * 1_000_000));
            bar.set_position(progress.bytes);
            ControlFlow::Continue(())
        });
        bar.finish_and_clear();
        downloaded?;
    }
    Ok(library)
}
