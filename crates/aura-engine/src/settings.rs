//! Changes settings: for good, or for as long as this engine is open.

use std::path::{self, Path};

use aura_core::{ModelSettings, Settings};
use serde_json::{Map, Value};

use crate::call::Call;
use crate::{Engine, Error, Now, Reply, Result};

/// The budget is audited against the stored one, so a host cannot have a default of its own.
const CEILING: &str = "ceiling";

impl Engine {
    /// An agent's setting arrives already checked against its manifest.
    pub fn configure(&mut self, key: &str, value: Value, now: Now) -> Result<Reply<()>> {
        let reply = self.write(now, |call| {
            let tx = call.tx;
            tx.bookkeeping(|| {
                let stored = call.change_setting(key, value)?;
                tx.choose_setting(key, &stored, call.now)?;
                call.flush()
            })
        })?;
        if self.store.unstored.defaults.contains_key(key) || self.store.unstored.overrides.contains_key(key) {
            self.cache = None;
        }
        Ok(reply)
    }

    /// As `configure`, but for this engine alone. The stored setting stays as it is.
    pub fn override_setting(&mut self, key: &str, value: Value, now: Now) -> Result<()> {
        let is_agents = belongs_to_one_of(key, &self.options.agents);
        let checked = if is_agents { value } else { Settings::default().set(key, &placed(key, value))? };
        self.store.unstored.overrides.insert(key.to_owned(), checked);
        self.follow_settings(now)
    }

    /// Gives the host's own defaults, which hold in this engine wherever the person has not chosen.
    pub fn set_defaults(&mut self, defaults: Map<String, Value>) -> Result<()> {
        for (key, value) in defaults {
            if key == CEILING {
                return Err(Error::input("ceiling can have no other default, since all engines share the budget"));
            }
            let checked = Settings::default().set(&key, &placed(&key, value))?;
            self.store.unstored.defaults.insert(key, checked);
        }
        self.cache = None;
        Ok(())
    }

    /// Goes back to the stored settings, at the time of the last tick.
    pub(crate) fn drop_overrides(&mut self) -> Result<()> {
        let now = self.last_tick_ms;
        if now.is_none() || self.store.unstored.overrides.is_empty() {
            return Ok(());
        }
        self.save_last_tick()?;
        self.store.unstored.overrides.clear();
        self.follow_settings(now)
    }

    pub(crate) fn has_own_ceiling(&self) -> bool {
        self.store.unstored.overrides.contains_key(CEILING)
    }

    fn follow_settings(&mut self, now: Now) -> Result<()> {
        self.cache = None;
        let follow = |call: &mut Call| {
            call.arbiter.follow_settings();
            call.arbiter.pause_expiries(call.now);
            Ok(())
        };
        self.write(now, follow).map(drop)
    }
}

impl Call<'_> {
    /// Returns the value to store.
    fn change_setting(&mut self, key: &str, value: Value) -> Result<Value> {
        let stored = if belongs_to_one_of(key, &self.options.agents) {
            self.arbiter.request_tick(self.now);
            value
        } else {
            self.noting_budget_update(|arbiter| arbiter.configure(key, &placed(key, value)))?
        };
        self.arbiter.pause_expiries(self.now);
        Ok(stored)
    }
}

fn belongs_to_one_of(key: &str, agents: &[String]) -> bool {
    Settings::belongs_to_agent(key).is_some_and(|owner| agents.iter().any(|agent| agent == owner))
}

fn placed(key: &str, value: Value) -> Value {
    if ModelSettings::is_a_place(key) { absolute(value) } else { value }
}

/// A stored path must mean the same in any working folder. What is no path is left for the settings to judge.
fn absolute(value: Value) -> Value {
    let Some(given) = value.as_str().map(str::trim).filter(|text| !Settings::is_off(text)) else { return value };
    let in_home = Path::new(given).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let whole = in_home.or_else(|| path::absolute(given).ok());
    whole.as_deref().and_then(Path::to_str).map_or(value, Value::from)
}
