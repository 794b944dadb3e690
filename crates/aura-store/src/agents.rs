//! Agents' working state and published facts, and the record of which signals they have taken.

use aura_core::Moment;
use serde_json::value::RawValue;

use crate::{Result, Tx, from_json, to_json};

/// Hashes are random, so each new signal would cost a commit a page of its own. The latest are kept together under
/// this prefix, and move to their bare hashes when there are too many. A signal is never under both keys.
const RECENT: [u8; 8] = [0; 8];
const AFTER_RECENT: [u8; 8] = 1_u64.to_be_bytes();
const MOST_RECENT: usize = 500;

impl Tx<'_> {
    pub fn agent_state(&self, agent: &str, key: &str) -> Result<Option<String>> {
        let sql = "SELECT value_json FROM agent_state WHERE published = 0 AND agent = ? AND key = ?";
        self.one(sql, [agent, key], |row| Ok(row.get(0)?))
    }

    /// Agent, name and value.
    pub fn facts(&self) -> Result<Vec<(String, String, Box<RawValue>)>> {
        let sql = "SELECT agent, key, value_json FROM agent_state WHERE published = 1";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?, from_json(row, 2)?)))
    }

    /// None deletes it. Says whether anything changed.
    pub fn put_agent_state(
        &self,
        agent: &str,
        published: bool,
        key: &str,
        value: Option<&RawValue>,
        now: Moment,
    ) -> Result<bool> {
        let changed = match value {
            Some(value) => {
                let sql = "INSERT INTO agent_state VALUES (?1, ?2, ?3, ?4, ?5)
                           ON CONFLICT DO UPDATE SET value_json = ?4, ts = ?5 WHERE value_json != ?4";
                self.run(sql, (published, agent, key, value.get(), now.ms()))?
            }
            None => {
                self.run("DELETE FROM agent_state WHERE (published, agent, key) = (?, ?, ?)", (published, agent, key))?
            }
        };
        Ok(changed > 0)
    }

    /// For each signal, the agents that have taken it, or None if it is new.
    pub fn takers(&self, identities: &[String]) -> Result<Vec<Option<Vec<String>>>> {
        let mut takers = vec![None; identities.len()];
        for (hash, index) in self.in_table_order(identities.iter()) {
            let sql = "SELECT takers_json FROM signals WHERE identity = ?
                       UNION ALL SELECT takers_json FROM signals WHERE identity = ?";
            takers[index] = self.one(sql, (recent(&hash), hash), |row| from_json(row, 0))?;
        }
        Ok(takers)
    }

    /// Each signal's identity and time, and the agents that have taken it.
    pub fn mark_seen(&self, seen: &[(String, Moment, Vec<String>)]) -> Result<()> {
        if seen.is_empty() {
            return Ok(());
        }
        let fits = self.count_recent()? + seen.len() <= MOST_RECENT;
        if !fits {
            let sql = "UPDATE signals SET identity = substr(identity, length(?1) + 1)
                       WHERE identity > ?1 AND identity < ?2";
            self.run(sql, [RECENT, AFTER_RECENT])?;
        }
        for (hash, index) in self.in_table_order(seen.iter().map(|(identity, ..)| identity)) {
            let (_, ts, takers) = &seen[index];
            if fits {
                self.run("DELETE FROM signals WHERE identity = ?", [hash])?;
            }
            let key = if fits { recent(&hash) } else { hash.to_vec() };
            self.run("REPLACE INTO signals VALUES (?, ?, ?)", (key, ts.ms(), to_json(takers)))?;
        }
        Ok(())
    }

    fn count_recent(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM signals WHERE identity > ? AND identity < ?";
        Ok(self.one(sql, [RECENT, AFTER_RECENT], |row| Ok(row.get::<_, u32>(0)? as usize))?.unwrap_or_default())
    }

    /// Hashes are random, so in any other order a large batch would decrypt each page many times.
    fn in_table_order<'a>(&self, identities: impl Iterator<Item = &'a String>) -> Vec<([u8; 16], usize)> {
        let mut hashes: Vec<_> =
            identities.map(|identity| self.store.keyed_hash("signal", identity)).zip(0..).collect();
        hashes.sort_unstable();
        hashes
    }
}

fn recent(hash: &[u8]) -> Vec<u8> {
    [&RECENT, hash].concat()
}
