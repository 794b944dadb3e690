//! Reasoning Traces. The only way to a [`Valid`] one is through `schemas/trace.v1.json`.

mod draft;
mod facts;
mod rationale;
mod wording;

use std::sync::LazyLock;

use jsonschema::Validator;
use jsonschema::json::JsonText;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) use self::draft::{Considered, Draft, Status, Tokens};
pub(crate) use self::facts::Fact;
pub(crate) use self::rationale::for_silence as silence_sentence;
pub use self::wording::{Passage, Request, Topic, Wording, Written};
use crate::{Candidate, CardId, Invalid, Moment, Outcome, TraceId, require};

static SCHEMA: LazyLock<Validator<JsonText>> = LazyLock::new(|| compiled(&schema()));
/// For some of a trace's fields, without the rest.
static FIELDS: LazyLock<Validator<JsonText>> = LazyLock::new(|| {
    let schema = schema();
    compiled(&json!({"$schema": schema["$schema"], "$defs": schema["$defs"], "properties": schema["properties"]}))
});

fn schema() -> Value {
    serde_json::from_str(include_str!("../../../../schemas/trace.v1.json")).expect("the schema is JSON")
}

fn compiled(schema: &Value) -> Validator<JsonText> {
    jsonschema::options_for::<JsonText>().should_validate_formats(true).build(schema).expect("the schema compiles")
}

/// How one agent's turn went.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgentReport {
    pub name: String,
    pub status: AgentStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentStatus {
    #[default]
    Ok,
    Failed,
    TimedOut,
}

/// Where a trace breaks the schema. It holds none of the trace's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fault {
    pub path: String,
    pub keyword: String,
}

#[derive(Debug, Clone)]
pub struct Valid {
    id: TraceId,
    at: Moment,
    outcome: Outcome,
    json: String,
}

impl Valid {
    pub fn id(&self) -> TraceId {
        self.id
    }

    pub fn at(&self) -> Moment {
        self.at
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    pub fn json(&self) -> &str {
        &self.json
    }
}

#[derive(Debug, Clone)]
pub struct Rejected {
    pub id: TraceId,
    pub at: Moment,
    pub json: String,
    pub fault: Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Withdrawn,
    UserRule,
    Dnd,
    Shadow,
    Expired,
    DeliveryFailed,
    ActionFailed,
}

/// What became of a decision after its trace was stored.
#[derive(Debug, Clone, PartialEq)]
pub struct Amendment {
    pub id: TraceId,
    pub card: CardId,
    /// Whether the card's outcome is also the trace's.
    pub leads: bool,
    pub at: Moment,
    pub outcome: Outcome,
    pub failure: Option<Failure>,
    pub tap_lat_ms: Option<i64>,
}

impl Amendment {
    pub fn apply(&self, stored: &str) -> Result<Valid, Rejected> {
        let mut trace = serde_json::from_str(stored).unwrap_or(Value::Null);
        let note = |fields: &mut Map<String, Value>| {
            fields.insert("outcome".into(), json!(self.outcome));
            fields.extend(self.failure.map(|failure| ("failure".into(), json!(failure))));
            fields.extend(self.tap_lat_ms.map(|latency| ("tap_lat_ms".into(), json!(latency))));
        };
        let subject = if self.leads {
            Some(&mut trace)
        } else {
            let cards = trace.get_mut("cards").and_then(Value::as_array_mut);
            cards.and_then(|cards| cards.iter_mut().find(|card| card["card_id"] == self.card.to_string()))
        };
        subject.and_then(Value::as_object_mut).into_iter().for_each(note);
        seal(self.id, self.at, Outcome::deserialize(&trace["outcome"]).unwrap_or(self.outcome), &trace)
    }
}

/// A stored trace without the rows of some candidates that lost, which it then only counts.
pub fn without_losers(id: TraceId, at: Moment, mut trace: Value, is_gone: impl Fn(&Value) -> bool) -> Option<Valid> {
    let gone = trace["candidates"].as_array_mut()?.extract_if(.., |row| is_gone(row)).count() as u64;
    trace["candidates_omitted"] = json!(trace["candidates_omitted"].as_u64().unwrap_or_default() + gone);
    seal(id, at, Outcome::deserialize(&trace["outcome"]).ok()?, &trace).ok()
}

/// Checks the very text that is stored.
pub fn validate(json: &[u8]) -> Result<(), Fault> {
    validate_by(&SCHEMA, json)
}

/// Tells beforehand whether a trace would take what a candidate brings to it.
pub fn check_parts(candidate: &Candidate) -> Result<(), Invalid> {
    let rationale = candidate.rationale.as_ref().filter(|text| !text.trim().is_empty());
    let parts = [
        ("facts", Some(json!({"signals": [facts::Flat(&candidate.facts)]})), "plain values, or `Fact`s of them"),
        ("trigger", candidate.trigger.as_ref().map(|own| json!({"trigger": own})), "a source and plain values"),
        ("rationale", rationale.map(|text| json!({"rationale": text})), "at most 500 characters"),
    ];
    for (field, part, expected) in parts {
        let fits = |part: Value| validate_by(&FIELDS, part.to_string().as_bytes()).is_ok();
        require!(part.is_none_or(fits), "`{field}` must have {expected}");
    }
    Ok(())
}

fn validate_by(schema: &Validator<JsonText>, json: &[u8]) -> Result<(), Fault> {
    let document = JsonText::parse(json).map_err(|_| Fault { path: String::new(), keyword: "type".into() })?;
    let trace = document.root();
    if schema.is_valid(trace) {
        return Ok(());
    }
    // The validator's own message quotes values, so it is not passed on.
    schema.validate(trace).map_err(|error| Fault {
        path: without_free_keys(error.instance_path().as_str()),
        keyword: error.kind().keyword().to_owned(),
    })
}

/// The names of facts come from agents and hosts, and may be someone's text.
fn without_free_keys(path: &str) -> String {
    let steps: Vec<&str> = path.split('/').collect();
    let kept = if matches!(steps.get(1), Some(&("signals" | "trigger"))) { 3 } else { steps.len() };
    steps[..kept.min(steps.len())].join("/")
}

fn seal(id: TraceId, at: Moment, outcome: Outcome, trace: &impl Serialize) -> Result<Valid, Rejected> {
    let json = serde_json::to_string(trace).expect("a trace can be written as JSON");
    match validate(json.as_bytes()) {
        Ok(()) => Ok(Valid { id, at, outcome, json }),
        Err(fault) => Err(Rejected { id, at, json, fault }),
    }
}
