//! What the host may do, and the record of what came of it.

use std::fmt;

use aura_engine::Error;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::{Value, json};

use crate::faults::Fault;

pub const SECOND_MS: i64 = 1000;
pub const MINUTE_MS: i64 = 60 * SECOND_MS;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
pub const DAY_MS: i64 = 24 * HOUR_MS;

/// The agents that each of the two engines runs.
pub const AGENTS: [&[&str]; 2] = [&["wellness", "finance", "stranger"], &["wellness", "finance"]];
pub const IDENTITIES: [&str; 6] = ["s0", "s1", "s2", "s3", "s4", "s5"];

/// Inputs are JSON, as the bindings pass them.
#[derive(Debug, Clone, Serialize)]
pub enum Move {
    Offer(Value),
    Ingest(Value),
    Tick(Value),
    Tap(String, &'static str),
    Ack(String),
    DeliveryFailed(String),
    Withdraw(String),
    Resolve(Value),
    Configure(&'static str, Value),
    Budget,
    Pending,
    /// Asks which agents have taken each of the `IDENTITIES`.
    Takers,
    Start {
        key: String,
        idempotent: bool,
    },
    /// If the call fails the action is released, as the Python layer does.
    Finish {
        key: String,
        fails: bool,
    },
    /// Drops the engine, with whatever it is running, and opens another, perhaps in a new zone.
    Restart(Option<&'static str>),
    /// Until it is mended.
    Break(Fault),
    Mend,
    Purge,
    Erase(Value),
    /// The driver keeps it, since its text depends on the store's random salts.
    Checkpoint,
    /// Against each checkpoint so far, or without one if there is none.
    Verify,
    /// A call that must be refused.
    Bad(Box<Move>),
}

impl Move {
    pub fn turns_the_day(&self) -> bool {
        matches!(self, Self::Offer(_) | Self::Tick(_) | Self::Tap(..) | Self::Purge)
    }

    /// The agents' turns that it carries.
    pub fn turns(&self) -> &[Value] {
        match self {
            Self::Tick(turns) => list(turns),
            Self::Ingest(batch) => list(&batch["turns"]),
            _ => &[],
        }
    }
}

pub struct Order {
    pub engine: usize,
    pub now: i64,
    pub what: Move,
}

/// What the engine says of itself after a move, whether or not that failed.
pub struct Outlook {
    pub zone: String,
    pub intents: Vec<String>,
    pub deadline: Option<i64>,
    pub settings: Value,
}

pub struct Step {
    pub engine: usize,
    pub now: i64,
    pub what: Move,
    /// An object with `value`, and `events` if the call has them.
    pub reply: Result<Value, Error>,
    pub outlook: Outlook,
}

impl Step {
    pub fn value(&self) -> &Value {
        self.reply.as_ref().map_or(&Value::Null, |reply| &reply["value"])
    }

    /// The data of each event with this name.
    pub fn events(&self, name: &str) -> impl Iterator<Item = &Value> {
        let events = self.reply.as_ref().map_or(&[][..], |reply| list(&reply["events"]));
        events.iter().filter(move |event| event["name"] == name).map(|event| &event["data"])
    }

    pub fn handed_over(&self) -> Vec<&Value> {
        match self.what {
            Move::Offer(_) => Some(&self.value()["card"]).into_iter().filter(|card| !card.is_null()).collect(),
            Move::Tick(_) => list(self.value()).iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this is a tick that asks for another at once.
    pub fn leaves_work_due(&self) -> bool {
        matches!(self.what, Move::Tick(_))
            && self.reply.is_ok()
            && self.outlook.deadline.is_some_and(|at| at <= self.now)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{:.3} engine {} {}", timestamp(self.now), self.engine, json!(self.what))?;
        match &self.reply {
            Ok(reply) => write!(formatter, "    {reply}"),
            Err(error) => write!(formatter, "    {:?} error: {error}", error.kind),
        }
    }
}

fn timestamp(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).expect("a time in range")
}

pub fn date(ms: i64, zone: &str) -> Date {
    timestamp(ms).in_tz(zone).expect("a known zone").date()
}

pub fn millis(time: &str) -> i64 {
    time.parse::<Timestamp>().expect("an RFC 3339 time").as_millisecond()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

#[track_caller]
pub fn number(value: &Value) -> i64 {
    value.as_i64().expect("a whole number")
}

/// Empty if it is absent.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
