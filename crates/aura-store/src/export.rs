//! The tables of a full export, read a page at a time.

use aura_core::{Moment, Zone};
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use crate::{Error, Result, Tx, from_json};

/// One list of a full export. A `ts` is written as a time, and a column `NAME_json` as the value `NAME`.
#[derive(Debug)]
pub struct Part {
    pub name: &'static str,
    table: &'static str,
    /// The columns of a unique index, by which rows are ordered and a page goes on from the last.
    key: &'static str,
    columns: &'static str,
}

const fn part(name: &'static str, table: &'static str, key: &'static str, columns: &'static str) -> Part {
    Part { name, table, key, columns }
}

pub const EXPORTED: &[Part] = &[
    part("nodes", "nodes", "id", "id, agent, type, key, ts, data_json"),
    part("edges", "edges", "source, kind, target", "source, kind, target"),
    part("traces", "traces", "serial", "trace_id, ts, payload_json AS trace_json"),
    part("corrections", "user_correction", "rowid", "trace_id, ts, note"),
    part("candidates", "candidates", "serial", "id, agent, ts, standing_json, payload_json AS candidate_json"),
    part("cards", "cards", "serial", "ts, payload_json AS card_json"),
    part("actions", "actions", "card", "ts, payload_json AS action_json"),
    part("quarantine", "quarantine", "rowid", "trace_id, ts, path, keyword, payload_json AS trace_json"),
    part("lessons", "lessons", "rowid", "agent, kind, evidence_json"),
    part("examples", "examples", "id", "id, agent, ts, labels_json, text"),
    part("adapters", "adapters", "id", "agent, ts, result_json"),
    part("day_counts", "day_counts", "date, topic, name", "date, topic, name, count"),
    part("agent_state", "agent_state", "published, agent, key", "agent, key, published, ts, value_json"),
    part("closure_sessions", "closure_sessions", "session_id", "session_id, ts, record_json"),
    part("closure_events", "closure_events", "audit_seq", "session_id, ts, name, data_json"),
];

impl Tx<'_> {
    /// Visits the rows that follow the key `after`, until `visit` returns false. Returns the key of the row at which it
    /// did, or None at the part's end.
    pub fn export(
        &self,
        Part { table, key, columns, .. }: &Part,
        after: Option<&str>,
        zone: &Zone,
        mut visit: impl FnMut(Value) -> bool,
    ) -> Result<Option<String>> {
        let last: Vec<String> = (0..key.split(',').count()).map(|index| format!("?1 ->> {index}")).collect();
        let follows = if after.is_some() { format!("({key}) > ({})", last.join(", ")) } else { "?1 IS NULL".into() };
        let sql = format!("SELECT json_array({key}), {columns} FROM {table} WHERE {follows} ORDER BY {key}");
        let mut statement = self.prepare(&sql)?;
        let mut rows = statement.query([after])?;
        while let Some(row) = rows.next()? {
            if !visit(as_object(row, zone)?) {
                return Ok(Some(row.get(0)?));
            }
        }
        Ok(None)
    }
}

/// Every column but the first, which is the key.
fn as_object(row: &Row, zone: &Zone) -> Result<Value> {
    let mut object = Map::new();
    for (column, name) in row.as_ref().column_names().enumerate().skip(1) {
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
