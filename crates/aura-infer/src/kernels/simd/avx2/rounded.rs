//! 7-bit weights times 8-bit inputs, summed in 16 bits.
//!
//! Widening the sums is half the multiplications of a usual 8-bit kernel. This one widens once for 128 columns, of which
//! each 16-bit lane sums 64. Those 64 weights and 64 inputs are scaled by their lengths as vectors, and no dot product
//! exceeds the product of the lengths, so the sum always fits. It may wrap on the way, which does no harm.
//! Of each four columns, the first two go to one lane, and the last two to its neighbour.

use std::arch::x86_64::*;

use crate::kernels::simd::rounded::{GROUP, Group, ROWS, Side, Step};

/// Two vectors of rows by six tokens keep twelve sums in registers.
pub const TOKENS: usize = 6;
/// The instruction wants one side unsigned, so this is added to each weight.
pub const OFFSET: i32 = 64;

/// The greatest magnitude of a number, and the greatest length of a lane's numbers before rounding.
struct Limits(f32, f32);
const WEIGHTS: Limits = Limits(63.0, 164.0);
const INPUTS: Limits = Limits(127.0, 190.0);
// Rounding moves each of 64 numbers by at most a half, and so their length by at most 4.
const _: () = assert!((WEIGHTS.1 + 4.0) * (INPUTS.1 + 4.0) < i16::MAX as f32);

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn add_group(steps: &[Step], scales: &[f32; ROWS], inputs: &[Group; TOKENS], totals: &mut [[f32; ROWS]; TOKENS]) {
    let mut sums = [[_mm256_setzero_si256(); 2]; TOKENS];
    for token in 0..TOKENS {
        sums[token] = [_mm256_set1_epi32(inputs[token].start); 2];
    }
    for (index, step) in steps[..steps.len().min(GROUP / 4)].iter().enumerate() {
        // SAFETY: a step is two aligned vectors.
        let weights = unsafe { *std::ptr::from_ref(step).cast::<[__m256i; 2]>() };
        for token in 0..TOKENS {
            let quad = _mm256_set1_epi32(inputs[token].quads[index]);
            for half in 0..2 {
                // Two products of at most 127 by 127 never saturate.
                sums[token][half] = _mm256_add_epi16(sums[token][half], _mm256_maddubs_epi16(weights[half], quad));
            }
        }
    }
    for token in 0..TOKENS {
        for (half, sums) in sums[token].into_iter().enumerate() {
            let wide = _mm256_cvtepi32_ps(_mm256_madd_epi16(sums, _mm256_set1_epi16(1)));
            let wide = _mm256_mul_ps(wide, _mm256_set1_ps(inputs[token].scale));
            // SAFETY: each half of 16 numbers is one vector.
            unsafe {
                let (scales, total) = (scales.as_ptr().add(8 * half), totals[token].as_mut_ptr().add(8 * half));
                _mm256_storeu_ps(total, _mm256_fmadd_ps(wide, _mm256_loadu_ps(scales), _mm256_loadu_ps(total)));
            }
        }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
pub fn round_whole(values: &[f32; GROUP], side: Side) -> Group {
    let Limits(largest, longest) = match side {
        Side::Weights => WEIGHTS,
        Side::Inputs => INPUTS,
    };
    // SAFETY: the array has 16 vectors, and no index is higher.
    let load = |index: usize| unsafe { _mm256_loadu_ps(values.as_ptr().add(8 * index)) };
    let (mut most, mut squares) = ([_mm256_setzero_ps(); 2], [_mm256_setzero_ps(); 2]);
    for index in 0..GROUP / 8 {
        let vector = load(index);
        most[index % 2] = _mm256_max_ps(most[index % 2], _mm256_andnot_ps(_mm256_set1_ps(-0.0), vector));
        squares[index % 2] = _mm256_fmadd_ps(vector, vector, squares[index % 2]);
    }
    let (most, squares) = (_mm256_max_ps(most[0], most[1]), _mm256_add_ps(squares[0], squares[1]));
    let most = _mm_max_ps(_mm256_castps256_ps128(most), _mm256_extractf128_ps::<1>(most));
    let squares = _mm_add_ps(_mm256_castps256_ps128(squares), _mm256_extractf128_ps::<1>(squares));
    let lengths = _mm_sqrt_ps(_mm_add_ps(squares, _mm_permute_ps::<0b10_11_00_01>(squares)));
    let scale =
        _mm_max_ps(_mm_mul_ps(most, _mm_set1_ps(1.0 / largest)), _mm_mul_ps(lengths, _mm_set1_ps(1.0 / longest)));
    let scale = _mm_max_ps(scale, _mm_permute_ps::<0b01_00_11_10>(scale));
    // The floor is above where squares vanish. What is not a number spoils the scale, so that it shows in the result.
    let spoilt =
        _mm_cvtss_f32(_mm_hadd_ps(lengths, lengths)) * 0.0 + _mm_cvtss_f32(_mm_movehl_ps(lengths, lengths)) * 0.0;
    let scale = _mm_cvtss_f32(_mm_max_ps(scale, _mm_permute_ps::<0b10_11_00_01>(scale))).max(1e-18) + spoilt;

    let (factor, mut quads, mut sums) = (_mm256_set1_ps(1.0 / scale), [0; GROUP / 4], _mm256_setzero_si256());
    for (index, quads) in quads.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let rounded = |part: usize| _mm256_cvtps_epi32(_mm256_mul_ps(load(4 * index + part), factor));
        let bytes =
            _mm256_packs_epi16(_mm256_packs_epi32(rounded(0), rounded(1)), _mm256_packs_epi32(rounded(2), rounded(3)));
        let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        sums = _mm256_sub_epi16(sums, _mm256_maddubs_epi16(_mm256_set1_epi8(OFFSET as i8), bytes));
        // SAFETY: eight `i32` are one vector.
        unsafe { _mm256_storeu_si256(quads.as_mut_ptr().cast(), bytes) };
    }
    let sums = _mm_add_epi16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
    let sums = _mm_add_epi16(sums, _mm_shuffle_epi32::<0b01_00_11_10>(sums));
    Group { quads, scale, start: _mm_cvtsi128_si32(_mm_add_epi16(sums, _mm_shuffle_epi32::<0b10_11_00_01>(sums))) }
}
