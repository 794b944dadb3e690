//! Candidates: as they are proposed, and as the engine keeps them.

use std::ops::Not;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::meaning::{Match, Reading, Reworded};
use crate::memory::Nodes;
use crate::policy::trust;
use crate::policy::urgency::Origin;
use crate::trace::Fact;
use crate::types::card::CardText;
use crate::types::time::HOUR_MS;
use crate::{Action, Arrival, CardId, Episode, Invalid, Moment, Reason, TraceId, fold, require};

pub const DO_NOTHING: &str = "do_nothing";

pub(crate) const DEFAULT_LIFE_MS: i64 = HOUR_MS;
/// What a kind may have beside ASCII letters and digits.
pub const KIND_MARKS: &str = "_-.:";
pub const MAX_KIND_CHARS: usize = 64;
const MAX_SOURCE_CHARS: usize = 100;
pub const MAX_TAG_CHARS: usize = 100;
const MAX_NAME_CHARS: usize = 1000;
const MAX_URL_CHARS: usize = 2000;
pub const MAX_TAGS: usize = 16;
const MAX_DREW_ON: usize = 1000;
pub const MAX_BODY_CHARS: usize = 10_000;
const MAX_DATA_BYTES: usize = 256 * 1024;
const MAX_DATA_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
    Urgent,
}

impl Priority {
    /// The value of a candidate that states none.
    pub(crate) fn value(self) -> f64 {
        match self {
            Self::Low => 0.25,
            Self::Normal => 0.55,
            Self::High => 0.80,
            Self::Urgent => 0.97,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Surface {
    #[default]
    PhoneCard,
    Watch,
    EarbudTts,
    Silent,
}

impl Surface {
    pub(crate) fn from_name(name: &str) -> Result<Self, Invalid> {
        serde_json::from_value(name.to_uppercase().into())
            .map_err(|_| Invalid("a surface is PHONE_CARD, WATCH, EARBUD_TTS or SILENT".into()))
    }

    pub(crate) fn interrupts(self) -> bool {
        self != Self::Silent
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub source: String,
    #[serde(default)]
    pub value: Map<String, Value>,
}

/// The shape of `facts`, `rationale` and `trigger` is left to the trace schema, so that the rule lives once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub kind: String,
    pub title: String,
    /// Admission fills it in from the priority.
    pub value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// Who sent it, as the person knows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What it is about, among its proposer's candidates from its source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// These two are shown in place of `title` and `body`. They are never written, and admission takes them out.
    #[serde(skip_serializing)]
    pub private_title: Option<String>,
    #[serde(skip_serializing)]
    pub private_body: Option<String>,
    #[serde(default)]
    pub surface: Surface,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_at: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub facts: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub data: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// Admission moves it to the standing, where it is no part of the content.
    #[serde(default, skip_serializing)]
    pub drew_on: Vec<Nodes>,
}

/// The first of the `signal_ids` in a candidate's or a card's data.
pub(crate) fn signal_id(data: &Map<String, Value>) -> Option<&str> {
    data.get("signal_ids")?.get(0)?.as_str()
}

impl Candidate {
    /// The message that it is chiefly about.
    pub fn signal_id(&self) -> Option<&str> {
        signal_id(&self.data)
    }

    pub fn value(&self) -> f64 {
        self.value.unwrap_or(self.priority.unwrap_or_default().value())
    }

    /// Removes the private text, and returns the wording that it gives. None if there was none.
    pub(crate) fn take_private(&mut self) -> Option<CardText> {
        let (title, body) = (self.private_title.take(), self.private_body.take());
        (title.is_some() || body.is_some()).then(|| {
            let stored = CardText::of(self);
            CardText { title: title.unwrap_or(stored.title), body: body.unwrap_or(stored.body) }
        })
    }

    /// The topic under which it is kept. `hash` stands in for a private title, which must not be stored.
    pub fn topic_of(&self, agent: &str, hash: impl Fn(&str) -> String) -> Option<String> {
        let by_title = || self.private_title.as_ref().map_or_else(|| fold(&self.title), |title| hash(&fold(title)));
        self.topic.clone().or_else(|| (!trust::names_own_topics(agent)).then(by_title))
    }

    pub(crate) fn goes_by_id(&self) -> bool {
        self.id.is_some() && self.topic.is_none()
    }

    pub fn check(&self) -> Result<(), Invalid> {
        check_kind(&self.kind)?;
        require!((0.0..=1.0).contains(&self.value()), "`value` must be from 0 to 1, not {}", self.value());
        for (field, text, most) in [
            ("title", Some(&self.title), MAX_NAME_CHARS),
            ("private_title", self.private_title.as_ref(), MAX_NAME_CHARS),
            ("id", self.id.as_ref(), MAX_NAME_CHARS),
            ("group", self.group.as_ref(), MAX_NAME_CHARS),
            ("source", self.source.as_ref(), MAX_SOURCE_CHARS),
            ("topic", self.topic.as_ref(), MAX_NAME_CHARS),
            ("url", self.url.as_ref(), MAX_URL_CHARS),
            ("action.label", self.action.as_ref().and_then(|action| action.label.as_ref()), MAX_SOURCE_CHARS),
            ("action.name", self.action.as_ref().map(|action| &action.name), MAX_NAME_CHARS),
        ] {
            let fits = |text: &String| !text.trim().is_empty() && text.chars().count() <= most;
            require!(text.is_none_or(fits), "`{field}` must have from 1 to {most} characters");
        }
        for (field, text) in
            [("body", &self.body), ("private_body", &self.private_body), ("rationale", &self.rationale)]
        {
            let fits = |text: &String| text.chars().count() <= MAX_BODY_CHARS;
            require!(text.as_ref().is_none_or(fits), "`{field}` is longer than {MAX_BODY_CHARS} characters");
        }
        require!(
            self.tags.len() <= MAX_TAGS
                && self.tags.iter().all(|tag| !tag.trim().is_empty() && tag.chars().count() <= MAX_TAG_CHARS),
            "there can be {MAX_TAGS} `tags`, each of 1 to {MAX_TAG_CHARS} characters"
        );
        require!(self.drew_on.len() <= MAX_DREW_ON, "`drew_on` can have {MAX_DREW_ON} items");
        require!(self.url.as_deref().is_none_or(is_link), "`url` must be an address such as https://example.org/a");
        if let (Some(deliver_at), Some(expires)) = (self.deliver_at, self.expires) {
            require!(deliver_at <= expires, "`deliver_at` is later than `expires`, so the card could never be shown");
        }
        require!(
            self.facts.values().all(|fact| Fact::of(fact).has_sound_range()),
            "a fact's `usual` must be two numbers, the low end and the high"
        );
        let trigger = self.trigger.as_ref().map(|trigger| &trigger.value);
        let args = self.action.as_ref().map(|action| &action.args);
        for (field, map) in
            [("facts", Some(&self.facts)), ("data", Some(&self.data)), ("trigger", trigger), ("args", args)]
        {
            require!(
                map.is_none_or(|map| weigh_map(map, MAX_DATA_DEPTH).is_some_and(|bytes| bytes <= MAX_DATA_BYTES)),
                "`{field}` is larger than {MAX_DATA_BYTES} bytes or nested deeper than {MAX_DATA_DEPTH}"
            );
        }
        Ok(())
    }
}

pub fn check_kind(kind: &str) -> Result<(), Invalid> {
    require!(
        kind.len() <= MAX_KIND_CHARS
            && kind.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && kind.chars().all(|letter| letter.is_ascii_alphanumeric() || KIND_MARKS.contains(letter))
            && kind != DO_NOTHING,
        "`kind` must be a name such as BUILD_FAILED: a letter, then letters, digits or {KIND_MARKS} up to \
         {MAX_KIND_CHARS} in all, and not {DO_NOTHING}"
    );
    Ok(())
}

/// Whether it can be a `url`: it fits, and has a scheme that does not make a browser run or embed the rest.
pub fn is_link(url: &str) -> bool {
    let scheme = url.split_once(':').map_or(String::new(), |(scheme, _)| scheme.to_ascii_lowercase());
    scheme.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
        && !["javascript", "vbscript", "data"].contains(&&*scheme)
        && !url.contains(char::is_control)
        && url.chars().count() <= MAX_URL_CHARS
}

/// Roughly the bytes that a map takes, or None if it nests too deeply.
fn weigh_map(map: &Map<String, Value>, depth: usize) -> Option<usize> {
    map.iter().map(|(key, value)| Some(key.len() + weigh(value, depth)?)).sum()
}

fn weigh(value: &Value, depth: usize) -> Option<usize> {
    let inner = match value {
        Value::Object(map) => weigh_map(map, depth.checked_sub(1)?)?,
        Value::Array(items) => items.iter().map(|item| weigh(item, depth.checked_sub(1)?)).sum::<Option<_>>()?,
        Value::String(text) => text.len(),
        _ => 0,
    };
    Some(inner + 4)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CandidateState {
    #[default]
    Held,
    Scheduled,
    Shown,
    /// It would have been shown, but for shadow mode.
    Shadowed,
    Expired,
    Withdrawn,
    Failed,
    /// It was folded into an earlier candidate of its topic.
    Repeat,
}

/// Where a candidate that has not reached the person stands with the digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listing {
    Owed,
    /// By the digest with this serial.
    Listed(i64),
}

/// Where a candidate stands, and why.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub state: CandidateState,
    /// What holds it, or last held it.
    pub reason: Option<Reason>,
    /// The latest trace that explains it.
    pub trace: Option<TraceId>,
    pub card: Option<CardId>,
    /// The reasons that a trace has given already; losing again for one of them is no news.
    pub explained: Vec<Reason>,
    /// Its score and doing nothing's, in the trace that explains why it lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_by: Option<(f64, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn_at: Option<Moment>,
    /// When its proposer said that it was over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved_at: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub episode: Option<Episode>,
    /// The id of the candidate that it was folded into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat_of: Option<String>,
    /// When its default expiry last began to run afresh, and whether that is stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renewed_at: Option<Moment>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_paused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Listing>,
    /// Its card had been answered when it joined, so the digest is to tell of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub joined_dismissed: bool,
    /// The person's rule that held it, when a trace last explained it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<Box<Reading>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reworded: Option<Box<Reworded>>,
    /// What any version of it drew on. Erasing one of these nodes erases it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drew_on: Vec<Nodes>,
}

impl Standing {
    /// The name of the person's rule that holds it, or last held it.
    pub fn holding_rule(&self) -> Option<String> {
        self.rule.clone().filter(|_| self.reason == Some(Reason::UserRule))
    }
}

/// A candidate with the name that the engine stamped on it.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub serial: i64,
    pub agent: String,
    pub id: String,
    pub arrived_at: Moment,
    /// Shared, since the journal takes a copy of the entry at each change of its standing.
    pub candidate: Arc<Candidate>,
    pub standing: Standing,
}

impl Entry {
    pub fn is_waiting(&self) -> bool {
        matches!(self.standing.state, CandidateState::Held | CandidateState::Scheduled)
    }

    /// The same candidate, once the host has reported that its card could not be shown.
    pub fn undelivered(self) -> Self {
        let standing = Standing {
            state: CandidateState::Failed,
            reason: Some(Reason::DeliveryFailed),
            episode: self.standing.episode.map(|episode| Episode { told: None, ..episode }),
            digest: self.belongs_in_digest().then_some(Listing::Owed),
            ..self.standing
        };
        Self { standing, ..self }
    }

    pub(crate) fn is_held(&self) -> bool {
        self.standing.state == CandidateState::Held
    }

    /// When it expires, as things stand at `now`.
    pub fn expires_at(&self, now: Moment) -> Moment {
        self.candidate.expires.unwrap_or(self.fresh_at(now) + DEFAULT_LIFE_MS)
    }

    /// The time from which it ages.
    pub(crate) fn fresh_at(&self, now: Moment) -> Moment {
        let later = [self.candidate.deliver_at, self.standing.renewed_at, self.standing.is_paused.then_some(now)];
        later.into_iter().flatten().fold(self.arrived_at, Moment::max)
    }

    pub fn belongs_in_digest(&self) -> bool {
        trust::belongs_in_digest(&self.agent, &self.candidate.kind) && self.standing.resolved_at.is_none()
    }

    pub fn arrival(&self) -> Arrival {
        let candidate = &self.candidate;
        Arrival {
            agent: self.agent.clone(),
            kind: candidate.kind.clone(),
            at: self.arrived_at,
            value: candidate.value(),
            surface: candidate.surface,
            priority: candidate.priority,
            source: candidate.source.clone(),
            tags: candidate.tags.clone(),
            matches: self.matches().to_vec(),
        }
    }

    /// The subjects of the person's rules that it was found to be about.
    pub(crate) fn matches(&self) -> &[Match] {
        self.standing.reading.as_ref().map_or(&[], |reading| &reading.matches)
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        Origin { agent: &self.agent, source: self.candidate.source.as_deref() }
    }

    /// When to deliver it, if that is still to come.
    pub(crate) fn due_after(&self, now: Moment) -> Option<Moment> {
        self.candidate.deliver_at.filter(|due| *due > now)
    }

    pub(crate) fn is_safety(&self) -> bool {
        trust::is_safety(&self.agent, &self.candidate.kind)
    }

    pub(crate) fn needs_consent(&self) -> bool {
        self.candidate.action.is_some() && !trust::may_act_unasked(&self.agent, &self.candidate.kind)
    }

    pub(crate) fn family(&self) -> &str {
        trust::family(&self.agent, &self.candidate.kind)
    }
}
