//! Store formats. Format N is what the first N scripts build, and `PRAGMA user_version` holds N.
//!
//! A released script is never edited. The JSON in the tables is part of the format too.

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, Result};

pub const ALL: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
    include_str!("migrations/6.sql"),
    include_str!("migrations/7.sql"),
];

/// Returns the store's format, if this release can open it. Writes nothing.
pub fn check(connection: &Connection, scripts: &[&str]) -> Result<u32> {
    let known = scripts.len() as u32;
    let found: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    if found > known {
        return Err(Error::NewerFormat { found, known });
    }
    if found == 0 && connection.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get(0))? {
        return Err(Error::Foreign);
    }
    Ok(found)
}

/// Brings the store to the latest format, all the way or not at all.
pub fn run(connection: &Connection, scripts: &[&str]) -> Result<()> {
    let found = check(connection, scripts)? as usize;
    if found < scripts.len() {
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        for script in &scripts[found..] {
            transaction.execute_batch(script)?;
        }
        transaction.pragma_update(None, "user_version", scripts.len() as u32)?;
        transaction.commit()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7)";
    const SECOND: &str = "ALTER TABLE t ADD COLUMN b DEFAULT 1";

    fn format_one() -> Connection {
        crate::open::start_sqlcipher();
        let connection = Connection::open_in_memory().unwrap();
        run(&connection, &[FIRST]).unwrap();
        connection
    }

    #[test]
    fn an_old_store_gets_only_the_scripts_that_it_lacks() {
        let connection = format_one();
        run(&connection, &[FIRST, SECOND]).unwrap();
        assert_eq!(connection.query_row("SELECT sum(a + b) FROM t", [], |row| row.get::<_, i64>(0)).unwrap(), 8);
        assert!(matches!(run(&connection, &[FIRST]), Err(Error::NewerFormat { found: 2, known: 1 })));
    }

    #[test]
    fn a_failed_migration_leaves_the_old_format_whole() {
        let connection = format_one();
        assert!(run(&connection, &[FIRST, SECOND, "not SQL"]).is_err());
        assert_eq!(check(&connection, &[FIRST]).unwrap(), 1);
        assert!(connection.prepare("SELECT b FROM t").is_err());
    }
}
