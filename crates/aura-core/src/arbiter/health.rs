//! Signs of breakage, which would otherwise look like a quiet day.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::trace::AgentStatus;
use crate::{DAY_MS, Moment};

/// A source is quiet once it has been silent for this many times its longest recent pause.
const QUIET_AFTER_PAUSES: i64 = 2;
/// One heard on fewer days has no rhythm to break.
const REGULAR_DAYS: u32 = 2;
/// After this long a source or an agent is taken to have been removed on purpose.
const RETIRED_MS: i64 = 90 * DAY_MS;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    pub last: Moment,
    /// One bit for each day with a signal, counting back from the day of `last`.
    days: u64,
}

impl Pulse {
    pub fn longest_pause_days(self) -> u32 {
        let active: Vec<u32> = (0..u64::BITS).filter(|day| self.days >> day & 1 == 1).collect();
        active.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(1)
    }

    pub fn is_quiet(self, now: Moment) -> bool {
        let patience_ms = QUIET_AFTER_PAUSES * i64::from(self.longest_pause_days()) * DAY_MS;
        self.days.count_ones() >= REGULAR_DAYS && (patience_ms + 1..RETIRED_MS).contains(&(now - self.last))
    }

    fn beat(&mut self, at: Moment) {
        let days_before = |later: Moment, earlier: Moment| {
            u32::try_from(later.ms().div_euclid(DAY_MS) - earlier.ms().div_euclid(DAY_MS)).unwrap_or(u32::MAX)
        };
        if at > self.last {
            self.days = self.days.checked_shl(days_before(at, self.last)).unwrap_or_default();
            self.last = at;
        }
        self.days |= 1_u64.checked_shl(days_before(self.last, at)).unwrap_or_default();
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Observe,
    Propose,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub since: Moment,
    last: Moment,
    pub status: AgentStatus,
    pub error: Option<String>,
}

impl Trouble {
    pub fn is_current(&self, now: Moment) -> bool {
        now - self.last < RETIRED_MS
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    /// By type of signal.
    pub sources: BTreeMap<String, Pulse>,
    /// The agents whose last turn at a stage went wrong.
    pub troubles: BTreeMap<String, BTreeMap<Stage, Trouble>>,
}

impl Health {
    pub fn hear(&mut self, source: &str, at: Moment, now: Moment) {
        // Importing history starts no source.
        if now - at > DAY_MS && !self.sources.contains_key(source) {
            return;
        }
        let at = at.min(now);
        let pulse = self.sources.entry(source.to_owned()).or_insert(Pulse { last: at, days: 0 });
        // One that lies ahead came from a clock that has since been set back.
        pulse.last = pulse.last.min(now);
        pulse.beat(at);
    }

    pub fn note_turn(&mut self, agent: &str, stage: Stage, status: AgentStatus, error: Option<&str>, now: Moment) {
        if status != AgentStatus::Ok {
            let stages = self.troubles.entry(agent.to_owned()).or_default();
            let since = stages.get(&stage).map_or(now, |trouble| trouble.since);
            stages.insert(stage, Trouble { since, last: now, status, error: error.map(str::to_owned) });
        } else if let Some(stages) = self.troubles.get_mut(agent) {
            stages.remove(&stage);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_quiet_on(day: i64, active_days: &[i64]) -> bool {
        let (mut health, on) = (Health::default(), |day| Moment::default() + day * DAY_MS);
        let now = |active: i64| on(active.max(active_days[0]));
        active_days.iter().for_each(|active| health.hear("sms", on(*active), now(*active)));
        health.sources["sms"].is_quiet(on(day))
    }

    #[test]
    fn a_source_is_judged_by_its_own_rhythm_in_whatever_order_it_came() {
        assert!(!is_quiet_on(5, &[1, 2, 3]) && is_quiet_on(6, &[1, 2, 3]));
        assert!(!is_quiet_on(28, &[14, 0, 7]) && is_quiet_on(29, &[14, 0, 7]));
        assert!(is_quiet_on(204, &[0, 200, 201]));
        assert!(!is_quiet_on(9, &[1]) && !is_quiet_on(100, &[1, 2, 3]));
    }
}
