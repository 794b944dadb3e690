//! Finds the names that nodes bear in the text of decisions.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use serde_json::Value;

/// The fields of a node's data that name it.
const NAME_FIELDS: [&str; 6] = ["title", "name", "location", "channel", "merchant", "summary"];
/// The fields of a trace, card or candidate that hold a proposer's text, and not the engine's own words.
const TEXT_FIELDS: [&str; 11] =
    ["title", "body", "topic", "tags", "url", "facts", "data", "signals", "rationale", "value", "args"];
/// Cards shorten long names, so only the start of one is looked for.
const START_CHARS: usize = 24;

pub(crate) fn names_in(data: &Value) -> impl Iterator<Item = &str> {
    NAME_FIELDS.iter().filter_map(|field| data[field].as_str()).filter(|name| !name.trim().is_empty())
}

pub struct Names {
    starts: Option<AhoCorasick>,
    is_whole: Vec<bool>,
}

impl Names {
    pub(crate) fn new(names: &BTreeSet<String>) -> Self {
        let starts: Vec<String> = names.iter().map(|name| name.trim().chars().take(START_CHARS).collect()).collect();
        let is_whole = starts.iter().map(|start| start.chars().count() < START_CHARS).collect();
        let search =
            || AhoCorasick::builder().ascii_case_insensitive(true).build(&starts).expect("the names fit in memory");
        Self { starts: (!starts.is_empty()).then(search), is_whole }
    }

    /// As whole words, so that erasing "Ola" spares "solar".
    pub fn are_in(&self, text: &str) -> bool {
        let is_edge = |beside: Option<char>| !beside.is_some_and(|letter| letter.is_ascii_alphanumeric());
        self.starts.iter().flat_map(|starts| starts.find_overlapping_iter(text)).any(|found| {
            is_edge(text[..found.start()].chars().next_back())
                && (!self.is_whole[found.pattern()] || is_edge(text[found.end()..].chars().next()))
        })
    }

    pub(crate) fn are_in_json(&self, json: &str) -> bool {
        self.starts.is_some() && serde_json::from_str(json).is_ok_and(|value| self.are_in_value(&value, false))
    }

    fn are_in_value(&self, value: &Value, is_text: bool) -> bool {
        match value {
            Value::String(text) => is_text && self.are_in(text),
            Value::Array(items) => items.iter().any(|item| self.are_in_value(item, is_text)),
            Value::Object(fields) => {
                fields.iter().any(|(key, field)| self.are_in_value(field, is_text || TEXT_FIELDS.contains(&&**key)))
            }
            _ => false,
        }
    }
}
