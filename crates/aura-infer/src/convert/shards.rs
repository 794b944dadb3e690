//! Reads safetensors files a few rows at a time, so that a model need not fit in memory to be converted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use serde::Deserialize;
use serde_json::Value;

use crate::folder::{damaged, read_json_if_there, unsupported};
use crate::{Error, Result};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// Where one tensor lies.
pub struct Stored {
    pub shape: Vec<usize>,
    path: PathBuf,
    dtype: DType,
    start: u64,
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

/// Every tensor of a folder, by name.
pub fn list(folder: &Path) -> Result<BTreeMap<String, Stored>> {
    let files = match read_json_if_there::<Index>(&folder.join("model.safetensors.index.json"))? {
        Some(index) => index.weight_map.into_values().collect(),
        None => BTreeSet::from(["model.safetensors".to_owned()]),
    };
    let mut tensors = BTreeMap::new();
    for name in files {
        if Path::new(&name).file_name() != Some(name.as_ref()) {
            return Err(damaged(folder, format!("its index names a file outside it, {name:?}")));
        }
        tensors.extend(list_file(&folder.join(name))?);
    }
    Ok(tensors)
}

fn list_file(path: &Path) -> Result<Vec<(String, Stored)>> {
    let foreign = || damaged(path, "it is not a safetensors file");
    let mut file = File::open(path).map_err(|error| Error::file(path, error))?;
    let size = file.metadata().map_err(|error| Error::file(path, error))?.len();
    let mut length = [0; 8];
    file.read_exact(&mut length).map_err(|_| foreign())?;
    let length = Some(u64::from_le_bytes(length)).filter(|&bytes| bytes <= MAX_HEADER_BYTES).ok_or_else(foreign)?;
    if 8 + length > size {
        return Err(Error::Truncated(path.to_owned()));
    }
    let mut header = Vec::new();
    file.take(length).read_to_end(&mut header).map_err(|error| Error::file(path, error))?;
    let mut entries: BTreeMap<String, Value> = serde_json::from_slice(&header).map_err(|_| foreign())?;
    entries.remove("__metadata__");

    let locate = |(name, entry): (String, Value)| {
        let Entry { dtype, shape, data_offsets: (start, end) } = Entry::deserialize(entry).map_err(|_| foreign())?;
        let dtype = match &*dtype {
            "F32" => DType::F32,
            "F16" => DType::F16,
            "BF16" => DType::BF16,
            _ => return Err(unsupported(path, format!("weights of the type {dtype:?}"))),
        };
        let bytes = shape.iter().try_fold(dtype.size_in_bytes() as u64, |bytes, &n| bytes.checked_mul(n as u64));
        if bytes.is_none() || bytes != end.checked_sub(start) {
            return Err(foreign());
        }
        if end.saturating_add(8 + length) > size {
            return Err(Error::Truncated(path.to_owned()));
        }
        Ok((name, Stored { shape, path: path.to_owned(), dtype, start: 8 + length + start }))
    };
    entries.into_iter().map(locate).collect()
}

impl Stored {
    /// A vector counts as one row.
    pub fn rows(&self, rows: Range<usize>) -> Result<Tensor> {
        let columns = self.shape.last().copied().unwrap_or(1);
        let row_bytes = columns * self.dtype.size_in_bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut read = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.start + (rows.start * row_bytes) as u64))?;
            file.read_exact(&mut bytes)
        };
        read().map_err(|error| Error::file(&self.path, error))?;
        Ok(Tensor::from_raw_buffer(&bytes, self.dtype, &[rows.len(), columns], &Device::Cpu)?.to_dtype(DType::F32)?)
    }
}
