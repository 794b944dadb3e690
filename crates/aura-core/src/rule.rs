//! Spans of the day, and "tell me when not to" rules.

use std::str::FromStr;

use jiff::civil::{DateTime, Time, Weekday};

use crate::candidate::check_kind;
use crate::{Invalid, Moment, Zone, require};

const DAY_NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// From one time of day up to another, perhaps across midnight: `22:00-07:00`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hours {
    start: Time,
    end: Time,
}

impl Hours {
    pub fn contains(self, time: Time) -> bool {
        if self.start < self.end {
            (self.start..self.end).contains(&time)
        } else {
            time >= self.start || time < self.end
        }
    }

    pub fn end_after(self, now: Moment, zone: &Zone) -> Moment {
        zone.next(self.end, now)
    }
}

impl FromStr for Hours {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim().replace("24:00", "00:00")).ok();
        text.split_once(['-', '–'])
            .and_then(|(start, end)| Some(Self { start: time(start)?, end: time(end)? }))
            .ok_or_else(|| Invalid("hours are written as 22:00-07:00".into()))
    }
}

/// Matches a candidate when every part that it has does: `kind=BUILD_FAILED agent=host hours=22:00-07:00 days=sat,sun`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rule {
    kind: Option<String>,
    agent: Option<String>,
    hours: Option<Hours>,
    days: Option<Vec<Weekday>>,
}

impl Rule {
    pub fn matches(&self, kind: &str, agent: &str, local: DateTime) -> bool {
        // The small hours of an overnight span belong to the day on which it began.
        let began_yesterday = self.hours.is_some_and(|hours| local.time() < hours.start);
        let weekday = if began_yesterday { local.weekday().previous() } else { local.weekday() };
        self.kind.as_deref().is_none_or(|own| own == kind)
            && self.agent.as_deref().is_none_or(|own| own == agent)
            && self.hours.is_none_or(|hours| hours.contains(local.time()))
            && self.days.as_ref().is_none_or(|days| days.contains(&weekday))
    }

    /// When a rule that matches now may stop matching.
    pub fn lifts_after(&self, now: Moment, zone: &Zone) -> Option<Moment> {
        self.hours.map(|hours| hours.end_after(now, zone)).or_else(|| self.days.as_ref().map(|_| zone.next_day(now)))
    }
}

impl FromStr for Rule {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        const FORM: &str = "a rule has one or more of kind=KIND agent=NAME hours=22:00-07:00 days=sat,sun";
        let mut rule = Self::default();
        for part in text.split_whitespace() {
            match part.split_once('=') {
                Some(("kind", kind)) if rule.kind.is_none() => {
                    rule.kind = check_kind(kind).map(|()| Some(kind.into()))?
                }
                Some(("agent", agent)) if rule.agent.is_none() && !agent.is_empty() => rule.agent = Some(agent.into()),
                Some(("hours", hours)) if rule.hours.is_none() => rule.hours = Some(hours.parse()?),
                Some(("days", days)) if rule.days.is_none() => {
                    rule.days = Some(days.split(',').map(weekday).collect::<Result<_, _>>()?);
                }
                _ => return Err(Invalid(FORM.into())),
            }
        }
        require!(rule != Self::default(), "{FORM}");
        Ok(rule)
    }
}

fn weekday(name: &str) -> Result<Weekday, Invalid> {
    let name = name.to_lowercase();
    DAY_NAMES
        .iter()
        .zip(Weekday::Monday.cycle_forward())
        .find_map(|(full, day)| (name.len() >= 3 && full.starts_with(&name)).then_some(day))
        .ok_or_else(|| Invalid("days are written as mon,tue,wed,thu,fri,sat,sun".into()))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn friday_night_runs_into_saturday() {
        let rule: Rule = "hours=22:00-07:00 days=Fri".parse().unwrap();
        let matches = |day, hour| rule.matches("A", "host", date(2026, 5, day).at(hour, 0, 0, 0));
        assert_eq!([matches(8, 6), matches(8, 22), matches(9, 6), matches(9, 7)], [false, true, true, false]);
    }

    #[test]
    fn a_rule_that_says_nothing_or_nonsense_is_refused() {
        for text in ["", "kind=", "colour=red", "hours=late", "days=s", "kind=A kind=B"] {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }
}
