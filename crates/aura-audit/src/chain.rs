//! Audit rows, and the hash chain over them.

use crate::Hash;
use crate::hash::hash_fields;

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
        } else if !next.hash.is_written(hash_chain) {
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
}
