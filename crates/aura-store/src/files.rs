//! The files in a home other than the database: locks, and the list of quarantined traces.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Result, Store};

pub const FILE_NAME: &str = "memory.sqlite";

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
}

impl Lock {
    pub(crate) fn new(home: &Path, name: &str) -> Result<Self> {
        let folder = home.join("locks");
        create_private_folder(&folder)?;
        let path = folder.join(name);
        Ok(Self { file: private_file().create(true).open(&path)?, path })
    }

    pub fn acquire(&self) -> Result<()> {
        loop {
            match self.file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return Ok(result?),
            }
        }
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

impl Store {
    /// The lock called `name`, not yet acquired.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        Lock::new(&self.home, name)
    }

    /// This file is plaintext, so a line must hold no content.
    pub fn list_quarantined(&self, line: &str) -> Result<()> {
        let folder = self.home.join("errors");
        create_private_folder(&folder)?;
        let mut file = private_file().create(true).open(folder.join("quarantine_traces.jsonl"))?;
        Ok(file.write_all(format!("{line}\n").as_bytes())?)
    }
}
