//! The person's say in what is learned, beyond their taps on cards.

use aura_core::Learned;
use aura_store::Op;

use crate::lookup::find_entry;
use crate::{Engine, Now, Reply, Result};

impl Engine {
    pub fn learned(&mut self, now: Now) -> Result<Vec<Learned>> {
        self.audit_read(Op::Read, "lessons", now)?;
        Ok(self.read(|arbiter, _, _| Ok(arbiter.learned()))?.value)
    }

    pub fn missed(&mut self, candidate_id: &str, now: Now) -> Result<Reply<()>> {
        self.write(now, |call| {
            call.arbiter.note_missed(&find_entry(call.tx, candidate_id)?, call.now)?;
            call.tx.audit(Op::Correction, "lessons", None, call.now)?;
            Ok(())
        })
    }

    pub fn reset_learning(
        &mut self,
        agent: Option<&str>,
        kind: Option<&str>,
        now: Now,
    ) -> Result<Reply<Vec<(String, String)>>> {
        self.write(now, |call| {
            call.tx.audit(Op::MemoryErase, "lessons", None, call.now)?;
            call.note_erasure();
            Ok(call.arbiter.reset_learning(agent, kind))
        })
    }
}
