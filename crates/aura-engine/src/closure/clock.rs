//! A session's clock.

use std::time::Instant;

use aura_core::Moment;

use crate::call::moment;
use crate::{Now, Result};

/// It runs by itself, unmoved by changes to the wall clock, until a call gives a time. From then on the caller is
/// its clock, and a call that gives none takes no time.
pub(super) struct Clock {
    last: Moment,
    running: Option<Instant>,
}

impl Clock {
    pub fn start(at: Moment, now: Now) -> Self {
        Self { last: at, running: now.is_none().then(Instant::now) }
    }

    pub fn last(&self) -> Moment {
        self.last
    }

    /// The seconds since it was last read.
    pub fn read(&mut self, now: Now) -> Result<f64> {
        if now.is_none() && self.running.is_none() {
            return Ok(0.0);
        }
        let before = std::mem::replace(&mut self.last, moment(now)?);
        match self.running.take().filter(|_| now.is_none()) {
            Some(since) => Ok(self.running.insert(Instant::now()).duration_since(since).as_secs_f64()),
            None => Ok((self.last - before).max(0) as f64 / 1000.0),
        }
    }
}
