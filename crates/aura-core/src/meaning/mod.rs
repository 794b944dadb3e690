//! What texts are about: for rules in the person's words, and for repeats that are reworded.
//!
//! The encoder runs elsewhere. A call is lent its vectors, and notes the texts whose vectors it lacked.

mod rewording;
mod subject;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::rewording::Reworded;
pub(crate) use self::rewording::is_rewording;
pub(crate) use self::subject::Subject;
pub use self::subject::{Match, MatchedBy, Reading};

/// The encoder reads this much of a text.
const MAX_CHARS: usize = 500;

/// Vectors of length 1, by text. They may be of private text, so they last for one call and cannot be serialized.
#[derive(Default, Clone)]
pub struct Meanings {
    /// None where the encoder was asked, and failed or was cut short.
    vectors: BTreeMap<String, Option<Arc<[f32]>>>,
}

impl Meanings {
    /// Takes what the encoder made of `texts`, if it answered.
    pub fn add(&mut self, texts: Vec<String>, vectors: Option<Vec<Vec<f32>>>) {
        let mut vectors = vectors.into_iter().flatten();
        self.vectors.extend(texts.into_iter().map(|text| (text, vectors.next().map(Arc::from))));
    }

    pub fn was_asked(&self, text: &str) -> bool {
        self.vectors.contains_key(text)
    }

    pub(crate) fn has_any(&self) -> bool {
        !self.vectors.is_empty()
    }

    fn vector(&self, text: &str) -> Option<&[f32]> {
        self.vectors.get(text)?.as_deref()
    }

    fn cosine(&self, one: &str, other: &str) -> Option<f32> {
        Some(dot(self.vector(one)?, self.vector(other)?))
    }
}

/// The start of a text, which is all that is matched.
pub(crate) fn opening(text: &str) -> &str {
    text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end])
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}
