//! Kernels for unquantized weights, adapters and attention.

use std::slice;

use super::LOOKAHEAD;
use super::cpu::lanes::{
    Floats, as_floats, load_halves, load_shorts, load_words, multiply_add, prefetch, splat, sum_each, up,
};
use crate::gguf::Encoding;
use crate::kernels::cache::{LANES, Vector};
use crate::kernels::general;
use crate::kernels::matrix::Tile;
use crate::kernels::steps::dot;

/// Four rows by three tokens keep twelve sums in registers.
const ROWS: usize = 4;

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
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

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
fn dots<const E: u32, const TOKENS: usize>(rows: [&[u8]; ROWS], input: &[f32], tile: &mut Tile, lane: usize) {
    let encoding = const { super::encoding(E) };
    let columns = input.len() / TOKENS;
    let (whole, size) = (columns / 8 * 8, encoding.block_bytes());
    assert!(rows.iter().all(|row| row.len() == encoding.row_bytes(columns)));
    let mut sums = [[splat(0.0); ROWS]; TOKENS];
    for column in (0..whole).step_by(8) {
        for row in 0..ROWS {
            // SAFETY: each row of weights and of inputs has `columns` numbers, so eight from `column` on.
            unsafe {
                let bytes = slice::from_raw_parts(rows[row].as_ptr().add(column * size), 8 * size);
                let weights = match encoding {
                    Encoding::F32 => as_floats(load_words(bytes)),
                    Encoding::F16 => load_halves(bytes),
                    _ => as_floats(up(load_shorts(bytes), 16)),
                };
                for (token, sums) in sums.iter_mut().enumerate() {
                    let inputs = input.as_ptr().add(token * columns + column).cast::<Floats>().read_unaligned();
                    sums[row] = multiply_add(weights, inputs, sums[row]);
                }
            }
        }
    }
    for (token, sums) in sums.into_iter().enumerate() {
        tile[token][lane..][..ROWS].copy_from_slice(&sum_each(sums));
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
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
pub fn weigh<const N: usize>(factors: &[f32], vectors: &[Vector]) -> [[f32; LANES]; N] {
    let stride = factors.len() / N;
    assert!(vectors.len() <= stride);
    let mut sums = [[splat(0.0); 2]; N];
    for (step, vector) in vectors.iter().enumerate() {
        prefetch(vector.as_ptr().wrapping_byte_add(LOOKAHEAD).cast());
        // SAFETY: a vector is twice eight halves, so 32 bytes.
        let bytes = unsafe { slice::from_raw_parts(vector.as_ptr().cast(), 32) };
        let [low, high] = [load_halves(bytes), load_halves(&bytes[16..])];
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: each row has a factor for each vector, as was checked above.
            let factor = splat(unsafe { *factors.get_unchecked(row * stride + step) });
            *sums = [multiply_add(factor, low, sums[0]), multiply_add(factor, high, sums[1])];
        }
    }
    // SAFETY: two vectors of lanes are 16 numbers.
    unsafe { std::mem::transmute_copy(&sums) }
}
