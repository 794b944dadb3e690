//! What can go wrong with a model, in words that say what to do.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: there is no such file", .0.display())]
    Missing(PathBuf),
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("{}: it is not a GGUF model file", .0.display())]
    Foreign(PathBuf),
    #[error("{}: the file is truncated; download or copy it again", .0.display())]
    Truncated(PathBuf),
    /// The file contradicts itself, or lacks something that it needs.
    #[error("{}: the file is damaged: {}", .0.display(), .1)]
    Damaged(PathBuf, String),
    /// The text names what is not supported.
    #[error("{}: Aura does not support {}", .0.display(), .1)]
    Unsupported(PathBuf, String),
    #[error("{}: the adapter does not fit this model: {}", .0.display(), .1)]
    Misfit(PathBuf, String),
    #[error("{needed} LLM tokens do not fit in a context of {capacity}")]
    ContextFull { needed: usize, capacity: usize },
    /// The caller asked for something that makes no sense.
    #[error("{0}")]
    Invalid(String),
    #[error("there is not enough memory for the model: {0}")]
    Memory(io::Error),
    #[error("the model was stopped")]
    Stopped,
    #[error("{0}")]
    Candle(#[from] candle_core::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing(path.to_owned()),
            io::ErrorKind::UnexpectedEof => Self::Truncated(path.to_owned()),
            _ => Self::File(path.to_owned(), error),
        }
    }
}
