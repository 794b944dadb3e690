//! The encrypted store, and all of Aura's SQL. Every read and write goes through a [`Tx`].

mod agents;
mod audit;
mod backup;
mod browse;
mod closure;
mod connections;
mod days;
mod dependants;
mod embeddings;
mod erasure;
mod error;
mod export;
mod files;
mod history;
mod memory;
mod migrations;
mod open;
mod past;
mod retention;
mod settings;
mod sightings;
mod signals;
mod tombstones;
mod traces;
mod training;
mod tree;
mod verify;
mod working_set;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use aura_audit::Head;
use aura_core::CardId;
use hmac::{Hmac, KeyInit, Mac};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;
use zeroize::Zeroizing;

pub use crate::audit::Op;
pub use crate::backup::{Staged, set_aside, wipe};
pub use crate::browse::{Edge, Selection, StoredNode};
pub use crate::closure::{StoredEvent, StoredSession};
pub use crate::days::{DayCounts, Topic};
pub use crate::error::{Error, Result};
pub use crate::export::EXPORTED;
pub use crate::files::{FILE_NAME, FileId, Lock};
pub use crate::history::{Counter, History};
pub use crate::memory::{Query, Recalled};
pub use crate::retention::Purged;
pub use crate::settings::UnstoredSettings;
pub use crate::sightings::{Content, Sighting};
pub use crate::signals::{Seen, Signal, SignalKey};
pub use crate::tombstones::{ERASED, PURGED, Tombstones};
pub use crate::training::{KeptExample, LastTraining, PersonalAdapter};
pub use crate::tree::Root;
pub use crate::verify::Verification;

/// SQLCipher's raw key.
pub type Key = [u8; 32];

pub struct Store {
    connection: Connection,
    home: PathBuf,
    file: FileId,
    durable: bool,
    key: Zeroizing<Key>,
    /// Keys the hashes. A restore by another connection changes it.
    secret: RefCell<Zeroizing<Vec<u8>>>,
    /// Shared by all who have the store open. Changing the key and wiping need it alone.
    in_use: Lock,
    pub unstored: UnstoredSettings,
}

impl Store {
    /// Takes the write lock at once, so that what is read inside still holds at the commit.
    pub fn write(&self) -> Result<Tx<'_>> {
        self.check_in_place()?;
        self.begin("BEGIN IMMEDIATE")
    }

    pub fn read(&self) -> Result<Tx<'_>> {
        self.begin("BEGIN")
    }

    /// Differs after any write, by this connection or another. It is far cheaper than a read.
    pub fn stamp(&self) -> Result<(i64, u64)> {
        Ok((self.glance().version()?, self.connection.total_changes()))
    }

    /// For one statement, which is a transaction by itself.
    pub fn glance(&self) -> Tx<'_> {
        Tx {
            store: self,
            head: Cell::new(None),
            changes_before: self.connection.total_changes(),
            bookkeeping_rows: Cell::new(0),
        }
    }

    /// For checks, which must see what is on the disk and not what this connection remembers of it.
    pub fn read_afresh(&self) -> Result<Tx<'_>> {
        self.connection.execute_batch("PRAGMA shrink_memory")?;
        let tx = self.read()?;
        tx.reload_secret()?;
        Ok(tx)
    }

    fn name(&self) -> String {
        hex::encode(&self.hasher("store")(b"")[..8])
    }

    /// Keyed, since phone numbers and the like can be enumerated.
    fn hasher(&self, purpose: &str) -> impl Fn(&[u8]) -> [u8; 16] + use<> {
        let mac = Hmac::<Sha256>::new_from_slice(&self.secret.borrow()).expect("HMAC takes a key of any length");
        let mac = mac.chain_update(purpose).chain_update([0]);
        move |text| *mac.clone().chain_update(text).finalize().into_bytes().first_chunk().expect("SHA-256 has 32 bytes")
    }

    pub fn sender_hash(&self, sender: &str) -> String {
        format!("h_{}", hex::encode(&self.hasher("sender")(sender.as_bytes())[..8]))
    }

    /// Shows that `claim` was made by whoever has this store.
    pub fn signature(&self, claim: &str) -> String {
        hex::encode(self.hasher("signature")(claim.as_bytes()))
    }

    /// Another store can have a card with the same id, and its host may pass both keys to one service.
    pub fn action_key(&self, card: CardId) -> String {
        format!("{card}-{}", hex::encode(&self.hasher("action")(&card.0.to_be_bytes())[..8]))
    }

    fn begin(&self, sql: &str) -> Result<Tx<'_>> {
        let tx = self.glance();
        tx.run(sql, [])?;
        Ok(tx)
    }
}

/// Rolls back unless it is committed.
pub struct Tx<'a> {
    store: &'a Store,
    head: Cell<Option<Head>>,
    changes_before: u64,
    bookkeeping_rows: Cell<u64>,
}

impl Tx<'_> {
    pub fn commit(self) -> Result<()> {
        self.run("COMMIT", []).map(drop)
    }

    pub fn store(&self) -> &Store {
        self.store
    }

    pub fn has_written(&self) -> bool {
        self.store.connection.total_changes() > self.changes_before
    }

    /// Runs `work`, whose writes add nothing that the person could lose.
    pub fn bookkeeping<T>(&self, work: impl FnOnce() -> T) -> T {
        let (counted, before) = (self.bookkeeping_rows.get(), self.store.connection.total_changes());
        let done = work();
        self.bookkeeping_rows.set(counted + self.store.connection.total_changes() - before);
        done
    }

    /// Whether it has written anything but bookkeeping.
    pub fn has_written_data(&self) -> bool {
        self.store.connection.total_changes() > self.changes_before + self.bookkeeping_rows.get()
    }

    /// Whether any table has a row, apart from those that a store fills by being set up and looked at.
    pub fn holds_data(&self) -> Result<bool> {
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
                   AND name NOT GLOB 'audit_*'
                   AND name NOT IN ('settings', 'secrets', 'pace', 'agent_node_types', 'closure_events')";
        for table in self.all(sql, [], |row| Ok(row.get::<_, String>(0)?))? {
            if self.store.connection.prepare(&format!("SELECT 1 FROM \"{table}\""))?.exists([])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Changes whenever another connection commits.
    pub fn version(&self) -> Result<i64> {
        Ok(self.one("PRAGMA data_version", [], |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    fn reload_secret(&self) -> Result<()> {
        let secret = self.one("SELECT value FROM secrets WHERE name = 'hash'", [], |row| Ok(row.get(0)?))?;
        self.store.secret.replace(Zeroizing::new(secret.ok_or(Error::Damaged)?));
        Ok(())
    }

    fn prepare(&self, sql: &str) -> Result<CachedStatement<'_>> {
        Ok(self.store.connection.prepare_cached(sql)?)
    }

    /// Returns the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare(sql)?.execute(params)?)
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<Option<T>> {
        self.prepare(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    fn each(&self, sql: &str, params: impl Params, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.prepare(sql)?.query_and_then(params, visit)?.collect()
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.prepare(sql)?.query_and_then(params, read)?.collect()
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        if !self.store.connection.is_autocommit() {
            // If this fails too, the next BEGIN reports it.
            let _ = self.run("ROLLBACK", []);
        }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("Aura's own types can be written as JSON")
}

/// The stored spelling of an enum's variant.
fn to_name(variant: impl Serialize) -> String {
    to_json(&variant).trim_matches('"').to_owned()
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str().map_err(|_| Error::Damaged)?;
    serde_json::from_str(text).map_err(|_| Error::Damaged)
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
}
