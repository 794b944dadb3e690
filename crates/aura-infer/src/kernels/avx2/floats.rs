//! Kernels for unquantized weights, adapters and attention.

use std::arch::x86_64::*;

use super::LOOKAHEAD;
use crate::gguf::Encoding;
use crate::kernels::cache::{LANES, Vector};
use crate::kernels::general;
use crate::kernels::matrix::Tile;
use crate::kernels::steps::dot;

/// Four rows by three tokens keep twelve sums in registers.
const ROWS: usize = 4;

#[target_feature(enable = "avx2,fma,f16c")]
pub fn multiply<const E: u32>(rows: &[u8], input: &[f32], tile: &mut Tile) {
    let columns = input.len() / tile.len();
    let row_bytes = const { super::encoding(E) }.row_bytes(columns);
    for (index, rows) in rows.chunks(ROWS * row_bytes).enumerate() {
        // Where rows run out, the last one stands in, and its copies are ignored.
        let rows = std::array::from_fn(|row| &rows[(row * row_bytes).min(rows.len() - row_bytes)..][..row_bytes]);
        for (tile, input) in tile.chunks_mut(3).zip(input.chunks(3 * columns)) {
            match tile.len() {
                1 => dots::<E, 1>(rows, input, tile, index * ROWS),
                2 => dots::<E, 2>(rows, input, tile, index * ROWS),
                _ => dots::<E, 3>(rows, input, tile, index * ROWS),
            }
        }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn dots<const E: u32, const TOKENS: usize>(rows: [&[u8]; ROWS], input: &[f32], tile: &mut Tile, lane: usize) {
    let encoding = const { super::encoding(E) };
    let columns = input.len() / TOKENS;
    let whole = columns / 8 * 8;
    assert!(rows.iter().all(|row| row.len() == encoding.row_bytes(columns)));
    let mut sums = [[_mm256_setzero_ps(); ROWS]; TOKENS];
    for column in (0..whole).step_by(8) {
        for row in 0..ROWS {
            // SAFETY: each row of weights and of inputs has `columns` numbers, so eight from `column` on.
            unsafe {
                let at = rows[row].as_ptr().add(column * encoding.block_bytes());
                let weights = match encoding {
                    Encoding::F32 => _mm256_loadu_ps(at.cast()),
                    Encoding::F16 => _mm256_cvtph_ps(_mm_loadu_si128(at.cast())),
                    _ => {
                        _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(at.cast()))))
                    }
                };
                for (token, sums) in sums.iter_mut().enumerate() {
                    let inputs = _mm256_loadu_ps(input.as_ptr().add(token * columns + column));
                    sums[row] = _mm256_fmadd_ps(weights, inputs, sums[row]);
                }
            }
        }
    }
    for (token, [a, b, c, d]) in sums.into_iter().enumerate() {
        let sums = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
        let sums = _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps::<1>(sums));
        // SAFETY: the slice has four numbers.
        unsafe { _mm_storeu_ps(tile[token][lane..][..ROWS].as_mut_ptr(), sums) };
    }
    if whole < columns {
        let rest = &mut [0.0; 8][..columns - whole];
        for (row, bytes) in rows.into_iter().enumerate() {
            general::decode(encoding, &bytes[encoding.row_bytes(whole)..], rest);
            for (sums, input) in tile.iter_mut().zip(input.chunks_exact(columns)) {
                sums[lane + row] += dot(rest, &input[whole..]);
            }
        }
    }
}

/// For each of the `N` rows of `factors`, the sum of `vectors`, each times its factor.
#[target_feature(enable = "avx2,fma,f16c")]
pub fn weigh<const N: usize>(factors: &[f32], vectors: &[Vector]) -> [[f32; LANES]; N] {
    let stride = factors.len() / N;
    assert!(vectors.len() <= stride);
    let mut sums = [[_mm256_setzero_ps(); 2]; N];
    for (step, vector) in vectors.iter().enumerate() {
        _mm_prefetch::<_MM_HINT_T0>(vector.as_ptr().wrapping_byte_add(LOOKAHEAD).cast());
        // SAFETY: the vector is twice eight halves.
        let [low, high] = unsafe { vector.as_ptr().cast::<[__m128i; 2]>().read_unaligned() };
        let [low, high] = [_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)];
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: each row has a factor for each vector, as was checked above.
            let factor = _mm256_set1_ps(unsafe { *factors.get_unchecked(row * stride + step) });
            *sums = [_mm256_fmadd_ps(factor, low, sums[0]), _mm256_fmadd_ps(factor, high, sums[1])];
        }
    }
    // SAFETY: two registers are 16 numbers.
    unsafe { std::mem::transmute_copy(&sums) }
}
