//! Quantized weights, repacked in panels of eight rows.
//!
//! A block is some 16-bit scales and some 32-bit words. A panel holds each of these fields for all eight rows side by
//! side, so the field at `offset` in a block is at `8 * offset` in the panel's. One vector then has four weights of
//! each row, every lane sums a row of its own, and no kernel adds across lanes. The size does not change.

use std::ops::Range;

use super::{Compute, Matrix};
use crate::gguf::Encoding::{self, *};

pub const PANEL: usize = 8;

pub fn packed_size(encoding: Encoding, rows: usize, columns: usize) -> usize {
    rows.next_multiple_of(PANEL) * encoding.row_bytes(columns)
}

impl Compute {
    /// `packed` must be zeroes, which the rows that fill up the last panel keep.
    pub fn pack(&self, matrix: Matrix, packed: &mut [u8]) {
        self.pool.for_chunks(packed, PANEL * matrix.row_bytes(), |index, panel| {
            let rows = matrix.panel(index);
            // Each arm is compiled with its own constant offsets, which makes loading much quicker.
            macro_rules! specialised {
                ($($encoding:ident)*) => {
                    match matrix.encoding {
                        $($encoding => pack_panel($encoding, rows, panel),)*
                        other => pack_panel(other, rows, panel),
                    }
                };
            }
            specialised!(Q8_0 Q4_0 Q5_0 Q4K Q6K);
        });
    }
}

#[inline(always)]
fn pack_panel(encoding: Encoding, rows: &[u8], panel: &mut [u8]) {
    let size = encoding.block_bytes();
    for (lane, row) in rows.chunks_exact(panel.len() / PANEL).enumerate() {
        for (block, wide) in row.chunks_exact(size).zip(panel.chunks_exact_mut(PANEL * size)) {
            spread(encoding, block, wide, lane % PANEL);
        }
    }
}

#[inline(always)]
fn spread(encoding: Encoding, block: &[u8], wide: &mut [u8], lane: usize) {
    #[inline(always)]
    fn fields<const N: usize>(block: &[u8], wide: &mut [u8], lane: usize, range: Range<usize>) {
        let slots = wide[PANEL * range.start..].as_chunks_mut::<N>().0.as_chunks_mut::<PANEL>().0;
        for (field, slots) in block[range].as_chunks().0.iter().zip(slots) {
            slots[lane] = *field;
        }
    }
    let words = words(encoding);
    fields::<2>(block, wide, lane, 0..words.start);
    fields::<2>(block, wide, lane, words.end..block.len());
    fields::<4>(block, wide, lane, words.clone());
    if matches!(encoding, Q5_0 | Q5_1) {
        // The first word has each weight's fifth bit. Bit 4j + b goes to bit j of byte b, above its weight's byte.
        let word = &mut wide[PANEL * words.start..].as_chunks_mut().0[lane];
        let bits = u32::from_le_bytes(*word);
        let spread = (0..8).map(|j| ((((bits >> (4 * j)) & 15) * 0x0020_4081) & 0x0101_0101) << j);
        *word = spread.sum::<u32>().to_le_bytes();
    }
}

/// One row of a packed matrix, as the file had it.
pub fn unpack_row(matrix: Matrix, row: usize) -> Vec<u8> {
    let (size, words, lane) = (matrix.encoding.block_bytes(), words(matrix.encoding), row % PANEL);
    let mut bytes = vec![0; matrix.row_bytes()];
    for (block, wide) in bytes.chunks_exact_mut(size).zip(matrix.panel(row / PANEL).chunks_exact(PANEL * size)) {
        let mut offset = 0;
        while offset < size {
            let width = if words.contains(&offset) { 4 } else { 2 };
            block[offset..][..width].copy_from_slice(&wide[PANEL * offset + lane * width..][..width]);
            offset += width;
        }
        if matches!(matrix.encoding, Q5_0 | Q5_1) {
            let word = &mut block[words.start..].as_chunks_mut::<4>().0[0];
            *word = (0..32).map(|i| u32::from((word[i % 4] >> (i / 4)) & 1) << i).sum::<u32>().to_le_bytes();
        }
    }
    bytes
}

/// Where a block's words are. The bytes before and after them are 16-bit fields.
#[inline(always)]
fn words(encoding: Encoding) -> Range<usize> {
    let size = encoding.block_bytes();
    match encoding {
        Q4_0 | Q5_0 | Q8_0 | Iq4Nl => 2..size,
        Q4_1 | Q5_1 | Q4K | Q5K | Iq4Xs => 4..size,
        Q3K | Q6K => 0..size - 2,
        Q2K => 0..size - 4,
        F32 | F16 | Bf16 => unreachable!("floats are not packed"),
    }
}
