//! The terminal front: commands, their options and exit statuses.

mod report;
mod run;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::app::{Where, native};
use crate::backend::{Device, DeviceChoice, DeviceKind};
use crate::error::{Error, Result, require, some_of};
use crate::experiment::{Experiment, PRESETS, Preset};

/// When should momentum stop? With no command, opens the app and trains `quickstart`.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a preset or an experiment file, and writes a results folder
    Run(RunOptions),
    /// Opens a preset or an experiment file in the app
    Open(Target),
    /// Lists the presets, or prints one as a file to start from
    Presets { name: Option<String> },
    /// Lists what can train
    Devices,
}

#[derive(Args)]
struct Target {
    /// A preset's name, or the path of an experiment file
    experiment: String,
    /// Changes a key, as in train.steps=500 or 'sweep.step_size=[0.01, 0.1]'
    #[arg(long, value_name = "TABLE.KEY=VALUE")]
    set: Vec<String>,
    /// auto (a hardware GPU, else the CPU), gpu, cpu, or an entry of `sgdem devices`
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// Threads for the CPU backend [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Where named data sets are, each in a folder of its name
    #[arg(long, value_name = "DIR", env = "SGDEM_DATA")]
    data_dir: Option<OsString>,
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
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        None => open_or_run(),
        Some(Command::Run(options)) => run::run(&options),
        Some(Command::Open(target)) => open(&target),
        Some(Command::Presets { name }) => presets(name.as_deref()),
        Some(Command::Devices) => devices(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    note(format!("error: {error}"));
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}

fn open_or_run() -> Result<()> {
    let Some(Command::Run(options)) = Cli::parse_from(["sgdem", "run", "quickstart"]).command else {
        unreachable!("that is a run command");
    };
    open(&options.target).or_else(|error| {
        note(format!("Running `quickstart` in the terminal, because {error}."));
        run::run(&options)
    })
}

fn open(target: &Target) -> Result<()> {
    let (mut experiment, name) = target.load()?;
    if experiment.title.is_empty() {
        experiment.title = name;
    }
    let place = Where {
        device: target.device.clone(),
        threads: target.threads,
        data_dir: target.data_dir().map(Path::to_owned),
    };
    native::open_window(experiment, place)
}

impl Target {
    /// An empty variable counts as none.
    fn data_dir(&self) -> Option<&Path> {
        self.data_dir.as_deref().filter(|folder| !folder.is_empty()).map(Path::new)
    }

    /// The experiment with the changes of `--set`, and a name for its results.
    fn load(&self) -> Result<(Experiment, String)> {
        let path = Path::new(&self.experiment);
        let (mut experiment, name) = match Preset::named(&self.experiment) {
            Ok(preset) => (preset.experiment(), preset.name.into()),
            Err(_) => {
                let presets = some_of(PRESETS.iter().map(|preset| preset.name));
                require!(
                    path.exists(),
                    "`{}` is neither a file nor a preset; the presets are {presets}",
                    path.display()
                );
                require!(
                    !path.is_dir(),
                    "{} is a folder; give an experiment file, such as its experiment.toml",
                    path.display()
                );
                (Experiment::load(path)?, path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
            }
        };
        self.set.iter().try_for_each(|assignment| experiment.apply(assignment)).map_err(|error| error.at("--set"))?;
        Ok((experiment, name))
    }
}

fn presets(name: Option<&str>) -> Result<()> {
    if let Some(name) = name {
        return print(Preset::named(name)?.text.trim_end());
    }
    let row = |preset: &Preset| {
        let experiment = preset.experiment();
        vec![preset.name.into(), format!("{} runs", experiment.runs()), experiment.title]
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
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(std::io::stderr(), "{text}");
}
