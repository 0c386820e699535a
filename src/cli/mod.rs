//! The terminal front: commands, their options and exit statuses.

mod bench;
mod bounds;
mod data;
mod export;
mod merge;
mod progress;
#[cfg_attr(not(feature = "mpi"), path = "without_mpi.rs")]
mod ranks;
mod report;
mod run;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::backend::{Device, DeviceChoice, DeviceKind};
use crate::data::Library;
use crate::error::{Error, Result, bad_input};
use crate::experiment::{Experiment, PRESETS, Preset};
use crate::link::{Link, Origin};
use crate::results::Results;
use crate::sweep::Shard;

/// When should momentum stop? With no command, opens the app: at first on `quickstart`, later where it was left.
#[derive(Parser)]
#[command(version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a preset or an experiment file, and writes a results folder
    Run(RunOptions),
    /// Joins the folders of `run --shard` into one results folder
    Merge(merge::MergeOptions),
    /// Opens a preset, an experiment file, a results folder or a shared link in the app
    Open(Target),
    /// Draws stored results as SVG, PNG or PDF
    Plot(export::PlotOptions),
    /// Writes one run as a stand-alone PyTorch script
    Script(export::ScriptOptions),
    /// Writes one HTML file that holds the app, the experiment and its data
    Pack(export::PackOptions),
    /// Reads a data set, and says what is in it
    Data(data::DataOptions),
    /// Evaluates one of the paper's bounds, or lists them
    Bounds(bounds::BoundsOptions),
    /// Lists the presets, or prints one as a file to start from
    Presets { name: Option<String> },
    /// Lists what can train
    Devices,
    /// Checks each device against a reference, and then times it
    Bench(bench::BenchOptions),
}

#[derive(Args)]
struct Source {
    /// A preset's name, the path of an experiment file or a results folder, or a link in quotes
    experiment: String,
    /// Changes a key, as in train.steps=500 or 'sweep.step_size=[0.01, 0.1]'
    #[arg(long, value_name = "TABLE.KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    folder: DataFolder,
    /// Lets a link load files from other sites than its own
    #[arg(long)]
    allow_other_sites: bool,
}

#[derive(Args)]
struct DataFolder {
    /// Where your own copies of named data sets are, each in a folder of its name
    #[arg(long, value_name = "DIR", env = "SGDEM_DATA")]
    data_dir: Option<OsString>,
}

impl DataFolder {
    /// An empty variable counts as none.
    fn library(&self) -> Library {
        Library::of_this_user(self.data_dir.clone().filter(|folder| !folder.is_empty()).map(PathBuf::from))
    }
}

#[derive(Args)]
struct Target {
    #[command(flatten)]
    source: Source,
    /// auto (a hardware GPU, else the CPU), gpu, cpu, or an entry of `sgdem devices`
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// Threads for the CPU backend [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

#[derive(Args)]
struct RunOptions {
    #[command(flatten)]
    target: Target,
    /// The results folder [default: results/<name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also writes each run's weights as safetensors
    #[arg(long)]
    save_weights: bool,
    /// How often unfinished runs are saved, so that the same command can carry on [default: 10, or more for a large model]
    #[arg(long, value_name = "SECONDS")]
    checkpoint_every: Option<f64>,
    /// Trains only part I of N, counted from 1. `sgdem merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        None => open_or_run(),
        Some(Command::Run(options)) => run::run(&options),
        Some(Command::Merge(options)) => merge::merge(&options),
        Some(Command::Open(target)) => open_window(&target, || Ok(Some(target.source.load()?.titled()))),
        Some(Command::Plot(options)) => export::plot(&options),
        Some(Command::Script(options)) => export::script(&options),
        Some(Command::Pack(options)) => export::pack(&options),
        Some(Command::Data(options)) => data::data(&options),
        Some(Command::Bounds(options)) => bounds::bounds(&options),
        Some(Command::Presets { name }) => presets(name.as_deref()),
        Some(Command::Devices) => devices(),
        Some(Command::Bench(options)) => bench::bench(&options),
    };
    ExitCode::from(outcome.map_or_else(|error| report_error(&error), |()| 0))
}

/// Returns the exit status.
fn report_error(error: &Error) -> u8 {
    note(format!("error: {error}"));
    if matches!(error, Error::Input(_)) { 2 } else { 1 }
}

fn open_or_run() -> Result<()> {
    let Some(Command::Run(options)) = Cli::parse_from(["sgdem", "run", "quickstart"]).command else {
        unreachable!("that is a run command");
    };
    open_window(&options.target, || Ok(None)).or_else(|error| {
        note(format!("Running `quickstart` in the terminal, because {error}."));
        run::run(&options)
    })
}

#[cfg(feature = "app")]
fn open_window(target: &Target, opening: impl FnOnce() -> Result<Option<Link>>) -> Result<()> {
    use crate::app::{Where, native};
    let (device, library) = (target.device.clone(), target.source.folder.library());
    native::open_window(
        opening()?,
        Where { device, threads: target.threads, library, keep_dir: native::usual_keep_dir() },
    )
}

#[cfg(not(feature = "app"))]
fn open_window(_: &Target, _: impl FnOnce() -> Result<Option<Link>>) -> Result<()> {
    Err(Error::Failure("this sgdem was built without the app (`sgdem plot` draws results)".into()))
}

struct Loaded {
    /// With the changes of `--set`.
    link: Link,
    /// For its results.
    name: String,
}

impl Loaded {
    fn titled(mut self) -> Link {
        self.link.experiment.fit_title_to_data();
        if self.link.experiment.title.is_empty() {
            self.link.experiment.title = self.name;
        }
        self.link
    }
}

impl Source {
    fn load(&self) -> Result<Loaded> {
        let path = Path::new(&self.experiment);
        let mut name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut link = match Preset::named(&self.experiment) {
            Ok(preset) => Link::of(preset.experiment()),
            Err(_) if !path.exists() && Link::is_one(&self.experiment) => {
                name = "link".into();
                Link::read(&self.experiment, self.allow_other_sites).map_err(|error| error.at("in the link"))?
            }
            Err(error) if !path.exists() => {
                return Err(bad_input!("`{}` is neither a file nor a preset: {error}", path.display()));
            }
            Err(_) if Results::are_at(path) => {
                let origin = Origin::of_results(path)?;
                Link { origin: Some(origin.clone()), ..Link::of(origin.experiment) }
            }
            Err(_) => Link::of(Experiment::load(path)?),
        };
        let changed = self.set.iter().try_for_each(|assignment| link.experiment.apply(assignment));
        changed.map_err(|error| error.at("--set"))?;
        Ok(Loaded { link, name })
    }
}

fn presets(name: Option<&str>) -> Result<()> {
    if let Some(name) = name {
        return print(Preset::named(name)?.text.trim_end());
    }
    let row = |preset: &Preset| {
        let experiment = preset.experiment();
        vec![preset.name.into(), format!("{} runs", experiment.runs()), experiment.title, preset.paper.into()]
    };
    print(report::aligned(&PRESETS.iter().map(row).collect::<Vec<_>>(), false))
}

fn devices() -> Result<()> {
    let devices = pollster::block_on(Device::list());
    let auto = devices.iter().find(|device| device.kind != DeviceKind::SoftwareGpu);
    let row = |device| {
        let remark = if Some(device) == auto { "(auto)" } else { "" };
        vec![device.id.clone(), device.kind.word().into(), device.name.clone(), remark.into()]
    };
    print(report::aligned(&devices.iter().map(row).collect::<Vec<_>>(), false))
}

/// Writes a line to stdout. A reader that has left, as `head` does, is no fault.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::Failure(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

fn note(text: impl std::fmt::Display) {
    // One write keeps the lines of several ranks apart. There is nowhere left to report a failure of stderr.
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}
