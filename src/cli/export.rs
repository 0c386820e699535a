//! `sgdem plot`, `sgdem script` and `sgdem pack`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use toml::Value;

use super::{Source, note};
use crate::error::{Result, bad_input, require};
use crate::experiment::{Experiment, Preset, typed};
use crate::export::{Parcel, page_template, picture, pytorch_script};
use crate::figure::{self, Figure, Page};
use crate::link::page_address;
use crate::results::{Results, Topic, Verdict};

#[derive(Args)]
pub(super) struct PlotOptions {
    /// A results folder, a zip of one, or a preset that has stored results
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The picture to write: .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A swept key, `step` or `epoch`
    #[arg(long)]
    x: Option<String>,
    /// A metric, or several with a panel each
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    y: Vec<String>,
    /// The swept keys that get a line each. The others get a panel each
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    series: Vec<String>,
    /// Keeps the runs with one of some values, as in momentum=0.5,0.9. Repeatable
    #[arg(long = "where", value_name = "KEY=VALUE")]
    only: Vec<String>,
    /// The logarithmic axes: x, y, xy or none
    #[arg(long, value_name = "AXES", num_args = 0..=1, default_missing_value = "y")]
    log: Option<String>,
    /// lines, heat-map, or bounds (over stability, gradient_norm or objective)
    #[arg(long)]
    kind: Option<String>,
    /// Replaces the experiment's title
    #[arg(long)]
    title: Option<String>,
    /// Leaves out the title and the caption, for a paper that has its own
    #[arg(long)]
    bare: bool,
}

#[derive(Args)]
pub(super) struct ScriptOptions {
    #[command(flatten)]
    source: Source,
    /// The run's number, as in runs.csv
    #[arg(long, value_name = "N", default_value_t = 0)]
    run: usize,
    /// The script to write
    #[arg(long, value_name = "FILE.py")]
    out: PathBuf,
}

#[derive(Args)]
pub(super) struct PackOptions {
    #[command(flatten)]
    source: Source,
    /// The page to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
    /// Where the app is hosted, for the links that the page gives out
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true)]
    site: String,
    /// The empty page to start from [default: offline.html beside the program, or else the site's]
    #[arg(long, value_name = "FILE")]
    template: Option<String>,
}

pub(super) fn pack(options: &PackOptions) -> Result<()> {
    require!(matches!(&*ending(&options.out), "html" | "htm"), "`--out` must end in .html");
    let link = options.source.load()?.titled();
    let site = Some(&options.site).filter(|site| !site.is_empty()).map(|site| page_address(site)).transpose();
    let site = site.map_err(|error| error.at("--site"))?.unwrap_or_default();
    let template = options.template.clone().map_or_else(|| page_template(&site), Ok)?;
    let (parcel, mut library) = (Parcel::new(&link, &site)?, options.source.folder.library());
    if parcel.holds_data() {
        library = super::data::complete(library, &link.experiment)?;
    }
    write(&options.out, parcel.to_page(&template, Some(&library))?.as_bytes())
}

pub(super) fn plot(options: &PlotOptions) -> Result<()> {
    let ending = ending(&options.out);
    require!(matches!(&*ending, "svg" | "png" | "pdf"), "`--out` must end in .svg, .png or .pdf");
    let path = &options.results;
    let preset = Preset::named(&path.to_string_lossy()).ok().filter(|_| !path.exists());
    let lacking = |name| bad_input!("`{name}` ships with no results; `sgdem run {name}` makes a folder to plot");
    let stored = preset.map(|preset| preset.stored().ok_or_else(|| lacking(preset.name))).transpose()?;
    let mut results = stored.map_or_else(|| Results::load(path), Results::from_zip)?;
    let own = results.outline.experiment.figure.clone();
    options.change(&mut results.outline.experiment)?;
    if results.outline.experiment.figure != own {
        figure::check(&results.outline)?;
    }
    results.outline.facts.notes.iter().for_each(note);

    let (figure, verdict) = (Figure::of(&results), Verdict::new(&results));
    let svg =
        Page { figure: &figure, outline: &results.outline, verdict: Some(&verdict), is_bare: options.bare }.to_svg();
    let picture = match &*ending {
        "png" => picture::png(&svg)?,
        "pdf" => picture::pdf(&svg)?,
        _ => svg.into_bytes(),
    };
    write(&options.out, &picture)?;
    if options.bare {
        note(format!("For its caption: {}", figure::with_data_and_model(&figure.caption, &results.outline)));
    }
    Ok(())
}

impl PlotOptions {
    fn change(&self, experiment: &mut Experiment) -> Result<()> {
        let mut metrics: Vec<&str> = self.y.iter().map(String::as_str).collect();
        if metrics.is_empty() && self.kind.as_deref() == Some("bounds") {
            metrics.extend(
                Topic::measured_in(experiment.only_run(0)?.settings()).into_iter().map(|topic| topic.metric().word()),
            );
            require!(!metrics.is_empty(), "bounds need results with `[stability]` or `record.gradient_norm`");
        }
        if !metrics.is_empty() {
            let (first, mut panels) = (experiment.panels().remove(0), Vec::new());
            for metric in metrics {
                experiment.figure = vec![first.clone()];
                experiment.set("figure.y", metric)?;
                panels.append(&mut experiment.figure);
            }
            // A title of its own was about another metric.
            panels.iter_mut().filter(|panel| panel.y != first.y).for_each(|panel| panel.title = None);
            experiment.figure = panels;
        }
        let pair = |text: &String| {
            let wrong = || bad_input!("`--where {text}` must have the form key=value, such as momentum=0.9");
            text.split_once('=')
                .map(|(key, value)| (key.trim().to_owned(), typed(&format!("[{value}]"))))
                .ok_or_else(wrong)
        };
        let mut only = BTreeMap::<String, Vec<Value>>::new();
        for (key, values) in self.only.iter().map(pair).collect::<Result<Vec<_>>>()? {
            // One list may be a value, such as of `hidden`, or the values to keep. Both readings are offered.
            let listed = values.as_array().into_iter().flatten();
            only.entry(key)
                .or_default()
                .extend(listed.flat_map(|value| value.as_array().into_iter().flatten().chain([value])).cloned());
        }
        let changes: [(&str, Option<Value>); 6] = [
            ("figure.x", self.x.clone().map(Value::from)),
            ("figure.series", (!self.series.is_empty()).then(|| self.series.clone().into())),
            ("figure.where", (!only.is_empty()).then(|| only.into())),
            ("figure.log", self.log.as_deref().map(typed)),
            ("figure.kind", self.kind.clone().map(Value::from)),
            ("title", self.title.clone().map(Value::from)),
        ];
        changes.into_iter().try_for_each(|(key, value)| value.map_or(Ok(()), |value| experiment.set(key, value)))
    }
}

pub(super) fn script(options: &ScriptOptions) -> Result<()> {
    require!(ending(&options.out) == "py", "`--out` must end in .py");
    let mut experiment = options.source.load()?.link.experiment;
    experiment.fit_title_to_data();
    let library = super::data::complete(options.source.folder.library(), &experiment.only_run(options.run)?)?;
    write(&options.out, pytorch_script(&experiment, options.run, Some(&library))?.as_bytes())
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, bytes));
    written.map_err(|error| bad_input!("cannot write {}: {error}", path.display()))?;
    note(format!("Wrote {}", path.display()));
    Ok(())
}
