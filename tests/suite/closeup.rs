//! Decision boundaries and paths over the loss.

use std::ops::ControlFlow;

use sgdem::closeup::{CloseUp, LOGIT_UNITS, Picture};
use sgdem::data::Set;
use sgdem::experiment::{Experiment, View};
use sgdem::figure::{Figure, Focus, Rect, Theme, When};
use sgdem::sweep::Outcome;

use crate::reference::Reference;
use crate::support::*;

pub fn close_up(run: &Experiment, view: View) -> sgdem::Result<CloseUp> {
    pollster::block_on(CloseUp::new(run, view, None, &cpu(1), None, || ControlFlow::Continue(()))).map(Option::unwrap)
}

#[test]
fn the_three_runs_are_those_of_the_sweep_and_their_boundaries_class_as_they_do() {
    for activation in ["relu", "softplus", "tanh", "gelu"] {
        let keys = "data.source=moons; data.train_size=300; data.test_size=50; train.steps=300; train.step_size=0.05";
        let sweep = experiment(&format!(
            "{keys}; model.activation={activation}; sweep.seeds=2; sweep.momentum_steps=[0, 100, 300]"
        ));
        let (results, found) =
            (sgdem::run(&sweep, &cpu(1)).unwrap(), close_up(&sweep.only_run(4).unwrap(), View::Boundaries).unwrap());
        let Picture::Boundaries { examples } = &found.picture else { panic!() };
        for (run, traced) in (3..).zip(&found.runs) {
            assert_eq!(Some(traced.outcome), results.outcomes[run]);
            let (Outcome::Ok(measures), logits) = (traced.outcome, &traced.frames.last().unwrap().logits) else {
                panic!()
            };
            let last = logits.len().isqrt() - 1;
            let loss = |(at, label): &([f32; 2], u32)| {
                let [x, y] = [0, 1].map(|k| {
                    ((at[k] - found.bounds[k][0]) / (found.bounds[k][1] - found.bounds[k][0]) * last as f32).round()
                });
                let logit = f64::from(f32::from(logits[y as usize * (last + 1) + x as usize]) / LOGIT_UNITS);
                (if *label == 1 { -logit } else { logit }).exp().ln_1p() / 300.0
            };
            // Each example is judged at the nearest point of the grid.
            assert_close(&[examples.iter().map(loss).sum::<f64>()], &[measures.train.loss], 0.03, activation);
        }
    }
}

#[test]
fn the_landscape_is_the_objective_and_the_path_ends_at_the_weights() {
    let keys = "data.source=ravine; data.train_size=80; data.test_size=50; model.kind=linear; model.bias=false; train.steps=50";
    let run = experiment(&format!("{keys}; train.step_size=0.5; train.weight_decay=0.01; train.momentum_steps=20"));
    let (found, reference) = (close_up(&run, View::Landscape).unwrap(), Reference::new(&run));
    assert_eq!(found.runs[1].frames.len(), 51);
    assert_eq!(found.runs[1].frames[50].weights[..], train(&run, &cpu(1)).1[0][0].1);
    let (Picture::Landscape { losses }, corner) =
        (&found.picture, [found.bounds[0][1], found.bounds[1][0]].map(f64::from))
    else {
        panic!()
    };
    let expected =
        reference.loss(&corner, reference.set(Set::Train)).0 + 0.005 * (corner[0].powi(2) + corner[1].powi(2));
    assert_close(&[losses[losses.len().isqrt() - 1]], &[expected], 1e-4, "the lower right corner");
    assert!(
        close_up(&changed(&run, "model.bias=true"), View::Landscape)
            .unwrap_err()
            .to_string()
            .contains("two parameters")
    );

    for keys in
        ["train.step_size=1e30", "train.step_size=0", "train.steps=0", "train.step_size=1e9", "data.train_size=1"]
    {
        for view in [View::Landscape, View::Boundaries] {
            let figure = Figure::close_up(&close_up(&changed(&run, keys), view).unwrap(), When::End);
            let scene = figure.scene(
                Rect { left: 0.0, top: 0.0, right: 900.0, bottom: 300.0 },
                &Theme::LIGHT,
                &Focus::default(),
            );
            assert!(scene.shapes.iter().all(crate::figure::is_drawable), "{keys}");
        }
    }
}
