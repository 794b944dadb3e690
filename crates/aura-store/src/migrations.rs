//! Store formats. The first script builds format 7, each later one the next, and `PRAGMA user_version` holds the number.
//!
//! A released script is never edited. The JSON in the tables is part of the format too.

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, Result};

pub const ALL: &[&str] = &[include_str!("migrations/7.sql"), include_str!("migrations/8.sql")];
const FIRST_FORMAT: u32 = 7;

/// Returns the scripts that the store lacks, if this release can open it. Writes nothing.
pub fn check<'a>(connection: &Connection, scripts: &'a [&'a str]) -> Result<&'a [&'a str]> {
    let known = latest_format(scripts);
    match connection.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        0 if connection.prepare("SELECT * FROM sqlite_schema")?.exists([])? => Err(Error::Foreign),
        0 => Ok(scripts),
        found if found < FIRST_FORMAT => Err(Error::UnreleasedFormat(found)),
        found if found > known => Err(Error::NewerFormat { found, known }),
        found => Ok(&scripts[(found - FIRST_FORMAT) as usize + 1..]),
    }
}

/// Brings the store to the latest format, all the way or not at all.
pub fn run(connection: &Connection, scripts: &[&str]) -> Result<()> {
    let lacking = check(connection, scripts)?;
    if !lacking.is_empty() {
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        lacking.iter().try_for_each(|script| transaction.execute_batch(script))?;
        transaction.pragma_update(None, "user_version", latest_format(scripts))?;
        transaction.commit()?;
    }
    Ok(())
}

fn latest_format(scripts: &[&str]) -> u32 {
    FIRST_FORMAT + scripts.len() as u32 - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7)";
    const SECOND: &str = "ALTER TABLE t ADD COLUMN b DEFAULT 1";

    fn first_format() -> Connection {
        crate::open::start_sqlcipher();
        let connection = Connection::open_in_memory().unwrap();
        run(&connection, &[FIRST]).unwrap();
        connection
    }

    #[test]
    fn an_old_store_gets_only_the_scripts_that_it_lacks() {
        let connection = first_format();
        run(&connection, &[FIRST, SECOND]).unwrap();
        assert_eq!(connection.query_row("SELECT sum(a + b) FROM t", [], |row| row.get::<_, i64>(0)).unwrap(), 8);
        assert!(matches!(run(&connection, &[FIRST]), Err(Error::NewerFormat { found: 8, known: 7 })));
    }

    #[test]
    fn a_failed_migration_leaves_the_old_format_whole() {
        let connection = first_format();
        assert!(run(&connection, &[FIRST, SECOND, "not SQL"]).is_err());
        assert_eq!(check(&connection, &[FIRST, SECOND]).unwrap(), [SECOND]);
        assert!(connection.prepare("SELECT b FROM t").is_err());
    }
}
