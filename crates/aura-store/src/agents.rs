//! Agents' working state and published facts.

use aura_core::Moment;
use serde_json::value::RawValue;

use crate::{Result, Tx, from_json};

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
}
