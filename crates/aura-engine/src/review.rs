//! Looking back: what was held back, what other settings would have done, and whether anything is broken.

use std::collections::BTreeMap;

use aura_core::health::Stage;
use aura_core::meaning::Meanings;
use aura_core::rehearsal::{Fate, Past, is_rehearsed, rehearse};
use aura_core::trace::AgentStatus;
use aura_core::{CandidateState, CardId, CardRecord, DAY_MS, Entry, Reason, Settings, TraceId, Zone};
use aura_store::Op;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::call::moment;
use crate::{Engine, Error, Handle, Now, Result};

/// How long a card that never arrived goes on being reported.
const UNDELIVERED_MS: i64 = 7 * DAY_MS;

#[derive(Debug, Serialize)]
pub struct Withheld {
    #[serde(flatten)]
    subject: Subject,
    expires: String,
    state: CandidateState,
    reason_code: Option<Reason>,
    trace_id: Option<TraceId>,
    rule: Option<String>,
    score: Option<f64>,
    needed: Option<f64>,
}

#[derive(Debug, Serialize)]
struct Subject {
    candidate_id: String,
    agent: String,
    kind: String,
    title: String,
    value: f64,
    ts: String,
}

impl Subject {
    fn new(Entry { id, agent, arrived_at, candidate, .. }: Entry, zone: &Zone) -> Self {
        let (kind, title, value) = (candidate.kind.clone(), candidate.title.clone(), candidate.value());
        Self { candidate_id: id, agent, kind, title, value, ts: zone.format(arrived_at) }
    }
}

#[derive(Debug, Serialize)]
pub struct WhatIf {
    candidates: usize,
    cards_before: u32,
    cards_after: u32,
    differences: Vec<Difference>,
}

#[derive(Debug, Serialize)]
struct Difference {
    #[serde(flatten)]
    subject: Subject,
    shown_before: Option<String>,
    shown_after: Option<String>,
    /// What held it back, on the side where it is not shown.
    reason_code: Option<Reason>,
    rule: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Checkup {
    sources: Vec<Source>,
    failing_agents: Vec<FailingAgent>,
    undelivered: Vec<Undelivered>,
    down_connections: Vec<DownConnection>,
    unwelcome_sources: Vec<UnwelcomeSource>,
    /// Left for the handle, since checking a model must not hold the engine's lock.
    model_errors: Vec<String>,
    /// `model.train_from`, if nothing is there.
    missing_train_from: Option<String>,
}

#[derive(Debug, Serialize)]
struct Source {
    name: String,
    last: String,
    usual_pause_days: u32,
    quiet: bool,
}

#[derive(Debug, Serialize)]
struct FailingAgent {
    agent: String,
    stage: Stage,
    status: AgentStatus,
    since: String,
    error: Option<String>,
}

#[derive(Debug, Serialize)]
struct DownConnection {
    name: String,
    since: String,
    error: String,
}

#[derive(Debug, Serialize)]
struct UnwelcomeSource {
    name: String,
    dismissed: u32,
}

#[derive(Debug, Serialize)]
struct Undelivered {
    card_id: CardId,
    kinds: Vec<String>,
    ts: String,
}

impl Handle {
    pub fn checkup(&self, now: Now) -> Result<Checkup> {
        let mut checkup = self.with(|engine| engine.checkup(now))?;
        checkup.missing_train_from.take_if(|source| std::path::Path::new(source).exists());
        Ok(Checkup { model_errors: self.model_errors()?, ..checkup })
    }
}

impl Engine {
    pub fn cards(&mut self, since_ms: Option<i64>, now: Now) -> Result<Vec<CardRecord>> {
        let cards = self.look(Op::Read, "cards", now, |tx, _| Ok(tx.cards_since(since_ms.unwrap_or(i64::MIN))?))?;
        Ok(cards.iter().filter_map(|card| card.record(&self.zone, &self.private)).collect())
    }

    pub fn why_not(&mut self, since_ms: Option<i64>, limit: Option<u32>, now: Now) -> Result<Vec<Withheld>> {
        let at = moment(now)?;
        self.audit_read(Op::Read, "candidates", now)?;
        let reply = self.read(|arbiter, tx, zone| {
            let withheld = |stored: Entry| {
                let entry = arbiter.find_waiting(&stored.agent, &stored.id).cloned().unwrap_or(stored);
                let (standing, has_expired) = (&entry.standing, arbiter.has_expired(&entry, at));
                Withheld {
                    expires: zone.format(entry.expires_at(at)),
                    state: if has_expired { CandidateState::Expired } else { standing.state },
                    reason_code: standing.reason,
                    trace_id: standing.trace,
                    rule: arbiter.rule_holding(&entry, at),
                    score: standing.lost_by.map(|(score, _)| score),
                    needed: standing.lost_by.map(|(_, needed)| needed),
                    subject: Subject::new(entry, zone),
                }
            };
            Ok(tx.unshown(since_ms.unwrap_or(i64::MIN), limit)?.into_iter().map(withheld).collect())
        })?;
        Ok(reply.value)
    }

    /// Each agent, kind and source that a candidate on record has had together.
    pub fn origins(&mut self, now: Now) -> Result<Vec<(String, String, Option<String>)>> {
        self.look(Op::Read, "candidates", now, |tx, _| Ok(tx.origins()?))
    }

    /// The settings as they are, and with `changes`.
    pub(crate) fn sides_to_rehearse(&mut self, changes: &Map<String, Value>) -> Result<[Settings; 2]> {
        let own = self.read(|arbiter, _, _| Ok(arbiter.settings().clone()))?.value;
        let mut other = own.clone();
        for (key, value) in changes {
            if Settings::belongs_to_agent(key).is_some() {
                return Err(Error::input(format!("{key} is no setting of the engine's, and what-if runs no agents")));
            }
            if key == "shadow" || key.starts_with("snooze") {
                return Err(Error::input("what-if always replays without shadow mode and snoozes"));
            }
            other.set(key, value)?;
        }
        Ok([own, other])
    }

    /// Both sides are rehearsed, so that what the store has no record of shows up on neither.
    pub(crate) fn what_if(&self, past: Past, sides: [Settings; 2], meanings: &Meanings, now: Now) -> Result<WhatIf> {
        let until = past.entries.last().map_or(moment(now)?, |entry| entry.arrived_at).max(moment(now)?);
        let [before, after] = sides.map(|settings| rehearse(&past, &settings, meanings, &self.zone, until));

        let candidates = past.entries.iter().filter(|entry| is_rehearsed(entry)).count();
        let difference = |entry: Entry| {
            let name = (entry.agent.clone(), entry.id.clone());
            let [was, would]: [Fate; 2] =
                [&before, &after].map(|side| side.fates.get(&name).cloned().unwrap_or_default());
            ((was.shown_at, was.interrupted) != (would.shown_at, would.interrupted)).then(|| Difference {
                subject: Subject::new(entry, &self.zone),
                shown_before: was.shown_at.map(|at| self.zone.format(at)),
                shown_after: would.shown_at.map(|at| self.zone.format(at)),
                reason_code: was.reason.or(would.reason),
                rule: if was.reason.is_some() { was.rule } else { would.rule },
            })
        };
        let differences = past.entries.into_iter().filter_map(difference).collect();
        Ok(WhatIf { candidates, cards_before: before.interruptions, cards_after: after.interruptions, differences })
    }

    pub fn checkup(&mut self, now: Now) -> Result<Checkup> {
        let now = moment(now)?;
        let reply = self.read(|arbiter, tx, zone| {
            let health = &arbiter.state().health;
            let sources = health.sources.iter().map(|(name, pulse)| Source {
                name: name.clone(),
                last: zone.format(pulse.last),
                usual_pause_days: pulse.longest_pause_days(),
                quiet: pulse.is_quiet(now),
            });
            let failing = health.troubles.iter().flat_map(|(agent, stages)| {
                stages.iter().filter(|(_, trouble)| trouble.is_current(now)).map(|(stage, trouble)| FailingAgent {
                    agent: agent.clone(),
                    stage: *stage,
                    status: trouble.status,
                    since: zone.format(trouble.since),
                    error: trouble.error.clone(),
                })
            });
            // One that no host has fetched is still open.
            let since_ms = now.ms() - UNDELIVERED_MS;
            let failed = tx.lost_cards(since_ms)?;
            let lost = failed
                .iter()
                .chain(arbiter.open_cards())
                .filter(|card| card.at.ms() >= since_ms && card.is_undelivered(now));
            let undelivered = lost
                .map(|card| (card.id, card))
                .collect::<BTreeMap<_, _>>()
                .into_values()
                .map(|card| Undelivered { card_id: card.id, ts: zone.format(card.at), kinds: card.kinds.clone() });
            let down = tx.connections()?.into_iter().filter_map(|own| {
                own.outage.map(|(since, error)| DownConnection { name: own.name, since: zone.format(since), error })
            });
            Ok(Checkup {
                down_connections: down.collect(),
                sources: sources.collect(),
                failing_agents: failing.collect(),
                undelivered: undelivered.collect(),
                unwelcome_sources: arbiter
                    .unwelcome_sources()
                    .map(|(name, dismissed)| UnwelcomeSource { name: name.into(), dismissed })
                    .collect(),
                model_errors: Vec::new(),
                missing_train_from: arbiter.settings().model.train_from.clone(),
            })
        })?;
        Ok(reply.value)
    }
}
