//! A transformer of the Llama, Phi-3 or Gemma family: token ids in, logits out.
#![allow(dead_code, unused_variables)]

use std::ops::Range;
use std::path::Path;

use crate::{Gguf, Result};

/// The weights. Any number of threads and sequences may share them.
pub struct Network {
    file: Gguf,
}

/// The tokens fed so far, and their keys and values.
pub struct Sequence {
    tokens: Vec<u32>,
}

/// A LoRA adapter. Its clones share their weights.
#[derive(Clone)]
pub struct Adapter {}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Speed {
    pub prefill_tokens_per_s: f64,
    pub decode_tokens_per_s: f64,
}

impl Sequence {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn capacity(&self) -> usize {
        0
    }

    /// Forgets all but the first `len` tokens.
    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
    }

    /// Keeps what `prompt` begins with, if it was fed with the same adapter, and returns how many tokens that is.
    /// The prompt's last token is never kept, so that feeding the rest gives logits.
    pub fn keep_prefix(&mut self, prompt: &[u32], adapter: Option<&Adapter>) -> usize {
        0
    }
}

impl Network {
    /// With `threads` at 0, the number of cores decides.
    pub fn open(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        Ok(Self { file: Gguf::open(path)? })
    }

    pub fn metadata(&self) -> &Gguf {
        &self.file
    }

    pub fn vocabulary_size(&self) -> usize {
        0
    }

    pub fn context_size(&self) -> usize {
        0
    }

    pub fn threads(&self) -> usize {
        1
    }

    /// Room for `capacity` tokens, or for the model's context if that is less. Unused room costs no memory.
    pub fn sequence(&self, capacity: usize) -> Result<Sequence> {
        self.pending()
    }

    /// Reads a folder in PEFT's format.
    pub fn adapter(&self, folder: impl AsRef<Path>) -> Result<Adapter> {
        self.pending()
    }

    /// Appends tokens. `stop` is asked before each layer; after `Error::Stopped` the sequence holds some prefix of them.
    pub fn feed(
        &self,
        sequence: &mut Sequence,
        tokens: &[u32],
        adapter: Option<&Adapter>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.pending()
    }

    /// The logits of the token after the sequence's last: of the whole vocabulary, or of `only` in its order.
    pub fn logits(&self, sequence: &Sequence, only: Option<&[u32]>) -> Result<Vec<f32>> {
        self.pending()
    }

    /// The same after each of `positions`, row by row. They must be among the last 64 that the last `feed` added.
    pub fn logits_at(&self, sequence: &Sequence, positions: Range<usize>, only: Option<&[u32]>) -> Result<Vec<f32>> {
        self.pending()
    }

    /// Of every token but the first, given those before it.
    pub fn perplexity(&self, tokens: &[u32], adapter: Option<&Adapter>) -> Result<f64> {
        self.pending()
    }

    /// Times a prompt and greedy decoding, with no cached prefix and no constraint.
    pub fn bench(&self, prompt_tokens: usize, new_tokens: usize) -> Result<Speed> {
        self.pending()
    }

    fn pending<T>(&self) -> Result<T> {
        Err(self.file.unsupported("the forward pass yet"))
    }
}
