//! Rounds a group of inputs, and multiplies it by a group of weights.

use std::arch::x86_64::*;

use crate::gguf::Encoding::*;
use crate::kernels::PANEL;
use crate::kernels::simd::unpack::{Traits, Weights};
use crate::kernels::simd::{GROUP, Group, encoding};

/// How many tokens meet a group of weights at a time, to hide each other's latencies.
pub const TOKENS: usize = 4;

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn round(values: &[f32; GROUP], group: &mut Group) {
    // SAFETY: the array has 32 numbers.
    let [a, b, c, d] = unsafe { values.as_ptr().cast::<[__m256; 4]>().read_unaligned() };
    let size = |v| _mm256_andnot_ps(_mm256_set1_ps(-0.0), v);
    let most = _mm256_max_ps(_mm256_max_ps(size(a), size(b)), _mm256_max_ps(size(c), size(d)));
    let most = _mm256_max_ps(most, _mm256_permute2f128_ps::<1>(most, most));
    let most = _mm256_max_ps(most, _mm256_permute_ps::<0b01_00_11_10>(most));
    let most = _mm256_max_ps(most, _mm256_permute_ps::<0b10_11_00_01>(most));
    let factor = _mm256_div_ps(_mm256_set1_ps(127.0), _mm256_max_ps(most, _mm256_set1_ps(1e-30)));
    let round = |v| _mm256_cvtps_epi32(_mm256_mul_ps(v, factor));
    let [a, b, c, d] = [round(a), round(b), round(c), round(d)];
    let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    // SAFETY: eight `i32` are one vector.
    unsafe { _mm256_storeu_si256(group.quads.as_mut_ptr().cast(), bytes) };

    // Sums of absolute differences add bytes quickly, but only unsigned ones.
    let sums = _mm256_sad_epu8(_mm256_xor_si256(bytes, _mm256_set1_epi8(-128)), _mm256_setzero_si256());
    let sums = _mm256_add_epi32(sums, _mm256_srli_si256::<8>(sums));
    let [low, high] = [_mm256_extract_epi32::<0>(sums) - 16 * 128, _mm256_extract_epi32::<4>(sums) - 16 * 128];
    group.scale = _mm256_cvtss_f32(most) * (1.0 / 127.0);
    group.sum = group.scale * (low + high) as f32;
    group.half_sums = [group.scale * low as f32, group.scale * high as f32];
}

/// Adds each row's dot product with each group.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn add_products<const E: u32, const N: usize>(
    weights: &Weights,
    groups: &[Group; N],
    sums: &mut [[f32; PANEL]; N],
) {
    let Traits { signed, halved } = const { Traits::of(encoding(E)) };
    // The greatest magnitude of a weight's byte.
    let largest = match const { encoding(E) } {
        Q2K => 3,
        Q3K => 7,
        Q4_0 | Q4_1 | Q4K => 15,
        Q5_0 | Q5_1 | Q5K => 31,
        Q6K => 63,
        _ => 128,
    };
    let parts = if halved { 2 } else { 1 };
    // A multiplication gives 16-bit sums of two products. This many of them can be added before they must be widened.
    let run = 1 << (i16::MAX as usize / (2 * 127 * largest)).min(8 / parts).ilog2();
    // SAFETY: eight `f32` are one vector.
    let mut totals = unsafe { sums.as_ptr().cast::<[__m256; N]>().read_unaligned() };
    for part in 0..parts {
        let mut wide = [_mm256_setzero_si256(); N];
        for start in 0..8 / parts / run {
            let mut narrow = [_mm256_setzero_si256(); N];
            for step in 0..run {
                let quad = 4 * part + start * run + step;
                for n in 0..N {
                    let (w, x) = (weights.quads[quad], _mm256_set1_epi32(groups[n].quads[quad]));
                    // The instruction wants one side unsigned, so the weights' signs move to the inputs.
                    let (w, x) = if signed { (_mm256_abs_epi8(w), _mm256_sign_epi8(x, w)) } else { (w, x) };
                    narrow[n] = _mm256_add_epi16(narrow[n], _mm256_maddubs_epi16(w, x));
                }
            }
            for n in 0..N {
                wide[n] = _mm256_add_epi32(wide[n], _mm256_madd_epi16(narrow[n], _mm256_set1_epi16(1)));
            }
        }
        for n in 0..N {
            if !signed {
                let sum = if halved { groups[n].half_sums[part] } else { groups[n].sum };
                totals[n] = _mm256_fmadd_ps(weights.offsets[part], _mm256_set1_ps(sum), totals[n]);
            }
            let scale = _mm256_mul_ps(weights.scales[part], _mm256_set1_ps(groups[n].scale));
            totals[n] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(wide[n]), scale, totals[n]);
        }
    }
    // SAFETY: as above.
    unsafe { sums.as_mut_ptr().cast::<[__m256; N]>().write_unaligned(totals) };
}
