//! Erases the nodes that the person picks out, and the working state that was drawn from the same signals.

use std::collections::BTreeSet;

use aura_core::Moment;
use aura_core::erasure::{Gone, Timed};
use aura_core::memory::NodeType;

use crate::browse::{node_columns, read_timed};
use crate::{ERASED, Op, Result, Selection, Tx, to_json, to_name};

impl Tx<'_> {
    /// Returns what went, with the rows that a time range took out of nodes that stay.
    pub fn erase_nodes(&self, selection: &Selection, now: Moment) -> Result<Gone> {
        let (span, mut gone, mut whole, mut entities) = (selection.span(), Gone::default(), Vec::new(), Vec::new());
        for (id, mut node) in self.select_nodes(selection, |row| Ok((row.get::<_, i64>(0)?, read_timed(row)?)))? {
            if selection.is_only_by_time() && NodeType::ENTITIES.contains(&node.node_type) {
                entities.push(id);
            } else if let Some(rows) = node.trim(&span) {
                self.run("UPDATE nodes SET ts = ?, data_json = ? WHERE id = ?", (node.ts, to_json(&node.data), id))?;
                gone.add(rows);
            } else {
                if node.node_type == NodeType::Person {
                    self.bury_sender(&node, now)?;
                }
                whole.push(id);
            }
        }
        if let (None, Some(node_type), None, None) =
            (&selection.ids, selection.node_type, selection.since, selection.until)
        {
            // What an agent keeps past retention, by a link to itself, goes with all that it could be about.
            let sql = "SELECT id FROM nodes JOIN edges ON (source, target) = (id, id)
                       WHERE agent IN (SELECT agent FROM agent_node_types WHERE type = ?)";
            if !NodeType::ENTITIES.contains(&node_type) {
                entities = self.all(sql, [to_name(node_type)], |row| Ok(row.get(0)?))?;
            }
        }
        self.delete_nodes(&whole, &entities)?.into_iter().for_each(|node| gone.add(node));

        // Working state is drawn from the same signals, in ways that only its agent knows.
        for agent in gone.nodes().iter().map(|node| &node.agent).collect::<BTreeSet<_>>() {
            self.run("DELETE FROM agent_state WHERE agent = ?", [agent])?;
        }
        if let (None, Some(node_type)) = (&selection.ids, selection.node_type) {
            let sql = "SELECT agent FROM agent_node_types WHERE type = ?";
            let writers: Vec<String> = self.all(sql, [to_name(node_type)], |row| Ok(row.get(0)?))?;
            for agent in &writers {
                // It can outlast the nodes.
                self.run("DELETE FROM agent_state WHERE ts >= ? AND agent = ?", (span.start, agent))?;
            }
            gone.whole_type = Some((node_type, span.clone(), writers.into_iter().collect()));
        }
        if selection.is_only_by_time() {
            self.run("DELETE FROM agent_state WHERE ts >= ?", [span.start])?;
            self.forget_signals(span.clone())?;
            self.bury_span(span.start..span.end.min(now.ms()))?;
            self.erase_closure(span, now)?;
        }
        self.erase_training(selection, &gone)?;
        self.bury(gone.nodes(), ERASED)?;
        self.audit(Op::MemoryErase, "memory", None, now)?;
        Ok(gone)
    }

    /// Whether any node still names this chat.
    pub fn knows_channel(&self, channel: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM nodes WHERE type = 'Conversation' AND data_json ->> 'channel' = ?";
        Ok(self.one(sql, [channel], |_| Ok(()))?.is_some())
    }

    /// Deletes `picked`, and each merchant or sender with the last other thing that links to it.
    ///
    /// `in_range` are entities whose own time was asked for. That is only when they were last written, so they go only
    /// if nothing that stays needs them: a link or, for what an agent has learned, any other node of that agent.
    fn delete_nodes(&self, picked: &[i64], in_range: &[i64]) -> Result<Vec<Timed>> {
        let sql = concat!(
            "WITH picked AS (SELECT value FROM json_each(?1)), in_range AS (SELECT value FROM json_each(?2)),
                  going AS (SELECT * FROM picked UNION SELECT * FROM in_range),
                  entity AS (SELECT value FROM json_each(?3))
             DELETE FROM nodes WHERE id IN picked
             OR type IN entity
             AND (id IN in_range
                  OR id IN (SELECT target FROM edges WHERE source IN picked UNION SELECT source FROM edges WHERE target IN picked))
             AND NOT EXISTS (SELECT 1 FROM edges WHERE target = nodes.id AND source != target AND source NOT IN going)
             AND NOT EXISTS (SELECT 1 FROM edges WHERE source = nodes.id AND source != target AND target NOT IN going)
             AND (type != 'User' OR agent NOT IN (SELECT agent FROM nodes WHERE type NOT IN entity AND id NOT IN picked))
             RETURNING ",
            node_columns!()
        );
        self.all(sql, (to_json(&picked), to_json(&in_range), to_json(&NodeType::ENTITIES)), read_timed)
    }
}
