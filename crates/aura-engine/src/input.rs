//! What callers send, and its checks.

use std::collections::BTreeMap;

use aura_core::memory::{Address, Content, EdgeKind};
use aura_core::trace::{self, AgentStatus};
use aura_core::{Candidate, Moment, Mute, Note, PersonState, Topic};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use crate::{Error, Result};

/// The result of calling one agent.
#[derive(Debug, Deserialize)]
pub struct Turn {
    pub agent: String,
    pub changes: Changes,
    #[serde(default)]
    pub candidates: Vec<Candidate>,
    #[serde(default)]
    pub status: AgentStatus,
    pub error: Option<String>,
}

impl Turn {
    /// Refuses a candidate that would spoil its trace, which would then name no culprit.
    pub fn traceable_kinds(self) -> Result<Vec<String>> {
        self.candidates.iter().try_for_each(trace::check_parts)?;
        Ok(self.candidates.into_iter().map(|candidate| candidate.kind).collect())
    }
}

/// What an agent wrote. In each map, null deletes.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub state: BTreeMap<String, Option<Box<RawValue>>>,
    pub facts: BTreeMap<String, Option<Box<RawValue>>>,
    pub nodes: BTreeMap<Address, Option<Content>>,
    pub edges: Vec<(Address, EdgeKind, Address)>,
    pub withdrawn: Vec<String>,
    /// Candidates to withdraw even if they have been shown.
    pub ended: Vec<String>,
    pub resolved: Vec<Topic>,
    pub private: BTreeMap<String, Option<Note>>,
    pub mutes: Vec<Mute>,
    pub person: Vec<(PersonState, Moment)>,
    pub wake_at: Option<Moment>,
}

/// Everything that one `ingest` commits.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Batch {
    pub turns: Vec<Turn>,
    pub seen: Vec<aura_store::Seen>,
    pub sightings: Vec<(aura_store::Content, aura_store::Sighting)>,
    pub proposals: Vec<(Moment, Candidate)>,
    /// Each with the number of `proposals` that came before it.
    pub resolves: Vec<(usize, Moment, Topic)>,
    /// When it was switched, whether on, and when that expires.
    pub dnd: Vec<(Moment, bool, Option<Moment>)>,
    pub unlocks: Vec<Moment>,
    /// When each new message for the person came.
    pub messages: Vec<Moment>,
    /// The types of the new signals, each with the times at which it came.
    pub heard: Vec<(String, Moment)>,
    /// The agents that were given signals, each with its last error if it had one.
    pub observers: BTreeMap<String, Option<String>>,
    /// Whether every agent is known to have nothing new to propose, also after this batch.
    pub agents_are_idle: bool,
}

/// One of the things that senders say.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    Offer(Box<Candidate>),
    Resolve(Topic),
}

/// An input, and what its shape alone does not guarantee.
pub trait Checked: DeserializeOwned {
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

impl Checked for Value {}

impl Checked for Topic {}

impl Checked for serde_json::Map<String, Value> {}

impl Checked for aura_store::Query {}

impl Checked for aura_store::Selection {}

impl Checked for aura_audit::Proof {}

impl Checked for aura_core::redaction::Declared {}

impl Checked for Candidate {
    fn check(&self) -> Result<()> {
        Ok(Candidate::check(self)?)
    }
}

impl Checked for Submission {
    fn check(&self) -> Result<()> {
        if let Self::Offer(candidate) = self { Checked::check(&**candidate) } else { Ok(()) }
    }
}

impl Checked for Turn {
    fn check(&self) -> Result<()> {
        let is_object = |content: &Content| content.data.get().starts_with('{');
        if !self.changes.nodes.values().flatten().all(is_object) {
            return Err(Error::input("a node's `data` must be an object"));
        }
        self.changes.private.iter().try_for_each(|(key, note)| note.iter().try_for_each(|note| note.check(key)))?;
        self.candidates.check()
    }
}

impl Checked for Batch {
    fn check(&self) -> Result<()> {
        self.turns.check()?;
        self.proposals.iter().try_for_each(|(_, candidate)| Checked::check(candidate))
    }
}

impl<T: Checked> Checked for Vec<T> {
    fn check(&self) -> Result<()> {
        self.iter().try_for_each(Checked::check)
    }
}

pub fn parse<T: Checked>(json: &[u8]) -> Result<T> {
    let value: T = serde_json::from_slice(json).map_err(|error| explain::<T>(json, &error))?;
    value.check()?;
    Ok(value)
}

/// Names the field and what it should hold. serde's own message would quote what it does hold.
fn explain<T: DeserializeOwned>(json: &[u8], error: &serde_json::Error) -> Error {
    let located = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(json)).err();
    let field = located.iter().flat_map(|error| error.path().iter()).find_map(|segment| match segment {
        Segment::Map { key } if !["changes", "candidates"].contains(&key.as_str()) => Some(key.as_str()),
        _ => None,
    });
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let cause = message.rfind("expected ").map_or(message, |start| &message[start..]).replace("f64", "a number");
    Error::input(field.map_or_else(|| cause.clone(), |field| format!("bad `{field}`: {cause}")))
}
