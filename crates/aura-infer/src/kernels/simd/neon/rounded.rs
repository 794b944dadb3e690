//! Signed bytes times signed bytes. The instruction sums in 32 bits, so both sides keep all their 8 bits.

use std::arch::aarch64::*;

use super::{dot, dot_four, load_quads, round_to_bytes};
use crate::kernels::simd::rounded::{GROUP, Group, ROWS, Side, Step};

/// Four registers of rows by four tokens keep 16 sums in registers.
pub const TOKENS: usize = 4;
/// What is added to each weight.
pub const OFFSET: i32 = 0;

#[target_feature(enable = "dotprod")]
#[inline]
pub fn add_group(steps: &[Step], scales: &[f32; ROWS], inputs: &[Group; TOKENS], totals: &mut [[f32; ROWS]; TOKENS]) {
    // SAFETY: a step is four aligned registers.
    let load = |step: &Step, part: usize| unsafe { (*std::ptr::from_ref(step).cast::<[int32x4_t; 4]>())[part] };
    let mut sums = [[vdupq_n_s32(0); 4]; TOKENS];
    let (fours, rest) = steps[..steps.len().min(GROUP / 4)].as_chunks();
    for (index, [a, b, c, d]) in fours.iter().enumerate() {
        for part in 0..4 {
            let weights = [load(a, part), load(b, part), load(c, part), load(d, part)];
            for (sums, group) in sums.iter_mut().zip(inputs) {
                sums[part] = dot_four(sums[part], weights, load_quads(&group.quads.as_chunks().0[index]));
            }
        }
    }
    for (index, step) in (4 * fours.len()..GROUP / 4).zip(rest) {
        for (sums, group) in sums.iter_mut().zip(inputs) {
            for (part, sums) in sums.iter_mut().enumerate() {
                *sums = dot::<0>(*sums, load(step, part), vdupq_n_s32(group.quads[index]));
            }
        }
    }
    for token in 0..TOKENS {
        for (part, sums) in sums[token].into_iter().enumerate() {
            let sums = vmulq_n_f32(vcvtq_f32_s32(sums), inputs[token].scale);
            // SAFETY: each quarter of 16 numbers is one register.
            unsafe {
                let (scales, total) = (scales.as_ptr().add(4 * part), totals[token].as_mut_ptr().add(4 * part));
                vst1q_f32(total, vfmaq_f32(vld1q_f32(total), sums, vld1q_f32(scales)));
            }
        }
    }
}

#[target_feature(enable = "dotprod")]
#[inline]
pub fn round_whole(values: &[f32; GROUP], _: Side) -> Group {
    let mut quads = [0; GROUP / 4];
    Group { scale: round_to_bytes(values, &mut quads), quads }
}
