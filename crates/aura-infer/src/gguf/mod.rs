//! The GGUF container. Candle's reader trusts the counts in a file and copies every tensor, so this one checks each
//! count against the file's size, and reads tensors only when it is asked to.

mod encoding;
mod header;

use std::borrow::Cow;
use std::path::Path;

pub(crate) use self::encoding::Encoding;
pub(crate) use self::header::Tensor;
use self::header::{Fault, Header, Reader, Value};
use crate::files::Source;
use crate::{Error, Result};

const FIRST_READ_BYTES: usize = 4 << 20;
const MOST_HEADER_BYTES: usize = 256 << 20;

/// Each getter gives `None` if the key is absent or holds another type.
pub struct Gguf {
    source: Source,
    header_bytes: Vec<u8>,
    header: Header,
}

impl Gguf {
    /// Reads the header alone, so it is a quick way to check a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let source = Source::open(path.as_ref())?;
        let refusal = |fault| match (fault, source.path.clone()) {
            (Fault::Foreign, path) => Error::Foreign(path),
            (Fault::Truncated, path) => Error::Truncated(path),
            (Fault::Damaged(why), path) => Error::Damaged(path, why),
            (Fault::Unsupported(what), path) => Error::Unsupported(path, what),
        };
        // Only parsing a header shows how long it is.
        let mut header_bytes = Vec::new();
        let mut header = loop {
            let had = header_bytes.len();
            header_bytes.resize((2 * had).max(FIRST_READ_BYTES).min(source.len), 0);
            source.read_at(had, &mut header_bytes[had..])?;
            match Header::read(&header_bytes) {
                Err(Fault::Truncated) if header_bytes.len() < source.len.min(MOST_HEADER_BYTES) => {}
                parsed => break parsed.map_err(refusal)?,
            }
        };
        header.place_tensors(source.len).map_err(refusal)?;
        header_bytes.truncate(header.len);
        header_bytes.shrink_to_fit();
        Ok(Self { source, header_bytes, header })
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
        Error::Damaged(self.source.path.clone(), why.into())
    }

    pub(crate) fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::Unsupported(self.source.path.clone(), what.into())
    }

    pub(crate) fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.header.tensors.get(name)
    }

    pub(crate) fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.header.tensors.keys().map(String::as_str)
    }

    pub(crate) fn read_at(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        self.source.read_at(start, bytes)
    }

    fn value(&self, key: &str) -> Option<Value<'_>> {
        Reader::new(&self.header_bytes[*self.header.values.get(key)?..]).tagged_value().ok()
    }
}
