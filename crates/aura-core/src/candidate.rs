//! Candidates: as they are proposed, and as the engine keeps them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::time::HOUR_MS;
use crate::trace::Fact;
use crate::{Action, Arrival, CardId, Invalid, Moment, Reason, TraceId, require};

/// The agent name on the host's own candidates.
pub const HOST: &str = "host";
pub const WELLNESS: &str = "wellness";
pub const DO_NOTHING: &str = "do_nothing";

const BUILT_IN_AGENTS: [&str; 4] = ["calendar", "comms", "finance", WELLNESS];
pub const SETTING_GROUPS: [&str; 7] = ["closure", "memory", "model", "retention", "rule", "snooze", "surface"];
const SAFETY_FAMILIES: [&str; 3] = [MUTE_FAMILY, "BREATHE_", "NAP_"];
const MUTE_FAMILY: &str = "MUTE_";
const TRUSTED_KINDS: [&str; 5] = ["SHOW_BRIEF", "LEAVE_BY_ALERT", "BATCH_DIGEST", "SURFACE_ANOMALY", "PROJECT_BALANCE"];

const DEFAULT_LIFE_MS: i64 = HOUR_MS;
const MAX_KIND_CHARS: usize = 64;
const MAX_NAME_CHARS: usize = 1000;
const MAX_BODY_CHARS: usize = 10_000;
const MAX_DATA_BYTES: usize = 256 * 1024;
const MAX_DATA_DEPTH: usize = 32;

/// Names that no third-party agent may take, since rules and settings go by them.
pub fn is_reserved_name(name: &str) -> bool {
    name == HOST || BUILT_IN_AGENTS.contains(&name) || SETTING_GROUPS.contains(&name)
}

pub(crate) fn is_safety(agent: &str, kind: &str) -> bool {
    agent == WELLNESS && SAFETY_FAMILIES.iter().any(|family| kind.starts_with(family))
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
    pub value: f64,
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
}

impl Candidate {
    pub fn check(&self) -> Result<(), Invalid> {
        check_kind(&self.kind)?;
        require!((0.0..=1.0).contains(&self.value), "`value` must be from 0 to 1, not {}", self.value);
        let action_name = self.action.as_ref().map(|action| &action.name);
        let (id, group) = (self.id.as_ref(), self.group.as_ref());
        for (field, text) in [("title", Some(&self.title)), ("id", id), ("group", group), ("action.name", action_name)]
        {
            let fits = |text: &String| !text.trim().is_empty() && text.chars().count() <= MAX_NAME_CHARS;
            require!(text.is_none_or(fits), "`{field}` must have from 1 to {MAX_NAME_CHARS} characters");
        }
        for (field, text) in [("body", &self.body), ("rationale", &self.rationale)] {
            let fits = |text: &String| text.chars().count() <= MAX_BODY_CHARS;
            require!(text.as_ref().is_none_or(fits), "`{field}` is longer than {MAX_BODY_CHARS} characters");
        }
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
            && kind.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.:".contains(letter))
            && kind != DO_NOTHING,
        "`kind` must be a name such as BUILD_FAILED: a letter, then letters, digits or _-.: up to {MAX_KIND_CHARS} \
         in all, and not {DO_NOTHING}"
    );
    Ok(())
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
        let standing =
            Standing { state: CandidateState::Failed, reason: Some(Reason::DeliveryFailed), ..self.standing };
        Self { standing, ..self }
    }

    pub(crate) fn is_held(&self) -> bool {
        self.standing.state == CandidateState::Held
    }

    pub fn expires_at(&self) -> Moment {
        self.candidate.expires.unwrap_or(self.due_at() + DEFAULT_LIFE_MS)
    }

    pub(crate) fn due_at(&self) -> Moment {
        self.candidate.deliver_at.map_or(self.arrived_at, |due| due.max(self.arrived_at))
    }

    pub fn arrival(&self) -> Arrival {
        let Candidate { kind, value, surface, .. } = &*self.candidate;
        Arrival { agent: self.agent.clone(), kind: kind.clone(), at: self.arrived_at, value: *value, surface: *surface }
    }

    /// When to deliver it, if that is still to come.
    pub(crate) fn due_after(&self, now: Moment) -> Option<Moment> {
        self.candidate.deliver_at.filter(|due| *due > now)
    }

    pub(crate) fn is_safety(&self) -> bool {
        is_safety(&self.agent, &self.candidate.kind)
    }

    pub(crate) fn needs_consent(&self) -> bool {
        let trusted = BUILT_IN_AGENTS.contains(&self.agent.as_str()) && TRUSTED_KINDS.contains(&&*self.candidate.kind);
        self.candidate.action.is_some() && !trusted
    }

    /// What counts as one kind for cooldowns and repetition.
    pub(crate) fn family(&self) -> &str {
        let kind = &self.candidate.kind;
        let families = if self.agent == WELLNESS { &SAFETY_FAMILIES[..] } else { &[MUTE_FAMILY] };
        families.iter().copied().find(|family| kind.starts_with(family)).unwrap_or(kind)
    }
}
