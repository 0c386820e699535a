//! Runs that another device finished, as when a GPU has failed, so that a sweep trains only the rest.

use std::collections::HashMap;

use crate::backend::DeviceKind;
use crate::error::Error;
use crate::results::{Kept, Results};
use crate::sweep::Known;

pub(super) struct Rescue {
    /// By the key of the grid point, and the seed.
    pub runs: HashMap<(u128, u32), Kept>,
    pub devices: Vec<String>,
    pub note: String,
}

/// The finished runs, as [`Rescue::runs`] has them.
pub(super) fn finished(results: &Results) -> impl Iterator<Item = ((u128, u32), Kept)> {
    (0..results.outline.runs()).filter_map(|run| Some((identity(results, run), results.kept(run)?)))
}

fn identity(results: &Results, run: usize) -> (u128, u32) {
    let (point, seed) = results.outline.locate(run);
    (point.key, seed)
}

impl Rescue {
    /// `None` unless the error ended a sweep on a GPU.
    pub fn new(results: &Results, error: &Error) -> Option<Self> {
        let is_under_way = results.device.kind != DeviceKind::Cpu && results.seconds.is_none();
        let (kept, all, earlier) = (results.finished, results.outline.runs(), &results.outline.facts.devices);
        let note = format!("Carrying on on the CPU, because {error}. The GPU had finished {kept} of the {all} runs.");
        let devices = if earlier.is_empty() { vec![results.device.to_string()] } else { earlier.clone() };
        (is_under_way && matches!(error, Error::Failure(_))).then(|| Self {
            runs: finished(results).collect(),
            devices,
            note,
        })
    }

    pub fn known(&self) -> Known {
        let mut known = Known::default();
        self.runs.keys().for_each(|(key, seed)| known.add(Known::ANY_DEVICE, *key, [*seed]));
        known
    }

    /// Gives a sweep the runs that it will not train. They stay out of the cache, whose runs are of one device.
    pub fn fill(&self, results: &mut Results) {
        for run in 0..results.outline.runs() {
            self.runs.get(&identity(results, run)).into_iter().for_each(|kept| results.reuse(run, kept.clone()));
        }
        results.began_on(&self.devices);
        results.outline.facts.notes.insert(0, self.note.clone());
    }
}
