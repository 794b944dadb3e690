//! Which candidates may be urgent, how many extra cards they get, and whose urgent cards are unwelcome.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::policy::rule::Kinds;
use crate::policy::trust;
use crate::types::time::MINUTE_MS;
use crate::{DAY_MS, HOST, Moment, Priority};

pub const DEFAULT_PER_DAY: u32 = 6;
/// A source's urgent candidates join its urgent card for this long.
pub const JOINING_MS: i64 = MINUTE_MS;

const DISMISSALS_TO_SUGGEST: u32 = 3;
const DISMISSALS_KEPT_MS: i64 = 30 * DAY_MS;

/// Who a candidate or a card is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin<'a> {
    pub agent: &'a str,
    pub source: Option<&'a str>,
}

impl<'a> Origin<'a> {
    /// The name that `urgent.NAME` goes by. An agent answers for all that it proposes, so that it cannot pose as another.
    pub fn name(self) -> &'a str {
        self.source.filter(|_| self.agent == HOST).unwrap_or(self.agent)
    }

    /// The name under which its share of the extra cards is counted. None if it may take them all.
    pub fn share(self) -> Option<&'a str> {
        (self.source.is_some() || !trust::is_first_party(self.agent)).then(|| self.name())
    }
}

/// The person's settings on urgency.
#[derive(Debug, Clone, Default)]
pub struct UrgencySettings {
    pub per_day: Option<u32>,
    pub kinds: Kinds,
    /// The sources and agents that the person has given the right, or taken it from.
    pub rights: BTreeMap<String, bool>,
}

impl UrgencySettings {
    pub fn per_day(&self) -> u32 {
        self.per_day.unwrap_or(DEFAULT_PER_DAY)
    }

    /// How many of a day's extra cards one named source can take.
    pub fn per_source(&self) -> u32 {
        (self.per_day() / 2).max(1)
    }

    /// The priority as it counts: `urgent` is `high` from a source that lacks the right.
    pub fn heeded(&self, origin: Origin, priority: Priority) -> Priority {
        let by_default = || trust::may_be_urgent(origin.agent, origin.source);
        let has_right = || self.rights.get(origin.name()).copied().unwrap_or_else(by_default);
        if priority == Priority::Urgent && !has_right() { Priority::High } else { priority }
    }

    /// Whether such a candidate is urgent, as long as there is a token or an extra card for it.
    pub fn applies_to(&self, origin: Origin, kind: &str, priority: Option<Priority>) -> bool {
        self.is_alarm(origin, kind, priority) && !self.is_barred(origin.name())
    }

    /// The same, also under a strict budget, where nothing passes as urgent.
    pub fn is_alarm(&self, origin: Origin, kind: &str, priority: Option<Priority>) -> bool {
        priority.is_some_and(|own| self.heeded(origin, own) == Priority::Urgent) || self.kinds.contains(kind)
    }

    /// Whether nothing from this source can be urgent.
    pub fn is_barred(&self, name: &str) -> bool {
        self.per_day() == 0 || self.rights.get(name) == Some(&false)
    }
}

/// How many of each source's urgent cards the person has dismissed in a row, and when last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dismissals(BTreeMap<String, (u32, Moment)>);

impl Dismissals {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, name: &str, now: Moment) {
        let (count, last) = self.0.entry(name.to_owned()).or_default();
        (*count, *last) = (*count + 1, now);
    }

    pub fn end_run(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn forget_old(&mut self, now: Moment) {
        self.0.retain(|_, (_, last)| now - *last < DISMISSALS_KEPT_MS);
    }

    /// The sources from which the person may want to take the right, each with its count.
    pub fn unwelcome(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.iter().map(|(name, (count, _))| (&**name, *count)).filter(|(_, count)| *count >= DISMISSALS_TO_SUGGEST)
    }
}
