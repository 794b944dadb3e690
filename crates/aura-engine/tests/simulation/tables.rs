//! Reads the store's tables, through no code of the engine's.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use aura_engine::FILE_NAME;
use rusqlite::{Connection, Params};
use serde_json::Value;

pub const KEY: [u8; 32] = [0x5a; 32];

pub fn connect(home: &Path) -> Connection {
    let connection = Connection::open(home.join(FILE_NAME)).expect("the store opens");
    // One thread makes every call, so a lock that is held between two of them was leaked.
    connection.busy_timeout(Duration::ZERO).expect("the timeout is set");
    let digits = KEY.map(|byte| format!("{byte:02x}")).concat();
    connection.execute_batch(&format!("PRAGMA key = \"x'{digits}'\"; PRAGMA synchronous = OFF")).expect("the key fits");
    connection
}

pub struct Tables {
    connection: Connection,
    version: i64,
}

impl Tables {
    pub fn open(home: &Path) -> Self {
        let mut tables = Self { connection: connect(home), version: 0 };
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

    /// `sql` selects a key and JSON.
    pub fn values(&self, sql: &str, params: impl Params) -> BTreeMap<String, Value> {
        self.texts(sql, params).into_iter().map(|(key, json)| (key, from_json(&json))).collect()
    }
}

pub fn from_json(json: &str) -> Value {
    serde_json::from_str(json).expect("the column holds JSON")
}
