//! The vocabulary of the memory graph.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Moment;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NodeType {
    User,
    Event,
    App,
    Person,
    Place,
    Transaction,
    Conversation,
    HealthSnapshot,
    Action,
    Trace,
}

impl NodeType {
    /// Those that name someone or something, and record no happening.
    pub const ENTITIES: [Self; 4] = [Self::User, Self::App, Self::Person, Self::Place];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    Attended,
    SentTo,
    LocatedAt,
    PaidTo,
    TalkedAbout,
    FeltDuring,
    TriggeredBy,
    ConfirmedByUser,
}

/// Names a node among one agent's. Read from `Type:key`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Address {
    pub node_type: NodeType,
    pub key: String,
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (name, key) = text.split_once(':').ok_or("expected Type:key")?;
        let node_type = serde_json::from_value(name.into()).map_err(|_| "a node's type is User, Event, App, Person, Place, Transaction, Conversation, HealthSnapshot, Action or Trace")?;
        Ok(Self { node_type, key: key.to_owned() })
    }
}

#[derive(Debug, Deserialize)]
pub struct Content {
    pub ts: Moment,
    pub data: Box<RawValue>,
    /// When it began, if it lasts until `ts`.
    pub start: Option<Moment>,
    #[serde(default)]
    pub parts: Parts,
}

/// The fields of a node's data that list rows which begin with a time, each with the seconds that one row covers.
pub type Parts = BTreeMap<String, u32>;

/// Some nodes that a candidate drew on: those that match every part given. Both times are included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Nodes {
    #[serde(rename = "type")]
    pub node_type: NodeType,
    /// By default, the candidate's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
    /// Texts that fields of their data have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub having: BTreeMap<String, String>,
}

impl Nodes {
    /// Adds what a new version of a candidate drew on, since traces may still hold the old one.
    pub(crate) fn extend(all: &mut Vec<Self>, more: Vec<Self>) {
        for new in more {
            let is_alike = |own: &&mut Self| {
                (own.node_type, &own.agent, &own.key, &own.having) == (new.node_type, &new.agent, &new.key, &new.having)
                    && own.until.zip(new.since).is_none_or(|(until, since)| since <= until)
                    && new.until.zip(own.since).is_none_or(|(until, since)| since <= until)
            };
            match all.iter_mut().find(is_alike) {
                Some(own) => {
                    own.since = own.since.min(new.since);
                    own.until = own.until.zip(new.until).map(|(one, other)| one.max(other));
                }
                None => all.push(new),
            }
        }
    }
}
