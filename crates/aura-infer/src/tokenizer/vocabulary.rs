//! The tokens, sorted into those that text can become and the control tokens that it cannot.

use std::collections::HashMap;

use crate::{Gguf, Result};

/// SentencePiece's stand-in for a space.
pub const SPACE_MARK: char = '▁';

/// As `tokenizer.ggml.token_type` numbers them.
#[derive(Clone, Copy, PartialEq)]
pub enum TokenType {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

/// Tokens that are found in text by their spelling, before any merging.
pub type Literals = Vec<(String, u32)>;

pub struct Vocabulary {
    /// What each token stands for in text: nothing, if it is a control token.
    bytes: Vec<Box<[u8]>>,
    merged: HashMap<Box<[u8]>, u32>,
    fallbacks: HashMap<u8, u32>,
    pub added: Literals,
    pub controls: Literals,
}

impl Vocabulary {
    pub fn read(file: &Gguf, is_byte_level: bool) -> Result<Self> {
        use TokenType::*;
        let tokens = file.texts("tokenizer.ggml.tokens").ok_or_else(|| file.damaged("it has no vocabulary"))?;
        let types = file.integers("tokenizer.ggml.token_type").unwrap_or_else(|| vec![Normal as i64; tokens.len()]);
        if types.len() != tokens.len() {
            return Err(file.damaged("its tokenizer lacks a type for each LLM token"));
        }
        let template = file.text("tokenizer.chat_template").unwrap_or_default();
        let ends = ["bos", "eos", "eot"].map(|role| file.integer(&format!("tokenizer.ggml.{role}_token_id")));

        let mut vocabulary = Self {
            bytes: Vec::with_capacity(tokens.len()),
            merged: HashMap::with_capacity(tokens.len()),
            fallbacks: HashMap::new(),
            added: vec![],
            controls: vec![],
        };
        for ((text, code), id) in tokens.iter().zip(types).zip(0u32..) {
            let stated = [Normal, Unknown, Control, UserDefined, Byte].into_iter().find(|&kind| kind as i64 == code);
            let kind = match stated.filter(|_| !text.is_empty()) {
                Some(_) if ends.contains(&Some(id.into())) || is_marker(text, template) => Control,
                stated => stated.unwrap_or(Unused),
            };
            let bytes = vocabulary.enter(text, kind, id, is_byte_level);
            vocabulary.bytes.push(bytes);
        }
        Ok(vocabulary)
    }

    fn enter(&mut self, text: &str, kind: TokenType, id: u32, is_byte_level: bool) -> Box<[u8]> {
        match kind {
            TokenType::Normal => {
                let bytes: Box<[u8]> = if is_byte_level { unmask(text) } else { spaced(text) }.into();
                self.merged.insert(bytes.clone(), id);
                bytes
            }
            TokenType::UserDefined if !is_byte_level && text.contains(SPACE_MARK) => {
                self.enter(text, TokenType::Normal, id, is_byte_level)
            }
            TokenType::UserDefined => {
                self.added.push((text.into(), id));
                text.as_bytes().into()
            }
            TokenType::Byte => {
                self.fallbacks.extend(byte_of_piece(text).map(|byte| (byte, id)));
                byte_of_piece(text).into_iter().collect()
            }
            TokenType::Control | TokenType::Unknown => {
                self.controls.push((text.into(), id));
                Box::default()
            }
            TokenType::Unused => Box::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn bytes(&self, id: u32) -> &[u8] {
        self.bytes.get(id as usize).map_or(&[], |bytes| bytes)
    }

    pub fn id(&self, bytes: &[u8]) -> Option<u32> {
        self.merged.get(bytes).copied()
    }

    pub fn fallback(&self, byte: u8) -> Option<u32> {
        self.fallbacks.get(&byte).copied()
    }
}

/// Published files often give the marks between a chat's turns an ordinary type.
fn is_marker(text: &str, template: &str) -> bool {
    let inside = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let inside = inside.or_else(|| text.strip_prefix('[')?.strip_suffix(']'));
    inside.is_some_and(|name| {
        name.contains(char::is_alphabetic)
            && (name.starts_with('|') || name.ends_with("_of_turn") || name.len() > 1 && template.contains(text))
    })
}

/// SentencePiece writes a lone byte as `<0x0A>`.
pub fn byte_of_piece(text: &str) -> Option<u8> {
    u8::from_str_radix(text.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

fn spaced(text: &str) -> Vec<u8> {
    text.replace(SPACE_MARK, " ").into_bytes()
}

/// Byte-level BPE writes each of the 68 bytes that do not print as a letter, from U+0100 on.
pub fn unmask(text: &str) -> Vec<u8> {
    let byte = |letter: char| match u32::from(letter) {
        code @ 0..0x100 => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7f) as u8),
        0x143 => Some(0xad),
        _ => None,
    };
    text.chars().map(byte).collect::<Option<_>>().unwrap_or_else(|| text.into())
}
