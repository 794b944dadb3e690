//! The instructions of 64-bit Arm CPUs with NEON's dot products, which came with Armv8.2.

pub mod lanes;
pub mod quantized;
pub mod rounded;

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

pub fn is_available() -> bool {
    cfg!(target_endian = "little") && is_aarch64_feature_detected!("dotprod")
}

/// Adds to each lane of `sums` the dot product of its four bytes of `weights` with one lane of `inputs`.
///
/// This is `vdotq_laneq_s32`, which stable Rust lacks.
#[target_feature(enable = "dotprod")]
#[inline]
fn dot<const LANE: usize>(mut sums: int32x4_t, weights: int32x4_t, inputs: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction touches only these registers.
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.4b[{}]",
            inout(vreg) sums, in(vreg) weights, in(vreg) inputs, const LANE,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// Adds four steps of dot products, one for each lane of `inputs`.
#[target_feature(enable = "dotprod")]
#[inline]
fn dot_four(sums: int32x4_t, [a, b, c, d]: [int32x4_t; 4], inputs: int32x4_t) -> int32x4_t {
    dot::<3>(dot::<2>(dot::<1>(dot::<0>(sums, a, inputs), b, inputs), c, inputs), d, inputs)
}

#[target_feature(enable = "dotprod")]
#[inline]
fn load_quads(quads: &[i32; 4]) -> int32x4_t {
    // SAFETY: the array is one vector.
    unsafe { vld1q_s32(quads.as_ptr()) }
}

/// Rounds `values` to signed bytes, four in each of `quads`, and returns what a byte's unit is worth.
///
/// What is not a number spoils that scale, so that it shows in the result.
#[target_feature(enable = "dotprod")]
#[inline]
fn round_to_bytes<const COUNT: usize>(values: &[f32; COUNT], quads: &mut [i32]) -> f32 {
    assert!(COUNT == 4 * quads.len() && COUNT.is_multiple_of(16));
    // SAFETY: no caller goes past the last four numbers.
    let load = |index: usize| unsafe { vld1q_f32(values.as_ptr().add(4 * index)) };
    let mut most = vdupq_n_f32(0.0);
    for index in 0..COUNT / 4 {
        most = vmaxq_f32(most, vabsq_f32(load(index)));
    }
    let most = vmaxvq_f32(most);
    let factor = 127.0 / most.max(1e-30);
    let round = |index| vreinterpretq_s16_s32(vcvtnq_s32_f32(vmulq_n_f32(load(index), factor)));
    // Each number fits in its lowest byte, so narrowing is keeping every other part, twice.
    let narrow = |index| vreinterpretq_s8_s16(vuzp1q_s16(round(index), round(index + 1)));
    for (index, quads) in quads.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        // SAFETY: the array is one vector.
        unsafe { vst1q_s8(quads.as_mut_ptr().cast(), vuzp1q_s8(narrow(4 * index), narrow(4 * index + 2))) };
    }
    most * (1.0 / 127.0)
}
