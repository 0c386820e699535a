//! What is being looked at: the view, the selected runs, the moment of the replay, and the figures made from those.

use toml::Value;

use super::drawn::{Drawn, Sources};
use super::lab::Lab;
use super::theory::{Looking, Theory};
use super::worker::{Report, Request, Runner, Task, Where};
use crate::closeup::CloseUp;
use crate::error::Result;
use crate::experiment::{Along, Experiment, Key, Metric, PanelKind, PanelSpec, View, as_number};
use crate::figure::{Figure, Showing, When};
use crate::results::{Finding, Results};
use crate::theory::Dials;

/// Values of swept keys. They outlast the grid that they were picked in.
type Choices = Vec<(&'static Key, Value)>;

pub struct Viewer {
    pub view: View,
    pub when: When,
    pub is_replaying: bool,
    /// Counted from the first. Without one, curves are means, and all else is of the first seed.
    pub seed: Option<usize>,
    pub main: Drawn,
    pub tree: Drawn,
    /// `None` while the first is computed.
    pub close_up: Option<Result<CloseUp>>,
    pub theory: Theory,
    /// What the main figure says of the theory, if it is about that.
    pub finding: Option<Finding>,
    pinned: Option<Results>,
    picked: Choices,
    /// The last verdict's choice, for what has not been picked.
    suggested: Choices,
    close_up_of: Option<(Experiment, View, Where, Option<f64>)>,
    /// Counts the changes of `pinned`, `close_up` and `theory`.
    version: u64,
    runner: Box<dyn Runner>,
}

impl Viewer {
    pub(super) fn new(runner: Box<dyn Runner>) -> Self {
        let (when, is_replaying, seed, main, tree, close_up, theory, finding) = Default::default();
        let (view, (pinned, picked, suggested, close_up_of, version)) = (View::Sweep, Default::default());
        Self {
            view,
            when,
            is_replaying,
            seed,
            main,
            tree,
            close_up,
            theory,
            finding,
            pinned,
            picked,
            suggested,
            close_up_of,
            version,
            runner,
        }
    }

    /// For another experiment. The pin stays, so that experiments can be compared.
    pub(super) fn reset(&mut self, view: View) {
        (self.view, self.when, self.is_replaying, self.seed) = (view, When::End, false, None);
        (self.main, self.tree, self.picked, self.suggested, self.close_up, self.close_up_of) = Default::default();
        (self.theory, self.finding) = Default::default();
    }

    pub fn set_dials(&mut self, dials: Dials) {
        (self.theory.dials, self.version) = (dials, self.version + 1);
    }

    pub fn pinned(&self) -> Option<&Results> {
        self.pinned.as_ref()
    }

    pub fn pin(&mut self, results: Option<Results>) {
        (self.pinned, self.version) = (results, self.version + 1);
    }

    /// The selected grid point of an experiment.
    pub fn point(&self, experiment: &Experiment) -> usize {
        experiment.sweep().iter().fold(0, |point: usize, axis| {
            let is_same = |a: &Value, b: &Value| a == b || as_number(a).is_some_and(|a| Some(a) == as_number(b));
            let wanted = self.picked.iter().chain(&self.suggested).filter(|(key, _)| *key == axis.key);
            let found =
                wanted.into_iter().find_map(|(_, value)| axis.values.iter().position(|own| is_same(own, value)));
            let usual = if axis.key.name.starts_with("momentum") { axis.values.len() / 2 } else { 0 };
            point.saturating_mul(axis.values.len()).saturating_add(found.unwrap_or(usual))
        })
    }

    /// The seed of the pair on show: the chosen one, or else the first whose twins end apart.
    pub fn pair_seed(&self, results: &Results) -> usize {
        let mut runs = results.outline.runs_of(self.point(&results.outline.experiment));
        let first_apart = || runs.position(|run| results.value(run, Metric::TwinDistance) > Some(0.0));
        self.seed_in(results).or_else(first_apart).unwrap_or(0)
    }

    /// The selected run.
    pub fn run(&self, results: &Results) -> usize {
        self.point(&results.outline.experiment) + results.outline.points.len() * self.seed_in(results).unwrap_or(0)
    }

    pub fn seed_in(&self, results: &Results) -> Option<usize> {
        self.seed.filter(|seed| *seed < results.outline.seeds)
    }

    pub fn select(&mut self, results: &Results, point: usize) {
        self.picked = choices(results, point);
    }

    pub fn select_value(&mut self, key: &'static Key, value: Value) {
        self.picked.retain(|(other, _)| *other != key);
        self.picked.push((key, value));
    }

    /// The views that these results have.
    pub fn views(results: &Results) -> impl Iterator<Item = View> {
        View::ALL.iter().copied().filter(|view| match view {
            View::Sweep | View::Table | View::Stability | View::Bounds | View::Counterexample => true,
            View::HeatMap => results.outline.points.len() > 1,
            View::Boundaries | View::Landscape => CloseUp::is_possible(*view, &results.outline.facts),
        })
    }

    /// The view in force: the chosen one, if the results have it.
    pub fn view_of(&self, results: &Results) -> View {
        Self::views(results).find(|view| *view == self.view).unwrap_or(View::Sweep)
    }

    /// As [`Self::view_of`]. Before there are results, only a view that does without them.
    pub fn view_in(&self, lab: &Lab) -> Option<View> {
        lab.results.as_ref().map(|results| self.view_of(results)).or((!self.view.needs_results()).then_some(self.view))
    }

    /// Whether the figures are those of other settings. A formula by itself never is.
    pub fn is_outdated(&self, lab: &Lab) -> bool {
        let shows_runs = self.main.figure.panels.len() > 1 || self.view.needs_results();
        lab.is_outdated() && shows_runs
    }

    /// Puts up one figure that is waiting, so that no frame has all the work. Call it once in each, before all else.
    pub fn advance(&mut self) {
        let _ = self.main.advance() || self.tree.advance();
        self.version += u64::from(self.theory.simulate());
    }

    pub fn is_behind(&self) -> bool {
        self.main.is_behind() || self.tree.is_behind() || self.theory.is_simulating()
    }

    /// Puts up all that is waiting, where there are few frames or none.
    pub fn catch_up(&mut self, lab: &Lab) {
        self.refresh(lab);
        while self.is_behind() {
            self.advance();
        }
        self.refresh(lab);
    }

    /// Brings the figures up to date with the lab.
    pub fn refresh(&mut self, lab: &Lab) {
        let chosen = lab.verdict.iter().flat_map(|verdict| &verdict.findings).find_map(|finding| finding.point);
        if let Some((results, best)) = lab.results.as_ref().zip(chosen) {
            self.suggested = choices(results, best);
        }
        let view = self.view_in(lab);
        let simulated = (view == Some(View::Counterexample)).then(|| self.point(&lab.experiment));
        self.version += u64::from(self.theory.follow_schedule(lab, simulated));
        let Some(view) = view else { return };

        let point = self.point(lab.results.as_ref().map_or(&lab.experiment, |results| &results.outline.experiment));
        let is_close_up = matches!(view, View::Boundaries | View::Landscape);
        let has_curves =
            lab.results.as_ref().is_some_and(|results| results.outline.experiment.settings().curve_points > 0);
        if !is_close_up && (view == View::Table || !view.needs_results() || !has_curves) {
            (self.when, self.is_replaying) = (When::End, false);
        }
        if let Some(results) = lab.results.as_ref().filter(|_| is_close_up || view == View::Stability) {
            self.follow_close_up(results, view, &lab.place, lab.wary_budget());
        }
        // With the verdict hidden, a ring that nobody chose would be taken for it.
        let is_misleading = lab.hides_verdict && self.picked.is_empty();
        let has_choice = lab.results.as_ref().is_some_and(|results| results.outline.points.len() > 1);
        self.main.focus.point = Some(point).filter(|_| has_choice && !is_misleading);

        let Self { main, theory, finding, close_up, .. } = self;
        let (when, pinned) = (self.when, self.pinned.as_ref());
        let selected = view.is_of_theory().then_some((point, None));
        let sources = Sources { version: lab.version + self.version, view, when, selected };
        main.refresh(sources, lab.beat, || {
            let figure;
            (figure, *finding) = match (&lab.results, close_up) {
                (_, Some(Ok(close_up))) if is_close_up => (Figure::close_up(close_up, when), None),
                _ if is_close_up => (Figure::default(), None),
                (Some(results), _) if !view.is_of_theory() => {
                    let panels = &panels(results, view);
                    let is_of_theory =
                        panels.iter().any(|panel| panel.kind == PanelKind::Bounds || panel.y == Metric::Stability);
                    let found =
                        lab.verdict.as_ref().filter(|_| is_of_theory).and_then(|verdict| verdict.bounds.clone());
                    (Figure::new(results, Showing { panels, when, pinned }), found)
                }
                _ => theory.figure(view, Looking { lab, point, when, pinned }),
            };
            figure
        });
        let Some(results) = lab.results.as_ref().filter(|_| !view.is_of_theory()) else {
            self.tree = Drawn::default();
            return;
        };
        // A close-up is of one seed, so its curves are too.
        let seed = self.seed_in(results).or(is_close_up.then_some(0));
        let sources = Sources { selected: Some((point, seed)), ..sources };
        self.tree.refresh(sources, lab.beat, || Figure::tree(results, point, seed, when));
    }

    fn follow_close_up(&mut self, results: &Results, view: View, place: &Where, budget: Option<f64>) {
        let seed = if view == View::Stability { self.pair_seed(results) } else { self.seed_in(results).unwrap_or(0) };
        let run = self.point(&results.outline.experiment) + seed * results.outline.points.len();
        let mut run = results.outline.experiment.only_run(run).expect("it is one of its runs");
        run.title.clear();
        let wanted = (run, view, place.clone(), budget);
        if self.close_up_of.as_ref() != Some(&wanted) {
            self.runner.start(Request {
                experiment: wanted.0.clone(),
                task: Task::CloseUp { view, budget },
                place: place.clone(),
            });
            // The last picture stays until the next is there, if it is of the same kind.
            if self.close_up_of.replace(wanted).is_none_or(|(_, last, ..)| last != view) {
                (self.close_up, self.theory.pair, self.version) = (None, None, self.version + 1);
            }
        }
        for message in self.runner.take_messages() {
            match message {
                Ok(Report::CloseUp(close_up)) => self.close_up = Some(Ok(*close_up)),
                Ok(Report::Pair(pair)) => self.theory.pair = Some(Ok(*pair)),
                Ok(_) => continue,
                Err(error) if view == View::Stability => self.theory.pair = Some(Err(error)),
                Err(error) => self.close_up = Some(Err(error)),
            }
            self.version += 1;
        }
    }
}

fn choices(results: &Results, point: usize) -> Choices {
    let (outline, choices) = (&results.outline, &results.outline.points[point].choices);
    let axes = outline.experiment.sweep().iter().zip(&outline.swept);
    axes.map(|(axis, column)| (axis.key, axis.values[choices[*column]].clone())).collect()
}

/// The experiment's panels, or for the heat map, their metrics over the whole grid.
fn panels(results: &Results, view: View) -> Vec<PanelSpec> {
    let mut panels = results.outline.experiment.panels();
    for panel in panels.iter_mut().filter(|_| view == View::HeatMap) {
        panel.kind = PanelKind::HeatMap;
        // With a single swept key, time makes the second dimension.
        let has_curves = results.outline.experiment.settings().curve_points > 0;
        if results.outline.varied().count() == 1
            && has_curves
            && panel.x != Some(Along::Epoch)
            && panel.y != Metric::Stability
        {
            panel.x = Some(Along::Step);
        }
    }
    panels
}
