//! The memory graph. The caller audits each agent's reads and writes.

use aura_core::memory::{Address, Content, EdgeKind, NodeType};
use aura_core::{HOST, Moment, Run};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Result, Tx, from_json, to_json, to_name};

/// Selects one agent's nodes of one type, in `[since_ms, until_ms)`.
#[derive(Debug, Deserialize)]
pub struct Query {
    #[serde(rename = "type")]
    pub node_type: NodeType,
    pub key: Option<String>,
    pub since_ms: Option<i64>,
    pub until_ms: Option<i64>,
}

/// What an agent does not already know of a node that it asked for.
#[derive(Debug)]
pub struct Recalled {
    pub key: String,
    pub ts: Moment,
    pub data: Box<RawValue>,
}

impl Tx<'_> {
    /// By time, and then by key.
    pub fn recall(&self, agent: &str, query: &Query) -> Result<Vec<Recalled>> {
        let sql = if query.key.is_some() {
            "SELECT key, ts, data_json FROM nodes WHERE agent = ? AND type = ? AND +ts >= ? AND +ts < ? AND key = ?"
        } else {
            "SELECT key, ts, data_json FROM nodes INDEXED BY nodes_by_time
             WHERE agent = ? AND type = ? AND ts >= ? AND ts < ? AND ? IS NULL"
        };
        let (since_ms, until_ms) = (query.since_ms.unwrap_or(i64::MIN), query.until_ms.unwrap_or(i64::MAX));
        let mut nodes = self.all(sql, (agent, to_name(query.node_type), since_ms, until_ms, &query.key), |row| {
            let ts = Moment::from_ms(row.get(1)?).map_err(|_| Error::Damaged)?;
            Ok(Recalled { key: row.get(0)?, ts, data: from_json(row, 2)? })
        })?;
        nodes.sort_by(|a, b| (a.ts, &a.key).cmp(&(b.ts, &b.key)));
        Ok(nodes)
    }

    /// This and the next two say whether anything changed.
    pub fn put_node(&self, agent: &str, node: &Address, content: &Content) -> Result<bool> {
        let (node_type, ts_ms, data_json) = (to_name(node.node_type), content.ts.ms(), content.data.get());
        let start_ms = content.start.map(Moment::ms);
        let parts_json = (!content.parts.is_empty()).then(|| to_json(&content.parts));
        let values = (agent, &node_type, &node.key, ts_ms, data_json, start_ms, &parts_json);
        // Not an upsert, which would use up an id, and dirty a page, even when it changed nothing.
        let sql = "SELECT id, (ts, data_json, start, parts_json) IS (?4, ?5, ?6, ?7) FROM nodes
                   WHERE (agent, type, key) = (?1, ?2, ?3)";
        match self.one(sql, values, |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)))? {
            Some((_, true)) => return Ok(false),
            Some((id, false)) => {
                let sql = "UPDATE nodes SET ts = ?, data_json = ?, start = ?, parts_json = ? WHERE id = ?";
                self.run(sql, (ts_ms, data_json, start_ms, &parts_json, id))?
            }
            None => {
                if node.node_type == NodeType::Event {
                    self.lift_tombstone(&node.key)?;
                }
                self.run("INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)?
            }
        };
        Ok(true)
    }

    /// The agent's working state is then kept no longer than nodes of this type.
    pub fn note_node_type(&self, agent: &str, node_type: NodeType) -> Result<()> {
        self.run("INSERT OR IGNORE INTO agent_node_types VALUES (?, ?)", (agent, to_name(node_type))).map(drop)
    }

    pub fn delete_node(&self, agent: &str, node: &Address) -> Result<bool> {
        let sql = "DELETE FROM nodes WHERE agent = ? AND type = ? AND key = ?";
        Ok(self.run(sql, (agent, to_name(node.node_type), &node.key))? > 0)
    }

    /// An edge to a node that is not remembered is dropped.
    pub fn link(&self, agent: &str, source: &Address, kind: EdgeKind, target: &Address) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO edges SELECT source.id, ?1, target.id FROM nodes source, nodes target
                   WHERE (source.agent, source.type, source.key) = (?2, ?3, ?4)
                   AND (target.agent, target.type, target.key) = (?2, ?5, ?6)";
        let (source_type, target_type) = (to_name(source.node_type), to_name(target.node_type));
        Ok(self.run(sql, (to_name(kind), agent, source_type, &source.key, target_type, &target.key))? > 0)
    }

    /// Only decisions that acted join the graph, since each node costs a commit several pages.
    pub(crate) fn remember_action(&self, run: &Run) -> Result<()> {
        let action = Address { node_type: NodeType::Action, key: run.card.to_string() };
        let trace = Address { node_type: NodeType::Trace, key: run.trace.to_string() };
        let user = Address { node_type: NodeType::User, key: "self".into() };
        let data = json!({"name": run.action.name, "agent": run.agent, "state": run.state});
        for (node, data) in [(&action, data), (&trace, json!({})), (&user, json!({}))] {
            let data = to_raw_value(&data).expect("a value can be written as JSON");
            self.put_node(HOST, node, &Content { ts: run.confirmed_at, data, start: None, parts: Default::default() })?;
        }
        self.link(HOST, &action, EdgeKind::TriggeredBy, &trace)?;
        if run.consented {
            self.link(HOST, &action, EdgeKind::ConfirmedByUser, &user)?;
        }
        Ok(())
    }
}
