//! Tells which SMS in a backup is a copy of one that came live.
//!
//! Each is paired with at most one from the other route, so two real messages that read alike still count twice.

use serde::{Deserialize, Serialize};

use crate::Moment;
use crate::types::time::{HOUR_MS, MINUTE_MS};

/// A forwarder may stamp a message when it was sent or received.
const LAG_MS: i64 = 15 * MINUTE_MS;
/// One with no stamp may be from a phone that was offline. What is said daily must still count daily.
const UNSTAMPED_LAG_MS: i64 = 20 * HOUR_MS;
/// What is left of a number without its country, and of a sender id without its operator.
const NUMBER_CHARS: usize = 7;
const NAME_CHARS: usize = 6;

/// One arrival of an SMS. `K` names a signal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting<K> {
    pub key: K,
    pub at: Moment,
    /// Only a backup's record has one: the key that it would have had from a forwarder.
    pub live_key: Option<K>,
    pub is_unstamped: bool,
    pub is_paired: bool,
    /// The sighting that it counts as, and that one's time.
    pub copy_of: Option<(K, Moment)>,
}

impl<K: Copy + PartialEq> Sighting<K> {
    pub fn new(key: K, at: Moment, live_key: Option<K>) -> Self {
        Self { key, at, live_key, is_unstamped: false, is_paired: false, copy_of: None }
    }

    pub fn is_from_backup(&self) -> bool {
        self.live_key.is_some()
    }

    /// How far apart the two are, if they may be one message. None, the nearest, is for those whose ids say so.
    fn lag_ms(&self, other: &Self) -> Option<Option<i64>> {
        if self.is_paired || other.is_paired || self.is_from_backup() == other.is_from_backup() {
            return None;
        }
        let is_named = self.live_key == Some(other.key) || other.live_key == Some(self.key);
        let lag_ms = if self.is_from_backup() { other.at - self.at } else { self.at - other.at };
        let longest_ms = if self.is_unstamped || other.is_unstamped { UNSTAMPED_LAG_MS } else { LAG_MS };
        (is_named || (-LAG_MS..=longest_ms).contains(&lag_ms)).then_some((!is_named).then_some(lag_ms.abs()))
    }
}

/// Equal for two copies of a message, however they spell its sender and space its text.
pub fn content(sender: &str, text: &str) -> String {
    let sender = sender.trim().to_uppercase();
    // In AD-HDFCBK-S, the last letter is the kind of message.
    let is_kind = |kind: &str| kind.len() == 1 && kind.chars().all(char::is_alphabetic);
    let name = sender.rsplit_once('-').filter(|(_, kind)| is_kind(kind)).map_or(&*sender, |(name, _)| name);
    let chars: Vec<char> = name.chars().filter(|own| own.is_alphanumeric()).collect();
    let kept = if chars.iter().all(char::is_ascii_digit) { NUMBER_CHARS } else { NAME_CHARS };
    let sender: String = chars[chars.len().saturating_sub(kept)..].iter().collect();
    format!("{sender} {}", text.split_whitespace().collect::<String>())
}

/// Pairs off the sightings of one content, nearest first. Those from `first_new` on have not yet been counted.
pub fn pair<K: Copy + PartialEq>(all: &mut [Sighting<K>], first_new: usize) {
    let mut pairs = Vec::new();
    for (new, own) in all.iter().enumerate().skip(first_new) {
        let others = all[..new].iter().enumerate();
        pairs.extend(others.filter_map(|(earlier, other)| Some((own.lag_ms(other)?, earlier, new))));
    }
    pairs.sort_unstable();
    for (_, earlier, new) in pairs {
        if !all[earlier].is_paired && !all[new].is_paired {
            (all[earlier].is_paired, all[new].is_paired) = (true, true);
            all[new].copy_of = Some((all[earlier].key, all[earlier].at));
        }
    }
}
