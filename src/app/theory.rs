//! The views of the theory: Stability, Bounds and Counterexample, as figures and words.

use super::lab::Lab;
use crate::closeup::Pair;
use crate::error::Result;
use crate::experiment::{Along, Key, Log, Metric, PanelKind, PanelSpec, Schedule, Size, View};
use crate::figure::{Explorer, Figure, Panel, Showing, When};
use crate::results::{Case, Finding, Results, Topic};
use crate::sweep::Outline;
use crate::theory::{Dials, Simulation};

/// Example 1 gets this many steps in all, over as many pairs as that allows, and a share of them in each frame.
const SIMULATED_STEPS: u32 = 20_000_000;
const MOST_PAIRS: u32 = 10_000;
const MOST_SIMULATED_RUN: u32 = 500_000;
const FRAMES: u32 = 40;

#[derive(Default)]
pub struct Theory {
    pub dials: Dials,
    /// `None` while the first is computed.
    pub pair: Option<Result<Pair>>,
    /// Of the Bounds view, as it was last drawn.
    pub explorer: Option<Explorer>,
    example: Option<Result<(Schedule, Simulation), String>>,
    /// The bounds over the measurements, which a slider need not make anew.
    overlays: Option<(OverlaySources, Figure)>,
}

/// The lab's version and beat, the selected point, and the x axis.
type OverlaySources = (u64, u64, usize, Option<Along>);

/// What a view is drawn from.
#[derive(Clone, Copy)]
pub(super) struct Looking<'a> {
    pub lab: &'a Lab,
    pub point: usize,
    pub when: When,
    pub pinned: Option<&'a Results>,
}

fn wanted_pairs(simulation: &Simulation) -> u32 {
    (SIMULATED_STEPS / simulation.steps().max(1)).min(MOST_PAIRS)
}

impl Theory {
    pub fn simulation(&self) -> Option<&Simulation> {
        Some(&self.example.as_ref()?.as_ref().ok()?.1)
    }

    pub fn is_simulating(&self) -> bool {
        self.simulation().is_some_and(|simulation| simulation.pairs < wanted_pairs(simulation))
    }

    /// Returns whether it has added any pairs.
    pub(super) fn simulate(&mut self) -> bool {
        let Some(Ok((_, simulation))) = &mut self.example else { return false };
        let count = wanted_pairs(simulation).div_ceil(FRAMES).min(wanted_pairs(simulation) - simulation.pairs);
        (0..count).for_each(|_| simulation.add_pair());
        count > 0
    }

    /// Starts Example 1 anew if it is on show and the controls have changed it. Returns whether anything has changed.
    pub(super) fn follow_schedule(&mut self, lab: &Lab, point: Option<usize>) -> bool {
        let Some(point) = point else { return self.example.take().is_some() };
        let run = lab.experiment.only_run(point).expect("it is one of its runs");
        let facts =
            lab.preview.as_ref().map(|preview| &preview.facts).or(lab.results.as_ref().map(|own| &own.outline.facts));
        let n = match run.settings().train_size {
            Some(Size::Count(n @ 1..)) => n,
            _ => facts.and_then(|facts| facts.train_size(point)).unwrap_or(1000),
        };
        let schedule = Schedule::new(run.settings(), n).map_err(|error| error.to_string()).and_then(|schedule| {
            let fits = (1..=MOST_SIMULATED_RUN).contains(&schedule.steps);
            fits.then_some(schedule).ok_or(format!("it is simulated for 1 to {MOST_SIMULATED_RUN} steps"))
        });
        let is_same = self.example.as_ref().is_some_and(|last| match last {
            Ok((last, own)) => schedule.as_ref() == Ok(last) && (own.n, own.is_projected) == (n, self.dials.projects),
            Err(last) => schedule.as_ref() == Err(last),
        });
        if !is_same {
            let start =
                |own: Schedule| (own.clone(), Simulation::new(&|t| own.wide_at(t), own.steps, n, self.dials.projects));
            self.example = Some(schedule.map(start));
            self.simulate();
        }
        !is_same
    }

    /// What measurements are drawn against: the reader's choice if the sweep has it.
    pub fn against(&self, outline: &Outline, takes_time: bool) -> Along {
        let varied = || outline.varied().map(|column| Along::Key(outline.columns[column].key()));
        let time = Some(Along::Step).filter(|_| takes_time && outline.experiment.settings().curve_points > 0);
        let schedule = Along::Key(outline.columns[Outline::MOMENTUM_STEPS].key());
        let chosen = varied().chain(time).find(|along| Some(*along) == self.dials.against);
        let is_of_time = !outline.experiment.settings().has_twins();
        let usual = time.filter(|_| is_of_time).or(varied().find(|along| *along == schedule)).or(varied().next());
        chosen.or(usual).or(time).unwrap_or(schedule)
    }

    pub(super) fn figure(&mut self, view: View, looking: Looking) -> (Figure, Option<Finding>) {
        let (results, found) =
            (looking.lab.results.as_ref(), looking.lab.verdict.as_ref().and_then(|own| own.bounds.clone()));
        match (view, results) {
            (View::Stability, Some(results)) => self.stability(results, looking, found),
            (View::Counterexample, _) => self.counterexample(looking),
            _ => self.bounds(looking, found),
        }
    }

    fn stability(&self, results: &Results, looking: Looking, found: Option<Finding>) -> (Figure, Option<Finding>) {
        let pair = match &self.pair {
            Some(Ok(pair)) => Panel::pair(pair, looking.when),
            Some(Err(error)) => Panel::notice(Panel::PAIR_TITLE, &format!("This panel could not be made: {error}.")),
            None => Panel::notice(Panel::PAIR_TITLE, "Training one pair again, step by step…"),
        };
        let (outline, settings) = (&results.outline, results.outline.experiment.settings());
        if !settings.has_twins() {
            let headline = "A twin trains on the same batches, but one of its examples is replaced.".into();
            let detail =
                "This is one pair. Under Twins, choose replace or flip to give every run one, and measure stability."
                    .into();
            return (Figure { panels: vec![pair], caption: String::new() }, Some(Finding { headline, detail }));
        }
        let x = self.against(outline, false);
        let own_line = Key::named(if x.word() == "momentum" { "momentum_steps" } else { "momentum" }).map(Along::Key);
        let spec = |y, x_axis, free: &[Option<Along>]| through(outline, looking.point, y, x_axis, free);
        let unfolding = (settings.curve_points > 0).then(|| spec(Metric::TwinDistance, Along::Step, &[Some(x)]));
        let at_end = [Metric::Stability, Metric::Gap].map(|y| spec(y, x, &[Some(x), own_line]));
        let mut figure = looking.draw(&unfolding.into_iter().chain(at_end).collect::<Vec<_>>());
        figure.panels.insert(0, pair);
        (figure, found)
    }

    fn bounds(&mut self, looking: Looking, found: Option<Finding>) -> (Figure, Option<Finding>) {
        let (lab, results) = (looking.lab, looking.lab.results.as_ref());
        let case = results.map(|results| Case::new(results, looking.point));
        let (panel, mut own) = self.explorer.insert(Explorer::new(&self.dials, case.as_ref())).panel();
        let key = (lab.version, lab.beat, looking.point, self.dials.against);
        let kept = self.overlays.take().filter(|(last, _)| *last == key).map(|(_, figure)| figure);
        let mut figure = kept.unwrap_or_else(|| {
            looking.draw(&results.map_or(Vec::new(), |results| self.overlay_specs(&results.outline, looking.point)))
        });
        self.overlays = Some((key, figure.clone()));
        match case.filter(|_| figure.panels.is_empty()) {
            Some(Err(reason)) => own.detail += &format!(" For the runs here: {reason}"),
            Some(Ok(_)) => own.detail += " With twins or gradient norms, the bounds are drawn over the measurements.",
            None => {}
        }
        figure.caption = format!("{} {}", figure.caption, own.detail).trim_start().into();
        figure.panels.push(panel);
        (figure, found.or(Some(own)))
    }

    fn overlay_specs(&self, outline: &Outline, point: usize) -> Vec<PanelSpec> {
        let x = self.against(outline, true);
        let spec = |topic: Topic| {
            let spec = through(outline, point, topic.metric(), x, &[Some(x)]);
            PanelSpec { kind: PanelKind::Bounds, log: spec.log.map(|log| Log { y: true, ..log }), ..spec }
        };
        Topic::measured_in(&outline.settings(point)).into_iter().map(spec).collect()
    }

    fn counterexample(&self, looking: Looking) -> (Figure, Option<Finding>) {
        let (panel, finding) = match &self.example {
            Some(Ok((schedule, simulation))) => Panel::counterexample(simulation, schedule.momentum_stop()),
            other => {
                let reason = other.iter().find_map(|other| other.as_ref().err()).cloned().unwrap_or_default();
                let panels = vec![Panel::notice("Example 1", &format!("Nothing to draw: {reason}."))];
                return (Figure { panels, caption: String::new() }, None);
            }
        };
        let real = looking.lab.results.iter().map(|results| &results.outline).filter(|outline| {
            outline.experiment.settings().has_twins() && outline.experiment.settings().curve_points > 0
        });
        let beside = |outline| PanelSpec {
            title: Some("This experiment's model".into()),
            ..through(outline, looking.point, Metric::TwinDistance, Along::Step, &[])
        };
        let mut figure = looking.draw(&real.map(beside).collect::<Vec<_>>());
        figure.panels.iter_mut().for_each(|real| real.subtitle = "mean ‖w − w′‖, with the same schedule".into());
        figure.panels.insert(0, panel);
        figure.caption = format!("The simulation's band is a 95% interval. {}", figure.caption).trim_end().into();
        (figure, Some(finding))
    }
}

impl Looking<'_> {
    fn draw(self, panels: &[PanelSpec]) -> Figure {
        let (results, Self { when, pinned, .. }) = (self.lab.results.as_ref().filter(|_| !panels.is_empty()), self);
        results.map_or_else(Figure::default, |results| Figure::new(results, Showing { panels, when, pinned }))
    }
}

/// A panel of the grid points that agree with `point` in all keys but the `free` ones.
fn through(outline: &Outline, point: usize, y: Metric, x: Along, free: &[Option<Along>]) -> PanelSpec {
    let axes = outline.experiment.sweep().iter().zip(&outline.swept);
    let fixed = axes.filter(|(axis, _)| axis.values.len() > 1 && !free.contains(&Some(Along::Key(axis.key))));
    let only = fixed.map(|(axis, column)| (axis.key, axis.values[outline.points[point].choices[*column]].clone()));
    // Bounds say something only where t_d is small, so such a grid often spans decades.
    let stops = || outline.points.iter().map(|point| u64::from(point.momentum_steps));
    let spans_decades = stops().min().is_some_and(|least| least > 0 && stops().max() >= Some(20 * least));
    let log = (x.word() == "momentum_steps" && spans_decades).then_some(Log { x: true, y: false });
    PanelSpec { x: Some(x), only: only.collect(), log, ..PanelSpec::of(y) }
}
