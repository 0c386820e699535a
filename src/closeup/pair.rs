//! One run and its twin, step by step.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use crate::backend::Device;
use crate::data::Library;
use crate::error::Result;
use crate::experiment::Experiment;
use crate::sweep::{Breathe, Event, Options, Outcome, Plan};

/// Longer runs are measured at this many even steps, and at most so many draws are kept.
const MOST_POINTS: usize = 2500;
/// A GPU is read back for each point, so it gets fewer, and only runs of more multiplications than this.
const GPU_POINTS: usize = 100;
const GPU_WORK: f64 = 2e10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub seed: u32,
    pub steps: u32,
    pub momentum: f64,
    /// The step after which there is no momentum, if that is during the run.
    pub stop: Option<u32>,
    /// From step 0.
    pub distances: Vec<(u32, f64)>,
    /// Steps whose batch holds the changed example: all, or an even share of them that begins with the first.
    pub draws: Vec<u32>,
    pub times_drawn: usize,
    pub diverged_at: Option<u32>,
}

impl Pair {
    /// `run` is an experiment of one run. It gets a twin if it has none.
    pub async fn new(
        run: &Experiment,
        library: Option<&Library>,
        device: &Device,
        breathe: Option<Breathe<'_>>,
        mut goes_on: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Option<Self>> {
        let mut run = run.clone();
        if !run.settings().has_twins() {
            run.set("stability.change", "replace")?;
        }
        run.set("record.curve_examples", 1)?;
        run.set("record.gradient_norm", false)?;
        run.set("record.curve_points", 0)?;
        let (work, each) = Plan::new(&run, library).map(|plan| (plan.outline.facts.work, plan.multiplications()))?;
        let is_large = work > GPU_WORK;
        // Each point also scores the probes, which must not take much longer than the training.
        let affordable = (work.max(2e9) / (each as f64 * run.settings().probes as f64)) as usize;
        run.set("record.curve_points", affordable.clamp(20, if is_large { GPU_POINTS } else { MOST_POINTS }) as i64)?;

        let (plan, mut distances, mut outcome) = (Plan::new(&run, library)?, vec![(0, 0.0)], None);
        let sink = |event| {
            match event {
                Event::Curve { step, measures, .. } => {
                    distances.extend(measures.twin_distance.map(|distance| (step, distance)))
                }
                Event::Finished { outcome: found, .. } => outcome = Some(found),
                _ => {}
            }
            goes_on()
        };
        let (cpu, options) = (Device::one_thread(), Options { breathe, skips_surveys: true, ..Options::default() });
        plan.run_with(if is_large { device } else { &cpu }, options, sink).await?;
        let Some(outcome) = outcome else { return Ok(None) };

        let ((setup, context, _, schedule), point) = (plan.first_run(), &plan.outline.points[0]);
        let draws = || context.split.draws_of_changed(schedule.steps, setup.batch_size as u32);
        let times_drawn = draws().count();
        Ok(Some(Self {
            seed: plan.outline.first_seed,
            steps: schedule.steps,
            momentum: point.momentum,
            stop: schedule.momentum_stop(),
            distances,
            draws: draws().step_by(times_drawn.div_ceil(MOST_POINTS).max(1)).collect(),
            times_drawn,
            diverged_at: if let Outcome::Diverged { step } = outcome { Some(step) } else { None },
        }))
    }
}
