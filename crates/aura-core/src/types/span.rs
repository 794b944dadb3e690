//! Parts of the week: hours of the day, weekdays, or both.

use std::str::FromStr;

use jiff::civil::{DateTime, Time, Weekday};

use crate::{Invalid, Moment, Zone};

const DAY_NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// From one time of day up to another, perhaps across midnight: `22:00-07:00`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hours {
    start: Time,
    end: Time,
}

impl Hours {
    fn contains(self, time: Time) -> bool {
        if self.start < self.end {
            (self.start..self.end).contains(&time)
        } else {
            time >= self.start || time < self.end
        }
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

/// Weekdays, singly or in ranges: `mon-thu,sun`.
#[derive(Debug, Clone, PartialEq)]
pub struct Days(Vec<Weekday>);

impl FromStr for Days {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut days = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let (first, last) = (weekday(first)?, weekday(last)?);
            days.extend(first.cycle_forward().take(last.since(first) as usize + 1));
        }
        Ok(Self(days))
    }
}

/// With neither part, it is the whole week.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Span {
    pub hours: Option<Hours>,
    pub days: Option<Days>,
}

impl Span {
    /// `mon-fri 22:00-07:00; sat,sun 23:30-09:00`. Either part of each may be left out.
    pub fn several(text: &str) -> Result<Vec<Self>, Invalid> {
        let one = |text: &str| {
            let (days, hours) = text.split_at(text.find(|letter: char| letter.is_ascii_digit()).unwrap_or(text.len()));
            let days = Some(days.trim()).filter(|days| !days.is_empty()).map(str::parse).transpose();
            let hours = Some(hours).filter(|hours| !hours.is_empty()).map(str::parse).transpose();
            Some(Self { hours: hours.ok()?, days: days.ok()? })
        };
        let spans = text.split(';').filter(|part| !part.trim().is_empty()).map(one).collect::<Option<_>>();
        spans.ok_or_else(|| {
            Invalid("hours are written as 22:00-07:00, or as mon-fri 22:00-07:00; sat,sun 23:30-09:00".into())
        })
    }

    pub fn contains(&self, local: DateTime) -> bool {
        // The small hours of an overnight span belong to the day on which it began.
        let began_yesterday = self.hours.is_some_and(|hours| local.time() < hours.start);
        let weekday = if began_yesterday { local.weekday().previous() } else { local.weekday() };
        self.hours.is_none_or(|hours| hours.contains(local.time()))
            && self.days.as_ref().is_none_or(|days| days.0.contains(&weekday))
    }

    /// When a span that holds now may stop holding.
    pub fn end_after(&self, now: Moment, zone: &Zone) -> Option<Moment> {
        self.hours.map(|hours| zone.next(hours.end, now)).or_else(|| self.days.as_ref().map(|_| zone.next_day(now)))
    }
}

fn weekday(name: &str) -> Result<Weekday, Invalid> {
    let name = name.trim().to_lowercase();
    DAY_NAMES
        .iter()
        .zip(Weekday::Monday.cycle_forward())
        .find_map(|(full, day)| (name.len() >= 3 && full.starts_with(&name)).then_some(day))
        .ok_or_else(|| Invalid("days are written as sat,sun or mon-fri".into()))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn each_weekday_can_have_its_own_hours() {
        let spans = Span::several("sun-thu 22:00-07:00; Sat").unwrap();
        let holds = |day, hour| spans.iter().any(|span| span.contains(date(2026, 5, day).at(hour, 0, 0, 0)));
        // The 8th is a Friday.
        assert_eq!(
            [holds(8, 6), holds(8, 23), holds(9, 12), holds(10, 6), holds(10, 22)],
            [true, false, true, false, true]
        );
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["late", "22:00", "mon-", "mon 22:00-07:00 tue", "25:00-26:00"] {
            assert!(Span::several(text).is_err(), "{text}");
        }
    }
}
