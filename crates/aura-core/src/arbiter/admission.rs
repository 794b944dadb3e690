//! Candidates coming in, and being taken back.

use super::Arbiter;
use crate::policy::urgency::Origin;
use crate::trace::Failure;
use crate::{Candidate, CandidateId, CandidateState, Change, Entry, HOST, Moment, Reason, Standing};

/// Past this, the least valuable held candidate fails to make room.
const MAX_WAITING: usize = 10_000;

impl Arbiter {
    pub fn waiting(&self) -> impl Iterator<Item = &Entry> {
        self.waiting.values()
    }

    pub fn is_waiting(&self, serial: i64) -> bool {
        self.waiting.contains_key(&serial)
    }

    pub fn find_waiting(&self, agent: &str, id: &str) -> Option<&Entry> {
        self.waiting.values().rev().find(|entry| entry.id == id && entry.agent == agent)
    }

    /// Takes in a checked candidate, and returns its id. `past` is how an earlier one with that id ended.
    pub fn admit(
        &mut self,
        agent: &str,
        mut candidate: Candidate,
        arrived_at: Moment,
        past: Option<CandidateState>,
    ) -> String {
        let private = candidate.take_private();
        let origin = Origin { agent, source: candidate.source.as_deref() };
        let priority = self.settings.urgency.heeded(origin, candidate.priority.unwrap_or_default());
        candidate.value.get_or_insert(priority.value());

        let twin = match &candidate.id {
            Some(id) => self.find_waiting(agent, id),
            None if agent == HOST => None,
            // An agent may well repeat itself at each tick until its card is shown.
            None => self.waiting.values().find(|entry| {
                entry.agent == agent
                    && entry.candidate.kind == candidate.kind
                    && entry.candidate.title == candidate.title
                    && entry.candidate.source == candidate.source
            }),
        };
        if let Some(twin) = twin {
            let (serial, id) = (twin.serial, twin.id.clone());
            if twin.is_held() {
                if *twin.candidate != candidate {
                    self.update_entry(serial, |entry| entry.candidate = candidate.into());
                }
                self.private.put_candidate(&self.waiting[&serial], private);
            }
            return id;
        }
        if let (Some(id), Some(ended)) = (&candidate.id, past)
            && ended != CandidateState::Withdrawn
        {
            return id.clone();
        }

        self.make_room();
        let serial = self.state.serials.next(arrived_at);
        let id = candidate.id.clone().unwrap_or_else(|| CandidateId(serial).to_string());
        let (candidate, standing) = (candidate.into(), Standing::default());
        let entry = Entry { serial, agent: agent.to_owned(), id: id.clone(), arrived_at, candidate, standing };
        self.journal.changes.push(Change::Candidate(entry.clone().into()));
        self.private.put_candidate(&entry, private);
        self.waiting.insert(serial, entry);
        id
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
