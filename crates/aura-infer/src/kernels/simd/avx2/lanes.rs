//! Vectors of eight 32-bit lanes, in one register each.

use std::arch::x86_64::*;
use std::mem::transmute;

pub type Words = __m256i;
pub type Floats = __m256;

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn load_words(bytes: &[u8]) -> Words {
    // SAFETY: the slice has the 32 bytes.
    unsafe { bytes[..32].as_ptr().cast::<Words>().read_unaligned() }
}

/// Eight unsigned 16-bit numbers.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn load_shorts(bytes: &[u8]) -> Words {
    _mm256_cvtepu16_epi32(load_half(bytes))
}

/// Eight 16-bit floats.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn load_halves(bytes: &[u8]) -> Floats {
    _mm256_cvtph_ps(load_half(bytes))
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn splat(value: f32) -> Floats {
    _mm256_set1_ps(value)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn splat_word(value: i32) -> Words {
    _mm256_set1_epi32(value)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn up(words: Words, by: usize) -> Words {
    _mm256_sllv_epi32(words, splat_word(by as i32))
}

/// Keeps the sign.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn down(words: Words, by: usize) -> Words {
    _mm256_srav_epi32(words, splat_word(by as i32))
}

/// `count` bits of each byte, from `shift` on.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn bits_of_bytes(words: Words, shift: usize, count: u32) -> Words {
    and(_mm256_srlv_epi32(words, splat_word(shift as i32)), _mm256_set1_epi8((1 << count) - 1))
}

/// Replaces each byte, which is below 16, by its entry in the table.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn look_up(table: &[i8; 16], words: Words) -> Words {
    // SAFETY: the table has 16 bytes.
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(table.as_ptr().cast()) }), words)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn and(a: Words, b: Words) -> Words {
    _mm256_and_si256(a, b)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn or(a: Words, b: Words) -> Words {
    _mm256_or_si256(a, b)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn subtract(a: Words, b: Words) -> Words {
    _mm256_sub_epi32(a, b)
}

/// The same numbers.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn to_floats(words: Words) -> Floats {
    _mm256_cvtepi32_ps(words)
}

/// The same bits.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn as_floats(words: Words) -> Floats {
    _mm256_castsi256_ps(words)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn multiply(a: Floats, b: Floats) -> Floats {
    _mm256_mul_ps(a, b)
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn multiply_add(a: Floats, b: Floats, sums: Floats) -> Floats {
    _mm256_fmadd_ps(a, b, sums)
}

/// The sum of each vector's lanes.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn sum_each([a, b, c, d]: [Floats; 4]) -> [f32; 4] {
    let sums = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
    // SAFETY: the register is four numbers.
    unsafe { transmute(_mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps::<1>(sums))) }
}

/// Asks for the cache line at this address, which need not be valid.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn prefetch(at: *const u8) {
    _mm_prefetch::<_MM_HINT_T0>(at.cast());
}

#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
fn load_half(bytes: &[u8]) -> __m128i {
    // SAFETY: the slice has the 16 bytes.
    unsafe { _mm_loadu_si128(bytes[..16].as_ptr().cast()) }
}
