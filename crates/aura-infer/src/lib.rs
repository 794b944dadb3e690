//! Language and embedding models, from local files only.

mod error;
#[allow(dead_code, unused_imports)]
mod gguf;
mod network;

pub use crate::error::{Error, Result};
pub use crate::gguf::Gguf;
pub use crate::network::{Adapter, Network, Sequence, Speed};
