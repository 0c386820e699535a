//! `sgdem run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Loaded, RunOptions, data, note, print, report};
use crate::backend::Device;
use crate::error::{Result, bad_input};
use crate::figure;
use crate::link::Link;
use crate::results::{Claim, Extras, Folder, Recorder, Results, Verdict};
use crate::sweep::Plan;

const BAR_LENGTH: u64 = 10_000;
const USUAL_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

pub(super) fn run(options: &RunOptions) -> Result<()> {
    let target = &options.target;
    let seconds = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|every| !every.is_zero());
    let wrong = || bad_input!("`--checkpoint-every` must be a number of seconds above 0");
    let every = options.checkpoint_every.map(|given| seconds(given).ok_or_else(wrong)).transpose()?;
    let Loaded { link: Link { experiment, .. }, name } = target.source.load()?;
    let library = data::complete(target.source.folder.library(), &experiment)?;
    let mut plan = data::reading(|| Plan::new(&experiment, Some(&library)))?;

    figure::check(&plan.outline)?;
    plan.outline.experiment = library.locate(&experiment);
    let device = pollster::block_on(Device::open(&target.device, target.threads))?;
    let every = every.unwrap_or(USUAL_CHECKPOINT_INTERVAL * plan.checkpoint_stretch(&device));

    let numbered = (1..)
        .map(|number| Path::new("results").join(if number == 1 { name.clone() } else { format!("{name}-{number}") }));
    for path in options.out.clone().into_iter().chain(numbered) {
        let (results, verdict) = match Folder::claim(&path, &plan.outline, options.save_weights)? {
            Claim::Taken(reason) if options.out.is_none() => {
                if ["unfinished", "other data", "process"].iter().any(|words| reason.contains(words)) {
                    note(format!("{} {reason}, and is left as it is.", path.display()));
                }
                continue;
            }
            Claim::Taken(reason) => return Err(bad_input!("{} {reason}; give another `--out`", path.display())),
            Claim::Finished(results) => {
                note(format!(
                    "{} already holds these results, from {}. Nothing was recomputed.",
                    path.display(),
                    results.device
                ));
                let verdict = Verdict::new(&results);
                (*results, verdict)
            }
            Claim::Free(folder) => {
                let recorder = Recorder::open(&folder, &plan, options.save_weights, Some(command_line()))?;
                let results = train(recorder, &device, every)?;
                let verdict = Verdict::new(&results);
                let svg = figure::to_svg(&results, &verdict);
                folder.finish(&results, &Extras { verdict: &verdict, svg: &svg, command: Some(command_line()) })?;
                (results, verdict)
            }
        };
        return show(&results, &verdict, path);
    }
    unreachable!("the numbered names never end")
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

fn train(recorder: Recorder, device: &Device, every: Duration) -> Result<Results> {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}, {eta} left").expect("a valid template");
    let (bar, mut saved) = (ProgressBar::new(BAR_LENGTH).with_style(style), Some(recorder.saved()));
    let trained = recorder.train(device, every, |results| {
        let (outline, position) = (&results.outline, (results.progress() * BAR_LENGTH as f64) as u64);
        if let Some([finished, underway]) = saved.take() {
            note(format!("Training {} runs ({}) on the {}", outline.runs(), outline.facts.description, results.device));
            outline.facts.notes.iter().for_each(note);
            if finished + underway > 0 {
                note(format!("Carrying on: {finished} runs had finished, and {underway} go on from a checkpoint."));
            }
        }
        if position != bar.position() || position == 0 {
            bar.set_message(format!("{} of {} runs", results.finished, outline.runs()));
            bar.set_position(position);
        }
    });
    bar.finish_and_clear();
    let results = trained?;
    results.change_of_device().into_iter().for_each(note);
    let (computed, requested) = (results.steps_computed, results.outline.facts.steps_requested);
    note(format!(
        "Done in {:.1} s. It took {computed} steps, for {requested} requested.",
        results.seconds.unwrap_or_default()
    ));
    Ok(results)
}

fn show(results: &Results, verdict: &Verdict, path: PathBuf) -> Result<()> {
    let title = if results.outline.experiment.title.is_empty() {
        String::new()
    } else {
        format!("{}\n\n", results.outline.experiment.title)
    };
    let figure = path.join("figure.svg");
    let tuned = results.tuned_table().map_or(String::new(), |table| report::tuned(table) + "\n\n");
    print(format!("{title}{}\n\n{tuned}{verdict}\n", report::summary(results)))?;
    print(format!("The results are in {}, and the figure is {}", path.display(), figure.display()))
}
