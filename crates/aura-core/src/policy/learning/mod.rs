//! What the person's answers teach about each agent's kinds, sources and tags: corrections to the values that it states.
//!
//! A card's worth is its stated value plus a correction for each of those. A source or a tag is kept like a kind, under
//! a name with a space, which no kind has.

mod belief;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{DAY_MS, Moment};

const MAX_EVIDENCE: usize = 40;
/// A kind that is marked down and not heard of for this long starts to be forgiven, by half in each such span.
const FORGIVENESS_DAYS: f64 = 14.0;
/// As if this many cards, half of them answered, came before the person's own.
const HABIT_PRIOR_CARDS: f64 = 2.0;
/// Whatever the doubt, a kind that has had nothing but praise is not marked down.
const LEAST_FOR_PRAISE: f64 = 0.01;
const HABIT_ROUNDS: usize = 3;
/// How often the corrections are fitted in turn, each to what the others leave unexplained.
const FITTING_ROUNDS: usize = 3;
const SOURCE: &str = "source ";
const TAG: &str = "tag ";

/// By agent, then kind.
pub type ByKind<T> = BTreeMap<String, BTreeMap<String, T>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Useful,
    Confirmed,
    Missed,
    Dismissed,
    Edited,
    TimedOut,
    Unanswered,
}

impl Sign {
    /// Of two signs about one card, the later stands unless it says less.
    fn weight(self) -> u8 {
        match self {
            Self::Useful | Self::Missed | Self::Dismissed => 3,
            Self::Edited => 2,
            Self::Confirmed | Self::TimedOut => 1,
            Self::Unanswered => 0,
        }
    }

    fn is_feedback(self) -> bool {
        self.weight() >= Self::Edited.weight()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The serial of the card, or of the candidate that was missed.
    pub about: i64,
    pub at: Moment,
    /// As the proposer stated it.
    pub value: f64,
    pub sign: Sign,
}

/// How often this person taps Useful on a welcome card, and Dismiss on an unwelcome one. It says what silence means.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Habits {
    praises: f64,
    complains: f64,
}

impl Default for Habits {
    fn default() -> Self {
        Self { praises: 0.5, complains: 0.5 }
    }
}

/// What corrections depend on apart from the evidence. It is fixed once a day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Background {
    pub(crate) as_of: Moment,
    pub(crate) habits: Habits,
    pub(crate) per_day: ByKind<f64>,
}

/// What a candidate is learned by, beside its kind.
#[derive(Debug, Clone, Copy)]
pub struct Labels<'a> {
    pub source: Option<&'a str>,
    pub tags: &'a [String],
}

impl Labels<'_> {
    /// The names of their lessons.
    pub fn names(self) -> BTreeSet<String> {
        let tags = self.tags.iter().map(|tag| format!("{TAG}{}", tag.trim().to_lowercase()));
        self.source.map(|source| format!("{SOURCE}{source}")).into_iter().chain(tags).collect()
    }
}

/// The source or tag that a lesson is about. None for a kind's.
pub fn label_of(name: &str) -> Option<&str> {
    name.strip_prefix(SOURCE).or_else(|| name.strip_prefix(TAG))
}

#[derive(Debug, Clone, Default)]
struct Lesson {
    evidence: Vec<Evidence>,
    correction: f64,
}

/// One kind, as the person sees it.
#[derive(Debug, Serialize)]
pub struct Learned {
    agent: String,
    kind: String,
    correction: f64,
    per_day: f64,
    answers: BTreeMap<Sign, u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Lessons {
    kinds: ByKind<Lesson>,
    has_feedback: bool,
    has_labels: bool,
}

impl Lessons {
    pub fn new(stored: Vec<(String, String, Vec<Evidence>)>, background: &Background) -> Self {
        let mut lessons = Self::default();
        for (agent, kind, evidence) in stored {
            lessons.lesson(&agent, &kind).evidence = evidence;
        }
        lessons.reconsider(background);
        lessons
    }

    /// The corrections to `value` for its kind, its source and its tags. Together they keep it from 0 to 1.
    pub fn terms(&self, agent: &str, kind: &str, labels: Labels, value: f64) -> [f64; 3] {
        let mut terms = [self.correction(agent, kind), 0.0, 0.0];
        if self.has_labels {
            for name in labels.names() {
                terms[if name.starts_with(SOURCE) { 1 } else { 2 }] += self.correction(agent, &name);
            }
        }
        let sum: f64 = terms.iter().sum();
        let share = if sum == 0.0 { 1.0 } else { sum.clamp(-value, 1.0 - value) / sum };
        terms.map(|term| term * share)
    }

    fn correction(&self, agent: &str, kind: &str) -> f64 {
        self.find(agent, kind).map_or(0.0, |lesson| lesson.correction)
    }

    pub fn evidence(&self, agent: &str, kind: &str) -> &[Evidence] {
        self.find(agent, kind).map_or(&[], |lesson| &lesson.evidence)
    }

    /// The serials of an agent's candidates that the person says they should have been told of.
    pub fn missed(&self, agent: &str) -> BTreeSet<i64> {
        let evidence = self.kinds.get(agent).into_iter().flat_map(BTreeMap::values).flat_map(|own| &own.evidence);
        evidence.filter(|seen| seen.sign == Sign::Missed).map(|seen| seen.about).collect()
    }

    /// Whether the person has said what they think of any card.
    pub fn has_feedback(&self) -> bool {
        self.has_feedback
    }

    pub fn was_dismissed(&self, agent: &str, kind: &str) -> bool {
        self.evidence(agent, kind).iter().any(|seen| seen.sign == Sign::Dismissed)
    }

    /// False if it says nothing new. The corrections stand until `reconsider`.
    pub fn add(&mut self, agent: &str, kind: &str, seen: Evidence) -> bool {
        let evidence = &mut self.lesson(agent, kind).evidence;
        let outweighs = |old: &Evidence| old.sign == seen.sign || old.sign.weight() > seen.sign.weight();
        if evidence.iter().any(|old| old.about == seen.about && outweighs(old)) {
            return false;
        }
        evidence.retain(|old| old.about != seen.about);
        evidence.insert(evidence.partition_point(|old| old.at <= seen.at), seen);
        evidence.drain(..evidence.len().saturating_sub(MAX_EVIDENCE));
        true
    }

    /// Drops the evidence that is picked, and returns the agents and kinds that lost any.
    pub fn forget(&mut self, is_picked: impl Fn(&str, &str, &Evidence) -> bool) -> Vec<(String, String)> {
        let mut changed = Vec::new();
        for (agent, kinds) in &mut self.kinds {
            for (kind, lesson) in kinds {
                if lesson.evidence.extract_if(.., |seen| is_picked(agent, kind, seen)).count() > 0 {
                    changed.push((agent.clone(), kind.clone()));
                }
            }
        }
        changed
    }

    /// Works every correction out afresh. Until the person has answered something, there is none.
    pub fn reconsider(&mut self, background: &Background) {
        for kinds in self.kinds.values_mut() {
            kinds.retain(|_, lesson| !lesson.evidence.is_empty());
        }
        let signs = || self.all().flat_map(|(.., lesson)| &lesson.evidence).map(|seen| seen.sign);
        let has_answered = signs().any(|sign| sign != Sign::Unanswered);
        let has_feedback = signs().any(Sign::is_feedback);
        self.has_feedback = has_feedback;
        for (agent, kinds) in &background.per_day {
            for kind in kinds.keys() {
                self.lesson(agent, kind);
            }
        }
        let has_labels = self.all().any(|(_, name, _)| label_of(name).is_some());
        self.has_labels = has_labels;
        for (agent, kinds) in &mut self.kinds {
            kinds.values_mut().for_each(|lesson| lesson.correction = 0.0);
            if has_answered {
                fit(agent, kinds, background);
            }
        }
    }

    /// Shares out the unanswered cards between those that were welcome and unwelcome, and so counts each rate.
    pub fn habits(&self, mut habits: Habits) -> Habits {
        let mut by_labels = BTreeMap::<i64, f64>::new();
        for (.., lesson) in self.all().filter(|(_, name, _)| label_of(name).is_some()) {
            lesson.evidence.iter().for_each(|seen| *by_labels.entry(seen.about).or_default() += lesson.correction);
        }
        for _ in 0..HABIT_ROUNDS {
            let (mut praised, mut complained, mut welcome, mut unwelcome) = (0.0, 0.0, 0.0, 0.0);
            for (.., lesson) in self.all().filter(|(_, name, _)| label_of(name).is_none()) {
                for seen in &lesson.evidence {
                    praised += f64::from(seen.sign == Sign::Useful);
                    complained += f64::from(seen.sign == Sign::Dismissed);
                    if seen.sign == Sign::Unanswered {
                        let worth = seen.value + lesson.correction + by_labels.get(&seen.about).unwrap_or(&0.0);
                        let odds = belief::likelihood(seen.sign, worth, habits);
                        welcome += belief::welcome(worth) * (1.0 - habits.praises) / odds;
                        unwelcome += belief::unwelcome(worth) * (1.0 - habits.complains) / odds;
                    }
                }
            }
            let rate = |taps: f64, silent: f64| (taps + HABIT_PRIOR_CARDS / 2.0) / (taps + silent + HABIT_PRIOR_CARDS);
            habits = Habits { praises: rate(praised, welcome), complains: rate(complained, unwelcome) };
        }
        habits
    }

    pub fn learned(&self, background: &Background) -> Vec<Learned> {
        let learned = |(agent, kind, lesson): (&String, &String, &Lesson)| {
            let mut answers = BTreeMap::new();
            lesson.evidence.iter().for_each(|seen| *answers.entry(seen.sign).or_default() += 1);
            let per_day = background.rate(agent, kind);
            Learned { agent: agent.clone(), kind: kind.clone(), correction: lesson.correction, per_day, answers }
        };
        self.all().filter(|(.., lesson)| lesson.correction != 0.0).map(learned).collect()
    }

    fn all(&self) -> impl Iterator<Item = (&String, &String, &Lesson)> {
        self.kinds.iter().flat_map(|(agent, kinds)| kinds.iter().map(move |(kind, lesson)| (agent, kind, lesson)))
    }

    fn find(&self, agent: &str, kind: &str) -> Option<&Lesson> {
        self.kinds.get(agent)?.get(kind)
    }

    fn lesson(&mut self, agent: &str, kind: &str) -> &mut Lesson {
        self.kinds.entry(agent.to_owned()).or_default().entry(kind.to_owned()).or_default()
    }
}

/// Fits one agent's corrections. Tags go first and kinds last, so that the narrowest name takes the credit or blame.
fn fit(agent: &str, lessons: &mut BTreeMap<String, Lesson>, background: &Background) {
    let mut ordered: Vec<(&String, &mut Lesson)> = lessons.iter_mut().collect();
    ordered.sort_by_key(|(name, _)| (!name.starts_with(TAG), !name.starts_with(SOURCE)));
    let has_labels = ordered.first().is_some_and(|(name, _)| label_of(name).is_some());
    // By card: the sum of its labels' corrections, and its kind's.
    let mut sums = BTreeMap::<i64, (f64, f64)>::new();
    for _ in 0..if has_labels { FITTING_ROUNDS } else { 1 } {
        for (name, lesson) in &mut ordered {
            let (is_label, own) = (label_of(name).is_some(), lesson.correction);
            let given_the_rest = |seen: &Evidence| {
                let (labels, kind) = sums.get(&seen.about).copied().unwrap_or_default();
                Evidence { value: seen.value + labels + if is_label { kind - own } else { 0.0 }, ..*seen }
            };
            let evidence: Vec<Evidence> = lesson.evidence.iter().map(given_the_rest).collect();
            lesson.correction = background.correct(agent, name, &evidence);
            for seen in evidence {
                let (labels, kind) = sums.entry(seen.about).or_default();
                if is_label { *labels += lesson.correction - own } else { *kind = lesson.correction }
            }
        }
    }
}

impl Background {
    fn rate(&self, agent: &str, kind: &str) -> f64 {
        self.per_day.get(agent).and_then(|kinds| kinds.get(kind)).copied().unwrap_or_default()
    }

    /// A kind that is never shown gathers no evidence, so only time can give it another chance.
    fn correct(&self, agent: &str, kind: &str, evidence: &[Evidence]) -> f64 {
        let correction = belief::correction(evidence, self.rate(agent, kind), kind.starts_with(TAG), self.habits);
        let is_praise = |seen: &Evidence| matches!(seen.sign, Sign::Useful | Sign::Confirmed | Sign::Missed);
        let is_all_praise = !evidence.is_empty() && evidence.iter().all(is_praise);
        let correction = if is_all_praise { correction.max(LEAST_FOR_PRAISE) } else { correction };
        let idle_days = evidence.last().map_or(0.0, |seen| (self.as_of - seen.at) as f64 / DAY_MS as f64);
        let forgiven_spans = if correction < 0.0 { (idle_days / FORGIVENESS_DAYS - 1.0).max(0.0) } else { 0.0 };
        crate::policy::score::rounded(correction * 0.5_f64.powf(forgiven_spans))
    }
}
