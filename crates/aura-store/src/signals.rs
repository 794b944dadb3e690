//! The record of which agents have taken each signal, by which a signal counts once.
//!
//! Hashes are random, so under its bare hash each new signal would cost a commit a page of its own. A signal without an
//! id is therefore kept in `timed_signals`, in a slot made of its time and a little of its hash. Those with one are kept
//! together under `RECENT`. A bare hash is for one whose slot is taken, and for the recent ones when there are too many.

use std::collections::BTreeSet;
use std::ops::Range;

use aura_core::Moment;
use serde::{Deserialize, Serialize};

use crate::{Result, Tx, from_json, to_json};

const RECENT: [u8; 8] = [0; 8];
const AFTER_RECENT: [u8; 8] = 1_u64.to_be_bytes();
const MOST_RECENT: usize = 500;
/// As many as leave room in 64 bits for any time.
const SLOTS_PER_MS: i64 = 1 << 15;

pub struct Signal<'a> {
    /// Equal for two arrivals of one signal. Unless it `has_id`, their times are equal too.
    pub identity: &'a [u8],
    pub has_id: bool,
    pub at: Moment,
}

/// A signal's slot, unless it has an id, and the two halves of its identity's keyed hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignalKey(Option<i64>, u64, u64);

impl SignalKey {
    fn new(signal: &Signal, hash: [u8; 16]) -> Self {
        let hash = u128::from_be_bytes(hash);
        let slot = signal.at.ms() * SLOTS_PER_MS + (hash % SLOTS_PER_MS as u128) as i64;
        Self((!signal.has_id).then_some(slot), (hash >> 64) as u64, hash as u64)
    }

    fn slot(self) -> Option<i64> {
        self.0
    }

    /// What tells the signals of one slot apart.
    pub(crate) fn half(self) -> [u8; 8] {
        self.1.to_be_bytes()
    }

    fn bare(self) -> Vec<u8> {
        [self.half(), self.2.to_be_bytes()].concat()
    }

    fn recent(self) -> Vec<u8> {
        [RECENT, self.half(), self.2.to_be_bytes()].concat()
    }
}

#[derive(Debug, Deserialize)]
pub struct Seen {
    pub key: SignalKey,
    pub at: Moment,
    pub is_new: bool,
    pub takers: Vec<String>,
}

impl Tx<'_> {
    pub fn signal_key(&self, signal: &Signal) -> SignalKey {
        SignalKey::new(signal, self.store.hasher("signal")(signal.identity))
    }

    /// What is known of each signal, in the order given.
    pub fn seen(&self, signals: &[Signal]) -> Result<Vec<Seen>> {
        let hash = self.store.hasher("signal");
        self.seen_by_key(signals.iter().map(|signal| (SignalKey::new(signal, hash(signal.identity)), signal.at)))
    }

    pub fn seen_by_key(&self, signals: impl Iterator<Item = (SignalKey, Moment)>) -> Result<Vec<Seen>> {
        let mut all: Vec<Seen> = signals.map(|(key, at)| Seen { key, at, is_new: true, takers: Vec::new() }).collect();
        let mut in_slot = self.prepare("SELECT half = ?2, takers_json FROM timed_signals WHERE slot = ?1")?;
        let mut by_identity = self.prepare("SELECT takers_json FROM signals WHERE identity = ?")?;
        let mut under =
            |identity: Vec<u8>| by_identity.query([identity])?.next()?.map(|row| from_json(row, 0)).transpose();
        for seen in in_table_order(all.iter_mut(), |seen| seen.key) {
            let takers = match seen.key.slot() {
                Some(slot) => match in_slot.query((slot, seen.key.half()))?.next()? {
                    Some(row) if row.get(0)? => Some(from_json(row, 1)?),
                    Some(_) => under(seen.key.bare())?,
                    None => None,
                },
                None => match under(seen.key.recent())? {
                    None => under(seen.key.bare())?,
                    found => found,
                },
            };
            (seen.is_new, seen.takers) = (takers.is_none(), takers.unwrap_or_default());
        }
        Ok(all)
    }

    pub fn mark_seen(&self, all: &[Seen]) -> Result<()> {
        let with_ids = all.iter().filter(|seen| seen.key.slot().is_none()).count();
        let fits = with_ids == 0 || self.count_recent()? + with_ids <= MOST_RECENT;
        if !fits {
            let sql = "UPDATE signals SET identity = substr(identity, length(?1) + 1)
                       WHERE identity > ?1 AND identity < ?2";
            self.run(sql, [RECENT, AFTER_RECENT])?;
        }
        let sql =
            "INSERT INTO timed_signals VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET takers_json = ?3 WHERE half = ?2";
        let (mut in_slot, mut put) = (self.prepare(sql)?, self.prepare("REPLACE INTO signals VALUES (?, ?, ?)")?);
        for Seen { key, at, is_new, takers } in in_table_order(all.iter(), |seen| seen.key) {
            let takers = to_json(takers);
            if !is_new {
                self.run("DELETE FROM signals WHERE identity = ?", [key.bare()])?;
            }
            let identity = match key.slot() {
                Some(slot) if in_slot.execute((slot, key.half(), &takers))? > 0 => continue,
                None if fits => key.recent(),
                _ => key.bare(),
            };
            put.execute((identity, at.ms(), takers))?;
        }
        Ok(())
    }

    /// Puts `mark` before the agent's name in the records of the signals of these times.
    pub(crate) fn mark_taker(&self, agent: &str, mark: char, instants_ms: &BTreeSet<i64>) -> Result<()> {
        let (name, marked) = (to_json(&agent), to_json(&format!("{mark}{agent}")));
        let sql = "UPDATE timed_signals SET takers_json = replace(takers_json, ?, ?) WHERE slot >= ? AND slot < ?";
        for ms in instants_ms {
            self.run(sql, (&name, &marked, ms.saturating_mul(SLOTS_PER_MS), (ms + 1).saturating_mul(SLOTS_PER_MS)))?;
        }
        let sql =
            "UPDATE signals SET takers_json = replace(takers_json, ?, ?) WHERE ts IN (SELECT value FROM json_each(?))";
        self.run(sql, (&name, &marked, to_json(instants_ms))).map(drop)
    }

    /// Returns how many were forgotten.
    pub(crate) fn forget_signals(&self, span_ms: Range<i64>) -> Result<usize> {
        let span_ms = [span_ms.start, span_ms.end];
        self.run("DELETE FROM sms_sightings WHERE ts >= ? AND ts < ?", span_ms)?;
        let slots = span_ms.map(|ms| ms.saturating_mul(SLOTS_PER_MS));
        Ok(self.run("DELETE FROM timed_signals WHERE slot >= ? AND slot < ?", slots)?
            + self.run("DELETE FROM signals WHERE ts >= ? AND ts < ?", span_ms)?)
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
