//! Nights: what an interruption costs then, and what the person's unlocks and taps say of when they are up.

use jiff::civil::{Date, DateTime, Time, date, time};
use serde::{Deserialize, Serialize};

use crate::Moment;
use crate::types::time::MINUTE_MS;

pub const MORNING: Time = time(7, 0, 0, 0);
const FIRST_HOUR: i8 = 23;
const HOURS: usize = 8;
/// What an interruption costs more in an hour when the person is never up.
const COST: f64 = 0.4;
/// The person is taken to be up for this long after an unlock or a tap.
const STILL_UP_MS: i64 = 15 * MINUTE_MS;
/// Of the last 32 nights, those with an unlock in an hour, or a tap near it, that show the person to be up then. A
/// sleeper unlocks their phone now and then, but answers no card.
const NIGHTS_WITH_UNLOCKS: f64 = 12.0;
const NIGHTS_WITH_TAPS: f64 = 2.0;

/// For each hour of the night, a bit for each of the last 32 nights, the latest lowest.
type Nights = [u32; HOURS];

/// When the person has been at their phone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Waking {
    last_unlock: Option<Moment>,
    last_tap: Option<Moment>,
    /// The number of the night that the lowest bits stand for.
    night: i64,
    unlocks: Nights,
    taps: Nights,
}

impl Waking {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn note_unlock(&mut self, at: Moment, local: DateTime, now: Moment) {
        // One that lies ahead came from a clock that has since been set back.
        self.last_unlock = self.last_unlock.filter(|last| *last <= now).max(Some(at));
        if let Some((hour, bit)) = self.bit_of(local) {
            self.unlocks[hour] |= bit;
        }
    }

    pub fn note_tap(&mut self, at: Moment, local: DateTime) {
        self.last_tap = Some(at);
        if let Some((hour, bit)) = self.bit_of(local) {
            self.taps[hour] |= bit;
        }
    }

    pub fn last_unlock(&self) -> Option<Moment> {
        self.last_unlock
    }

    /// What an interruption costs more at this moment.
    pub fn cost(&self, now: Moment, local: DateTime) -> f64 {
        let is_up = [self.last_unlock, self.last_tap].into_iter().flatten().any(|at| (now - at).abs() <= STILL_UP_MS);
        if is_up { 0.0 } else { self.usual_cost(local) }
    }

    /// The same by the person's habits alone.
    pub fn usual_cost(&self, local: DateTime) -> f64 {
        let Some(hour) = hour_of(local) else { return 0.0 };
        let age = (night_of(local) - self.night).clamp(0, 32) as u32;
        let nights = |bits: u32| f64::from(bits.unbounded_shl(age).count_ones());
        let taps = self.taps[hour.saturating_sub(1)..HOURS.min(hour + 2)].iter().fold(0, |all, bits| all | bits);
        let up = (nights(self.unlocks[hour]) / NIGHTS_WITH_UNLOCKS).max(nights(taps) / NIGHTS_WITH_TAPS);
        COST * (1.0 - up.min(1.0).powi(2))
    }

    fn bit_of(&mut self, local: DateTime) -> Option<(usize, u32)> {
        let (hour, night) = (hour_of(local)?, night_of(local));
        if night > self.night {
            let passed = (night - self.night).min(32) as u32;
            self.unlocks.iter_mut().chain(&mut self.taps).for_each(|bits| *bits = bits.unbounded_shl(passed));
            self.night = night;
        }
        Some((hour, 1_u32.unbounded_shl((self.night - night).min(32) as u32)))
    }

    /// Whether its last night is still to come, so that nothing can be added until then.
    pub fn lies_ahead(&self, local: DateTime) -> bool {
        !self.is_empty() && self.night > night_of(local) + 1
    }
}

pub fn is_night(local: DateTime) -> bool {
    hour_of(local).is_some()
}

fn hour_of(local: DateTime) -> Option<usize> {
    Some((local.hour() - FIRST_HOUR).rem_euclid(24) as usize).filter(|hour| *hour < HOURS)
}

/// A night has the number of the day on which it ends.
fn night_of(local: DateTime) -> i64 {
    const EPOCH: Date = date(1970, 1, 1);
    local.date().duration_since(EPOCH).as_hours() / 24 + i64::from(local.hour() >= FIRST_HOUR)
}
