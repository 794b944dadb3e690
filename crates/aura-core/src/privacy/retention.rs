//! How long each type of data is kept, and when the daily chores are due.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy::described::{Described, described};
use crate::types::memory::NodeType;
use crate::types::time::{DAY_MS, MINUTE_MS};
use crate::{Invalid, Moment, Zone};

const PERIODS_DAYS: [i64; 4] = [7, 30, 90, 365];
const SEAL_DELAY_MS: i64 = 5 * MINUTE_MS;
/// Leaps that add up to more than this may be a wrong clock's.
const LONGEST_TRUSTED_LEAP_DAYS: i64 = 7;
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

    /// Its setting.
    pub(crate) fn key(self) -> String {
        format!("retention.{}", serde_json::json!(self).as_str().unwrap_or_default())
    }

    pub(crate) fn described(self) -> Described {
        let meaning = match self {
            Self::Traces => "Days to keep decisions, with their cards, actions and corrections, and closure records.",
            Self::Conversations => "Days to keep what is remembered of messages and mail.",
            Self::Events => "Days to keep calendar events.",
            Self::Transactions => "Days to keep payments.",
            Self::Health => "Days to keep health readings, and your ratings of them.",
            Self::Counters => "Days to keep the daily counts behind `aura report`, and what taps have taught.",
        };
        described(self.key(), format!("{} or `never`", PERIODS_DAYS.map(|days| days.to_string()).join(", ")), meaning)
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Chores {
    sealed_before: Option<Date>,
    /// The date of the last decision, or before any, of the first signals.
    purged_on: Option<Date>,
    /// The midnights still to pass, for a clock that there was no earlier date to judge by.
    probation_days: u8,
    /// The date from which the clock went back, until it next goes forward.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    left_on: Option<Date>,
    /// The days of the short leaps, less one for each ordinary midnight since.
    #[serde(default)]
    leapt_days: i64,
    /// The leaps in doubt: the date that each left, and the midnights still to pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<(Date, u8)>,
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

    /// Gives a new store a date to judge its first decision's by.
    pub fn note_first_date(&mut self, today: Date) {
        self.purged_on.get_or_insert(today);
    }

    /// If a purge is due, the time that it is to go by. One is due on each new date, unless the clock is in doubt.
    ///
    /// A date that skips others counts as a midnight only if `is_system_time`, as it is for someone who uses Aura now and
    /// then. Such a person always has a leap in doubt, so the purge goes by the date before the earliest.
    pub fn take_purge(&mut self, now: Moment, zone: &Zone, is_system_time: impl Fn() -> bool) -> Option<Moment> {
        let today = zone.date(now);
        let Some(last) = self.purged_on.replace(today) else {
            self.probation_days = PROBATION_DAYS;
            return None;
        };
        if today <= last {
            self.left_on = self.left_on.max((today < last).then_some(last));
            return None;
        }
        // A slow clock that is put right has not leapt.
        let from = self.left_on.take().filter(|left| *left <= today).unwrap_or(last);
        let days = days_between(from, today);
        if days == 0 {
            return None;
        }
        let has_cleared_a_doubt = (days == 1 || is_system_time()) && self.pass_midnight();
        self.leapt_days = if days == 1 { (self.leapt_days - 1).max(0) } else { self.leapt_days + days };
        if self.leapt_days > LONGEST_TRUSTED_LEAP_DAYS {
            self.doubt(from);
        }
        let trusted = self.doubts.iter().map(|(from, _)| *from).fold(today, Date::min);
        let is_due = self.probation_days == 0 && (self.doubts.is_empty() || has_cleared_a_doubt);
        is_due.then(|| now + -days_between(trusted, today) * DAY_MS)
    }

    /// Returns whether that ended a leap's probation.
    fn pass_midnight(&mut self) -> bool {
        self.probation_days = self.probation_days.saturating_sub(1);
        self.doubts.iter_mut().for_each(|(_, days)| *days = days.saturating_sub(1));
        self.doubts.extract_if(.., |(_, days)| *days == 0).count() > 0
    }

    /// Leaps with no midnight between them share one probation.
    fn doubt(&mut self, from: Date) {
        self.leapt_days = 0;
        match self.doubts.last_mut() {
            Some((earlier, PROBATION_DAYS)) => *earlier = from.min(*earlier),
            _ => self.doubts.push((from, PROBATION_DAYS)),
        }
    }

    /// The first midnight or 00:05 after `last`.
    pub(crate) fn next_after(last: Moment, zone: &Zone) -> Moment {
        zone.next_day(last).min(zone.next_day(last + -SEAL_DELAY_MS) + SEAL_DELAY_MS)
    }
}

fn days_between(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_hours() / 24
}
