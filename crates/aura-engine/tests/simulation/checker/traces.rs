//! Each decision has one valid trace, which changes only in its outcome and by erasing.

use std::collections::{BTreeMap, BTreeSet};

use aura_engine::trace::validate;
use serde_json::Value;

use super::cards::{Cards, Changes};
use super::erasure::Erased;
use crate::moves::{Step, list, text};
use crate::tables::{Tables, from_json};
use crate::tally::{Effect, Tally};

#[derive(Default)]
pub struct Traces {
    /// As they were first written.
    written: BTreeMap<String, Value>,
    erased: BTreeSet<String>,
    newest: String,
    quarantined: Vec<String>,
}

impl Traces {
    /// Returns the step's new traces, in order.
    pub fn follow(
        &mut self,
        step: &Step,
        tables: &Tables,
        cards: &Cards,
        changes: &Changes,
        tally: &mut Tally,
    ) -> Vec<Value> {
        let rows = tables.texts("SELECT trace_id, payload_json FROM traces WHERE trace_id > ?", [&self.newest]);
        let (mut decisions, mut silences, mut carded) = (Vec::new(), Vec::new(), Vec::new());
        for (id, json) in rows {
            let trace = valid(&id, &json);
            for card in list(&trace["cards"]).iter().map(|card| text(&card["card_id"])) {
                assert!(cards.0.get(card).is_some_and(|card| card.row["trace"] == id), "{card} is not of {id}");
                carded.push(card.to_owned());
            }
            if list(&trace["cards"]).is_empty() && trace["joined"].is_null() {
                silences.push(id.clone());
                tally.note(Effect::Silence);
                tally.note_if(trace["reason_code"] == "dnd", Effect::SilenceForDnd);
                tally.note_if(trace["reason_code"] == "silence_budget_exhausted", Effect::SilenceForBudget);
            } else {
                tally.note_if(!trace["trigger"]["value"]["held_s"].is_null(), Effect::HeldCardShown);
            }
            check_agents(&trace, step, tally);
            self.written.insert(id.clone(), trace.clone());
            self.newest = id;
            decisions.push(with_all_that_joined(trace, tables));
        }
        assert_eq!(carded, changes.made, "each new card is in one new trace");
        let announced: Vec<&str> = step.events("silence").map(|event| text(&event["trace_id"])).collect();
        assert_eq!(silences, announced, "each silence has one new trace");
        for event in step.events("trace_quarantined") {
            self.quarantined.push(text(&event["trace_id"]).into());
            tally.note(Effect::TraceQuarantined);
        }
        decisions
    }

    pub fn forget(&mut self, erased: &Erased) {
        self.written.retain(|id, _| !erased.names.contains(id));
        self.erased.extend(erased.names.iter().cloned());
        self.quarantined.retain(|id| !erased.names.contains(id));
    }

    pub fn was_written(&self, id: &str) -> bool {
        self.written.contains_key(id) || self.erased.contains(id)
    }

    pub fn review(&self, tables: &Tables, cards: &Cards) {
        let mut rows = tables.texts("SELECT trace_id, payload_json FROM traces", []);
        for (id, first) in &self.written {
            let trace = valid(id, &rows.remove(id).unwrap_or_else(|| panic!("{id} was lost")));
            // A trace loses the rows of erased candidates that lost, and counts them.
            let (rows_now, rows_first) = (list(&trace["candidates"]), list(&first["candidates"]));
            let count = |trace: &Value| {
                list(&trace["candidates"]).len() as u64 + trace["candidates_omitted"].as_u64().unwrap_or(0)
            };
            assert!(rows_now.iter().all(|row| rows_first.contains(row)), "a candidate of {id} changed");
            assert_eq!(count(&trace), count(first), "{id} miscounts its candidates");
            let is_erased =
                |row: &Value| self.erased.contains(&format!("{}/{}", text(&row["agent"]), text(&row["id"])));
            assert!(rows_first.iter().all(|row| rows_now.contains(row) || is_erased(row)), "{id} lost a candidate");
            for (field, value) in first.as_object().into_iter().flatten() {
                assert!(
                    trace[field] == *value
                        || ["outcome", "cards", "candidates", "candidates_omitted"].contains(&&**field),
                    "the {field} of {id} changed"
                );
            }
            for (place, listed) in list(&first["cards"]).iter().enumerate() {
                let card = &cards.0[text(&listed["card_id"])];
                let told = if place == 0 { &trace["outcome"] } else { &trace["cards"][place]["outcome"] };
                let is_true = card.row["outcome"] == told.as_str().unwrap_or("pending");
                assert!(is_true || card.is_erased, "{id} does not say what became of {}", listed["card_id"]);
            }
        }
        assert!(rows.is_empty(), "these traces are of no decision: {:?}", rows.keys());

        let spoiled = tables.texts("SELECT trace_id, payload_json FROM quarantine", []);
        assert!(spoiled.keys().eq(&self.quarantined), "the quarantine is not what the host was told");
        for (id, json) in spoiled {
            assert!(validate(json.as_bytes()).is_err() && !self.was_written(&id), "{id} is sound, and in quarantine");
        }
    }
}

/// Adds rows for the candidates that joined a card, and that their trace only counts.
fn with_all_that_joined(mut trace: Value, tables: &Tables) -> Value {
    let Some(omitted) = trace["candidates_omitted"].as_u64().filter(|_| !trace["joined"].is_null()) else {
        return trace;
    };
    let sql = "SELECT id, json_set(payload_json, '$.id', id, '$.agent', agent, '$.status', 'chosen',
                                   '$.components', json_object('value', payload_json -> 'value'))
               FROM candidates WHERE standing_json ->> 'trace' = ? AND standing_json ->> 'state' = 'shown'";
    let mut unlisted = tables.values(sql, [text(&trace["trace_id"])]);
    let rows = trace["candidates"].as_array_mut().expect("a trace has candidates");
    unlisted.retain(|id, _| rows.iter().all(|row| row["id"] != *id));
    assert_eq!(unlisted.len() as u64, omitted, "a trace miscounts those that joined");
    rows.extend(unlisted.into_values());
    trace
}

fn valid(id: &str, json: &str) -> Value {
    assert_eq!(validate(json.as_bytes()), Ok(()), "{id} breaks the schema");
    from_json(json)
}

fn check_agents(trace: &Value, step: &Step, tally: &mut Tally) {
    let listed: Vec<&str> = list(&trace["agents"]).iter().map(|agent| text(&agent["status"])).collect();
    let asked: Vec<&str> = step.what.turns().iter().map(|turn| turn["status"].as_str().unwrap_or("ok")).collect();
    assert_eq!(listed, asked, "{} does not say how the agents fared", trace["trace_id"]);
    tally.note_if(listed.contains(&"failed"), Effect::AgentFailed);
    tally.note_if(listed.contains(&"timed_out"), Effect::AgentTimedOut);
}
