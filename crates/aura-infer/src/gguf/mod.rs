//! The GGUF container, mapped from disk. Candle's reader trusts the counts in a file and copies every tensor, so
//! this one checks each count against the file's size, and leaves arrays and tensors where they are.

mod encoding;
mod header;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

pub(crate) use self::encoding::Encoding;
pub(crate) use self::header::Tensor;
use self::header::{Fault, Header, Reader, Value};
use crate::files::map;
use crate::{Error, Result};

/// Each getter gives `None` if the key is absent or holds another type.
pub struct Gguf {
    path: PathBuf,
    map: Mmap,
    header: Header,
}

impl Gguf {
    /// Reads the header alone, so it is a quick way to check a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let map = map(&path)?;
        match Header::read(&map) {
            Ok(header) => Ok(Self { path, map, header }),
            Err(Fault::Foreign) => Err(Error::Foreign(path)),
            Err(Fault::Truncated) => Err(Error::Truncated(path)),
            Err(Fault::Damaged(why)) => Err(Error::Damaged(path, why)),
            Err(Fault::Unsupported(what)) => Err(Error::Unsupported(path, what)),
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        str::from_utf8(self.value(key)?.bytes()?).ok()
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        self.value(key)?.integer()
    }

    pub fn float(&self, key: &str) -> Option<f32> {
        self.value(key)?.float()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.value(key)?.flag()
    }

    /// Bytes that are not UTF-8 are replaced.
    pub fn texts(&self, key: &str) -> Option<Vec<Cow<'_, str>>> {
        self.value(key)?.items(|item| item.bytes().map(String::from_utf8_lossy))
    }

    pub fn integers(&self, key: &str) -> Option<Vec<i64>> {
        self.value(key)?.items(Value::integer)
    }

    pub fn floats(&self, key: &str) -> Option<Vec<f32>> {
        self.value(key)?.items(Value::float)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.header.values.contains_key(key)
    }

    pub(crate) fn damaged(&self, why: impl Into<String>) -> Error {
        Error::Damaged(self.path.clone(), why.into())
    }

    pub(crate) fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::Unsupported(self.path.clone(), what.into())
    }

    pub(crate) fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.header.tensors.get(name)
    }

    pub(crate) fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.header.tensors.keys().map(String::as_str)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Gives back the memory of the pages that were read. They are read again if they are needed.
    #[allow(unsafe_code)]
    pub(crate) fn release(&self) {
        // SAFETY: the mapping is a read-only view of a file, so dropping its pages changes no byte of it.
        #[cfg(unix)]
        let _ = unsafe { self.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }

    fn value(&self, key: &str) -> Option<Value<'_>> {
        Reader::new(&self.map[*self.header.values.get(key)?..]).tagged_value().ok()
    }
}
