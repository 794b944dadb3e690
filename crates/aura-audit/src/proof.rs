//! Proofs that anyone can check, with neither the store nor its key.

use serde::{Deserialize, Serialize};

use crate::{Checkpoint, Hash, Head, Row, merkle, trace_digest};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "proves", rename_all = "snake_case", deny_unknown_fields)]
pub enum Proof {
    /// The row is among those that the checkpoint pins.
    Inclusion {
        checkpoint: Checkpoint,
        row: ProvedRow,
        path: Vec<Hash>,
        #[serde(skip_serializing_if = "Option::is_none")]
        trace: Option<Disclosure>,
    },
    /// The log at `checkpoint` is the log at `earlier`, with rows added and none changed.
    Consistency { checkpoint: Checkpoint, earlier: Checkpoint, path: Vec<Hash> },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProvedRow {
    pub seq: i64,
    pub ts: i64,
    pub op: String,
    pub target: String,
    pub digest: String,
    /// The chain hash of the row before.
    pub previous: Hash,
}

/// The content behind a row's digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Disclosure {
    pub salt: String,
    pub ts: i64,
    pub payload_json: String,
    pub outcome: String,
}

impl Proof {
    /// Without a `trusted` checkpoint this shows only that the proof agrees with the one that it carries.
    pub fn check(&self, trusted: Option<&Checkpoint>) -> bool {
        match self {
            Self::Inclusion { checkpoint, row, path, trace } => {
                let Ok(index) = u64::try_from(row.seq.saturating_sub(1)) else { return false };
                let fields = Row { seq: row.seq, ts_ms: row.ts, op: &row.op, target: &row.target, digest: &row.digest };
                let leaf = merkle::row_leaf(Head { seq: row.seq - 1, hash: row.previous }.after(&fields).hash);
                trusted.is_none_or(|trusted| trusted == checkpoint)
                    && merkle::check_inclusion(leaf, index, checkpoint.size, path, checkpoint.root)
                    && trace.as_ref().is_none_or(|trace| trace.has_digest(&row.digest))
            }
            Self::Consistency { checkpoint, earlier, path } => {
                trusted.is_none_or(|trusted| trusted == earlier || trusted == checkpoint)
                    && earlier.store == checkpoint.store
                    && merkle::check_consistency((earlier.size, earlier.root), (checkpoint.size, checkpoint.root), path)
            }
        }
    }
}

impl Disclosure {
    fn has_digest(&self, digest: &str) -> bool {
        hex::decode(&self.salt).is_ok_and(|salt| {
            trace_digest(&salt, self.ts, self.payload_json.as_bytes(), self.outcome.as_bytes()).is_written(digest)
        })
    }
}
