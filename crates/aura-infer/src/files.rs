//! Reads a model's files, and names what is wrong with them.
//!
//! None is mapped, since touching a mapped file that someone has cut short kills the process.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;

use crate::kernels::Pages;
use crate::{Error, Result};

/// An open file, with the size that it had then.
pub struct Source {
    pub path: PathBuf,
    pub len: usize,
    file: Mutex<File>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Error::file(path, error);
        // Opening a pipe would wait for ever.
        if !fs::metadata(path).map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("it is not a file")));
        }
        let file = File::open(path).map_err(failed)?;
        let len = usize::try_from(file.metadata().map_err(failed)?.len()).map_err(|_| unsupported(path, "its size"))?;
        Ok(Self { path: path.to_owned(), len, file: Mutex::new(file) })
    }

    pub fn read_at(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(start as u64)).and_then(|_| file.read_exact(bytes));
        read.map_err(|error| Error::file(&self.path, error))
    }
}

pub fn read(path: &Path) -> Result<Pages> {
    let source = Source::open(path)?;
    let mut bytes = Pages::dense(source.len)?;
    source.read_at(0, &mut bytes)?;
    Ok(bytes)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).map_err(|error| damaged(path, error.to_string()))
}

pub fn read_json_if_there<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read_json(path)).transpose()
}

pub fn damaged(path: &Path, why: impl Into<String>) -> Error {
    Error::Damaged(path.to_owned(), why.into())
}

pub fn unsupported(path: &Path, what: impl Into<String>) -> Error {
    Error::Unsupported(path.to_owned(), what.into())
}
