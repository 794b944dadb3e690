//! The files in a home other than the database: locks, and the list of quarantined traces.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use crate::custody::unless_missing;
use crate::{Result, Store};

pub const FILE_NAME: &str = "memory.sqlite";
pub const OPENING_LOCK: &str = "open";
pub const IN_USE_LOCK: &str = "in-use";
const LOCKS_FOLDER: &str = "locks";
const QUARANTINE_LIST: (&str, &str) = ("errors", "quarantine_traces.jsonl");

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).read(true);
    options
}

/// A lock between processes, and between engines in one. The system releases it when its holder dies.
pub struct Lock {
    file: File,
    path: PathBuf,
    pid: u32,
}

impl Lock {
    pub fn new(home: &Path, name: &str) -> Result<Self> {
        let folder = home.join(LOCKS_FOLDER);
        let path = folder.join(name);
        let open = || private_file().create(true).open(&path);
        let file = open().or_else(|_| create_private_folder(&folder).and_then(|()| open()))?;
        Ok(Self { file, path, pid: process::id() })
    }

    pub fn acquire(&self) -> Result<()> {
        uninterrupted(|| self.file.lock())
    }

    pub fn acquire_shared(&self) -> Result<()> {
        uninterrupted(|| self.file.lock_shared())
    }

    pub fn try_acquire(&self) -> Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub fn release(&self) -> Result<()> {
        Ok(self.file.unlock()?)
    }

    /// For a lock that nobody will need again.
    pub fn discard(self) {
        // A file left behind is empty and harmless.
        let _ = fs::remove_file(&self.path);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file is not enough while a forked child has a copy of it.
        if self.pid == process::id() {
            let _ = self.file.unlock();
        }
    }
}

fn uninterrupted(wait: impl Fn() -> io::Result<()>) -> Result<()> {
    loop {
        match wait() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return Ok(result?),
        }
    }
}

/// Removes the lock files and the quarantine list, and their folders unless something else is in them.
pub fn remove_own_files(home: &Path, held: [Lock; 2]) -> Result<()> {
    let (errors, locks) = (home.join(QUARANTINE_LIST.0), home.join(LOCKS_FOLDER));
    unless_missing(fs::remove_file(errors.join(QUARANTINE_LIST.1)))?;
    drop(held);
    for entry in fs::read_dir(&locks)? {
        let entry = entry?;
        if entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            fs::remove_file(entry.path())?;
        }
    }
    for folder in [errors, locks] {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

impl Store {
    /// The lock called `name`, not yet acquired.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        Lock::new(&self.home, name)
    }

    /// This file is plaintext, so a line must hold no content.
    pub fn list_quarantined(&self, line: &str) -> Result<()> {
        let folder = self.home.join(QUARANTINE_LIST.0);
        create_private_folder(&folder)?;
        let mut file = private_file().create(true).open(folder.join(QUARANTINE_LIST.1))?;
        Ok(file.write_all(format!("{line}\n").as_bytes())?)
    }
}
