//! A fixed part of a sweep, which a job trains with no word from the others.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::error::{Error, Result, bad_input};
use crate::limits::SHARDS;

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('/').and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)));
        match parts {
            Some((number, count)) if (1..=count).contains(&number) && count <= SHARDS => Ok(Self { number, count }),
            _ => Err(bad_input!("a shard is written I/N, as in 2/8, with I from 1 to N, and N at most {SHARDS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "shard {} of {}", self.number, self.count)
    }
}

impl Plan {
    /// Runs keep their numbers, and the outline still tells of all.
    pub fn shard(&self, shard: Shard) -> Self {
        let own = self.deal(shard.count, &[], None).swap_remove(shard.number - 1);
        let is_left_out = self.all_but(&own);
        let mut plan = self.without(|run| is_left_out[run]);
        plan.outline.runs_left_out = self.outline.runs() - own.len();
        (plan.outline.facts.shard, plan.outline.facts.work) = (Some(shard), self.outline.facts.work);
        plan
    }

    /// For each run, whether it is missing from `runs`.
    pub(crate) fn all_but(&self, runs: &[usize]) -> Vec<bool> {
        let mut marks = vec![true; self.outline.runs()];
        runs.iter().for_each(|run| marks[*run] = false);
        marks
    }
}
