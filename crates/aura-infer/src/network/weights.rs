//! Finds tensors in the file, checks their shapes, and reads them, repacking those that the kernels want in panels.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::gguf::{Encoding, Tensor};
use crate::kernels::{Compute, Matrix, PANEL, Pages, decode, packed_size};
use crate::{Gguf, Result};

/// About this much of the file is in memory beside its packed copy.
const SLAB: usize = 4 << 20;
/// Each matrix begins on a cache line.
const ALIGNMENT: usize = 64;

/// Where a matrix is.
#[derive(Clone)]
pub struct Slot {
    encoding: Encoding,
    pub rows: usize,
    pub columns: usize,
    in_file: Range<usize>,
    in_memory: Range<usize>,
}

impl Slot {
    pub fn matrix<'a>(&self, weights: &'a Pages) -> Matrix<'a> {
        Matrix {
            encoding: self.encoding,
            rows: self.rows,
            columns: self.columns,
            bytes: &weights[self.in_memory.clone()],
        }
    }
}

pub struct Loader<'a> {
    file: &'a Gguf,
    compute: &'a Compute,
    unused: BTreeSet<&'a str>,
    slots: Vec<Slot>,
    size: usize,
}

impl<'a> Loader<'a> {
    pub fn new(file: &'a Gguf, compute: &'a Compute) -> Self {
        Self { file, compute, unused: file.tensor_names().collect(), slots: Vec::new(), size: 0 }
    }

    pub fn rows_of(&self, name: &str) -> Option<usize> {
        Some(self.file.tensor(name)?.rows)
    }

    pub fn vector(&mut self, name: &str, len: usize) -> Result<Vec<f32>> {
        let tensor = self.take(name, 1, len)?;
        let (mut bytes, mut values) = (Pages::sparse(tensor.bytes.len())?, vec![0.0; len]);
        self.file.read_at(tensor.bytes.start, &mut bytes)?;
        decode(tensor.encoding, &bytes, &mut values);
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
        let slots = rows.map(|rows| {
            let in_file = advance(&mut offset, rows * encoding.row_bytes(columns));
            let size = if self.compute.packs(encoding) { packed_size(encoding, rows, columns) } else { in_file.len() };
            self.size = self.size.next_multiple_of(ALIGNMENT);
            Slot { encoding, rows, columns, in_file, in_memory: advance(&mut self.size, size) }
        });
        self.slots.extend_from_slice(&slots);
        Ok(slots)
    }

    /// Reads the matrices in the order in which they were asked for, which should be that of their use.
    pub fn read_matrices(self) -> Result<Pages> {
        self.check_all_used()?;
        let (mut pages, mut buffer) = (Pages::dense(self.size)?, Vec::new());
        for Slot { encoding, columns, in_file, in_memory, .. } in self.slots {
            if !self.compute.packs(encoding) {
                self.file.read_at(in_file.start, &mut pages[in_memory])?;
                continue;
            }
            let row_bytes = encoding.row_bytes(columns);
            let slab = SLAB.next_multiple_of(PANEL * row_bytes);
            for (start, packed) in in_file.clone().step_by(slab).zip(pages[in_memory].chunks_mut(slab)) {
                buffer.resize(slab.min(in_file.end - start), 0);
                self.file.read_at(start, &mut buffer)?;
                self.compute.pack(Matrix { encoding, rows: buffer.len() / row_bytes, columns, bytes: &buffer }, packed);
            }
        }
        Ok(pages)
    }

    /// Leaves every matrix as zeroes, which cost no memory.
    pub fn skip_matrices(self) -> Result<Pages> {
        self.check_all_used()?;
        Pages::sparse(self.size)
    }

    /// Leaving out a tensor would give wrong answers without a sign.
    fn check_all_used(&self) -> Result<()> {
        self.unused
            .first()
            .map_or(Ok(()), |name| Err(self.file.unsupported(format!("models with the tensor {name:?}"))))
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
