//! Checks the audit log's chain, and the traces and the budget against it, in one pass and constant memory.

use aura_audit::{Break, Head, Row};
use serde::Serialize;

use crate::audit::BUDGET_OPS;
use crate::{Op, Result, Tx};

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub ok: bool,
    /// How many were found sound.
    pub rows: i64,
    pub traces: i64,
    pub problem: Option<String>,
}

impl Tx<'_> {
    pub fn verify(&self) -> Result<Verification> {
        let mut report = Verification::default();
        report.problem = self.first_problem(&mut report)?;
        report.ok = report.problem.is_none();
        Ok(report)
    }

    fn first_problem(&self, report: &mut Verification) -> Result<Option<String>> {
        let sql = "SELECT seq, ts, op, target, digest, hash_chain FROM audit_log ORDER BY seq";
        let mut statement = self.store.connection.prepare(sql)?;
        let mut rows = statement.query([])?;
        let (mut head, mut budget_digest) = (Head::default(), None);
        while let Some(stored) = rows.next()? {
            let text = |column| stored.get_ref(column).ok().and_then(|value| value.as_str().ok()).unwrap_or("\0");
            let ts_ms = stored.get(1).unwrap_or(i64::MIN);
            let row = Row { seq: stored.get(0)?, ts_ms, op: text(2), target: text(3), digest: text(4) };
            head = match head.check(&row, text(5)) {
                Ok(next) => next,
                Err(Break::Missing { seq }) => return Ok(Some(format!("audit row {seq} is missing"))),
                Err(Break::Altered { seq }) => return Ok(Some(format!("audit row {seq} was altered"))),
            };
            if row.op.starts_with(BUDGET_OPS) {
                budget_digest = Some(row.digest.to_owned());
            } else if [Op::TraceWrite.name(), Op::TraceUpdate.name()].contains(&row.op) {
                match self.stored_trace(row.target)? {
                    Some(trace) if trace.audit_seq > row.seq => {}
                    Some(trace) if trace.audit_seq == row.seq && trace.digest.to_string() == row.digest => {
                        report.traces += 1
                    }
                    Some(_) => return Ok(Some(format!("trace {} differs from audit row {}", row.target, row.seq))),
                    None => return Ok(Some(format!("trace {} of audit row {} is missing", row.target, row.seq))),
                }
            }
            report.rows += 1;
        }

        let traces: Option<i64> = self.one("SELECT count(*) FROM traces", [], |row| Ok(row.get(0)?))?;
        Ok(if let Some(unaudited @ 1..) = traces.map(|traces| traces - report.traces) {
            Some(format!("the log has no row for the stored version of {unaudited} of the traces"))
        } else if self.stored_budget_digest()? != budget_digest {
            Some("the Silence Budget differs from its last audit row".into())
        } else {
            None
        })
    }
}
