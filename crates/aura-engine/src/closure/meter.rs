//! The view from outside a session: the meter, requests to running loops, and the report.

use std::collections::BTreeMap;

use aura_core::closure::{Event, Name, Request};
use aura_core::{Moment, Zone};
use aura_store::{Op, StoredEvent, StoredSession};
use serde::Deserialize;
use serde_json::{Value, json};

use super::own::own_record;
use super::session::try_claim;
use crate::call::Call;
use crate::{Checked, Engine, Error, Now, Reply, Result};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Meter,
    /// The meter without the engine's own record, which adds up the day's decisions.
    Sessions,
    /// Of one session, or of all.
    Request(Request, Option<String>),
    Report(Option<Moment>),
    Events(Option<Moment>),
}

impl Checked for Question {}

impl Engine {
    pub fn energy(&mut self, question: Question, now: Now) -> Result<Reply<Value>> {
        let since_ms = |since: Option<Moment>| since.map_or(i64::MIN, Moment::ms);
        let Reply { value: (at, answer), events, intents } = self.write(now, |call| {
            call.tx.audit(Op::Read, "energy", None, call.now)?;
            let answer = match &question {
                Question::Meter | Question::Sessions => call.current_records()?,
                Question::Request(request, only) => call.request(*request, only.as_deref())?,
                Question::Report(_) | Question::Events(_) => Vec::new(),
            };
            Ok((call.now, answer))
        })?;
        // These reads may be long, so they are done without the write lock.
        let read = self.read(|arbiter, tx, zone| match question {
            Question::Request(..) | Question::Sessions => Ok(answer.into()),
            Question::Meter => Ok(answer.into_iter().chain([own_record(arbiter, tx, zone, at)?]).collect()),
            Question::Events(since) => {
                Ok(tx.closure_events_since(since_ms(since))?.into_iter().map(|event| told(event, zone)).collect())
            }
            Question::Report(since) => {
                let since = since_ms(since);
                let decisions = tx.decision_costs(since)?.into_iter().map(|(_, cost)| cost.energy).collect();
                Ok(report(&tx.sessions_since(since)?, &tx.closure_events_since(since)?, decisions, zone))
            }
        })?;
        Ok(Reply { value: read.value, events, intents })
    }
}

impl Call<'_> {
    /// The records of the sessions that live hosts hold, or else of the last one, if that was today. Latest first.
    fn current_records(&self) -> Result<Vec<Value>> {
        let (mut live, mut last) = (Vec::new(), None);
        for StoredSession { id, at, is_open, mut record } in self.tx.current_sessions()? {
            let is_live = is_open && try_claim(self.store, &id)?.map(|claim| claim.discard()).is_none();
            let Some(fields) = record.as_object_mut() else { continue };
            fields.extend([("live".into(), is_live.into()), ("as_of".into(), self.zone.format(at).into())]);
            if is_live {
                live.push(record);
            } else if last.is_none() && self.zone.date(at) == self.zone.date(self.now) {
                fields.insert("open_turns".into(), 0.into());
                last = Some(record);
            }
        }
        Ok(if live.is_empty() { last.into_iter().collect() } else { live })
    }

    /// Returns the ids of the sessions that were asked: those with a turn open.
    fn request(&mut self, request: Request, only: Option<&str>) -> Result<Vec<Value>> {
        if let Some(id) = only {
            self.tx.session_state(id)?.ok_or_else(|| Error::not_found("session", id))?;
        }
        let event = Event { name: Name::ClosureRequest, data: json!({"request": request}) };
        let mut asked = Vec::new();
        for record in self.current_records()?.iter().filter(|record| record["open_turns"] != 0) {
            if let Some(id) = record["session_id"].as_str().filter(|id| only.is_none_or(|only| only == *id)) {
                self.add_closure_event(id, &event)?;
                asked.push(id.into());
            }
        }
        Ok(asked)
    }
}

/// As `on_event` gave it.
fn told(StoredEvent { session_id, at, name, mut data }: StoredEvent, zone: &Zone) -> Value {
    if let Some(fields) = data.as_object_mut() {
        fields.insert("session_id".into(), session_id.into());
    }
    json!({"name": name, "ts": zone.format(at), "data": data})
}

fn report(sessions: &[StoredSession], events: &[StoredEvent], decisions: Vec<f64>, zone: &Zone) -> Value {
    let named = |name: Name| events.iter().filter(move |event| event.name == name);
    let mut by_reason = BTreeMap::<&str, u32>::new();
    for breach in named(Name::BudgetBreach) {
        *by_reason.entry(breach.data["reason"].as_str().unwrap_or_default()).or_default() += 1;
    }
    json!({
        "E_session": distribution(sessions.iter().filter_map(|session| session.record["E_session"].as_f64()).collect()),
        "E_turn": distribution(named(Name::ClosureTurnEnded).filter_map(|turn| turn.data["E_turn"].as_f64()).collect()),
        "E_decision": distribution(decisions),
        "breaches": named(Name::BudgetBreach).count(),
        "breaches_by_reason": by_reason,
        "escalations": named(Name::BudgetEscalation).count(),
        "requests": named(Name::ClosureRequest).count(),
        "cooloffs": cooloffs(events, zone),
    })
}

/// Percentiles are by nearest rank.
fn distribution(mut values: Vec<f64>) -> Value {
    values.sort_by(f64::total_cmp);
    let percentile = |percent: usize| values.get((values.len() * percent).div_ceil(100).saturating_sub(1));
    let total = aura_core::closure::rounded(values.iter().fold(0.0, |sum, value| sum + value));
    json!({"count": values.len(), "total": total, "p50": percentile(50), "p90": percentile(90), "p99": percentile(99), "max": values.last()})
}

/// Each one with its end, if it has had one, and the breaches of its session meanwhile.
fn cooloffs(events: &[StoredEvent], zone: &Zone) -> Vec<Value> {
    let (mut cooloffs, mut active) = (Vec::<Value>::new(), BTreeMap::new());
    for StoredEvent { session_id, at, name, data } in events {
        // The engine's own cool-off may run on into the next day's session.
        let owner = Some(session_id).filter(|id| !aura_core::closure::is_own_session(id));
        match (name, active.get(&owner).copied()) {
            (Name::CareCooloffStarted, _) => {
                active.insert(owner, cooloffs.len());
                let (reason, started) = (&data["reason"], zone.format(*at));
                cooloffs.push(json!({"session_id": session_id, "reason": reason, "started": started, "ended": null, "breaches": 0}));
            }
            (Name::CareCooloffOk, Some(index)) => {
                cooloffs[index]["ended"] = zone.format(*at).into();
                active.remove(&owner);
            }
            (Name::BudgetBreach, Some(index)) => {
                cooloffs[index]["breaches"] = (cooloffs[index]["breaches"].as_u64().unwrap_or_default() + 1).into();
            }
            _ => {}
        }
    }
    cooloffs
}
