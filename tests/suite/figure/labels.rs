//! Labels, colours and long text.

use std::collections::BTreeSet;

use resvg::usvg;
use sgdem::figure::{Figure, Ink, Role, Series, Theme, momentum_color, to_svg};
use sgdem::results::Verdict;

use super::{labels, scene, scene_texts, texts};
use crate::support::*;
use crate::verdict::made_up;

const STOPS: &str = "sweep.momentum_steps=[0, 15, 30]";

/// The least distance in RGB between the colours of any two lines of one role, in either theme.
fn least_distance(all: &[Series]) -> f64 {
    let distance = |a: &Series, b: &Series, theme: Theme| {
        let [a, b] = [a, b].map(|series| theme.paint(series.ink).0.map(f64::from));
        a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    };
    let pairs = all.iter().enumerate().flat_map(|(index, a)| all[..index].iter().map(move |b| (a, b)));
    let distances = pairs
        .filter(|(a, b)| a.role == b.role)
        .flat_map(|(a, b)| [Theme::LIGHT, Theme::DARK].map(|theme| distance(a, b, theme)));
    distances.fold(f64::INFINITY, f64::min)
}

#[test]
fn lines_that_differ_have_labels_and_colours_that_can_be_told_apart() {
    for keys in [
        "sweep.momentum=[0.9, 0.91, 0.92]",
        "sweep.momentum=[0.99, 0.995, 0.999]",
        "sweep.momentum=[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97]",
        "sweep.momentum=[0.5, 0.9]; sweep.batch_size=[5, 10]",
        "sweep.momentum=[0.5, 0.9]; sweep.batch_size=[1, 2, 4, 8, 16, 32]",
        "sweep.momentum=[0.5, 0.9, 0.95]; sweep.batch_size=[1, 2, 4, 8]; sweep.label_noise=[0, 0.1, 0.2]",
        "sweep.momentum=[0.5, 0.9]; sweep.method=['sgdem', 'matched-sgd']",
        "sweep.train_size=[10, 20, 30, 40, 50, 60, 70, 80, 90]",
        "sweep.momentum_shape=[[[0, 1], [10, 0]], [[0, 1], [20, 0]], 'early']",
        "sweep.steps=[10, 100]; sweep.momentum_steps=[10, 20, 100]; figure.x=steps",
    ] {
        let figure = Figure::of(&made_up(&format!("{STOPS}; {keys}"), |_, _| 0.5));
        assert!(!figure.caption.contains("Only "), "{keys}");
        for all in figure.panels.iter().map(|panel| panel.series()) {
            let labels: BTreeSet<&str> = all.iter().map(|series| &*series.label).collect();
            assert!(all.len() > 1 && labels.len() == all.len(), "{keys}: {labels:?}");
            assert!(least_distance(all) > 30.0, "{keys}: {}", least_distance(all));
        }
    }
}

#[test]
fn the_usual_values_of_momentum_keep_their_colours() {
    let figure = Figure::of(&made_up(&format!("{STOPS}; sweep.momentum=[0, 0.5, 0.8, 0.9, 0.95, 0.99]"), |_, _| 0.5));
    let inks: Vec<Ink> = figure.panels[0].series().iter().map(|series| series.ink).collect();
    assert_eq!(inks, [0.0, 0.5, 0.8, 0.9, 0.95, 0.99].map(|momentum| Ink::Color(momentum_color(momentum))));
}

#[test]
fn a_legend_names_no_step_drop_where_there_is_none() {
    let control = |keys: &str| {
        let figure = Figure::of(&made_up(&format!("{keys}; sweep.method=['sgdem', 'matched-sgd']"), |_, _| 0.5));
        let controls = figure.panels[0].series().iter().filter(|series| series.role == Role::Control);
        controls.map(|series| series.label.clone()).collect::<Vec<_>>()
    };
    assert_eq!(control(STOPS), ["step drop"]);
    assert_eq!(control("sweep.batch_size=[5, 10]"), ["matched SGD"]);
    assert_eq!(control("sweep.momentum_steps=[0, 30]"), ["matched SGD"]);
    assert_eq!(control(&format!("{STOPS}; train.momentum_shape=late")), ["matched SGD"]);
    assert_eq!(control(&format!("{STOPS}; sweep.momentum=[0, 0.9]")), ["μ 0, matched SGD", "μ 0.9, step drop"]);
    assert_eq!(
        control(&format!("{STOPS}; sweep.batch_size=[5, 10]; figure.x=batch_size")),
        ["SGD, matched SGD", "until 15, step drop", "throughout, matched SGD"]
    );
    let drops = made_up(&format!("{STOPS}; sweep.step_drops=[[], [['50%', 0.1]]]"), |_, _| 0.5);
    assert_eq!(labels(&drops), ["no step drop", "step ×0.1 at 50%"]);
}

#[test]
fn a_page_names_every_line_and_one_colour_has_one_meaning_in_a_legend() {
    let sizes: Vec<usize> = (1..=40).collect();
    let many = made_up(&format!("{STOPS}; sweep.batch_size={sizes:?}; sweep.seeds=1"), |_, _| 0.5);
    let written = texts(&many);
    assert!(labels(&many).iter().all(|label| written.contains(label)), "{written:?}");

    let panels = "figure=[{x='weight_decay'}, {x='label_noise'}]";
    let mixed =
        made_up(&format!("sweep.weight_decay=[0.001, 0.002]; sweep.label_noise=[0.125, 0.25]; {panels}"), |_, _| 0.5);
    let scene = scene(&mixed, [700.0, 400.0]);
    let x_of = |label: &str| scene_texts(&scene).find(|text| text.text == label).unwrap().at[0];
    assert!(x_of("label noise 0.25") < 350.0 && x_of("γ 0.001") >= 350.0);
}

/// The text and the box of each label of an SVG, measured with the font that pictures are drawn in.
fn measured_texts(svg: &str) -> (usvg::Size, Vec<(String, usvg::Rect)>) {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_fonts_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/fonts"));
    let tree = usvg::Tree::from_str(svg, &options).unwrap();
    let measured = |node: &usvg::Node| match node {
        usvg::Node::Text(text) => Some((text.chunks()[0].text().to_owned(), text.flattened().abs_bounding_box())),
        _ => None,
    };
    (tree.size(), tree.root().children().iter().filter_map(measured).collect())
}

#[test]
fn long_text_wraps_or_is_cut_and_never_leaves_the_page_or_covers_other_text() {
    let terminal = Terminal::new();
    let rows: String = (0..40).map(|row| format!("{},{},{}\n", row % 7, row % 5, row % 2)).collect();
    let files = ["2024", "2025"].map(|year| format!("{} of the spring of {year}.csv", "MEASUREMENTS".repeat(8)));
    files.iter().for_each(|name| terminal.write(name, format!("a,b,label\n{rows}")));
    let sources = format!("sweep.source={:?}", files.map(|name| terminal.path(&name)));

    for word in ["WM%@", "GROWING DOUBTS ", "ЖЩЮ шум ", "plain words "] {
        for keys in ["", "figure.kind=heat-map", "figure.series=[]", "figure.x=source"] {
            let long = word.repeat(60);
            let keys = format!("{STOPS}; {sources}; {keys}; title={long}; figure.title={long}");
            let results = made_up(&keys, |seed, point| 0.5 + 0.01 * (seed + point) as f64);
            let (size, texts) = measured_texts(&to_svg(&results, &Verdict::new(&results)));
            for (index, (text, at)) in texts.iter().enumerate() {
                let is_inside = at.left() >= 0.0 && at.right() <= size.width() && at.bottom() <= size.height();
                assert!(is_inside, "{keys}: {text} is at {at:?}");
                let covered = texts[..index].iter().find(|(_, other)| other.intersect(at).is_some());
                assert_eq!(covered, None, "{keys}: {text}");
            }
            for year in ["2024", "2025"] {
                assert!(texts.iter().any(|(text, _)| text.contains(year)), "{keys}: {year} is cut from {texts:?}");
            }
        }
    }
}

#[test]
fn a_title_of_two_lines_is_whole() {
    let title = "Does stopping momentum early help a small network on noisy labels, and does the answer change with the \
                 number of training examples that it sees?";
    let written = texts(&made_up(&format!("{STOPS}; title={title}"), |_, _| 0.5));
    assert!(written.join(" ").contains(title) && !written.contains(&title.into()), "{written:?}");
}
