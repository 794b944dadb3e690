//! Quantized weights times 8-bit inputs. Each group of weights is unpacked into registers once, and serves every token.

use std::array;

use super::LOOKAHEAD;
use super::cpu::lanes;
use super::cpu::quantized::{TOKENS, add_products, round};
use super::unpack::unpack;
use crate::kernels::PANEL;
use crate::kernels::matrix::{Tile, with_tiles};

pub const GROUP: usize = 32;

/// 32 inputs of one token. They are laid out as the kernel reads them: the first group of every token, then the second.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Group {
    /// Four signed bytes in each.
    pub(super) quads: [i32; 8],
    pub(super) scale: f32,
    /// Of all the rounded inputs, and of each half.
    pub(super) sum: f32,
    pub(super) half_sums: [f32; 2],
}

/// Fills `groups`, beginning with each token's group number `first`.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
pub fn quantize(input: &[f32], columns: usize, first: usize, groups: &mut [Group]) {
    for (index, groups) in groups.chunks_exact_mut(input.len() / columns).enumerate() {
        for (token, group) in groups.iter_mut().enumerate() {
            round(&input[token * columns + (first + index) * GROUP..].as_chunks().0[0], group);
        }
    }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
pub fn multiply<const E: u32>(panels: &[&[u8]], groups: &[Group], tiles: &mut Tile) {
    if tiles.len() == panels.len() {
        return one_token::<E>(panels, groups, tiles);
    }
    for (panel, tile) in with_tiles(panels, tiles) {
        many_tokens::<E>(panel, groups, tile);
    }
}

/// The panels advance together, each as a stream of its own from memory.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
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

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
#[inline(never)]
fn many_tokens<const E: u32>(panel: &[u8], groups: &[Group], tile: &mut Tile) {
    let encoding = const { super::encoding(E) };
    let mut groups = groups.chunks_exact(tile.len());
    let (runs, rest) = tile.as_chunks_mut();
    for block in panel.chunks_exact(PANEL * encoding.block_bytes()) {
        for g in 0..encoding.block_len() / GROUP {
            prefetch::<E>(block, g, LOOKAHEAD);
            let weights = unpack::<E, 8>(block, g);
            let (group_runs, group_rest) = groups.next().unwrap_or_default().as_chunks();
            for (sums, groups) in runs.iter_mut().zip(group_runs) {
                add_products::<E, TOKENS>(&weights, groups, sums);
            }
            for (sums, group) in rest.iter_mut().zip(group_rest) {
                add_products::<E, 1>(&weights, array::from_ref(group), array::from_mut(sums));
            }
        }
    }
}

/// Asks for one group's share of the bytes that lie `ahead`.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
#[inline]
fn prefetch<const E: u32>(block: &[u8], g: usize, ahead: usize) {
    let share = const { PANEL * super::encoding(E).block_bytes() * GROUP / super::encoding(E).block_len() };
    for line in 0..share.div_ceil(64) {
        lanes::prefetch(block.as_ptr().wrapping_add(ahead + g * share + 64 * line));
    }
}
