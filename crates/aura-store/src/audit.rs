//! Appends to the audit log.

use aura_audit::{Hash, Head, Row};
use aura_core::{BudgetChange, Moment, RunState};

use crate::tree::hash_in;
use crate::{Result, Tx};

pub(crate) const BUDGET_OPS: &str = "silence_budget_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Read,
    TraceWrite,
    TraceUpdate,
    TraceQuarantine,
    TraceErase,
    Correction,
    MemoryErase,
    Purge,
    Seal,
    Prune,
    Backup,
    Restore,
    KeyChange,
    MemoryRead,
    MemoryWrite,
    Setting,
    Send,
    ClosureRecord,
    ClosureEvent,
    ClosureErase,
    AdapterPromote,
    AdapterRollBack,
    AdapterExport,
    Budget(BudgetChange),
    Action(RunState),
}

impl Op {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::TraceWrite => "trace_write",
            Self::TraceUpdate => "trace_update",
            Self::TraceQuarantine => "trace_quarantine",
            Self::TraceErase => "trace_erase",
            Self::MemoryErase => "memory_erase",
            Self::Purge => "purge",
            Self::Seal => "merkle_root",
            Self::Prune => "audit_prune",
            Self::Backup => "backup",
            Self::Restore => "restore",
            Self::KeyChange => "key_change",
            Self::Budget(BudgetChange::Restore) => "silence_budget_restore",
            Self::Correction => "user_correction",
            Self::MemoryRead => "memory_read",
            Self::MemoryWrite => "memory_write",
            Self::Setting => "setting",
            Self::Send => "send",
            Self::ClosureRecord => "closure_record",
            Self::ClosureEvent => "closure_event",
            Self::ClosureErase => "closure_erase",
            Self::AdapterPromote => "adapter_promote",
            Self::AdapterRollBack => "adapter_roll_back",
            Self::AdapterExport => "adapter_export",
            Self::Budget(BudgetChange::Open) => "silence_budget_open",
            Self::Budget(BudgetChange::Reset) => "silence_budget_reset",
            Self::Budget(BudgetChange::Rebase) => "silence_budget_rebase",
            Self::Budget(BudgetChange::Spend) => "silence_budget_spend",
            Self::Budget(BudgetChange::Refund) => "silence_budget_refund",
            Self::Budget(BudgetChange::Ceiling) => "silence_budget_ceiling",
            Self::Action(RunState::Intent) => "action_intent",
            Self::Action(RunState::Started) => "action_started",
            Self::Action(RunState::Done) => "action_done",
            Self::Action(RunState::Failed) => "action_failed",
        }
    }
}

impl Tx<'_> {
    /// Appends a row and returns its number. `target` is an id, or a name of Aura's own or of a connection, never anyone's text.
    pub fn audit(&self, op: Op, target: &str, digest: Option<Hash>, now: Moment) -> Result<i64> {
        let head = match self.head.get() {
            Some(head) => head,
            None => self.read_head()?,
        };
        let digest = digest.map(|digest| digest.to_string()).unwrap_or_default();
        let row = Row { seq: head.seq + 1, ts_ms: now.ms(), op: op.name(), target, digest: &digest };
        let head = head.after(&row);
        let values = (row.seq, row.ts_ms, row.op, row.target, row.digest, head.hash.to_string());
        self.bookkeeping(|| self.run("INSERT INTO audit_log VALUES (?, ?, ?, ?, ?, ?)", values))?;
        self.head.set(Some(head));
        Ok(head.seq)
    }

    fn read_head(&self) -> Result<Head> {
        let last = self.one("SELECT seq, hash_chain FROM audit_log ORDER BY seq DESC LIMIT 1", [], |row| {
            Ok(Head { seq: row.get(0)?, hash: hash_in(row, 1) })
        })?;
        Ok(last.unwrap_or_default())
    }
}
