//! Erases what the person picks out, with whatever else would give it away.

use std::collections::BTreeSet;

use aura_core::memory::NodeType;
use aura_core::{Card, Listing, Moment, Standing, TraceId};
use rusqlite::Row;
use serde_json::Value;

use crate::mentions::{Names, names_in};
use crate::{History, Op, Result, Selection, Tx, from_json, to_json, to_name};

/// What erasing some nodes leaves to be done.
pub struct Erasure {
    pub nodes: usize,
    /// The names that no node bears any longer.
    pub names: Names,
    /// The traces whose own nodes were erased.
    traces: BTreeSet<TraceId>,
}

impl Tx<'_> {
    pub fn erase_nodes(&self, selection: &Selection, now: Moment) -> Result<Erasure> {
        let picked = self.nodes(selection)?;
        let ids = to_json(&picked.iter().map(|node| node.id).collect::<Vec<_>>());
        // A merchant or a sender goes with the last thing that links to it.
        let sql = "WITH picked AS (SELECT value FROM json_each(?1))
                   DELETE FROM nodes WHERE id IN picked
                   OR type IN (SELECT value FROM json_each(?2))
                   AND id IN (SELECT target FROM edges WHERE source IN picked UNION SELECT source FROM edges WHERE target IN picked)
                   AND NOT EXISTS (SELECT 1 FROM edges WHERE target = nodes.id AND source NOT IN picked)
                   AND NOT EXISTS (SELECT 1 FROM edges WHERE source = nodes.id AND target NOT IN picked)
                   RETURNING data_json";
        let erased: Vec<Value> = self.all(sql, (ids, to_json(&NodeType::ENTITIES)), |row| from_json(row, 0))?;
        let mut names: BTreeSet<String> = erased.iter().flat_map(names_in).map(str::to_owned).collect();
        if !names.is_empty() {
            self.each("SELECT data_json FROM nodes", [], |row| {
                for kept in names_in(&from_json(row, 0)?) {
                    names.remove(kept);
                }
                Ok(())
            })?;
        }

        // Working state is drawn from the same signals, in ways that only its agent knows.
        for agent in picked.iter().map(|node| &node.agent).collect::<BTreeSet<_>>() {
            self.run("DELETE FROM agent_state WHERE agent = ?", [agent])?;
        }
        if let (None, Some(node_type)) = (&selection.ids, selection.node_type) {
            // It can outlast the nodes.
            let sql = "DELETE FROM agent_state WHERE ts >= ? AND agent IN (SELECT agent FROM agent_node_types WHERE type = ?)";
            self.run(sql, (selection.span().start, to_name(node_type)))?;
        }
        if selection.is_only_by_time() {
            self.run("DELETE FROM agent_state WHERE ts >= ?", [selection.span().start])?;
            self.forget_signals(selection.span())?;
            self.erase_closure(selection.span(), now)?;
        }
        self.audit(Op::MemoryErase, "memory", None, now)?;
        let traces = picked.iter().filter(|node| node.node_type == NodeType::Trace);
        let traces = traces.filter_map(|node| node.key.parse().ok()).collect();
        Ok(Erasure { nodes: erased.len(), names: Names::new(&names), traces })
    }

    /// The decisions in the selection, and those that mention an erased name. Quarantined ones are erased at once.
    pub fn history_of(&self, selection: &Selection, erasure: &Erasure) -> Result<History> {
        let is_picked = |row: &Row| {
            let in_span = selection.covers_decisions() && selection.span().contains(&row.get(0)?);
            Result::Ok(in_span || erasure.names.are_in_json(row.get_ref(1)?.as_str().unwrap_or_default()))
        };
        let mut traces = BTreeSet::new();
        self.each("SELECT ts, payload_json, serial FROM traces", [], |row| {
            let id = TraceId(row.get(2)?);
            traces.extend((erasure.traces.contains(&id) || is_picked(row)?).then_some(id));
            Ok(())
        })?;
        let quarantined = self.all("SELECT ts, payload_json, rowid FROM quarantine", [], |row| {
            Ok(is_picked(row)?.then_some(row.get::<_, i64>(2)?))
        })?;
        for rowid in quarantined.into_iter().flatten() {
            self.run("DELETE FROM quarantine WHERE rowid = ?", [rowid])?;
        }

        let mut history = History::default();
        self.each("SELECT ts, payload_json FROM cards", [], |row| {
            let card: Card = from_json(row, 1)?;
            history.cards.extend((traces.contains(&card.trace) || is_picked(row)?).then_some(card));
            Ok(())
        })?;
        let cards: BTreeSet<_> = history.cards.iter().map(|card| card.id).collect();
        let (mut quoting, mut digests) = (BTreeSet::new(), BTreeSet::new());
        self.each("SELECT ts, payload_json, standing_json, serial, agent, id FROM candidates", [], |row| {
            let Standing { trace, card, episode, digest, .. } = from_json(row, 2)?;
            let is_part = trace.is_some_and(|id| traces.contains(&id)) || card.is_some_and(|id| cards.contains(&id));
            let is_in_span = |at: Moment| selection.covers_decisions() && selection.span().contains(&at.ms());
            if is_part || is_picked(row)? || episode.is_some_and(|episode| is_in_span(episode.repeats.last)) {
                history.candidates.push((row.get(3)?, row.get(4)?, row.get(5)?));
                quoting.extend(card.into_iter().chain(episode.and_then(|episode| episode.told?.card)));
                digests.extend(if let Some(Listing::Listed(serial)) = digest { Some(serial) } else { None });
            }
            Ok(())
        })?;
        // A storm's card, a card that a repeat reworded, and a digest all quote candidates of other times than their own.
        for serial in digests
            .into_iter()
            .filter(|serial| history.candidates.iter().all(|(own, ..)| own != serial))
            .collect::<Vec<_>>()
        {
            if let Some(digest) = self.entry(serial)? {
                quoting.extend(digest.standing.card);
                history.candidates.push((serial, digest.agent, digest.id));
            }
        }
        for card in quoting.difference(&cards) {
            history.cards.extend(self.card(*card)?);
        }
        history.traces = traces.into_iter().collect();
        Ok(history)
    }
}
