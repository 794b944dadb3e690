//! Keeps replays out of live stores, where a simulated clock would expire and erase what is real.

use crate::call::Call;
use crate::{Engine, Error, Result, find_zone};

impl Engine {
    /// Makes this engine a replay's. From now on it writes only to a store that holds just settings and replays.
    ///
    /// `zone` is for this run, and is not stored.
    pub fn begin_replay(&mut self, zone: Option<&str>) -> Result<()> {
        self.read(|arbiter, tx, _| refuse_if_live(arbiter, tx))?;
        if zone.is_some() {
            self.zone = find_zone(zone)?;
            self.cache = None;
        }
        self.is_replay = true;
        Ok(())
    }
}

impl Call<'_> {
    /// Ends each call. Any data that is not a replay's makes the store live.
    pub(crate) fn note_writer(&mut self, is_replay: bool) {
        if self.tx.has_written_data() {
            self.arbiter.set_only_replays(is_replay);
        }
    }
}

pub(crate) fn refuse_if_live(arbiter: &aura_core::Arbiter, tx: &aura_store::Tx) -> Result<()> {
    if arbiter.state().only_replays || !tx.holds_data()? {
        return Ok(());
    }
    Err(Error::input(
        "this store holds more than settings and replays, and a replay's clock would expire or erase that; \
         leave out --home or name a new folder, or add files to this store with `aura import`",
    ))
}
