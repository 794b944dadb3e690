//! Causal attention. Each vector that is loaded from the cache serves several queries.

use std::ops::Range;

use half::slice::HalfFloatSliceExt;

use super::cache::{LANES, Stored, Vector};
use super::memory::Disjoint;
use super::steps::softmax;
use super::{Cache, Compute, Rotation, soft_cap};

/// Their sums fill twelve of the sixteen registers.
const QUERIES_PER_TASK: usize = 6;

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

impl Compute {
    /// The batch must have been remembered. `queries` are not yet rotated.
    pub fn attend(&self, attention: Attention, queries: &[f32], cache: &mut Cache, mixed: &mut [f32]) {
        let heads = cache.heads;
        let (size, group) = (heads.size, heads.queries / heads.shared);
        let per_shared = queries.len() / (heads.shared * size);
        let tasks = per_shared.div_ceil(QUERIES_PER_TASK);
        let stored = cache.stored(attention.layer);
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
            mix[seen.len() - 1](self, &mut rows, &seen, stored[head], attention.cap);
            for (row, member) in rows.chunks_exact(size).zip(members) {
                // SAFETY: no other task has this token's head.
                unsafe { mixed.part(place(member)..place(member) + size) }.copy_from_slice(row);
            }
        });
    }

    /// Replaces `N` queries, in the order of their positions, by their mixes of the values that they see.
    fn mix<const N: usize>(&self, rows: &mut [f32], seen: &[Range<usize>], stored: Stored, cap: Option<f32>) {
        let size = rows.len() / N;
        let first = seen[0].start / LANES * LANES;
        let depth = seen[N - 1].end - first;
        let stride = depth.next_multiple_of(LANES);

        let mut scores = vec![0.0; N * stride];
        for at in (0..stride).step_by(LANES) {
            let sums = self.weigh::<N>(rows, &stored.keys[(first + at) / LANES * size..][..size]);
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
        for at in (0..size).step_by(LANES) {
            let sums = self.weigh::<N>(&scores, &stored.values[at / LANES * stored.positions + first..][..depth]);
            for ((row, sums), total) in rows.chunks_exact_mut(size).zip(sums).zip(totals) {
                row[at..].iter_mut().zip(sums).for_each(|(mixed, sum)| *mixed = sum / total);
            }
        }
    }

    /// For each of the `N` rows of `factors`, the sum of `vectors`, each times its factor.
    fn weigh<const N: usize>(&self, factors: &[f32], vectors: &[Vector]) -> [[f32; LANES]; N] {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if self.simd {
            // SAFETY: the CPU has the features.
            return unsafe { super::simd::weigh(factors, vectors) };
        }
        let (mut sums, mut widened) = ([[0.0; LANES]; N], [0.0; LANES]);
        for (step, vector) in vectors.iter().enumerate() {
            vector.convert_to_f32_slice(&mut widened);
            for (row, sums) in sums.iter_mut().enumerate() {
                let factor = factors[row * (factors.len() / N) + step];
                sums.iter_mut().zip(widened).for_each(|(sum, value)| *sum += factor * value);
            }
        }
        sums
    }
}
