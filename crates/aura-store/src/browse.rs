//! The person's view of their memory: across agents, and whole.

use std::ops::Range;

use aura_core::erasure::Timed;
use aura_core::memory::NodeType;
use aura_core::{HOST, Moment};
use rusqlite::Row;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result, Tx, from_json, to_json, to_name};

/// The nodes that match every part given.
#[derive(Debug, Default, Deserialize)]
pub struct Selection {
    pub ids: Option<Vec<i64>>,
    #[serde(rename = "type")]
    pub node_type: Option<NodeType>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Only the latest so many.
    pub limit: Option<u32>,
}

impl Selection {
    pub fn span(&self) -> Range<i64> {
        self.since.map_or(i64::MIN, Moment::ms)..self.until.map_or(i64::MAX, Moment::ms)
    }

    pub fn is_only_by_time(&self) -> bool {
        self.ids.is_none() && self.node_type.is_none()
    }

    /// Most decisions have no node, yet the type Trace means them all.
    pub fn covers_decisions(&self) -> bool {
        self.ids.is_none() && self.node_type.is_none_or(|node_type| node_type == NodeType::Trace)
    }
}

#[derive(Debug)]
pub struct StoredNode {
    pub id: i64,
    pub agent: String,
    pub node_type: NodeType,
    pub key: String,
    pub ts: Moment,
    pub data: Box<RawValue>,
}

#[derive(Debug, Serialize)]
pub struct Edge {
    pub source: i64,
    pub kind: String,
    pub target: i64,
}

fn read_node(row: &Row) -> Result<StoredNode> {
    Ok(StoredNode {
        id: row.get(0)?,
        agent: row.get(1)?,
        node_type: from_json(row, 2)?,
        key: row.get(3)?,
        ts: Moment::from_ms(row.get(4)?).map_err(|_| Error::Damaged)?,
        data: from_json(row, 5)?,
    })
}

/// The columns that `read_node` and `read_timed` take.
macro_rules! node_columns {
    () => {
        "id, agent, json_quote(type), key, ts, data_json, start, coalesce(parts_json, '{}')"
    };
}
pub(crate) use node_columns;

/// The rows that a selection may reach, given its ids, its type and its span.
macro_rules! selected {
    () => {
        " FROM nodes WHERE (?1 IS NULL OR id IN (SELECT value FROM json_each(?1))) AND (?2 IS NULL OR type = ?2)
          AND (ts >= ?3 AND coalesce(min(start, ts), ts) < ?4 OR parts_json IS NOT NULL)"
    };
}

pub(crate) fn read_timed(row: &Row) -> Result<Timed> {
    Ok(Timed {
        agent: row.get(1)?,
        node_type: from_json(row, 2)?,
        key: row.get(3)?,
        ts: row.get(4)?,
        // What is nested too deeply to parse has no rows, and can still be erased.
        data: from_json(row, 5).unwrap_or_default(),
        start: row.get(6)?,
        parts: from_json(row, 7)?,
    })
}

impl Tx<'_> {
    /// Oldest first.
    pub fn nodes(&self, selection: &Selection) -> Result<Vec<StoredNode>> {
        match *selection {
            Selection { ids: None, node_type, since: None, until: None, limit: Some(limit) } => {
                self.latest_nodes(node_type, limit)
            }
            _ => self.select_nodes(selection, read_node),
        }
    }

    /// Takes the latest of each agent's type from the index, which begins with those two, and so reads no other node.
    fn latest_nodes(&self, node_type: Option<NodeType>, limit: u32) -> Result<Vec<StoredNode>> {
        let sql = concat!(
            "WITH sorts (of_agent, of_type) AS (
                 SELECT agent, type FROM agent_node_types UNION SELECT agent, type FROM nodes WHERE agent = ?3)
             SELECT ",
            node_columns!(),
            " FROM sorts CROSS JOIN nodes WHERE (?1 IS NULL OR of_type = ?1) AND id IN (
                  SELECT id FROM nodes WHERE agent = of_agent AND type = of_type ORDER BY ts DESC, id DESC LIMIT ?2)
              ORDER BY ts DESC, id DESC LIMIT ?2"
        );
        let mut nodes = self.all(sql, (node_type.map(to_name), limit, HOST), read_node)?;
        nodes.reverse();
        Ok(nodes)
    }

    /// A time range selects the nodes that it reaches, which the rows inside them may decide.
    pub(crate) fn select_nodes<T>(&self, selection: &Selection, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let sql = concat!("SELECT ", node_columns!(), selected!(), " ORDER BY ts DESC, id DESC LIMIT ?5");
        let (span, limit) = (selection.span(), selection.limit.map_or(usize::MAX, |limit| limit as usize));
        let has_range = selection.since.or(selection.until).is_some();
        let most_rows = selection.limit.filter(|_| !has_range).map_or(-1, i64::from);
        let values =
            (selection.ids.as_ref().map(to_json), selection.node_type.map(to_name), span.start, span.end, most_rows);
        let mut nodes = Vec::new();
        self.each(sql, values, |row| {
            if nodes.len() < limit && (!has_range || read_timed(row)?.is_reached_by(&span)) {
                nodes.push(read(row)?);
            }
            Ok(())
        })?;
        nodes.reverse();
        Ok(nodes)
    }

    /// The ids of all the selected nodes, newest first, whatever the `limit`. No node's data is held to sort them.
    pub fn node_ids(&self, selection: &Selection) -> Result<Vec<i64>> {
        let (span, has_range) = (selection.span(), selection.since.or(selection.until).is_some());
        let values = (selection.ids.as_ref().map(to_json), selection.node_type.map(to_name), span.start, span.end);
        let mut found: Vec<(i64, i64)> = Vec::new();
        self.each(concat!("SELECT ", node_columns!(), selected!()), values, |row| {
            if !has_range || read_timed(row)?.is_reached_by(&span) {
                found.push((row.get(4)?, row.get(0)?));
            }
            Ok(())
        })?;
        found.sort_unstable_by(|a, b| b.cmp(a));
        Ok(found.into_iter().map(|(_, id)| id).collect())
    }

    /// In the order of `ids`, without those that are gone.
    pub fn nodes_by_id(&self, ids: &[i64]) -> Result<Vec<StoredNode>> {
        let sql = concat!("SELECT ", node_columns!(), " FROM nodes WHERE id = ?");
        ids.iter().filter_map(|id| self.one(sql, [id], read_node).transpose()).collect()
    }

    pub fn edges(&self, node: i64) -> Result<Vec<Edge>> {
        self.all("SELECT source, kind, target FROM edges WHERE source = ?1 OR target = ?1", [node], |row| {
            Ok(Edge { source: row.get(0)?, kind: row.get(1)?, target: row.get(2)? })
        })
    }
}
