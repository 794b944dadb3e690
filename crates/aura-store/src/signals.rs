//! The record of which agents have taken each signal, by which a signal counts once.
//!
//! Hashes are random, so under its bare hash each new signal would cost a commit a page of its own. A signal without an
//! id is therefore kept under its time. Those with one are kept together under `RECENT`, and move to their bare hashes
//! when there are too many. No signal is under two keys.

use aura_core::Moment;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Result, Tx, from_json, to_json};

const RECENT: [u8; 8] = [0; 8];
const AFTER_RECENT: [u8; 8] = 1_u64.to_be_bytes();
const MOST_RECENT: usize = 500;

pub struct Signal<'a> {
    /// Equal for two arrivals of one signal. Unless it `has_id`, their times are equal too.
    pub identity: &'a [u8],
    pub has_id: bool,
    pub at: Moment,
}

/// A prefix, and then the keyed hash of a signal's identity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignalKey([u64; 3]);

impl SignalKey {
    fn bytes(self) -> [[u8; 8]; 3] {
        self.0.map(u64::to_be_bytes)
    }

    fn is_recent(self) -> bool {
        self.bytes()[0] == RECENT
    }
}

#[derive(Debug, Deserialize)]
pub struct Seen {
    pub key: SignalKey,
    pub at: Moment,
    pub is_new: bool,
    pub takers: Vec<String>,
}

/// As an array, since one goes to the host and back for each signal.
impl Serialize for Seen {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        (self.key, self.at, self.is_new, &self.takers).serialize(serializer)
    }
}

impl Tx<'_> {
    /// What is known of each signal, in the order given.
    pub fn seen(&self, signals: &[Signal]) -> Result<Vec<Seen>> {
        let hash = self.store.hasher("signal");
        let unknown = |signal: &Signal| {
            // With its sign flipped, a time sorts as a number does, and is never `RECENT`.
            let prefix = if signal.has_id { u64::from_be_bytes(RECENT) } else { (signal.at.ms() ^ i64::MIN) as u64 };
            let hash = u128::from_be_bytes(hash(signal.identity));
            Seen { key: SignalKey([prefix, (hash >> 64) as u64, hash as u64]), at: signal.at, is_new: true, takers: Vec::new() }
        };
        let mut all: Vec<Seen> = signals.iter().map(unknown).collect();
        let mut find = self.prepare("SELECT takers_json FROM signals WHERE identity = ?")?;
        for seen in in_table_order(all.iter_mut(), |seen| seen.key) {
            let whole = seen.key.bytes();
            for key in [&whole, &whole[1..]] {
                if let Some(row) = find.query([key.as_flattened()])?.next()? {
                    (seen.is_new, seen.takers) = (false, from_json(row, 0)?);
                }
            }
        }
        Ok(all)
    }

    pub fn mark_seen(&self, all: &[Seen]) -> Result<()> {
        let with_ids = all.iter().filter(|seen| seen.key.is_recent()).count();
        let fits = with_ids == 0 || self.count_recent()? + with_ids <= MOST_RECENT;
        if !fits {
            let sql = "UPDATE signals SET identity = substr(identity, length(?1) + 1)
                       WHERE identity > ?1 AND identity < ?2";
            self.run(sql, [RECENT, AFTER_RECENT])?;
        }
        let mut put = self.prepare("REPLACE INTO signals VALUES (?, ?, ?)")?;
        for seen in in_table_order(all.iter(), |seen| seen.key) {
            let whole = seen.key.bytes();
            let hash = whole[1..].as_flattened();
            if !seen.is_new {
                self.run("DELETE FROM signals WHERE identity = ?", [hash])?;
            }
            let key = if seen.key.is_recent() && !fits { hash } else { whole.as_flattened() };
            put.execute((key, seen.at.ms(), to_json(&seen.takers)))?;
        }
        Ok(())
    }

    fn count_recent(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM signals WHERE identity > ? AND identity < ?";
        Ok(self.one(sql, [RECENT, AFTER_RECENT], |row| Ok(row.get::<_, u32>(0)? as usize))?.unwrap_or_default())
    }
}

/// In any other order, a large batch would decrypt each page many times.
fn in_table_order<T>(signals: impl Iterator<Item = T>, key: impl Fn(&T) -> SignalKey) -> Vec<T> {
    let mut signals: Vec<T> = signals.collect();
    signals.sort_by_key(key);
    signals
}
