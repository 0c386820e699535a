//! Where a sweep's work starts: at the roots of its trees, or at checkpoints somewhere along them.

use std::collections::HashMap;
use std::sync::Arc;

use super::queue::{Branch, Job};
use super::tree::Segment;
use super::{Event, Plan, Surveyed, Underway};

/// Runs of one subtree may have been left at different steps. Each is trained by the branch that has its origin:
/// 0 for the root, or the number of a checkpoint from 1.
#[derive(Default)]
pub(super) struct Origins(HashMap<usize, usize>);

impl Origins {
    pub fn new(underway: Option<&Underway>) -> Self {
        let checkpoints = underway.into_iter().flat_map(|underway| &underway.checkpoints).zip(1..);
        Self(checkpoints.flat_map(|(own, origin)| own.runs.iter().map(move |(run, _)| (*run, origin))).collect())
    }

    pub fn of(&self, run: usize) -> usize {
        self.0.get(&run).copied().unwrap_or(0)
    }

    /// Those of these grid points' runs that a branch trains.
    pub fn runs<'a>(
        &self,
        plan: &Plan,
        branch: &Branch,
        points: impl Iterator<Item = &'a usize>,
    ) -> impl Iterator<Item = usize> {
        let (first, origin) = (branch.seed_index * plan.schedules.len(), branch.origin);
        points.map(move |point| first + point).filter(move |run| self.of(*run) == origin)
    }

    /// All that it trains.
    pub fn all_runs(&self, plan: &Plan, branch: &Branch) -> impl Iterator<Item = usize> {
        let tree = &plan.families[branch.family].tree;
        self.runs(plan, branch, tree.points(&tree.segments[branch.segment]).iter())
    }

    pub fn has_runs(&self, plan: &Plan, branch: &Branch) -> bool {
        self.all_runs(plan, branch).next().is_some()
    }

    /// The first jobs of a plan, in the order in which to take them.
    pub fn jobs(&self, plan: &Plan, underway: Option<&Underway>) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (number, family) in plan.families.iter().enumerate() {
            for &seed_index in &family.seeds {
                let root = Branch { family: number, seed_index, segment: 0, origin: 0, surveyed: Surveyed::default() };
                jobs.extend(self.has_runs(plan, &root).then_some(Job { branch: root, resume: None }));
                let Some(underway) = underway else { continue };

                let points = family.tree.points(&family.tree.segments[0]).iter();
                let mut origins: Vec<usize> =
                    points.map(|point| self.of(seed_index * plan.schedules.len() + point)).collect();
                origins.sort_unstable();
                origins.dedup();
                let mut context = None;
                for origin in origins.into_iter().filter(|origin| *origin > 0) {
                    let checkpoint = &underway.checkpoints[origin - 1];
                    let context = context.get_or_insert_with(|| Arc::new(plan.sow(family, seed_index).0));
                    let mut pending = vec![Branch { origin, surveyed: checkpoint.surveyed, ..root }];
                    while let Some(branch) = pending.pop() {
                        let Segment { end, children, .. } = &family.tree.segments[branch.segment];
                        if *end > checkpoint.state.step {
                            jobs.push(Job { branch, resume: Some((context.clone(), checkpoint.state.clone())) });
                        } else {
                            let children = children.clone().map(|segment| Branch { segment, ..branch });
                            pending.extend(children.filter(|child| self.has_runs(plan, child)));
                        }
                    }
                }
            }
        }
        // What has begun comes first. Then by seed within a setup, so that a figure fills in evenly.
        jobs.sort_by_key(|job| {
            (plan.families[job.branch.family].setup, std::cmp::Reverse(job.step()), job.branch.seed_index)
        });
        jobs
    }

    /// The learning curves that the runs of these jobs had when they were left.
    pub fn curves(&self, plan: &Plan, jobs: &[Job], underway: &Underway) -> Vec<Event> {
        let all = underway.checkpoints.iter().flat_map(|checkpoint| &checkpoint.runs);
        let curves: HashMap<usize, _> = all.map(|(run, curve)| (*run, curve)).collect();
        let resumed = jobs.iter().filter(|job| job.resume.is_some()).flat_map(|job| self.all_runs(plan, &job.branch));
        let events = |run: usize| {
            curves[&run].iter().map(move |&(step, measures)| Event::Curve { runs: vec![run], step, measures })
        };
        resumed.flat_map(events).collect()
    }
}
