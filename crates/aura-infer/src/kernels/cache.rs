//! The keys and values of past tokens, as 16-bit floats in vectors of 16.
//!
//! A vector of keys has one dimension of 16 positions, and a vector of values has 16 dimensions of one position.
//! Scoring keys and mixing values are then the same sum of scaled vectors, read from end to end.

use std::io;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::{Attention, Compute, Pages};
use crate::{Error, Result};

pub const LANES: usize = 16;

pub type Vector = [f16; LANES];

#[derive(Clone, Copy)]
pub struct Heads {
    pub queries: usize,
    /// Of keys and values. Each serves an equal run of the query heads.
    pub shared: usize,
    pub size: usize,
}

pub struct Cache {
    pages: Pages,
    pub(super) heads: Heads,
    positions: usize,
}

/// One head's part of one layer.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// `size` vectors for each 16 positions.
    pub keys: &'a [Vector],
    /// `positions` vectors for each 16 dimensions.
    pub values: &'a [Vector],
    pub positions: usize,
}

impl Cache {
    pub fn new(heads: Heads, layers: usize, capacity: usize) -> Result<Self> {
        let positions = capacity.next_multiple_of(LANES);
        let factors = [layers, heads.shared, positions, 2 * heads.size.div_ceil(LANES)];
        let bytes = factors.into_iter().try_fold(size_of::<Vector>(), usize::checked_mul);
        let pages = Pages::sparse(bytes.ok_or(Error::Memory(io::ErrorKind::OutOfMemory.into()))?)?;
        Ok(Self { pages, heads, positions })
    }

    pub fn bytes_per_position(&self) -> usize {
        self.pages.len() / self.positions.max(1)
    }

    pub(super) fn stored(&mut self, layer: usize) -> Vec<Stored<'_>> {
        let (positions, (layer, per_head)) = (self.positions, self.layer(layer));
        let halves = layer.chunks_exact(per_head).map(|head| head.split_at(per_head / 2));
        halves.map(|(keys, values)| Stored { keys, values, positions }).collect()
    }

    /// A layer's part, and the length of each head's: its keys, and then as much again for its values.
    fn layer(&mut self, layer: usize) -> (&mut [Vector], usize) {
        let per_head = 2 * self.positions * self.heads.size.div_ceil(LANES);
        let per_layer = self.heads.shared * per_head;
        (&mut self.pages.halves().as_chunks_mut().0[layer * per_layer..][..per_layer], per_head)
    }
}

impl Compute {
    /// Rotates the batch's keys, and stores them with its values.
    pub fn remember(&self, attention: Attention, keys: &[f32], values: &[f32], cache: &mut Cache) {
        let (Heads { shared, size, .. }, positions) = (cache.heads, cache.positions);
        let (layer, per_head) = cache.layer(attention.layer);
        self.pool.for_chunks(layer, per_head, |head, stored| {
            let (stored_keys, stored_values) = stored.split_at_mut(per_head / 2);
            let (mut key, mut halves) = (vec![0.0; size], vec![[f16::ZERO; LANES]; size.div_ceil(LANES)]);
            for (token, position) in (attention.start..).take(keys.len() / (shared * size)).enumerate() {
                let at = (token * shared + head) * size;
                key.copy_from_slice(&keys[at..][..size]);
                attention.rotation.apply(token, &mut key);
                halves.as_flattened_mut()[..size].convert_from_f32_slice(&key);
                for (vector, half) in
                    stored_keys[position / LANES * size..][..size].iter_mut().zip(halves.as_flattened())
                {
                    vector[position % LANES] = *half;
                }
                halves.as_flattened_mut()[..size].convert_from_f32_slice(&values[at..][..size]);
                for (part, vector) in halves.iter().enumerate() {
                    stored_values[part * positions + position] = *vector;
                }
            }
        });
    }
}
