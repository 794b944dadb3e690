//! Multiplies weights by a batch of inputs.

use std::mem::MaybeUninit;

use super::memory::Disjoint;
use super::{BATCH, Compute, PANEL, general, panel};
use crate::gguf::Encoding;

const PANELS_PER_TASK: usize = 4;
static ZEROES: [[f32; PANEL]; PANELS_PER_TASK * BATCH] = [[0.0; PANEL]; _];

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

/// A panel's results for each token, or several such tiles in a row.
pub(super) type Tile = [[f32; PANEL]];
type Kernel<'a> = dyn Fn(Encoding, &[&[u8]], &mut Tile) + Sync + 'a;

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

        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if self.simd {
            use super::simd;

            let quantized = products.iter().any(|(matrix, _)| self.packs(matrix.encoding));
            let mut groups = vec![simd::Group::default(); if quantized { input.len() / simd::GROUP } else { 0 }];
            let per_task = (4 * BATCH).div_ceil(tokens);
            self.pool.for_chunks(&mut groups, per_task * tokens, |index, groups| {
                // SAFETY: the CPU has the features.
                unsafe { simd::quantize(input, columns, index * per_task, groups) }
            });
            return self.by_tiles(tokens, products, &|encoding, panels, tiles| {
                // SAFETY: the CPU has the features.
                unsafe { simd::multiply(encoding, panels, input, &groups, tiles) }
            });
        }
        for product in products.chunks_mut(1) {
            let kernel = general::kernel(product[0].0.encoding, input, columns);
            self.by_tiles(tokens, product, &|_, panels, tiles| {
                with_tiles(panels, tiles).for_each(|(panel, tile)| kernel(panel, tile));
            });
        }
    }

    fn by_tiles(&self, tokens: usize, products: &mut [Product], kernel: &Kernel) {
        let tasks_of = |matrix: &Matrix| matrix.rows.div_ceil(PANELS_PER_TASK * PANEL);
        let (mut tasks, mut parts) = (0, Vec::with_capacity(products.len()));
        for (matrix, out) in products {
            parts.push((tasks, *matrix, Disjoint::new(out)));
            tasks += tasks_of(matrix);
        }
        self.pool.run(tasks, &|task| {
            let (first, matrix, out) = &parts[parts.partition_point(|(first, ..)| *first <= task) - 1];
            let task = task - first;
            // A core reads four long runs of memory faster than one, so for one token it takes a panel from each
            // quarter of the matrix. For more, neighbouring panels fill whole cache lines of the output.
            let (start, step) = if tokens == 1 { (task, tasks_of(matrix)) } else { (task * PANELS_PER_TASK, 1) };
            let indices = (start..matrix.rows.div_ceil(PANEL)).step_by(step).take(PANELS_PER_TASK);
            let mut panels = [&[][..]; PANELS_PER_TASK];
            panels.iter_mut().zip(indices.clone()).for_each(|(panel, index)| *panel = matrix.panel(index));
            let mut room = Aligned([MaybeUninit::uninit(); PANELS_PER_TASK * BATCH]);
            let tiles = room.0[..indices.len() * tokens].write_copy_of_slice(&ZEROES[..indices.len() * tokens]);
            kernel(matrix.encoding, &panels[..indices.len()], tiles);

            for (index, tile) in indices.zip(tiles.chunks_exact(tokens)) {
                let rows = PANEL.min(matrix.rows - index * PANEL);
                for (token, sums) in tile.iter().enumerate() {
                    let start = token * matrix.rows + index * PANEL;
                    // SAFETY: no other task has these rows.
                    let out = unsafe { out.part(start..start + rows) };
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = *sums,
                        None => out.copy_from_slice(&sums[..rows]),
                    }
                }
            }
        });
    }
}

pub(super) fn with_tiles<'a>(
    panels: &[&'a [u8]],
    tiles: &'a mut Tile,
) -> impl Iterator<Item = (&'a [u8], &'a mut Tile)> {
    panels.iter().copied().zip(tiles.chunks_exact_mut(tiles.len() / panels.len()))
}

#[repr(align(64))]
struct Aligned<T>(T);
