//! The person's view of their memory: across agents, and whole.

use std::collections::BTreeMap;
use std::ops::Range;

use aura_core::erasure::Timed;
use aura_core::memory::NodeType;
use aura_core::{Moment, Zone};
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::{Error, Result, Tx, from_json, to_json, to_name};

/// What each part of a full export holds. A `ts` is written as a time, and a column `NAME_json` as the value `NAME`.
const EXPORTED: [(&str, &str); 13] = [
    ("nodes", "SELECT id, agent, type, key, ts, data_json FROM nodes ORDER BY id"),
    ("edges", "SELECT source, kind, target FROM edges"),
    ("traces", "SELECT trace_id, ts, payload_json AS trace_json FROM traces ORDER BY serial"),
    ("corrections", "SELECT trace_id, ts, note FROM user_correction"),
    (
        "candidates",
        "SELECT id, agent, ts, standing_json, payload_json AS candidate_json FROM candidates ORDER BY serial",
    ),
    ("cards", "SELECT ts, payload_json AS card_json FROM cards"),
    ("actions", "SELECT ts, payload_json AS action_json FROM actions"),
    ("quarantine", "SELECT trace_id, ts, path, keyword, payload_json AS trace_json FROM quarantine"),
    ("lessons", "SELECT agent, kind, evidence_json FROM lessons"),
    ("day_counts", "SELECT date, topic, name, count FROM day_counts"),
    ("agent_state", "SELECT agent, key, published, ts, value_json FROM agent_state"),
    ("closure_sessions", "SELECT session_id, ts, record_json FROM closure_sessions ORDER BY session_id"),
    ("closure_events", "SELECT session_id, ts, name, data_json FROM closure_events ORDER BY audit_seq"),
];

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
        self.select_nodes(selection, read_node)
    }

    /// A time range selects the nodes that it reaches, which the rows inside them may decide.
    pub(crate) fn select_nodes<T>(&self, selection: &Selection, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let sql = concat!(
            "SELECT ",
            node_columns!(),
            " FROM nodes WHERE (?1 IS NULL OR id IN (SELECT value FROM json_each(?1))) AND (?2 IS NULL OR type = ?2)
              AND (ts >= ?3 AND coalesce(min(start, ts), ts) < ?4 OR parts_json IS NOT NULL)
              ORDER BY ts DESC, id DESC LIMIT ?5"
        );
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

    pub fn edges(&self, node: i64) -> Result<Vec<Edge>> {
        self.all("SELECT source, kind, target FROM edges WHERE source = ?1 OR target = ?1", [node], |row| {
            Ok(Edge { source: row.get(0)?, kind: row.get(1)?, target: row.get(2)? })
        })
    }

    pub fn export(&self, zone: &Zone) -> Result<BTreeMap<&'static str, Value>> {
        let part = |(name, sql)| Ok((name, self.all(sql, [], |row| as_object(row, zone))?.into()));
        EXPORTED.into_iter().map(part).collect()
    }
}

fn as_object(row: &Row, zone: &Zone) -> Result<Value> {
    let mut object = Map::new();
    for (column, name) in row.as_ref().column_names().enumerate() {
        let value = match row.get_ref(column)? {
            ValueRef::Integer(ms) if name == "ts" => {
                zone.format(Moment::from_ms(ms).map_err(|_| Error::Damaged)?).into()
            }
            ValueRef::Integer(number) => number.into(),
            // JSON that is nested too deeply to parse is still the person's, so it goes out as text.
            _ if name.ends_with("_json")
                && let Ok(value) = from_json(row, column) =>
            {
                value
            }
            _ => row.get::<_, String>(column)?.into(),
        };
        object.insert(name.trim_end_matches("_json").to_owned(), value);
    }
    Ok(object.into())
}
