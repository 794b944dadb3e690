//! The path for every CPU: weights stay as the file has them, and Candle's dot products do the work.

use candle_core::quantized::k_quants::{
    BlockQ2K, BlockQ3K, BlockQ4_0, BlockQ4_1, BlockQ4K, BlockQ5_0, BlockQ5_1, BlockQ5K, BlockQ6K, BlockQ8_0, GgmlType,
};
use half::{bf16, f16};

use super::matrix::Tile;
use super::steps::dot;
use crate::gguf::Encoding::{self, *};

/// What the four bits of an IQ4 weight stand for.
pub const IQ4_LEVELS: [i8; 16] = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// Multiplies up to a panel's worth of rows by the input that it was made for.
type Kernel<'a> = Box<dyn Fn(&[u8], &mut Tile) + Sync + 'a>;

pub fn kernel(encoding: Encoding, input: &[f32], columns: usize) -> Kernel<'_> {
    match encoding {
        Q4_0 => quantized::<BlockQ4_0>(input, columns),
        Q4_1 => quantized::<BlockQ4_1>(input, columns),
        Q5_0 => quantized::<BlockQ5_0>(input, columns),
        Q5_1 => quantized::<BlockQ5_1>(input, columns),
        Q8_0 => quantized::<BlockQ8_0>(input, columns),
        Q2K => quantized::<BlockQ2K>(input, columns),
        Q3K => quantized::<BlockQ3K>(input, columns),
        Q4K => quantized::<BlockQ4K>(input, columns),
        Q5K => quantized::<BlockQ5K>(input, columns),
        Q6K => quantized::<BlockQ6K>(input, columns),
        F32 | F16 | Bf16 | Iq4Nl | Iq4Xs => Box::new(move |rows, tile| {
            let mut weights = vec![0.0; columns];
            for (lane, row) in rows.chunks_exact(encoding.row_bytes(columns)).enumerate() {
                decode(encoding, row, &mut weights);
                for (sums, input) in tile.iter_mut().zip(input.chunks_exact(columns)) {
                    sums[lane] = dot(&weights, input);
                }
            }
        }),
    }
}

fn quantized<'a, B: GgmlType + 'a>(input: &[f32], columns: usize) -> Kernel<'a> {
    let per_row = columns / B::BLCK_SIZE;
    let mut inputs = vec![B::VecDotType::zeros(); input.len() / B::BLCK_SIZE];
    B::VecDotType::from_float(input, &mut inputs);
    // Candle's NEON takes the dot-product instructions for granted, and would crash a CPU that lacks them.
    #[cfg(target_arch = "aarch64")]
    let vec_dot = if super::simd::is_available() { B::vec_dot } else { B::vec_dot_unopt };
    #[cfg(not(target_arch = "aarch64"))]
    let vec_dot = B::vec_dot;
    Box::new(move |rows, tile| {
        for (lane, row) in blocks::<B>(rows).chunks_exact(per_row).enumerate() {
            for (sums, input) in tile.iter_mut().zip(inputs.chunks_exact(per_row)) {
                sums[lane] = vec_dot(columns, row, input);
            }
        }
    })
}

/// `bytes` must be aligned as a file's tensors are.
pub fn decode(encoding: Encoding, bytes: &[u8], values: &mut [f32]) {
    match encoding {
        F32 => f32::to_float(blocks(bytes), values),
        F16 => f16::to_float(blocks(bytes), values),
        Bf16 => bf16::to_float(blocks(bytes), values),
        Q4_0 => BlockQ4_0::to_float(blocks(bytes), values),
        Q4_1 => BlockQ4_1::to_float(blocks(bytes), values),
        Q5_0 => BlockQ5_0::to_float(blocks(bytes), values),
        Q5_1 => BlockQ5_1::to_float(blocks(bytes), values),
        Q8_0 => BlockQ8_0::to_float(blocks(bytes), values),
        Q2K => BlockQ2K::to_float(blocks(bytes), values),
        Q3K => BlockQ3K::to_float(blocks(bytes), values),
        Q4K => BlockQ4K::to_float(blocks(bytes), values),
        Q5K => BlockQ5K::to_float(blocks(bytes), values),
        Q6K => BlockQ6K::to_float(blocks(bytes), values),
        Iq4Nl | Iq4Xs => {
            let blocks = bytes.chunks_exact(encoding.block_bytes());
            blocks.zip(values.chunks_exact_mut(encoding.block_len())).for_each(|(block, out)| decode_iq4(block, out));
        }
    }
}

/// Candle lacks these two. IQ4_XS is eight IQ4_NL blocks that share a scale, each with a 6-bit factor.
fn decode_iq4(block: &[u8], values: &mut [f32]) {
    let (head, nibbles) = block.split_at(block.len() - values.len() / 2);
    for (group, (nibbles, values)) in nibbles.chunks_exact(16).zip(values.chunks_exact_mut(32)).enumerate() {
        let mut scale = f16::from_le_bytes([head[0], head[1]]).to_f32();
        if head.len() > 2 {
            let low = (head[4 + group / 2] >> (4 * (group % 2))) & 15;
            let high = (head[2 + group / 4] >> (2 * (group % 4))) & 3;
            scale *= f32::from(low | (high << 4)) - 32.0;
        }
        for (i, value) in values.iter_mut().enumerate() {
            *value = scale * f32::from(IQ4_LEVELS[usize::from((nibbles[i % 16] >> (4 * (i / 16))) & 15)]);
        }
    }
}

fn blocks<B: GgmlType>(bytes: &[u8]) -> &[B] {
    // SAFETY: Candle's blocks are `repr(C)` numbers without padding, so any bytes are valid ones.
    let (before, blocks, after) = unsafe { bytes.align_to() };
    assert!(before.is_empty() && after.is_empty());
    blocks
}
