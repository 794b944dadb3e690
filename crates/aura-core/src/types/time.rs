//! Instants, and the person's zone.

use std::fmt;
use std::ops::{Add, Sub};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Invalid, require};

pub const SECOND_MS: i64 = 1000;
pub const MINUTE_MS: i64 = 60 * SECOND_MS;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
pub const DAY_MS: i64 = 24 * HOUR_MS;

/// The years 1899 to 9000, which leaves all date arithmetic far from its limits.
const RANGE_MS: std::ops::Range<i64> = -2_240_524_800_000..221_876_928_000_000;

/// Milliseconds since the epoch. Stored as a number, and also read from RFC 3339 text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Moment(i64);

impl Moment {
    pub fn from_ms(ms: i64) -> Result<Self, Invalid> {
        require!(RANGE_MS.contains(&ms), "a time must lie between the years 1900 and 9000");
        Ok(Self(ms))
    }

    /// From a float that stands for whole microseconds, as Python's do.
    pub fn from_seconds(seconds: f64) -> Result<Self, Invalid> {
        Self::from_ms(((seconds * 1e6).round() as i64).div_euclid(1000))
    }

    pub fn ms(self) -> i64 {
        self.0
    }

    pub fn in_utc(self) -> String {
        self.timestamp().to_string()
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).expect("a moment is in range")
    }
}

impl Add<i64> for Moment {
    type Output = Self;

    fn add(self, span_ms: i64) -> Self {
        Self(self.0 + span_ms)
    }
}

impl Sub for Moment {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Moment;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a time with a time zone")
            }

            fn visit_i64<E: de::Error>(self, ms: i64) -> Result<Moment, E> {
                // A stored deadline may lie a little past the last time that a caller can give.
                Moment::from_ms(ms).or_else(|_| Moment::from_ms(ms.saturating_sub(7 * DAY_MS))).map_err(E::custom)?;
                Ok(Moment(ms))
            }

            fn visit_u64<E: de::Error>(self, ms: u64) -> Result<Moment, E> {
                self.visit_i64(ms.try_into().unwrap_or(i64::MAX))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Moment, E> {
                let time: Timestamp = text.parse().map_err(|_| E::custom("expected a time with a time zone"))?;
                Moment::from_ms(time.as_millisecond()).map_err(E::custom)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

/// An IANA zone or a fixed offset.
#[derive(Debug, Clone)]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl Zone {
    /// `offset` is such as `+05:30`.
    pub fn from_offset(offset: &str) -> Option<Self> {
        let sign = match offset.as_bytes().first()? {
            b'+' => 1,
            b'-' => -1,
            _ => return None,
        };
        let time = Time::strptime("%H:%M", &offset[1..]).ok()?;
        let seconds = sign * (i32::from(time.hour()) * 3600 + i32::from(time.minute()) * 60);
        Some(Self::fixed(Offset::from_seconds(seconds).ok()?))
    }

    /// The caller looks the rules up, since that may read a file. Rules without a name are frozen at `now`.
    pub fn from_rules(rules: TimeZone, now: Moment) -> Self {
        match rules.iana_name() {
            Some(name) => Self { name: name.to_owned(), rules },
            None => Self::fixed(rules.to_offset(now.timestamp())),
        }
    }

    fn fixed(offset: Offset) -> Self {
        let minutes = offset.seconds().abs() / 60;
        let sign = if offset.is_negative() { '-' } else { '+' };
        Self { name: format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60), rules: TimeZone::fixed(offset) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn local(&self, moment: Moment) -> DateTime {
        self.rules.to_datetime(moment.timestamp())
    }

    pub fn date(&self, moment: Moment) -> Date {
        self.local(moment).date()
    }

    /// RFC 3339, to the millisecond, with this zone's offset.
    pub fn format(&self, moment: Moment) -> String {
        let time = moment.timestamp();
        // RFC 3339 has no seconds in an offset, and some historic zones do.
        let offset = Offset::from_seconds(self.rules.to_offset(time).seconds() / 60 * 60).unwrap_or(Offset::UTC);
        format!("{:.3}", time.display_with_offset(offset))
    }

    /// The first moment after `after` at which clocks show `time`, or have jumped over it.
    pub fn next(&self, time: Time, after: Moment) -> Moment {
        let today = self.date(after);
        [today, today.tomorrow().unwrap_or(today)]
            .into_iter()
            .flat_map(|date| {
                let readings = self.rules.to_ambiguous_timestamp(date.to_datetime(time));
                [readings.compatible(), readings.later()]
            })
            .flatten()
            .map(|time| Moment(time.as_millisecond()))
            .find(|moment| *moment > after)
            .unwrap_or(after + DAY_MS)
    }

    pub fn next_day(&self, after: Moment) -> Moment {
        self.next(Time::midnight(), after)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(text: &str) -> Moment {
        serde_json::from_value(text.into()).unwrap()
    }

    fn zone(name: &str) -> Zone {
        Zone::from_rules(TimeZone::get(name).unwrap(), Moment::default())
    }

    #[test]
    fn a_day_without_a_midnight_starts_at_one() {
        let santiago = zone("America/Santiago");
        let start = santiago.next_day(moment("2026-09-05T20:00:00-04:00"));
        assert_eq!(santiago.format(start), "2026-09-06T01:00:00.000-03:00");
    }

    #[test]
    fn a_repeated_hour_has_two_readings() {
        let london = zone("Europe/London");
        let second = london.next(Time::constant(1, 30, 0, 0), moment("2026-10-25T01:10:00+00:00"));
        assert_eq!(london.format(second), "2026-10-25T01:30:00.000+00:00");
    }

    #[test]
    fn offsets_are_zones_too() {
        assert_eq!(Zone::from_offset("-03:30").unwrap().format(Moment(0)), "1969-12-31T20:30:00.000-03:30");
        assert!(Zone::from_offset("+25:00").is_none() && Zone::from_offset("é").is_none());
    }

    #[test]
    fn a_time_needs_an_offset() {
        assert!(serde_json::from_str::<Moment>(r#""2026-05-07T09:00:00""#).is_err());
    }
}
