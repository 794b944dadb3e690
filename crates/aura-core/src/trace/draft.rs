//! Writes a decision down.

use std::ops::Not;

use serde::Serialize;
use serde_json::{Map, Value};

use super::facts::Flat;
use super::{AgentReport, Rejected, Valid, rationale, seal};
use crate::closure::Spent;
use crate::policy::rule::Ruling;
use crate::policy::score::{Bar, Score};
use crate::types::candidate::{DO_NOTHING, Trigger};
use crate::{Action, Card, CardId, Entry, Moment, Outcome, Priority, Reason, Surface, TraceId, Zone};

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
    pub is_urgent: bool,
    /// The person's rule that holds it, or that asks for it.
    pub ruling: Option<Ruling<'a>>,
}

impl Considered<'_> {
    pub fn holding_rule(&self) -> Option<Ruling<'_>> {
        self.ruling.filter(|_| self.reason == Some(Reason::UserRule))
    }

    pub fn won(&self) -> bool {
        matches!(self.status, Status::Chosen | Status::Scheduled)
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Tokens {
    pub before: u32,
    pub after: u32,
    pub ceiling: u32,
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
    /// The card, already shown, that the one candidate goes on.
    pub joins: Option<CardId>,
    pub agents: &'a [AgentReport],
    pub tokens: Tokens,
    pub bar: Bar,
    /// Whether the cards are only for the record.
    pub shadow: bool,
    pub spent: Spent,
    /// A model's rationale, in place of the template.
    pub worded: Option<&'a str>,
}

#[derive(Serialize)]
struct Trace<'a> {
    trace_id: TraceId,
    ts: String,
    trigger: Trigger,
    signals: Vec<Flat<'a>>,
    candidates: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates_omitted: Option<usize>,
    chosen: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason_code: Option<Reason>,
    rationale: String,
    rationale_source: &'static str,
    confirm_required: bool,
    outcome: Outcome,
    budget: Tokens,
    #[serde(skip_serializing_if = "Not::not")]
    urgent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    joined: Option<CardId>,
    #[serde(skip_serializing_if = "Not::not")]
    shadow: bool,
    energy: f64,
    active_s: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cards: Vec<CardRow<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    agents: &'a [AgentReport],
}

#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "all rows but one are of the large kind")]
enum Row<'a> {
    Proposed {
        id: &'a str,
        kind: &'a str,
        agent: &'a str,
        title: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        priority: Option<Priority>,
        #[serde(skip_serializing_if = "Option::is_none")]
        topic: Option<&'a str>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        tags: &'a [String],
        surface: Surface,
        score: f64,
        components: Score,
        status: Status,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason_code: Option<Reason>,
        #[serde(flatten)]
        ruling: Option<Ruling<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        signal: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        action: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        args: Option<&'a Map<String, Value>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        confirm_label: Option<String>,
    },
    DoNothing {
        kind: &'static str,
        score: f64,
        components: Bar,
        status: Status,
    },
}

#[derive(Serialize)]
struct CardRow<'a> {
    card_id: CardId,
    kinds: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    deliver_at: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    urgent: bool,
}

impl Draft<'_> {
    pub fn seal(&self) -> Result<Valid, Rejected> {
        let card = self.cards.first();
        let on_card =
            |row: &&Considered| card.is_some_and(|card| row.won() && card.candidate_ids.contains(&row.entry.id));
        let members: Vec<&Considered> = self.considered.iter().filter(on_card).collect();
        let lead = members.first().copied().unwrap_or(&self.considered[0]);
        let (signals, candidates) = self.rows(lead.entry);
        let trace = Trace {
            trace_id: self.id,
            ts: self.zone.format(self.now),
            trigger: trigger(lead.entry, self.now),
            signals,
            candidates,
            candidates_omitted: Some(self.omitted).filter(|omitted| *omitted > 0),
            chosen: match card {
                Some(card) => card.kinds.join("+"),
                None if self.joins.is_some() => lead.entry.candidate.kind.clone(),
                None => DO_NOTHING.into(),
            },
            reason_code: lead.reason,
            rationale: match (lead.reason, self.worded) {
                (Some(_), _) if let Some(found) = lead.holding_rule().and_then(|ruling| ruling.found) => {
                    rationale::for_subject(&lead.entry.candidate.kind, found)
                }
                (Some(reason), _) => rationale::for_silence(&lead.entry.candidate.kind, reason),
                (None, Some(text)) => text.to_owned(),
                (None, None) if self.joins.is_some() => rationale::for_joining(lead.is_urgent).into(),
                (None, None) => rationale::for_card(&members, self.bar.total()),
            },
            rationale_source: if self.worded.is_some() { "llm" } else { "template" },
            confirm_required: card.is_some_and(|card| card.confirm_required),
            outcome: match card.filter(|_| !self.shadow) {
                Some(card) if card.at > self.now => Outcome::Pending,
                Some(card) => card.first_outcome(),
                None => Outcome::ExecutedAuto,
            },
            budget: self.tokens,
            urgent: (self.joins.is_some() && lead.is_urgent) || self.cards.iter().any(Card::is_urgent),
            joined: self.joins,
            shadow: self.shadow,
            cards: self.cards.iter().filter(|_| !self.shadow).map(|card| self.card_row(card)).collect(),
            energy: self.spent.energy,
            active_s: self.spent.seconds,
            agents: self.agents,
        };
        seal(self.id, self.now, trace.outcome, &trace)
    }

    /// Only the facts of what was acted on go in, so that a loser's malformed ones cannot spoil a winner's trace.
    fn rows(&self, lead: &Entry) -> (Vec<Flat<'_>>, Vec<Row<'_>>) {
        let (mut signals, mut rows) = (Vec::new(), Vec::with_capacity(self.considered.len() + 1));
        for row in self.considered {
            let candidate = &row.entry.candidate;
            let shows_facts = (row.won() || row.entry.serial == lead.serial) && !candidate.facts.is_empty();
            rows.push(Row::Proposed {
                id: &row.entry.id,
                kind: &candidate.kind,
                agent: &row.entry.agent,
                title: &candidate.title,
                source: candidate.source.as_deref(),
                priority: candidate.priority,
                topic: candidate.topic.as_deref(),
                tags: &candidate.tags,
                surface: row.surface,
                score: row.score.total(),
                components: row.score,
                status: row.status,
                reason_code: row.reason,
                ruling: row.ruling,
                signal: shows_facts.then_some(signals.len()),
                action: candidate.action.as_ref().map(|action| &*action.name),
                args: candidate.action.as_ref().map(|action| &action.args),
                confirm_label: candidate.action.as_ref().filter(|_| row.entry.needs_consent()).map(Action::in_words),
            });
            signals.extend(shows_facts.then_some(Flat(&candidate.facts)));
        }
        let status = if self.cards.is_empty() && self.joins.is_none() { Status::Chosen } else { Status::Outranked };
        let score = self.bar.total();
        let place = self.considered.partition_point(|row| row.score.total() > score);
        rows.insert(place, Row::DoNothing { kind: DO_NOTHING, score, components: self.bar, status });
        (signals, rows)
    }

    fn card_row<'a>(&self, card: &'a Card) -> CardRow<'a> {
        CardRow {
            card_id: card.id,
            kinds: &card.kinds,
            deliver_at: (card.at > self.now).then(|| self.zone.format(card.at)),
            urgent: card.is_urgent(),
        }
    }
}

fn trigger(entry: &Entry, now: Moment) -> Trigger {
    let mut trigger = entry.candidate.trigger.clone().unwrap_or_else(|| Trigger {
        source: entry.agent.clone(),
        value: Map::from_iter([("kind".to_owned(), entry.candidate.kind.as_str().into())]),
    });
    if entry.standing.trace.is_some() {
        trigger.value.insert("held_s".into(), ((now - entry.arrived_at).max(0) / 1000).into());
    }
    trigger
}
