//! Multiplies weights by a batch of inputs.

use super::memory::Disjoint;
use super::{BATCH, Compute, PANEL, general, panel};
use crate::gguf::Encoding;

/// Two cache lines of each token's output.
const ROWS_PER_TASK: usize = 4 * PANEL;

/// In panels if [`Compute::packs`] says so, and otherwise row by row.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub encoding: Encoding,
    pub rows: usize,
    pub columns: usize,
    pub bytes: &'a [u8],
}

/// A matrix, and room for as many numbers as it has rows for each token.
pub type Product<'a> = (Matrix<'a>, &'a mut [f32]);

/// One panel's results for each token.
pub(super) type Tile = [[f32; PANEL]];

impl<'a> Matrix<'a> {
    /// Row by row, the last panel may be short.
    pub(super) fn panel(&self, index: usize) -> &'a [u8] {
        let size = PANEL * self.row_bytes();
        &self.bytes[index * size..self.bytes.len().min((index + 1) * size)]
    }

    /// The panel that holds `row`, as a matrix.
    pub fn around(&self, row: usize) -> Self {
        Self { rows: PANEL.min(self.rows - row / PANEL * PANEL), bytes: self.panel(row / PANEL), ..*self }
    }

    pub fn row_bytes(&self) -> usize {
        self.encoding.row_bytes(self.columns)
    }
}

impl Compute {
    pub fn read_row(&self, matrix: Matrix, row: usize, values: &mut [f32]) {
        if self.packs(matrix.encoding) {
            general::decode(matrix.encoding, &panel::unpack_row(matrix, row), values);
        } else {
            let size = matrix.row_bytes();
            general::decode(matrix.encoding, &matrix.bytes[row * size..][..size], values);
        }
    }

    /// The matrices share their input, so it is quantized once, and the threads meet once.
    pub fn multiply(&self, input: &[f32], products: &mut [Product]) {
        let Some(columns) = products.first().map(|(matrix, _)| matrix.columns) else { return };
        let tokens = input.len() / columns;
        assert!((1..=BATCH).contains(&tokens) && input.len() == tokens * columns);
        assert!(products.iter().all(|(matrix, out)| matrix.columns == columns && out.len() == tokens * matrix.rows));

        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            use super::avx2;

            let quantized = products.iter().any(|(matrix, _)| self.packs(matrix.encoding));
            let mut groups = vec![avx2::Group::default(); if quantized { input.len() / avx2::GROUP } else { 0 }];
            let per_task = (4 * BATCH).div_ceil(tokens);
            self.pool.for_chunks(&mut groups, per_task * tokens, |index, groups| {
                // SAFETY: the CPU has the features.
                unsafe { avx2::quantize(input, columns, index * per_task, groups) }
            });
            return self.by_tiles(tokens, products, &|matrix, panel, tile| {
                // SAFETY: the CPU has the features.
                unsafe { avx2::multiply(matrix.encoding, matrix.panel(panel), input, &groups, tile) }
            });
        }
        for product in products.chunks_mut(1) {
            let kernel = general::kernel(product[0].0.encoding, input, columns);
            self.by_tiles(tokens, product, &|matrix, panel, tile| kernel(matrix.panel(panel), tile));
        }
    }

    fn by_tiles(&self, tokens: usize, products: &mut [Product], kernel: &(dyn Fn(&Matrix, usize, &mut Tile) + Sync)) {
        let (mut tasks, mut parts) = (0, Vec::with_capacity(products.len()));
        for (matrix, out) in products {
            parts.push((tasks, *matrix, Disjoint::new(out)));
            tasks += matrix.rows.div_ceil(ROWS_PER_TASK);
        }
        self.pool.run(tasks, &|task| {
            let (first, matrix, out) = &parts[parts.partition_point(|(first, ..)| *first <= task) - 1];
            let task = task - first;
            let mut tile = Aligned([[0.0; PANEL]; BATCH]);
            let tile = &mut tile.0[..tokens];
            for row in (task * ROWS_PER_TASK..matrix.rows.min((task + 1) * ROWS_PER_TASK)).step_by(PANEL) {
                kernel(matrix, row / PANEL, tile);
                let rows = PANEL.min(matrix.rows - row);
                for (token, sums) in tile.iter_mut().enumerate() {
                    let start = token * matrix.rows + row;
                    // SAFETY: no other task has these rows.
                    let out = unsafe { out.part(start..start + rows) };
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = *sums,
                        None => out.copy_from_slice(&sums[..rows]),
                    }
                    *sums = [0.0; PANEL];
                }
            }
        });
    }
}

#[repr(align(64))]
struct Aligned<T>(T);
