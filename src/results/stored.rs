//! Reads a results folder back, or a zip of one. It needs neither the data nor a device.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use csv::StringRecord;

use super::files::{FORMAT, Meta};
use super::{Metric, Results, Stored, groups_file};
use crate::backend::DeviceInfo;
use crate::error::{Result, bad_input, require};
use crate::experiment::{Duration, Experiment, Settings, Size, typed};
use crate::sweep::{Detail, Fit, Measures, Outcome, Outline};
use crate::{fetch, limits};

const EDITED: &str = "The numbers in runs.csv have been changed since they were computed.";
const GROUPS_EDITED: &str = "The numbers in groups.csv have been changed since they were computed.";
const GROUPS_MISSING: &str = "groups.csv is missing, so the verdict's intervals count only the seeds.";

impl Results {
    /// Whether `path` is to be read as results, and not as an experiment file.
    pub fn are_at(path: &Path) -> bool {
        path.is_dir() || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
    }

    pub fn load(path: &Path) -> Result<Self> {
        let address = path.to_string_lossy();
        let hosted = |address: &str| fetch::read(address, limits::FETCHED_BYTES);
        let read = match (fetch::is_remote(&address), path.is_dir()) {
            (true, _) if fetch::file_name(&address).to_lowercase().ends_with(".zip") => {
                hosted(&address).and_then(|zip| Self::from_zip(&zip))
            }
            (true, _) => Self::read(Path::new(""), |name| hosted(&fetch::beside(path, name)).map_err(io::Error::other)),
            (_, true) => super::Folder::refuse_unfinished(path)
                .and_then(|()| Self::read(path, |name| std::fs::read(path.join(name)))),
            _ => std::fs::read(path).map_err(|error| bad_input!("{error}")).and_then(|zip| Self::from_zip(&zip)),
        };
        read.map_err(|error| error.at(path.display()))
    }

    pub fn from_zip(bytes: &[u8]) -> Result<Self> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| bad_input!("not a results folder, nor a zip of one ({error})"))?;
        // Zipping a folder by hand puts its name in front.
        let names = archive.file_names().flatten().map(|name| name.to_string());
        let folder = names.filter_map(|name| name.strip_suffix("meta.json").map(String::from)).min_by_key(String::len);
        Self::read(Path::new(""), |name| {
            let (file, mut bytes) =
                (archive.by_name(&format!("{}{name}", folder.as_deref().unwrap_or("")))?, Vec::new());
            if file.size() > limits::UNPACKED_BYTES {
                return Err(io::Error::other(format!("it is over the limit of {} bytes", limits::UNPACKED_BYTES)));
            }
            file.take(limits::UNPACKED_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    pub fn is_edited(&self) -> bool {
        self.outline.facts.notes.iter().any(|note| [EDITED, GROUPS_EDITED, GROUPS_MISSING].contains(&note.as_str()))
    }

    fn read(folder: &Path, mut open: impl FnMut(&str) -> io::Result<Vec<u8>>) -> Result<Self> {
        let mut open = |name: &str| {
            open(name).map_err(|error| bad_input!("these are not finished results of `sgdem run`: {name}: {error}"))
        };
        let meta = read_meta(&open("meta.json")?).map_err(|error| error.at("meta.json"))?;
        if let Some(shard) = meta.facts.shard {
            return Err(bad_input!("this is only {shard}; `sgdem merge` joins the shards into results"));
        }
        let text = String::from_utf8(open("experiment.toml")?).map_err(|error| bad_input!("{error}"));
        let experiment = text.and_then(|text| Experiment::parse(&text, folder)).map_err(|e| e.at("experiment.toml"))?;
        let (runs, curves) = (open("runs.csv")?, open("curves.csv")?);

        let mut grid = experiment.grid()?;
        let name = meta.device.split_once(": ").map_or("", |(_, name)| name).into();
        let device = DeviceInfo { id: meta.device_id, kind: meta.device_kind, name };
        let mut results = Self::new(Outline::new(&experiment, grid.iter(), meta.facts), device);
        results.read_runs(&runs, &mut grid, meta.test_set_ci95).map_err(|error| error.at("runs.csv"))?;
        results.read_curves(&curves).map_err(|error| error.at("curves.csv"))?;
        results.resolve(&mut grid);
        for (run, surveyed) in meta.surveyed {
            let detail = results.details.get_mut(run).ok_or_else(|| bad_input!("meta.json: there is no run {run}"))?;
            *detail = Some(Detail { surveyed, ..Detail::default() }.into());
        }

        if meta.groups_hash.is_some() {
            // The other four files are enough to open results, and may be all that somebody has copied.
            match open(groups_file::NAME) {
                Ok(bytes) => results.read_groups(&bytes).map_err(|error| error.at(groups_file::NAME))?,
                Err(_) => results.note_first(GROUPS_MISSING),
            }
            if results.groups_hash().is_some_and(|hash| Some(hash) != meta.groups_hash) {
                results.note_first(GROUPS_EDITED);
            }
        }
        if results.runs_hash() != meta.runs_hash {
            results.note_first(EDITED);
        }
        (results.seconds, results.steps_computed) = (Some(meta.seconds), meta.steps_computed);
        results.stability_limits = meta.stability_limits;
        results.outline.steps_planned = meta.steps_computed;
        results.stored = Some(Stored { version: meta.version, command: meta.command });
        Ok(results)
    }

    fn note_first(&mut self, note: &str) {
        let notes = &mut self.outline.facts.notes;
        if !notes.iter().any(|known| known == note) {
            notes.insert(0, note.into());
        }
    }

    /// Also puts the table's resolved durations and sizes into `grid`.
    fn read_runs(&mut self, bytes: &[u8], grid: &mut [Settings], test_set_ci95: Option<f64>) -> Result<()> {
        let Self { outline, outcomes, .. } = self;
        let table = Rows::new(bytes)?;
        (outline.has_validation, outline.has_dead_units) =
            (table.place(Metric::ValidationLoss.word()).is_ok(), table.place(Metric::DeadUnits.word()).is_ok());
        let (run_place, step_place) = (table.place("run")?, table.place("diverged_at")?);
        let places: Vec<usize> =
            outline.columns.iter().map(|column| table.place(&column.key)).collect::<Result<_>>()?;
        table.for_each(|row, measures| {
            let run = run_number(&row[run_place], outcomes.len())?;
            for (column, (place, label)) in outline.columns.iter().zip(places.iter().zip(&outline.locate(run).0.cells))
            {
                let (cell, settings) = (&row[*place], &mut grid[run % grid.len()]);
                let is_resolved = column.key.ends_with("steps") || column.key.ends_with("_size");
                if is_resolved && column.key != "step_size" && cell.parse::<u32>().is_ok() {
                    column.key().set(settings, &typed(cell))?;
                } else if let Ok(expected) = label.parse::<f64>() {
                    let key = &column.key;
                    require!(cell.parse() == Ok(expected), "`{key}` is {cell}, but experiment.toml gives {label}");
                }
            }
            outcomes[run] = Some(match &row[step_place] {
                "" => Outcome::Ok(Measures { test_set_ci95, ..measures? }),
                step => Outcome::Diverged { step: step.parse().map_err(|_| bad_input!("`{step}` is not a step"))? },
            });
            Ok(())
        })?;
        self.finished = self.outcomes.iter().flatten().count();
        let (found, all) = (self.finished, self.outcomes.len());
        require!(found == all, "it has {found} runs, but experiment.toml gives {all}");
        Ok(())
    }

    fn read_curves(&mut self, bytes: &[u8]) -> Result<()> {
        let table = Rows::new(bytes)?;
        let (run_place, step_place) = (table.place("run")?, table.place("step")?);
        table.for_each(|row, measures| {
            let step = row[step_place].parse().map_err(|_| bad_input!("`{}` is not a step", &row[step_place]))?;
            let run = run_number(&row[run_place], self.curves.len())?;
            Arc::make_mut(&mut self.curves[run]).push((step, measures?));
            Ok(())
        })?;
        self.curves.iter_mut().for_each(|curve| Arc::make_mut(curve).sort_by_key(|point| point.0));
        Ok(())
    }

    /// Works out each point's n and T. Folders of version 0.1.0 do not state n, so there it may stay unknown.
    fn resolve(&mut self, grid: &mut [Settings]) {
        let old = &self.outline;
        let mut facts = old.facts.clone();
        if facts.train_sizes.is_empty() {
            let count = |settings: &Settings| if let Size::Count(n) = settings.train_size? { Some(n) } else { None };
            facts.train_sizes = grid.iter().map(count).collect::<Option<_>>().unwrap_or_default();
        }
        for (point, settings) in grid.iter_mut().enumerate().filter(|(_, s)| matches!(s.steps, Duration::Epochs(_))) {
            let epoch = facts.train_size(point).map(|n| n.div_ceil(settings.batch_size) as u32);
            let from_curves = || old.runs_of(point).filter_map(|run| Some(self.curves[run].last()?.0.into())).max();
            let steps = epoch.map(|epoch| settings.steps.steps(0, epoch)).or_else(from_curves);
            settings.steps = Duration::Steps(steps.unwrap_or(facts.steps_requested / old.runs() as u64));
        }
        let (has_validation, has_dead_units) = (old.has_validation, old.has_dead_units);
        self.outline = Outline { has_validation, has_dead_units, ..Outline::new(&old.experiment, grid.iter(), facts) };
    }
}

pub(super) fn read_meta(bytes: &[u8]) -> Result<Meta> {
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    let json: serde_json::Value = serde_json::from_slice(bytes).map_err(|error| bad_input!("{error}"))?;
    let format = &json["format"];
    require!(*format == FORMAT, "its format is {format}, and this version of sgdem reads format {FORMAT}");
    serde_json::from_value(json).map_err(|error| bad_input!("{error}"))
}

pub(super) fn run_number(cell: &str, runs: usize) -> Result<usize> {
    let run = cell.parse().ok().filter(|run| *run < runs);
    run.ok_or_else(|| bad_input!("`{cell}` is not one of the {runs} runs that experiment.toml gives"))
}

/// A table with metrics among its columns.
struct Rows<'a> {
    header: StringRecord,
    reader: csv::Reader<&'a [u8]>,
}

impl<'a> Rows<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = csv::Reader::from_reader(bytes);
        Ok(Self { header: reader.headers().map_err(|error| bad_input!("{error}"))?.clone(), reader })
    }

    fn place(&self, name: &str) -> Result<usize> {
        self.header.iter().position(|column| column == name).ok_or_else(|| bad_input!("it has no column `{name}`"))
    }

    fn for_each(mut self, mut visit: impl FnMut(&StringRecord, Result<Measures>) -> Result<()>) -> Result<()> {
        let places: Vec<Option<usize>> = Metric::ALL.iter().map(|metric| self.place(metric.word()).ok()).collect();
        for (row, line) in self.reader.records().zip(2..) {
            let row = row.map_err(|error| bad_input!("{error}"))?;
            let number = |metric: Metric| row[places[metric as usize]?].parse().ok().filter(|x: &f64| x.abs() < 1e150);
            let fit = |loss, accuracy| Some(Fit { loss: number(loss)?, accuracy: number(accuracy)? });
            let measures = || {
                Some(Measures {
                    train: fit(Metric::TrainLoss, Metric::TrainAccuracy)?,
                    test: fit(Metric::TestLoss, Metric::TestAccuracy)?,
                    validation: fit(Metric::ValidationLoss, Metric::ValidationAccuracy),
                    gradient_norm: number(Metric::GradientNorm),
                    objective: number(Metric::Objective),
                    dead_units: number(Metric::DeadUnits),
                    test_set_ci95: None,
                    twin_distance: number(Metric::TwinDistance),
                    twin_loss_difference: number(Metric::TwinLossDifference),
                    stability: number(Metric::Stability),
                })
            };
            let measures = measures().ok_or_else(|| bad_input!("a loss or an accuracy is not a number"));
            visit(&row, measures).map_err(|error| error.at(format!("line {line}")))?;
        }
        Ok(())
    }
}
