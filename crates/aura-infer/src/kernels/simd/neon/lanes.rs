//! Vectors of eight 32-bit lanes, in two registers each.

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::transmute;

pub type Words = [int32x4_t; 2];
pub type Floats = [float32x4_t; 2];

#[target_feature(enable = "dotprod")]
#[inline]
pub fn load_words(bytes: &[u8]) -> Words {
    // SAFETY: the slice has the 32 bytes.
    unsafe { bytes[..32].as_ptr().cast::<Words>().read_unaligned() }
}

/// Eight unsigned 16-bit numbers.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn load_shorts(bytes: &[u8]) -> Words {
    let shorts = load_half(bytes);
    [vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(shorts))), vreinterpretq_s32_u32(vmovl_high_u16(shorts))]
}

/// Eight 16-bit floats.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn load_halves(bytes: &[u8]) -> Floats {
    let halves = vreinterpretq_f16_u16(load_half(bytes));
    [vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn splat(value: f32) -> Floats {
    [vdupq_n_f32(value); 2]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn splat_word(value: i32) -> Words {
    [vdupq_n_s32(value); 2]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn up(words: Words, by: usize) -> Words {
    [vshlq_s32(words[0], vdupq_n_s32(by as i32)), vshlq_s32(words[1], vdupq_n_s32(by as i32))]
}

/// Keeps the sign.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn down(words: Words, by: usize) -> Words {
    [vshlq_s32(words[0], vdupq_n_s32(-(by as i32))), vshlq_s32(words[1], vdupq_n_s32(-(by as i32)))]
}

/// `count` bits of each byte, from `shift` on.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn bits_of_bytes(words: Words, shift: usize, count: u32) -> Words {
    let (by, mask) = (vdupq_n_s8(-(shift as i8)), vdupq_n_u8((1 << count) - 1));
    let bits = |words| vreinterpretq_s32_u8(vandq_u8(vshlq_u8(vreinterpretq_u8_s32(words), by), mask));
    [bits(words[0]), bits(words[1])]
}

/// Replaces each byte, which is below 16, by its entry in the table.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn look_up(table: &[i8; 16], words: Words) -> Words {
    // SAFETY: the table has 16 bytes.
    let table = unsafe { vld1q_s8(table.as_ptr()) };
    [
        vreinterpretq_s32_s8(vqtbl1q_s8(table, vreinterpretq_u8_s32(words[0]))),
        vreinterpretq_s32_s8(vqtbl1q_s8(table, vreinterpretq_u8_s32(words[1]))),
    ]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn and(a: Words, b: Words) -> Words {
    [vandq_s32(a[0], b[0]), vandq_s32(a[1], b[1])]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn or(a: Words, b: Words) -> Words {
    [vorrq_s32(a[0], b[0]), vorrq_s32(a[1], b[1])]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn subtract(a: Words, b: Words) -> Words {
    [vsubq_s32(a[0], b[0]), vsubq_s32(a[1], b[1])]
}

/// The same numbers.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn to_floats(words: Words) -> Floats {
    [vcvtq_f32_s32(words[0]), vcvtq_f32_s32(words[1])]
}

/// The same bits.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn as_floats(words: Words) -> Floats {
    [vreinterpretq_f32_s32(words[0]), vreinterpretq_f32_s32(words[1])]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn multiply(a: Floats, b: Floats) -> Floats {
    [vmulq_f32(a[0], b[0]), vmulq_f32(a[1], b[1])]
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn multiply_add(a: Floats, b: Floats, sums: Floats) -> Floats {
    [vfmaq_f32(sums[0], a[0], b[0]), vfmaq_f32(sums[1], a[1], b[1])]
}

/// The sum of each vector's lanes.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn sum_each([a, b, c, d]: [Floats; 4]) -> [f32; 4] {
    let fold = |[low, high]: Floats| vaddq_f32(low, high);
    // SAFETY: the register is four numbers.
    unsafe { transmute(vpaddq_f32(vpaddq_f32(fold(a), fold(b)), vpaddq_f32(fold(c), fold(d)))) }
}

/// Asks for the cache line at this address, which need not be valid.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn prefetch(at: *const u8) {
    // SAFETY: the instruction is only a hint, and never faults.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) at, options(readonly, nostack, preserves_flags)) };
}

#[target_feature(enable = "dotprod")]
#[inline]
fn load_half(bytes: &[u8]) -> uint16x8_t {
    // SAFETY: the slice has the 16 bytes.
    vreinterpretq_u16_u8(unsafe { vld1q_u8(bytes[..16].as_ptr()) })
}
