//! What a rule in the person's words is about, and whether a text is about that too.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::vocabulary::{DETERMINERS, PREPOSITIONS};
use super::{Meanings, dot};
use crate::{Invalid, fold, require};

const MAX_CHARS: usize = 100;
/// A subject is embedded in a frame, which reads like a card. What the frame says of anything at all is then taken out.
const FRAME: &str = "Update on ";
const ANYTHING: &str = "something";
const LEAST_NEARNESS: f32 = 0.3;
/// One name is near any other.
const LEAST_NEARNESS_TO_A_NAME: f32 = 0.4;
const VAGUE: &[&str] =
    &["about", "my", "our", "and", "from", "any", "anything", "all", "everything", "things", "stuff"];
/// Only their capitals tell these from small words that almost any text has.
const ACRONYMS: [&str; 4] = ["IT", "US", "WHO", "ME"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchedBy {
    Words,
    Meaning,
}

/// A subject that a candidate is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub about: String,
    pub matched_by: MatchedBy,
    /// To two places, and 1 if the words are there. It is all that is kept of an embedding.
    pub nearness: f64,
}

/// What came of holding a candidate against the rules' subjects.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Stands for the subjects that there were.
    pub(crate) subjects: u32,
    /// Whether the encoder had its turn, and whether the private text was at hand.
    pub(crate) with_encoder: bool,
    pub(crate) with_private: bool,
    pub(crate) matches: Vec<Match>,
}

/// Such as "the house purchase", or "football, cricket or golf".
#[derive(Debug, Clone, PartialEq)]
pub struct Subject {
    pub text: String,
    alternatives: Vec<Alternative>,
}

#[derive(Debug, Clone, PartialEq)]
struct Alternative {
    framed: String,
    /// Folded, and in the singular. An acronym is there in capitals too.
    words: Vec<String>,
    is_name: bool,
}

impl Subject {
    /// What the encoder must read before a text can be matched by meaning.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.alternatives.iter().map(|own| own.framed.clone()).chain([format!("{FRAME}{ANYTHING}")])
    }

    /// `words` are those of `text` and of the candidate's labels, as `Subject::words_of` gives them.
    pub fn find(&self, text: &str, words: &[String], meanings: &Meanings) -> Option<Match> {
        let has = |own: &String| words.iter().any(|word| word == own || (is_unspaced(own) && word.contains(own)));
        let by_meaning = |own: &Alternative| {
            // To an encoder, db2 is much the same as db1.
            let has_numbers = own.words.iter().filter(|word| word.contains(char::is_numeric)).all(has);
            let least = if own.is_name { LEAST_NEARNESS_TO_A_NAME } else { LEAST_NEARNESS };
            own.nearness(text, meanings).filter(|nearness| has_numbers && *nearness >= least)
        };
        let (matched_by, nearness) = match self.alternatives.iter().any(|own| own.words.iter().all(has)) {
            true => (MatchedBy::Words, 1.0),
            false => (MatchedBy::Meaning, self.alternatives.iter().filter_map(by_meaning).reduce(f32::max)?),
        };
        Some(Match { about: self.text.clone(), matched_by, nearness: f64::from((nearness * 100.0).round()) / 100.0 })
    }

    pub fn words_of(text: &str) -> Vec<String> {
        fold(text).split(' ').map(singular).chain(acronyms_in(text).map(str::to_owned)).collect()
    }
}

impl Alternative {
    fn new(text: &str) -> Option<Self> {
        let is_telling = |word: &&str| [DETERMINERS, PREPOSITIONS, VAGUE].iter().all(|list| !list.contains(word));
        let mut words: Vec<String> = fold(text).split(' ').filter(is_telling).map(singular).collect();
        let cased = if words.len() == 1 { text.to_uppercase() } else { text.to_owned() };
        words.extend(acronyms_in(&cased).map(str::to_owned));
        let is_name = text.split(' ').all(|word| word.starts_with(char::is_uppercase));
        let is_empty = words.iter().all(|word| !word.contains(char::is_alphanumeric));
        (!is_empty).then(|| Self { framed: format!("{FRAME}{text}"), words, is_name })
    }

    /// The cosine between the text and what sets this subject apart from any other.
    fn nearness(&self, text: &str, meanings: &Meanings) -> Option<f32> {
        let (own, anything) = (meanings.vector(&self.framed)?, meanings.vector(&format!("{FRAME}{ANYTHING}"))?);
        let (text, shared) = (meanings.vector(text)?, dot(own, anything));
        let length = (1.0 - shared * shared).sqrt();
        (length > 0.01).then(|| ((dot(text, own) - shared * dot(text, anything)) / length).min(1.0))
    }
}

impl FromStr for Subject {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim_end_matches(['.', '!']).trim_matches(['"', '\'', '“', '”', '‘', '’', ' ']);
        require!(
            text.chars().count() <= MAX_CHARS && !text.contains(char::is_control),
            "what a rule is about must be plain text of at most {MAX_CHARS} characters"
        );
        let parts = text.split(',').flat_map(|part| part.split(" or ")).map(str::trim);
        let alternatives: Vec<Alternative> = parts.filter_map(Alternative::new).collect();
        require!(!alternatives.is_empty(), "say what the rule is about, as in: never about football");
        Ok(Self { text: text.to_owned(), alternatives })
    }
}

fn acronyms_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| ACRONYMS.contains(word))
}

/// A form that a word shares with its plural.
fn singular(word: &str) -> String {
    let looks_plural = word.len() > 3 && word != "news" && !word.ends_with("ss");
    let shorter = word.strip_suffix('s').filter(|_| looks_plural).unwrap_or(word);
    match shorter.strip_suffix("ie") {
        Some(start) if start.len() > 2 => format!("{start}y"),
        _ if ["xe", "che", "she", "sse"].iter().any(|end| shorter.ends_with(end)) => {
            shorter[..shorter.len() - 1].into()
        }
        _ => shorter.into(),
    }
}

/// Whether it is in a script that puts no spaces between words.
fn is_unspaced(word: &str) -> bool {
    word.contains(|letter| matches!(letter, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{9fff}'))
}
