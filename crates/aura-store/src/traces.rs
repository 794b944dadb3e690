//! Traces. Each read and write is audited.

use aura_audit::Hash;
use aura_core::trace::{Amendment, Fault, Rejected, Valid};
use aura_core::{Moment, TraceId};
use serde_json::value::RawValue;

use crate::{Op, Result, Tx, from_json, random, to_name};

/// A trace's row, and the digest that its content has now.
pub(crate) struct Stored {
    pub payload: String,
    pub digest: Hash,
    pub audit_seq: i64,
    ts_ms: i64,
}

fn digest(salt: &[u8], ts_ms: i64, payload: &[u8], outcome: &[u8]) -> Hash {
    aura_audit::digest(salt, &[&ts_ms.to_be_bytes(), payload, outcome])
}

impl Tx<'_> {
    pub fn trace(&self, id: TraceId, now: Moment) -> Result<Option<Box<RawValue>>> {
        let id = id.to_string();
        let trace = self.one("SELECT payload_json FROM traces WHERE trace_id = ?", [&id], |row| from_json(row, 0))?;
        if trace.is_some() {
            self.audit(Op::Read, &id, None, now)?;
        }
        Ok(trace)
    }

    /// The last `limit` traces, oldest first.
    pub fn traces(&self, limit: Option<i64>, now: Moment) -> Result<Vec<Box<RawValue>>> {
        let sql = "SELECT payload_json FROM traces ORDER BY trace_id DESC LIMIT ?";
        let mut traces = self.all(sql, [limit.unwrap_or(-1)], |row| from_json(row, 0))?;
        traces.reverse();
        self.audit(Op::Read, "traces", None, now)?;
        Ok(traces)
    }

    /// False if there is no such trace.
    pub fn add_correction(&self, id: TraceId, note: &str, now: Moment) -> Result<bool> {
        let id = id.to_string();
        let sql = "INSERT INTO user_correction SELECT trace_id, ?, ? FROM traces WHERE trace_id = ?";
        let added = self.run(sql, (now.ms(), note, &id))? > 0;
        if added {
            self.audit(Op::Correction, &id, None, now)?;
        }
        Ok(added)
    }

    pub(crate) fn add_trace(&self, trace: &Valid) -> Result<()> {
        let sql = "INSERT INTO traces VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        self.write_trace(sql, Op::TraceWrite, trace, trace.at().ms())
    }

    /// Returns the amended trace if it had to be quarantined.
    pub(crate) fn amend_trace(&self, amendment: &Amendment) -> Result<Option<Rejected>> {
        let Some(stored) = self.stored_trace(&amendment.id.to_string())? else { return Ok(None) };
        let sql = "SELECT digest = ? FROM audit_log WHERE seq = ?";
        let is_as_audited = self.one(sql, (stored.digest.to_string(), stored.audit_seq), |row| Ok(row.get(0)?))?;
        let rejected = match amendment.apply(&stored.payload) {
            Ok(trace) if is_as_audited == Some(true) => {
                let sql = "UPDATE traces SET ts = ?2, payload_json = ?3, outcome = ?4, salt = ?5, audit_seq = ?6
                           WHERE trace_id = ?1";
                return self.write_trace(sql, Op::TraceUpdate, &trace, stored.ts_ms).map(|()| None);
            }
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

    pub(crate) fn quarantine(&self, trace: &Rejected) -> Result<()> {
        let id = trace.id.to_string();
        self.run(
            "INSERT INTO quarantine VALUES (?, ?, ?, ?, ?)",
            (&id, trace.at.ms(), &trace.json, &trace.fault.path, &trace.fault.keyword),
        )?;
        self.audit(Op::TraceQuarantine, &id, None, trace.at).map(drop)
    }

    pub(crate) fn stored_trace(&self, id: &str) -> Result<Option<Stored>> {
        self.one("SELECT ts, payload_json, outcome, salt, audit_seq FROM traces WHERE trace_id = ?", [id], |row| {
            // Whatever type an edit left in a column, the digest shows it.
            let bytes = |column| row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default();
            let ts_ms = row.get(0).unwrap_or(i64::MIN);
            Ok(Stored {
                payload: String::from_utf8_lossy(bytes(1)).into_owned(),
                digest: digest(bytes(3), ts_ms, bytes(1), bytes(2)),
                audit_seq: row.get(4).unwrap_or_default(),
                ts_ms,
            })
        })
    }

    fn write_trace(&self, sql: &str, op: Op, trace: &Valid, ts_ms: i64) -> Result<()> {
        let (id, outcome, salt) = (trace.id().to_string(), to_name(trace.outcome()), random::<16>()?);
        let digest = digest(&salt, ts_ms, trace.json().as_bytes(), outcome.as_bytes());
        let audit_seq = self.audit(op, &id, Some(digest), trace.at())?;
        self.run(sql, (&id, ts_ms, trace.json(), outcome, salt, audit_seq)).map(drop)
    }
}
