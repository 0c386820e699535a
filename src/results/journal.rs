//! The files from which an interrupted sweep goes on: a log of its finished runs, and a checkpoint of the others.
//!
//! Both are lines of JSON, each followed by its CRC-32. So a line that was cut short or damaged counts as never written.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Kept;
use crate::sweep::{Shard, Underway};

pub(super) const FORMAT: u32 = 1;
pub(super) const LOG: &str = "journal";
const CHECKPOINT: &str = "checkpoint";
const NEW_CHECKPOINT: &str = "checkpoint.new";
pub(super) const FILES: [&str; 3] = [LOG, CHECKPOINT, NEW_CHECKPOINT];

/// The log's first line.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Heading {
    pub format: u32,
    pub data_hash: String,
    pub experiment_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub command: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// A process has taken up the sweep.
    Began {
        device: String,
        version: String,
        saves_weights: bool,
    },
    /// Runs that were the same to their end, with the CRC-32 of their weights' file.
    Finished {
        runs: Vec<usize>,
        kept: Box<Kept>,
        weights: Option<u32>,
        spent: Spent,
    },
    Checkpointed(Spent),
}

/// By all processes so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Spent {
    pub seconds: f64,
    pub steps: u64,
}

pub(super) fn crc(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

pub(super) fn write_line(file: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut checked = BufWriter::with_capacity(1 << 16, flate2::CrcWriter::new(file));
    serde_json::to_writer(&mut checked, value)?;
    let checked = checked.into_inner()?;
    let sum = checked.crc().sum();
    writeln!(checked.into_inner(), " {sum:08x}")
}

/// The next line with its length, unless it was cut short. Inside is `None` if it is damaged.
pub(super) fn read_line<T: DeserializeOwned>(file: &mut impl BufRead) -> io::Result<Option<(Option<T>, u64)>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    let sound =
        line.split_last_chunk::<10>().filter(|(json, end)| **end == *format!(" {:08x}\n", crc(json)).as_bytes());
    Ok(line
        .ends_with(b"\n")
        .then(|| (sound.and_then(|(json, _)| serde_json::from_slice(json).ok()), line.len() as u64)))
}

/// The heading of the log in a folder, and whether any work may be saved with it. A damaged heading has the format 0.
pub(super) fn peek(folder: &Path) -> Option<(Heading, bool)> {
    let mut log = BufReader::new(File::open(folder.join(LOG)).ok()?);
    let heading = read_line::<Heading>(&mut log).ok()??.0.unwrap_or_default();
    let mut entries = std::iter::from_fn(|| read_line(&mut log).ok()?);
    let has_work = entries.any(|(entry, _)| !matches!(entry, Some(Entry::Began { .. })));
    Some((heading, has_work))
}

pub(super) struct Log(BufWriter<File>);

impl Log {
    /// Begins a log, or gives `read` the entries of the one that there is and cuts off a last line that is not whole.
    pub fn open(folder: &Path, heading: &Heading, mut read: impl FnMut(Entry)) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(LOG))?;
        let mut reader = BufReader::new(&file);
        let mut sound = read_line::<Heading>(&mut reader)?.map_or(0, |(_, length)| length);
        while let Some((entry, length)) = read_line(&mut reader)?.filter(|_| sound > 0) {
            sound += length;
            entry.into_iter().for_each(&mut read);
        }
        file.set_len(sound)?;
        let mut log = Self(BufWriter::new(File::options().append(true).open(folder.join(LOG))?));
        if sound == 0 {
            log.add(heading)?;
        }
        Ok(log)
    }

    /// Once this returns, the line outlives the process.
    pub fn add(&mut self, line: &impl Serialize) -> io::Result<()> {
        write_line(&mut self.0, line).and_then(|()| self.0.flush())
    }

    /// Once this returns, all lines outlive the machine's power.
    pub fn sync(&self) -> io::Result<()> {
        self.0.get_ref().sync_data()
    }
}

/// The old checkpoint stays until the new one is whole.
pub(super) fn write_checkpoint(folder: &Path, underway: &Underway) -> io::Result<()> {
    let new = folder.join(NEW_CHECKPOINT);
    let write = || {
        let file = File::create(&new)?;
        write_line(&file, underway).and_then(|()| file.sync_data())
    };
    // On a full disk, the half that was written is in the way.
    write().inspect_err(|_| drop(fs::remove_file(&new)))?;
    fs::rename(new, folder.join(CHECKPOINT))
}

pub(super) fn read_checkpoint(folder: &Path) -> io::Result<Option<Underway>> {
    match File::open(folder.join(CHECKPOINT)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => Ok(read_line(&mut BufReader::new(file?))?.and_then(|(underway, _)| underway)),
    }
}
