//! The figure, and its SVG.

use sgdem::figure::{Figure, momentum_color, to_svg};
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

#[test]
fn there_is_a_line_with_a_band_for_each_momentum() {
    let results = made_up(GRID, |seed, point| 0.5 + 0.01 * (seed + point) as f64);
    let figure = Figure::new(&results, None);
    assert_eq!(figure.panels.iter().map(|panel| panel.title).collect::<Vec<_>>(), ["Generalization gap", "Test loss"]);
    let series = &figure.panels[1].series[1];
    assert_eq!((series.label.as_str(), series.color), ("μ 0.99", momentum_color(0.99)));
    assert_eq!(series.marks.iter().map(|mark| mark.x).collect::<Vec<_>>(), [0.0, 15.0, 30.0]);
    assert_eq!(series.marks[0].y, results.estimate(4, sgdem::results::Metric::TestLoss));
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
    results.outline.title = "</text><script>a && b</script>\u{1}".into();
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
        proptest::sample::select(&[0.0, 5e-324, 1e-300, 1e-40, 1e-32, 1e-30, 1e-9, 0.5, 0.500_000_000_1, 7.0, 1e15][..])
    };
    crate::properties::check(120, ([size(), size(), size()], [size(), size(), size()]), |(values, losses)| {
        let results = made_up(&format!("sweep.weight_decay={values:?}"), |seed, point| {
            losses[point] / (1 + seed % 2 * point) as f64
        });
        assert!(texts(&results).len() < 100);
    });
}
