//! Plain text to tokens, by byte-level BPE or by SentencePiece.

use std::borrow::Cow;
use std::collections::HashMap;

use super::merge::merge;
use super::vocabulary::{Vocabulary, unmask};
use super::words::Words;
use crate::{Gguf, Result};

pub enum Algorithm {
    ByteLevel { words: Words, ranks: HashMap<(u32, u32), u32> },
    SentencePiece { ranks: Vec<u32>, adds_space: bool },
}

impl Algorithm {
    pub fn byte_level(file: &Gguf, vocabulary: &Vocabulary) -> Result<Self> {
        let name = file.text("tokenizer.ggml.pre").filter(|&name| name != "default");
        let name = name.ok_or_else(|| file.unsupported("a BPE tokenizer that does not name its pre-tokenizer"))?;
        let words = Words::named(name).ok_or_else(|| file.unsupported(format!("the pre-tokenizer {name:?}")))?;
        let merges = file.texts("tokenizer.ggml.merges").ok_or_else(|| file.damaged("its tokenizer has no merges"))?;
        let pair = |merge: &Cow<str>| {
            let (left, right) = merge.split_once(' ')?;
            let (left, right) = (unmask(left), unmask(right));
            vocabulary.id(&[&left[..], &right].concat())?;
            Some((vocabulary.id(&left)?, vocabulary.id(&right)?))
        };
        let mut ranks = HashMap::with_capacity(merges.len());
        for (pair, rank) in merges.iter().zip(0..).filter_map(|(merge, rank)| Some((pair(merge)?, rank))) {
            ranks.entry(pair).or_insert(rank);
        }
        Ok(Self::ByteLevel { words, ranks })
    }

    pub fn sentencepiece(file: &Gguf, vocabulary: &Vocabulary) -> Result<Self> {
        let scores = file.floats("tokenizer.ggml.scores").filter(|scores| scores.len() == vocabulary.len());
        let scores = scores.ok_or_else(|| file.damaged("its tokenizer lacks a score for each LLM token"))?;
        let mut falling = scores.clone();
        falling.sort_unstable_by(|a, b| b.total_cmp(a));
        let ranks = scores.iter().map(|score| falling.partition_point(|other| other > score) as u32).collect();
        Ok(Self::SentencePiece { ranks, adds_space: file.flag("tokenizer.ggml.add_space_prefix").unwrap_or(true) })
    }

    pub fn usually_adds_bos(&self) -> bool {
        match self {
            Self::ByteLevel { words, .. } => words.like_llama3,
            Self::SentencePiece { .. } => true,
        }
    }

    pub fn adds_space(&self) -> bool {
        matches!(self, Self::SentencePiece { adds_space: true, .. })
    }

    /// A byte that the vocabulary cannot spell is left out, as the reference tokenizers leave it.
    pub fn encode(&self, text: &str, vocabulary: &Vocabulary, out: &mut Vec<u32>) {
        match self {
            Self::ByteLevel { words, ranks } => {
                for word in words.of(text) {
                    let word: Vec<u8> = word.bytes().filter(|&byte| vocabulary.id(&[byte]).is_some()).collect();
                    if let Some(whole) = vocabulary.id(&word).filter(|_| words.like_llama3) {
                        out.push(whole);
                        continue;
                    }
                    let parts = merge(0..word.len(), word.len(), |both, middle| {
                        let halves =
                            (vocabulary.id(&word[both.start..middle])?, vocabulary.id(&word[middle..both.end])?);
                        ranks.get(&halves).copied()
                    });
                    out.extend(parts.into_iter().filter_map(|part| vocabulary.id(&word[part])));
                }
            }
            Self::SentencePiece { ranks, adds_space } if !text.is_empty() => {
                let text = format!("{}{}", if *adds_space { " " } else { "" }, text.replace(super::SPACE_MARK, " "));
                let (starts, bytes) = (text.char_indices().map(|(start, _)| start), text.as_bytes());
                for part in merge(starts, bytes.len(), |both, _| Some(ranks[vocabulary.id(&bytes[both])? as usize])) {
                    match vocabulary.id(&bytes[part.clone()]) {
                        Some(id) => out.push(id),
                        None => out.extend(bytes[part].iter().filter_map(|&byte| vocabulary.fallback(byte))),
                    }
                }
            }
            Self::SentencePiece { .. } => {}
        }
    }
}
