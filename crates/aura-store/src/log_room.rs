//! Keeps zeros ahead of the write-ahead log's end.
//!
//! Flushing a file that has grown takes about twice as long, since its new size and blocks must be recorded too. The
//! log is empty after each scrub and for a store's first opener, so most commits would pay that. SQLite reads a log
//! only as far as its checksums hold. Its locks are on other files, so closing this handle drops none of them.

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use crate::FILE_NAME;

const STEP_BYTES: usize = 512 * 1024;
/// At about this size, SQLite folds the log in and starts again from its beginning.
const MOST_BYTES: u64 = 4 * 1024 * 1024;
static ZEROS: [u8; STEP_BYTES / 8] = [0; _];

pub(crate) struct LogRoom {
    log: File,
    /// An emptied log will most likely need as much as it had before.
    needed_bytes: Cell<u64>,
}

impl LogRoom {
    pub fn open(home: &Path) -> io::Result<Self> {
        let log = OpenOptions::new().append(true).read(true).open(home.join(format!("{FILE_NAME}-wal")))?;
        Ok(Self { log, needed_bytes: Cell::new(STEP_BYTES as u64) })
    }

    /// The caller must hold the write lock. A size between two steps shows that the last room was used up.
    pub fn make(&self) -> io::Result<()> {
        let mut log = &self.log;
        let size = log.seek(SeekFrom::End(0))?;
        let wanted = size.clamp(self.needed_bytes.get(), MOST_BYTES).next_multiple_of(STEP_BYTES as u64);
        self.needed_bytes.set(wanted);
        let mut missing = wanted.saturating_sub(size) as usize;
        while missing > 0 {
            let part = missing.min(ZEROS.len());
            log.write_all(&ZEROS[..part])?;
            missing -= part;
        }
        Ok(())
    }
}
