//! The settings: those that are stored, and those that hold for one connection only.

use std::collections::BTreeMap;

use aura_core::{Moment, Settings};
use serde_json::Value;

use crate::working_set::{BUDGET_KEY, STATE_KEY};
use crate::{Op, Result, Tx, from_json, to_json};

const ZONE_KEY: &str = "tz";

/// Settings that are never written, so that no crash can leave them behind.
#[derive(Debug, Default)]
pub struct UnstoredSettings {
    /// Each gives way to a stored one.
    pub defaults: BTreeMap<String, Value>,
    /// Each stands in for a stored one. Null stands for the default.
    pub overrides: BTreeMap<String, Value>,
}

impl Tx<'_> {
    /// The settings that someone chose, the agents' among them.
    pub fn settings(&self) -> Result<Vec<(String, Value)>> {
        // NOT IN would build a table each time.
        let sql = "SELECT key, value FROM settings WHERE key != ? AND key != ? AND key != ? ORDER BY key";
        self.all(sql, [BUDGET_KEY, STATE_KEY, ZONE_KEY], |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }

    /// The stored settings, with this connection's own.
    pub fn settings_in_force(&self) -> Result<Vec<(String, Value)>> {
        let UnstoredSettings { defaults, overrides } = &self.store.unstored;
        let mut settings = defaults.clone();
        settings.extend(self.settings()?);
        settings.extend(overrides.clone());
        Ok(settings.into_iter().filter(|(_, value)| !value.is_null()).collect())
    }

    /// Null removes it.
    pub fn choose_setting(&self, key: &str, value: &Value, now: Moment) -> Result<()> {
        if value.is_null() {
            self.run("DELETE FROM settings WHERE key = ?", [key])?;
        } else {
            self.put_setting(key, &to_json(value))?;
        }
        // What follows the dot may be a name that the person made up.
        self.audit(Op::Setting, key.split('.').next().unwrap_or(key), None, now).map(drop)
    }

    pub fn zone(&self) -> Result<Option<String>> {
        self.one("SELECT value FROM settings WHERE key = ?", [ZONE_KEY], |row| from_json(row, 0))
    }

    pub fn choose_zone(&self, name: &str) -> Result<()> {
        self.put_setting(ZONE_KEY, &to_json(&name))
    }

    pub(crate) fn put_setting(&self, key: &str, json: &str) -> Result<()> {
        let sql = "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";
        self.bookkeeping(|| self.run(sql, [key, json])).map(drop)
    }
}

/// Leaves out the agents' settings.
pub(crate) fn engine_settings(values: &[(String, Value)]) -> Settings {
    let mut settings = Settings::default();
    for (key, value) in values.iter().filter(|(key, _)| Settings::belongs_to_agent(key).is_none()) {
        // One that this release does not know must not lock the person out.
        let _ = settings.set(key, value);
    }
    settings
}
