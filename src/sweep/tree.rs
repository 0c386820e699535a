//! Runs that differ only in their schedule are one run for as long as their rates agree. This finds where they part.

use std::ops::Range;

use crate::experiment::Schedule;

/// Steps that some grid points take together.
#[derive(Debug)]
pub(super) struct Segment {
    /// It makes the updates after `start`, up to and including `end`.
    pub start: u32,
    pub end: u32,
    /// Its part of [`Tree::order`]. The first `ending` of these points have no more steps.
    members: Range<usize>,
    ending: usize,
    pub children: Range<usize>,
    /// The different run lengths among its points.
    pub lengths: Vec<u32>,
    /// Whether its first update reads the velocity.
    pub needs_velocity: bool,
    /// The most states that it and the segments after it need at once.
    pub leaves: usize,
    /// The steps of the segments after it.
    pub steps_after: u64,
}

/// The root is segment 0. All seeds share one tree.
#[derive(Debug)]
pub(super) struct Tree {
    pub segments: Vec<Segment>,
    order: Vec<usize>,
}

impl Tree {
    /// `points` are indices into `schedules`.
    pub fn new(points: Vec<usize>, schedules: &[Schedule]) -> Self {
        let mut segments: Vec<Segment> = Vec::new();
        let (mut pending, mut order) = (vec![(0, 0..points.len())], points);
        while let Some((start, members)) = pending.get(segments.len()).cloned() {
            let points = &mut order[members.clone()];
            let end = parting(points, schedules, start);
            let way_on = |point: &usize| (schedules[*point].steps > end).then(|| schedules[*point].at(end + 1));
            points.sort_by(|a, b| way_on(a).partial_cmp(&way_on(b)).expect("rates are numbers"));
            let ending = points.partition_point(|point| way_on(point).is_none());

            let (first_child, mut next) = (pending.len(), members.start + ending);
            for child in points[ending..].chunk_by(|a, b| way_on(a) == way_on(b)) {
                pending.push((end, next..next + child.len()));
                next += child.len();
            }
            let mut lengths: Vec<u32> = points.iter().map(|point| schedules[*point].steps).collect();
            lengths.sort_unstable();
            lengths.dedup();
            lengths.shrink_to_fit();
            let needs_velocity = schedules[points[0]].at(start + 1).momentum != 0.0;
            let children = first_child..pending.len();
            let (leaves, steps_after) = (1, 0);
            segments.push(Segment {
                start,
                end,
                members,
                ending,
                children,
                lengths,
                needs_velocity,
                leaves,
                steps_after,
            });
        }
        for index in (0..segments.len()).rev() {
            let children = &segments[segments[index].children.clone()];
            let leaves = children.iter().map(|child| child.leaves).sum::<usize>().max(1);
            let steps_after = children.iter().map(|child| child.steps_from(child.start)).sum();
            (segments[index].leaves, segments[index].steps_after) = (leaves, steps_after);
        }
        Self { segments, order }
    }

    /// The grid points that take this segment's steps.
    pub fn points(&self, segment: &Segment) -> &[usize] {
        &self.order[segment.members.clone()]
    }

    /// The grid points whose last step is this segment's last.
    pub fn ending(&self, segment: &Segment) -> &[usize] {
        &self.points(segment)[..segment.ending]
    }

    pub fn children(&self, segment: &Segment) -> &[Segment] {
        &self.segments[segment.children.clone()]
    }
}

impl Segment {
    /// The steps left in it and after it, from `step` on.
    pub fn steps_from(&self, step: u32) -> u64 {
        u64::from(self.end - step) + self.steps_after
    }
}

/// The last step, from `step` on, up to which all of `points` run and agree.
fn parting(points: &[usize], schedules: &[Schedule], mut step: u32) -> u32 {
    let all = || points.iter().map(|point| &schedules[*point]);
    let shortest = all().map(|schedule| schedule.steps).min().expect("a segment has points");
    if points.len() == 1 {
        return shortest;
    }
    while step < shortest {
        let rates = schedules[points[0]].at(step + 1);
        if all().any(|schedule| schedule.at(step + 1) != rates) {
            break;
        }
        step = all().map(|schedule| schedule.steady_until(step + 1)).fold(shortest, u32::min);
    }
    step
}
