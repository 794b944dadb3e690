//! Rationales that a model writes. It may select, order and join the phrases of a card's facts, and nothing else.

use super::Considered;
use super::facts::Fact;
use super::rationale::MAX_CHARS;
use crate::Card;
use crate::closure::ModelUse;

/// They set each fact apart, where "because" or even a comma would tie it to the last. The blank follows a stop.
const JOINERS: [&str; 3] = [", and ", ". ", " "];
const MOST_PHRASES: usize = 12;

/// What a model is given of a card.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub agent: String,
    /// One for each candidate on the card, so that none goes unexplained.
    pub topics: Vec<Topic>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Topic {
    pub title: String,
    pub phrases: Vec<String>,
    pub max_chars: usize,
}

/// A model's text on one topic, and the phrases that it is made of, by their places.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    pub chosen: Vec<usize>,
    pub text: String,
}

/// What came of a request. It has fewer passages than topics if the model was cut short.
#[derive(Debug, Clone, PartialEq)]
pub struct Written {
    pub request: Request,
    pub passages: Vec<Passage>,
    pub used: ModelUse,
}

/// One call's rationales: those written beforehand, and those that its cards lacked.
#[derive(Debug, Default)]
pub struct Wording {
    pub written: Vec<Written>,
    pub wanted: Vec<Request>,
}

impl Request {
    /// None if a candidate on the card has no phrase, or there is nothing to choose between.
    pub(crate) fn of(card: &Card, rows: &[Considered]) -> Option<Self> {
        let members = rows.iter().filter(|row| row.won() && card.candidate_ids.contains(&row.entry.id));
        let max_chars = MAX_CHARS / card.candidate_ids.len().max(1) - 1;
        let topic = |row: &Considered| {
            let candidate = &row.entry.candidate;
            let mut phrases: Vec<String> = Vec::new();
            for phrase in candidate.facts.values().filter_map(|value| Fact::of(value).phrase) {
                let phrase = phrase.trim().trim_end_matches('.').trim_end();
                let fits = (1..max_chars).contains(&phrase.chars().count());
                if fits && phrases.len() < MOST_PHRASES && phrases.iter().all(|known| known != phrase) {
                    phrases.push(phrase.to_owned());
                }
            }
            (!phrases.is_empty()).then(|| Topic { title: candidate.title.clone(), phrases, max_chars })
        };
        let topics: Vec<Topic> = members.map(topic).collect::<Option<_>>()?;
        topics.iter().any(|topic| topic.phrases.len() > 1).then(|| Self { agent: card.agent.clone(), topics })
    }
}

impl Wording {
    pub(crate) fn find(&self, request: &Request) -> Option<&Written> {
        self.written.iter().find(|written| written.request == *request)
    }

    /// Notes that a card was decided on. Its trace now holds what writing its rationale cost.
    pub(crate) fn note(&mut self, request: Request) {
        match self.written.iter_mut().find(|written| written.request == request) {
            Some(written) => written.used = ModelUse { met: written.used.met, ..ModelUse::default() },
            None => self.wanted.push(request),
        }
    }
}

impl Written {
    /// None unless every topic has its passage, and that holds the topic's phrases alone.
    pub(crate) fn text(&self) -> Option<String> {
        let topics = &self.request.topics;
        let is_sound = topics.len() == self.passages.len()
            && topics.iter().zip(&self.passages).all(|(topic, passage)| passage.keeps_to(topic).is_some());
        is_sound.then(|| self.passages.iter().map(|passage| &*passage.text).collect::<Vec<_>>().join(" "))
    }
}

impl Passage {
    /// A phrase may have gained a capital, and nothing else.
    fn keeps_to(&self, topic: &Topic) -> Option<()> {
        let mut rest = &*self.text;
        for (place, index) in self.chosen.iter().enumerate() {
            let phrase = topic.phrases.get(*index).filter(|_| !self.chosen[..place].contains(index))?;
            let first = phrase.chars().next()?;
            let joiners: &[&str] = if place == 0 { &[""] } else { &JOINERS };
            rest = joiners.iter().find_map(|joiner| {
                let opened = rest.strip_prefix(joiner)?.strip_prefix([first, first.to_ascii_uppercase()])?;
                opened.strip_prefix(&phrase[first.len_utf8()..])
            })?;
            let is_set_apart = phrase.ends_with(['.', '!', '?']) || rest.starts_with([',', '.']);
            is_set_apart.then_some(())?;
        }
        let fits = self.text.chars().count() <= topic.max_chars;
        (fits && !self.chosen.is_empty() && matches!(rest, "" | ".")).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(chosen: &[usize], text: &str) -> Option<String> {
        let phrases = ["14 switches a minute", "load 81 of 100", "été, iPad?"].map(String::from).into();
        let topics = vec![Topic { title: "Mute it?".into(), phrases, max_chars: 45 }];
        let passages = vec![Passage { chosen: chosen.into(), text: text.into() }];
        Written { request: Request { agent: "a".into(), topics }, passages, used: ModelUse::default() }.text()
    }

    #[test]
    fn phrases_may_be_selected_ordered_and_joined() {
        let right: [(&[usize], &str); 5] = [
            (&[1], "Load 81 of 100."),
            (&[0, 1], "14 switches a minute, and load 81 of 100."),
            (&[0, 1], "14 switches a minute. Load 81 of 100."),
            (&[2, 0], "été, iPad? 14 switches a minute."),
            (&[0, 2], "14 switches a minute. été, iPad?"),
        ];
        for (chosen, text) in right {
            assert_eq!(taken(chosen, text).as_deref(), Some(text));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let wrong: [(&[usize], &str); 12] = [
            (&[0], "every 14 minutes."),
            (&[1], "load 81 of 1000."),
            (&[1], "load 81 of 100. Mute it?"),
            (&[1], "not load 81 of 100."),
            (&[1, 0], "load 81 of 100 as 14 switches a minute."),
            (&[1, 0], "load 81 of 100 14 switches a minute."),
            (&[1, 0], "load 81 of 100.14 switches a minute."),
            (&[1], "LOAD 81 of 100."),
            (&[1, 1], "load 81 of 100. Load 81 of 100."),
            (&[0, 1, 2], "14 switches a minute. Load 81 of 100. été, iPad?"),
            (&[3], "load 81 of 100."),
            (&[], "."),
        ];
        for (chosen, text) in wrong {
            assert_eq!(taken(chosen, text), None, "{text}");
        }
    }
}
