//! Finds tensors in the file, checks their shapes, and repacks those that the kernels want in panels.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::gguf::{Encoding, Tensor};
use crate::kernels::{Compute, Matrix, PANEL, Pages, decode, packed_size};
use crate::{Gguf, Result};

/// About this much of the file is in memory beside its packed copy.
const SLAB: usize = 16 << 20;

/// Where a matrix is.
#[derive(Clone)]
pub struct Slot {
    encoding: Encoding,
    pub rows: usize,
    pub columns: usize,
    in_file: Range<usize>,
    packed: Option<Range<usize>>,
}

impl Slot {
    pub fn matrix<'a>(&self, file: &'a Gguf, packed: &'a Pages) -> Matrix<'a> {
        let bytes = self.packed.clone().map_or_else(|| &file.bytes()[self.in_file.clone()], |range| &packed[range]);
        Matrix { encoding: self.encoding, rows: self.rows, columns: self.columns, bytes }
    }
}

pub struct Loader<'a> {
    file: &'a Gguf,
    compute: &'a Compute,
    unused: BTreeSet<&'a str>,
    slots: Vec<Slot>,
    packed_size: usize,
}

impl<'a> Loader<'a> {
    pub fn new(file: &'a Gguf, compute: &'a Compute) -> Self {
        Self { file, compute, unused: file.tensor_names().collect(), slots: Vec::new(), packed_size: 0 }
    }

    pub fn rows_of(&self, name: &str) -> Option<usize> {
        Some(self.file.tensor(name)?.rows)
    }

    pub fn vector(&mut self, name: &str, len: usize) -> Result<Vec<f32>> {
        let tensor = self.take(name, 1, len)?;
        let mut values = vec![0.0; len];
        decode(tensor.encoding, &self.file.bytes()[tensor.bytes.clone()], &mut values);
        // A read maps the pages around it too, and those of all layers would add up.
        self.file.release();
        if !values.iter().all(|value| value.is_finite()) {
            return Err(self.file.damaged(format!("the tensor {name} holds what is not a number")));
        }
        Ok(values)
    }

    pub fn optional_vector(&mut self, name: &str, len: usize) -> Result<Option<Vec<f32>>> {
        self.rows_of(name).map(|_| self.vector(name, len)).transpose()
    }

    pub fn matrix(&mut self, name: &str, rows: usize, columns: usize) -> Result<Slot> {
        self.stacked(name, [rows], columns).map(|[slot]| slot)
    }

    /// Matrices that the file keeps in one tensor, one below the other.
    pub fn stacked<const N: usize>(&mut self, name: &str, rows: [usize; N], columns: usize) -> Result<[Slot; N]> {
        let tensor = self.take(name, rows.iter().sum(), columns)?;
        let (encoding, mut offset) = (tensor.encoding, tensor.bytes.start);
        let slots = rows.map(|rows| Slot {
            encoding,
            rows,
            columns,
            in_file: advance(&mut offset, rows * encoding.row_bytes(columns)),
            packed: (self.compute.packs(encoding))
                .then(|| advance(&mut self.packed_size, packed_size(encoding, rows, columns))),
        });
        self.slots.extend_from_slice(&slots);
        Ok(slots)
    }

    /// Packs the matrices in the order in which they were asked for, which should be that of their use.
    pub fn finish(self) -> Result<Pages> {
        // Leaving out a tensor would give wrong answers without a sign.
        if let Some(name) = self.unused.first() {
            return Err(self.file.unsupported(format!("models with the tensor {name:?}")));
        }
        let mut pages = Pages::dense(self.packed_size)?;
        for Slot { encoding, columns, in_file, packed, .. } in self.slots {
            let Some(packed) = packed else { continue };
            let row_bytes = encoding.row_bytes(columns);
            let slab = SLAB.next_multiple_of(PANEL * row_bytes);
            for (bytes, packed) in self.file.bytes()[in_file].chunks(slab).zip(pages[packed].chunks_mut(slab)) {
                self.compute.pack(Matrix { encoding, rows: bytes.len() / row_bytes, columns, bytes }, packed);
                self.file.release();
            }
        }
        Ok(pages)
    }

    fn take(&mut self, name: &str, rows: usize, columns: usize) -> Result<&'a Tensor> {
        let file = self.file;
        let tensor = file.tensor(name).ok_or_else(|| file.damaged(format!("it lacks the tensor {name}")))?;
        if (tensor.rows, tensor.columns) != (rows, columns) {
            let found = format!("{} by {}", tensor.rows, tensor.columns);
            return Err(file.damaged(format!("the tensor {name} is {found}, and should be {rows} by {columns}")));
        }
        self.unused.remove(name);
        Ok(tensor)
    }
}

fn advance(offset: &mut usize, len: usize) -> Range<usize> {
    *offset += len;
    *offset - len..*offset
}
