//! Quantized weights times 8-bit inputs. Each group of weights is unpacked into registers once, and serves every token.

use std::arch::x86_64::*;
use std::array;

use super::LOOKAHEAD;
use super::unpack::{Traits, Weights, unpack};
use crate::kernels::PANEL;
use crate::kernels::matrix::{Tile, with_tiles};

pub const GROUP: usize = 32;

/// 32 inputs of one token. They are laid out as the kernel reads them: the first group of every token, then the second.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Group {
    /// Four signed bytes in each.
    quads: [i32; 8],
    scale: f32,
    /// Of all the rounded inputs, and of each half.
    sum: f32,
    half_sums: [f32; 2],
}

/// Fills `groups`, beginning with each token's group number `first`.
#[target_feature(enable = "avx2,fma,f16c")]
pub fn quantize(input: &[f32], columns: usize, first: usize, groups: &mut [Group]) {
    for (index, groups) in groups.chunks_exact_mut(input.len() / columns).enumerate() {
        for (token, group) in groups.iter_mut().enumerate() {
            let values = &input[token * columns + (first + index) * GROUP..][..GROUP];
            // SAFETY: the slice has 32 numbers.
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
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
pub fn multiply<const E: u32>(panels: &[&[u8]], groups: &[Group], tiles: &mut Tile) {
    if tiles.len() == panels.len() {
        return one_token::<E>(panels, groups, tiles);
    }
    for (panel, tile) in with_tiles(panels, tiles) {
        many_tokens::<E>(panel, groups, tile);
    }
}

/// The panels advance together, each as a stream of its own from memory.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline(never)]
fn one_token<const E: u32>(panels: &[&[u8]], groups: &[Group], tiles: &mut Tile) {
    let encoding = const { super::encoding(E) };
    let (per_block, size) = (encoding.block_len() / GROUP, PANEL * encoding.block_bytes());
    for (index, groups) in groups.chunks_exact(per_block).enumerate() {
        for (panel, tile) in panels.iter().zip(&mut *tiles) {
            let (block, mut sums) = (&panel[index * size..][..size], [*tile]);
            // Unrolling makes every shift a constant.
            macro_rules! unrolled {
                ($($g:literal)*) => {$(
                    if $g < per_block {
                        prefetch::<E>(block, $g, LOOKAHEAD / 2);
                        add_products::<E, 1>(&unpack::<E, $g>(block, $g), array::from_ref(&groups[$g]), &mut sums);
                    }
                )*};
            }
            unrolled!(0 1 2 3 4 5 6 7);
            [*tile] = sums;
        }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline(never)]
fn many_tokens<const E: u32>(panel: &[u8], groups: &[Group], tile: &mut Tile) {
    let encoding = const { super::encoding(E) };
    let mut groups = groups.chunks_exact(tile.len());
    let (fours, rest) = tile.as_chunks_mut();
    for block in panel.chunks_exact(PANEL * encoding.block_bytes()) {
        for g in 0..encoding.block_len() / GROUP {
            prefetch::<E>(block, g, LOOKAHEAD);
            let weights = unpack::<E, 8>(block, g);
            let (group_fours, group_rest) = groups.next().unwrap_or_default().as_chunks();
            for (sums, groups) in fours.iter_mut().zip(group_fours) {
                add_products::<E, 4>(&weights, groups, sums);
            }
            for (sums, group) in rest.iter_mut().zip(group_rest) {
                add_products::<E, 1>(&weights, array::from_ref(group), array::from_mut(sums));
            }
        }
    }
}

/// Asks for one group's share of the bytes that lie `ahead`.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
fn prefetch<const E: u32>(block: &[u8], g: usize, ahead: usize) {
    let share = const { PANEL * super::encoding(E).block_bytes() * GROUP / super::encoding(E).block_len() };
    for line in 0..share.div_ceil(64) {
        _mm_prefetch::<_MM_HINT_T0>(block.as_ptr().wrapping_add(ahead + g * share + 64 * line).cast());
    }
}

/// Adds each row's dot product with each group. Several tokens at a time hide each other's latencies.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
fn add_products<const E: u32, const N: usize>(weights: &Weights, groups: &[Group; N], sums: &mut [[f32; PANEL]; N]) {
    let Traits { largest, signed, halved } = const { Traits::of(super::encoding(E)) };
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
