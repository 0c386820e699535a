//! What the app says about a sweep, on its canvas and as HTML alike.

use super::keeper::Found;
use super::marks::readings;
use super::pace::in_words;
use super::{App, Page, Status};
use crate::figure::{When, with_data_and_model};
use crate::link::first_seed_of;
use crate::results::{Family, Metric, Results, Verdict};

/// The verdict or what is going on, and a line more.
pub fn headline(app: &App) -> (String, String) {
    let lab = &app.lab;
    let time =
        |before: &str, after: &str| lab.expected_time().map_or(String::new(), |time| format!("{before}{time}{after}"));
    let finding = app.viewer.finding.as_ref().filter(|_| !lab.hides_verdict);

    match (&lab.status, &lab.verdict) {
        _ if let Some(download) = &lab.download => {
            let total = download.total.map_or(String::new(), |total| format!(" of {:.1}", total as f64 / 1e6));
            ("Downloading…".into(), format!("{}: {:.1}{total} MB.", download.file, download.bytes as f64 / 1e6))
        }
        (Status::Waiting, _) if let Some(download) = download(lab) => (
            format!("Press Run to download {download}, and train."),
            "It is checked, and kept for the next time.".into(),
        ),
        (Status::Waiting, _) if lab.keeper.found == Some(Found::Changed) => (
            "Press Run to train these settings.".into(),
            "Their data has changed since they were kept, so they start again.".to_owned()
                + &time(" It should take ", "."),
        ),
        (Status::Waiting, _) if let Some(Found::Finished(finished)) = lab.keeper.found => (
            "Press Run to carry on.".into(),
            format!(
                "This sweep was kept, with {finished} of its {} runs finished.{}",
                lab.settled().runs(),
                time(" The rest should take ", ".")
            ),
        ),
        (Status::Failed(error), _) => ("This could not run.".into(), sentence(&error.to_string())),
        (Status::Waiting, _) if let (None, Some(own)) = (&lab.results, finding) => {
            (own.headline.clone(), own.detail.clone())
        }
        (Status::Waiting, _) => ("Press Run to train these settings.".into(), time("It should take ", ".")),
        (Status::Paused, _) => ("Paused.".into(), time("Nothing is lost. The rest should take ", ".")),
        (Status::Stopped, _) => (
            "Stopped.".into(),
            "The figure shows what was measured so far. Run carries on with the runs that did not finish.".into(),
        ),
        (Status::Done, Some(verdict)) => {
            // Which setting is best is seldom what a lesson asks, unless it is about the schedule.
            let is_of_schedule = verdict.findings.iter().any(|finding| finding.subject == Some(Family::Sgdem));
            let lesson = lab
                .experiment
                .lesson
                .as_ref()
                .filter(|_| app.page == Page::Lesson && (!is_of_schedule || finding.is_some()));
            match (lesson.filter(|lesson| !lesson.question.is_empty()), finding) {
                (Some(lesson), Some(finding)) => (lesson.question.clone(), finding.headline.clone()),
                (Some(lesson), None) => (lesson.question.clone(), format!("{} {}", verdict.headline, verdict.detail)),
                (None, Some(finding)) => (finding.headline.clone(), finding.detail.clone()),
                (None, None) => (verdict.headline.clone(), verdict.detail.clone()),
            }
        }
        _ => (
            "Training…".into(),
            "The figure fills in as the runs train.".to_owned() + &time(" The rest should take ", "."),
        ),
    }
}

/// The verdict, if [`headline`] gives it. Its findings and cautions then follow.
pub fn shown_verdict(app: &App) -> Option<&Verdict> {
    let is_shown = app.lab.status == Status::Done && app.viewer.finding.is_none();
    app.lab.verdict.as_ref().filter(|_| is_shown)
}

/// What Run would download first.
pub fn download(lab: &super::Lab) -> Option<String> {
    let sets = lab.lacks.iter().map(|published| format!("{} (about {} MB)", published.name, published.megabytes));
    (!lab.lacks.is_empty()).then(|| crate::error::some_of(sets))
}

/// What the dialog for the user's own data says: its state in a line, and then details.
pub fn intake(app: &App) -> (String, Vec<String>) {
    let intake = &app.intake;
    let Some(look) = intake.look.as_ref().filter(|_| intake.draft.is_some()) else {
        let formats = "CSV, xlsx, LIBSVM, .npz, IDX, CIFAR batches, or images in a folder for each class; also zipped. \
            It is read on this machine, and sent nowhere.";
        return if intake.is_reading {
            ("Reading…".into(), Vec::new())
        } else {
            ("Drop a file or a folder here.".into(), vec![formats.into()])
        };
    };
    let (name, account) = (intake.draft.as_ref().map(super::offers::source_name).unwrap_or_default(), &look.account);
    let classes = crate::error::some_of(account.classes.iter().map(|(name, count)| format!("{name:.40} ({count})")));
    let test = intake.draft.as_ref().and_then(|draft| draft.settings().test_source.as_deref());
    let test = test.map(|file| format!("The test examples are those of {}.", crate::fetch::shown(file)));
    match look.problem {
        _ if intake.is_reading => (format!("Reading {name}…"), account.notes.clone()),
        Some(_) => (name, account.notes.clone()),
        None => (
            format!("{name}: {}.", account.size()),
            [vec![format!("Classes: {classes}.")], test.into_iter().collect(), account.notes.clone()].concat(),
        ),
    }
}

pub fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    let is_key = message.starts_with("data.") || message.starts_with("model.");
    letters.next().map_or(String::new(), |first| {
        format!("{}{}.", if is_key { first } else { first.to_ascii_uppercase() }, letters.as_str())
    })
}

/// Where stored results are from.
pub fn origin(results: &Results) -> Option<String> {
    let (stored, seconds) = (results.stored.as_ref()?, in_words(results.seconds.unwrap_or_default()));
    let command = stored.command.as_ref().map_or(String::new(), |command| format!(" by “{command}”"));
    let (version, device, seeds) = (&stored.version, &results.device, seeds(results));
    Some(format!("Made{command} with version {version}, in {seconds} on the {device}. These are seeds {seeds}."))
}

pub fn seeds(results: &Results) -> String {
    let first = u64::from(results.outline.first_seed);
    format!("{first} to {}", first + results.outline.seeds as u64 - 1)
}

/// What was trained and on what, after a figure's caption.
pub fn footnote(results: &Results, caption: &str) -> String {
    let most = results.outline.experiment.settings().curve_examples;
    let is_said = caption.is_empty()
        || caption.contains("during training")
        || results.outline.experiment.settings().curve_points == 0;
    let caption = if is_said {
        caption.into()
    } else {
        format!("{caption} Learning curves use at most {most} examples of each set.")
    };
    format!("{} Trained on the {}.", with_data_and_model(&caption, &results.outline), results.device)
        .trim_start()
        .into()
}

/// Whose homework this is.
pub fn student(app: &App) -> String {
    let (name, first) = (&app.options.name, app.lab.settled().settings().first_seed);
    match first_seed_of(name) {
        Some(seed) if seed as usize == first => format!("Homework of {name}, with the seeds of that name."),
        _ => format!("Homework of {name}. The seeds have been changed, and are not those of that name."),
    }
}

/// What a lesson says once it is under way, as headings and texts. A text with no heading is an answer.
pub fn conclusion(app: &App) -> Vec<(&'static str, String)> {
    let (lab, prediction, mut parts) = (&app.lab, &app.options.prediction, Vec::new());
    let results = lab.results.as_ref().filter(|results| results.seconds.is_some() || lab.status == Status::Running);
    let (Some(lesson), Some(results)) = (&lab.experiment.lesson, results) else { return parts };
    if !prediction.trim().is_empty() {
        parts.push(("You predicted", format!("{} “{prediction}”", lesson.question)));
    }
    if results.seconds.is_none() {
        return parts;
    }
    if !lesson.answer.is_empty() && !lesson.question.is_empty() && !lab.hides_verdict {
        if prediction.trim().is_empty() {
            parts.push(("The question", lesson.question.clone()));
        }
        let words = match *prediction == lesson.answer {
            true => "Yes, with the settings that the lesson starts from.".into(),
            false => format!("With the settings that the lesson starts from, the answer is “{}”.", lesson.answer),
        };
        parts.push(("", words));
    }
    if let Some(finding) = &app.viewer.finding {
        parts.extend((!lab.hides_verdict).then(|| ("Measured", format!("{} {}", finding.headline, finding.detail))));
    } else if app.viewer.when == When::End && !app.viewer.view.is_of_theory() {
        let readings = app.viewer.main.figure.panels.iter().flat_map(|panel| readings(panel, &results.outline));
        parts.push(("Measured", readings.take(6).collect::<Vec<_>>().join("\n").replace(" = ", "\u{A0}=\u{A0}")));
    }
    if !lesson.explanation.is_empty() && !lab.hides_verdict {
        parts.push(("Why", lesson.explanation.clone()));
    }
    parts
}

fn main_metrics(results: &Results) -> Vec<Metric> {
    let others = results.outline.metrics().into_iter();
    let others = others.filter(|metric| {
        matches!(metric, Metric::ValidationLoss | Metric::DeadUnits | Metric::TwinDistance | Metric::Stability)
    });
    [Metric::TestLoss, Metric::Gap, Metric::TrainLoss, Metric::TestAccuracy].into_iter().chain(others).collect()
}

/// The header of a table for people, with a [`table_row`] for each grid point.
pub fn table_header(results: &Results) -> Vec<String> {
    let keys = results.outline.columns.iter().map(|column| column.key().title());
    let keys = keys.map(|(words, symbol)| symbol.map_or(words.replace("Steps with momentum", "t_d"), String::from));
    let metrics = main_metrics(results).into_iter().map(|metric| metric.title().0.replace("Generalization g", "G"));
    keys.chain(metrics).chain(["Diverged".into()]).collect()
}

pub fn table_row(results: &Results, point: usize) -> Vec<String> {
    let shown = |metric| results.estimate(point, metric).map_or("–".into(), |estimate| estimate.to_string());
    let cells = results.outline.points[point].cells.iter().map(|cell| cell.chars().take(30).collect::<String>());
    cells.chain(main_metrics(results).into_iter().map(shown)).chain([results.diverged(point).to_string()]).collect()
}
