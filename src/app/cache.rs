//! The runs that the app has computed, so that a change trains only what is new.

use std::collections::{BTreeMap, HashMap};

use crate::results::{Kept, Results};
use crate::sweep::Known;

/// Outcomes and curve points, of about 180 bytes each. The last sweep stays even if it has more.
const MOST_ROWS: usize = 1_000_000;

#[derive(Default)]
struct Seeds {
    runs: BTreeMap<u32, Kept>,
    rows: usize,
    /// The number of the last sweep that had this grid point.
    used: u64,
}

#[derive(Default)]
pub(super) struct Cache {
    /// By device and by the key of the grid point.
    points: HashMap<(String, u128), Seeds>,
    sweeps: u64,
}

impl Cache {
    /// Makes room by dropping the points that were used longest ago, and lists the rest.
    pub fn known(&mut self) -> Known {
        let mut rows_by_age = BTreeMap::<u64, usize>::new();
        self.points.values().for_each(|seeds| *rows_by_age.entry(seeds.used).or_default() += seeds.rows);
        let mut rows = 0;
        let first_dropped = rows_by_age.iter().rev().find(|(used, more)| {
            rows += *more;
            rows > MOST_ROWS && **used < self.sweeps
        });
        self.points.retain(|_, seeds| first_dropped.is_none_or(|(used, _)| seeds.used > *used));

        let mut known = Known::default();
        self.points.iter().for_each(|((device, key), seeds)| known.add(device, *key, seeds.runs.keys().copied()));
        known
    }

    /// Gives a sweep that has just started the runs that it will not train.
    pub fn fill(&mut self, results: &mut Results) {
        self.sweeps += 1;
        for point in 0..results.outline.points.len() {
            let key = (results.device.id.clone(), results.outline.points[point].key);
            let Some(seeds) = self.points.get_mut(&key) else { continue };
            seeds.used = self.sweeps;
            for run in results.outline.runs_of(point) {
                if let Some(kept) = seeds.runs.get(&results.outline.locate(run).1) {
                    results.reuse(run, kept.clone());
                }
            }
        }
    }

    pub fn keep(&mut self, results: &Results, run: usize) {
        // A run may have begun on the other device.
        if results.outline.facts.devices.is_empty() {
            self.insert(results, run, results.outline.locate(run).0.key);
        }
    }

    /// Takes in stored results, which do not know the `keys` of their grid points.
    pub fn adopt(&mut self, results: &Results, keys: &[u128]) {
        // Stored twins have only their worst probe, and more seeds may find another.
        if !results.outline.experiment.settings().has_twins() {
            (0..results.outcomes.len()).zip(keys.iter().cycle()).for_each(|(run, key)| self.insert(results, run, *key));
        }
    }

    fn insert(&mut self, results: &Results, run: usize, key: u128) {
        let seed = results.outline.locate(run).1;
        results.kept(run).into_iter().for_each(|kept| self.put(&results.device.id, key, seed, kept));
    }

    pub fn has(&self, device_id: &str, key: u128) -> bool {
        self.points.contains_key(&(device_id.into(), key))
    }

    pub fn put(&mut self, device_id: &str, key: u128, seed: u32, kept: Kept) {
        let rows = 1 + kept.curve.len() + kept.detail.as_ref().map_or(0, |detail| 4 + detail.probes.len() / 45);
        let seeds = self.points.entry((device_id.into(), key)).or_default();
        seeds.used = self.sweeps;
        if seeds.runs.insert(seed, kept).is_none() {
            seeds.rows += rows;
        }
    }
}
