//! What a candidate is worth, as a sum of named terms.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::attention::MEMORY_MS;
use crate::gates::Situation;
use crate::{Entry, Moment, Surface};

/// What a candidate must beat.
pub const DO_NOTHING: f64 = 0.30;

// Apart from feedback the terms take off at most 0.40, so a value of 0.8 always beats doing nothing.
const STRESS_COST: f64 = 0.10;
const STRESS_RELIEF: f64 = 0.05;
const REPEAT_COST: f64 = 0.05;
const MAX_REPEATS: usize = 3;
const FEEDBACK_WEIGHT: f64 = 0.30;
/// As if this many neutral taps came first, so that one tap moves a kind only a little.
const FEEDBACK_PRIOR: f64 = 2.0;

/// The taps on one agent's cards of one kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub useful: u32,
    pub dismissed: u32,
}

/// By agent, then kind.
pub type Feedbacks = BTreeMap<String, BTreeMap<String, Feedback>>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    value: f64,
    state: f64,
    surface: f64,
    repetition: f64,
    feedback: f64,
}

impl Score {
    pub fn total(self) -> f64 {
        rounded(self.value + self.state + self.surface + self.repetition + self.feedback)
    }
}

pub fn of(entry: &Entry, situation: &Situation) -> Score {
    let attention = &situation.state.attention;
    let surface = situation.surface(entry);
    let taps = situation.feedback.get(&entry.agent).and_then(|kinds| kinds.get(&entry.candidate.kind));
    let (useful, dismissed) = taps.map_or((0.0, 0.0), |taps| (f64::from(taps.useful), f64::from(taps.dismissed)));
    let repeats = if surface.interrupts() { attention.showings(entry.family()).count().min(MAX_REPEATS) } else { 0 };
    Score {
        value: rounded(entry.candidate.value),
        state: match (attention.is_stressed() && surface.interrupts(), entry.is_safety()) {
            (false, _) => 0.0,
            (true, true) => STRESS_RELIEF,
            (true, false) => -STRESS_COST,
        },
        surface: match surface {
            Surface::Silent => 0.0,
            Surface::Watch => -0.08,
            Surface::PhoneCard => -0.10,
            Surface::EarbudTts => -0.15,
        },
        repetition: rounded(-REPEAT_COST * repeats as f64),
        feedback: rounded(FEEDBACK_WEIGHT * (useful - dismissed) / (useful + dismissed + FEEDBACK_PRIOR)),
    }
}

/// When time alone next raises the score: a showing leaves the last day.
pub fn next_rise(entry: &Entry, situation: &Situation) -> Option<Moment> {
    Some(situation.state.attention.showings(entry.family()).next()? + MEMORY_MS)
}

/// To four places and with no negative zero, so that the trace shows the very figures that were compared.
fn rounded(term: f64) -> f64 {
    (term * 1e4).round() / 1e4 + 0.0
}
