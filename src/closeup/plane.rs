//! A close look at one seed of a model in the plane: SGD, SGDEM and SGDM trained again, with their weights watched.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use crate::backend::{Context, Device, Setup};
use crate::data::Library;
use crate::error::{Result, require};
use crate::experiment::{Experiment, View};
use crate::model::Plain;
use crate::sweep::{Breathe, Event, Facts, Options, Outcome, Plan};

/// The side of the grid on which pictures are computed.
const GRID: usize = 65;
/// Logits are kept as whole numbers of this many to 1, which keeps a close-up small to send.
pub const LOGIT_UNITS: f32 = 32.0;
const MOST_EXAMPLES: usize = 600;
const MOST_PATH_POINTS: u32 = 600;
/// Multiplications for the pictures of one run, past which it gets fewer frames.
const PICTURE_WORK: usize = 300_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloseUp {
    pub picture: Picture,
    /// A square: the least and the greatest x, then y.
    pub bounds: [[f32; 2]; 2],
    pub runs: Vec<Traced>,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Picture {
    /// The plane is that of the two features. Examples come with the labels that were trained on.
    Boundaries { examples: Vec<([f32; 2], u32)> },
    /// The plane is that of the two parameters, with the training objective on a grid.
    Landscape { losses: Vec<f32> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    pub name: String,
    /// 0 for SGD.
    pub momentum: f64,
    pub steps: u32,
    pub outcome: Outcome,
    /// From step 0.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub step: u32,
    pub test_loss: Option<f64>,
    /// For boundaries, on the grid.
    pub logits: Vec<i16>,
    /// For a landscape.
    pub weights: [f32; 2],
}

impl CloseUp {
    /// Whether a sweep's data and model have this view.
    pub fn is_possible(view: View, facts: &Facts) -> bool {
        let size = if view == View::Landscape { facts.parameters } else { facts.features };
        facts.classes.len() == 2 && size == 2
    }

    /// `run` is an experiment of one run, with the μ and the schedule of the middle picture.
    pub async fn new(
        run: &Experiment,
        view: View,
        library: Option<&Library>,
        device: &Device,
        breathe: Option<Breathe<'_>>,
        mut goes_on: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Option<Self>> {
        let own = Plan::new(run, library)?;
        let needs = if view == View::Landscape { "a model with two parameters" } else { "data with two features" };
        require!(!run.settings().kind.is_resnet(), "this view needs a linear model or an mlp");
        require!(Self::is_possible(view, &own.outline.facts), "this view needs two classes, and {needs}");
        let (point, (setup, context, start, _)) = (&own.outline.points[0], own.first_run());
        let is_between = !point.is_early || (2..point.steps).contains(&point.momentum_steps);
        let stop = if is_between { point.momentum_steps } else { (0.3 * f64::from(point.steps)).round() as u32 };
        let frames = match view {
            View::Landscape => MOST_PATH_POINTS as usize,
            _ => (PICTURE_WORK / (GRID * GRID * setup.model.parameters())).clamp(1, 20),
        };

        let mut traces = Vec::new();
        let middle = if point.is_control { "Step drop" } else { "SGDEM" };
        for (name, momentum_steps) in [("SGD", 0), (middle, stop), ("SGDM", point.steps)] {
            let mut experiment = run.clone();
            experiment.set("train.momentum_steps", momentum_steps)?;
            experiment.set("record.curve_points", frames as i64)?;
            if name != middle {
                experiment.set("train.momentum_shape", "early")?;
                experiment.set("train.method", "sgdem")?;
            }
            let (mut trace, mut loss, mut outcome) = (vec![(0, None, start.weights.clone())], None, None);
            let sink = |event| {
                match event {
                    Event::Curve { measures, .. } => loss = Some(measures.test.loss),
                    Event::Trace { step, weights } => trace.push((step, loss, weights)),
                    Event::Finished { outcome: found, .. } => outcome = Some(found),
                    _ => {}
                }
                goes_on()
            };
            let options = Options { trace_weights: true, breathe, ..Options::default() };
            Plan::new(&experiment, library)?.run_with(device, options, sink).await?;
            let Some(outcome) = outcome else { return Ok(None) };
            let momentum = if name == "SGD" { 0.0 } else { point.momentum };
            traces
                .push((Traced { name: name.into(), momentum, steps: point.steps, outcome, frames: Vec::new() }, trace));
        }

        let examples = examples(setup, &context);
        let bounds = match view {
            View::Landscape => {
                // A run that flies off must not shrink the others to dots.
                let extent =
                    |trace: &Vec<(u32, _, Vec<f32>)>| trace.iter().map(|f| f.2[0].hypot(f.2[1])).fold(0.0, f32::max);
                let least = traces.iter().map(|(_, trace)| extent(trace)).fold(f32::MAX, f32::min);
                let weights = traces.iter().flat_map(|(_, trace)| trace).map(|frame| [frame.2[0], frame.2[1]]);
                square_around(weights.filter(|[x, y]| x.hypot(*y) <= 8.0 * least.max(1.0)), 0.15)
            }
            _ => square_around(examples.iter().map(|example| example.0), 0.06),
        };
        let frame = |(step, test_loss, weights): (u32, Option<f64>, Vec<f32>)| {
            let (mut model, wide) =
                (Plain::new(&setup.model), weights.iter().copied().map(f64::from).collect::<Vec<_>>());
            let logits = grid(bounds)
                .filter(|_| view != View::Landscape)
                .map(|at| (model.logits(&wide, &at)[0] as f32 * LOGIT_UNITS) as i16);
            Frame { step, test_loss, logits: logits.collect(), weights: [weights[0], weights[1]] }
        };
        let runs =
            traces.into_iter().map(|(run, trace)| Traced { frames: trace.into_iter().map(frame).collect(), ..run });
        let picture = match view {
            View::Landscape => Picture::Landscape { losses: objective(setup, &context, bounds) },
            _ => Picture::Boundaries { examples },
        };
        let schedule =
            if point.is_early { format!("stops it at step {stop}") } else { "follows the chosen schedule".into() };
        let (seed, momentum) = (own.outline.first_seed, point.momentum);
        let description = format!("Seed {seed}, with μ = {momentum}. The middle run {schedule}.");
        Ok(Some(Self { picture, bounds, runs: runs.collect(), description }))
    }
}

fn examples(setup: &Setup, context: &Context) -> Vec<([f32; 2], u32)> {
    let shown = context.split.train.iter().take(MOST_EXAMPLES).filter(|_| setup.data.features == 2);
    shown.map(|entry| (setup.data.point(entry.row), entry.label)).collect()
}

/// The training objective on the grid, over at most a few thousand examples.
fn objective(setup: &Setup, context: &Context, bounds: [[f32; 2]; 2]) -> Vec<f32> {
    let (train, features) = (&context.split.train, setup.data.features);
    let train: Vec<_> = train.iter().step_by(train.len().div_ceil(2000) | 1).collect();
    let mut inputs = vec![0.0; train.len() * features];
    train.iter().zip(inputs.chunks_mut(features)).for_each(|(entry, row)| setup.data.gather(entry.row, row));
    let mut model = Plain::new(&setup.model);
    let at = |weights: [f32; 2]| {
        let examples = train.iter().zip(inputs.chunks(features));
        let loss = examples.map(|(entry, row)| model.loss(&weights.map(f64::from), row, entry.label, None)).sum::<f64>()
            as f32;
        let objective =
            loss / train.len() as f32 + 0.5 * context.weight_decay * (weights[0].powi(2) + weights[1].powi(2));
        objective.min(f32::MAX)
    };
    grid(bounds).map(at).collect()
}

fn grid([[left, right], [bottom, top]]: [[f32; 2]; 2]) -> impl Iterator<Item = [f32; 2]> {
    let along = |from: f32, to: f32| (0..GRID).map(move |place| from + (to - from) * place as f32 / (GRID - 1) as f32);
    along(bottom, top).flat_map(move |y| along(left, right).map(move |x| [x, y]))
}

fn square_around(points: impl Iterator<Item = [f32; 2]> + Clone, margin: f32) -> [[f32; 2]; 2] {
    let ends = |axis: usize| {
        points.clone().fold([f32::MAX, f32::MIN], |[low, high], at| [low.min(at[axis]), high.max(at[axis])])
    };
    let ends = [ends(0), ends(1)].map(|[low, high]| if low <= high { [low, high] } else { [0.0, 0.0] });
    let sizes = ends.map(|[low, high]| (high - low).max(1e-3 * high.abs()));
    let half = (0.5 + margin) * sizes[0].max(sizes[1]).max(1e-6);
    ends.map(|[low, high]| [(low + high) / 2.0 - half, (low + high) / 2.0 + half])
}
