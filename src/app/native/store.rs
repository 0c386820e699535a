//! The folder in which the desktop app keeps long sweeps. A thread writes them, so that no frame waits.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::app::keeper::Keepsake;

const ENDING: &str = "jsonl";

pub fn usual_keep_dir() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "sgdem")?.data_local_dir().join("kept"))
}

pub(super) struct Store {
    folder: PathBuf,
    /// The last to start. Each waits for the one before.
    writer: RefCell<Option<JoinHandle<()>>>,
    trouble: Arc<Mutex<Option<String>>>,
}

fn path_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).with_extension(ENDING)
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, writer: RefCell::default(), trouble: Arc::default() }
    }

    pub fn first_lines(&self) -> Vec<String> {
        let read = |path: PathBuf| {
            let file = File::open(&path).ok().filter(|_| path.extension().is_some_and(|ending| ending == ENDING))?;
            Some((file.metadata().ok()?.modified().ok()?, BufReader::new(file).lines().next()?.ok()?))
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut lines: Vec<_> = entries.filter_map(|entry| read(entry.path())).collect();
        lines.sort();
        lines.into_iter().rev().map(|(_, line)| line).collect()
    }

    pub fn read(&self, name: &str) -> Option<String> {
        self.wait();
        fs::read_to_string(path_of(&self.folder, name)).ok()
    }

    pub fn write(&self, keepsake: Keepsake, dropped: Vec<String>) {
        let (folder, trouble, before) = (self.folder.clone(), self.trouble.clone(), self.writer.take());
        self.writer.replace(Some(std::thread::spawn(move || {
            before.into_iter().for_each(|before| drop(before.join()));
            let part = folder.join(format!("{}.part", keepsake.label.name));
            let write = || {
                fs::create_dir_all(&folder)?;
                let mut file = File::options().create(true).write(true).truncate(false).open(&part)?;
                // Another window may be saving the same sweep.
                if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                    return Ok(());
                }
                file.set_len(0)?;
                file.write_all(keepsake.to_text()?.as_bytes()).and_then(|()| file.sync_data())?;
                fs::rename(&part, path_of(&folder, &keepsake.label.name))
            };
            let written: io::Result<()> = write();
            // A file that stays only takes room.
            match written {
                Ok(()) => dropped.iter().for_each(|name| drop(fs::remove_file(path_of(&folder, name)))),
                Err(_) => drop(fs::remove_file(&part)),
            }
            let cause = written.err().map(|error| format!("{}: {error}", folder.display()));
            *trouble.lock().unwrap_or_else(PoisonError::into_inner) = cause;
        })));
    }

    pub fn trouble(&self) -> Option<String> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn wait(&self) {
        self.writer.take().into_iter().for_each(|writer| drop(writer.join()));
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.wait();
    }
}
