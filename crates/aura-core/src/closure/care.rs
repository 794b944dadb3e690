//! The cool-off that follows a care override.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Spent;
use super::config::Config;
use super::energy::SLACK;
use super::event::{Event, Name};
use crate::Moment;

pub(super) const STRESSED: &str = "stressed";
/// Two turns that did the same work differ by less than this on the clock.
const JITTER_S: f64 = 0.25;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Care {
    pub(super) cooloff: Option<Cooloff>,
    last_turn: Option<Spent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Cooloff {
    pub reason: String,
    pub since: Moment,
    /// The causes that have yet to clear.
    reported: bool,
    stressed: bool,
    /// Whether a full turn has passed, and the last one cost no more than the one before.
    settled: bool,
}

impl Care {
    pub fn is_at_ease(&self) -> bool {
        self.cooloff.is_none()
    }

    pub(super) fn knows_of_stress(&self) -> bool {
        self.cooloff.as_ref().is_some_and(|cooloff| cooloff.stressed)
    }

    /// An override during a cool-off begins its wait again. Without a host's `reason`, the cause is stress.
    pub(super) fn start(&mut self, reason: Option<&str>, now: Moment, spec: Value) -> Option<Event> {
        let name = reason.unwrap_or(STRESSED);
        let event = Event { name: Name::CareCooloffStarted, data: json!({"reason": name, "budget_spec": spec}) };
        let is_new = self.cooloff.is_none();
        let new = || Cooloff { reason: name.into(), since: now, reported: false, stressed: false, settled: false };
        let cooloff = self.cooloff.get_or_insert_with(new);
        cooloff.reported |= reason.is_some();
        cooloff.stressed |= reason.is_none();
        cooloff.settled = false;
        is_new.then_some(event)
    }

    pub(super) fn clear_report(&mut self) {
        self.cooloff.iter_mut().for_each(|cooloff| cooloff.reported = false);
    }

    pub(super) fn clear_stress(&mut self) {
        self.cooloff.iter_mut().for_each(|cooloff| cooloff.stressed = false);
    }

    /// A turn is full if it began after the last override.
    pub(super) fn end_turn(&mut self, turn: Spent, is_full: bool, config: &Config) {
        let is_no_higher = self.last_turn.replace(turn).is_none_or(|before| {
            let longer_s = turn.seconds - before.seconds;
            let jitter = if longer_s.abs() < JITTER_S { config.gamma * longer_s } else { 0.0 };
            turn.energy - jitter <= before.energy + SLACK
        });
        self.cooloff.iter_mut().for_each(|cooloff| cooloff.settled = is_full && is_no_higher);
    }

    /// Ends the cool-off, if it is due to end.
    pub(super) fn review(&mut self, now: Moment) -> Option<Event> {
        let ended = self.cooloff.take_if(|cooloff| cooloff.settled && !cooloff.reported && !cooloff.stressed)?;
        let elapsed_ms = (now - ended.since).max(0);
        let data = json!({"ri_band_ok": true, "erg_trend_ok": true, "cooloff_elapsed_ms": elapsed_ms});
        Some(Event { name: Name::CareCooloffOk, data })
    }
}
