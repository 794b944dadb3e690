//! Checks the audit log, and the traces, budget and daily roots against it, in one pass and constant memory.

use aura_audit::merkle::{self, Frontier};
use aura_audit::{Break, Checkpoint, Row};
use serde::Serialize;

use crate::audit::BUDGET_OPS;
use crate::{Error, Op, Result, Root, Tx};

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub ok: bool,
    /// How many were found sound.
    pub rows: u64,
    pub traces: u64,
    /// How many rows the checkpoint does not cover.
    pub uncovered: u64,
    pub problem: Option<String>,
    /// The log as it stands, if it is sound.
    #[serde(skip)]
    pub head: Option<Checkpoint>,
}

enum Stop {
    Problem(String),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

macro_rules! ensure {
    ($holds:expr, $($problem:tt)+) => {
        if !$holds {
            return Err(Stop::Problem(format!($($problem)+)));
        }
    };
}

type Checked<T = ()> = std::result::Result<T, Stop>;

struct Pass<'a> {
    tx: &'a Tx<'a>,
    checkpoint: Option<&'a Checkpoint>,
    tree: Frontier,
    pruned: u64,
    /// The daily roots that the pass has yet to reach, and those whose own audit row it has yet to meet. Last first.
    roots_ahead: Vec<&'a Root>,
    seals_ahead: Vec<&'a Root>,
    budget_digest: Option<String>,
    pruned_to: u64,
    report: Verification,
}

impl Tx<'_> {
    pub fn verify(&self, checkpoint: Option<&Checkpoint>) -> Result<Verification> {
        let (tree, _) = self.base()?;
        let (roots, pruned) = (self.roots()?, tree.size());
        let mut pass = Pass {
            tx: self,
            checkpoint,
            tree,
            pruned,
            roots_ahead: roots.iter().rev().filter(|root| root.size >= pruned).collect(),
            seals_ahead: roots.iter().rev().collect(),
            budget_digest: None,
            pruned_to: 0,
            report: Verification::default(),
        };
        match pass.run() {
            Ok(()) => pass.report.ok = true,
            Err(Stop::Problem(problem)) => pass.report.problem = Some(problem),
            Err(Stop::Error(Error::Damaged)) => pass.report.problem = Some("the file is damaged".into()),
            Err(Stop::Error(error)) => return Err(error),
        }
        Ok(pass.report)
    }
}

impl Pass<'_> {
    fn run(&mut self) -> Checked {
        let store = self.tx.store.name();
        if let Some(checkpoint) = self.checkpoint {
            ensure!(checkpoint.store == store, "the checkpoint is of another store");
            ensure!(checkpoint.size >= self.pruned, "rows up to {} were pruned, past the checkpoint", self.pruned);
        }
        self.check_tree()?;
        self.check_rows()?;

        let (size, pinned) = (self.tree.size(), self.checkpoint.map_or(self.pruned, |checkpoint| checkpoint.size));
        ensure!(size >= pinned, "audit row {} is missing: the log was cut short, or an older copy restored", size + 1);
        ensure!(self.pruned_to == self.pruned, "rows up to {} are gone, and no row records that", self.pruned);
        if let Some(root) = self.roots_ahead.last().or(self.seals_ahead.iter().find(|root| root.size >= self.pruned)) {
            return Err(Stop::Problem(format!("the log lacks the rows behind the root of {}", root.date)));
        }
        let traces: i64 = self.tx.one("SELECT count(*) FROM traces", [], |row| Ok(row.get(0)?))?.unwrap_or_default();
        let unaudited = traces as u64 - self.report.traces.min(traces as u64);
        ensure!(unaudited == 0, "the log has no row for the stored version of {unaudited} of the traces");
        ensure!(
            self.tx.stored_budget_digest()? == self.budget_digest,
            "the Silence Budget differs from its last audit row"
        );
        ensure!(self.tx.ledger_matches_budget()?, "the Silence Budget differs from the engine's ledger");
        if let Some(seq) = self.tx.first_altered_closure_row()? {
            return Err(Stop::Problem(format!("a closure record or event differs from audit row {seq}, or is gone")));
        }
        self.report.uncovered = size - pinned;
        self.report.head = Some(Checkpoint { store, size, root: self.tree.root() });
        Ok(())
    }

    fn check_rows(&mut self) -> Checked {
        let sql = "SELECT seq, ts, op, target, digest, hash_chain FROM audit_log ORDER BY seq";
        let mut statement = self.tx.store.connection.prepare(sql)?;
        let mut rows = statement.query([])?;
        let (_, mut head) = self.tx.base()?;
        while let Some(stored) = rows.next()? {
            let text = |column| stored.get_ref(column).ok().and_then(|value| value.as_str().ok()).unwrap_or("\0");
            let ts_ms = stored.get(1).unwrap_or(i64::MIN);
            let row = Row { seq: stored.get(0)?, ts_ms, op: text(2), target: text(3), digest: text(4) };
            head = head.check(&row, text(5)).map_err(|fault| match fault {
                Break::Missing { seq } => Stop::Problem(format!("audit row {seq} is missing")),
                Break::Altered { seq } => Stop::Problem(format!("audit row {seq} was altered")),
            })?;
            self.check_subject(&row)?;
            self.tree.push(merkle::row_leaf(head.hash));
            self.check_tree()?;
            self.report.rows += 1;
        }
        Ok(())
    }

    /// Holds the tree so far to the checkpoint or daily root of its size, if there is one.
    fn check_tree(&mut self) -> Checked {
        let size = self.tree.size();
        if let Some(root) = self.roots_ahead.pop_if(|root| root.size == size) {
            ensure!(root.root == self.tree.root(), "audit rows up to {size} do not give the root of {}", root.date);
        }
        if let Some(checkpoint) = self.checkpoint.filter(|checkpoint| checkpoint.size == size) {
            ensure!(
                checkpoint.root == self.tree.root(),
                "audit rows up to {size} are not those that the checkpoint pins"
            );
        }
        Ok(())
    }

    /// Holds what a row speaks of to the row.
    fn check_subject(&mut self, row: &Row) -> Checked {
        let Row { seq, op, target, digest, .. } = *row;
        if op == Op::TraceWrite.name() || op == Op::TraceUpdate.name() {
            let Some(trace) = self.tx.trace_state(target)? else {
                ensure!(self.tx.was_erased(target)?, "trace {target} of audit row {seq} is missing");
                return Ok(());
            };
            if trace.audit_seq <= seq {
                ensure!(
                    trace.audit_seq == seq && trace.digest.is_written(digest),
                    "trace {target} differs from audit row {seq}"
                );
                self.report.traces += 1;
            }
        } else if op == Op::TraceErase.name() {
            ensure!(self.tx.trace_state(target)?.is_none(), "trace {target}, erased at audit row {seq}, is back");
        } else if op.starts_with(BUDGET_OPS) {
            self.budget_digest = Some(digest.to_owned());
        } else if op == Op::Seal.name() {
            // The rows that sealed the oldest days may have been pruned.
            while self.seals_ahead.pop_if(|root| root.date != target && root.size < self.pruned).is_some() {}
            let is_kept =
                self.seals_ahead.pop().is_some_and(|root| root.date == target && root.root.is_written(digest));
            ensure!(is_kept, "the root of {target} differs from audit row {seq}");
        } else if op == Op::Prune.name() {
            self.pruned_to = target.parse().unwrap_or_default();
        }
        Ok(())
    }
}
