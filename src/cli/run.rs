//! `sgdem run`.

use std::path::Path;
use std::time::Duration;

use super::progress::Progress;
use super::{Loaded, RunOptions, data, note, print, ranks, report};
use crate::backend::{Device, Seat};
use crate::cluster::Launch;
use crate::data::Library;
use crate::error::{Result, bad_input, counted};
use crate::experiment::Experiment;
use crate::figure;
use crate::link::Link;
use crate::results::{Claim, Extras, Folder, Recorder, Results, Sink, Verdict};
use crate::sweep::{Options, Plan, Shard};

pub(super) const USUAL_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

pub(super) fn run(options: &RunOptions) -> Result<()> {
    if let Some(launch) = Launch::of_this_process() {
        return ranks::run(options, launch);
    }
    let (task, target) = (Task::new(options)?, &options.target);
    let plan = task.plan_aloud()?;
    // The jobs of an array may share a machine.
    let seat = Seat::new(0);
    let device = match seat.variable {
        Some(_) => pollster::block_on(Device::open_at(&seat, &target.device, target.threads))?,
        None => pollster::block_on(Device::open(&target.device, target.threads))?,
    };
    let usual = USUAL_CHECKPOINT_INTERVAL * plan.checkpoint_stretch(&device);
    task.record(&plan, usual, |options, sink| pollster::block_on(plan.run_with(&device, options, sink)))
}

/// What the command asks for, whoever trains it.
pub(super) struct Task<'a> {
    options: &'a RunOptions,
    pub experiment: Experiment,
    /// For its results.
    name: String,
    checkpoint_every: Option<Duration>,
}

impl<'a> Task<'a> {
    pub fn new(options: &'a RunOptions) -> Result<Self> {
        let seconds = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|every| !every.is_zero());
        let wrong = || bad_input!("`--checkpoint-every` must be a number of seconds above 0");
        let checkpoint_every = options.checkpoint_every.map(|given| seconds(given).ok_or_else(wrong)).transpose()?;
        let Loaded { link: Link { experiment, .. }, mut name } = options.target.source.load()?;
        name.extend(options.shard.map(|Shard { number, count }| format!("-shard-{number}-of-{count}")));
        Ok(Self { options, experiment, name, checkpoint_every })
    }

    pub fn plan(&self, library: &Library) -> Result<Plan> {
        let mut plan = Plan::new(&self.experiment, Some(library))?;
        figure::check(&plan.outline)?;
        plan.outline.experiment = library.locate(&plan.outline.experiment);
        Ok(self.options.shard.map(|shard| plan.shard(shard)).unwrap_or(plan))
    }

    /// Downloads and reads the data, and shows how that goes.
    pub fn plan_aloud(&self) -> Result<Plan> {
        let library = data::complete(self.options.target.source.folder.library(), &self.experiment)?;
        data::reading(|| self.plan(&library))
    }

    /// Finds a folder, has `run` train what that lacks, and prints the results. `usual` is the interval of checkpoints.
    pub fn record(&self, plan: &Plan, usual: Duration, run: impl FnOnce(Options, Sink) -> Result<()>) -> Result<()> {
        let (RunOptions { out, save_weights, .. }, name) = (self.options, &self.name);
        let numbered = (1..).map(|number| {
            Path::new("results").join(if number == 1 { name.clone() } else { format!("{name}-{number}") })
        });
        for path in out.clone().into_iter().chain(numbered) {
            match Folder::claim(&path, &plan.outline, *save_weights)? {
                Claim::Taken(reason) if out.is_none() => {
                    if ["unfinished", "other data", "process"].iter().any(|words| reason.contains(words)) {
                        note(format!("{} {reason}, and is left as it is.", path.display()));
                    }
                }
                Claim::Taken(reason) => {
                    let is_shared =
                        self.options.shard.is_some() && ["shard", "process"].iter().any(|word| reason.contains(word));
                    let advice = if is_shared { "each shard its own" } else { "another" };
                    return Err(bad_input!("{} {reason}; give {advice} `--out`", path.display()));
                }
                Claim::Finished(results) => {
                    let (place, device) = (path.display(), &results.device);
                    note(format!("{place} already holds these results, from {device}. Nothing was recomputed."));
                    return match results.outline.facts.shard {
                        Some(shard) => show_shard(shard, &results, &path),
                        None => show(&results, &Verdict::new(&results), &path),
                    };
                }
                Claim::Free(folder) => {
                    let recorder = Recorder::open(&folder, plan, *save_weights, Some(command_line()))?;
                    let results = train(recorder, run, self.checkpoint_every.unwrap_or(usual))?;
                    return conclude(folder, &results);
                }
            }
        }
        unreachable!("the numbered names never end")
    }
}

/// Writes the folder, and prints what it holds.
pub(super) fn conclude(folder: Folder, results: &Results) -> Result<()> {
    let (path, command) = (folder.path().to_owned(), Some(command_line()));
    if let Some(shard) = results.outline.facts.shard {
        folder.finish_shard(results, command)?;
        return show_shard(shard, results, &path);
    }
    let verdict = Verdict::new(results);
    folder.finish(results, &Extras { verdict: &verdict, svg: &figure::to_svg(results, &verdict), command })?;
    show(results, &verdict, &path)
}

/// What was typed, quoted for a POSIX shell.
fn command_line() -> String {
    let quoted = |word: std::ffi::OsString| {
        let word = word.to_string_lossy();
        let is_plain =
            !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || "-_./=,:".contains(letter));
        if is_plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', "'\\''")) }
    };
    let arguments: String = std::env::args_os().skip(1).map(quoted).collect();
    format!("sgdem{}", if arguments.is_empty() { " run quickstart" } else { &arguments })
}

fn train(recorder: Recorder, run: impl FnOnce(Options, Sink) -> Result<()>, every: Duration) -> Result<Results> {
    let (mut progress, mut saved) = (Progress::new(), Some(recorder.saved()));
    let trained = recorder.train(run, every, |results| {
        let (outline, device) = (&results.outline, &results.device);
        if let Some([finished, underway]) = saved.take() {
            let part =
                outline.facts.shard.map_or(String::new(), |shard| format!("{shard}: {} of ", outline.own_runs()));
            note(format!(
                "Training {part}{} ({}) on the {device}",
                counted(outline.runs(), "run"),
                outline.facts.description
            ));
            outline.facts.notes.iter().for_each(note);
            if finished + underway > 0 {
                note(format!("Carrying on: {finished} runs had finished, and {underway} go on from a checkpoint."));
            }
        }
        progress.show(results);
    });
    drop(progress);
    let results = trained?;
    results.change_of_device().into_iter().for_each(note);
    let (computed, requested) = (results.steps_computed, results.outline.facts.steps_requested);
    let beside =
        if results.outline.facts.shard.is_none() { format!(", for {requested} requested") } else { String::new() };
    note(format!("Done in {:.1} s. It took {computed} steps{beside}.", results.seconds.unwrap_or_default()));
    Ok(results)
}

fn show_shard(shard: Shard, results: &Results, path: &Path) -> Result<()> {
    let runs = counted(results.finished, "run");
    print(format!("{} holds {shard}, with {runs}. `sgdem merge DIR… --out DIR` joins the shards.", path.display()))
}

pub(super) fn show(results: &Results, verdict: &Verdict, path: &Path) -> Result<()> {
    let title = if results.outline.experiment.title.is_empty() {
        String::new()
    } else {
        format!("{}\n\n", results.outline.experiment.title)
    };
    let figure = path.join("figure.svg");
    let tuned = results.tuned_table().map_or(String::new(), |table| report::tuned(table) + "\n\n");
    print(format!("{title}{}\n\n{tuned}{verdict}\n", report::summary(results)))?;
    for remedy in verdict.cautions.iter().filter_map(|caution| caution.remedy.as_ref()) {
        print(format!("To {}, add {}", remedy.label.to_lowercase(), remedy.options()))?;
    }
    print(format!("The results are in {}, and the figure is {}", path.display(), figure.display()))
}
