//! How far one kind's stated values lie from what its cards are worth, as odds over a grid of corrections.

use std::array;

use super::{Evidence, Habits, Sign};
use crate::DAY_MS;

const POINTS: usize = 27;
const LOWEST: f64 = -0.8;
const STEP: f64 = 0.05;

/// A card worth more than the first is likely to be welcome, and one worth less than the second unwelcome.
const WELCOME_ABOVE: f64 = 0.5;
const UNWELCOME_BELOW: f64 = 0.4;
/// "You should have told me" claims more than Useful does.
const MISSED_ABOVE: f64 = 0.7;
/// How much cards of one stated value differ in worth.
const BLUR: f64 = 0.085;
/// The odds of a slip of the finger.
const SLIP: f64 = 0.002;
/// A timeout or an Edit says this much of what a dismissal does.
const MILD: f64 = 0.5;
const HALF_LIFE_DAYS: f64 = 180.0;

/// Before any evidence a kind is honest or overclaims: each a mean and a spread. Anything else is merely unlikely.
const HONEST: (f64, f64) = (0.0, 0.08);
/// A sender often states one value for all its tags, so a tag may well be off in either direction.
const HONEST_TAG: (f64, f64) = (0.0, 0.18);
const OVERCLAIMING: (f64, f64) = (-0.35, 0.15);
const ANYTHING_ELSE: f64 = 0.03;
/// The odds of overclaiming grow from the first to the second as a kind's rate nears `CHATTY_PER_DAY`.
const DOUBT: (f64, f64) = (0.03, 0.6);
const CHATTY_PER_DAY: f64 = 5.0;

struct Belief([f64; POINTS]);

/// The expected correction, given `evidence` in time order and how many of the kind are proposed in a day.
pub fn correction(evidence: &[Evidence], per_day: f64, is_tag: bool, habits: Habits) -> f64 {
    let prior = Belief::prior(per_day, if is_tag { HONEST_TAG } else { HONEST });
    let mut belief = Belief(prior.0);
    for (index, seen) in evidence.iter().enumerate() {
        let gap_ms = seen.at - evidence[index.saturating_sub(1)].at;
        let kept = 0.5_f64.powf(gap_ms as f64 / DAY_MS as f64 / HALF_LIFE_DAYS);
        belief = Belief::new(|point, correction| {
            let faded = kept * belief.0[point] + (1.0 - kept) * prior.0[point];
            faded * (SLIP + likelihood(seen.sign, seen.value + correction, habits))
        });
    }
    belief.0.iter().enumerate().map(|(point, odds)| odds * correction_at(point)).sum()
}

pub fn welcome(worth: f64) -> f64 {
    soft_step(worth - WELCOME_ABOVE)
}

pub fn unwelcome(worth: f64) -> f64 {
    soft_step(UNWELCOME_BELOW - worth)
}

pub fn likelihood(sign: Sign, worth: f64, habits: Habits) -> f64 {
    match sign {
        Sign::Useful | Sign::Confirmed => welcome(worth),
        Sign::Missed => soft_step(worth - MISSED_ABOVE),
        Sign::Dismissed => unwelcome(worth),
        Sign::TimedOut | Sign::Edited => 1.0 - MILD * (1.0 - unwelcome(worth)),
        Sign::Unanswered => 1.0 - habits.praises * welcome(worth) - habits.complains * unwelcome(worth),
    }
}

impl Belief {
    fn new(weight: impl Fn(usize, f64) -> f64) -> Self {
        let weights: [f64; POINTS] = array::from_fn(|point| weight(point, correction_at(point)));
        let total: f64 = weights.iter().sum();
        Self(weights.map(|weight| weight / total))
    }

    fn prior(per_day: f64, honest: (f64, f64)) -> Self {
        let doubt = DOUBT.0 + (DOUBT.1 - DOUBT.0) * (per_day / CHATTY_PER_DAY).min(1.0);
        let bell = |at: f64, (mean, spread): (f64, f64)| (-0.5 * ((at - mean) / spread).powi(2)).exp() / spread;
        Self::new(|_, at| (1.0 - doubt) * bell(at, honest) + doubt * bell(at, OVERCLAIMING) + ANYTHING_ELSE)
    }
}

fn correction_at(point: usize) -> f64 {
    LOWEST + STEP * point as f64
}

fn soft_step(excess: f64) -> f64 {
    1.0 / (1.0 + (-excess / BLUR).exp())
}
