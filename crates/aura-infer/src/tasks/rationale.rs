//! A rationale from fact phrases. The text is put together from the phrases themselves and never from the model's
//! tokens, so it can hold nothing else.

use super::choice::choose;
use super::{Call, Completion, Model};
use crate::{Error, Result};

const INSTRUCTION: &str = "Say why the alert was shown, using only the facts that matter most.";
/// No joiner claims a cause or a contrast. A bare comma would let one fact read as a gloss on the last.
const AND: &str = ", and ";
const STOP: &str = ". ";
const MOST_GIVEN: usize = 16;
const LEAST_CHOSEN: usize = 2;
const MOST_CHOSEN: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rationale {
    /// The places of the phrases, in the order in which the text has them.
    pub chosen: Vec<usize>,
    pub text: String,
}

#[derive(Clone, Default)]
struct Draft {
    chosen: Vec<usize>,
    /// Without its last full stop.
    text: String,
    last_joiner: &'static str,
}

impl Model {
    /// Selects, orders and joins some of `phrases`, to explain `title` in at most `max_chars` characters.
    ///
    /// Any order can come out, so each phrase must stand on its own.
    pub fn rationale(
        &self,
        title: &str,
        phrases: &[&str],
        max_chars: usize,
        call: &Call,
    ) -> Result<Completion<Rationale>> {
        let phrases = usable(phrases, max_chars);
        if phrases.is_empty() {
            return Err(Error::Invalid("a rationale needs a phrase that fits in it".into()));
        }
        let facts: String = phrases.iter().map(|(_, phrase)| format!("- {phrase}\n")).collect();
        self.ask(INSTRUCTION, &format!("Facts:\n{facts}Alert: {title}"), call, |run| {
            let mut draft = Draft::default();
            while draft.chosen.len() < MOST_CHOSEN {
                let mut longer = draft.longer(&phrases, max_chars);
                let mut answers: Vec<String> = longer.iter().map(|next| format!("{}.", next.text)).collect();
                if draft.chosen.len() >= LEAST_CHOSEN || longer.is_empty() {
                    answers.push(format!("{}\n", draft.finished()));
                }
                match choose(run, &answers)? {
                    place if place < longer.len() => draft = longer.swap_remove(place),
                    _ => break,
                }
            }
            Ok(Rationale { text: draft.finished(), chosen: draft.chosen })
        })
    }
}

/// With their places, and without those that are blank, repeated or too long.
fn usable<'a>(phrases: &[&'a str], max_chars: usize) -> Vec<(usize, &'a str)> {
    let mut usable: Vec<(usize, &str)> = vec![];
    for (place, phrase) in phrases.iter().map(|phrase| phrase.trim()).enumerate() {
        let is_new = !phrase.is_empty() && usable.iter().all(|&(_, known)| known != phrase);
        if is_new && usable.len() < MOST_GIVEN && Draft::default().with("", place, phrase).fits(max_chars) {
            usable.push((place, phrase));
        }
    }
    usable
}

impl Draft {
    /// Each way to go on by one phrase.
    fn longer(&self, phrases: &[(usize, &str)], max_chars: usize) -> Vec<Self> {
        let joiners = match self.last_joiner {
            _ if self.chosen.is_empty() => &[""][..],
            _ if self.is_closed() => &[" "],
            AND => &[STOP],
            _ => &[AND, STOP],
        };
        let left = phrases.iter().filter(|(place, _)| !self.chosen.contains(place));
        let longer =
            left.flat_map(|&(place, phrase)| joiners.iter().map(move |joiner| self.with(joiner, place, phrase)));
        longer.filter(|draft| draft.fits(max_chars)).collect()
    }

    fn with(&self, joiner: &'static str, place: usize, phrase: &str) -> Self {
        let phrase = if joiner == AND { phrase.into() } else { capitalised(phrase) };
        let chosen = [&self.chosen[..], &[place]].concat();
        Self { chosen, text: format!("{}{joiner}{phrase}", self.text), last_joiner: joiner }
    }

    fn is_closed(&self) -> bool {
        self.text.ends_with(['.', '!', '?'])
    }

    fn finished(&self) -> String {
        format!("{}{}", self.text, if self.is_closed() { "" } else { "." })
    }

    fn fits(&self, max_chars: usize) -> bool {
        self.finished().chars().count() <= max_chars
    }
}

/// A word such as "iPhone", "µg" or "ana@example.org" keeps its case.
fn capitalised(phrase: &str) -> String {
    let (word, mut phrase) = (phrase.split(' ').next().unwrap_or_default(), phrase.to_owned());
    let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase() || b"'-,".contains(&byte));
    if let Some(first) = phrase.get_mut(..1).filter(|_| is_plain) {
        first.make_ascii_uppercase();
    }
    phrase
}
