//! Text that is shown and never stored. It lives here, in one process's memory, and nothing here can be serialized.
//!
//! Another process may change a candidate or a card, and a commit may fail. So each text is kept with the stored
//! wording that it stands in for, and is used only while that is unchanged.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::policy::trust;
use crate::types::card::CardText;
use crate::{Candidate, Card, CardId, Entry, Invalid, Moment, require};

/// The most candidates, the most cards, and the most notes of each agent. Past it the oldest goes.
const MAX_KEPT: usize = 1000;
const MAX_KEY_CHARS: usize = 200;
const MAX_NOTE_CHARS: usize = 2000;

/// What an agent keeps from one call for a later one.
#[derive(Debug, Deserialize)]
pub struct Note {
    text: String,
    until: Moment,
}

impl Note {
    pub fn check(&self, key: &str) -> Result<(), Invalid> {
        require!(
            key.chars().count() <= MAX_KEY_CHARS && self.text.chars().count() <= MAX_NOTE_CHARS,
            "private text can have {MAX_NOTE_CHARS} characters, and its key {MAX_KEY_CHARS}"
        );
        Ok(())
    }
}

struct OfCandidate {
    stored: Arc<Candidate>,
    shown: CardText,
    /// Set once it has ended unseen, and waits for the digest.
    until: Option<Moment>,
}

struct OfCard {
    stored: CardText,
    shown: CardText,
    until: Moment,
}

#[derive(Default)]
pub struct PrivateText {
    /// By serial.
    candidates: BTreeMap<i64, OfCandidate>,
    cards: BTreeMap<CardId, OfCard>,
    /// By agent, then key.
    notes: BTreeMap<String, BTreeMap<String, Note>>,
    /// The store's count of erasures when all of this was gathered.
    erasures: u64,
}

impl PrivateText {
    /// Drops everything if any process has erased memory since the last call.
    pub fn follow_erasures(&mut self, erasures: u64) {
        if erasures != self.erasures {
            *self = Self { erasures, ..Self::default() };
        }
    }

    /// Drops what has ended. It follows the commit, since a call that is rolled back may be made again.
    pub fn sweep(&mut self, is_waiting: impl Fn(i64) -> bool, now: Moment) {
        self.candidates.retain(|serial, text| is_waiting(*serial) || text.until.is_some_and(|until| now <= until));
        self.cards.retain(|_, text| now <= text.until);
        self.notes.values_mut().for_each(|notes| notes.retain(|_, note| now <= note.until));
    }

    /// Keeps an agent's note. None drops it.
    pub fn put_note(&mut self, agent: &str, key: String, note: Option<Note>) {
        let notes = self.notes.entry(agent.to_owned()).or_default();
        match note {
            Some(note) => notes.insert(key, note),
            None => notes.remove(&key),
        };
        if notes.len() > MAX_KEPT {
            let first_to_end = notes.iter().min_by_key(|(_, note)| note.until).map(|(key, _)| key.clone());
            first_to_end.and_then(|key| notes.remove(&key));
        }
    }

    pub fn note(&self, reader: &str, owner: &str, key: &str, now: Moment) -> Option<&str> {
        let note = self.notes.get(owner)?.get(key).filter(|note| now <= note.until)?;
        trust::may_read_private(reader, owner).then_some(&note.text)
    }

    /// The card's title and body as the person sees them.
    pub(crate) fn of_card<'a>(&'a self, card: &'a Card) -> &'a CardText {
        let private = self.cards.get(&card.id).filter(|text| text.stored == card.text && !card.has_ended());
        private.map_or(&card.text, |text| &text.shown)
    }

    /// The candidate's title and body as the person would see them.
    pub(crate) fn of_candidate(&self, entry: &Entry) -> CardText {
        self.find_candidate(entry).map_or_else(|| CardText::of(&entry.candidate), |text| text.shown.clone())
    }

    pub(crate) fn has_candidate(&self, entry: &Entry) -> bool {
        self.find_candidate(entry).is_some()
    }

    fn find_candidate(&self, entry: &Entry) -> Option<&OfCandidate> {
        self.candidates.get(&entry.serial).filter(|text| text.stored == entry.candidate)
    }

    pub(crate) fn put_candidate(&mut self, entry: &Entry, shown: Option<CardText>) {
        let text = shown.map(|shown| OfCandidate { stored: Arc::clone(&entry.candidate), shown, until: None });
        put_bounded(&mut self.candidates, entry.serial, text);
    }

    pub(crate) fn keep_for_digest(&mut self, serial: i64, until: Moment) {
        if let Some(text) = self.candidates.get_mut(&serial) {
            text.until = Some(until);
        }
    }

    pub(crate) fn put_card(&mut self, card: &Card, shown: CardText) {
        let text = (shown != card.text).then(|| OfCard { stored: card.text.clone(), shown, until: card.expires_at });
        put_bounded(&mut self.cards, card.id, text);
    }

    pub(crate) fn drop_card(&mut self, card: CardId) {
        self.cards.remove(&card);
    }
}

/// Keys count up with time, so the first is the oldest.
fn put_bounded<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
    if map.len() > MAX_KEPT {
        map.pop_first();
    }
}
