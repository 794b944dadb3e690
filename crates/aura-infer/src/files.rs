//! Opens a model's files, and names what is wrong with them.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use memmap2::Mmap;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

#[allow(unsafe_code)]
pub fn map(path: &Path) -> Result<Mmap> {
    let failed = |error| Error::file(path, error);
    // Opening a pipe would wait for ever.
    if !fs::metadata(path).map_err(failed)?.is_file() {
        return Err(failed(io::Error::other("it is not a file")));
    }
    let file = File::open(path).map_err(failed)?;
    // SAFETY: sound while nobody rewrites the file in place. Aura replaces a model file only by renaming.
    unsafe { Mmap::map(&file) }.map_err(failed)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&map(path)?).map_err(|error| damaged(path, error.to_string()))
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
