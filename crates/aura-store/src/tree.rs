//! The Merkle tree over the audit log: daily roots, proofs and pruning. Row `seq` is leaf `seq - 1`.

use std::collections::BTreeMap;
use std::ops::Range;

use aura_audit::merkle::{self, Frontier};
use aura_audit::{Checkpoint, Disclosure, Hash, Head, Proof, ProvedRow};
use aura_core::{Date, Moment, TraceId, Zone};
use rusqlite::Row;
use serde::Serialize;

use crate::{Error, Op, Result, Tx, from_json, to_json};

/// The tree over every row up to the end of one day.
#[derive(Debug, Serialize)]
pub struct Root {
    pub date: String,
    pub size: u64,
    pub root: Hash,
    pub checkpoint: Checkpoint,
}

impl Tx<'_> {
    /// Seals each day before `before` that has rows and no root.
    pub fn seal(&self, before: Date, zone: &Zone, now: Moment) -> Result<()> {
        // The frontier is only a shortcut, and `verify` does not check it. One that was edited is built again.
        let sql = "SELECT frontier_json, root, size FROM audit_roots ORDER BY rowid DESC LIMIT 1";
        let sealed = self
            .one(sql, [], |row| {
                let stated = (hash_in(row, 1), row.get::<_, i64>(2)? as u64);
                Ok(from_json::<Frontier>(row, 0).ok().filter(|tree| (tree.root(), tree.size()) == stated))
            })?
            .flatten();
        let (base, _) = self.base()?;
        let mut tree: Frontier = sealed.filter(|sealed: &Frontier| sealed.size() > base.size()).unwrap_or(base);

        // A day ends with its last row. Rows that a wrong clock stamped go with whichever day surrounds them.
        let mut ends = BTreeMap::new();
        self.each("SELECT seq, ts FROM audit_log WHERE seq > ? ORDER BY seq", [tree.size() as i64], |row| {
            if let Ok(at) = Moment::from_ms(row.get(1).unwrap_or(i64::MIN)) {
                ends.insert(zone.date(at), row.get::<_, i64>(0)? as u64);
            }
            Ok(())
        })?;
        for (date, size) in ends.range(..before).map(|(date, size)| (date.to_string(), *size)) {
            let is_sealed = self.one("SELECT 1 FROM audit_roots WHERE date = ?", [&date], |_| Ok(()))?.is_some();
            if size > tree.size() && !is_sealed {
                self.grow(tree.size()..size, &mut tree)?;
                let row = (&date, size as i64, tree.root().to_string(), to_json(&tree));
                self.run("INSERT INTO audit_roots VALUES (?, ?, ?, ?)", row)?;
                self.audit(Op::Seal, &date, Some(tree.root()), now)?;
            }
        }
        Ok(())
    }

    /// In the order that they were sealed.
    pub fn roots(&self) -> Result<Vec<Root>> {
        self.all("SELECT date, size, root FROM audit_roots ORDER BY rowid", [], |row| {
            let (size, root) = (row.get::<_, i64>(1)? as u64, hash_in(row, 2));
            Ok(Root { date: row.get(0)?, size, root, checkpoint: Checkpoint { store: self.store.name(), size, root } })
        })
    }

    /// The row that holds a trace's latest digest, and the content behind it.
    pub fn trace_row(&self, id: TraceId) -> Result<Option<(ProvedRow, Disclosure)>> {
        let sql = "SELECT seq, log.ts, op, target, digest, lower(hex(salt)), traces.ts, payload_json, outcome
                   FROM traces JOIN audit_log log ON seq = audit_seq WHERE serial = ?";
        self.one(sql, [id.0], |row| {
            let seq = row.get(0)?;
            let previous = self.chain_hash(seq - 1)?;
            Ok((
                ProvedRow { seq, ts: row.get(1)?, op: row.get(2)?, target: row.get(3)?, digest: row.get(4)?, previous },
                Disclosure { salt: row.get(5)?, ts: row.get(6)?, payload_json: row.get(7)?, outcome: row.get(8)? },
            ))
        })
    }

    /// The checkpoint must be one that this log verifies against, and must cover the row.
    pub fn prove_inclusion(&self, row: ProvedRow, trace: Option<Disclosure>, checkpoint: Checkpoint) -> Result<Proof> {
        let path = self.hashes(merkle::inclusion_ranges(row.seq as u64 - 1, checkpoint.size))?;
        Ok(Proof::Inclusion { checkpoint, row, path, trace })
    }

    pub fn prove_consistency(&self, earlier: Checkpoint, checkpoint: Checkpoint) -> Result<Proof> {
        let path = self.hashes(merkle::consistency_ranges(earlier.size, checkpoint.size))?;
        Ok(Proof::Consistency { checkpoint, earlier, path })
    }

    /// Deletes rows up to `size`, short of any that a kept trace or the budget is checked against. Returns how many.
    pub fn prune(&self, size: u64, now: Moment) -> Result<usize> {
        let sql = "SELECT min(?1, coalesce((SELECT min(audit_seq) - 1 FROM traces), ?1),
                              coalesce((SELECT min(audit_seq) - 1 FROM closure_sessions), ?1),
                              coalesce((SELECT min(audit_seq) - 1 FROM closure_events), ?1),
                              coalesce((SELECT max(seq) - 1 FROM audit_log WHERE op GLOB 'silence_budget_*'), ?1))";
        let last: i64 = self.one(sql, [size as i64], |row| Ok(row.get(0)?))?.unwrap_or_default();
        let (mut tree, base) = self.base()?;
        if last <= base.seq {
            return Ok(0);
        }
        self.grow(tree.size()..last as u64, &mut tree)?;
        let hash_chain = self.chain_hash(last)?.to_string();
        self.audit(Op::Prune, &last.to_string(), Some(tree.root()), now)?;
        self.run("DELETE FROM audit_base", [])?;
        self.run("INSERT INTO audit_base VALUES (?, ?)", (to_json(&tree), hash_chain))?;
        self.run("DELETE FROM erased_traces WHERE audit_seq <= ?", [last])?;
        self.run("DELETE FROM audit_log WHERE seq <= ?", [last])
    }

    /// The tree and the chain over the pruned rows. Both are empty until something is pruned.
    pub(crate) fn base(&self) -> Result<(Frontier, Head)> {
        let base = self.one("SELECT frontier_json, hash_chain FROM audit_base", [], |row| {
            let tree: Frontier = from_json(row, 0)?;
            let seq = tree.size().try_into().map_err(|_| Error::Damaged)?;
            Ok((tree, Head { seq, hash: hash_in(row, 1) }))
        })?;
        Ok(base.unwrap_or_default())
    }

    fn chain_hash(&self, seq: i64) -> Result<Hash> {
        let stored = self.one("SELECT hash_chain FROM audit_log WHERE seq = ?", [seq], |row| Ok(hash_in(row, 0)))?;
        stored.map_or_else(|| Ok(self.base()?.1.hash), Ok)
    }

    fn hashes(&self, ranges: Vec<Range<u64>>) -> Result<Vec<Hash>> {
        let (base, _) = self.base()?;
        let hash = |range: Range<u64>| {
            let mut tree = base.within(&range);
            self.grow(range.start.max(base.size())..range.end, &mut tree)?;
            Ok(tree.root())
        };
        ranges.into_iter().map(hash).collect()
    }

    fn grow(&self, leaves: Range<u64>, tree: &mut Frontier) -> Result<()> {
        let sql = "SELECT hash_chain FROM audit_log WHERE seq > ? AND seq <= ? ORDER BY seq";
        self.each(sql, [leaves.start as i64, leaves.end as i64], |row| {
            tree.push(merkle::row_leaf(hash_in(row, 0)));
            Ok(())
        })
    }
}

/// A spoiled hash does not stop the engine; verifying names it.
pub(crate) fn hash_in(row: &Row, column: usize) -> Hash {
    row.get_ref(column).ok().and_then(|value| value.as_str().ok()?.parse().ok()).unwrap_or_default()
}
