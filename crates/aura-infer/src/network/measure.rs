//! How fast a network runs, and how well it predicts a text.

use std::time::Instant;

use super::{Adapter, Network, Sequence};
use crate::kernels::BATCH;
use crate::{Error, Result};

/// Logits are made for this many positions at once. With a large vocabulary, more would take much memory.
const POSITIONS: usize = 16;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Speed {
    pub prefill_tokens_per_s: f64,
    pub decode_tokens_per_s: f64,
}

impl Network {
    /// Of every token but the first, given those before it.
    pub fn perplexity(&self, tokens: &[u32], adapter: Option<&Adapter>) -> Result<f64> {
        if tokens.len() < 2 {
            return Err(Error::Invalid("perplexity needs at least two LLM tokens".into()));
        }
        self.check_tokens(tokens)?;
        let mut sequence = self.room_for(tokens.len())?;
        let mut surprise = 0.0;
        for batch in tokens[..tokens.len() - 1].chunks(BATCH) {
            self.feed(&mut sequence, batch, adapter, &|| false)?;
            let end = sequence.tokens().len();
            for start in (end - batch.len()..end).step_by(POSITIONS) {
                let logits = self.logits_at(&sequence, start..end.min(start + POSITIONS), None)?;
                for (logits, &next) in logits.chunks_exact(self.vocabulary_size()).zip(&tokens[start + 1..]) {
                    let most = logits[likeliest(logits)];
                    let total: f64 = logits.iter().map(|logit| f64::from((logit - most).exp())).sum();
                    surprise += total.ln() + f64::from(most - logits[next as usize]);
                }
            }
        }
        Ok((surprise / (tokens.len() - 1) as f64).exp())
    }

    /// Times a prompt and greedy decoding, with no cached prefix and no constraint.
    pub fn bench(&self, prompt_tokens: usize, new_tokens: usize) -> Result<Speed> {
        if prompt_tokens == 0 || new_tokens == 0 {
            return Err(Error::Invalid("a benchmark needs at least one LLM token of prompt, and one new one".into()));
        }
        let step = |sequence: &mut Sequence, tokens: &[u32]| -> Result<u32> {
            self.feed(sequence, tokens, None, &|| false)?;
            Ok(likeliest(&self.logits(sequence, None)?) as u32)
        };
        let mut sequence = self.room_for(prompt_tokens.saturating_add(new_tokens))?;
        // Weights that stay in the file are read from disk here, and not while the clock runs.
        step(&mut self.sequence(1)?, &[0])?;
        let prompt: Vec<_> = (0..prompt_tokens).map(|i| (i * 7919 % self.vocabulary_size()) as u32).collect();

        let started = Instant::now();
        let mut next = step(&mut sequence, &prompt)?;
        let prefilled = Instant::now();
        for _ in 0..new_tokens {
            next = step(&mut sequence, &[next])?;
        }
        Ok(Speed {
            decode_tokens_per_s: new_tokens as f64 / prefilled.elapsed().as_secs_f64(),
            prefill_tokens_per_s: prompt_tokens as f64 / (prefilled - started).as_secs_f64(),
        })
    }

    fn room_for(&self, needed: usize) -> Result<Sequence> {
        let capacity = self.context_size();
        if needed > capacity { Err(Error::ContextFull { needed, capacity }) } else { self.sequence(needed) }
    }
}

fn likeliest(logits: &[f32]) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (token, &logit) in logits.iter().enumerate() {
        if logit > best.1 {
            best = (token, logit);
        }
    }
    best.0
}
