//! What the person can do with their data: see it, share it and erase it.

use std::collections::BTreeSet;

use aura_core::memory::NodeType;
use aura_core::redaction::{Declared, Profile, redact};
use aura_core::{Moment, Mute, Zone};
use aura_store::{Counter, EXPORTED, Edge, Op, Selection, StoredNode, Tx};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{Engine, Error, Now, Reply, Result};

const TRACES_PER_PAGE: u32 = 1000;

#[derive(Debug, Serialize)]
pub struct Node {
    id: i64,
    agent: String,
    #[serde(rename = "type")]
    node_type: NodeType,
    key: String,
    ts: String,
    data: Box<RawValue>,
}

impl Node {
    fn new(StoredNode { id, agent, node_type, key, ts, data }: StoredNode, zone: &Zone) -> Self {
        Self { id, agent, node_type, key, ts: zone.format(ts), data }
    }
}

/// Where a full export goes on: the part, and the key of the last row that was written of it.
pub type ExportCursor = (usize, String);

#[derive(Debug, Serialize)]
pub struct Erased {
    nodes: usize,
    traces: usize,
}

impl Engine {
    pub fn nodes(&mut self, selection: &Selection, now: Now) -> Result<Vec<Node>> {
        self.look(Op::MemoryRead, "nodes", now, |tx, zone| {
            Ok(tx.nodes(selection)?.into_iter().map(|node| Node::new(node, zone)).collect())
        })
    }

    /// Begins a read of many nodes, which `nodes_by_id` then gives a page at a time. Newest first.
    pub fn node_ids(&mut self, selection: &Selection, now: Now) -> Result<Vec<i64>> {
        self.look(Op::MemoryRead, "nodes", now, |tx, _| Ok(tx.node_ids(selection)?))
    }

    /// A page of the read that `node_ids` began and audited.
    pub fn nodes_by_id(&mut self, ids: &[i64]) -> Result<Vec<Node>> {
        let nodes = self.store.read()?.nodes_by_id(ids)?;
        Ok(nodes.into_iter().map(|node| Node::new(node, &self.zone)).collect())
    }

    pub fn edges(&mut self, node: i64, now: Now) -> Result<Vec<Edge>> {
        self.look(Op::MemoryRead, "edges", now, |tx, _| {
            require_nodes(tx, &[node])?;
            Ok(tx.edges(node)?)
        })
    }

    pub fn counters(&mut self, now: Now) -> Result<Vec<Counter>> {
        self.look(Op::Read, "counters", now, |tx, zone| Ok(tx.counters(zone)?))
    }

    /// A piece of the text of one JSON object, of about `size` bytes, and where the next piece begins.
    ///
    /// Each piece is a read of its own, so that a slow reader holds up no write and no erasure. The first is audited.
    pub fn export_memory(
        &mut self,
        after: Option<ExportCursor>,
        size: usize,
        now: Now,
    ) -> Result<(String, Option<ExportCursor>)> {
        if after.is_none() {
            self.audit_read(Op::MemoryRead, "export", now)?;
        }
        let tx = self.store.read()?;
        let (first, mut last_key) = after.map_or((0, None), |(part, key)| (part, Some(key)));
        let mut text = String::from(if last_key.is_none() { "{" } else { "" });
        for (index, part) in EXPORTED.iter().enumerate().skip(first) {
            if last_key.is_none() {
                text += &format!("\"{}\":[", part.name);
            }
            let stopped_at = tx.export(part, last_key.take().as_deref(), &self.zone, |row| {
                text += if text.ends_with('[') { "" } else { "," };
                text += &serde_json::to_string(&row).expect("a JSON value can be written");
                text.len() < size
            })?;
            if let Some(key) = stopped_at {
                return Ok((text, Some((index, key))));
            }
            text += "],";
        }
        let settings: Value = tx.settings()?.into_iter().collect();
        text += &format!("\"counters\":{},\"settings\":{settings}}}", json!(tx.counters(&self.zone)?));
        Ok((text, None))
    }

    /// One page of redacted traces: those that follow the trace `after`.
    pub fn export_traces(&mut self, profile: &str, declared: &Declared, after: &str, now: Now) -> Result<Vec<Value>> {
        let profile = Profile::from_name(profile)?;
        self.look(Op::Read, "export", now, |tx, _| {
            Ok(tx
                .traces_after(after.parse().ok(), TRACES_PER_PAGE)?
                .into_iter()
                .map(|trace| redact(trace, profile, declared))
                .collect())
        })
    }

    pub fn erase(&mut self, selection: &Selection, now: Now) -> Result<Reply<Erased>> {
        let reply = self.write(now, |call| {
            require_nodes(call.tx, selection.ids.as_deref().unwrap_or_default())?;
            let gone = call.tx.erase_nodes(selection, call.now)?;
            let (history, undecided) = call.tx.dependants(selection, &gone, call.now)?;
            // Withdrawing first returns the tokens of scheduled cards.
            for (_, agent, id) in &history.candidates {
                call.arbiter.withdraw(agent, id, call.now);
            }
            undecided.into_iter().for_each(|serial| call.arbiter.forget_decision(serial, call.now));
            history.cards.iter().for_each(|card| call.arbiter.announce_erased(card, call.now));

            let mut unknown_channels = BTreeSet::new();
            for Mute { channel, .. } in call.arbiter.mutes() {
                if gone.nodes().iter().any(|node| node.data["channel"] == *channel)
                    && !call.tx.knows_channel(channel)?
                {
                    unknown_channels.insert(channel.clone());
                }
            }
            let is_in_span = |at: Moment| selection.is_only_by_time() && selection.span().contains(&at.ms());
            call.arbiter.drop_mutes(|mute| is_in_span(mute.start) || unknown_channels.contains(&mute.channel));
            call.arbiter.erase_labels(|at| selection.covers_decisions() && selection.span().contains(&at.ms()));
            if selection.is_only_by_time() {
                call.arbiter.erase_waking();
            }
            call.arbiter.note_memory_erased();
            call.arbiter.request_tick(call.now);
            call.flush()?;
            let (traces, _) = call.tx.erase_history(&history, call.zone, call.now)?;
            call.note_erasure();
            call.store.wipe_set_aside()?;
            Ok(Erased { nodes: gone.nodes().len(), traces })
        })?;
        // The working set may still hold cards whose rows are gone.
        self.cache = None;
        self.scrub_after_erasing(now)?;
        Ok(reply)
    }

    /// Audits a read, and then does it without the write lock, since it may be long.
    pub(crate) fn look<T>(
        &mut self,
        op: Op,
        target: &str,
        now: Now,
        read: impl FnOnce(&Tx, &Zone) -> Result<T>,
    ) -> Result<T> {
        self.audit_read(op, target, now)?;
        read(&self.store.read()?, &self.zone)
    }

    pub(crate) fn audit_read(&mut self, op: Op, target: &str, now: Now) -> Result<()> {
        self.write(now, |call| Ok(call.tx.audit(op, target, None, call.now)?)).map(drop)
    }
}

fn require_nodes(tx: &Tx, ids: &[i64]) -> Result<()> {
    let found = tx.nodes(&Selection { ids: Some(ids.to_vec()), ..Selection::default() })?;
    let missing = ids.iter().find(|id| found.iter().all(|node| node.id != **id));
    missing.map_or(Ok(()), |id| Err(Error::not_found("node", &id.to_string())))
}
