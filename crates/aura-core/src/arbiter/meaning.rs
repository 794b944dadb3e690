//! Holds waiting candidates against the rules in the person's words, and finds the topic of a reworded repeat.

use serde::Deserialize;

use super::Arbiter;
use crate::meaning::{Meanings, Reading, Reworded, Subject, is_rewording, opening};
use crate::policy::trust;
use crate::policy::urgency::Origin;
use crate::types::card::CardText;
use crate::{Candidate, Entry, HELD_DIGEST, HOST, Moment, PrivateText, Settings, Zone};

/// The most candidates that the encoder reads for one decision. The rest go by their words until a later one.
const MOST_READ_AT_ONCE: usize = 64;

/// What an earlier candidate is to a new one whose title has the same gist.
pub enum Kinship {
    /// The new one belongs to this topic.
    Reworded(String, Box<Reworded>),
    /// That depends on what the encoder makes of these texts.
    Depends([String; 2]),
    Unrelated,
}

/// A card that an agent has in mind, which the rules can be asked about before it is proposed.
#[derive(Debug, Deserialize)]
pub struct CardInMind {
    kind: String,
    title: String,
    body: String,
}

impl CardInMind {
    /// What the encoder should read, for it to be matched by meaning.
    pub fn texts(&self, agent: &str, settings: &Settings) -> Vec<String> {
        with_subjects(vec![self.text(agent)], settings)
    }

    /// True if a rule asks for it, and false if one would hold it.
    pub fn is_wanted(
        &self,
        agent: &str,
        settings: &Settings,
        meanings: &Meanings,
        at: (&Zone, Moment),
    ) -> Option<bool> {
        let (text, local) = (self.text(agent), at.0.local(at.1));
        let words = Subject::words_of(&text);
        let matches: Vec<_> = settings.subjects().filter_map(|own| own.find(&text, &words, meanings)).collect();
        match settings.rules.holding(&self.kind, agent, &matches, local) {
            Some(_) => Some(false),
            None => settings.rules.wanting(&self.kind, agent, &matches, local).map(|_| true),
        }
    }

    fn text(&self, agent: &str) -> String {
        text_of(agent, &self.kind, &CardText { title: self.title.clone(), body: self.body.clone() })
    }
}

impl Arbiter {
    /// What the encoder should read before the next decision, in which the host may be about to offer a candidate.
    ///
    /// Nothing if an urgent one is new, since that waits for no model.
    pub fn texts_to_read(&self, offered: Option<&Candidate>, private: &PrivateText) -> Vec<String> {
        let settings = &self.settings;
        if settings.subjects_stamp() == 0 || settings.model.embeddings.is_none() {
            return Vec::new();
        }
        let is_new = |entry: &&Entry| entry.standing.trace.is_none();
        if offered.is_some_and(|own| settings.is_alarm(HOST, own))
            || self.waiting().filter(is_new).any(|entry| settings.is_alarm(&entry.agent, &entry.candidate))
        {
            return Vec::new();
        }
        let mut unread: Vec<&Entry> = self.waiting().filter(|entry| wants_encoder(entry, settings, private)).collect();
        // Those that are likeliest to win come first.
        unread.sort_by(|one, other| other.candidate.value().total_cmp(&one.candidate.value()));
        let waiting = unread.into_iter().take(MOST_READ_AT_ONCE).map(|entry| text_of_entry(entry, private));
        let offered = offered.map(|own| {
            let shown = own.clone().take_private().unwrap_or_else(|| CardText::of(own));
            text_of(HOST, &own.kind, &shown)
        });
        with_subjects(waiting.chain(offered).collect(), settings)
    }

    /// Brings each waiting candidate's matches up to date with the rules, and with what the encoder has read.
    pub(super) fn read_subjects(&mut self) {
        if self.settings.subjects_stamp() == 0 {
            return;
        }
        for serial in self.waiting.keys().copied().collect::<Vec<i64>>() {
            self.read_subjects_of(serial);
        }
    }

    pub(super) fn read_subjects_of(&mut self, serial: i64) {
        if let Some(reading) = self.waiting.get(&serial).and_then(|entry| self.reread(entry)) {
            self.update_entry(serial, |entry| entry.standing.reading = Some(reading.into()));
        }
    }

    /// Whether the rules' subjects have changed since it was read.
    pub(super) fn is_unread(&self, entry: &Entry) -> bool {
        is_read_for_rules(entry, &self.settings) && current(entry, &self.settings, &self.private).is_none()
    }

    /// None if there is nothing to add to the reading that it has.
    fn reread(&self, entry: &Entry) -> Option<Reading> {
        let (settings, candidate) = (&self.settings, &entry.candidate);
        let may_gain = self.meanings.has_any() && wants_encoder(entry, settings, &self.private);
        let text = (may_gain || self.is_unread(entry)).then(|| text_of_entry(entry, &self.private))?;
        let with_encoder = self.meanings.was_asked(&text);
        if !with_encoder && !self.is_unread(entry) {
            return None;
        }
        let labels = candidate.source.iter().chain(&candidate.tags);
        let words: Vec<String> = labels.chain([&text]).flat_map(|text| Subject::words_of(text)).collect();
        // An earlier reading may have had the encoder or the private text, where this one has not.
        let known = |subject: &Subject| entry.matches().iter().find(|own| own.about == subject.text).cloned();
        let find = |subject| known(subject).or_else(|| Subject::find(subject, &text, &words, &self.meanings));
        Some(Reading {
            subjects: settings.subjects_stamp(),
            with_encoder,
            with_private: self.private.has_candidate(entry),
            matches: settings.subjects().filter_map(find).collect(),
        })
    }

    /// What lets a candidate join a topic in other words, and others join its own. None if neither may happen.
    pub fn reworded(&self, agent: &str, candidate: &Candidate) -> Option<Box<Reworded>> {
        let may_join = self.settings.joins_rewordings() && self.is_plain(agent, candidate);
        may_join.then(|| Reworded::of(&candidate.title)).flatten().map(Box::new)
    }

    /// `last` keeps the last episode of its topic, and `hash` stands for the new title.
    pub fn kinship(&self, last: &Entry, new: &Candidate, hash: &str, at: Moment) -> Kinship {
        let last = self.waiting.get(&last.serial).unwrap_or(last);
        let (Some(topic), Some(reworded)) = (&last.standing.topic, &last.standing.reworded) else {
            return Kinship::Unrelated;
        };
        if !(self.is_running(last, new, at)
            && last.standing.resolved_at.is_none()
            && self.is_plain(&last.agent, &last.candidate)
            && is_rewording(&last.candidate, new))
        {
            return Kinship::Unrelated;
        }
        let (title, mut reworded) = (hash.to_owned(), reworded.clone());
        let titles = [&last.candidate.title, &new.title];
        let is_known = reworded.titles.contains(&title);
        match if is_known { Some(true) } else { self.meanings.are_alike(titles[0], titles[1]) } {
            Some(true) => {
                reworded.add(title);
                Kinship::Reworded(topic.clone(), reworded)
            }
            Some(false) => Kinship::Unrelated,
            None => Kinship::Depends(titles.map(String::clone)),
        }
    }

    /// Whether the episode that `last` keeps would take in `new`.
    pub fn is_running(&self, last: &Entry, new: &Candidate, at: Moment) -> bool {
        let reaches = last.standing.episode.is_some_and(|episode| episode.reaches(at, new.goes_by_id()));
        reaches || (last.is_held() && !self.has_expired(last, at))
    }

    /// Whether its stored title is its topic, and a mistake about that could cost no alarm, reminder or consent.
    fn is_plain(&self, agent: &str, candidate: &Candidate) -> bool {
        let own = [&candidate.topic, &candidate.private_title, &candidate.private_body];
        !trust::names_own_topics(agent)
            && own.iter().all(|text| text.is_none())
            && candidate.deliver_at.is_none()
            && candidate.action.is_none()
            && !self.settings.is_alarm(agent, candidate)
    }
}

impl Settings {
    pub(crate) fn is_alarm(&self, agent: &str, candidate: &Candidate) -> bool {
        let origin = Origin { agent, source: candidate.source.as_deref() };
        self.urgency.is_alarm(origin, &candidate.kind, candidate.priority)
    }

    /// What the encoder should read of past candidates before they are rehearsed, the latest first.
    pub fn texts_to_rehearse(&self, entries: &[Entry]) -> Vec<String> {
        let private = &PrivateText::default();
        let unread = entries.iter().rev().filter(|entry| wants_encoder(entry, self, private));
        with_subjects(unread.map(|entry| text_of_entry(entry, private)).collect(), self)
    }
}

fn with_subjects(texts: Vec<String>, settings: &Settings) -> Vec<String> {
    if texts.is_empty() { texts } else { settings.subjects().flat_map(Subject::texts).chain(texts).collect() }
}

/// The digest quotes what the rules have held, so it is about everything.
fn is_read_for_rules(entry: &Entry, settings: &Settings) -> bool {
    settings.subjects_stamp() != 0 && entry.candidate.kind != HELD_DIGEST
}

/// Its reading, unless the subjects have changed or more of its text is at hand.
fn current<'a>(entry: &'a Entry, settings: &Settings, private: &PrivateText) -> Option<&'a Reading> {
    let reading = entry.standing.reading.as_deref().filter(|own| own.subjects == settings.subjects_stamp())?;
    (reading.with_private || !private.has_candidate(entry)).then_some(reading)
}

fn wants_encoder(entry: &Entry, settings: &Settings, private: &PrivateText) -> bool {
    settings.model.embeddings.is_some()
        && is_read_for_rules(entry, settings)
        && current(entry, settings, private).is_none_or(|reading| !reading.with_encoder)
}

fn text_of_entry(entry: &Entry, private: &PrivateText) -> String {
    text_of(&entry.agent, &entry.candidate.kind, &private.of_candidate(entry))
}

/// What the person would see. One line of a summary does not make it about that.
fn text_of(agent: &str, kind: &str, CardText { title, body }: &CardText) -> String {
    match body.is_empty() || trust::is_summary(agent, kind) {
        true => opening(title).to_owned(),
        false => opening(&format!("{title}. {}", opening(body))).to_owned(),
    }
}
