//! Whether one candidate says what another said, in other words.
//!
//! An encoder cannot tell: "db1 is down" is nearer to "db2 is down" than most rewordings are to each other. So the words
//! decide which pairs may join, and the encoder can only refuse one.

use serde::{Deserialize, Serialize};

use super::Meanings;
use super::vocabulary::{
    ASKING, COPULAS, DEADLINES, DETERMINERS, FILLERS, LIGHT_VERBS, NEEDS, PREPOSITIONS, STATES, SYNONYMS, stem,
};
use crate::Candidate;

const LEAST_COSINE: f32 = 0.5;
/// A longer title is no headline, and is not compared.
const MAX_BYTES: usize = 300;
const MAX_TITLES: usize = 16;

/// What a candidate keeps so that its rewordings can find it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reworded {
    /// What any rewording of its title has too.
    pub gist: String,
    /// Keyed hashes of the other titles that have joined its topic. Resolving any of them resolves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub titles: Vec<String>,
}

impl Reworded {
    pub(crate) fn add(&mut self, title: String) {
        if !self.titles.contains(&title) {
            self.titles.insert(0, title);
            self.titles.truncate(MAX_TITLES);
        }
    }

    /// Gives both the titles of the topic, which `new` has if it has just added one.
    pub(crate) fn share_titles(&mut self, new: &mut Self) {
        if new.titles.is_empty() { new.titles.clone_from(&self.titles) } else { self.titles.clone_from(&new.titles) }
    }

    /// None if the title has nothing to go by.
    pub fn of(title: &str) -> Option<Self> {
        gist_of(title).map(|gist| Self { gist, titles: Vec::new() })
    }
}

impl Meanings {
    /// The encoder's word on two titles. None if it has not been asked.
    pub(crate) fn are_alike(&self, one: &str, other: &str) -> Option<bool> {
        let is_near = || self.cosine(one, other).is_some_and(|cosine| cosine >= LEAST_COSINE);
        (self.was_asked(one) && self.was_asked(other)).then(is_near)
    }
}

fn gist_of(title: &str) -> Option<String> {
    let title = Some(title).filter(|title| title.len() <= MAX_BYTES).map(Sentence::new)?;
    let mut stems: Vec<&str> = title.names.iter().chain(&title.states).map(|word| stem(&word.text)).collect();
    stems.sort_unstable();
    (!title.names.is_empty()).then(|| stems.join(" "))
}

/// Whether the words allow it. A name or a number may be in any part of a candidate, so the other parts must agree too.
pub(crate) fn is_rewording(one: &Candidate, other: &Candidate) -> bool {
    let says_the_same = |one: &str, other: &str| {
        one == other || (one.len().max(other.len()) <= MAX_BYTES && Sentence::new(one).says(&Sentence::new(other)))
    };
    (&one.group, &one.url, &one.tags) == (&other.group, &other.url, &other.tags)
        && (&one.data, &one.facts) == (&other.data, &other.facts)
        && says_the_same(&one.title, &other.title)
        && says_the_same(one.body.as_deref().unwrap_or_default(), other.body.as_deref().unwrap_or_default())
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    /// "Charge the car", "the car needs charging".
    Asked,
    /// "The car is charging".
    Reported,
    Plain,
}

struct Word {
    text: String,
    mood: Mood,
    /// Its place among all the words.
    place: usize,
}

#[derive(Default)]
struct Sentence {
    words: Vec<String>,
    /// The words that no list has, any of which may tell one thing from another.
    names: Vec<Word>,
    states: Vec<Word>,
    verbs: Vec<String>,
    deadlines: Vec<String>,
    is_task: bool,
    has_need: bool,
}

impl Sentence {
    fn new(text: &str) -> Self {
        let (words, mut own) = (words_of(text), Self::default());
        for (place, text) in words.iter().enumerate() {
            let (is, next) = (|list: &[&str]| list.contains(&&**text), words.get(place + 1));
            // "The heating is on", "on in the hall", "gate a is open" and "in 5" need their small words.
            let is_label = text == "a" && own.names.last().is_some_and(|name| name.place + 1 == place);
            let is_small = next.is_some_and(|next| {
                let is_noun = !next.starts_with(char::is_numeric) && !PREPOSITIONS.contains(&&**next);
                (is(DETERMINERS) && !is_label) || (is(PREPOSITIONS) && is_noun)
            });
            let word = Word { text: text.clone(), mood: mood_at(&words, place), place };
            match () {
                () if is_small || is(COPULAS) || is(FILLERS) => continue,
                () if is(ASKING) => {}
                () if is(NEEDS) => own.has_need = true,
                () if is(DEADLINES) => own.deadlines.push(word.text),
                () if is(LIGHT_VERBS) => own.verbs.push(word.text),
                () => {
                    own.is_task |= word.mood == Mood::Asked;
                    if is(STATES) { &mut own.states } else { &mut own.names }.push(word);
                    continue;
                }
            }
            own.is_task |= !is(LIGHT_VERBS) || place == 0;
        }
        Self { words, ..own }
    }

    fn says(&self, other: &Self) -> bool {
        let are_tasks = self.is_task && other.is_task;
        let may_lack =
            |one: &[String], other: &[String]| one == other || (are_tasks && (one.is_empty() || other.is_empty()));
        let is_same = |(one, other): (&Word, &Word)| match [one.mood, other.mood] {
            [Mood::Asked, Mood::Reported] | [Mood::Reported, Mood::Asked] => false,
            moods => {
                let has_verb = moods.contains(&Mood::Asked) || (one.place == 0) != (other.place == 0);
                one.text == other.text || (are_tasks && has_verb && stem(&one.text) == stem(&other.text))
            }
        };
        // The two halves of a title may change places, as in "backup of nas" and "nas backup".
        let is_turned_at = |cut: usize| {
            let turned = other.names[cut..].iter().chain(&other.names[..cut]);
            self.names.iter().zip(turned).all(is_same) && (cut == 0 || !self.swaps_roles_with(other, cut))
        };
        let count = self.names.len();
        (count, self.states.len()) == (other.names.len(), other.states.len())
            && (are_tasks || self.has_need == other.has_need)
            && may_lack(&self.verbs, &other.verbs)
            && may_lack(&self.deadlines, &other.deadlines)
            && self.states.iter().zip(&other.states).all(is_same)
            // Of several states, each must stay with its own thing.
            && if self.states.len() > 1 { is_turned_at(0) && self.layout() == other.layout() } else { (0..count).any(is_turned_at) }
    }

    /// Whether the halves are joined in the same way in both, as in "London to Paris" and "Paris to London".
    fn swaps_roles_with(&self, other: &Self, cut: usize) -> bool {
        let (own, others) = (self.seam(self.names.len() - cut), other.seam(cut));
        let is_shared = |word: &String| !DETERMINERS.contains(&&**word) && others.contains(word);
        let has_same_forms = self.names.iter().all(|word| other.names.iter().any(|its| its.text == word.text));
        own.iter().any(is_shared) || (own == others && has_same_forms)
    }

    /// The words between the name at `cut` and the one before it.
    fn seam(&self, cut: usize) -> &[String] {
        &self.words[self.names[cut - 1].place + 1..self.names[cut].place]
    }

    /// How many names come before each state.
    fn layout(&self) -> Vec<usize> {
        self.states.iter().map(|state| self.names.partition_point(|name| name.place < state.place)).collect()
    }
}

fn mood_at(words: &[String], place: usize) -> Mood {
    let before = words[..place].iter().rev().map(String::as_str).find(|word| !FILLERS.contains(word));
    let (before, text) = (before.unwrap_or_default(), &*words[place]);
    let has_object = words.get(place + 1).is_some_and(|next| DETERMINERS.contains(&&**next));
    let is_ing = text.ends_with("ing");
    match () {
        () if COPULAS.contains(&before) => Mood::Reported,
        () if NEEDS.contains(&before) => Mood::Asked,
        () if is_ing && place + 1 == words.len() => Mood::Reported,
        () if has_object && !is_ing && (before.is_empty() || before == "to" || ASKING.contains(&before)) => Mood::Asked,
        () if STATES.contains(&text) => Mood::Reported,
        () => Mood::Plain,
    }
}

/// In lower case, and with one word for its synonyms. What is inside a word stays, as in `web-3`, `$40` and `1.5`.
fn words_of(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for part in text.replace(['\'', '’'], "").replace('?', " ? ").split_whitespace() {
        let word = part.trim_start_matches(['"', '“', '(', '[', '#', '*']);
        match word.trim_end_matches(['"', '”', ')', ']', '*', '.', ',', ':', ';', '!', '…']) {
            "" | "-" | "–" | "—" => {}
            word => words.push(word.to_lowercase()),
        }
    }
    let (mut rest, mut plain) = (&words[..], Vec::new());
    while let Some(first) = rest.first() {
        let fits = |wording: &&&str| {
            let mut words = rest.iter();
            wording.starts_with(&**first) && wording.split(' ').all(|own| words.next().is_some_and(|word| word == own))
        };
        let known = SYNONYMS.iter().find_map(|(word, wordings)| Some((*word, wordings.iter().find(fits)?)));
        let (word, length) = known.map_or((&**first, 1), |(word, wording)| (word, wording.split(' ').count()));
        plain.push(word.to_owned());
        rest = &rest[length..];
    }
    plain
}
