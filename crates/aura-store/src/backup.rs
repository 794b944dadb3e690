//! The store as a file: scrubbing, backing up, restoring, changing the key and wiping.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use aura_core::State;
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use zeroize::Zeroizing;

use crate::error::ran_out_of_room;
use crate::files::{IN_USE_LOCK, OPENING_LOCK, create_private_folder, private_file, remove_own_files};
use crate::open::{connect, key_pragma};
use crate::working_set::stored_state;
use crate::{Error, FILE_NAME, Key, Lock, Result, Store};

/// Where a backup is prepared before it replaces the store.
const STAGING_FOLDER: &str = "restoring";
const DAMAGED_FOLDER: &str = "damaged";

impl Store {
    /// Leaves no byte of deleted rows in the files. SQLite zeroes a deleted row, but not the stale copies that
    /// rebalancing left in other pages, and the log holds old versions of pages until it is truncated.
    pub fn scrub(&self) -> Result<()> {
        // The store is rebuilt in a temporary file, which SQLCipher encrypts too. Memory is for systems without one.
        let on_disk = self.connection.execute_batch("PRAGMA temp_store = FILE; VACUUM");
        self.connection.pragma_update(None, "temp_store", "MEMORY")?;
        on_disk.or_else(|_| self.connection.execute_batch("VACUUM"))?;
        self.truncate_log()?;
        self.remove_stale_staging()
    }

    /// A restore that was killed leaves its copy of the backup behind.
    pub(crate) fn remove_stale_staging(&self) -> Result<()> {
        let folder = self.home.join(STAGING_FOLDER);
        if !folder.join(FILE_NAME).exists() {
            return Ok(());
        }
        let lock = self.lock(STAGING_FOLDER)?;
        if lock.try_acquire()? { remove_folder(&folder) } else { Ok(()) }
    }

    /// Copies one consistent state of the store to a new file, under `key` or else its own.
    pub fn back_up(&self, path: &Path, key: Option<&Key>) -> Result<()> {
        let failed = |error: io::Error| Error::File(path.to_owned(), error);
        self.check_pages()?;
        private_file().create_new(true).open(path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => failed(io::Error::other("it exists already; name a new file")),
            _ => failed(error),
        })?;
        let copied =
            connect(path, key.unwrap_or(&self.key)).and_then(|mut copy| copy_pages(&self.connection, &mut copy));
        if copied.is_err() {
            fs::remove_file(path).map_err(failed)?;
        }
        copied.map_err(|error| match error {
            Error::Full => Error::NoRoomFor(path.to_owned()),
            other => other,
        })
    }

    /// Copies a backup that is under `key`, or else under the store's.
    pub fn stage(&self, backup: &Path, key: Option<&Key>) -> Result<Staged> {
        Staged::new(&self.home, backup, key.unwrap_or(&self.key))
    }

    /// Destroys the store that a restore set aside, since no part of it can be erased alone.
    pub fn wipe_set_aside(&self) -> Result<()> {
        let aside = self.home.join(DAMAGED_FOLDER);
        if database_files().iter().any(|name| aside.join(name).exists()) {
            wipe(&aside)?;
            let _ = fs::remove_dir(aside);
        }
        Ok(())
    }

    /// Replaces every page in one transaction. Other connections see the new content at their next call.
    ///
    /// `prepare` gets the state that is being replaced, once nobody else can change it, and may write to `staged`.
    pub fn overwrite_with<E: From<Error>>(
        &mut self,
        staged: &Staged,
        prepare: impl FnOnce(State) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let source = connect(&staged.home.join(FILE_NAME), &staged.key)?;
        let onlooker = connect(&self.home.join(FILE_NAME), &self.key)?;
        let copy = Backup::new(&source, &mut self.connection).map_err(Error::from)?;
        // Copying no page takes the write lock.
        step(&copy, 0, StepResult::More)?;
        prepare(stored_state(&onlooker)?)?;
        Ok(step(&copy, -1, StepResult::Done)?)
    }

    /// Other connections would be left holding a key that opens nothing, so there must be none.
    pub fn change_key(&mut self, key: &Key) -> Result<()> {
        self.check_in_place()?;
        let opening = self.lock(OPENING_LOCK)?;
        opening.acquire()?;
        self.in_use.release()?;
        let changed =
            self.in_use.try_acquire().and_then(|alone| if alone { self.rekey(key) } else { Err(Error::InUse) });
        self.in_use.release()?;
        self.in_use.acquire_shared()?;
        changed
    }

    fn rekey(&mut self, key: &Key) -> Result<()> {
        self.truncate_log()?;
        self.connection.execute_batch(&key_pragma("rekey", key))?;
        let is_full = ran_out_of_room();
        // SQLCipher reports success even when it has rolled back, so only opening the file shows which key it has.
        let path = self.home.join(FILE_NAME);
        let changed = connect(&path, key).map(drop);
        if changed.is_err() {
            self.reconnect()?;
            let unexplained = io::Error::other("its key could not be changed, and the old one still opens it");
            return Err(if is_full { Error::Full } else { unexplained.into() });
        }
        *self.key = *key;
        // The change stands either way. Until the log is folded in, the old key still reads the old pages.
        let _ = self.truncate_log();
        Ok(())
    }

    fn truncate_log(&self) -> Result<()> {
        let is_blocked: bool = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked { Err(Error::Busy) } else { Ok(()) }
    }
}

/// A home that holds a copy of a backup, and is removed when this is dropped.
pub struct Staged {
    pub home: std::path::PathBuf,
    pub key: Zeroizing<Key>,
    _lock: Lock,
}

impl Staged {
    /// Makes a private copy of a backup inside `home`, so that checking and migrating it leave the backup as it is.
    pub fn new(home: &Path, backup: &Path, key: &Key) -> Result<Self> {
        let lock = Lock::acquired(home, STAGING_FOLDER, Lock::acquire)?;
        let staged = Self { home: home.join(STAGING_FOLDER), key: Zeroizing::new(*key), _lock: lock };
        remove_folder(&staged.home)?;
        create_private_folder(&staged.home)?;
        let failed = |error| Error::File(backup.to_owned(), error);
        if fs::metadata(backup).map_err(failed)?.len() == 0 {
            return Err(failed(io::Error::other("it is empty")));
        }
        if Some(backup.canonicalize()?) == unless_missing(home.join(FILE_NAME).canonicalize())? {
            return Err(failed(io::Error::other("it is the store itself")));
        }
        let mut copy = private_file().create_new(true).open(staged.home.join(FILE_NAME))?;
        io::copy(&mut fs::File::open(backup).map_err(failed)?, &mut copy)?;
        Ok(staged)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // The next opener, scrub or wipe removes what this cannot.
        let _ = remove_folder(&self.home);
    }
}

/// Moves a store that cannot be used out of the way of a new one. It is kept, in case the key was merely wrong.
pub fn set_aside(home: &Path) -> Result<()> {
    let _held = hold_alone(home)?;
    let aside = home.join(DAMAGED_FOLDER);
    // A folder without the database is from a move that was cut short.
    if aside.join(FILE_NAME).exists() {
        return Err(Error::File(
            aside,
            io::Error::other("it holds a store that was set aside before; move or delete it"),
        ));
    }
    create_private_folder(&aside)?;
    for name in database_files() {
        unless_missing(fs::rename(home.join(&name), aside.join(name)))?;
    }
    Ok(())
}

/// Overwrites and deletes the store's files, and nothing else in the folder. It needs no key.
pub fn wipe(home: &Path) -> Result<()> {
    let held = hold_alone(home)?;
    let folders = [home.to_owned(), home.join(DAMAGED_FOLDER), home.join(STAGING_FOLDER)];
    for path in folders.iter().flat_map(|folder| database_files().map(|name| folder.join(name))) {
        if let Some(mut file) = unless_missing(OpenOptions::new().write(true).open(&path))? {
            io::copy(&mut io::repeat(0).take(file.metadata()?.len()), &mut file)?;
            file.sync_all()?;
            fs::remove_file(path)?;
        }
    }
    remove_folder(&home.join(STAGING_FOLDER))?;
    let _ = fs::remove_dir(home.join(DAMAGED_FOLDER));
    remove_own_files(home, held)
}

/// The database itself comes last, so that no log is ever left to be taken for a new store's.
fn database_files() -> [String; 4] {
    ["-wal", "-shm", "-journal", ""].map(|suffix| format!("{FILE_NAME}{suffix}"))
}

fn hold_alone(home: &Path) -> Result<[Lock; 2]> {
    let opening = Lock::acquired(home, OPENING_LOCK, Lock::acquire)?;
    let in_use = Lock::new(home, IN_USE_LOCK)?;
    if in_use.try_acquire()? { Ok([opening, in_use]) } else { Err(Error::InUse) }
}

fn copy_pages(from: &Connection, to: &mut Connection) -> Result<()> {
    step(&Backup::new(from, to)?, -1, StepResult::Done)
}

fn step(copy: &Backup, pages: i32, expected: StepResult) -> Result<()> {
    if copy.step(pages)? == expected { Ok(()) } else { Err(Error::Busy) }
}

fn remove_folder(path: &Path) -> Result<()> {
    unless_missing(fs::remove_dir_all(path)).map(drop)
}

pub(crate) fn unless_missing<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}
