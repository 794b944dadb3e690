//! Candidates coming in, and being taken back.

use std::mem;

use super::Arbiter;
use crate::meaning::Reworded;
use crate::memory::Nodes;
use crate::policy::urgency::Origin;
use crate::trace::Failure;
use crate::types::card::CardText;
use crate::{Candidate, CandidateId, CandidateState, Card, Entry, Episode, HOST, Moment, Reason, Standing};

/// Past this, the least valuable held candidate fails to make room.
const MAX_WAITING: usize = 10_000;

/// What the store holds that bears on a new candidate.
#[derive(Debug, Default)]
pub struct Earlier {
    /// The candidate with its id, if that has ended.
    pub same_id: Option<Entry>,
    pub topic: Option<String>,
    pub reworded: Option<Box<Reworded>>,
    /// The candidate that keeps the topic's last episode, and that episode's card.
    pub same_topic: Option<Entry>,
    pub card: Option<Card>,
    /// The topic's candidate on that card, if it is resolved. A later one may keep the episode.
    pub resolved_on_card: Option<Entry>,
}

pub struct Admitted {
    pub id: String,
    /// The candidate that it repeats. That is itself if its id has been shown.
    pub repeat_of: Option<String>,
}

impl Arbiter {
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.waiting.values()
    }

    pub fn is_waiting(&self, serial: i64) -> bool {
        self.waiting.contains_key(&serial)
    }

    pub fn find_waiting(&self, agent: &str, id: &str) -> Option<&Entry> {
        self.waiting.get(self.serials.get(&(id.to_owned(), agent.to_owned()))?)
    }

    /// Takes in a checked candidate.
    pub fn admit(&mut self, agent: &str, mut candidate: Candidate, arrived_at: Moment, earlier: Earlier) -> Admitted {
        let (private, drew_on) = (candidate.take_private(), mem::take(&mut candidate.drew_on));
        let origin = Origin { agent, source: candidate.source.as_deref() };
        let priority = self.settings.urgency.heeded(origin, candidate.priority.unwrap_or_default());
        candidate.value.get_or_insert(priority.value());

        if agent == HOST {
            self.unschedule_if_changed(&candidate, arrived_at);
        }
        let twin = self.find_twin(agent, &candidate).or_else(|| self.find_copy(agent, &candidate, private.as_ref()));
        if let Some(mut twin) = twin.cloned() {
            let id = twin.id.clone();
            if twin.is_held() && (agent == HOST || *twin.candidate != candidate) {
                if twin.standing.topic != earlier.topic {
                    (twin.standing.topic, twin.standing.reworded) = (earlier.topic, earlier.reworded);
                }
                Nodes::extend(&mut twin.standing.drew_on, drew_on);
                self.replace_content(twin, candidate, private, (agent == HOST).then_some(arrived_at));
            } else if twin.is_held() {
                if twin.standing.reading.is_some()
                    && private.is_some()
                    && self.shows_otherwise(&twin, &candidate, private.as_ref())
                {
                    self.update_entry(twin.serial, |twin| twin.standing.reading = None);
                }
                self.private.put_candidate(&twin, private);
            }
            return Admitted { id, repeat_of: None };
        }
        if let Some(Entry { id, standing, .. }) = earlier.same_id.filter(|ended| !may_come_again(ended)) {
            let was_shown = !matches!(standing.state, CandidateState::Expired | CandidateState::Failed);
            return Admitted { repeat_of: was_shown.then(|| standing.repeat_of.unwrap_or_else(|| id.clone())), id };
        }

        let serial = self.state.serials.next(arrived_at);
        let id = candidate.id.clone().unwrap_or_else(|| CandidateId(serial).to_string());
        let has_episode = earlier.topic.is_some() && candidate.deliver_at.is_none();
        let episode = has_episode.then(|| Episode::new(arrived_at, candidate.goes_by_id()));
        let standing =
            Standing { topic: earlier.topic, reworded: earlier.reworded, episode, drew_on, ..Standing::default() };
        let candidate = candidate.into();
        let mut entry = Entry { serial, agent: agent.to_owned(), id: id.clone(), arrived_at, candidate, standing };
        if let Some(last) = earlier.same_topic.filter(|_| has_episode)
            && let Some(repeat) = self.fold_into(last, earlier.card, earlier.resolved_on_card, &mut entry, &private)
        {
            return repeat;
        }
        self.make_room();
        self.private.put_candidate(&entry, private);
        self.put_entry(entry);
        Admitted { id, repeat_of: None }
    }

    /// Holds the host's scheduled candidate again, with its token returned, so that a new version can replace it.
    fn unschedule_if_changed(&mut self, candidate: &Candidate, now: Moment) {
        let changed = self.find_twin(HOST, candidate).filter(|twin| !twin.is_held() && *twin.candidate != *candidate);
        if let Some(card) = changed.and_then(|twin| self.cards.get(&twin.standing.card?)).cloned() {
            self.call_off(card, Failure::Withdrawn, now);
        }
    }

    /// The waiting candidate that this is a new version of.
    fn find_twin(&self, agent: &str, candidate: &Candidate) -> Option<&Entry> {
        match &candidate.id {
            Some(id) => self.find_waiting(agent, id),
            None if agent == HOST => None,
            // An agent may well repeat itself at each tick until its card is shown.
            None => self.waiting.values().find(|entry| {
                let own = &entry.candidate;
                entry.agent == agent
                    && (&own.kind, &own.title) == (&candidate.kind, &candidate.title)
                    && (&own.source, &own.topic) == (&candidate.source, &candidate.topic)
            }),
        }
    }

    /// The waiting reminder that this is in every way the same as, its time included.
    fn find_copy(&self, agent: &str, candidate: &Candidate, private: Option<&CardText>) -> Option<&Entry> {
        candidate.deliver_at?;
        let mut same = self.waiting.values().filter(|entry| *entry.candidate == *candidate && entry.agent == agent);
        same.find(|entry| !self.shows_otherwise(entry, candidate, private))
    }

    /// Whether the person would read other words on `candidate` than on `entry`.
    fn shows_otherwise(&self, entry: &Entry, candidate: &Candidate, private: Option<&CardText>) -> bool {
        self.private.of_candidate(entry) != private.cloned().unwrap_or_else(|| CardText::of(candidate))
    }

    /// Gives a held candidate new content, and with `renewed_at` a fresh default expiry.
    pub(super) fn replace_content(
        &mut self,
        mut entry: Entry,
        candidate: Candidate,
        private: Option<CardText>,
        renewed_at: Option<Moment>,
    ) {
        let situation = self.situation(entry.arrived_at, &self.state);
        let before = situation.level(&entry);
        if entry.standing.reading.is_some()
            && (self.shows_otherwise(&entry, &candidate, private.as_ref())
                || (&entry.candidate.source, &entry.candidate.tags) != (&candidate.source, &candidate.tags))
        {
            entry.standing.reading = None;
        }
        entry.candidate = candidate.into();
        if situation.level(&entry).is_worse_than(before) {
            // How it lost before no longer explains it, nor keeps it for the morning.
            entry.standing.explained.clear();
        }
        let standing = &mut entry.standing;
        standing.is_paused &= entry.candidate.expires.is_none();
        if let Some(at) = renewed_at {
            (standing.renewed_at, standing.digest) = (standing.renewed_at.max(Some(at)), None);
            if let Some(Episode { repeats, .. }) = &mut standing.episode {
                repeats.last = repeats.last.max(at);
            }
        }
        self.private.put_candidate(&entry, private);
        self.put_entry(entry);
    }

    /// Ends a held or scheduled candidate. False if there is none with that id.
    pub fn withdraw(&mut self, agent: &str, id: &str, now: Moment) -> bool {
        let Some(entry) = self.find_waiting(agent, id) else { return false };
        let serial = entry.serial;
        if let Some(card) = entry.standing.card.and_then(|card| self.cards.get(&card)) {
            self.call_off(card.clone(), Failure::Withdrawn, now);
        }
        self.update_entry(serial, |entry| {
            (entry.standing.state, entry.standing.withdrawn_at) = (CandidateState::Withdrawn, Some(now));
        });
        true
    }

    /// Keeps an expired candidate from being revived, should the clock that it expired by prove wrong.
    pub fn withdraw_ended(&mut self, mut entry: Entry, now: Moment) {
        if entry.standing.state == CandidateState::Expired && entry.standing.withdrawn_at.is_none() {
            entry.standing.withdrawn_at = Some(now);
            self.put_entry(entry);
        }
    }

    /// Lets a waiting candidate compete afresh, since the decision on it is being erased.
    pub fn forget_decision(&mut self, serial: i64, now: Moment) {
        if let Some(card) = self.waiting.get(&serial).and_then(|entry| self.cards.get(&entry.standing.card?)) {
            self.call_off(card.clone(), Failure::Withdrawn, now);
        }
        self.update_entry(serial, |Entry { standing, .. }| {
            (standing.trace, standing.reason, standing.lost_by) = (None, None, None);
            standing.explained.clear();
        });
    }

    fn make_room(&mut self) {
        if self.waiting.len() < MAX_WAITING {
            return;
        }
        let held = self.waiting.values().filter(|entry| entry.is_held());
        if let Some(least) = held.min_by(|a, b| a.candidate.value().total_cmp(&b.candidate.value())) {
            self.fail(least.serial, Reason::TooManyHeld);
        }
    }

    pub(super) fn fail(&mut self, serial: i64, reason: Reason) {
        self.update_entry(serial, |entry| {
            (entry.standing.state, entry.standing.reason) = (CandidateState::Failed, Some(reason));
        });
    }
}

/// Whether an id that has ended is a new candidate when it is proposed again. Agents propose theirs at every tick.
fn may_come_again(Entry { agent, standing, .. }: &Entry) -> bool {
    match standing.state {
        CandidateState::Withdrawn => true,
        CandidateState::Expired | CandidateState::Failed => agent == HOST,
        CandidateState::Repeat => agent == HOST && standing.card.is_none(),
        _ => false,
    }
}
