//! The JSON files of a Hugging Face folder.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, Result, gguf};

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&gguf::map(path)?).map_err(|error| damaged(path, error.to_string()))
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
