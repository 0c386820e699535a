//! Values beyond a scale, and counts of diverged runs.

use proptest::collection::vec;
use proptest::sample::select;
use sgdem::figure::{Color, Scene, Shape};

use super::{scene, scene_texts};
use crate::properties::check;
use crate::verdict::made_up;

/// The colours of a heat map's cells, in the order of its marks.
fn cell_colors(scene: &Scene) -> Vec<Color> {
    let cells = scene.shapes.iter().find_map(|shape| if let Shape::Cells(cells) = shape { Some(cells) } else { None });
    cells.unwrap().iter().map(|(_, color)| *color).collect()
}

#[test]
fn a_heat_map_marks_cells_beyond_its_scale() {
    let keys =
        "sweep.momentum=[0.5, 0.99]; sweep.momentum_steps=[0, 10, 20, 30]; figure.y=test_loss; figure.kind=heat-map";
    let results = made_up(keys, |_, point| [0.5, 0.45, 0.5, 1.0, 0.5, 0.6, 1.3, 1.95][point]);
    let large = scene(&results, [600.0, 400.0]);
    let texts: Vec<&str> = scene_texts(&large).map(|text| &*text.text).collect();
    assert!(["1.00", "↑1.30", "↑1.95", "higher"].iter().all(|text| texts.contains(text)), "{texts:?}");
    // The colour tells them apart where no text fits.
    let colors = cell_colors(&scene(&results, [120.0, 100.0]));
    assert!(colors[6] == colors[7] && !colors[..6].contains(&colors[6]), "{colors:?}");

    let negative = made_up(&format!("{keys}; figure.log=y"), |_, point| if point == 0 { -0.1 } else { point as f64 });
    let scene = scene(&negative, [600.0, 400.0]);
    assert!(["↓−0.100", "lower"].iter().all(|wanted| scene_texts(&scene).any(|text| text.text == *wanted)));
    assert_ne!(cell_colors(&scene)[0], cell_colors(&scene)[1]);
}

#[test]
fn notes_never_cover_a_panel_or_each_other_and_none_is_dropped() {
    let keys = "sweep.momentum=[0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99]; figure.y=test_loss; \
                sweep.momentum_steps=[0, 1, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30]";
    let losses = vec(select(vec![0.5, 0.6, 3.0, 47.0, 2e9, -0.2, f64::NAN]), 96);
    let cases = (losses, 0..96usize, select(vec!["none", "y"]), 250.0..1000.0f32, 200.0..600.0f32);
    check(150, cases, |(losses, calm, log, width, height)| {
        // The first line is calm, and so are some more marks.
        let loss = |point: usize| if point < calm.max(12) { 0.5 + 0.001 * point as f64 } else { losses[point] };
        let results = made_up(&format!("{keys}; figure.log={log}"), |_, point| loss(point));
        let scene = scene(&results, [width, height]);
        let plot = scene.plots[0];
        let notes: Vec<_> = scene_texts(&scene).filter(|text| text.text.starts_with(['↑', '↓', '×'])).collect();
        for (index, note) in notes.iter().enumerate() {
            let [x, y] = note.at;
            assert!(y + note.size / 2.0 <= plot.top || y - note.size / 2.0 >= plot.bottom, "{note:?} covers {plot:?}");
            for other in notes[..index].iter().filter(|other| other.at[1] == y) {
                let letters = (note.text.chars().count() + other.text.chars().count()) as f32;
                assert!((other.at[0] - x).abs() >= 0.25 * note.size * letters, "{note:?} covers {other:?}");
            }
        }
        let count = |text: &str| text.split_once('×').map_or(0, |(_, count)| count.parse().unwrap());
        assert_eq!(notes.iter().map(|note| count(&note.text)).sum::<usize>(), results.all_diverged());
        assert_eq!(scene.spots.len(), 96, "every mark is drawn or noted");
    });
}

#[test]
fn crowded_notes_give_the_range_of_their_values() {
    let keys = "sweep.momentum=[0, 0.3, 0.5, 0.7, 0.8, 0.9]; sweep.momentum_steps=[0, 15, 30]; figure.y=test_loss";
    let results = made_up(keys, |_, point| if point > 2 && point % 3 == 2 { point as f64 } else { 0.5 });
    assert!(scene_texts(&scene(&results, [600.0, 400.0])).any(|text| text.text == "↑5.0 to 17"));
}
