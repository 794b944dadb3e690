//! The English words that may differ between two wordings of one thing. Any other word may be a name, and must be the same.
//!
//! Of two opposites, at most one may be among the words that can be left out.

pub const DETERMINERS: &[&str] = &["a", "an", "the", "your", "some"];
pub const COPULAS: &[&str] = &["is", "are", "has", "have", "been", "its", "theres"];
pub const PREPOSITIONS: &[&str] = &["of", "on", "in", "at", "to", "for", "with"];
/// They add nothing to what is said.
pub const FILLERS: &[&str] = &[
    "still",
    "again",
    "currently",
    "just",
    "now",
    "too",
    "you",
    "there",
    "that",
    "fyi",
    "hey",
    "alert",
    "notice",
    "detected",
    "appears",
    "seems",
];
/// They say that something is yet to be done, so that the other wording must ask for it too.
pub const NEEDS: &[&str] = &["need", "needs", "needed", "required", "must"];
pub const ASKING: &[&str] = &["please", "remember", "reminder", "todo"];
/// One wording may have one of these and the other none, but to go from due to overdue is news.
pub const DEADLINES: &[&str] = &["due", "overdue"];
/// What is plainly to be done with a thing that is due, so that one wording may leave it out.
pub const LIGHT_VERBS: &[&str] = &["pay", "take", "get", "do", "put", "make", "send", "submit", "return"];
/// How a thing is. It may stand before or after that thing.
pub const STATES: &[&str] = &[
    "failed",
    "succeeded",
    "finished",
    "down",
    "up",
    "open",
    "closed",
    "high",
    "low",
    "full",
    "empty",
    "available",
    "out",
    "not",
    "no",
    "?",
];

/// Each wording, as words in lower case, with the one word that stands for it. The first that fits is taken.
pub const SYNONYMS: &[(&str, &[&str])] = &[
    ("remember", &["dont forget", "do not forget", "make sure", "be sure", "time to", "time for"]),
    ("needs", &["is waiting for your", "requires"]),
    ("overdue", &["past due"]),
    ("is", &["appears to be", "seems to be"]),
    ("you", &["you left"]),
    ("cpu", &["cpu usage"]),
    ("memory", &["memory usage"]),
    ("open", &["left open"]),
    ("on", &["left on"]),
    ("failed", &["failure", "fails", "failing", "unsuccessful"]),
    ("succeeded", &["successful", "success"]),
    ("finished", &["done", "completed", "complete"]),
    ("down", &["offline", "unreachable", "not reachable", "not responding", "unresponsive"]),
    ("up", &["online"]),
    ("low", &["running low"]),
    ("out", &["run out"]),
    ("almost", &["nearly"]),
    ("expires", &["expiring", "will expire"]),
    ("minutes", &["min", "mins"]),
    ("someone", &["somebody"]),
    ("motion", &["movement"]),
    ("restart", &["reboot"]),
    ("collect", &["pick up"]),
    ("pay", &["payment"]),
    ("submit", &["submission"]),
];

/// The form that a verb shares with its noun and its -ing: "renew" for "renewal". A past tense is another word.
pub fn stem(word: &str) -> &str {
    if !word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return word;
    }
    let without = |suffix: &&str| word.strip_suffix(suffix).filter(|rest| rest.len() >= 3);
    let rest = ["ation", "ment", "ing", "al", "e"].iter().find_map(without).unwrap_or(word);
    match rest.as_bytes() {
        [_, _, .., before, last] if before == last || *last == b'e' => &rest[..rest.len() - 1],
        _ => rest,
    }
}
