//! How long each type of data is kept, and when the daily chores are due.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::memory::NodeType;
use crate::types::time::{DAY_MS, MINUTE_MS};
use crate::{Invalid, Moment, Zone};

const PERIODS_DAYS: [i64; 4] = [7, 30, 90, 365];
const SEAL_DELAY_MS: i64 = 5 * MINUTE_MS;
/// A leap further than this is more likely a wrong clock than a long absence.
const LONGEST_TRUSTED_LEAP_DAYS: i64 = 366;
/// How many midnights a clock that leapt must then pass before anything is purged by it.
const PROBATION_DAYS: u8 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// With their cards, candidates, actions and corrections.
    Traces,
    Conversations,
    Events,
    Transactions,
    Health,
    Counters,
}

impl Class {
    pub const ALL: [Self; 6] =
        [Self::Traces, Self::Conversations, Self::Events, Self::Transactions, Self::Health, Self::Counters];

    pub(crate) fn from_name(name: &str) -> Result<Self, Invalid> {
        serde_json::from_value(name.into()).map_err(|_| {
            Invalid("retention is set for traces, conversations, events, transactions, health or counters".into())
        })
    }

    pub(crate) fn default_period(self) -> Period {
        Period::Days(match self {
            Self::Traces | Self::Conversations => 30,
            Self::Events => 90,
            Self::Transactions | Self::Health | Self::Counters => 365,
        })
    }

    /// The other node types name people, places and apps, and last as long as something links to them.
    pub fn node_types(self) -> &'static [NodeType] {
        match self {
            Self::Traces => &[NodeType::Trace, NodeType::Action],
            Self::Conversations => &[NodeType::Conversation],
            Self::Events => &[NodeType::Event],
            Self::Transactions => &[NodeType::Transaction],
            Self::Health => &[NodeType::HealthSnapshot],
            Self::Counters => &[],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Period {
    Never,
    #[serde(untagged)]
    Days(i64),
}

impl Period {
    pub fn from_value(value: &Value) -> Result<Self, Invalid> {
        match value.as_i64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(days) if PERIODS_DAYS.contains(&days) => Ok(Self::Days(days)),
            _ if value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("never")) => Ok(Self::Never),
            _ => Err(Invalid("a retention is 7, 30, 90 or 365 days, or never".into())),
        }
    }

    /// What is older than this has been kept long enough.
    pub fn cutoff(self, now: Moment) -> Option<Moment> {
        match self {
            Self::Days(days) => Some(now + -days * DAY_MS),
            Self::Never => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Chores {
    sealed_before: Option<Date>,
    purged_on: Option<Date>,
    probation_days: u8,
    /// Set while the files may still hold the bytes of something that was erased.
    pub unscrubbed_since: Option<Moment>,
    /// Counts the person's erasures, so that every process knows to drop the private text that it holds.
    #[serde(default)]
    pub(crate) erasures: u64,
}

impl Chores {
    /// If a seal is due, the date before which days are to be sealed. A day is sealed at 00:05 on the next.
    pub fn take_seal(&mut self, now: Moment, zone: &Zone) -> Option<Date> {
        let before = zone.date(now + -SEAL_DELAY_MS);
        (self.sealed_before.replace(before) != Some(before)).then_some(before)
    }

    /// Whether to purge: once on each new date, unless the clock is in doubt.
    pub fn take_purge(&mut self, today: Date) -> bool {
        let last = *self.purged_on.get_or_insert(today);
        if today <= last {
            return false;
        }
        self.purged_on = Some(today);
        let leapt = today.duration_since(last).as_hours() / 24 > LONGEST_TRUSTED_LEAP_DAYS;
        self.probation_days = if leapt { PROBATION_DAYS } else { self.probation_days.saturating_sub(1) };
        self.probation_days == 0
    }

    /// A clock that was far ahead has gone back. It may still be wrong, so a probation goes on.
    pub(crate) fn rebase(&mut self, today: Date) {
        self.purged_on = Some(today);
    }

    /// The first midnight or 00:05 after `last`.
    pub(crate) fn next_after(last: Moment, zone: &Zone) -> Moment {
        zone.next_day(last).min(zone.next_day(last + -SEAL_DELAY_MS) + SEAL_DELAY_MS)
    }
}
