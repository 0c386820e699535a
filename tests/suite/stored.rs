//! Results that are read back: folders of every release, and those that ship with the presets.

use std::path::Path;

use sgdem::experiment::{Metric, PRESETS, Preset};
use sgdem::figure::{Figure, to_svg};
use sgdem::results::{Family, Results, Verdict};

use crate::support::*;

fn csv(table: sgdem::results::Table) -> String {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_folder_of_version_0_1_0_opens_whole_and_is_still_recognised() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/results-0.1.0");
    let (results, read) = (Results::load(&folder).unwrap(), |name| std::fs::read_to_string(folder.join(name)).unwrap());
    assert_eq!(csv(results.runs_table()), read("runs.csv"));
    assert_eq!(csv(results.curves_table()), read("curves.csv"));
    assert_eq!(csv(results.summary_table()), read("summary.csv"));
    let verdict = Verdict::new(&results);
    assert!(verdict.detail.contains("on this test set"), "{verdict}");
    assert!(verdict.comparisons.iter().all(|own| own.difference.unwrap().ci95 == own.ci95_seeds));
    let header = |table: &str| table.lines().next().unwrap().to_owned();
    assert_eq!(header(&csv(results.comparisons_table(&verdict))), header(&read("comparisons.csv")) + ",ci95_seeds");
    assert_eq!((results.outline.points[0].steps, results.outline.facts.notes.len()), (50, 0));

    let (terminal, folder) = (Terminal::new(), folder.to_str().unwrap());
    let output = terminal.command("run").args([folder, "--out", folder]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Nothing was recomputed"));
}

#[test]
fn a_folder_gives_its_own_figure_and_tables_back_without_its_data() {
    let (terminal, problem) = (Terminal::new(), Problem::patterned(&[3, 4, 3], 3, true, [40, 20], 1));
    let keys = "train.steps=2 epochs; record.curve_points=3; sweep.seeds=2; sweep.batch_size=[4, 8]; sweep.train_size=[50%, 40]";
    let experiment =
        problem.with(&format!("{keys}; sweep.momentum_steps=[0, 50%, 100%]; compare.tune=batch_size; figure.x=epoch"));
    terminal.write("e.toml", experiment.to_toml());
    assert!(terminal.expect(0, "run e.toml --out o").0.contains("The best setting of each method"));
    drop(problem);
    let results = Results::load(&terminal.path("o")).unwrap();
    assert_eq!(to_svg(&results, &Verdict::new(&results)), terminal.read("o/figure.svg"));
    assert_eq!(csv(results.groups_table()), terminal.read("o/groups.csv"));
    assert_eq!(csv(results.compare_table()), terminal.read("o/compare.csv"));
    assert_eq!(results.stored.unwrap().command.unwrap(), "sgdem run e.toml --out o");
    assert!(terminal.read("o/compare.tex").contains("\\toprule"));
}

#[test]
fn a_damaged_folder_is_refused_by_name_and_edited_numbers_are_marked() {
    let terminal = Terminal::new();
    terminal.expect(0, &format!("{} --out o", Terminal::TINY));
    let with = |name: &str, change: &dyn Fn(&str) -> String, status: i32| {
        let (path, before) = (format!("o/{name}"), terminal.read(&format!("o/{name}")));
        terminal.write(&path, change(&before));
        let said = terminal.expect(status, "plot o --out f.svg").1;
        terminal.write(&path, before);
        said
    };
    let loss = terminal.read("o/runs.csv").lines().nth(1).unwrap().split(',').nth(7).unwrap().to_owned();
    for (name, from, to, status, named) in [
        ("runs.csv", &*loss, "0.1", 0, "have been changed since"),
        ("runs.csv", &loss, "nan", 2, "runs.csv: line 2: a loss or an accuracy is not a number"),
        ("runs.csv", "diverged_at", "when", 2, "it has no column `diverged_at`"),
        ("curves.csv", "\n5,", "\n999,", 2, "`999` is not one of the 66 runs"),
        ("groups.csv", "\n5,", "\n999,", 2, "groups.csv: `999` is not one of the 66 runs"),
        ("groups.csv", "\n5,", "\n5,x", 2, "groups.csv: line 7: a loss or a count is not a number"),
        ("groups.csv", "\n5,", "\n5,1", 0, "have been changed since"),
        ("groups.csv", "loss_3,", "los_3,", 2, "groups.csv: its columns are not those"),
        ("experiment.toml", "seeds = 2", "seeds = 3", 2, "it has 66 runs, but experiment.toml gives 99"),
        ("experiment.toml", "0.95]", "0.96]", 2, "`momentum` is 0.95, but experiment.toml gives 0.96"),
        ("meta.json", "\"format\": 1", "\"format\": 2", 2, "its format is 2"),
    ] {
        let said = with(name, &|text| text.replace(from, to), status);
        assert!(said.contains(named), "{said}");
    }
    // As a spreadsheet or Notepad saves them.
    for name in ["runs.csv", "curves.csv", "groups.csv", "experiment.toml", "meta.json"] {
        assert_eq!(with(name, &|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")), 0), "Wrote f.svg\n");
    }
    std::fs::remove_file(terminal.path("o/groups.csv")).unwrap();
    assert!(terminal.expect(0, "plot o --out f.svg").1.contains("groups.csv is missing"));
    assert!(terminal.expect(2, "plot . --out f.svg").1.contains("not finished results"));
}

#[test]
fn stored_results_are_untouched_runs_of_their_presets() {
    let stored: Vec<_> =
        PRESETS.iter().filter_map(|preset| Some((preset, Results::from_zip(preset.stored()?).unwrap()))).collect();
    assert_eq!(stored.len(), 7);
    for (preset, results) in stored {
        assert_eq!(results.outline.experiment, preset.experiment());
        assert_eq!(results.stored.as_ref().unwrap().command, Some(format!("sgdem run {}", preset.name)));
        assert!(results.outline.facts.notes.iter().all(|note| !note.contains("changed")));
        assert!(Figure::of(&results).panels.iter().all(|panel| panel.series().len() > 1), "{}", preset.name);
    }
    let tuned = Results::from_zip(Preset::named("notmnist-tuned").unwrap().stored().unwrap()).unwrap();
    assert_eq!(tuned.chosen_on(), Metric::ValidationLoss);
    assert_eq!(
        tuned.tuned().iter().map(|row| row.family).collect::<Vec<_>>(),
        [Family::Sgd, Family::Sgdem, Family::Sgdm]
    );
}

#[test]
fn a_part_of_some_results_is_the_results_of_that_part() {
    let keys =
        "train.steps=1 epochs; data.test_size=30; record.curve_points=2; sweep.seeds=3; sweep.train_size=[40, 2%]";
    let whole = experiment(&format!("{keys}; sweep.momentum=[0, 0.5, 0.9]; sweep.momentum_steps=[0, 50%]"));
    let results = sgdem::run(&whole, &cpu(1)).unwrap();
    for keys in [
        "sweep.momentum=[0.9, 0.0]",
        "data.train_size=2%; sweep.first_seed=1; sweep.seeds=2",
        "train.momentum_steps=50%",
    ] {
        let (part, alone) =
            (results.subset(&changed(&whole, keys)).unwrap(), sgdem::run(&changed(&whole, keys), &cpu(1)).unwrap());
        assert_eq!(
            [csv(part.runs_table()), csv(part.curves_table())],
            [csv(alone.runs_table()), csv(alone.curves_table())]
        );
    }
    for keys in ["train.momentum=0.7", "sweep.first_seed=1", "train.step_size=0.1", "record.curve_points=3"] {
        assert!(results.subset(&changed(&whole, keys)).is_none(), "{keys}");
    }
}
