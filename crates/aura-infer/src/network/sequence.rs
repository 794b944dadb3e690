//! What a network remembers of the tokens fed to it.

use std::ops::Range;

use super::{Adapter, Id};
use crate::kernels::Cache;
use crate::{Error, Result};

/// The tokens fed so far, and their keys and values.
pub struct Sequence {
    pub(super) network: Id,
    pub(super) adapter: Option<Id>,
    pub(super) capacity: usize,
    pub(super) tokens: Vec<u32>,
    pub(super) cache: Cache,
    /// What the last layer made of the tokens from `first_output` on.
    pub(super) outputs: Vec<f32>,
    pub(super) first_output: usize,
}

impl Sequence {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The memory that its tokens take. Truncating does not give it back.
    pub(crate) fn bytes(&self) -> usize {
        self.tokens.len() * self.cache.bytes_per_position()
    }

    /// Forgets all but the first `len` tokens.
    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
    }

    /// Keeps what `prompt` begins with, if it was fed with the same adapter, and returns how many tokens that is.
    /// The prompt's last token is never kept, so that feeding the rest gives logits.
    pub fn keep_prefix(&mut self, prompt: &[u32], adapter: Option<&Adapter>) -> usize {
        let usable = if self.adapter == adapter.map(Adapter::id) { prompt.len().saturating_sub(1) } else { 0 };
        let kept = self.tokens.iter().zip(&prompt[..usable]).take_while(|(had, wanted)| had == wanted).count();
        self.truncate(kept);
        kept
    }

    pub(super) fn outputs_at(&self, positions: Range<usize>, width: usize) -> Result<&[f32]> {
        let row = |position: usize| position.checked_sub(self.first_output)?.checked_mul(width);
        let rows = row(positions.start).zip(row(positions.end));
        let outputs = rows.and_then(|(start, end)| self.outputs.get(start..end));
        outputs.filter(|_| !positions.is_empty() && positions.end <= self.tokens.len()).ok_or_else(|| {
            Error::Invalid(format!("there are no logits at {positions:?}, but only for the LLM tokens fed last"))
        })
    }
}
