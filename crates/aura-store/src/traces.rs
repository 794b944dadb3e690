//! Traces. Each read and write is audited.

use aura_audit::{Hash, trace_digest};
use aura_core::trace::{Amendment, Fault, Rejected, Valid};
use aura_core::{Moment, TraceId};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Op, Result, Tx, from_json, random, to_name};

/// The digest that a trace's content has now, and the row of the log that should hold it.
pub(crate) struct TraceState {
    pub digest: Hash,
    pub audit_seq: i64,
    ts_ms: i64,
}

impl Tx<'_> {
    pub fn trace(&self, id: TraceId, now: Moment) -> Result<Option<Box<RawValue>>> {
        let trace = self.one("SELECT payload_json FROM traces WHERE serial = ?", [id.0], |row| from_json(row, 0))?;
        if trace.is_some() {
            self.audit(Op::Read, &id.to_string(), None, now)?;
        }
        Ok(trace)
    }

    /// The last `limit` traces, oldest first.
    pub fn traces(&self, limit: Option<i64>, now: Moment) -> Result<Vec<Box<RawValue>>> {
        let sql = "SELECT payload_json FROM traces ORDER BY serial DESC LIMIT ?";
        let mut traces = self.all(sql, [limit.unwrap_or(-1)], |row| from_json(row, 0))?;
        traces.reverse();
        self.audit(Op::Read, "traces", None, now)?;
        Ok(traces)
    }

    /// The caller audits this.
    pub fn traces_after(&self, id: Option<TraceId>, limit: u32) -> Result<Vec<Value>> {
        let sql = "SELECT payload_json FROM traces WHERE serial > ? ORDER BY serial LIMIT ?";
        self.all(sql, (id.map_or(i64::MIN, |id| id.0), limit), |row| from_json(row, 0))
    }

    /// False if there is no such trace.
    pub fn add_correction(&self, id: TraceId, note: &str, now: Moment) -> Result<bool> {
        let sql = "INSERT INTO user_correction SELECT trace_id, ?, ? FROM traces WHERE serial = ?";
        let added = self.run(sql, (now.ms(), note, id.0))? > 0;
        if added {
            self.audit(Op::Correction, &id.to_string(), None, now)?;
        }
        Ok(added)
    }

    pub(crate) fn add_trace(&self, trace: &Valid) -> Result<()> {
        let sql = "INSERT INTO traces VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
        self.write_trace(sql, Op::TraceWrite, trace, trace.at().ms())
    }

    /// Returns the amended trace if it had to be quarantined.
    pub(crate) fn amend_trace(&self, amendment: &Amendment) -> Result<Option<Rejected>> {
        let id = amendment.id.to_string();
        let Some(stored) = self.trace_state(&id)? else { return Ok(None) };
        let sql = "SELECT CAST(payload_json AS BLOB) FROM traces WHERE serial = ?";
        let payload: Vec<u8> = self.one(sql, [amendment.id.0], |row| Ok(row.get(0)?))?.unwrap_or_default();
        let rejected = match amendment.apply(&String::from_utf8_lossy(&payload)) {
            Ok(trace) if self.rewrite_trace(&stored, &trace)? => return Ok(None),
            // A fresh digest would hide that someone had edited it.
            Ok(trace) => {
                let fault = Fault { path: String::new(), keyword: "digest".into() };
                Rejected { id: trace.id(), at: trace.at(), json: trace.json().to_owned(), fault }
            }
            Err(rejected) => rejected,
        };
        self.quarantine(&rejected)?;
        Ok(Some(rejected))
    }

    /// False, and nothing is written, if the stored one is not as it was audited.
    pub(crate) fn rewrite_trace(&self, stored: &TraceState, trace: &Valid) -> Result<bool> {
        let sql = "SELECT 1 FROM audit_log WHERE digest = ? AND seq = ?";
        let is_as_audited = self.one(sql, (stored.digest.to_string(), stored.audit_seq), |_| Ok(()))?.is_some();
        if is_as_audited {
            let sql = "UPDATE traces SET ts = ?2, payload_json = ?3, outcome = ?4, salt = ?5, audit_seq = ?6
                       WHERE trace_id = ?1 AND serial = ?7";
            self.write_trace(sql, Op::TraceUpdate, trace, stored.ts_ms)?;
        }
        Ok(is_as_audited)
    }

    pub(crate) fn quarantine(&self, trace: &Rejected) -> Result<()> {
        let id = trace.id.to_string();
        self.run(
            "INSERT INTO quarantine VALUES (?, ?, ?, ?, ?)",
            (&id, trace.at.ms(), &trace.json, &trace.fault.path, &trace.fault.keyword),
        )?;
        self.audit(Op::TraceQuarantine, &id, None, trace.at).map(drop)
    }

    /// Whether the log records that this trace was erased.
    pub(crate) fn was_erased(&self, id: &str) -> Result<bool> {
        let sql =
            "SELECT 1 FROM erased_traces JOIN audit_log ON seq = audit_seq WHERE (trace_id, target, op) = (?1, ?1, ?2)";
        Ok(self.one(sql, [id, Op::TraceErase.name()], |_| Ok(()))?.is_some())
    }

    pub(crate) fn trace_state(&self, id: &str) -> Result<Option<TraceState>> {
        let Ok(TraceId(serial)) = id.parse() else { return Ok(None) };
        let sql = "SELECT ts, payload_json, outcome, salt, audit_seq FROM traces WHERE serial = ? AND trace_id = ?";
        self.one(sql, (serial, id), |row| {
            // Whatever type an edit left in a column, the digest shows it.
            let bytes = |column| row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default();
            let ts_ms = row.get(0).unwrap_or(i64::MIN);
            Ok(TraceState {
                digest: trace_digest(bytes(3), ts_ms, bytes(1), bytes(2)),
                audit_seq: row.get(4).unwrap_or_default(),
                ts_ms,
            })
        })
    }

    fn write_trace(&self, sql: &str, op: Op, trace: &Valid, ts_ms: i64) -> Result<()> {
        let (id, outcome, salt) = (trace.id().to_string(), to_name(trace.outcome()), random::<16>()?);
        let digest = trace_digest(&salt, ts_ms, trace.json().as_bytes(), outcome.as_bytes());
        let audit_seq = self.audit(op, &id, Some(digest), trace.at())?;
        self.run(sql, (&id, ts_ms, trace.json(), outcome, salt, audit_seq, trace.id().0)).map(drop)
    }
}
