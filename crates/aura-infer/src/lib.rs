//! Language and embedding models, from local files only.

mod error;
mod gguf;
mod kernels;
mod network;

pub use crate::error::{Error, Result};
pub use crate::gguf::Gguf;
pub use crate::network::{Adapter, Network, Sequence, Speed};
