//! Sentence embeddings, from all-MiniLM-L6-v2 or another mean-pooled BERT in Sentence Transformers' layout.

mod adapter;
mod bert;

use std::path::{Path, PathBuf};

use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

pub use self::adapter::{EncoderAdapter, Head};
use self::bert::Config;
pub use self::bert::{Bert, MATRICES, Norm};
use crate::files::{damaged, read, read_json, read_json_if_there, unsupported};
use crate::kernels::{Compute, Precision, dot, in_pieces};
use crate::peft::HEAD_FILE;
use crate::{Error, Result};

/// A thread takes whole texts of about this many tokens through all the layers, so that their states stay in its cache.
const TOKENS_AT_ONCE: usize = 96;
/// Text is cut to this before it is tokenized, well past where its tokens are cut.
const BYTES_A_TOKEN: usize = 64;

pub struct Embedder {
    folder: PathBuf,
    tokenizer: Tokenizer,
    bert: Bert,
    compute: Compute,
    most_tokens: usize,
}

impl Embedder {
    /// With `threads` at 0, the number of cores decides.
    pub fn open(folder: impl AsRef<Path>, threads: usize) -> Result<Self> {
        Self::open_with(folder, threads, Precision::Rounded)
    }

    pub fn open_with(folder: impl AsRef<Path>, threads: usize, precision: Precision) -> Result<Self> {
        let (folder, compute) = (folder.as_ref(), Compute::with_threads(threads)?);
        let (config, most_tokens) = settings(folder)?;
        Ok(Self {
            folder: folder.to_owned(),
            bert: Bert::read(folder, &config, precision, &compute)?,
            tokenizer: tokenizer(&folder.join("tokenizer.json"), most_tokens)?,
            compute,
            most_tokens,
        })
    }

    /// Finds what would stop [`Self::open`] in a folder that has all its files but the weights.
    pub fn check_settings(folder: &Path) -> Result<()> {
        tokenizer(&folder.join("tokenizer.json"), settings(folder)?.1).map(drop)
    }

    /// A vector of length 1 for each text. The end of a text that is longer than the model reads is left out.
    pub fn embed(&self, texts: &[&str], adapter: Option<&EncoderAdapter>) -> Result<Vec<Vec<f32>>> {
        let mut vectors = self.means(texts, adapter)?;
        for vector in &mut vectors {
            let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= length);
        }
        Ok(vectors)
    }

    /// For each text, the log-odds of each of the adapter's labels.
    pub fn score(&self, texts: &[&str], adapter: &EncoderAdapter) -> Result<Vec<Vec<f32>>> {
        let headless = || Error::Invalid(format!("the adapter has no {HEAD_FILE}, so it cannot score a text"));
        let Head { weights, biases, .. } = adapter.head.as_ref().ok_or_else(headless)?;
        Ok(self.means(texts, Some(adapter))?.iter().map(|mean| Head::logits(weights, biases, mean)).collect())
    }

    /// At least one, and no more than the model reads.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let text = &text[..text.floor_char_boundary(self.most_tokens * BYTES_A_TOKEN)];
        let encoded =
            self.tokenizer.encode_fast(text, true).map_err(|error| damaged(&self.folder, error.to_string()))?;
        let tokens = encoded.get_ids();
        if tokens.is_empty() || tokens.iter().any(|&token| token as usize >= self.bert.vocabulary_size()) {
            return Err(damaged(&self.folder, "its tokenizer does not fit its weights"));
        }
        Ok(tokens.to_vec())
    }

    pub fn bert(&self) -> &Bert {
        &self.bert
    }

    pub fn compute(&self) -> &Compute {
        &self.compute
    }

    fn means(&self, texts: &[&str], adapter: Option<&EncoderAdapter>) -> Result<Vec<Vec<f32>>> {
        let tokens = self.compute.map(texts, |text| self.tokens(text)).into_iter().collect::<Result<Vec<_>>>()?;
        let tokens: Vec<&[u32]> = tokens.iter().map(Vec::as_slice).collect();
        let pieces = in_pieces(&tokens, TOKENS_AT_ONCE, |tokens| tokens.len());
        let means = self.compute.map(&pieces, |piece| self.bert.forward(piece, adapter, &self.compute)).concat();
        if means.iter().flatten().any(|value| !value.is_finite()) {
            return Err(damaged(&self.folder, "its weights give results that are not numbers"));
        }
        Ok(means)
    }
}

/// The sizes, and the most tokens that the model reads.
fn settings(folder: &Path) -> Result<(Config, usize)> {
    let config: Config = read_json(&folder.join("config.json"))?;
    let pooling: Option<Value> = read_json_if_there(&folder.join("1_Pooling/config.json"))?;
    let is_mean = pooling.is_none_or(|pooling| pooling["pooling_mode_mean_tokens"] != false);
    if config.model_type != "bert" || config.hidden_act != "gelu" || !is_mean {
        return Err(unsupported(folder, "an embedding model other than a mean-pooled BERT"));
    }
    let settings: Value = read_json_if_there(&folder.join("sentence_bert_config.json"))?.unwrap_or_default();
    let most_tokens = settings["max_seq_length"].as_u64().map_or(usize::MAX, |count| count as usize);
    let most_tokens = most_tokens.min(config.max_position_embeddings);
    let sizes = [config.hidden_size, config.intermediate_size, config.vocab_size, config.type_vocab_size];
    if most_tokens < 3 || sizes.contains(&0) || !config.hidden_size.is_multiple_of(config.num_attention_heads) {
        return Err(damaged(folder, "its sizes do not fit together"));
    }
    Ok((config, most_tokens))
}

fn tokenizer(path: &Path, most_tokens: usize) -> Result<Tokenizer> {
    let bytes = read(path)?;
    let unusable = |error: tokenizers::Error| damaged(path, error.to_string());
    let mut tokenizer = Tokenizer::from_bytes(&*bytes).map_err(unusable)?;
    let truncation = TruncationParams { max_length: most_tokens, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}
