//! Topics, and the episodes in which one interrupts once.

use serde::{Deserialize, Serialize};

use crate::types::time::{DAY_MS, HOUR_MS};
use crate::{CardId, Moment, Priority, Zone};

/// An episode ends this long after it is resolved, so that what flaps is one episode.
pub const AFTER_RESOLVING_MS: i64 = HOUR_MS;
const WITHOUT_REPEAT_MS: i64 = 6 * HOUR_MS;
/// A sender that gives each candidate an id and names no topic may well mean a new thing by the same title.
const BETWEEN_IDS_MS: i64 = HOUR_MS;
const REMINDER_DAYS: [i64; 3] = [2, 4, 8];
/// A hair under 0.2, which sums of decimals can miss.
const WORSE_BY: f64 = 0.2 - 1e-9;

/// What a proposer says is over.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Topic {
    pub topic: String,
    pub source: Option<String>,
}

/// A title as a topic: in lower case, with each run of spaces and punctuation as one space. A number's -, < or > stays.
pub fn fold(title: &str) -> String {
    let is_gap = |letter: char| {
        letter.is_whitespace()
            || letter.is_ascii_punctuation()
            || matches!(letter, '\u{2010}'..='\u{205e}' | '\u{3001}'..='\u{3011}' | '¡' | '¿' | '«' | '»' | '·' | '।')
            || matches!(letter, '！' | '，' | '：' | '？' | '،' | '؟')
    };
    let letters: Vec<char> = title.to_lowercase().replace(['\'', '’'], "").chars().collect();
    let is_minus = |at: usize| {
        letters.get(at + 1).is_some_and(char::is_ascii_digit) && (at == 0 || !letters[at - 1].is_alphanumeric())
    };
    let is_bound = |at: usize| {
        let next = letters[at + 1..].iter().find(|next| !matches!(next, ' ' | '=' | '-'));
        next.is_some_and(char::is_ascii_digit) && (at == 0 || !matches!(letters[at - 1], '-' | '='))
    };
    let spelt = |at: usize| match letters[at] {
        '-' if is_minus(at) => "\u{2212}".into(),
        '<' if is_bound(at) => " ＜ ".into(),
        '>' if is_bound(at) => " ＞ ".into(),
        letter => String::from(letter),
    };
    let lower: String = (0..letters.len()).map(spelt).collect();
    let words: Vec<&str> = lower.split(is_gap).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { title.trim().to_owned() } else { words.join(" ") }
}

/// How bad a candidate says that things are.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub priority: Priority,
    pub value: f64,
    pub interrupts: bool,
}

impl Level {
    pub fn is_worse_than(self, told: Self) -> bool {
        self.interrupts && (!told.interrupts || self.priority > told.priority || self.value - told.value >= WORSE_BY)
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            priority: self.priority.max(other.priority),
            value: self.value.max(other.value),
            interrupts: self.interrupts || other.interrupts,
        }
    }
}

/// How often a topic has come, and from when to when.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    pub count: u32,
    pub since: Moment,
    pub last: Moment,
}

impl Repeats {
    /// As in "5 times since 09:00". None if it has come once.
    pub(crate) fn in_words(self, zone: &Zone) -> Option<String> {
        let form = if zone.date(self.since) == zone.date(self.last) { "%H:%M" } else { "%-d %b %H:%M" };
        (self.count > 1).then(|| format!("{} times since {}", self.count, zone.local(self.since).strftime(form)))
    }
}

/// The last card of an episode.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Told {
    /// None in shadow mode.
    pub card: Option<CardId>,
    pub(crate) at: Moment,
    /// The worst that any of the episode's cards has said.
    pub(crate) level: Level,
    pub(crate) reminders: usize,
}

impl Told {
    pub(crate) fn is_reminder_due(self, at: Moment) -> bool {
        at - self.at >= REMINDER_DAYS[self.reminders.min(REMINDER_DAYS.len() - 1)] * DAY_MS
    }
}

/// One run of a topic. The latest candidate that competed for it keeps the record.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    pub repeats: Repeats,
    /// Whether the last to come had an id and no topic of its own.
    pub(crate) goes_by_id: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub told: Option<Told>,
}

impl Episode {
    pub(crate) fn new(at: Moment, goes_by_id: bool) -> Self {
        Self { repeats: Repeats { count: 1, since: at, last: at }, goes_by_id, told: None }
    }

    /// Whether a candidate that comes at `at` still belongs to it. Times may come out of order.
    pub(crate) fn reaches(self, at: Moment, goes_by_id: bool) -> bool {
        let gap_ms = (at - self.repeats.last).abs();
        if goes_by_id && self.goes_by_id { gap_ms <= BETWEEN_IDS_MS } else { gap_ms < WITHOUT_REPEAT_MS }
    }

    pub(crate) fn repeated(self, at: Moment, goes_by_id: bool) -> Self {
        let Repeats { count, since, last } = self.repeats;
        let repeats = Repeats { count: count.saturating_add(1), since: since.min(at), last: last.max(at) };
        Self { repeats, goes_by_id, ..self }
    }

    /// Notes a card. One that says nothing worse than the last is a reminder.
    pub(crate) fn tell(&mut self, card: Option<CardId>, at: Moment, level: Level) {
        let (level, reminders) = self.told.map_or((level, 0), |told| {
            (level.max(told.level), told.reminders + usize::from(!level.is_worse_than(told.level)))
        });
        self.told = Some(Told { card, at, level, reminders });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_what_tells_titles_apart() {
        assert_eq!(fold("  NAS — is down!! "), fold("nas is down"));
        assert_eq!((fold("Temp>30"), fold("a -> 3")), (fold("temp > 30"), fold("a 3")));
        assert_ne!(fold("Temp > 30"), fold("Temp < 30"));
        assert_eq!(fold("Don’t forget"), fold("DONT FORGET."));
        assert_eq!(fold("पानी बह रहा है।"), "पानी बह रहा है");
        for (one, other) in [("db 1.1", "db 11"), ("🔴 nas", "✅ nas"), ("!!!", "???"), ("काम", "कम")] {
            assert_ne!(fold(one), fold(other));
        }
    }
}
