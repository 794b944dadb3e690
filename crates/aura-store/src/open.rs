//! Opens a store, or creates one.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use zeroize::Zeroizing;

use crate::files::{IN_USE_LOCK, OPENING_LOCK, create_private_folder, private_file};
use crate::{Error, FILE_NAME, FileId, Key, Lock, Result, Store, UnstoredSettings, migrations, random};

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// A page that is not in the cache must be decrypted again. Deciding and observing touch few.
const CACHE_KIB: i32 = 2 * 1024;
const WIDE_CACHE_KIB: i32 = 16 * 1024;
const CACHED_STATEMENTS: usize = 128;

impl Store {
    /// Only a store that will be thrown away should do without being `durable`.
    pub fn open(home: &Path, key: &Key, durable: bool) -> Result<Self> {
        create_private_folder(home)?;
        // Switching to WAL does not wait for other connections, so two first openers would collide.
        let _opening = Lock::acquired(home, OPENING_LOCK, Lock::acquire)?;
        let in_use = Lock::acquired(home, IN_USE_LOCK, Lock::acquire_shared)?;

        let path = home.join(FILE_NAME);
        // Only ever `create_new`: closing a second handle to a live database would drop this process's locks on it.
        match private_file().create_new(true).open(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
        let connection = connect(&path, key)?;
        let file = FileId::of_store(home).ok_or(Error::Moved)?;
        migrations::check(&connection, migrations::ALL)?;
        let connection = configured(connection, durable)?;
        migrations::run(&connection, migrations::ALL)?;

        let secret = secret(&connection)?.into();
        let (home, key, unstored) = (home.to_owned(), Zeroizing::new(*key), UnstoredSettings::default());
        let store = Self { connection, home, file, durable, key, secret, in_use, unstored };
        // If this fails, the next scrub reports it.
        let _ = store.remove_stale_staging();
        Ok(store)
    }

    /// Replaces the connection, since one that has met a damaged page stays spoiled.
    pub fn reconnect(&mut self) -> Result<()> {
        self.check_in_place()?;
        self.connection = configured(connect(&self.home.join(FILE_NAME), &self.key)?, self.durable)?;
        Ok(())
    }

    /// Closing will then write nothing, as it must not if the connection was inherited through `fork()`.
    pub fn leave_files_on_close(&self) -> Result<()> {
        Ok(self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(drop)?)
    }

    /// From now on, keeps enough pages for work that ranges over the whole store.
    pub fn widen_cache(&self) -> Result<()> {
        Ok(self.connection.pragma_update(None, "cache_size", -WIDE_CACHE_KIB)?)
    }

    /// Checks every page's MAC and the tables' structure, on a connection of its own.
    pub fn check_pages(&self) -> Result<()> {
        self.check_in_place()?;
        let connection = match connect(&self.home.join(FILE_NAME), &self.key) {
            Err(Error::WrongKey) => return Err(Error::Damaged),
            connection => connection?,
        };
        // This reads the file without a lock, so it may catch a page that another process is writing.
        let has_bad_mac = || connection.prepare("PRAGMA cipher_integrity_check")?.exists([]);
        if has_bad_mac()? && has_bad_mac()? {
            return Err(Error::Damaged);
        }
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict == "ok" { Ok(()) } else { Err(Error::Damaged) }
    }
}

/// SQLite tells other threads that it is ready before SQLCipher is, and a key that they set in between is refused.
pub(crate) fn start_sqlcipher() {
    static STARTED: Once = Once::new();
    // If this fails, so does the connection that follows, with the cause.
    STARTED.call_once(|| drop(Connection::open_in_memory()));
}

pub(crate) fn connect(path: &Path, key: &Key) -> Result<Connection> {
    start_sqlcipher();
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // Reading would create a log with the file's own mode, which would outlast a chmod of the file.
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(Error::ReadOnly);
    }
    connection.busy_timeout(BUSY_TIMEOUT)?;
    unlock(&connection, key)?;
    // On macOS a plain fsync stops at the drive's cache. Other systems ignore these.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    Ok(connection)
}

pub(crate) fn configured(connection: Connection, durable: bool) -> Result<Connection> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise SQLite plans some statements by their bound values, and compiles them again for each new value.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", if durable { "FULL" } else { "OFF" })?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
    Ok(connection)
}

pub(crate) fn key_pragma(name: &str, key: &Key) -> Zeroizing<String> {
    let digits = Zeroizing::new(hex::encode(key));
    Zeroizing::new(["PRAGMA ", name, " = \"x'", &digits, "'\""].concat())
}

fn unlock(connection: &Connection, key: &Key) -> Result<()> {
    // Plain SQLite accepts `PRAGMA key` and goes on to write plaintext.
    let cipher: Option<String> = connection.query_row("PRAGMA cipher_version", [], |row| row.get(0)).optional()?;
    if cipher.is_none_or(|version| version.is_empty()) {
        return Err(Error::NoCipher);
    }
    connection.pragma_update(None, "cipher_log_level", "NONE")?;
    connection.execute_batch(&key_pragma("key", key))?;
    match connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())) {
        Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::NotADatabase) => Err(Error::WrongKey),
        result => Ok(result?),
    }
}

fn secret(connection: &Connection) -> Result<Zeroizing<Vec<u8>>> {
    let stored =
        connection.query_row("SELECT value FROM secrets WHERE name = 'hash'", [], |row| row.get(0)).optional()?;
    if let Some(secret) = stored {
        return Ok(Zeroizing::new(secret));
    }
    let secret = Zeroizing::new(random::<32>()?.to_vec());
    connection.execute("INSERT INTO secrets VALUES ('hash', ?)", [secret.as_slice()])?;
    Ok(secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_connection_flushes_past_the_drives_cache() {
        let connection = connect(Path::new(":memory:"), &[7; 32]).unwrap();
        for pragma in ["fullfsync", "checkpoint_fullfsync"] {
            assert!(connection.pragma_query_value(None, pragma, |row| row.get::<_, bool>(0)).unwrap(), "{pragma}");
        }
    }
}
