//! Traces for sharing. A copy is built from what is known to be safe, and its prose is written afresh from that.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::types::candidate::DO_NOTHING;
use crate::{Invalid, Reason};

const BALANCE_STEP: f64 = 500.0;
/// A number or name with this many digits may be a phone number, however it is spelled.
const PHONE_DIGITS: usize = 7;
const HIDDEN: &str = "REDACTED";
const MAX_RATIONALE_CHARS: usize = 500;
const PLAIN_FIELDS: [&str; 14] = [
    "trace_id",
    "ts",
    "confirm_required",
    "outcome",
    "reason_code",
    "failure",
    "tap_lat_ms",
    "budget",
    "urgent",
    "joined",
    "shadow",
    "energy",
    "active_s",
    "candidates_omitted",
];
const PLAIN_CANDIDATE_FIELDS: [&str; 7] =
    ["surface", "priority", "score", "components", "status", "reason_code", "signal"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    ShareWithFriend,
    ShareWithClinician,
    Raw,
}

impl Profile {
    pub fn from_name(name: &str) -> Result<Self, Invalid> {
        serde_json::from_value(name.into())
            .map_err(|_| Invalid("a profile is share-with-friend, share-with-clinician or raw".into()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sensitivity {
    Channel,
    Sender,
    Location,
    Health,
    Text,
    Account,
    Balance,
    Money,
}

/// By agent, then fact: what its manifest declares. Nothing is known of an agent that is not here, or of the host.
pub type Declared = BTreeMap<String, BTreeMap<String, Sensitivity>>;

pub fn redact(trace: Value, profile: Profile, declared: &Declared) -> Value {
    if profile == Profile::Raw {
        return trace;
    }
    let mut redactor = Redactor { profile, declared, removed: BTreeSet::from(["rationale".to_owned()]) };
    let rows = list(&trace["candidates"]);
    let proposed = || rows.iter().filter(|row| row["kind"] != DO_NOTHING);
    let is_on_first_card = |row: &&Value| text(&trace["chosen"]).split('+').next() == row["kind"].as_str();
    let winners = |status| proposed().filter(move |row| row["status"] == status).find(is_on_first_card);
    let lead = winners("chosen").or_else(|| winners("scheduled")).or_else(|| proposed().next()).unwrap_or(&Value::Null);

    let mut copy = kept(&trace, &PLAIN_FIELDS);
    let owner = |index: usize| rows.iter().find(|row| row["signal"] == index).map_or("", |row| text(&row["agent"]));
    let signals = list(&trace["signals"]).iter().enumerate();
    let signals: Vec<Value> = signals.map(|(index, facts)| redactor.facts("signals", owner(index), facts)).collect();
    let chosen = text(&trace["chosen"]).split('+').map(name).collect::<Vec<_>>().join("+");
    let lead_facts = lead["signal"].as_u64().and_then(|index| signals.get(index as usize));
    copy.insert("rationale".into(), rationale(&trace, &chosen, lead, lead_facts).into());
    copy.insert("chosen".into(), chosen.into());
    copy.insert("trigger".into(), redactor.trigger(text(&lead["agent"]), &trace["trigger"]));
    copy.insert("signals".into(), signals.into());
    copy.insert("candidates".into(), rows.iter().map(|row| redactor.candidate(row)).collect());
    copy.insert("cards".into(), list(&trace["cards"]).iter().map(card).collect());
    copy.insert("agents".into(), list(&trace["agents"]).iter().map(|agent| redactor.agent(agent)).collect());
    copy.insert("redactions".into(), json!(redactor.removed));
    copy.into()
}

struct Redactor<'a> {
    profile: Profile,
    declared: &'a Declared,
    removed: BTreeSet<String>,
}

impl Redactor<'_> {
    fn candidate(&mut self, row: &Value) -> Value {
        let kind = name(text(&row["kind"]));
        let mut copy = Map::from_iter([("kind".to_owned(), kind.into())]);
        if let Some(agent) = row["agent"].as_str() {
            copy.insert("agent".into(), name(agent).into());
            copy.insert("title".into(), in_words(kind).into());
        }
        copy.extend(kept(row, &PLAIN_CANDIDATE_FIELDS));
        let private = ["id", "title", "source", "topic", "tags", "action", "args", "confirm_label", "rule", "about"]
            .into_iter()
            .filter(|field| row.get(field).is_some());
        self.removed.extend(private.map(|field| format!("candidates.{field}")));
        copy.into()
    }

    fn agent(&mut self, agent: &Value) -> Value {
        self.removed.extend(agent.get("error").map(|_| "agents.error".to_owned()));
        json!({"name": name(text(&agent["name"])), "status": agent["status"]})
    }

    fn trigger(&mut self, agent: &str, trigger: &Value) -> Value {
        let given = text(&trigger["source"]);
        let source = if self.declared.contains_key(agent) && is_identifier(given) { given } else { name(agent) };
        self.removed.extend((source != given).then(|| "trigger.source".to_owned()));
        json!({"source": source, "value": self.facts("trigger.value", agent, &trigger["value"])})
    }

    fn facts(&mut self, section: &str, agent: &str, facts: &Value) -> Value {
        let declared = self.declared.get(agent);
        let mut copy = Map::new();
        for (key, value) in facts.as_object().into_iter().flatten() {
            let fact = key.strip_suffix("_usual_low").or(key.strip_suffix("_usual_high")).unwrap_or(key);
            // A name that no manifest stands behind may itself be someone's text.
            let Some(declared) = declared.filter(|_| is_identifier(key)) else {
                self.removed.insert(format!("{section}.*"));
                continue;
            };
            let shared = self.shared(value, declared.get(fact).copied());
            if shared.as_ref() != Some(value) {
                self.removed.insert(format!("{section}.{fact}"));
            }
            copy.extend(shared.map(|value| (key.clone(), value)));
        }
        copy.into()
    }

    fn shared(&self, value: &Value, sensitivity: Option<Sensitivity>) -> Option<Value> {
        let is_small = |number: f64| number.abs() < 10_f64.powi(PHONE_DIGITS as i32 - 1);
        let is_plain = value.is_boolean() || value.is_null() || value.as_f64().is_some_and(is_small);
        match (sensitivity, self.profile) {
            (None, _) | (Some(Sensitivity::Health), Profile::ShareWithClinician) => is_plain.then(|| value.clone()),
            (Some(Sensitivity::Money), Profile::ShareWithFriend) => {
                let is_date = text(value).len() == 10 && text(value).parse::<jiff::civil::Date>().is_ok();
                let is_currency =
                    text(value).len() == 3 && text(value).chars().all(|letter| letter.is_ascii_uppercase());
                (is_plain || is_date || is_currency || amount(value).is_some()).then(|| value.clone())
            }
            (Some(Sensitivity::Balance), Profile::ShareWithFriend) => {
                let rounded = ((amount(value)? / BALANCE_STEP).round() * BALANCE_STEP) as i64;
                Some(if value.is_string() { rounded.to_string().into() } else { rounded.into() })
            }
            _ => None,
        }
    }
}

fn card(card: &Value) -> Value {
    let mut copy = kept(card, &["card_id", "deliver_at", "urgent", "outcome", "failure", "tap_lat_ms"]);
    copy.insert("kinds".into(), list(&card["kinds"]).iter().map(|kind| name(text(kind))).collect());
    copy.into()
}

fn rationale(trace: &Value, chosen: &str, lead: &Value, facts: Option<&Value>) -> String {
    let mut rationale = match Reason::deserialize(&trace["reason_code"]) {
        Ok(reason) => crate::trace::silence_sentence(name(text(&lead["kind"])), reason),
        Err(_) => format!("Chose {chosen}, which scored {:.2}.", lead["score"].as_f64().unwrap_or_default()),
    };
    for (key, value) in facts.and_then(Value::as_object).into_iter().flatten() {
        if !key.contains("_usual_") && !value.is_null() {
            rationale += &format!(" {}: {}.", in_words(key), value.as_str().map_or(value.to_string(), str::to_owned));
        }
    }
    rationale.chars().take(MAX_RATIONALE_CHARS).collect()
}

/// A kind or an agent's name, unless it could hold a phone number.
fn name(name: &str) -> &str {
    // What follows names a sender.
    let name = if name.starts_with("ALERT:") { "ALERT" } else { name };
    if !name.is_empty() && name.chars().filter(char::is_ascii_digit).count() < PHONE_DIGITS { name } else { HIDDEN }
}

fn is_identifier(key: &str) -> bool {
    name(key) == key
        && key.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_')
}

/// `SHOW_BRIEF` becomes "Show brief".
fn in_words(name: &str) -> String {
    let words = name.replace('_', " ").to_lowercase();
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn amount(value: &Value) -> Option<f64> {
    let is_decimal =
        |text: &&str| text.trim_start_matches('-').chars().all(|digit| digit.is_ascii_digit() || digit == '.');
    value.as_f64().or_else(|| value.as_str().filter(is_decimal)?.parse().ok())
}

fn kept(object: &Value, fields: &[&str]) -> Map<String, Value> {
    fields.iter().filter_map(|field| Some(((*field).to_owned(), object.get(field)?.clone()))).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
