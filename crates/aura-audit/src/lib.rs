//! The audit log's mathematics. Nothing here reads a clock, a file or a random source.
//!
//! Rows form a hash chain, and their chain hashes are the leaves of one RFC 6962 Merkle tree.

mod chain;
mod checkpoint;
mod hash;
pub mod merkle;
mod proof;

pub use chain::{Break, Head, Row};
pub use checkpoint::Checkpoint;
pub use hash::{Hash, digest, trace_digest};
pub use proof::{Disclosure, Proof, ProvedRow};
