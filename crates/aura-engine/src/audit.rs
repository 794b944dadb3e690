//! Verifying, checkpoints, daily roots, proofs and pruning.

use aura_audit::{Checkpoint, Proof};
use aura_store::{Op, Root, Tx, Verification};

use crate::call::clock;
use crate::{Engine, Error, Kind, Now, Result};

impl Engine {
    pub fn verify_audit(&mut self, checkpoint: Option<&str>) -> Result<Verification> {
        Ok(self.store.read_afresh()?.verify(read_checkpoint(checkpoint)?.as_ref())?)
    }

    pub fn checkpoint(&mut self) -> Result<String> {
        Ok(verified_head(&self.store.read_afresh()?, None)?.to_string())
    }

    /// Seals any day that is due first, but none that the system's clock has yet to end.
    pub fn roots(&mut self, now: Now) -> Result<Vec<Root>> {
        let reply = self.write(now, |call| {
            call.seal_if_due(call.now.min(clock()?))?;
            Ok(call.tx.roots()?)
        })?;
        Ok(reply.value)
    }

    /// Proves a trace, by its own id or its card's, to be in the log at `checkpoint` or else as it stands.
    pub fn prove(&mut self, id: &str, checkpoint: Option<&str>, with_trace: bool, now: Now) -> Result<Proof> {
        let checkpoint = read_checkpoint(checkpoint)?;
        let find = |tx: &Tx, trace| tx.trace_row(trace)?.ok_or_else(|| Error::not_found("trace", id));
        let found = self.write(now, |call| {
            let trace = call.trace_id(id)?;
            find(call.tx, trace)?;
            if with_trace {
                call.tx.audit(Op::Read, &trace.to_string(), None, call.now)?;
            }
            Ok(trace)
        })?;
        let tx = self.store.read_afresh()?;
        let head = verified_head(&tx, checkpoint.as_ref())?;
        let (checkpoint, (row, content)) = (checkpoint.unwrap_or(head), find(&tx, found.value)?);
        if row.seq as u64 > checkpoint.size {
            return Err(Error::input("the trace was written or changed after that checkpoint; use a later one"));
        }
        Ok(tx.prove_inclusion(row, with_trace.then_some(content), checkpoint)?)
    }

    pub fn prove_consistency(&mut self, earlier: &str) -> Result<Proof> {
        let earlier = earlier.parse().map_err(Error::input)?;
        let tx = self.store.read_afresh()?;
        let head = verified_head(&tx, Some(&earlier))?;
        Ok(tx.prove_consistency(earlier, head)?)
    }

    /// Returns how many rows were pruned.
    pub fn prune(&mut self, checkpoint: &str, now: Now) -> Result<usize> {
        let checkpoint: Checkpoint = checkpoint.parse().map_err(Error::input)?;
        verified_head(&self.store.read_afresh()?, Some(&checkpoint))?;
        Ok(self.write(now, |call| Ok(call.tx.prune(checkpoint.size, call.now)?))?.value)
    }
}

pub fn check_proof(proof: &Proof, checkpoint: Option<&str>) -> Result<bool> {
    Ok(proof.check(read_checkpoint(checkpoint)?.as_ref()))
}

/// Nothing vouches for a log that does not verify.
pub(crate) fn verified_head(tx: &Tx, checkpoint: Option<&Checkpoint>) -> Result<Checkpoint> {
    let Verification { head, problem, .. } = tx.verify(checkpoint)?;
    head.ok_or_else(|| {
        Error::new(Kind::Audit, format!("the audit log does not verify: {}", problem.unwrap_or_default()))
    })
}

fn read_checkpoint(text: Option<&str>) -> Result<Option<Checkpoint>> {
    text.map(str::parse).transpose().map_err(Error::input)
}
