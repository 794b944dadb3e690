//! Writes a decision down.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{AgentReport, Rejected, Valid, rationale, seal};
use crate::candidate::DO_NOTHING;
use crate::score::{self, Score};
use crate::{Card, Entry, Moment, Outcome, Reason, Surface, TraceId, Zone};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Chosen,
    Scheduled,
    Outranked,
    Blocked,
}

/// One row of "What I considered".
#[derive(Debug, Clone, Copy)]
pub struct Considered<'a> {
    pub entry: &'a Entry,
    pub surface: Surface,
    pub score: Score,
    pub status: Status,
    pub reason: Option<Reason>,
}

impl Considered<'_> {
    pub fn won(&self) -> bool {
        matches!(self.status, Status::Chosen | Status::Scheduled)
    }
}

pub struct Draft<'a> {
    pub id: TraceId,
    pub now: Moment,
    pub zone: &'a Zone,
    /// Best first, and never empty.
    pub considered: &'a [Considered<'a>],
    pub omitted: usize,
    /// The winner's card, then the scheduled ones beside it. None for a silence.
    pub cards: &'a [Card],
    pub agents: &'a [AgentReport],
    pub tokens_before: u32,
    pub tokens_after: u32,
    pub ceiling: u32,
}

impl Draft<'_> {
    pub fn seal(&self) -> Result<Valid, Rejected> {
        let card = self.cards.first();
        let on_card =
            |row: &&Considered| card.is_some_and(|card| row.won() && card.candidate_ids.contains(&row.entry.id));
        let members: Vec<&Considered> = self.considered.iter().filter(on_card).collect();
        let lead = members.first().copied().unwrap_or(&self.considered[0]);
        let silence_reason = lead.reason.filter(|_| card.is_none());
        let outcome = match card {
            Some(card) if card.at > self.now => Outcome::Pending,
            Some(card) => card.first_outcome(),
            None => Outcome::ExecutedAuto,
        };
        let rationale = match silence_reason {
            Some(reason) => rationale::for_silence(lead.entry, reason),
            None => {
                let entries: Vec<&Entry> = members.iter().map(|row| row.entry).collect();
                rationale::for_card(&entries, lead.surface, lead.score.total(), score::DO_NOTHING)
            }
        };
        let (signals, candidates) = self.rows(lead.entry);

        let mut trace = object([
            ("trace_id", json!(self.id)),
            ("ts", self.zone.format(self.now).into()),
            ("trigger", trigger(lead.entry, self.now)),
            ("signals", signals.into()),
            ("candidates", candidates.into()),
            ("chosen", card.map_or(DO_NOTHING.into(), |card| card.kinds.join("+")).into()),
            ("rationale", rationale.into()),
            ("rationale_source", "template".into()),
            ("confirm_required", card.is_some_and(|card| card.confirm_required).into()),
            ("outcome", json!(outcome)),
            ("budget", json!({"before": self.tokens_before, "after": self.tokens_after, "ceiling": self.ceiling})),
        ]);
        let optional = [
            ("reason_code", silence_reason.map(|reason| json!(reason))),
            ("cards", card.map(|_| self.cards.iter().map(|card| self.card_row(card)).collect())),
            ("agents", (!self.agents.is_empty()).then(|| json!(self.agents))),
            ("candidates_omitted", (self.omitted > 0).then(|| self.omitted.into())),
        ];
        add_present(&mut trace, optional);
        seal(self.id, self.now, outcome, &trace.into())
    }

    /// Only the facts of what was acted on go in, so that a loser's malformed ones cannot spoil a winner's trace.
    fn rows(&self, lead: &Entry) -> (Vec<Value>, Vec<Value>) {
        let (mut signals, mut candidates) = (Vec::new(), Vec::with_capacity(self.considered.len() + 1));
        for row in self.considered {
            let candidate = &row.entry.candidate;
            let shows_facts = (row.won() || row.entry.serial == lead.serial) && !candidate.facts.is_empty();
            let mut fields = object([
                ("id", row.entry.id.as_str().into()),
                ("kind", candidate.kind.as_str().into()),
                ("agent", row.entry.agent.as_str().into()),
                ("title", candidate.title.as_str().into()),
                ("surface", json!(row.surface)),
                ("score", row.score.total().into()),
                ("components", json!(row.score)),
                ("status", json!(row.status)),
            ]);
            let optional = [
                ("reason_code", row.reason.map(|reason| json!(reason))),
                ("signal", shows_facts.then(|| signals.len().into())),
                ("action", candidate.action.as_ref().map(|action| action.name.as_str().into())),
                ("args", candidate.action.as_ref().map(|action| action.args.clone().into())),
            ];
            add_present(&mut fields, optional);
            candidates.push(fields.into());
            signals.extend(shows_facts.then(|| flattened(&candidate.facts)));
        }
        let status = if self.cards.is_empty() { Status::Chosen } else { Status::Outranked };
        let place = self.considered.partition_point(|row| row.score.total() > score::DO_NOTHING);
        let bar = score::DO_NOTHING;
        candidates
            .insert(place, json!({"kind": DO_NOTHING, "score": bar, "components": {"floor": bar}, "status": status}));
        (signals, candidates)
    }

    fn card_row(&self, card: &Card) -> Value {
        let mut fields = object([("card_id", json!(card.id)), ("kinds", json!(card.kinds))]);
        add_present(&mut fields, [("deliver_at", (card.at > self.now).then(|| self.zone.format(card.at).into()))]);
        fields.into()
    }
}

fn trigger(entry: &Entry, now: Moment) -> Value {
    let mut trigger = match &entry.candidate.trigger {
        Some(own) => json!(own),
        None => json!({"source": entry.agent, "value": {"kind": entry.candidate.kind}}),
    };
    if entry.standing.trace.is_some() {
        trigger["value"]["held_s"] = ((now - entry.arrived_at).max(0) / 1000).into();
    }
    trigger
}

/// A fact is a bare value, or `{value, usual?, phrase?}`.
pub struct Fact<'a> {
    value: &'a Value,
    usual: Option<&'a Value>,
    pub phrase: Option<&'a str>,
}

impl<'a> Fact<'a> {
    pub fn of(given: &'a Value) -> Self {
        let is_fact =
            |fields: &Map<String, Value>| fields.keys().all(|key| ["value", "usual", "phrase"].contains(&&**key));
        match given.get("value").filter(|_| given.as_object().is_some_and(is_fact)) {
            Some(value) => Self { value, usual: given.get("usual"), phrase: given["phrase"].as_str() },
            None => Self { value: given, usual: None, phrase: None },
        }
    }
}

fn flattened(facts: &Map<String, Value>) -> Value {
    let mut flat = Map::new();
    for (name, given) in facts {
        let fact = Fact::of(given);
        flat.insert(name.clone(), fact.value.clone());
        if let Some(usual) = fact.usual {
            flat.insert(format!("{name}_usual_low"), usual[0].clone());
            flat.insert(format!("{name}_usual_high"), usual[1].clone());
        }
    }
    flat.into()
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn add_present<const N: usize>(to: &mut Map<String, Value>, fields: [(&str, Option<Value>); N]) {
    to.extend(fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
}
