//! Agents' working state and published facts, and the record of which signals they have taken.

use aura_core::Moment;
use serde_json::value::RawValue;

use crate::{Result, Tx, from_json, to_json};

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
            takers[index] =
                self.one("SELECT takers_json FROM signals WHERE identity = ?", [hash], |row| from_json(row, 0))?;
        }
        Ok(takers)
    }

    /// Each signal's identity and time, and the agents that have taken it.
    pub fn mark_seen(&self, seen: &[(String, Moment, Vec<String>)]) -> Result<()> {
        for (hash, index) in self.in_table_order(seen.iter().map(|(identity, ..)| identity)) {
            let (_, ts, takers) = &seen[index];
            self.run("REPLACE INTO signals VALUES (?, ?, ?)", (hash, ts.ms(), to_json(takers)))?;
        }
        Ok(())
    }

    /// Hashes are random, so in any other order a large batch would decrypt each page many times.
    fn in_table_order<'a>(&self, identities: impl Iterator<Item = &'a String>) -> Vec<([u8; 16], usize)> {
        let mut hashes: Vec<_> =
            identities.map(|identity| self.store.keyed_hash("signal", identity)).zip(0..).collect();
        hashes.sort_unstable();
        hashes
    }
}
