//! Keeps the last data set that was slow to read, since the app plans anew for each change of a setting.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use web_time::Instant;

use super::{Account, DataSpec, Dataset, Library, Published, files, source};
use crate::error::Result;
use crate::fetch;

const SLOW: Duration = Duration::from_millis(200);
/// Some file systems keep times no finer than this, so a newer file could change again unseen.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

/// A hash of each local file's path, size and time of last change.
type Stamps = u64;

static LAST: Mutex<Option<(DataSpec, Stamps, Arc<Dataset>)>> = Mutex::new(None);

impl DataSpec {
    /// As [`Self::load_into`], unless the same files were just read.
    pub(crate) fn load_shared(&self, library: Option<&Library>, account: &mut Account) -> Result<Arc<Dataset>> {
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let (started, stamps) = (Instant::now(), self.stamps(library));
        last().take_if(|(spec, old, _)| spec != self || Some(&*old) != stamps.as_ref());
        if let Some((.., data)) = last().as_ref().filter(|(spec, ..)| spec == self) {
            account.clone_from(&data.account);
            return Ok(data.clone());
        }
        let data = Arc::new(self.load_into(library, account)?);
        if let Some(stamps) = stamps.filter(|_| started.elapsed() > SLOW) {
            *last() = Some((self.clone(), stamps, data.clone()));
        }
        Ok(data)
    }

    /// `None` if a change could go unseen. What has a web address is fetched only once anyway.
    fn stamps(&self, library: Option<&Library>) -> Option<Stamps> {
        let mut stamps = DefaultHasher::new();
        for name in self.sources().filter(|name| !fetch::is_remote(name) || Published::named(name).is_some()) {
            let path = source::locate(name, library).ok()?;
            // An IDX file brings its labels from beside it.
            if path.file_name()?.to_string_lossy().contains("images") || path.to_string_lossy().contains("idx3") {
                path.is_dir().then_some(())?;
            }
            for entry in files::walk(&path) {
                let entry = entry.ok()?;
                let metadata = entry.metadata().ok()?;
                let changed =
                    metadata.modified().ok().filter(|at| at.elapsed().is_ok_and(|age| age > COARSEST_CLOCK))?;
                (entry.path(), metadata.len(), changed).hash(&mut stamps);
            }
        }
        Some(stamps.finish())
    }
}
