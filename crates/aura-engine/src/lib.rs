//! Load, decide, commit. The rules are in `aura-core`, and the SQL in `aura-store`.

mod actions;
mod agents;
mod audit;
mod backup;
mod call;
mod chores;
pub mod closure;
mod connections;
mod copies;
mod current;
mod decide;
mod error;
mod handle;
mod input;
mod intake;
mod learning;
mod lookup;
pub mod model;
mod ownership;
mod replay;
mod report;
mod review;
mod sending;
mod settings;
mod slot;
mod training;
mod zone;

use std::collections::BTreeMap;
use std::path::Path;
use std::thread::ThreadId;
use std::time::Instant;

pub use aura_core::training::{MOST_CHARS as MOST_EXAMPLE_CHARS, MOST_EXAMPLES};
pub use aura_core::{
    Candidate, LISTENING_LIMIT_MS, Moment, Reason, Settings, agent_in_words, is_reserved_name, may_report_state, trace,
};
use aura_core::{CardId, PrivateText, Zone};
pub use aura_core::{KIND_MARKS, MAX_BODY_CHARS, MAX_KIND_CHARS, MAX_TAG_CHARS, MAX_TAGS, is_link};
pub use aura_store::{FILE_NAME, Selection, Signal};
use aura_store::{Lock, Op, Store};

pub use crate::audit::check_proof;
pub use crate::backup::{check_backup, set_aside, wipe};
pub use crate::call::{Intent, Now, Reply};
pub use crate::copies::Sms;
pub use crate::error::{Error, Kind, Result};
pub use crate::handle::Handle;
pub use crate::input::{Batch, Checked, Submission, Turn, parse};
pub use crate::intake::{Arrival, Intake, Observed, Receipt};
pub use crate::ownership::ExportCursor;
pub use crate::zone::find_zone;

#[derive(Clone)]
pub struct Options {
    /// Remembered by the store. Without one, the store's is used, or else the system's.
    pub zone: Option<String>,
    /// The agents that this engine runs. Others' timers do not wake it.
    pub agents: Vec<String>,
    /// Whether deliberation is held to its limit on the wall clock. A replay's is not.
    pub deadlines: bool,
    pub durable: bool,
}

pub struct Engine {
    store: Store,
    zone: Zone,
    zone_is_chosen: bool,
    is_replay: bool,
    options: Options,
    /// None until it is loaded, and after a call that failed part way.
    cache: Option<call::Cache>,
    /// Agents that have read memory since the last commit, once for each query.
    unaudited_reads: Vec<String>,
    /// A lock on each action that this engine is running, by which others know that it is alive.
    claims: BTreeMap<CardId, (ThreadId, Lock)>,
    scrub_failed_at: Option<Instant>,
    models: model::PendingModelUsage,
    private: PrivateText,
    /// Lent by the handle for one call.
    readings: model::Readings,
    /// The time of a tick that may not be saved.
    last_tick_ms: Now,
}

impl Engine {
    pub fn open(home: &Path, key: &[u8], options: Options) -> Result<Self> {
        let key = backup::as_key(key)?;
        let given = options.zone.as_deref().map(|name| find_zone(Some(name))).transpose()?;
        let store = Store::open(home, key, options.durable)?;
        let stored = store.read()?.zone()?;
        if let Some(zone) = given.as_ref().filter(|zone| Some(zone.name()) != stored.as_deref()) {
            let tx = store.write()?;
            tx.choose_zone(zone.name())?;
            if stored.is_some() {
                tx.audit(Op::Setting, "tz", None, call::clock()?)?;
            }
            tx.commit()?;
        }
        let zone_is_chosen = given.is_some() || stored.is_some();
        let zone = given.map_or_else(|| find_zone(stored.as_deref()), Ok)?;
        Ok(Self {
            store,
            zone,
            zone_is_chosen,
            is_replay: false,
            options,
            cache: None,
            unaudited_reads: Vec::new(),
            claims: BTreeMap::new(),
            scrub_failed_at: None,
            models: model::PendingModelUsage::default(),
            private: PrivateText::default(),
            readings: model::Readings::default(),
            last_tick_ms: None,
        })
    }

    /// Scrubs the files first, if that was put off. If it fails, the next engine to open the store does it.
    pub fn close(mut self) {
        if self.options.durable {
            let _ = self.drop_overrides();
            let _ = self.save_last_tick();
            let _ = self.scrub(None);
        }
    }

    fn unscrubbed_since(&self) -> Option<Moment> {
        self.cache.as_ref()?.saved.unscrubbed_since()
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// False if the zone is merely the system's.
    pub fn zone_is_chosen(&self) -> bool {
        self.zone_is_chosen
    }
}
