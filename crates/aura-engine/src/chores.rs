//! The daily work: sealing yesterday, applying retention, and scrubbing the files of what was erased.

use std::time::{Duration, Instant};

use aura_core::{DAY_MS, Moment};
use aura_store::Purged;

use crate::call::{Call, clock};
use crate::{Engine, Now, Reply, Result};

/// An offer is kept quick, and leaves the scrub to a tick or to closing, for up to this long.
const SCRUB_PATIENCE_MS: i64 = 7 * DAY_MS;
const SCRUB_RETRY: Duration = Duration::from_secs(3600);

impl Engine {
    /// Applies retention now, trusting the clock.
    pub fn purge(&mut self, now: Now) -> Result<Reply<Purged>> {
        let reply = self.write(now, |call| {
            call.turn_day()?;
            call.arbiter.run_timers(call.now);
            call.purge(call.now)
        })?;
        self.scrub_after_erasing(now)?;
        Ok(reply)
    }

    /// When a tick would next purge or seal.
    pub fn next_chore(&mut self) -> Result<Option<i64>> {
        Ok(self.read(|arbiter, _, _| Ok(arbiter.next_chore().map(Moment::ms)))?.value)
    }

    /// Scrubs the files, if anything was erased since the last time.
    pub(crate) fn scrub(&mut self, now: Now) -> Result<()> {
        let Some(erased) = self.unscrubbed_since() else { return Ok(()) };
        self.store.scrub()?;
        let clear = |call: &mut Call| {
            // If another engine has erased more meanwhile, the mark is still needed.
            call.arbiter.chores().unscrubbed_since.take_if(|since| *since == erased);
            Ok(())
        };
        self.write(now, clear).map(drop)
    }

    /// The erasure that came before is committed, and an error must not say otherwise.
    pub(crate) fn scrub_after_erasing(&mut self, now: Now) -> Result<()> {
        self.read(|_, _, _| Ok(())).and_then(|_| self.scrub(now)).map_err(|mut error| {
            error.message += ". The change is made, but its old bytes stay in the files until `aura purge` or a tick";
            error
        })
    }

    /// The decision that came before is committed, so a scrub that fails here is only put off.
    pub(crate) fn scrub_after_deciding(&mut self, now: Now, is_tick: bool) {
        let is_overdue = |since: Moment| crate::call::moment(now).is_ok_and(|now| now - since > SCRUB_PATIENCE_MS);
        let is_due = self.unscrubbed_since().is_some_and(|since| is_tick || is_overdue(since));
        let may_retry = self.scrub_failed_at.is_none_or(|at| at.elapsed() > SCRUB_RETRY);
        // A replay passes many midnights, and scrubs once, on closing.
        if is_due && may_retry && self.options.deadlines {
            self.scrub_failed_at = self.scrub(now).is_err().then(Instant::now);
        }
    }
}

impl Call<'_> {
    /// Ends each deciding call, when whatever has lapsed is closed.
    pub(crate) fn do_chores(&mut self) -> Result<()> {
        self.seal_if_due(self.now)?;
        let (now, is_live) = (self.now, self.options.deadlines);
        let is_system_time = || is_live && clock().is_ok_and(|system| (system - now).abs() < DAY_MS);
        if let Some(as_of) = self.arbiter.chores().take_purge(now, self.zone, is_system_time) {
            self.purge(as_of)?;
        }
        Ok(())
    }

    pub(crate) fn seal_if_due(&mut self, as_of: Moment) -> Result<()> {
        match self.arbiter.chores().take_seal(as_of, self.zone) {
            Some(before) => Ok(self.tx.bookkeeping(|| self.tx.seal(before, self.zone, self.now))?),
            None => Ok(()),
        }
    }

    pub(crate) fn note_erasure(&mut self) {
        let since = &mut self.arbiter.chores().unscrubbed_since;
        // Each erasure moves the mark, if only by a millisecond, so that a scrub can tell that it missed one.
        *since = Some(since.map_or(self.now, |since| since.min(self.now) + -1));
    }

    fn purge(&mut self, as_of: Moment) -> Result<Purged> {
        self.flush()?;
        let purged = self.tx.purge(self.arbiter.settings(), self.zone, as_of, self.now)?;
        self.arbiter.purge_evidence(as_of);
        if purged.any {
            self.note_erasure();
        }
        Ok(purged)
    }
}
