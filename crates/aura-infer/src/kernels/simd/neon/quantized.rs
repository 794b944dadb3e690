//! Rounds a group of inputs, and multiplies it by a group of weights.

use std::arch::aarch64::*;

use super::lanes::{Floats, multiply, multiply_add, splat, to_floats};
use super::{dot_four, load_quads, round_to_bytes};
use crate::kernels::PANEL;
use crate::kernels::simd::unpack::{Traits, Weights};
use crate::kernels::simd::{GROUP, Group, encoding};

/// How many tokens meet a group of weights at a time, to hide each other's latencies.
pub const TOKENS: usize = 2;

#[target_feature(enable = "dotprod")]
#[inline]
pub fn round(values: &[f32; GROUP], group: &mut Group) {
    group.scale = round_to_bytes(values, &mut group.quads);
    let sum = |half: usize| vaddlvq_s8(vreinterpretq_s8_s32(load_quads(&group.quads.as_chunks().0[half])));
    let [low, high] = [sum(0), sum(1)];
    group.sum = group.scale * f32::from(low + high);
    group.half_sums = [group.scale * f32::from(low), group.scale * f32::from(high)];
}

/// Adds each row's dot product with each group.
#[target_feature(enable = "dotprod")]
#[inline]
pub fn add_products<const E: u32, const N: usize>(
    weights: &Weights,
    groups: &[Group; N],
    sums: &mut [[f32; PANEL]; N],
) {
    let Traits { signed, halved } = const { Traits::of(encoding(E)) };
    for (group, sums) in groups.iter().zip(sums) {
        // SAFETY: eight `f32` are one vector.
        let mut totals = unsafe { sums.as_ptr().cast::<Floats>().read_unaligned() };
        let mut wide = [vdupq_n_s32(0); 2];
        for part in 0..2 {
            let ([a, b, c, d], inputs) =
                (weights.quads.as_chunks().0[part], load_quads(&group.quads.as_chunks().0[part]));
            wide = [
                dot_four(wide[0], [a[0], b[0], c[0], d[0]], inputs),
                dot_four(wide[1], [a[1], b[1], c[1], d[1]], inputs),
            ];
            if halved || part == 1 {
                let (part, sum) = if halved { (part, group.half_sums[part]) } else { (0, group.sum) };
                if !signed {
                    totals = multiply_add(weights.offsets[part], splat(sum), totals);
                }
                totals = multiply_add(to_floats(wide), multiply(weights.scales[part], splat(group.scale)), totals);
                wide = [vdupq_n_s32(0); 2];
            }
        }
        // SAFETY: as above.
        unsafe { sums.as_mut_ptr().cast::<Floats>().write_unaligned(totals) };
    }
}
