//! The folder of a finished shard. Tables lose the probes and some other details, so its file `shard` has the runs whole.
//!
//! That file has lines as the journal does: a heading, and then each run.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{Put, VERSION};
use super::journal::{Spent, read_line, write_line};
use super::{Kept, Results};
use crate::backend::DeviceInfo;
use crate::error::{Result, bad_input, require};
use crate::sweep::{Outline, Shard};

const FORMAT: u32 = 1;
pub(super) const NAME: &str = "shard";

#[derive(Serialize, Deserialize)]
struct Heading {
    version: String,
    outline: Outline,
    device: DeviceInfo,
    spent: Spent,
}

#[derive(Serialize, Deserialize)]
struct Run {
    number: usize,
    kept: Kept,
    /// The CRC-32 of its weights' file, if it has one.
    weights: Option<u32>,
}

pub(super) struct StoredShard {
    pub shard: Shard,
    pub version: String,
    pub results: Results,
    /// The runs that have weights, each with its file's CRC-32.
    pub weights: Vec<(usize, u32)>,
}

impl Results {
    /// `crcs` has one for each run with weights.
    pub(super) fn write_shard<E>(&self, crcs: &[Option<u32>], command: Option<String>, put: Put<E>) -> Result<(), E> {
        put("experiment.toml", &|file| file.write_all(self.outline.experiment.to_toml().as_bytes()))?;
        put("runs.csv", &|file| self.runs_table().write_csv(file))?;
        put(NAME, &|file| {
            let spent = Spent { seconds: self.seconds.unwrap_or_default(), steps: self.steps_computed };
            let (outline, device) = (self.outline.clone(), self.device.clone());
            write_line(&mut *file, &FORMAT)?;
            write_line(&mut *file, &Heading { version: VERSION.into(), outline, device, spent })?;
            let run = |number: usize| Some(Run { number, kept: self.kept(number)?, weights: crcs[number] });
            (0..self.outcomes.len()).filter_map(run).try_for_each(|run| write_line(&mut *file, &run))
        })?;
        self.write_meta(command, put)
    }
}

impl StoredShard {
    pub fn read(folder: &Path) -> Result<Self> {
        let file =
            File::open(folder.join(NAME)).map_err(|error| bad_input!("cannot read its file `{NAME}`: {error}"))?;
        let mut file = BufReader::new(file);
        let format: u32 = next(&mut file)?;
        require!(format == FORMAT, "its format is {format}, and this version of sgdem reads format {FORMAT}");
        let Heading { version, outline, device, spent } = next(&mut file)?;
        let (shard, runs) = (outline.facts.shard.ok_or_else(damaged)?, outline.own_runs());
        let (mut results, mut all) = (Results::new(outline, device), Vec::new());
        (results.seconds, results.steps_computed) = (Some(spent.seconds), spent.steps);
        for _ in 0..runs {
            let Run { number, kept, weights } = next(&mut file)?;
            results.outcomes.get(number).filter(|outcome| outcome.is_none()).ok_or_else(damaged)?;
            results.reuse(number, kept);
            all.extend(weights.map(|crc| (number, crc)));
        }
        Ok(Self { shard, version, results, weights: all })
    }
}

fn next<T: DeserializeOwned>(file: &mut impl io::BufRead) -> Result<T> {
    let line = read_line(file).map_err(|error| bad_input!("cannot read its file `{NAME}`: {error}"))?;
    line.and_then(|(value, _)| value).ok_or_else(damaged)
}

fn damaged() -> crate::Error {
    bad_input!("its file `{NAME}` is damaged or cut short; copy it again, or run the shard into a new folder")
}
