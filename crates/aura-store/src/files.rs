//! The files in a home other than the database: locks, and the list of quarantined traces.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use crate::backup::unless_missing;
use crate::{Error, Result, Store};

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

/// Tells a file from one that took its place. Windows needs none, since it lets nobody move an open store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    /// Of the database in `home`, if there is one.
    pub fn of_store(home: &Path) -> Option<Self> {
        Self::at(&home.join(FILE_NAME))
    }

    fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(metadata.dev(), metadata.ino())
    }

    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Self {
        Self::default()
    }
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

    /// Waits for the lock. If a wipe removed its file meanwhile, it is taken again, or it would keep nobody out.
    pub(crate) fn acquired(home: &Path, name: &str, acquire: fn(&Self) -> Result<()>) -> Result<Self> {
        loop {
            let lock = Self::new(home, name)?;
            acquire(&lock)?;
            if FileId::at(&lock.path) == Some(FileId::of(&lock.file.metadata()?)) {
                return Ok(lock);
            }
        }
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
    // An opener may make new ones as soon as its lock's file is gone, so that goes last.
    for entry in fs::read_dir(&locks)? {
        let entry = entry?;
        let is_lock = entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0);
        if is_lock && entry.file_name() != OPENING_LOCK {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_file(locks.join(OPENING_LOCK))?;
    drop(held);
    for folder in [errors, locks] {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

impl Store {
    /// What is written to a file that has lost its name is lost with it, and its locks keep nobody out.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        if FileId::of_store(&self.home) == Some(self.file) { Ok(()) } else { Err(Error::Moved) }
    }

    pub fn file(&self) -> FileId {
        self.file
    }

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
