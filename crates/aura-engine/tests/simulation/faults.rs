//! Makes the store fail from a connection of its own, so that the engine needs no hook for it.

use rusqlite::Connection;
use serde::Serialize;

use crate::random::Random;

const TABLES: &[&str] = &[
    "actions",
    "agent_state",
    "audit_log",
    "audit_roots",
    "candidates",
    "cards",
    "day_counts",
    "erased_traces",
    "lessons",
    "nodes",
    "pace",
    "quarantine",
    "settings",
    "signals",
    "traces",
];
const WRITES: [&str; 3] = ["INSERT", "UPDATE", "DELETE"];

/// What happens once a call writes to `table`.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Fault {
    pub table: &'static str,
    pub failure: Failure,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Failure {
    /// The statement fails, and the transaction stays open.
    Statement,
    /// SQLite rolls the transaction back by itself, as it may on a full disk.
    Rollback,
    /// Every statement works, and COMMIT fails.
    Commit,
}

impl Fault {
    pub fn any(random: &mut Random) -> Self {
        let failure = random.pick(&[Failure::Statement, Failure::Rollback, Failure::Commit, Failure::Commit]);
        Self { table: random.pick(TABLES), failure }
    }

    pub fn inject(self, connection: &Connection) {
        let body = match self.failure {
            Failure::Statement => "SELECT RAISE(ABORT, 'injected fault')",
            Failure::Rollback => "SELECT RAISE(ROLLBACK, 'injected fault')",
            Failure::Commit => "INSERT INTO fault (parent) VALUES (-1)",
        };
        let table = self.table;
        let triggers =
            WRITES.map(|write| format!("CREATE TRIGGER fault_{write} AFTER {write} ON {table} BEGIN {body}; END;"));
        let orphans =
            "CREATE TABLE fault (id INTEGER PRIMARY KEY, parent REFERENCES fault DEFERRABLE INITIALLY DEFERRED)";
        connection.execute_batch(&format!("BEGIN; {orphans}; {} COMMIT", triggers.concat())).expect("a fault goes in");
    }
}

pub fn mend(connection: &Connection) {
    let drops = WRITES.map(|write| format!("DROP TRIGGER IF EXISTS fault_{write};")).concat();
    connection.execute_batch(&format!("BEGIN; {drops} DROP TABLE IF EXISTS fault; COMMIT")).expect("a fault comes out");
}
