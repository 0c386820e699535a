//! The figure of a tuned sweep, and its table.

use sgdem::experiment::Metric;
use sgdem::figure::{Figure, Role, Series};
use sgdem::results::{Family, Results};

use super::{first_panel, labels, texts};
use crate::verdict::made_up;

const GRID: &str = "sweep.step_size=[0.001, 0.003, 0.01, 0.03, 0.1]; sweep.momentum=[0.5, 0.8, 0.9, 0.95]; \
                    sweep.momentum_steps=[0, 10, 20, 30]";

/// [`GRID`] after `outer_keys`. SGD is best at α = 0.1, SGDEM at 0.03 with μ = 0.9 and t_d = 20, SGDM at 0.01 with μ = 0.8.
fn tuned(outer_keys: &str, more_keys: &str) -> Results {
    made_up(&format!("{outer_keys}; {GRID}; {more_keys}"), |seed, point| {
        let loss = match (point / 16 % 5, point / 4 % 4, point % 4) {
            (4, _, 0) => 0.55,
            (3, 2, 2) => 0.5,
            (2, 1, 3) => 0.6,
            _ => 0.7,
        };
        loss + 0.01 * seed as f64
    })
}

fn points(series: &Series) -> Vec<usize> {
    series.marks.iter().filter_map(|mark| mark.point).collect()
}

#[test]
fn a_tuned_sweep_shows_each_method_at_its_best() {
    for compare in ["", "compare.tune=[step_size, momentum]"] {
        let results = tuned("", compare);
        assert_eq!(labels(&results), ["SGDEM at μ 0.9, α 0.03", "SGDM at μ 0.8, α 0.01", "SGD at α 0.1"]);
        let figure = Figure::of(&results);
        let drawn: Vec<_> = figure.panels[1].series().iter().map(|series| (series.role, points(series))).collect();
        assert_eq!(drawn, [(Role::Main, vec![56, 57, 58, 59]), (Role::Baseline, vec![39]), (Role::Baseline, vec![64])]);
        assert_eq!(figure.panels[1].series()[2].marks[0].y, results.estimate(64, Metric::TestLoss));
        assert!(figure.caption.contains("Each method is shown at its best μ and α, chosen by test loss."));
        assert!(texts(&results).join(" ").contains("The ring marks the verdict's choice."));
    }
}

#[test]
fn the_figure_has_the_settings_of_the_table() {
    let results = tuned("sweep.method=['sgdem', 'matched-sgd']", "compare.tune=[step_size, momentum]");
    let series = first_panel(&results).series;
    assert_eq!((series.len(), results.tuned().len()), (4, 4));
    for row in results.tuned() {
        let own = series.iter().find(|series| series.label.starts_with(&format!("{} at", row.family.name()))).unwrap();
        assert!(points(own).contains(&row.point), "{row:?}");
    }
}

#[test]
fn each_problem_gets_its_own_panel_and_its_own_ring() {
    let results = tuned("sweep.label_noise=[0, 0.2]", "figure.y=test_loss");
    let figure = Figure::of(&results);
    let panels: Vec<_> = figure.panels.iter().map(|panel| (&*panel.subtitle, points(&panel.series()[2]))).collect();
    assert_eq!(panels, [("label noise 0", vec![64]), ("label noise 0.2", vec![144])]);
    let svg = sgdem::figure::to_svg(&results, &sgdem::results::Verdict::new(&results));
    assert_eq!(svg.matches("r=\"8.5\"").count(), 2);
}

#[test]
fn no_momentum_is_the_sgd_of_every_panel_and_stands_at_zero() {
    let keys = "sweep.momentum=[0, 0.5, 0.9]; sweep.step_size=[0.1, 0.2]; sweep.momentum_steps=[15, 30]; \
                compare.tune=[step_size]; figure.y=test_loss";
    let figure = Figure::of(&made_up(keys, |_, point| 0.5 + 0.01 * point as f64));
    assert_eq!(figure.panels.iter().map(|panel| &panel.subtitle).collect::<Vec<_>>(), ["μ 0.5", "μ 0.9"]);
    for sgd in figure.panels.iter().map(|panel| &panel.series()[2]) {
        assert_eq!((&*sgd.label, sgd.marks[0].point, sgd.marks[0].x), ("SGD at α 0.1", Some(0), 0.0));
    }
}

#[test]
fn against_another_key_each_method_is_at_its_best_for_each_value() {
    let series = first_panel(&tuned("", "figure.x=step_size")).series;
    assert_eq!(series.iter().map(|series| points(series).len()).collect::<Vec<_>>(), [5, 5, 5]);
    assert_eq!((points(&series[0])[3], points(&series[1])[2], points(&series[2])[4]), (58, 39, 64));
}

#[test]
fn lines_that_are_asked_for_or_few_are_all_drawn() {
    assert_eq!(labels(&tuned("", "figure.series=[momentum, step_size]")).len(), 20);
    assert_eq!(labels(&tuned("", "figure.where={momentum = 0.9}")).len(), 5);
    assert_eq!(labels(&tuned("", "figure.kind=heat-map")).len(), 20);
    let momenta = "sweep.momentum=[0, 0.3, 0.5, 0.7, 0.9, 0.99]; sweep.momentum_steps=[0, 15, 30]";
    assert_eq!(labels(&made_up(momenta, |_, _| 0.5)).len(), 6);
}

#[test]
fn a_sweep_that_has_only_begun_can_be_drawn() {
    let mut results = tuned("", "");
    (results.finished, results.seconds, results.outcomes) = (0, None, vec![None; 320]);
    assert!(first_panel(&results).series.iter().flat_map(|series| &series.marks).all(|mark| mark.y.is_none()));
}

#[test]
fn compare_csv_and_the_printed_table_agree() {
    // SGD is run as t_d = 0 at some μ in the first sweep, and as μ = 0 at some t_d in the second.
    for keys in [GRID, "sweep.step_size=[0.1, 0.2]; sweep.momentum=[0, 0.9]; sweep.momentum_steps=[15, 30]"] {
        let results = made_up(&format!("{keys}; compare.tune=[step_size, momentum]"), |_, at| 0.9 - 0.001 * at as f64);
        let (csv, printed) = (results.compare_table(), results.tuned_table().unwrap());
        let loss = csv.header.iter().position(|name| name == "test_loss_mean").unwrap();
        let rows: Vec<Vec<String>> = csv.rows.collect();
        assert_eq!((rows.len(), printed.rows.len()), (3, 3));
        for (row, (tuned, cells)) in rows.iter().zip(&printed.rows) {
            assert_eq!(row[..4], cells[..4]);
            assert!(cells[4].starts_with(&format!("{:.3}", row[loss].parse::<f64>().unwrap())));
            assert_eq!(row[1..3] == ["0", "0"], tuned.family == Family::Sgd);
        }
    }
}

#[test]
fn a_figure_with_too_many_panels_keeps_some_of_each_quantity() {
    let figure = Figure::of(&made_up(
        "sweep.batch_size=[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]; sweep.momentum_steps=[0, 30]; figure.series=[]",
        |_, _| 0.5,
    ));
    assert_eq!(figure.panels.iter().filter(|panel| panel.title == "Test loss").count(), 6);
    assert!(figure.panels.len() == 12 && figure.caption.contains("the others are left out"));
}
