//! Ids of traces, cards and unnamed candidates: a prefix and twelve base-36 digits.
//!
//! They count up from the time, so that rows are appended to each index and a replay gives the same ids again.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Moment;

const DIGITS: usize = 12;
const SERIALS_PER_MS: i64 = 1 << 14;

/// The last serial number given out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Serials(i64);

impl Serials {
    pub fn next(&mut self, now: Moment) -> i64 {
        self.0 = (self.0 + 1).max(now.ms() * SERIALS_PER_MS);
        self.0
    }
}

pub fn spell(prefix: &str, serial: i64) -> String {
    let (mut digits, mut rest) = (['0'; DIGITS], serial);
    for digit in digits.iter_mut().rev() {
        *digit = char::from_digit((rest % 36) as u32, 36).unwrap_or('0');
        rest /= 36;
    }
    let mut id = String::with_capacity(prefix.len() + DIGITS);
    id.push_str(prefix);
    id.extend(digits);
    id
}

fn read(prefix: &str, text: &str) -> Option<i64> {
    let serial = i64::from_str_radix(text.strip_prefix(prefix)?, 36).ok()?;
    (spell(prefix, serial) == text).then_some(serial)
}

macro_rules! id {
    ($name:ident, $prefix:literal) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&spell($prefix, self.0))
            }
        }

        impl FromStr for $name {
            type Err = ();

            fn from_str(text: &str) -> Result<Self, ()> {
                read($prefix, text).map(Self).ok_or(())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&spell($prefix, self.0))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(|()| de::Error::custom("expected an id"))
            }
        }
    };
}

impl TraceId {
    /// No trace of that time or later has a lower id.
    pub fn least_at(ms: i64) -> Self {
        Self(ms.saturating_mul(SERIALS_PER_MS))
    }
}

id!(TraceId, "tr_");
id!(CardId, "cd_");
id!(CandidateId, "cn_");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_keep_rising_when_the_clock_goes_back() {
        let mut serials = Serials::default();
        let late = TraceId(serials.next(Moment::from_ms(221_876_927_999_999).unwrap()));
        let early = TraceId(serials.next(Moment::from_ms(0).unwrap()));
        assert!(early.to_string() > late.to_string());
        assert_eq!(early.to_string().parse(), Ok(early));
    }

    #[test]
    fn only_the_exact_spelling_is_an_id() {
        assert_eq!("cd_00000000000z".parse(), Ok(CardId(35)));
        for text in ["cd_z", "cd_00000000000Z", "tr_00000000000z", "cd_-0000000000z", ""] {
            assert_eq!(text.parse::<CardId>(), Err(()), "{text}");
        }
    }
}
