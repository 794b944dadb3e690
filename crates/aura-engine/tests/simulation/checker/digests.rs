//! Whatever is not resolved or withdrawn reaches the person: on a card of its own, on another's, or in a digest.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::erasure::Erased;
use crate::moves::{Step, list, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

const DIGEST: &str = "HELD_DIGEST";
/// Each candidate that is more than a built-in agent's passing suggestion.
const LASTING: &str = "
    SELECT CAST(serial AS TEXT), json_set(standing_json, '$.id', id, '$.agent', agent) FROM candidates
    WHERE payload_json ->> 'kind' != 'HELD_DIGEST'
      AND (agent IN ('host', 'stranger') OR payload_json ->> 'kind' IN ('SURFACE_ANOMALY', 'PROJECT_BALANCE'))";

/// The serials of the candidates that a digest's card has named or counted.
#[derive(Default)]
pub struct Digests(BTreeSet<String>);

impl Digests {
    pub fn follow(&mut self, step: &Step, tables: &Tables, erased: &Erased, tally: &mut Tally) {
        for card in step.events("card").filter(|card| card["kinds"][0] == DIGEST) {
            let sql = "SELECT id, CAST(serial AS TEXT) FROM candidates WHERE agent = 'host' AND id = ?";
            let serial = tables.values(sql, [text(&card["candidate_ids"][0])]).into_values().next();
            let mut listed = tables.values(LASTING, []);
            listed.retain(|_, row| Some(&row["digest"]["listed"]) == serial.as_ref());
            let named = list(&card["data"]["candidate_ids"]);
            assert_eq!(card["surface"], "SILENT", "a digest interrupted");
            // Retention runs after it in the same tick, and may take what it has just listed.
            if erased.names.is_empty() {
                assert!(!listed.is_empty() && card["data"]["count"] == listed.len(), "{card} miscounts {listed:?}");
                assert_eq!(named.len(), listed.len().min(40), "{card} does not name all that it has room for");
                assert!(named.iter().all(|id| listed.values().any(|row| row["id"] == *id)), "{card} names a stranger");
            }
            assert!(listed.values().all(is_unseen), "{card} lists what was shown or is over: {listed:?}");
            self.0.extend(listed.into_keys());
            tally.note(Effect::DigestShown);
        }
    }

    pub fn review(&self, tables: &Tables, tally: &mut Tally) {
        let rows = tables.values(LASTING, []);
        let by_name: BTreeMap<_, _> = rows.values().map(|row| ((text(&row["agent"]), text(&row["id"])), row)).collect();
        for (serial, row) in rows.iter().filter(|(_, row)| is_unseen(row)) {
            // The one that took over its topic answers for it, and is among these rows itself.
            let has_heir = row["repeat_of"].as_str().is_some_and(|heir| {
                by_name
                    .get(&(text(&row["agent"]), heir))
                    .is_none_or(|heir| heir["repeat_of"] != row["id"] || heir == &row)
            });
            let is_to_come = row["state"] == "held" && (row["reason"] == "not_due" || row["trace"].is_null());
            assert!(has_heir || is_to_come || self.0.contains(serial), "{row} never reached the person");
            tally.note_if(self.0.contains(serial), Effect::ListedInDigest);
        }
    }
}

fn is_unseen(standing: &Value) -> bool {
    let is_put_away = standing["state"] == "shown" && standing["joined_dismissed"] == true;
    (is_put_away || ["held", "expired", "failed"].contains(&text(&standing["state"])))
        && standing["resolved_at"].is_null()
}
