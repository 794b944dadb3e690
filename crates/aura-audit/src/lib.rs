//! Audit rows and the hash chain over them. Nothing here reads a clock, a file or a random source.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// A SHA-256 value, written as lower-case hex. The default, all zeros, is where a chain starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Hash([u8; 32]);

impl fmt::Display for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Hash {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)?;
        Ok(Self(bytes))
    }
}

/// Each field is prefixed with its length, so that no two lists of fields hash alike.
fn hash_fields<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    Hash(hasher.finalize().into())
}

/// Commits to content without revealing it. Once the salt is erased, the content cannot even be guessed.
pub fn digest(salt: &[u8], content: &[&[u8]]) -> Hash {
    hash_fields([b"aura-digest-1", salt].into_iter().chain(content.iter().copied()))
}

/// One row of the log. It holds ids and digests, never content.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub seq: i64,
    pub ts_ms: i64,
    pub op: &'a str,
    pub target: &'a str,
    pub digest: &'a str,
}

/// The end of a chain: the last row's number and hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub seq: i64,
    pub hash: Hash,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Break {
    Missing { seq: i64 },
    Altered { seq: i64 },
}

impl Head {
    /// The head once `row` is appended.
    pub fn after(self, row: &Row) -> Self {
        let (seq, ts_ms) = (row.seq.to_be_bytes(), row.ts_ms.to_be_bytes());
        let fields: [&[u8]; 7] = [
            b"aura-audit-1",
            &self.hash.0,
            &seq,
            &ts_ms,
            row.op.as_bytes(),
            row.target.as_bytes(),
            row.digest.as_bytes(),
        ];
        Self { seq: row.seq, hash: hash_fields(fields) }
    }

    /// Checks that `row`, stored with `hash_chain`, comes next.
    pub fn check(self, row: &Row, hash_chain: &str) -> Result<Self, Break> {
        let next = self.after(row);
        if row.seq != self.seq + 1 {
            Err(Break::Missing { seq: self.seq + 1 })
        } else if hash_chain != next.hash.to_string() {
            Err(Break::Altered { seq: row.seq })
        } else {
            Ok(next)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROW: Row = Row { seq: 1, ts_ms: 1000, op: "read", target: "tr_1", digest: "" };

    #[test]
    fn changing_any_field_breaks_the_chain() {
        let start = Head::default();
        let stored = start.after(&ROW).hash.to_string();
        assert_eq!(start.check(&ROW, &stored), Ok(start.after(&ROW)));
        let edits = [
            Row { ts_ms: 1001, ..ROW },
            Row { op: "write", ..ROW },
            Row { target: "tr_2", ..ROW },
            Row { digest: "00", ..ROW },
            Row { op: "readt", target: "r_1", ..ROW },
        ];
        for row in edits {
            assert_eq!(start.check(&row, &stored), Err(Break::Altered { seq: 1 }), "{row:?}");
        }
    }

    #[test]
    fn a_row_depends_on_those_before_it() {
        let second = Row { seq: 2, ..ROW };
        let stored = Head::default().after(&ROW).after(&second).hash.to_string();
        let forged = Head::default().after(&Row { op: "write", ..ROW });
        assert_eq!(forged.check(&second, &stored), Err(Break::Altered { seq: 2 }));
        assert_eq!(Head::default().check(&second, &stored), Err(Break::Missing { seq: 1 }));
    }

    #[test]
    fn a_digest_depends_on_its_salt() {
        assert_ne!(digest(b"a", &[b"text"]), digest(b"b", &[b"text"]));
    }
}
