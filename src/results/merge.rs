//! Joins the shards of a sweep. It needs neither the data nor a device.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::folder::{is_free, weights_name};
use super::recorder::other_version;
use super::shard::{self, StoredShard};
use super::{Folder, Results, journal};
use crate::backend::DeviceInfo;
use crate::error::{Result, bad_input, require, some_of};
use crate::sweep::Shard;

/// All the shards of one sweep.
pub struct Shards {
    pub results: Results,
    /// Each run that has weights, with their file and its CRC-32.
    weights: Vec<(usize, PathBuf, u32)>,
}

/// What all shards must have in common.
struct Identity {
    data_hash: String,
    experiment_hash: String,
    shard: Shard,
}

impl Identity {
    fn require_like(&self, own: &Path, (other, first): &(Self, &Path)) -> Result<()> {
        let (own, first) = (own.display(), first.display());
        require!(
            self.data_hash == other.data_hash,
            "{own} and {first} were trained on different data, or only one streamed it (see `data.stream`)"
        );
        require!(
            self.experiment_hash == other.experiment_hash,
            "{own} and {first} are shards of different experiments; compare their experiment.toml"
        );
        let (shard, other) = (self.shard, other.shard);
        require!(
            shard.count == other.count,
            "{own} is {shard}, but {first} is {other}: they divide the sweep differently"
        );
        Ok(())
    }
}

impl Shards {
    pub fn read(folders: &[PathBuf]) -> Result<Self> {
        let (mut first, mut found, mut unfinished) = (None, BTreeMap::new(), Vec::new());
        let mut merged = Merged::default();
        // A job's script may have made a folder, and its shard never have begun.
        let is_empty = |folder: &Path| {
            folder.is_dir() && is_free(folder).is_ok_and(|free| free) && Folder::unfinished(folder).is_none()
        };
        for folder in folders.iter().filter(|folder| !is_empty(folder)) {
            let (identity, stored) = identify(folder).map_err(|error| error.at(folder.display()))?;
            first.iter().try_for_each(|first| identity.require_like(folder, first))?;
            let shard = identity.shard;
            first.get_or_insert((identity, folder.as_path()));
            let Some(stored) = stored else {
                unfinished.push((shard.number, folder));
                continue;
            };
            if let Some(other) = found.insert(shard.number, folder) {
                return Err(bad_input!("{} and {} are both {shard}; give only one", other.display(), folder.display()));
            }
            merged.add(folder, stored);
        }

        let count = first.ok_or_else(|| bad_input!("there are no shards to merge"))?.0.shard.count;
        let missing: Vec<usize> = (1..=count).filter(|number| !found.contains_key(number)).collect();
        unfinished.retain(|(number, _)| !found.contains_key(number));
        let begun = match some_of(unfinished.iter().map(|(_, folder)| folder.display())) {
            none if none.is_empty() => none,
            folders => format!(" Unfinished: {folders}. The command that began a shard carries it on."),
        };
        let (noun, verb) = if missing.len() == 1 { ("shard", "is") } else { ("shards", "are") };
        require!(missing.is_empty(), "{noun} {} of {count} {verb} missing.{begun}", ranges(&missing));
        merged.finish()
    }

    pub fn have_all_weights(&self) -> bool {
        self.weights.len() >= self.results.finished - self.results.all_diverged()
    }

    pub fn copy_weights(&self, to: &Folder) -> Result<()> {
        self.weights.iter().try_for_each(|(run, path, crc)| {
            let file = std::fs::read(path).map_err(|error| bad_input!("cannot read {}: {error}", path.display()))?;
            require!(journal::crc(&file) == *crc, "{} has changed since it was written", path.display());
            to.write_weights(*run, &file)
        })
    }
}

/// With its runs, unless it is unfinished.
fn identify(folder: &Path) -> Result<(Identity, Option<StoredShard>)> {
    let not_a_shard = || {
        bad_input!(
            "this is not the folder of a `sgdem run --shard I/N`, which has a file `shard`; give each shard's own, as with shards/*"
        )
    };
    require!(folder.exists(), "there is no such folder");
    require!(folder.is_dir(), "this is a file, and only folders are merged; if it is a zip of a shard, unpack it");
    if let Some(journal::Heading { data_hash, experiment_hash, shard, .. }) = Folder::unfinished(folder) {
        return Ok((Identity { data_hash, experiment_hash, shard: shard.ok_or_else(not_a_shard)? }, None));
    }
    if !folder.join(shard::NAME).is_file() {
        return Err(not_a_shard());
    }
    let stored = StoredShard::read(folder)?;
    let facts = &stored.results.outline.facts;
    let (data_hash, experiment_hash) = (facts.data_hash.clone(), facts.experiment_hash.clone());
    Ok((Identity { data_hash, experiment_hash, shard: stored.shard }, Some(stored)))
}

/// The shards so far. Each has lists as long as the whole sweep, so they are not all held at once.
#[derive(Default)]
struct Merged {
    results: Option<Results>,
    weights: Vec<(usize, PathBuf, u32)>,
    devices: Vec<String>,
    versions: Vec<String>,
}

impl Merged {
    fn add(&mut self, folder: &Path, StoredShard { version, results: part, weights, .. }: StoredShard) {
        let whole = self.results.get_or_insert_with(|| {
            let mut outline = part.outline.clone();
            (outline.facts.shard, outline.runs_left_out) = (None, 0);
            Results::new(outline, part.device.clone())
        });
        for (run, kept) in (0..part.outcomes.len()).filter_map(|run| Some((run, part.kept(run)?))) {
            if whole.outcomes.get(run) == Some(&None) {
                whole.reuse(run, kept);
            }
        }
        whole.seconds = Some(whole.seconds.unwrap_or_default() + part.seconds.unwrap_or_default());
        whole.steps_computed += part.steps_computed;
        let (facts, notes) = (&part.outline.facts, &mut whole.outline.facts.notes);
        notes.extend(facts.notes.iter().filter(|note| !notes.contains(note)).cloned().collect::<Vec<_>>());
        self.weights.extend(weights.into_iter().map(|(run, crc)| (run, folder.join(weights_name(run)), crc)));
        for device in facts.devices.iter().cloned().chain([part.device.to_string()]).filter(|_| part.finished > 0) {
            if !self.devices.iter().any(|known| DeviceInfo::make(known) == DeviceInfo::make(&device)) {
                self.devices.push(device);
            }
        }
        self.versions.push(version);
    }

    fn finish(self) -> Result<Shards> {
        let Self { results, weights, devices, versions } = self;
        let mut results = results.expect("no shard is missing");
        let lacking = results.outline.runs() - results.finished;
        require!(lacking == 0, "{lacking} runs are in no shard, since different versions of sgdem divided the sweep");
        let without = (results.finished - results.all_diverged()).saturating_sub(weights.len());
        let partly = (!weights.is_empty() && without > 0)
            .then(|| format!("{without} runs have no weights, since their shards had no `--save-weights`."));
        results.outline.facts.devices = if devices.len() > 1 { devices } else { Vec::new() };
        let notes = [results.change_of_device(), other_version(&versions), partly];
        results.outline.facts.notes.extend(notes.into_iter().flatten());
        Ok(Shards { results, weights })
    }
}

/// As `sbatch --array` takes them: `2,5-7`.
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}
