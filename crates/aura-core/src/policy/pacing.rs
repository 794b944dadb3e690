//! What a token is worth if it is kept: the gain that it can expect from the candidates still to come today.
//!
//! Past days give the odds that a candidate of each gain arrives in each quarter of an hour. Working back from
//! midnight then gives the worth of holding each number of tokens, and the last token's share of that is its price.

use jiff::civil::{Date, Time, Weekday};
use serde::{Deserialize, Serialize};

use crate::policy::learning::{Background, ByKind, Labels};
use crate::policy::score;
use crate::types::time::MINUTE_MS;
use crate::{DAY_MS, Moment, Priority, Surface, Zone};

/// How far back past candidates count.
pub const HISTORY_MS: i64 = 28 * DAY_MS;
pub const SLOT_MS: i64 = 15 * MINUTE_MS;
pub const MAX_TOKENS: usize = 5;

const HOURS: usize = 24;
const SLOTS_PER_HOUR: usize = 4;
const GAINS: usize = 53;
const GAIN_STEP: f64 = 0.025;
/// An arrival also counts for the hours on either side.
const SPREAD: [f64; 3] = [0.25, 0.5, 0.25];
/// A past weekend day counts this many times on a weekend, and a weekday on a weekday.
const LIKE_DAY_WEIGHT: f64 = 2.0;

/// Until the person's own days outweigh it: this many days with so many candidates of each worth in these hours.
const ORDINARY_DAYS: f64 = 2.0;
const ORDINARY_DAY: [(f64, f64); 4] = [(1.5, 0.45), (1.0, 0.6), (0.5, 0.75), (0.1, 0.9)];
const ORDINARY_HOURS: std::ops::Range<usize> = 8..22;

/// A past candidate, less its text.
#[derive(Debug, Clone)]
pub struct Arrival {
    pub agent: String,
    pub kind: String,
    pub at: Moment,
    pub value: f64,
    pub surface: Surface,
    pub priority: Option<Priority>,
    pub source: Option<String>,
    pub tags: Vec<String>,
    pub matches: Vec<crate::meaning::Match>,
}

/// The plan for one budget day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// None if it must be made again.
    pub(crate) day: Option<u64>,
    pub(crate) background: Background,
    /// In thousandths, by quarter of an hour and then by tokens left, from one.
    prices: Vec<[u16; MAX_TOKENS]>,
}

impl Pace {
    /// What spending one of `left` tokens at `time` gives up.
    pub(crate) fn price(&self, time: Time, left: u32) -> f64 {
        let slot = (time.hour() as usize * 60 + time.minute() as usize) * SLOTS_PER_HOUR / 60;
        let price = || self.prices.get(slot)?.get((left as usize).checked_sub(1)?);
        price().map_or(0.0, |price| f64::from(*price) / 1000.0)
    }

    pub(crate) fn set_prices(&mut self, expected: &Expected) {
        let mut worth = [0.0; MAX_TOKENS + 1];
        self.prices.clear();
        for hour in (0..HOURS).rev() {
            let odds = expected.odds_per_slot(hour);
            for _ in 0..SLOTS_PER_HOUR {
                let prices: [f64; MAX_TOKENS] = std::array::from_fn(|index| worth[index + 1] - worth[index]);
                self.prices.push(prices.map(|price| (price * 1000.0).round() as u16));
                for (worth, price) in worth[1..].iter_mut().zip(prices) {
                    *worth += surplus(&odds, price);
                }
            }
        }
        self.prices.reverse();
    }
}

/// The candidates to expect, by hour and gain.
pub(crate) struct Expected {
    today: Date,
    counts: Vec<[f64; GAINS]>,
    days: f64,
}

impl Expected {
    /// The person's own days run from `first` up to `today`.
    pub fn new(first: Date, today: Date) -> Self {
        let mut expected = Self { today, counts: vec![[0.0; GAINS]; HOURS], days: ORDINARY_DAYS };
        expected.days += days(first, today).map(|date| expected.weight(date)).sum::<f64>();
        for hour in ORDINARY_HOURS {
            for (per_day, worth) in ORDINARY_DAY {
                let gain = score::gain(worth, Surface::PhoneCard);
                expected.count(hour, gain, ORDINARY_DAYS * per_day / ORDINARY_HOURS.len() as f64);
            }
        }
        expected
    }

    pub fn add(&mut self, date: Date, time: Time, gain: f64) {
        for (offset, share) in SPREAD.into_iter().enumerate() {
            let hour = (time.hour() as usize + offset).saturating_sub(1).min(HOURS - 1);
            self.count(hour, gain, share * self.weight(date));
        }
    }

    fn count(&mut self, hour: usize, gain: f64, weight: f64) {
        self.counts[hour][((gain / GAIN_STEP).round() as usize).min(GAINS - 1)] += weight;
    }

    fn weight(&self, date: Date) -> f64 {
        let is_weekend = |date: Date| matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
        if is_weekend(date) == is_weekend(self.today) { LIKE_DAY_WEIGHT } else { 1.0 }
    }

    fn odds_per_slot(&self, hour: usize) -> [f64; GAINS] {
        self.counts[hour].map(|count| -(-count / self.days / SLOTS_PER_HOUR as f64).exp_m1())
    }
}

/// How many of each kind were proposed in a day, over the days from the first arrival up to `today`.
///
/// One with tags counts towards those instead, so that a sender's chatter casts no doubt on its rare gold.
pub(crate) fn rates(arrivals: &[&Arrival], first: Date, today: Date) -> ByKind<f64> {
    let (mut rates, days) = (ByKind::<f64>::new(), days(first, today).count() as f64);
    for arrival in arrivals {
        let mut names = Labels { source: None, tags: &arrival.tags }.names();
        if names.is_empty() {
            names.insert(arrival.kind.clone());
        }
        let (rates, share) = (rates.entry(arrival.agent.clone()).or_default(), 1.0 / names.len() as f64);
        names.into_iter().for_each(|name| *rates.entry(name).or_default() += share);
    }
    for kinds in rates.values_mut() {
        // One alone tells nothing, and a host that makes up a kind for each card would fill the plan with them.
        kinds.retain(|_, count| *count > 1.0);
        kinds.values_mut().for_each(|count| *count = score::rounded(*count / days));
    }
    rates
}

/// The start of the next quarter of an hour, which every zone's clocks agree on.
pub(crate) fn next_slot(now: Moment) -> Moment {
    now + (SLOT_MS - now.ms().rem_euclid(SLOT_MS))
}

pub(crate) fn is_history(arrival: &Arrival, now: Moment, today: Date, zone: &Zone) -> bool {
    now - arrival.at <= HISTORY_MS && zone.date(arrival.at) < today
}

/// What the best arrival of one slot can be expected to gain above `price`.
fn surplus(odds: &[f64; GAINS], price: f64) -> f64 {
    let (mut surplus, mut none_better) = (0.0, 1.0);
    for (step, odds) in odds.iter().enumerate().rev() {
        surplus += none_better * odds * (step as f64 * GAIN_STEP - price).max(0.0);
        none_better *= 1.0 - odds;
    }
    surplus
}

fn days(first: Date, today: Date) -> impl Iterator<Item = Date> {
    std::iter::successors(Some(first), |date| date.tomorrow().ok()).take_while(move |date| *date < today)
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    fn pace_with_daily(hour: i8, gain: f64) -> Pace {
        let (first, today) = (date(2026, 5, 1), date(2026, 5, 29));
        let mut expected = Expected::new(first, today);
        days(first, today).for_each(|date| expected.add(date, time(hour, 0, 0, 0), gain));
        let mut pace = Pace::default();
        pace.set_prices(&expected);
        pace
    }

    #[test]
    fn a_token_gets_cheaper_as_the_day_ends_and_dearer_as_they_run_out() {
        let pace = pace_with_daily(19, 0.6);
        assert!(pace.prices.is_sorted_by(|earlier, later| earlier[0] >= later[0]));
        assert!(pace.prices.iter().all(|prices| prices.is_sorted_by(|fewer, more| fewer >= more)));
        assert_eq!(pace.price(time(23, 59, 0, 0), 1), 0.0);
    }

    #[test]
    fn the_price_follows_when_this_persons_candidates_come() {
        let at_noon = |pace: Pace| pace.price(time(12, 0, 0, 0), 1);
        // One arrival a day, at random, comes on 1 - 1/e of days.
        assert!((at_noon(pace_with_daily(19, 1.0)) - 0.63).abs() < 0.03);
        assert!(at_noon(pace_with_daily(7, 1.0)) < 0.05);
    }
}
