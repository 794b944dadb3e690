//! The `model.*` settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::policy::described::{Described, SWITCH, between, described};
use crate::policy::settings::{put, switch, text_unless_off, whole_number};
use crate::{Invalid, require};

/// Past this, the template stands.
pub const RATIONALE_LIMIT_MS: u64 = 2500;
const IDLE_S: u32 = 60;
const IDLE_TIMES_S: RangeInclusive<u32> = 0..=24 * 3600;
const THREADS: RangeInclusive<u32> = 1..=256;
const ADAPTER: &str = "adapter.";

#[derive(Debug, Clone, Default)]
pub struct ModelSettings {
    /// The language model's file.
    pub path: Option<String>,
    /// The embedding model's folder.
    pub embeddings: Option<String>,
    /// Each agent's LoRA folder.
    pub adapters: BTreeMap<String, String>,
    pub threads: Option<u32>,
    idle_s: Option<u32>,
    /// A mailbox or a chat that the training cycle reads.
    pub train_from: Option<String>,
    is_cycle_off: bool,
}

impl ModelSettings {
    /// Whether the setting `key` names a file or a folder.
    pub fn is_a_place(key: &str) -> bool {
        key.strip_prefix("model.")
            .is_some_and(|name| matches!(name, "path" | "embeddings" | "train_from") || name.starts_with(ADAPTER))
    }

    /// How long a model stays loaded after its last use.
    pub fn idle_s(&self) -> u32 {
        self.idle_s.unwrap_or(IDLE_S)
    }

    /// Whether the training cycle runs by itself.
    pub fn trains(&self) -> bool {
        !self.is_cycle_off
    }

    /// Sets `model.NAME`. Returns the value to store.
    pub(crate) fn set(&mut self, name: &str, value: &Value) -> Result<Value, Invalid> {
        let key = &format!("model.{name}");
        let place = || Ok::<_, Invalid>(text_unless_off(key, value)?.map(str::to_owned));
        Ok(match name {
            "path" => keep(&mut self.path, place()?),
            "embeddings" => keep(&mut self.embeddings, place()?),
            "threads" => keep(&mut self.threads, whole_number(key, value, THREADS)?),
            "idle_s" => keep(&mut self.idle_s, whole_number(key, value, IDLE_TIMES_S)?),
            "train_from" => keep(&mut self.train_from, place()?),
            "train" => {
                let stored = switch(key, value, &mut false)?;
                self.is_cycle_off = stored == false && !value.is_null();
                stored
            }
            _ => {
                let agent = name.strip_prefix(ADAPTER).unwrap_or_default();
                require!(
                    !agent.is_empty(),
                    "unknown setting {key:?}; model has: path, embeddings, adapter.AGENT, threads, idle_s, train, train_from"
                );
                put(&mut self.adapters, agent, place()?);
                json!(self.adapters.get(agent))
            }
        })
    }

    pub(crate) fn described() -> Vec<Described> {
        vec![
            described(
                "model.path",
                "a GGUF file",
                "The language model. Unlike `aura model use`, this does not check it.",
            ),
            described("model.embeddings", "a folder", "The embedding model."),
            described("model.adapter.AGENT", "a folder", "That agent's LoRA adapter for the language model."),
            described(
                "model.threads",
                between(THREADS),
                "Threads for each model. Unless it is set, it goes by the cores.",
            ),
            described(
                "model.idle_s",
                between(IDLE_TIMES_S),
                "Seconds after its last use at which a model is unloaded.",
            ),
            described("model.train", SWITCH, "Whether a running Aura trains personal adapters when it is idle."),
            described(
                "model.train_from",
                "a file or a folder",
                "A mailbox or a chat that it also learns from, weekly.",
            ),
        ]
    }

    pub(crate) fn defaults() -> [(&'static str, Value); 6] {
        [
            ("model.path", Value::Null),
            ("model.embeddings", Value::Null),
            ("model.threads", Value::Null),
            ("model.idle_s", json!(IDLE_S)),
            ("model.train", json!(true)),
            ("model.train_from", Value::Null),
        ]
    }
}

fn keep<T: serde::Serialize>(setting: &mut Option<T>, value: Option<T>) -> Value {
    *setting = value;
    json!(setting)
}
