//! Runs that need no training, because whoever asks for a sweep has them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Point;
use crate::backend::DeviceInfo;

/// The seeds that there are of each grid point, by device. Another device would give other bits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known(BTreeMap<String, BTreeMap<u128, BTreeSet<u32>>>);

impl Known {
    /// The id under which runs count for every device.
    pub const ANY_DEVICE: &str = "";
    /// `key` is [`Point::key`].
    pub fn add(&mut self, device_id: &str, key: u128, seeds: impl IntoIterator<Item = u32>) {
        self.0.entry(device_id.into()).or_default().entry(key).or_default().extend(seeds);
    }

    pub fn has(&self, device: &DeviceInfo, point: &Point, seed: u32) -> bool {
        let has = |id: &str| {
            self.0.get(id).and_then(|points| points.get(&point.key)).is_some_and(|seeds| seeds.contains(&seed))
        };
        has(&device.id) || has(Self::ANY_DEVICE)
    }
}
