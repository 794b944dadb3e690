//! What can go wrong with a store, in words that say what to do.

use std::io;
use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};

use rusqlite::ErrorCode;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the key does not open it, or it is not an Aura store or is damaged at its start; check AURA_KEY or the key given"
    )]
    WrongKey,
    #[error("it has format {found}, and this release reads up to format {known}; upgrade Aura")]
    NewerFormat { found: u32, known: u32 },
    #[error("it is some other program's database; choose another home")]
    Foreign,
    #[error("its format, {0}, is older than the first release; choose another home")]
    UnreleasedFormat(u32),
    #[error("this build lacks SQLCipher, and Aura never writes plaintext; reinstall it")]
    NoCipher,
    #[error("another process has held it for too long; try again")]
    Busy,
    #[error("another program has it open; stop that one first")]
    InUse,
    #[error("it was moved, replaced or deleted while it was open; open it again")]
    Moved,
    #[error("{}: {}", .0.display(), .1)]
    File(std::path::PathBuf, std::io::Error),
    #[error("the disk is full, or a limit on its size is reached; free some space and try again")]
    Full,
    #[error("cannot write {}: its disk is full, or a limit on its size is reached; free some space there", .0.display())]
    NoRoomFor(std::path::PathBuf),
    #[error("it cannot be written; check the permissions of the file and its folder")]
    ReadOnly,
    #[error("it is damaged; restore a backup with `aura restore`")]
    Damaged,
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Sql(rusqlite::Error),
}

impl Error {
    /// After a page fails its MAC, SQLCipher fails whatever comes next, and gives any of these as the reason.
    pub fn may_hide_damage(&self) -> bool {
        match self {
            Self::Sql(error) => error.sqlite_error_code() != Some(ErrorCode::ConstraintViolation),
            other => matches!(other, Self::Damaged | Self::ReadOnly),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => Self::ReadOnly,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) if ran_out_of_room() => Self::Full,
            _ if matches!(error, rusqlite::Error::InvalidColumnType(..)) => Self::Damaged,
            _ => Self::Sql(error),
        }
    }
}

/// SQLite does not always say so, but the system's own error is still the thread's last.
pub(crate) fn ran_out_of_room() -> bool {
    matches!(io::Error::last_os_error().kind(), StorageFull | QuotaExceeded | FileTooLarge)
}
