//! Weights and inputs of a byte each, with a scale for every 128 of them.

use super::cpu::rounded::{OFFSET, TOKENS, add_group, round_whole};

pub(super) const GROUP: usize = 128;
pub(super) const ROWS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Weights,
    Inputs,
}

/// Up to 128 numbers of one row or token.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Group {
    /// Four signed bytes in each.
    pub quads: [i32; GROUP / 4],
    pub scale: f32,
    /// Two 16-bit sums to begin with, which cancel the weights' offset.
    #[cfg(target_arch = "x86_64")]
    pub start: i32,
}

/// Four columns of each of 16 rows.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Step(pub [[u8; 4]; ROWS]);

/// Both lists go through all the columns of 16 rows, and then on to the next 16.
pub struct Weights {
    rows: usize,
    columns: usize,
    steps: Vec<Step>,
    scales: Vec<[f32; ROWS]>,
}

impl Weights {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
    #[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
    pub fn new(values: &[f32], columns: usize) -> Self {
        let (rows, depth, groups) = (values.len() / columns, columns.div_ceil(4), columns.div_ceil(GROUP));
        let mut steps = vec![Step([[OFFSET as u8; 4]; ROWS]); rows.div_ceil(ROWS) * depth];
        let mut scales = vec![[0.0; ROWS]; rows.div_ceil(ROWS) * groups];
        for (row, values) in values.chunks_exact(columns).enumerate() {
            let steps = steps[row / ROWS * depth..][..depth].chunks_mut(GROUP / 4);
            for ((values, steps), scales) in values.chunks(GROUP).zip(steps).zip(&mut scales[row / ROWS * groups..]) {
                let group = round(values, Side::Weights);
                scales[row % ROWS] = group.scale;
                for (step, quad) in steps.iter_mut().zip(group.quads) {
                    step.0[row % ROWS] = quad.to_le_bytes().map(|byte| byte.wrapping_add(OFFSET as u8));
                }
            }
        }
        Self { rows, columns, steps, scales }
    }

    pub fn by_column(&self) -> Vec<f32> {
        let (depth, groups) = (self.columns.div_ceil(4), self.columns.div_ceil(GROUP));
        let mut values = vec![0.0; self.columns * self.rows];
        for (column, values) in values.chunks_exact_mut(self.rows).enumerate() {
            for (tile, values) in values.chunks_mut(ROWS).enumerate() {
                let (step, scales) =
                    (&self.steps[tile * depth + column / 4], &self.scales[tile * groups + column / GROUP]);
                for ((value, quad), scale) in values.iter_mut().zip(&step.0).zip(scales) {
                    *value = scale * f32::from(quad[column % 4].wrapping_sub(OFFSET as u8) as i8);
                }
            }
        }
        values
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
    #[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
    pub fn add_to(&self, out: &mut [f32], input: &[f32]) {
        let (rows, columns) = (self.rows, self.columns);
        let groups = columns.div_ceil(GROUP);
        // For each run of tokens, their first groups, then their second. Tokens that fill up the last run are zeroes.
        let mut inputs = vec![[Group::default(); TOKENS]; (input.len() / columns).div_ceil(TOKENS) * groups];
        for (token, values) in input.chunks_exact(columns).enumerate() {
            for (values, run) in values.chunks(GROUP).zip(&mut inputs[token / TOKENS * groups..]) {
                run[token % TOKENS] = round(values, Side::Inputs);
            }
        }
        let tiles = self.steps.chunks_exact(columns.div_ceil(4)).zip(self.scales.chunks_exact(groups));
        for (first, (steps, scales)) in (0..rows).step_by(ROWS).zip(tiles) {
            for (inputs, out) in inputs.chunks_exact(groups).zip(out.chunks_mut(TOKENS * rows)) {
                let mut totals = [[0.0; ROWS]; TOKENS];
                for ((steps, scales), inputs) in steps.chunks(GROUP / 4).zip(scales).zip(inputs) {
                    add_group(steps, scales, inputs, &mut totals);
                }
                for (token, totals) in totals.iter().enumerate() {
                    let Some(out) = out.get_mut(token * rows + first..(token + 1) * rows) else { break };
                    match out.first_chunk_mut::<ROWS>() {
                        Some(whole) => *whole = std::array::from_fn(|row| whole[row] + totals[row]),
                        None => out.iter_mut().zip(totals).for_each(|(out, total)| *out += total),
                    }
                }
            }
        }
    }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
#[inline]
fn round(values: &[f32], side: Side) -> Group {
    values.first_chunk().map(|whole| round_whole(whole, side)).unwrap_or_else(|| {
        let mut padded = [0.0; GROUP];
        padded[..values.len()].copy_from_slice(values);
        round_whole(&padded, side)
    })
}
