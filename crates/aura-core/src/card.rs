//! Cards: what a decision puts in the outbox.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::phase::Step;
use crate::{Action, CardId, Entry, Invalid, Moment, Phase, Surface, TraceId, Zone};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pending,
    Confirmed,
    Dismissed,
    TimedOut,
    ExecutedAuto,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tap {
    Useful,
    Confirm,
    Dismiss,
}

impl Tap {
    pub fn from_name(name: &str) -> Result<Self, Invalid> {
        serde_json::from_value(name.into()).map_err(|_| Invalid("a tap is useful, confirm or dismiss".into()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Scheduled,
    /// In the outbox, and no call has returned it yet.
    New,
    /// In the outbox, waiting to be acknowledged.
    Returned,
    Acknowledged,
    /// Never acknowledged, though the host may have shown it.
    Lapsed,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: CardId,
    pub trace: TraceId,
    pub agent: String,
    pub kinds: Vec<String>,
    pub candidate_ids: Vec<String>,
    /// When it was shown, or is due.
    pub at: Moment,
    pub outcome: Outcome,
    pub(crate) phase: Phase,
    pub(crate) delivery: Delivery,
    pub(crate) expires_at: Moment,
    pub(crate) answer_by: Option<Moment>,
    pub(crate) surface: Surface,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) data: Map<String, Value>,
    pub(crate) action: Option<Action>,
    pub(crate) confirm_required: bool,
    pub(crate) safety: bool,
    pub(crate) families: Vec<String>,
    /// False for a scheduled card that shares another's trace.
    pub(crate) owns_trace: bool,
    /// The budget days on which it paid a token, and on which it was shown.
    pub(crate) paid_on: Option<u64>,
    pub(crate) shown_on: Option<u64>,
    pub(crate) taps: Vec<Tap>,
    /// Whether the host has seen it in a listing of the outbox.
    #[serde(default)]
    pub(crate) listed: bool,
    /// The value that was stated for each of `kinds`.
    #[serde(default)]
    pub(crate) values: Vec<f64>,
    /// Whether it came out of `urgent_per_day`, and not out of the budget.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) urgent: bool,
}

impl Card {
    /// One card for `members`, which are in score order. It has yet to be paid for and shown.
    pub(crate) fn new(id: CardId, trace: TraceId, members: &[&Entry], surface: Surface, now: Moment) -> Self {
        let lead = members[0];
        let mut data = Map::new();
        for (key, value) in members.iter().flat_map(|member| &member.candidate.data) {
            data.entry(key).or_insert_with(|| value.clone());
        }
        let further =
            members[1..].iter().flat_map(|member| [Some(&member.candidate.title), member.candidate.body.as_ref()]);
        let lines: Vec<&str> =
            [lead.candidate.body.as_ref()].into_iter().chain(further).flatten().map(|line| &**line).collect();
        let mut phase = Phase::Idle;
        phase.follow(&[Step::Wake, Step::Proposed]);
        Self {
            id,
            trace,
            agent: lead.agent.clone(),
            kinds: members.iter().map(|member| member.candidate.kind.clone()).collect(),
            candidate_ids: members.iter().map(|member| member.id.clone()).collect(),
            at: lead.due_after(now).unwrap_or(now),
            outcome: Outcome::Pending,
            phase,
            delivery: Delivery::Scheduled,
            expires_at: members.iter().map(|member| member.expires_at()).fold(lead.expires_at(), Moment::min),
            answer_by: None,
            surface,
            title: lead.candidate.title.clone(),
            body: lines.join("\n"),
            data,
            action: lead.candidate.action.clone(),
            confirm_required: lead.needs_consent(),
            safety: lead.is_safety(),
            families: members.iter().map(|member| member.family().to_owned()).collect(),
            owns_trace: true,
            paid_on: None,
            shown_on: None,
            taps: Vec::new(),
            listed: false,
            values: members.iter().map(|member| member.candidate.value).collect(),
            urgent: false,
        }
    }

    /// Whether the engine still has work to do for it.
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Idle || self.is_in_outbox()
    }

    pub(crate) fn is_in_outbox(&self) -> bool {
        matches!(self.delivery, Delivery::New | Delivery::Returned)
    }

    /// Whether it was accepted and whether it was dismissed. None if it never reached the person.
    pub fn reception(&self) -> Option<(bool, bool)> {
        let accepted = self.taps.contains(&Tap::Useful) || self.outcome == Outcome::Confirmed;
        (self.shown_on.is_some() && self.delivery != Delivery::Failed)
            .then_some((accepted, self.taps.contains(&Tap::Dismiss)))
    }

    /// Whether it was meant to be seen, and never was.
    pub fn is_undelivered(&self, now: Moment) -> bool {
        (self.shown_on.is_some() && self.delivery == Delivery::Failed) || (self.is_unseen() && now > self.expires_at)
    }

    pub fn interrupts(&self) -> bool {
        self.surface.interrupts()
    }

    pub fn was_useful(&self) -> bool {
        self.taps.contains(&Tap::Useful)
    }

    /// No call has told the host of it, so the person cannot have seen it.
    pub(crate) fn is_unseen(&self) -> bool {
        self.delivery == Delivery::New && !self.listed
    }

    pub(crate) fn costs_a_token(&self) -> bool {
        self.surface.interrupts() && !self.safety && !self.urgent
    }

    /// The outcome that it has as soon as it is shown.
    pub(crate) fn first_outcome(&self) -> Outcome {
        if self.confirm_required { Outcome::Pending } else { Outcome::ExecutedAuto }
    }

    pub fn view(&self, zone: &Zone) -> CardView {
        CardView {
            id: self.id,
            trace_id: self.trace,
            ts: zone.format(self.at),
            expires: zone.format(self.expires_at),
            agent: self.agent.clone(),
            kinds: self.kinds.clone(),
            candidate_ids: self.candidate_ids.clone(),
            surface: self.surface,
            title: self.title.clone(),
            body: self.body.clone(),
            data: self.data.clone(),
            confirm_required: self.confirm_required,
        }
    }

    /// None for a scheduled card that was called off.
    pub fn record(&self, zone: &Zone) -> Option<CardRecord> {
        let scheduled = self.delivery == Delivery::Scheduled;
        (scheduled || self.shown_on.is_some()).then(|| CardRecord {
            card: self.view(zone),
            scheduled,
            undelivered: self.delivery == Delivery::Failed,
            lapsed: self.delivery == Delivery::Lapsed,
            outcome: self.outcome,
            taps: self.taps.clone(),
            answer_by: self.answer_by.map(|by| zone.format(by)),
        })
    }
}

/// A card, and what has become of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CardRecord {
    card: CardView,
    scheduled: bool,
    undelivered: bool,
    lapsed: bool,
    outcome: Outcome,
    taps: Vec<Tap>,
    answer_by: Option<String>,
}

/// A card as the host sees it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CardView {
    pub id: CardId,
    pub trace_id: TraceId,
    pub ts: String,
    pub expires: String,
    pub agent: String,
    pub kinds: Vec<String>,
    pub candidate_ids: Vec<String>,
    pub surface: Surface,
    pub title: String,
    pub body: String,
    pub data: Map<String, Value>,
    pub confirm_required: bool,
}
