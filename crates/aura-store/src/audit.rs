//! Appends to the audit log.

use aura_audit::{Hash, Head, Row};
use aura_core::{BudgetChange, Moment, RunState};

use crate::{Result, Tx};

pub(crate) const BUDGET_OPS: &str = "silence_budget_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Read,
    TraceWrite,
    TraceUpdate,
    TraceQuarantine,
    Correction,
    MemoryRead,
    MemoryWrite,
    Setting,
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
            Self::Correction => "user_correction",
            Self::MemoryRead => "memory_read",
            Self::MemoryWrite => "memory_write",
            Self::Setting => "setting",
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
    /// Appends a row and returns its number. `target` is an id or a name of Aura's own, never anyone's text.
    pub fn audit(&self, op: Op, target: &str, digest: Option<Hash>, now: Moment) -> Result<i64> {
        let head = match self.head.get() {
            Some(head) => head,
            None => self.read_head()?,
        };
        let digest = digest.map(|digest| digest.to_string()).unwrap_or_default();
        let row = Row { seq: head.seq + 1, ts_ms: now.ms(), op: op.name(), target, digest: &digest };
        let head = head.after(&row);
        self.run(
            "INSERT INTO audit_log VALUES (?, ?, ?, ?, ?, ?)",
            (row.seq, row.ts_ms, row.op, row.target, row.digest, head.hash.to_string()),
        )?;
        self.head.set(Some(head));
        Ok(head.seq)
    }

    fn read_head(&self) -> Result<Head> {
        let last = self.one("SELECT seq, hash_chain FROM audit_log ORDER BY seq DESC LIMIT 1", [], |row| {
            // A spoiled row does not stop the engine; verifying names it.
            let hash = row.get_ref(1)?.as_str().ok().and_then(|text| text.parse().ok());
            Ok(Head { seq: row.get(0)?, hash: hash.unwrap_or_default() })
        })?;
        Ok(last.unwrap_or_default())
    }
}
