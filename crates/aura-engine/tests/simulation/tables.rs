//! Reads the store's tables, through no code of the engine's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use aura_engine::FILE_NAME;
use rusqlite::{Connection, Params};
use serde_json::Value;

pub type Key = [u8; 32];

pub const KEY: Key = [0x5a; 32];

pub fn connect(home: &Path, key: &Key) -> Connection {
    let connection = Connection::open(home.join(FILE_NAME)).expect("the store opens");
    // One thread makes every call, so a lock that is held between two of them was leaked.
    connection.busy_timeout(Duration::ZERO).expect("the timeout is set");
    let digits = key.map(|byte| format!("{byte:02x}")).concat();
    connection.execute_batch(&format!("PRAGMA key = \"x'{digits}'\"; PRAGMA synchronous = OFF")).expect("the key fits");
    connection
}

pub struct Tables {
    connection: Connection,
    version: i64,
}

impl Tables {
    pub fn open(home: &Path, key: &Key) -> Self {
        let mut tables = Self { connection: connect(home, key), version: 0 };
        tables.have_changed();
        tables
    }

    /// Whether anything was committed since this was last asked.
    pub fn have_changed(&mut self) -> bool {
        let version = self.connection.query_row("PRAGMA data_version", [], |row| row.get(0)).expect("a version");
        std::mem::replace(&mut self.version, version) != version
    }

    /// `sql` selects a key and a text.
    pub fn texts(&self, sql: &str, params: impl Params) -> BTreeMap<String, String> {
        let mut statement = self.connection.prepare_cached(sql).expect("the query fits the schema");
        let rows = statement.query_map(params, |row| Ok((row.get(0)?, row.get(1)?)));
        rows.and_then(Iterator::collect).expect("the rows can be read")
    }

    /// All the text in each table.
    pub fn all_text(&self) -> BTreeMap<String, String> {
        let sql = "SELECT own.name, group_concat('CAST(\"' || field.name || '\" AS TEXT)')
                   FROM sqlite_schema AS own, pragma_table_info(own.name) AS field
                   WHERE own.type = 'table' AND field.type = 'TEXT' GROUP BY own.name";
        let text_of = |(table, columns): (String, String)| {
            let sql = format!("SELECT ?, coalesce(group_concat(concat_ws(' ', {columns})), '') FROM {table}");
            self.texts(&sql, [table])
        };
        self.texts(sql, []).into_iter().flat_map(text_of).collect()
    }

    /// What the person keeps in the store, apart from what a restore closes: how things stand, and the budget.
    pub fn content(&self) -> BTreeMap<String, BTreeSet<String>> {
        let parts = [
            ("nodes WHERE agent != 'host'", "agent, type, key, ts, data_json"),
            ("agent_state", "agent, key, published, value_json"),
            ("traces", "trace_id, ts"),
            ("cards", "serial, ts"),
            ("candidates", "agent, id, payload_json"),
            ("settings WHERE key NOT IN ('engine_state', 'silence_budget_today')", "key, value"),
        ];
        let rows = |from, columns| self.texts(&format!("SELECT json_array({columns}), '' FROM {from}"), []);
        parts.map(|(from, columns)| (from.to_owned(), rows(from, columns).into_keys().collect())).into()
    }

    /// `sql` selects a key and JSON.
    pub fn values(&self, sql: &str, params: impl Params) -> BTreeMap<String, Value> {
        self.texts(sql, params).into_iter().map(|(key, json)| (key, from_json(&json))).collect()
    }
}

pub fn from_json(json: &str) -> Value {
    serde_json::from_str(json).expect("the column holds JSON")
}
