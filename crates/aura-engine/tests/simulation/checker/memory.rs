//! Settings, agents' state and nodes, and the record of signals hold what was last acknowledged.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::erasure::Erased;
use crate::moves::{IDENTITIES, Move, Step, list, number, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

type Book = BTreeMap<String, Value>;

#[derive(Default)]
pub struct Memory {
    settings: Book,
    state: Book,
    nodes: Book,
    signals: Book,
}

impl Memory {
    pub fn setting(&self, key: &str, default: i64) -> i64 {
        self.settings.get(key).map_or(default, number)
    }

    pub fn chosen(&self, key: &str) -> Option<&Value> {
        self.settings.get(key)
    }

    /// How long a row of this sort must be kept. None is for ever.
    pub fn retention_days(&self, row: &str) -> Option<i64> {
        match row {
            "trace" | "quarantined" | "card" | "candidate" => {
                self.settings.get("retention.traces").map_or(Some(30), Value::as_i64)
            }
            "Person" => Some(30),
            _ => Some(365),
        }
    }

    pub fn follow(&mut self, step: &Step, tally: &mut Tally) {
        for turn in step.what.turns() {
            let agent = text(&turn["agent"]);
            let written = |part| turn["changes"][part].as_object().into_iter().flatten();
            for part in ["state", "facts"] {
                for (key, value) in written(part) {
                    tally.note_if(put(&mut self.state, format!("{agent}/{part}/{key}"), value), Effect::StateKept);
                }
            }
            for (address, content) in written("nodes") {
                tally.note_if(put(&mut self.nodes, format!("{agent}/{address}"), content), Effect::NodeKept);
            }
        }
        match &step.what {
            Move::Configure(key, value) => {
                tally.note_if(put(&mut self.settings, key.to_string(), value), Effect::SettingChanged);
            }
            Move::Ingest(batch) => {
                for seen in list(&batch["seen"]) {
                    let before = self.signals.insert(text(&seen[0]).into(), json!({"ts": seen[1], "takers": seen[2]}));
                    tally.note_if(before.is_some(), Effect::SignalRepeated);
                }
            }
            Move::Takers => {
                for (place, identity) in IDENTITIES.into_iter().enumerate() {
                    let (signal, takers) = (self.signals.get(identity).unwrap_or(&Value::Null), &step.value()[place]);
                    let is_erased = takers.is_null() && signal["may_be_erased"] == true;
                    // An agent that has lost what it drew from the signal is marked.
                    let names: Vec<_> =
                        list(takers).iter().map(|own| text(own).trim_start_matches(['-', '~'])).collect();
                    let is_same = if takers.is_null() { signal.is_null() } else { json!(names) == signal["takers"] };
                    assert!(is_erased || is_same, "{identity} was {signal}, and is {takers}");
                }
            }
            _ => {}
        }
    }

    pub fn forget(&mut self, erased: &Erased) {
        self.state.retain(|name, _| !erased.names.contains(name));
        self.nodes.retain(|name, _| !erased.names.contains(name));
        for signal in self.signals.values_mut().filter(|signal| erased.signals.contains(&number(&signal["ts"]))) {
            signal["may_be_erased"] = true.into();
        }
    }

    pub fn check_settings(&self, step: &Step) {
        assert_eq!(step.outlook.settings["ceiling"], self.setting("ceiling", 3), "the engine has another ceiling");
        for (key, value) in &self.settings {
            assert_eq!(step.outlook.settings[key], *value, "the engine has another {key}");
        }
    }

    pub fn review(&self, tables: &Tables) {
        let sql = "SELECT agent || iif(published, '/facts/', '/state/') || key, value_json FROM agent_state";
        assert_eq!(tables.values(sql, []), self.state, "the agents' state is not what they wrote");
        let sql = "SELECT agent || '/' || type || ':' || key, json_object('ts', ts, 'data', json(data_json))
                   FROM nodes WHERE agent != 'host'";
        assert_eq!(tables.values(sql, []), self.nodes, "the nodes are not what the agents wrote");
    }
}

/// Null deletes. Says whether anything changed.
fn put(book: &mut Book, key: String, value: &Value) -> bool {
    let before = if value.is_null() { book.remove(&key) } else { book.insert(key, value.clone()) };
    before.unwrap_or_default() != *value
}
