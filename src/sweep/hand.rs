//! Deals a sweep out among workers that share no memory. Each makes the same plan, and keeps its own hand.

use serde::{Deserialize, Serialize};

use super::{Outline, Plan};

/// Multiplications that are worth starting a worker for.
const LEAST_WORK: f64 = 4e8;
/// Each worker holds its own copy of the data and of the plan.
const MOST_BYTES: usize = 400_000_000;
const BYTES_PER_POINT: usize = 2000;
/// What ResNet-20 makes of each value of a batch of grey images, which is the most.
const TRUNK_BYTES_PER_FEATURE: usize = 2400;

/// One worker's part.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hand {
    pub index: usize,
    /// The workers that there could be. See [`Self::count`].
    pub most: usize,
}

impl Hand {
    /// How many workers get a part of this sweep.
    pub fn count(self, outline: &Outline) -> usize {
        let facts = &outline.facts;
        // A worker has the pool, the test set, and the files that they were read from.
        let values = facts.train_pool.saturating_mul(facts.features).saturating_add(facts.parameters);
        let bytes = values.saturating_mul(8).saturating_add(BYTES_PER_POINT * outline.points.len());
        let of_trunk = |point: usize| {
            let settings = outline.settings(point);
            facts.features.saturating_mul(settings.share_size() * usize::from(settings.kind.is_resnet()))
        };
        let of_trunks = of_trunk(0).max(of_trunk(outline.points.len() - 1));
        let bytes = bytes.saturating_add(of_trunks.saturating_mul(TRUNK_BYTES_PER_FEATURE));
        self.most.min(outline.runs()).min((facts.work / LEAST_WORK) as usize).min(MOST_BYTES / bytes).max(1)
    }
}

impl Plan {
    /// The plan of one hand. Trees are cut only at their roots, and early seeds are spread over all workers,
    /// so that a first figure is whole as soon as can be.
    pub(super) fn dealt(&self, hand: Hand, announced: &Outline) -> Self {
        let mut pieces = Vec::new();
        for family in &self.families {
            let tree = &family.tree;
            let cost =
                self.setups[family.setup].model.multiplications() as f64 * (family.settings.batch_size + 2) as f64;
            let mut tops = vec![&tree.segments[0]];
            while let Some(top) = tops.pop() {
                // All runs of a step size share their first step, which is cheap to repeat.
                if top.end <= 1 && tree.ending(top).is_empty() {
                    tops.extend(tree.children(top));
                    continue;
                }
                let cost = cost * (top.steps_from(0) + 1) as f64;
                pieces.extend(family.seeds.iter().map(|seed| (*seed, cost, tree.points(top))));
            }
        }
        pieces.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));

        let (mut loads, mut is_own) = (vec![0f64; hand.count(announced)], vec![false; self.outline.runs()]);
        // The others are started only once the first is training.
        loads[1..].fill(LEAST_WORK);
        for (seed, cost, points) in pieces {
            let lightest = (0..loads.len()).min_by(|a, b| loads[*a].total_cmp(&loads[*b])).expect("there is a worker");
            loads[lightest] += cost;
            points.iter().for_each(|point| is_own[seed * self.outline.points.len() + point] = lightest == hand.index);
        }
        self.without(|run| !is_own[run])
    }
}
