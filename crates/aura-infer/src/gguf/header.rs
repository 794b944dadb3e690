//! Parses a GGUF header. Nothing is allocated for a count that the file merely claims.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Encoding;

/// Far above what any model has of keys, of tensors, or of bytes in a name.
const MOST_ENTRIES: usize = 1 << 16;
const MOST_ITEMS: usize = 1 << 22;
const MOST_DIMENSIONS: u32 = 4;
const STRING: u32 = 8;
const ARRAY: u32 = 9;

pub enum Fault {
    Foreign,
    Truncated,
    Damaged(String),
    Unsupported(String),
}

type Result<T> = std::result::Result<T, Fault>;

pub struct Header {
    /// Where each key's type and value begin.
    pub values: BTreeMap<String, usize>,
    pub tensors: BTreeMap<String, Tensor>,
    pub len: usize,
    alignment: usize,
}

pub struct Tensor {
    pub encoding: Encoding,
    pub rows: usize,
    pub columns: usize,
    pub bytes: Range<usize>,
}

impl Header {
    /// `file` need only be its start. The tensors are yet to be placed.
    pub fn read(file: &[u8]) -> Result<Self> {
        if !file.starts_with(b"GGUF") {
            return Err(if b"GGUF".starts_with(file) { Fault::Truncated } else { Fault::Foreign });
        }
        let mut reader = Reader::new(&file[4..]);
        match reader.u32()? {
            2 | 3 => {}
            version if version.swap_bytes() <= 3 => return Err(Fault::Unsupported("big-endian files".into())),
            version => return Err(Fault::Unsupported(format!("version {version} of GGUF"))),
        }
        let (tensor_count, key_count) = (reader.count(MOST_ENTRIES)?, reader.count(MOST_ENTRIES)?);

        let (mut values, mut alignment) = (BTreeMap::new(), 32);
        for _ in 0..key_count {
            let key = reader.name()?;
            let start = file.len() - reader.rest.len();
            let value = reader.tagged_value()?;
            if key == "general.alignment" {
                alignment = (value.integer().and_then(|given| usize::try_from(given).ok()))
                    .filter(|given| given.is_power_of_two() && *given >= 8)
                    .ok_or_else(|| Fault::Damaged("its alignment is not a power of two from 8 up".into()))?;
            }
            insert(&mut values, key, start)?;
        }

        let mut tensors = BTreeMap::new();
        for _ in 0..tensor_count {
            let name = reader.name()?;
            let tensor = reader.tensor(&name)?;
            insert(&mut tensors, name, tensor)?;
        }
        Ok(Self { values, tensors, len: file.len() - reader.rest.len(), alignment })
    }

    pub fn place_tensors(&mut self, file_len: usize) -> Result<()> {
        place(&mut self.tensors, self.len.next_multiple_of(self.alignment)..file_len, self.alignment)
    }
}

fn insert<T>(entries: &mut BTreeMap<String, T>, name: String, entry: T) -> Result<()> {
    if entries.contains_key(&name) {
        return Err(Fault::Damaged(format!("it has {name:?} twice")));
    }
    entries.insert(name, entry);
    Ok(())
}

/// Makes the tensors' ranges count from the start of the file. As they may not overlap, they need no more memory
/// than the file's size.
fn place(tensors: &mut BTreeMap<String, Tensor>, data: Range<usize>, alignment: usize) -> Result<()> {
    let mut in_order: Vec<_> = tensors.iter_mut().collect();
    in_order.sort_by_key(|(_, tensor)| tensor.bytes.start);
    let mut end = 0;
    for (name, Tensor { bytes, .. }) in in_order {
        if bytes.start < end || bytes.start % alignment != 0 {
            return Err(Fault::Damaged(format!("the tensor {name:?} is out of place")));
        }
        end = bytes.end;
        if end > data.len() {
            return Err(Fault::Truncated);
        }
        *bytes = data.start + bytes.start..data.start + end;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i128),
    Float(f32),
    Flag(bool),
    Text(&'a [u8]),
    Array { kind: u32, count: usize, items: Reader<'a> },
}

impl<'a> Value<'a> {
    pub fn integer(self) -> Option<i64> {
        if let Self::Integer(integer) = self { integer.try_into().ok() } else { None }
    }

    pub fn float(self) -> Option<f32> {
        if let Self::Float(float) = self { Some(float) } else { self.integer().map(|integer| integer as f32) }
    }

    pub fn flag(self) -> Option<bool> {
        if let Self::Flag(flag) = self { Some(flag) } else { None }
    }

    pub fn bytes(self) -> Option<&'a [u8]> {
        if let Self::Text(bytes) = self { Some(bytes) } else { None }
    }

    pub fn items<T>(self, convert: impl Fn(Self) -> Option<T>) -> Option<Vec<T>> {
        let Self::Array { kind, count, mut items } = self else { return None };
        (0..count).map(|_| convert(items.value(kind).ok()?)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(rest: &'a [u8]) -> Self {
        Self { rest }
    }

    pub fn tagged_value(&mut self) -> Result<Value<'a>> {
        let kind = self.u32()?;
        self.value(kind)
    }

    fn value(&mut self, kind: u32) -> Result<Value<'a>> {
        Ok(match kind {
            0 => Value::Integer(u8::from_le_bytes(self.take()?).into()),
            1 => Value::Integer(i8::from_le_bytes(self.take()?).into()),
            2 => Value::Integer(u16::from_le_bytes(self.take()?).into()),
            3 => Value::Integer(i16::from_le_bytes(self.take()?).into()),
            4 => Value::Integer(self.u32()?.into()),
            5 => Value::Integer(i32::from_le_bytes(self.take()?).into()),
            6 => Value::Float(f32::from_le_bytes(self.take()?)),
            7 => Value::Flag(self.take()? != [0]),
            STRING => Value::Text(self.string(usize::MAX)?),
            ARRAY => self.array()?,
            10 => Value::Integer(u64::from_le_bytes(self.take()?).into()),
            11 => Value::Integer(i64::from_le_bytes(self.take()?).into()),
            12 => Value::Float(f64::from_le_bytes(self.take()?) as f32),
            _ => return Err(Fault::Damaged(format!("a value has the unknown type {kind}"))),
        })
    }

    fn array(&mut self) -> Result<Value<'a>> {
        let (kind, count) = (self.u32()?, self.count(MOST_ITEMS)?);
        if kind == ARRAY {
            return Err(Fault::Unsupported("nested arrays in metadata".into()));
        }
        let items = *self;
        (0..count).try_for_each(|_| self.value(kind).map(drop))?;
        Ok(Value::Array { kind, count, items })
    }

    fn tensor(&mut self, name: &str) -> Result<Tensor> {
        let misshapen = || Fault::Damaged(format!("the tensor {name:?} has an impossible shape"));
        let dimensions = self.u32()?;
        if !(1..=MOST_DIMENSIONS).contains(&dimensions) {
            return Err(misshapen());
        }
        let (columns, mut rows) = (self.count(usize::MAX)?, 1_usize);
        for _ in 1..dimensions {
            rows = rows.checked_mul(self.count(usize::MAX)?).ok_or_else(misshapen)?;
        }
        let id = self.u32()?;
        let encoding = Encoding::from_id(id).ok_or_else(|| {
            Fault::Unsupported(format!("the quantization of {name:?} (type {id}); use a Q8_0, Q4_0 or K-quant file"))
        })?;
        let start = self.count(usize::MAX)?;
        let end = (columns / encoding.block_len())
            .checked_mul(encoding.block_bytes())
            .and_then(|row| row.checked_mul(rows)?.checked_add(start))
            .filter(|&end| end > start && columns % encoding.block_len() == 0)
            .ok_or_else(misshapen)?;
        Ok(Tensor { encoding, rows, columns, bytes: start..end })
    }

    fn name(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.string(MOST_ENTRIES)?).into_owned())
    }

    fn string(&mut self, longest: usize) -> Result<&'a [u8]> {
        let length = self.count(longest)?;
        self.rest.split_off(..length).ok_or(Fault::Truncated)
    }

    fn count(&mut self, most: usize) -> Result<usize> {
        let count = u64::from_le_bytes(self.take()?);
        (usize::try_from(count).ok().filter(|&count| count <= most))
            .ok_or_else(|| Fault::Damaged(format!("its header has an impossible count, {count}")))
    }

    fn u32(&mut self) -> Result<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(Fault::Truncated)?;
        self.rest = rest;
        Ok(*bytes)
    }
}
