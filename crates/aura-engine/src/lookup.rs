//! The calls that look things up. None of them moves the day.

use aura_core::{Admitted, CandidateState, CardId, CardView, Entry, HOST, Reason, TraceId, Zone};
use aura_store::Tx;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::agents::agent_settings;
use crate::call::{Call, moment};
use crate::{Engine, Error, Now, Reply, Result};

const MAX_NOTE_CHARS: usize = 10_000;

/// Where one candidate stands.
#[derive(Debug, Serialize)]
pub struct Decision {
    candidate_id: String,
    agent: String,
    kind: String,
    state: CandidateState,
    reason_code: Option<Reason>,
    trace_id: Option<TraceId>,
    deliver_at: Option<String>,
    card: Option<CardView>,
    repeat_of: Option<String>,
    rule: Option<String>,
}

impl Decision {
    pub(crate) fn new(entry: Entry, card: Option<CardView>, zone: &Zone) -> Self {
        Self {
            rule: entry.standing.holding_rule(),
            candidate_id: entry.id,
            agent: entry.agent,
            kind: entry.candidate.kind.clone(),
            state: entry.standing.state,
            reason_code: entry.standing.reason,
            trace_id: entry.standing.trace,
            deliver_at: entry.candidate.deliver_at.map(|due| zone.format(due)),
            card,
            repeat_of: entry.standing.repeat_of.filter(|_| entry.standing.state == CandidateState::Repeat),
        }
    }

    /// `entry` is the one that was offered or, for a repeat, the one that it repeats.
    pub(crate) fn of_offer(admitted: Admitted, entry: Entry, card: Option<CardView>, zone: &Zone) -> Self {
        let own = Self { candidate_id: admitted.id, repeat_of: admitted.repeat_of, ..Self::new(entry, card, zone) };
        if own.repeat_of.is_none() || own.card.is_some() {
            return own;
        }
        Self { state: CandidateState::Repeat, reason_code: Some(Reason::Repeat), rule: None, ..own }
    }
}

impl Engine {
    /// At most one time.
    pub fn next_deadline(&mut self) -> Result<Reply<Vec<String>>> {
        let agents = self.options.agents.clone();
        self.read(|arbiter, _, zone| Ok(arbiter.next_deadline(&agents).map(|at| zone.format(at)).into_iter().collect()))
    }

    /// Before this time, ticks from `now` on change nothing unless an agent has news. None if any tick may.
    pub fn idle_until(&mut self, now: Now) -> Result<Option<i64>> {
        let agents = self.options.agents.clone();
        Ok(self.read(|arbiter, _, _| Ok(arbiter.idle_until(&agents, moment(now)?)))?.value.map(|until| until.ms()))
    }

    pub fn pending(&mut self, now: Now) -> Result<Reply<Vec<CardView>>> {
        self.write(now, |call| Ok(call.arbiter.pending(now.map(|_| call.now))))
    }

    /// What `pending` would give, without taking the cards to have been seen.
    pub fn outbox(&mut self, now: Now) -> Result<Vec<CardView>> {
        Ok(self.write(now, |call| Ok(call.arbiter.outbox(Some(call.now))))?.value)
    }

    pub fn is_muted(&mut self, app: &str, channel: &str, now: Now) -> Result<bool> {
        Ok(self.read(|arbiter, _, _| Ok(arbiter.is_muted(app, channel, moment(now)?)))?.value)
    }

    pub fn decision(&mut self, candidate_id: &str, now: Now) -> Result<Reply<Decision>> {
        self.read(|arbiter, tx, zone| {
            let stored = find_entry(tx, candidate_id)?;
            let mut entry = arbiter.find_waiting(&stored.agent, &stored.id).cloned().unwrap_or(stored);
            if now.is_some() && arbiter.has_expired(&entry, moment(now)?) {
                entry.standing.state = CandidateState::Expired;
            }
            Ok(Decision::new(entry, None, zone))
        })
    }

    /// When one of the host's held candidates may be released, and when it expires. Either may be unknown.
    pub fn outlook(&mut self, candidate_id: &str, now: Now) -> Result<Reply<[Option<String>; 2]>> {
        self.read(|arbiter, _, zone| {
            let (now, held) = (moment(now)?, arbiter.find_waiting(HOST, candidate_id));
            let times = held.map(|entry| arbiter.outlook(entry, now)).unwrap_or_default();
            Ok(times.map(|time| time.map(|at| zone.format(at))))
        })
    }

    /// Changes whenever another engine commits.
    pub fn outside_version(&mut self) -> Result<i64> {
        Ok(self.read(|_, tx, _| Ok(tx.version()?))?.value)
    }

    /// The engine's own settings, and what is stored for agents.
    pub fn settings(&mut self) -> Result<[Map<String, Value>; 2]> {
        Ok(self.read(|arbiter, tx, _| Ok([arbiter.settings().listing(), agent_settings(tx)?]))?.value)
    }

    /// `id` is a trace's or a card's.
    pub fn trace(&mut self, id: &str, now: Now) -> Result<Box<RawValue>> {
        let reply = self.write(now, |call| {
            let trace = call.trace_id(id)?;
            call.tx.trace(trace, call.now)?.ok_or_else(|| Error::not_found("trace", id))
        })?;
        Ok(reply.value)
    }

    pub fn traces(&mut self, limit: Option<i64>, now: Now) -> Result<Vec<Box<RawValue>>> {
        Ok(self.write(now, |call| Ok(call.tx.traces(limit, call.now)?))?.value)
    }

    pub fn correct(&mut self, id: &str, note: &str, now: Now) -> Result<Reply<()>> {
        if note.trim().is_empty() || note.chars().count() > MAX_NOTE_CHARS {
            return Err(Error::input(format!("a correction must have from 1 to {MAX_NOTE_CHARS} characters")));
        }
        self.write(now, |call| {
            let trace = call.trace_id(id)?;
            call.tx
                .add_correction(trace, note, call.now)?
                .then_some(())
                .ok_or_else(|| Error::not_found("trace", id))?;
            let card = if id.parse::<CardId>().is_ok() { Some(call.card(id)?) } else { call.tx.first_card(trace)? };
            if let Some(card) = card {
                call.arbiter.note_edit(&card, call.now);
            }
            Ok(())
        })
    }
}

impl Call<'_> {
    pub(crate) fn trace_id(&mut self, id: &str) -> Result<TraceId> {
        if id.parse::<CardId>().is_ok() {
            return Ok(self.card(id)?.trace);
        }
        id.parse().map_err(|()| Error::not_found("trace", id))
    }
}

/// Where agents share an id, the host's candidate is meant, or else the latest.
pub(crate) fn find_entry(tx: &Tx, candidate_id: &str) -> Result<Entry> {
    let entry = tx.entries(candidate_id)?.into_iter().max_by_key(|entry| entry.agent == HOST);
    entry.ok_or_else(|| Error::not_found("candidate", candidate_id))
}
