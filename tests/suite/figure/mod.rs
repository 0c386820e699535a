//! The figure, and its SVG.

mod axes;
mod best_methods;
mod best_steps;
mod caption;
mod labels;
mod out_of_range;

use sgdem::experiment::Metric;
use sgdem::figure::{
    Body, Figure, Focus, Ink, Lines, Rect, Role, Scene, Shape, Showing, Text, Theme, When, Zoom, momentum_color, to_svg,
};
use sgdem::results::{Results, Verdict};

use crate::support::*;
use crate::verdict::made_up;

const GRID: &str = "sweep.momentum=[0.5, 0.99]; sweep.momentum_steps=[30, 0, 15]";

fn texts(results: &Results) -> Vec<String> {
    let svg = to_svg(results, &Verdict::new(results));
    assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    let document = roxmltree::Document::parse(&svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| Some(node.text()?.into()))
        .collect()
}

/// The figure of some results, laid out in a box of this size.
fn scene(results: &Results, [width, height]: [f32; 2]) -> Scene {
    let area = Rect { left: 0.0, top: 0.0, right: width, bottom: height };
    Figure::of(results).scene(area, &Theme::LIGHT, &Focus::default())
}

fn scene_texts(scene: &Scene) -> impl Iterator<Item = &Text> {
    scene.shapes.iter().filter_map(|shape| if let Shape::Text(text) = shape { Some(text) } else { None })
}

fn first_panel(results: &Results) -> Lines {
    match Figure::of(results).panels.remove(0).body {
        Body::Lines(lines) | Body::Heat(lines) => lines,
        other => panic!("{other:?}"),
    }
}

/// The labels of the lines in a figure's first panel.
fn labels(results: &Results) -> Vec<String> {
    Figure::of(results).panels[0].series().iter().map(|series| series.label.clone()).collect()
}

#[test]
fn there_is_a_line_with_a_band_for_each_momentum() {
    let results = made_up(GRID, |seed, point| 0.5 + 0.01 * (seed + point) as f64);
    let figure = Figure::of(&results);
    assert_eq!(figure.panels.iter().map(|panel| &panel.title).collect::<Vec<_>>(), ["Generalization gap", "Test loss"]);
    let series = &figure.panels[1].series()[1];
    assert_eq!((series.label.as_str(), series.ink), ("μ 0.99", Ink::Color(momentum_color(0.99))));
    assert_eq!(series.marks.iter().map(|mark| mark.x).collect::<Vec<_>>(), [0.0, 15.0, 30.0]);
    assert_eq!(series.marks[0].y, results.estimate(4, Metric::TestLoss));
    assert_eq!(to_svg(&results, &Verdict::new(&results)).matches("fill-opacity").count(), 4);
}

#[test]
fn a_wild_line_does_not_flatten_the_others_and_divergence_shows() {
    let texts =
        texts(&made_up(GRID, |seed, point| [0.5, 0.6, 0.55, 5e9, 0.6, if seed < 3 { f64::NAN } else { 0.7 }][point]));
    assert!(["↑5e9", "×3", "0.60"].iter().all(|text| texts.iter().any(|found| found == text)), "{texts:?}");
}

#[test]
fn a_title_stays_text() {
    let mut results = made_up(GRID, |_, _| 0.5);
    results.outline.experiment.title = "</text><script>a && b</script>\u{1}".into();
    assert!(texts(&results).contains(&"</text><script>a && b</script> ".into()));
}

#[test]
fn other_sweeps_get_their_own_axis() {
    for (keys, label) in [
        ("sweep.train_size=[10, '50%']", "Training examples, n"),
        ("sweep.activation=['relu', 'tanh']", "tanh"),
        ("sweep.radius=['none', 2]", "none"),
        ("sweep.weight_decay=[0, 1e-5, 0.1]", "0.00001"),
        ("sweep.momentum=[0.5, 0.9]; sweep.method=['sgdem', 'matched-sgd']", "momentum"),
        ("record.curve_points=3", "Step"),
        ("train.steps=0", "Steps with momentum, t"),
    ] {
        let results = sgdem::run(&experiment(&format!("train.steps=9; sweep.seeds=2; {keys}")), &cpu(1)).unwrap();
        assert!(texts(&results).contains(&label.into()), "{keys}");
    }
}

#[test]
fn values_of_any_size_can_be_drawn() {
    let size = || {
        proptest::sample::select(
            &[0.0, 5e-324, 1e-300, 1e-40, 1e-32, 1e-30, 1e-9, 0.5, 0.500_000_000_1, 7.0, 1e15, 1e30][..],
        )
    };
    let styles = ["", "figure.log=y", "figure.log=xy", "figure.kind=heat-map", "figure.kind=heat-map; figure.log=y"];
    let (scales, factors) =
        (proptest::sample::select(&[1.0, -1.0, 1e8][..]), proptest::sample::select(&[1.0, 9.0, 1e30][..]));
    let sizes = || [size(), size(), size()];
    let cases = (sizes(), sizes(), scales, proptest::sample::select(styles.to_vec()), factors, 0.0..1.0);
    crate::properties::check(300, cases, |(values, losses, scale, style, factor, around)| {
        let results = made_up(&format!("sweep.weight_decay={values:?}; {style}"), |seed, point| {
            scale * losses[point] / (1 + seed % 2 * point) as f64
        });
        assert!(texts(&results).len() < 100);
        let mut zoom = Zoom::default();
        zoom.change(factor, [around; 2], [0.0; 2]);
        let area = Rect { left: 0.0, top: 0.0, right: 900.0, bottom: 400.0 };
        let scene = Figure::of(&results).scene(area, &Theme::DARK, &Focus { point: Some(1), zooms: vec![zoom; 2] });
        assert!(scene.shapes.len() < 400 && scene.shapes.iter().all(is_drawable), "{scene:?}");
    });
}

/// Whether its positions are finite, and near enough for a renderer.
pub fn is_drawable(shape: &Shape) -> bool {
    let are_near = |points: &[[f32; 2]]| points.as_flattened().iter().all(|x| x.abs() < 1e5);
    match shape {
        Shape::Line { points, .. } | Shape::Polygon { points, .. } => are_near(points),
        Shape::Band { edges, .. } | Shape::Segments { ends: edges, .. } => are_near(edges.as_flattened()),
        Shape::Cells(cells) => cells.iter().all(|(at, _)| are_near(&[[at.left, at.top], [at.right, at.bottom]])),
        Shape::Field { area, .. } => are_near(&[[area.left, area.top], [area.right, area.bottom]]),
        Shape::Circle { centre, .. } => are_near(&[*centre]),
        Shape::Text(text) => are_near(&[text.at]),
        Shape::Clipped { shapes, .. } => shapes.iter().all(is_drawable),
    }
}

#[test]
fn a_negative_gap_on_a_log_axis_is_written_out() {
    let texts = texts(&made_up("sweep.steps=[10, 20, 30]; figure.log=y", |_, point| [0.5, -0.02, 0.05][point]));
    assert!(texts.contains(&"↓−0.020".into()) && texts.contains(&"0.1".into()), "{texts:?}");
    let all_negative = Figure::of(&made_up("sweep.steps=[10, 20]; figure.log=y", |_, _| -0.5));
    assert!(all_negative.caption.contains("not logarithmic"));
}

#[test]
fn series_and_where_choose_lines_and_panels_and_nothing_else_is_averaged() {
    let keys = "sweep.step_size=[0.1, 0.2]; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, '50%', 30]; figure.y=test_loss";
    let figure = |more: &str| Figure::of(&made_up(&format!("{keys}; {more}"), |_, point| point as f64 / 100.0));
    let points = |figure: &Figure| -> Vec<(String, Vec<Vec<usize>>)> {
        let line = |series: &sgdem::figure::Series| series.marks.iter().filter_map(|mark| mark.point).collect();
        figure.panels.iter().map(|panel| (panel.subtitle.clone(), panel.series().iter().map(line).collect())).collect()
    };
    assert_eq!(points(&figure(""))[0].1.len(), 4);
    assert_eq!(
        points(&figure("figure.series=momentum")),
        [("α 0.1".into(), vec![vec![0, 1, 2], vec![3, 4, 5]]), ("α 0.2".into(), vec![vec![6, 7, 8], vec![9, 10, 11]])]
    );
    for value in ["15", "'50%'"] {
        let chosen = figure(&format!("figure.x=step_size; figure.where={{momentum_steps = {value}}}"));
        assert_eq!(points(&chosen), [("momentum until 50%".into(), vec![vec![1, 7], vec![4, 10]])]);
    }
    let lacking = figure("figure.where={momentum = 0.7}");
    assert!(matches!(&lacking.panels[0].body, Body::Notice(words) if words.contains("its values are 0.5, 0.9")));
}

#[test]
fn the_replay_and_the_tree_show_the_learning_curves() {
    let keys =
        "train.steps=40; data.train_size=100; sweep.seeds=2; record.curve_points=4; sweep.momentum_steps=[0, 20, 40]";
    let results = sgdem::run(&experiment(keys), &cpu(1)).unwrap();
    let on_curves = |point: usize, place: usize| {
        (results.curves[point][place].1.test.loss + results.curves[3 + point][place].1.test.loss) / 2.0
    };
    let panels = results.outline.experiment.panels();
    let replayed = Figure::new(&results, Showing { panels: &panels, when: When::Share(0.5), pinned: None });
    let means: Vec<f64> = replayed.panels[1].series()[0].marks.iter().map(|mark| mark.y.unwrap().mean).collect();
    assert_close(&means, &[0, 1, 2].map(|point| on_curves(point, 1)), 1e-12, "at step 20");
    assert_eq!(means[1], means[2]);

    let tree = Figure::tree(&results, 1, None, When::End);
    let series = tree.panels[0].series();
    let parts: Vec<_> = series.iter().map(|series| (series.role, series.marks[0].point.unwrap())).collect();
    assert_eq!(parts, [(Role::Branch, 0), (Role::Branch, 2), (Role::Test, 1), (Role::Training, 1)]);
    assert_close(&[series[2].marks[3].y.unwrap().mean], &[on_curves(1, 3)], 1e-12, "at the end");
    let one_seed = Figure::tree(&results, 1, Some(1), When::End);
    assert_eq!(one_seed.panels[0].series()[2].marks[3].y.unwrap().mean, results.curves[4][3].1.test.loss);

    let in_epochs = sgdem::run(&experiment(&format!("{keys}; figure.x=epoch")), &cpu(1)).unwrap();
    let xs: Vec<f64> = Figure::of(&in_epochs).panels[0].series()[0].marks.iter().map(|mark| mark.x).collect();
    assert_eq!(xs, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn running_sums_give_the_same_curves_also_where_some_runs_diverge() {
    let keys =
        "train.steps=60; data.train_size=40; data.test_size=40; record.curve_points=30; model.activation=softplus";
    let sweep = experiment(&format!(
        "{keys}; sweep.seeds=9; train.weight_decay=1; sweep.step_size=[0.1, 2, 3.85, 3.9, 3.95, 4, 9]"
    ));
    let mut live: Option<Results> = None;
    let sink = |event| {
        Results::absorb(&mut live, event);
        live.iter_mut().filter(|results| results.finished > 3).for_each(Results::keep_tallies);
        std::ops::ControlFlow::Continue(())
    };
    pollster::block_on(sgdem::sweep::Plan::new(&sweep, None).unwrap().run(&cpu(2), false, sink)).unwrap();
    let (live, plain) = (live.unwrap(), sgdem::run(&sweep, &cpu(1)).unwrap());
    assert!(plain.diverged(0) == 0 && plain.diverged(6) == 9);
    for point in 0..7 {
        let numbers = |results: &Results| -> Vec<f64> {
            let curve = results.mean_curve(point, None, Metric::Gap).into_iter().map(|(_, y)| y.unwrap());
            curve.flat_map(|y| [y.mean, y.ci95.unwrap_or(0.0), y.count as f64]).collect()
        };
        assert_close(&numbers(&live), &numbers(&plain), 1e-12, "the curve");
    }
}
