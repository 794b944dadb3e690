//! Causal attention over a cache of 16-bit keys and values.
//!
//! A head's keys are stored in tiles of 16 positions, dimension by dimension. Scoring keys and mixing values are then
//! the same sum of scaled vectors, and each vector that is loaded serves up to six queries.

use std::io;
use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::memory::Disjoint;
use super::steps::softmax;
use super::{Compute, Pages, Rotation, soft_cap};
use crate::{Error, Result};

pub const LANES: usize = 16;
const QUERIES_PER_TASK: usize = 6;

#[derive(Clone, Copy)]
pub struct Heads {
    pub queries: usize,
    /// Of keys and values. Each serves an equal run of the query heads.
    pub shared: usize,
    pub size: usize,
}

pub struct Cache {
    pages: Pages,
    heads: Heads,
    positions: usize,
}

/// One layer's attention for a batch of tokens.
#[derive(Clone, Copy)]
pub struct Attention<'a> {
    pub layer: usize,
    /// The position of the batch's first token.
    pub start: usize,
    pub rotation: &'a Rotation,
    pub scale: f32,
    pub cap: Option<f32>,
    /// How many positions a token sees, its own included.
    pub window: usize,
}

/// Rows that begin `stride` items apart.
#[derive(Clone, Copy)]
pub struct Strided<'a, T> {
    pub items: &'a [T],
    pub stride: usize,
}

impl<T> Strided<'_, T> {
    pub fn holds(&self, rows: usize, columns: usize) -> bool {
        rows == 0 || (rows - 1) * self.stride + columns <= self.items.len()
    }
}

impl Cache {
    pub fn new(heads: Heads, layers: usize, capacity: usize) -> Result<Self> {
        let positions = capacity.next_multiple_of(LANES);
        let factors = [layers, heads.shared, positions, 2 * heads.size.next_multiple_of(LANES)];
        let bytes = factors.into_iter().try_fold(size_of::<f16>(), usize::checked_mul);
        let pages = Pages::sparse(bytes.ok_or(Error::Memory(io::ErrorKind::OutOfMemory.into()))?)?;
        Ok(Self { pages, heads, positions })
    }

    /// A layer's part, and the length of each head's: its keys, and then as much again for its values.
    fn layer(&mut self, layer: usize) -> (&mut [f16], usize) {
        let per_head = 2 * self.positions * self.heads.size.next_multiple_of(LANES);
        (&mut self.pages.halves()[layer * self.heads.shared * per_head..][..self.heads.shared * per_head], per_head)
    }
}

impl Compute {
    /// Rotates the batch's keys, and stores them with its values.
    pub fn remember(&self, attention: Attention, keys: &[f32], values: &[f32], cache: &mut Cache) {
        let Heads { shared, size, .. } = cache.heads;
        let tokens = keys.len() / (shared * size);
        let (layer, per_head) = cache.layer(attention.layer);
        let heads_per_task = LANES.div_ceil(tokens);
        self.pool.for_chunks(layer, heads_per_task * per_head, |task, heads| {
            let (mut key, mut halves) = (vec![0.0; size], vec![f16::ZERO; size]);
            for (head, stored) in (task * heads_per_task..).zip(heads.chunks_exact_mut(per_head)) {
                let (stored_keys, stored_values) = stored.split_at_mut(per_head / 2);
                for (token, position) in (attention.start..).take(tokens).enumerate() {
                    let at = (token * shared + head) * size;
                    key.copy_from_slice(&keys[at..][..size]);
                    attention.rotation.apply(token, &mut key);
                    halves.convert_from_f32_slice(&key);
                    let tile = &mut stored_keys[position / LANES * LANES * size..][..LANES * size];
                    for (dimension, half) in tile.as_chunks_mut::<LANES>().0.iter_mut().zip(&halves) {
                        dimension[position % LANES] = *half;
                    }
                    let stored = &mut stored_values[position * size.next_multiple_of(LANES)..][..size];
                    stored.convert_from_f32_slice(&values[at..][..size]);
                }
            }
        });
    }

    /// The batch must have been remembered. `queries` are not yet rotated.
    pub fn attend(&self, attention: Attention, queries: &[f32], cache: &mut Cache, mixed: &mut [f32]) {
        let heads = cache.heads;
        let (size, group) = (heads.size, heads.queries / heads.shared);
        let per_shared = queries.len() / (heads.shared * size);
        let tasks = per_shared.div_ceil(QUERIES_PER_TASK);
        let (layer, per_head) = cache.layer(attention.layer);
        let mixed = Disjoint::new(mixed);
        self.pool.run(heads.shared * tasks, &|task| {
            let (head, task) = (task / tasks, task % tasks);
            let members = per_shared * task / tasks..per_shared * (task + 1) / tasks;
            let place = |member| (member / group * heads.queries + head * group + member % group) * size;
            let (mut rows, mut seen) = (Vec::with_capacity(members.len() * size), Vec::with_capacity(members.len()));
            for (row, member) in members.clone().enumerate() {
                rows.extend(queries[place(member)..][..size].iter().map(|value| value * attention.scale));
                attention.rotation.apply(member / group, &mut rows[row * size..]);
                let end = attention.start + member / group + 1;
                seen.push(end.saturating_sub(attention.window)..end);
            }
            let mix = [Self::mix::<1>, Self::mix::<2>, Self::mix::<3>, Self::mix::<4>, Self::mix::<5>, Self::mix::<6>];
            mix[seen.len() - 1](self, &mut rows, &seen, &layer[head * per_head..][..per_head], attention.cap);
            for (row, member) in rows.chunks_exact(size).zip(members) {
                // SAFETY: no other task has this token's head.
                unsafe { mixed.part(place(member)..place(member) + size) }.copy_from_slice(row);
            }
        });
    }

    /// Replaces `N` queries, in the order of their positions, by their mixes of the values that they see.
    fn mix<const N: usize>(&self, rows: &mut [f32], seen: &[Range<usize>], stored: &[f16], cap: Option<f32>) {
        let (keys, values) = stored.split_at(stored.len() / 2);
        let size = rows.len() / N;
        let first = seen[0].start / LANES * LANES;
        let depth = seen[N - 1].end - first;
        let stride = depth.next_multiple_of(LANES);

        let mut scores = vec![0.0; N * stride];
        for at in (0..stride).step_by(LANES) {
            let tile = Strided { items: &keys[(first + at) * size..], stride: LANES };
            let sums = self.weigh::<N>(Strided { items: rows, stride: size }, tile, size);
            for (row, sums) in sums.iter().enumerate() {
                scores[row * stride + at..][..LANES].copy_from_slice(sums);
            }
        }
        let mut totals = [0.0; N];
        for ((scores, seen), total) in scores.chunks_exact_mut(stride).zip(seen).zip(&mut totals) {
            self.widened(
                #[inline(always)]
                || {
                    if let Some(cap) = cap {
                        soft_cap(scores, cap);
                    }
                    scores[..seen.start - first].fill(f32::NEG_INFINITY);
                    scores[seen.end - first..].fill(f32::NEG_INFINITY);
                    *total = softmax(scores.as_chunks_mut().0);
                },
            );
        }
        let padded = size.next_multiple_of(LANES);
        for at in (0..size).step_by(LANES) {
            let values = Strided { items: &values[first * padded + at..], stride: padded };
            let sums = self.weigh::<N>(Strided { items: &scores, stride }, values, depth);
            for ((row, sums), total) in rows.chunks_exact_mut(size).zip(sums).zip(totals) {
                row[at..].iter_mut().zip(sums).for_each(|(mixed, sum)| *mixed = sum / total);
            }
        }
    }

    /// For each row of `factors`, the sum of the first `depth` rows of `vectors`, each times its factor.
    fn weigh<const N: usize>(&self, factors: Strided<f32>, vectors: Strided<f16>, depth: usize) -> [[f32; LANES]; N] {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the CPU has the features.
            return unsafe { super::avx2::weigh(factors, vectors, depth) };
        }
        assert!(factors.holds(N, depth) && vectors.holds(depth, LANES));
        let (mut sums, mut vector) = ([[0.0; LANES]; N], [0.0; LANES]);
        for step in 0..depth {
            vectors.items[step * vectors.stride..][..LANES].convert_to_f32_slice(&mut vector);
            for (row, sums) in sums.iter_mut().enumerate() {
                let factor = factors.items[row * factors.stride + step];
                sums.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
            }
        }
        sums
    }
}
