//! Finds the decisions that an erasure takes: those that were asked for, and those that drew on what went.

use std::collections::{BTreeMap, BTreeSet};

use aura_core::erasure::Gone;
use aura_core::memory::NodeType;
use aura_core::trace::without_losers;
use aura_core::{CandidateState, Card, CardId, DO_NOTHING, Entry, HOST, Listing, Moment, TraceId};
use serde_json::Value;

use crate::working_set::{read_entry, select_entries};
use crate::{History, Result, Selection, Tx, from_json};

/// Which candidates an erasure takes, by agent and id.
struct Picked<'a> {
    gone: &'a Gone,
    /// The time from which a trace that lists it means this one, since a host may use an id again. None if it stays.
    since: BTreeMap<(&'a str, &'a str), Option<i64>>,
}

impl Picked<'_> {
    /// For a row of the candidates of a trace from `ts_ms`.
    fn has(&self, row: &Value, ts_ms: i64) -> bool {
        let (Some(agent), Some(id)) = (row["agent"].as_str(), row["id"].as_str()) else { return false };
        match self.since.get(&(agent, id)) {
            Some(since) => since.is_some_and(|since| since <= ts_ms),
            None => self.gone.takes(agent, &[]),
        }
    }
}

impl Tx<'_> {
    /// Returns what is to be erased, and the serials of the waiting candidates that stay and lose their decision.
    ///
    /// Quarantined traces go at once, and a trace that stays loses the rows of the candidates that go.
    pub fn dependants(&self, selection: &Selection, gone: &Gone, now: Moment) -> Result<(History, Vec<i64>)> {
        let is_asked = |ms: i64| selection.covers_decisions() && selection.span().contains(&ms);
        let entries = self.all(select_entries!(""), [], read_entry)?;
        let picked_since = |entry: &Entry| {
            let last_at = entry.standing.episode.map_or(entry.arrived_at, |episode| episode.repeats.last);
            let was_asked = is_asked(entry.arrived_at.ms()) || is_asked(last_at.ms());
            let drew_on_it = gone.takes(&entry.agent, &entry.standing.drew_on);
            drew_on_it.then_some(i64::MIN).or(was_asked.then_some(entry.arrived_at.ms()))
        };
        let since = entries.iter().map(|entry| ((&*entry.agent, &*entry.id), picked_since(entry))).collect();
        let picked = Picked { gone, since };
        let traces = self.traces_of(&picked, &is_asked, now)?;

        // A storm's card, a card that a repeat reworded, and a digest all quote candidates of other times than their own.
        let (mut serials, mut quoting) = (BTreeSet::new(), BTreeSet::<CardId>::new());
        for Entry { serial, standing, .. } in entries.iter().filter(|entry| picked_since(entry).is_some()) {
            serials.insert(*serial);
            serials.extend(if let Some(Listing::Listed(digest)) = standing.digest { Some(digest) } else { None });
            quoting.extend(standing.episode.and_then(|episode| episode.told?.card));
        }
        quoting.extend(entries.iter().filter(|own| serials.contains(&own.serial)).filter_map(|own| own.standing.card));
        let (mut history, mut decided) = (History::default(), BTreeSet::new());
        self.each("SELECT ts, payload_json FROM cards", [], |row| {
            let card: Card = from_json(row, 1)?;
            let is_decided = traces.contains(&card.trace) || is_asked(row.get(0)?) && card.reception().is_some();
            decided.extend(is_decided.then_some(card.id));
            history.cards.extend((is_decided || quoting.contains(&card.id)).then_some(card));
            Ok(())
        })?;

        let mut undecided = Vec::new();
        for entry in &entries {
            let (standing, is_waiting) = (&entry.standing, entry.is_waiting());
            let loses_card = standing.card.is_some_and(|card| decided.contains(&card) || quoting.contains(&card));
            let loses_trace = standing.trace.is_some_and(|trace| traces.contains(&trace));
            let was_shown_on_it = !is_waiting && standing.card.is_some_and(|card| decided.contains(&card));
            if serials.contains(&entry.serial) || was_shown_on_it {
                history.candidates.push((entry.serial, entry.agent.clone(), entry.id.clone()));
                if entry.agent != HOST && entry.candidate.id.is_some() && standing.state == CandidateState::Shown {
                    self.bury_candidate(entry)?;
                }
            } else if is_waiting && (loses_card || loses_trace) {
                undecided.push(entry.serial);
            } else if loses_trace {
                let sql =
                    "UPDATE candidates SET standing_json = json_set(standing_json, '$.trace', NULL) WHERE serial = ?";
                self.run(sql, [entry.serial])?;
            }
        }
        history.traces = traces.into_iter().collect();
        Ok((history, undecided))
    }

    /// The traces that were asked for, or are about a candidate that goes.
    fn traces_of(&self, picked: &Picked, is_asked: &dyn Fn(i64) -> bool, now: Moment) -> Result<BTreeSet<TraceId>> {
        let own_nodes = picked.gone.nodes().iter().filter(|node| node.node_type == NodeType::Trace);
        let mut traces: BTreeSet<TraceId> = own_nodes.filter_map(|node| node.key.parse().ok()).collect();
        let mut thinned = Vec::new();
        self.each("SELECT ts, payload_json, serial FROM traces", [], |row| {
            let (ts_ms, trace, id) =
                (row.get(0)?, from_json::<Value>(row, 1).unwrap_or_default(), TraceId(row.get(2)?));
            let goes = |row: &Value| picked.has(row, ts_ms);
            if is_asked(ts_ms) || traces.contains(&id) || subjects(&trace).any(goes) {
                traces.insert(id);
            } else if rows(&trace).any(goes) {
                thinned.push((id, without_losers(id, now, trace, goes)));
            }
            Ok(())
        })?;
        for (id, trace) in thinned {
            match (self.trace_state(&id.to_string())?, trace) {
                (Some(stored), Some(trace)) if self.rewrite_trace(&stored, &trace)? => {}
                _ => drop(traces.insert(id)),
            }
        }
        let quarantined = self.all("SELECT ts, payload_json, rowid FROM quarantine", [], |row| {
            let (ts_ms, trace) = (row.get(0)?, from_json::<Value>(row, 1).unwrap_or_default());
            Ok((is_asked(ts_ms) || rows(&trace).any(|row| picked.has(row, ts_ms))).then_some(row.get::<_, i64>(2)?))
        })?;
        for rowid in quarantined.into_iter().flatten() {
            self.run("DELETE FROM quarantine WHERE rowid = ?", [rowid])?;
        }
        Ok(traces)
    }
}

fn rows(trace: &Value) -> impl Iterator<Item = &Value> {
    trace["candidates"].as_array().into_iter().flatten().filter(|row| row["kind"] != DO_NOTHING)
}

/// The rows whose facts and words a trace holds: its winners or, for a silence, its first.
fn subjects(trace: &Value) -> impl Iterator<Item = &Value> {
    let is_subject = |(place, row): &(usize, &Value)| {
        row["status"] == "chosen" || row["status"] == "scheduled" || (*place == 0 && trace["chosen"] == DO_NOTHING)
    };
    rows(trace).enumerate().filter(is_subject).map(|(_, row)| row)
}
