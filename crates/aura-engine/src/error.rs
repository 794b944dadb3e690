//! The engine's errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Input,
    NotFound,
    Store,
    WrongKey,
    NewerFormat,
    Damaged,
    /// The audit log does not verify.
    Audit,
    /// A bug in Aura.
    Internal,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// Whether the message says which file it is about.
    is_placed: bool,
    pub(crate) may_hide_damage: bool,
}

impl Error {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_placed: false, may_hide_damage: false }
    }

    pub(crate) fn placed(self) -> Self {
        Self { is_placed: true, ..self }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(Kind::Input, message)
    }

    pub(crate) fn not_found(what: &str, id: &str) -> Self {
        Self::new(Kind::NotFound, format!("there is no {what} {id:?}"))
    }

    /// Names the store, if the error is about it.
    pub(crate) fn in_home(self, home: &Path) -> Self {
        if !self.is_placed && matches!(self.kind, Kind::Store | Kind::WrongKey | Kind::NewerFormat | Kind::Damaged) {
            let path = home.join(aura_store::FILE_NAME);
            return Self::new(self.kind, format!("cannot use the store {}: {}", path.display(), self.message));
        }
        self
    }
}

impl From<aura_core::Invalid> for Error {
    fn from(error: aura_core::Invalid) -> Self {
        Self::input(error.0)
    }
}

impl From<aura_infer::Error> for Error {
    fn from(error: aura_infer::Error) -> Self {
        Self::input(error.to_string())
    }
}

impl From<aura_store::Error> for Error {
    fn from(error: aura_store::Error) -> Self {
        let kind = match error {
            aura_store::Error::WrongKey => Kind::WrongKey,
            aura_store::Error::NewerFormat { .. } => Kind::NewerFormat,
            aura_store::Error::File(..) => Kind::Input,
            aura_store::Error::Damaged => Kind::Damaged,
            _ => Kind::Store,
        };
        let is_placed = matches!(error, aura_store::Error::NoRoomFor(_));
        Self { is_placed, may_hide_damage: error.may_hide_damage(), ..Self::new(kind, error.to_string()) }
    }
}

/// Turns a panic into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(Kind::Internal, "Aura hit a bug of its own; the call changed nothing")))
}
