//! The vocabulary of the memory graph.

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
}
