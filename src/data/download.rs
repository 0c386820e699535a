//! Downloads the named data sets. A file gets its name in the cache only once it is whole and checked.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::Digest;

use super::format::Format;
use super::{Checksum, Downloaded, Library, Published};
use crate::digits::hex;
use crate::error::{Error, Result};
use crate::experiment::Experiment;
use crate::fetch;

type Watch<'a> = &'a mut dyn FnMut(Downloaded) -> ControlFlow<()>;

impl Library {
    /// With the system's usual cache, or the folder `SGDEM_CACHE`, and with the address `SGDEM_MIRROR` if that is set.
    pub fn of_this_user(data_dir: Option<PathBuf>) -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let usual = || Some(directories::ProjectDirs::from("", "", "sgdem")?.cache_dir().to_owned());
        let mirror = variable("SGDEM_MIRROR").map(|address| address.to_string_lossy().into());
        Self { data_dir, cache: variable("SGDEM_CACHE").map(PathBuf::from).or_else(usual), mirror }
    }

    /// Downloads what it [lacks](Self::lacks). If `watch` breaks, that is an error.
    pub fn complete(&self, experiment: &Experiment, watch: Watch) -> Result<()> {
        self.lacks(experiment).into_iter().try_for_each(|published| self.download(published, watch))
    }

    pub fn download(&self, published: &Published, watch: Watch) -> Result<()> {
        let Published { name, addresses, files, megabytes } = *published;
        let explain = |cause: Error| {
            Error::Failure(format!("cannot download {name}: {cause}. {}", published.how_to_copy(Some(self))))
        };
        let cache = self.cache.as_ref().ok_or_else(|| explain(Error::Failure("there is no cache".into())))?;
        let mirror = self.mirror.as_ref().map(|mirror| vec![format!("{}/{name}/", mirror.trim_end_matches('/'))]);
        let addresses = mirror.unwrap_or_else(|| addresses.iter().map(|address| (*address).into()).collect());

        let _lock = lock(cache, name, watch).map_err(explain)?;
        // A cluster's file system may have no locks, so no two processes write to one file.
        let part = cache.join(format!("{name}.{:x}.part", RandomState::new().hash_one(())));
        let is_cached = |file: &str| cache.join(name).join(file).is_file();
        for (file, checksum) in files.iter().filter(|(file, _)| !is_cached(file)) {
            let mut failures = Vec::new();
            let arrived = addresses.iter().any(|address| {
                let fetched = receive(&format!("{address}{file}"), (2 * megabytes + 1) << 20, *checksum, &part, watch);
                fetched.map_err(|error| failures.push(format!("{address}{file}: {error}"))).is_ok()
            });
            let moved = match arrived {
                true => fs::create_dir_all(cache.join(name))
                    .and_then(|()| fs::rename(&part, cache.join(name).join(file)))
                    .map_err(unwritable(cache)),
                false => Err(Error::Failure(failures.join("; "))),
            };
            let _ = fs::remove_file(&part);
            if !is_cached(file) {
                moved.map_err(explain)?;
            }
        }
        remove_parts(cache, name);
        Ok(())
    }
}

/// Those that killed processes have left. A process that is still writing one finds the file in the cache.
fn remove_parts(cache: &Path, name: &str) {
    let is_part = |file: &str| file.starts_with(&format!("{name}.")) && file.ends_with(".part");
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    entries
        .filter(|entry| is_part(&entry.file_name().to_string_lossy()))
        .for_each(|entry| _ = fs::remove_file(entry.path()));
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Failure(format!("cannot write to {}: {error}", path.display()))
}

fn tell(watch: Watch, downloaded: Downloaded) -> Result<()> {
    watch(downloaded).continue_value().ok_or_else(|| Error::Failure("it was stopped".into()))
}

/// Waits for any other process that is downloading this data set.
fn lock(cache: &Path, name: &str, watch: Watch) -> Result<File> {
    let file = fs::create_dir_all(cache).and_then(|()| File::create(cache.join(format!("{name}.lock"))));
    let file = file.map_err(unwritable(cache))?;
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        tell(watch, Downloaded { file: format!("{name}, in another process"), bytes: 0, total: None })?;
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok(file)
}

fn receive(address: &str, most: u64, checksum: Checksum, part: &Path, watch: Watch) -> Result<()> {
    let mut file = File::create(part).map_err(unwritable(part))?;
    let (mut sha256, mut md5, mut format) = (sha2::Sha256::new(), md5::Md5::new(), None);
    let name = fetch::file_name(address);
    tell(watch, Downloaded { file: name.to_string(), bytes: 0, total: None })?;
    fetch::stream(address, most, |chunk, total| {
        format = format.or_else(|| (!chunk.is_empty()).then(|| Format::of(chunk)));
        match checksum {
            Checksum::Sha256(_) => sha256.update(chunk),
            Checksum::Md5(_) => md5.update(chunk),
        }
        let bytes = file.write_all(chunk).and_then(|()| file.stream_position()).map_err(unwritable(part))?;
        tell(watch, Downloaded { file: name.to_string(), bytes, total })
    })?;
    let (found, expected) = match checksum {
        Checksum::Sha256(expected) => (hex(&sha256.finalize()), expected),
        Checksum::Md5(expected) => (hex(&md5.finalize()), expected),
    };
    match format {
        _ if found == expected => file.sync_all().map_err(unwritable(part)),
        Some(Format::Other(what)) => Err(Error::Failure(format!("what came is {what}"))),
        _ => Err(Error::Failure(format!("its checksum is {found}, and the published one is {expected}"))),
    }
}
