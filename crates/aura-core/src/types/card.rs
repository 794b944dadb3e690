//! Cards: what a decision puts in the outbox.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::urgency::Origin;
use crate::types::episode::{Level, Repeats};
use crate::types::phase::Step;
use crate::{Action, Candidate, CardId, Entry, Invalid, Moment, Phase, PrivateText, Surface, TraceId, Zone};

/// A card names this many candidates, and only counts any more.
pub const MAX_NAMED: usize = 8;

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
pub struct CardText {
    pub title: String,
    pub body: String,
}

impl CardText {
    pub fn of(candidate: &Candidate) -> Self {
        Self { title: candidate.title.clone(), body: candidate.body.clone().unwrap_or_default() }
    }

    /// Adds another candidate's title and body to this body.
    pub fn add(&mut self, other: &Self) {
        self.add_line(&other.title);
        self.add_line(&other.body);
    }

    fn add_line(&mut self, line: &str) {
        if !self.body.is_empty() && !line.is_empty() {
            self.body.push('\n');
        }
        self.body.push_str(line);
    }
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
    /// The stored wording, which private text may stand in for.
    #[serde(flatten)]
    pub(crate) text: CardText,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) is_urgent: bool,
    /// Whether it came out of `urgent_per_day`, and not out of the budget.
    #[serde(default, rename = "urgent", skip_serializing_if = "Not::not")]
    pub(crate) is_extra: bool,
    /// How many candidates joined it beyond those that it names.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unnamed: u32,
    /// How many of its candidates have been resolved since it was shown.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) resolved: u32,
    /// Whether it was resolved before any host had it, and so gave back what it had paid.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) is_repaid: bool,
    /// These four are its first candidate's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) topic: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) repeats: Option<Repeats>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) storm: Option<Storm>,
}

/// What a card goes by while more of its group may join it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Storm {
    pub group: String,
    pub until: Moment,
    pub level: Level,
}

impl Card {
    /// One card for `members`, which are in score order. It has yet to be paid for and shown.
    pub(crate) fn new(id: CardId, trace: TraceId, members: &[&Entry], surface: Surface, now: Moment) -> Self {
        let lead = members[0];
        let mut phase = Phase::Idle;
        phase.follow(&[Step::Wake, Step::Proposed]);
        let mut card = Self {
            id,
            trace,
            agent: lead.agent.clone(),
            kinds: Vec::new(),
            candidate_ids: Vec::new(),
            at: lead.due_after(now).unwrap_or(now),
            outcome: Outcome::Pending,
            phase,
            delivery: Delivery::Scheduled,
            expires_at: members.iter().map(|member| member.expires_at(now)).fold(lead.expires_at(now), Moment::min),
            answer_by: None,
            surface,
            text: CardText::of(&lead.candidate),
            data: Map::new(),
            action: lead.candidate.action.clone(),
            confirm_required: lead.needs_consent(),
            safety: lead.is_safety(),
            families: Vec::new(),
            owns_trace: true,
            paid_on: None,
            shown_on: None,
            taps: Vec::new(),
            listed: false,
            values: Vec::new(),
            source: lead.candidate.source.clone(),
            is_urgent: false,
            is_extra: false,
            unnamed: 0,
            resolved: 0,
            is_repaid: false,
            topic: lead.standing.topic.clone(),
            url: lead.candidate.url.clone(),
            tags: lead.candidate.tags.clone(),
            repeats: lead.standing.episode.map(|episode| episode.repeats).filter(|repeats| repeats.count > 1),
            storm: None,
        };
        for member in members {
            card.add_member(member);
        }
        card
    }

    /// Puts a candidate on the card. False if there is no room to name it, and it is only counted.
    pub(crate) fn add_member(&mut self, member: &Entry) -> bool {
        if self.kinds.len() >= MAX_NAMED {
            self.unnamed += 1;
            return false;
        }
        if !self.kinds.is_empty() {
            self.text.add(&CardText::of(&member.candidate));
        }
        for (key, value) in &member.candidate.data {
            self.data.entry(key).or_insert_with(|| value.clone());
        }
        self.kinds.push(member.candidate.kind.clone());
        self.candidate_ids.push(member.id.clone());
        self.families.push(member.family().to_owned());
        self.values.push(member.candidate.value());
        true
    }

    /// Whether more urgent candidates may join it. The person would miss them on a card that they have answered.
    pub(crate) fn takes_urgent_members(&self) -> bool {
        self.is_urgent && self.shown_on.is_some() && self.action.is_none() && self.taps.is_empty() && !self.has_ended()
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        Origin { agent: &self.agent, source: self.source.as_deref() }
    }

    pub fn is_urgent(&self) -> bool {
        self.is_urgent || self.is_extra
    }

    pub(crate) fn members(&self) -> u32 {
        self.candidate_ids.len() as u32 + self.unnamed
    }

    /// Whether all that it was about has been resolved.
    pub(crate) fn is_over(&self) -> bool {
        self.resolved >= self.members()
    }

    pub(crate) fn was_dismissed(&self) -> bool {
        self.taps.contains(&Tap::Dismiss)
    }

    /// Whether it was dismissed, withdrawn or never delivered. Otherwise it lasts until it expires.
    pub(crate) fn has_ended(&self) -> bool {
        self.was_dismissed() || self.is_over() || self.delivery == Delivery::Failed
    }

    pub fn taps(&self) -> &[Tap] {
        &self.taps
    }

    /// Whether the engine still has work to do for it.
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Idle || self.is_in_outbox() || self.storm.is_some()
    }

    /// Puts one that was over back in the outbox, if no host ever acknowledged it.
    pub(crate) fn requeue(&mut self, now: Moment) {
        if self.delivery == Delivery::Lapsed && self.action.is_none() && now <= self.expires_at {
            self.delivery = Delivery::Returned;
        }
    }

    pub fn is_scheduled(&self) -> bool {
        self.delivery == Delivery::Scheduled
    }

    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    pub fn is_in_outbox(&self) -> bool {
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

    /// The message that it is chiefly about.
    pub fn signal_id(&self) -> Option<&str> {
        super::candidate::signal_id(&self.data)
    }

    /// Its message, and whether the person's tap says that they wanted it. An emergency's card is dismissed either way.
    pub fn lesson(&self) -> Option<(&str, bool)> {
        let teaches = self.interrupts() && !self.is_urgent() && (self.was_useful() || self.was_dismissed());
        Some((self.signal_id().filter(|_| teaches)?, self.was_useful()))
    }

    /// What it shows in place of its stored wording, if anything.
    pub fn private_text(&self, private: &PrivateText) -> Option<String> {
        let shown = private.of_card(self);
        (*shown != self.text).then(|| format!("{}\n{}", shown.title, shown.body).trim().to_owned())
    }

    /// No call has told the host of it, so the person cannot have seen it.
    pub(crate) fn is_unseen(&self) -> bool {
        self.delivery == Delivery::New && !self.listed
    }

    pub(crate) fn costs_a_token(&self) -> bool {
        self.surface.interrupts() && !self.safety && !self.is_extra
    }

    /// The outcome that it has as soon as it is shown.
    pub(crate) fn first_outcome(&self) -> Outcome {
        if self.confirm_required { Outcome::Pending } else { Outcome::ExecutedAuto }
    }

    pub fn view(&self, zone: &Zone, private: &PrivateText) -> CardView {
        let mut text = private.of_card(self).clone();
        if self.unnamed > 0 {
            text.add_line(&format!("And {} more.", self.unnamed));
        }
        if self.resolved > 0 && !self.is_over() {
            text.add_line(&format!("{} of {} resolved.", self.resolved, self.members()));
        }
        let repeats = self.repeats.filter(|_| self.members() == 1);
        if let Some(words) = repeats.and_then(|repeats| repeats.in_words(zone)) {
            text.add_line(&words);
        }
        CardView {
            id: self.id,
            trace_id: self.trace,
            ts: zone.format(self.at),
            expires: zone.format(self.expires_at),
            agent: self.agent.clone(),
            kinds: self.kinds.clone(),
            candidate_ids: self.candidate_ids.clone(),
            surface: self.surface,
            title: text.title,
            body: text.body,
            data: self.data.clone(),
            confirm_required: self.confirm_required,
            urgent: self.is_urgent(),
            source: self.source.clone(),
            topic: self.topic.clone(),
            url: self.url.clone(),
            count: repeats.map_or(self.members(), |repeats| repeats.count),
            confirm_label: self.action.as_ref().filter(|_| self.confirm_required).map(Action::in_words),
        }
    }

    /// None for a scheduled card that was called off.
    pub fn record(&self, zone: &Zone, private: &PrivateText) -> Option<CardRecord> {
        let scheduled = self.is_scheduled();
        (scheduled || self.shown_on.is_some()).then(|| CardRecord {
            card: self.view(zone, private),
            scheduled,
            undelivered: self.delivery == Delivery::Failed,
            lapsed: self.delivery == Delivery::Lapsed && !self.is_over(),
            over: self.is_over(),
            unsettled: self.is_unsettled(),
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
    over: bool,
    unsettled: bool,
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
    pub urgent: bool,
    pub source: Option<String>,
    pub topic: Option<String>,
    pub url: Option<String>,
    /// How many candidates it stands for: a storm's, or one and its repeats.
    pub count: u32,
    pub confirm_label: Option<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
