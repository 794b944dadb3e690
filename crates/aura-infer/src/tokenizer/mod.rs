//! The tokenizer that a GGUF file describes. The `tokenizers` crate would need its merges worked out afresh from
//! SentencePiece's scores, and several times the memory.

mod algorithm;
mod chat;
mod merge;
mod vocabulary;
pub(crate) mod words;

use aho_corasick::{AhoCorasick, MatchKind};

use self::algorithm::Algorithm;
pub(crate) use self::chat::Chat;
use self::vocabulary::{Literals, Vocabulary};
pub(crate) use self::vocabulary::{SPACE_MARK, TokenType, byte_of_piece};
use crate::{Gguf, Result};

pub struct Tokenizer {
    vocabulary: Vocabulary,
    algorithm: Algorithm,
    added: AhoCorasick,
    /// The token that a text begins with, if the model wants one.
    bos: Option<u32>,
}

/// A stretch of text, or a token that was found in it by its spelling.
#[derive(Clone, Copy)]
enum Part<'a> {
    Text(&'a str),
    Token(u32),
}

impl Tokenizer {
    pub fn new(file: &Gguf) -> Result<Self> {
        let is_byte_level = match file.text("tokenizer.ggml.model") {
            Some("gpt2") => true,
            Some("llama") => false,
            Some(other) => return Err(file.unsupported(format!("the tokenizer {other:?}"))),
            None => return Err(file.damaged("it has no tokenizer")),
        };
        let vocabulary = Vocabulary::read(file, is_byte_level)?;
        let algorithm =
            if is_byte_level { Algorithm::byte_level } else { Algorithm::sentencepiece }(file, &vocabulary)?;
        let adds_bos = file.flag("tokenizer.ggml.add_bos_token").unwrap_or(algorithm.usually_adds_bos());
        let bos = file.integer("tokenizer.ggml.bos_token_id").and_then(|id| u32::try_from(id).ok());
        let bos = bos.filter(|&id| adds_bos && (id as usize) < vocabulary.len());
        Ok(Self { added: finder(file, &vocabulary.added)?, vocabulary, algorithm, bos })
    }

    /// Whatever the text spells, no token is a control token. BOS is not added.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut tokens = vec![];
        for part in parts(text, &self.added, &self.vocabulary.added) {
            match part {
                Part::Text(text) => self.algorithm.encode(text, &self.vocabulary, &mut tokens),
                Part::Token(id) => tokens.push(id),
            }
        }
        tokens
    }

    /// Control tokens stand for nothing, and bytes that are not UTF-8 are replaced.
    pub fn decode(&self, tokens: &[u32]) -> String {
        let bytes: Vec<u8> = tokens.iter().flat_map(|&id| self.bytes(id)).copied().collect();
        String::from_utf8_lossy(bytes.strip_prefix(b" ").filter(|_| self.algorithm.adds_space()).unwrap_or(&bytes))
            .into()
    }

    pub(crate) fn size(&self) -> usize {
        self.vocabulary.len()
    }

    pub(crate) fn bytes(&self, id: u32) -> &[u8] {
        self.vocabulary.bytes(id)
    }
}

fn finder(file: &Gguf, literals: &Literals) -> Result<AhoCorasick> {
    let built =
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(literals.iter().map(|(text, _)| text));
    built.map_err(|_| file.damaged("its tokenizer has too many added LLM tokens"))
}

fn parts<'a>(text: &'a str, finder: &AhoCorasick, literals: &Literals) -> Vec<Part<'a>> {
    let (mut parts, mut done) = (vec![], 0);
    for found in finder.find_iter(text) {
        parts.extend([Part::Text(&text[done..found.start()]), Part::Token(literals[found.pattern().as_usize()].1)]);
        done = found.end();
    }
    parts.push(Part::Text(&text[done..]));
    parts
}
