//! What a candidate is worth, and what doing nothing is worth, each as a sum of named terms.

use serde::Serialize;

use crate::policy::attention::MEMORY_MS;
use crate::policy::gates::Situation;
use crate::policy::learning::Labels;
use crate::types::time::MINUTE_MS;
use crate::{Entry, Surface};

/// What an interruption costs, and so the least that doing nothing scores.
pub const FLOOR: f64 = 0.30;
/// The least that the day's last token is worth, so that most days end with one.
const RESERVE: f64 = 0.25;

const PRECISION: f64 = 1e4;

const STRESS_COST: f64 = 0.10;
const STRESS_RELIEF: f64 = 0.05;
const REPEAT_COST: f64 = 0.01;
const MAX_REPEATS: usize = 3;
/// The share of its worth that a candidate has lost when it expires.
const AGEING: f64 = 0.3;
/// Missing something vital is worse than its value says. The bonus grows over this span of worth.
const STAKES: f64 = 0.6;
const VITAL_WORTH: (f64, f64) = (0.8, 0.97);
/// One that can wait leaves the last token to those that cannot: by this share of its price, growing over this span.
const PATIENCE: f64 = 0.6;
const PATIENT_LIFE_MS: (f64, f64) = (20.0 * MINUTE_MS as f64, 360.0 * MINUTE_MS as f64);
/// A stated value that wins a new store's first cards, and one that wins unless the person dismissed its kind.
const ASSURED_UNTAUGHT: f64 = 0.8;
pub const FIRST_CARDS: u32 = 3;
const ASSURED: f64 = 0.95;
/// Times the value, so that assured and urgent candidates keep their order.
const ASSURED_LEAD: f64 = 0.01;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    value: f64,
    state: f64,
    surface: f64,
    repetition: f64,
    feedback: f64,
    #[serde(skip_serializing_if = "is_zero")]
    source: f64,
    #[serde(skip_serializing_if = "is_zero")]
    tags: f64,
    #[serde(skip_serializing_if = "is_zero")]
    stakes: f64,
    #[serde(skip_serializing_if = "is_zero")]
    age: f64,
    #[serde(skip_serializing_if = "is_zero")]
    patience: f64,
    #[serde(skip_serializing_if = "is_zero")]
    free: f64,
    #[serde(skip_serializing_if = "is_zero")]
    assured: f64,
    #[serde(skip_serializing_if = "is_zero")]
    urgent: f64,
    #[serde(skip_serializing_if = "is_zero")]
    always: f64,
}

impl Score {
    pub fn total(self) -> f64 {
        let Self { state, surface, repetition, stakes, age, patience, free, assured, urgent, always, .. } = self;
        rounded(
            self.worth() + state + surface + repetition + stakes + age + patience + free + assured + urgent + always,
        )
    }

    /// The stated value, as learning corrects it.
    pub fn worth(self) -> f64 {
        self.value + self.feedback + self.source + self.tags
    }

    /// The score of one that goes on another's card, which costs nothing and so puts it above `bar`.
    pub fn riding(self, bar: Bar) -> Self {
        let shortfall = if bar.is_beaten_by(self) { 0.0 } else { bar.total() - self.total() + 1.0 / PRECISION };
        Self { free: rounded(self.free + shortfall), ..self }
    }

    /// The total as a whole number, for sorting.
    pub fn rank(self) -> i64 {
        (self.total() * PRECISION).round() as i64
    }

    /// Whether the passing of time alone could let it win today.
    pub fn has_hope(self) -> bool {
        self.worth() + self.state + self.surface + self.stakes + self.age + self.always > FLOOR
    }
}

/// Doing nothing's score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Bar {
    floor: f64,
    keep: f64,
    #[serde(skip_serializing_if = "is_zero")]
    night: f64,
}

impl Bar {
    /// `is_last` is for the ledger's last token. Where a cap is the limit instead, the person has set their own.
    pub fn new(price: f64, is_last: bool, night: f64) -> Self {
        Self { floor: FLOOR, keep: if is_last { price.max(RESERVE) } else { price }, night: rounded(night) }
    }

    pub fn total(self) -> f64 {
        rounded(self.floor + self.keep + self.night)
    }

    pub fn is_night(self) -> bool {
        self.night > 0.0
    }

    pub fn is_beaten_by(self, score: Score) -> bool {
        score.total() > self.total()
    }
}

pub fn of(entry: &Entry, situation: &Situation, is_urgent: bool) -> Score {
    let (candidate, surface, bar) = (&entry.candidate, situation.surface(entry), situation.bar);
    let (lessons, value) = (situation.policy.lessons, candidate.value());
    let shortfall = |score: Score| rounded((bar.total() + ASSURED_LEAD * value - score.total()).max(0.0));
    let mut score = Score { value: rounded(value), ..Score::default() };
    if is_urgent {
        return Score { urgent: shortfall(score), ..score };
    }
    let labels = Labels { source: candidate.source.as_deref(), tags: &candidate.tags };
    [score.feedback, score.source, score.tags] =
        lessons.terms(&entry.agent, &candidate.kind, labels, value).map(rounded);
    let is_free = entry.is_safety();
    if !surface.interrupts() {
        return score;
    }

    let (attention, worth) = (&situation.state.attention, score.worth().max(0.0));
    let repeats = attention.showings(entry.family()).filter(|at| situation.now - *at < MEMORY_MS).count();
    let (start, end) = (entry.fresh_at(situation.now), entry.expires_at(situation.now));
    if attention.is_stressed() {
        score.state = if entry.is_safety() { STRESS_RELIEF } else { -STRESS_COST };
    }
    score.free = if is_free { bar.keep } else { 0.0 };
    score.surface = -cost(surface);
    score.repetition = rounded(-REPEAT_COST * repeats.min(MAX_REPEATS) as f64);
    // What can wait for the morning is in no danger of being missed.
    score.stakes = if situation.can_wait_for_morning(entry) { 0.0 } else { rounded(stakes(worth)) };
    score.age = rounded(-AGEING * worth * ramp((situation.now - start) as f64, (0.0, (end - start).max(1) as f64)));
    if !is_free && situation.cards_left() == 1 && entry.due_after(situation.now).is_none() {
        score.patience = rounded(-PATIENCE * bar.keep * ramp((end - situation.now) as f64, PATIENT_LIFE_MS));
    }
    let is_new = situation.state.first_cards < FIRST_CARDS && !lessons.has_feedback();
    let is_assured = (value >= ASSURED_UNTAUGHT && is_new)
        || (value >= ASSURED && !lessons.was_dismissed(&entry.agent, &candidate.kind));
    if is_assured {
        score.assured = shortfall(score);
    }
    if situation.wanting_rule(entry).is_some() {
        // The rule makes it worth a token, but no more worth waking for than it was.
        let needed = bar.total() - bar.night + ASSURED_LEAD * value + 1.0 / PRECISION;
        score.always = rounded((needed - score.total()).max(0.0));
    }
    score
}

/// What a fresh candidate of this worth gains over silence.
pub fn gain(worth: f64, surface: Surface) -> f64 {
    worth.min(1.0) + stakes(worth) - cost(surface) - FLOOR
}

/// To four places and with no negative zero, so that the trace shows the very figures that were compared.
pub fn rounded(term: f64) -> f64 {
    (term * PRECISION).round() / PRECISION + 0.0
}

fn cost(surface: Surface) -> f64 {
    match surface {
        Surface::Silent => 0.0,
        Surface::Watch | Surface::PhoneCard => 0.01,
        Surface::EarbudTts => 0.06,
    }
}

fn stakes(worth: f64) -> f64 {
    STAKES * ramp(worth, VITAL_WORTH)
}

fn ramp(at: f64, (low, high): (f64, f64)) -> f64 {
    ((at - low) / (high - low)).clamp(0.0, 1.0)
}

fn is_zero(term: &f64) -> bool {
    *term == 0.0
}
