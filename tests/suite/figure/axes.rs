//! Axes: their ticks, their logarithms, and the range that panels share.

use proptest::sample::select;
use sgdem::experiment::View;
use sgdem::figure::{Anchor, Body, Figure, Focus, Rect, Scene, Theme, When};

use super::{first_panel, scene, scene_texts, texts};
use crate::properties::check;
use crate::support::experiment;
use crate::verdict::made_up;

/// The tick labels of the first panel: under it, to its left and to its right.
fn tick_labels(scene: &Scene) -> [Vec<&str>; 3] {
    let (plot, mut labels) = (scene.plots[0], [Vec::new(), Vec::new(), Vec::new()]);
    for text in scene_texts(scene).filter(|text| text.size == 12.5) {
        let ([x, y], is_beside) = (text.at, (plot.top - 2.0..=plot.bottom + 2.0).contains(&text.at[1]));
        match text.anchor {
            Anchor::Middle if y > plot.bottom && !text.text.starts_with("SGD") => labels[0].push(&*text.text),
            Anchor::End if is_beside && x < plot.left => labels[1].push(&text.text),
            Anchor::Start if is_beside && x > plot.right => labels[2].push(&text.text),
            _ => {}
        }
    }
    labels
}

#[test]
fn every_axis_has_two_labelled_ticks() {
    let styles = ["", "figure.log=y", "figure.log=xy", "figure.kind=heat-map", "figure.kind=heat-map; figure.log=y"];
    let ranges = || (-6.0..3.0f64, -3.0..2.5f64);
    let cases = (ranges(), ranges(), select(styles.to_vec()), 150.0..900.0f32, 120.0..500.0f32);
    check(400, cases, |(x_range, y_range, style, width, height)| {
        let [xs, ys] = [x_range, y_range].map(|(low, span)| [1.0, 1.0 + 10f64.powf(span)].map(|x| x * 10f64.powf(low)));
        let keys = format!("sweep.weight_decay={xs:?}; sweep.momentum=[0.5, 0.9]; figure.y=test_loss; {style}");
        let scene = scene(&made_up(&keys, |_, point| ys[point / 2]), [width, height]);
        let [under, left, right] = tick_labels(&scene);
        let has_two = |labels: &[&str]| labels.iter().any(|label| *label != labels[0]);
        assert!(has_two(&under) && has_two(&left), "{under:?} {left:?}");
        assert!(has_two(&right) || !style.contains("heat-map"), "{right:?}");
    });
}

#[test]
fn a_landscape_has_ticks_on_both_weights() {
    let run = experiment("data.source=ravine; data.train_size=80; model.kind=linear; model.bias=false; train.steps=20");
    let figure = Figure::close_up(&crate::closeup::close_up(&run, View::Landscape).unwrap(), When::End);
    let area = Rect { left: 0.0, top: 0.0, right: 220.0, bottom: 800.0 };
    let scene = Figure { panels: figure.panels[..1].into(), ..figure }.scene(area, &Theme::LIGHT, &Focus::default());
    let [under, left, _] = tick_labels(&scene);
    assert!(under.len() >= 2 && left.len() >= 2, "{under:?} {left:?}");
}

#[test]
fn named_values_keep_two_labels_in_a_narrow_panel() {
    let results = made_up("sweep.activation=['softplus', 'gelu']; figure.y=test_loss", |_, point| point as f64);
    assert_eq!(tick_labels(&scene(&results, [130.0, 200.0]))[0].len(), 2);
}

#[test]
fn widths_go_on_a_log_axis() {
    for (keys, label, places) in [
        ("sweep.hidden=[[64], [4], [16]]; figure.log=x", "Width of the hidden layer", [4.0, 16.0, 64.0]),
        ("sweep.hidden=[[4, 4], [8, 8], [64, 64]]", "Width of each hidden layer", [4.0, 8.0, 64.0]),
        ("sweep.hidden=[[4], [16, 8], [64, 8]]; figure.log=x", "Width of the widest hidden layer", [4.0, 16.0, 64.0]),
    ] {
        let results = made_up(keys, |_, point| 0.5 + 0.1 * point as f64);
        let lines = first_panel(&results);
        assert!(lines.x.is_log && lines.x.label == label, "{keys}: {:?}", lines.x);
        assert_eq!(lines.series[0].marks.iter().map(|mark| mark.x).collect::<Vec<_>>(), places);
        assert_eq!(tick_labels(&scene(&results, [400.0, 800.0]))[0][..3], places.map(|width| width.to_string()));
    }
    assert!(!first_panel(&made_up("sweep.hidden=[[4], [8]]; figure.log=none", |_, _| 0.5)).x.is_log);
}

#[test]
fn values_with_no_place_on_a_log_axis_are_evenly_spaced_in_order_and_the_caption_says_so() {
    for (keys, categories) in [
        ("sweep.hidden=[[8], [8, 8], [16]]", ["[8]", "[8, 8]", "[16]"]),
        ("sweep.weight_decay=[0.1, 0, 0.001]", ["0", "0.001", "0.1"]),
    ] {
        let results = made_up(&format!("{keys}; figure.log=x"), |_, _| 0.5);
        assert_eq!(first_panel(&results).x.categories, categories);
        assert!(Figure::of(&results).caption.contains("evenly spaced"), "{keys}");
    }
}

#[test]
fn panels_of_one_quantity_share_a_scale_or_the_caption_says_that_they_do_not() {
    let keys = "sweep.step_size=[0.1, 0.2]; sweep.momentum_steps=[0, 30]; figure.y=test_loss; figure.series=[]";
    for kind in ["lines", "heat-map"] {
        let figure =
            |losses: [f64; 4]| Figure::of(&made_up(&format!("{keys}; figure.kind={kind}"), |_, at| losses[at]));
        let ranges = |figure: &Figure| {
            [0, 1].map(|panel| match &figure.panels[panel].body {
                Body::Lines(lines) | Body::Heat(lines) => lines.shared_range,
                other => panic!("{other:?}"),
            })
        };
        let near = figure([0.5, 0.6, 0.55, 0.7]);
        let [Some(first), Some(second)] = ranges(&near) else { panic!("{near:?}") };
        assert!(first == second && first.0 <= 0.5 && first.1 >= 0.7 && !near.caption.contains("scale"));
        let far = figure([0.5, 0.51, 0.9, 0.91]);
        assert!(ranges(&far) == [None, None] && far.caption.contains("Each panel has a scale of its own."));
    }
}

#[test]
fn the_end_of_the_axis_is_called_sgdm_only_where_there_is_momentum() {
    let names_sgdm = |keys: &str| {
        texts(&made_up(&format!("sweep.momentum_steps=[0, 15, 30]; {keys}"), |_, _| 0.5)).contains(&"SGDM".into())
    };
    assert!(names_sgdm(""));
    assert!(!names_sgdm("train.momentum=0"));
    let inside = first_panel(&made_up("train.steps=1000; sweep.momentum_steps=[4, 500, 995]", |_, _| 0.5));
    assert_eq!(inside.x.landmarks, []);
    assert!(!names_sgdm("sweep.method=['sgdem', 'matched-sgd']; figure.where={method = 'matched-sgd'}"));
}

#[test]
fn equal_values_are_equally_high_in_panels_that_share_a_scale() {
    let keys = "sweep.step_size=[0.1, 0.2]; sweep.momentum_steps=[0, 15, 30]; figure.y=test_loss; figure.series=[]";
    // Only the second panel needs room for a note.
    let scene = scene(&made_up(keys, |_, point| [0.5, 0.6, 0.55, 0.5, 0.6, 9.0][point]), [800.0, 400.0]);
    let height = |panel: usize| scene.spots.iter().find(|spot| (spot.panel, spot.mark) == (panel, 1)).unwrap().at[1];
    assert!(scene_texts(&scene).any(|text| text.text == "↑9.0"));
    assert_eq!(height(0), height(1));
}
