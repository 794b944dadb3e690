//! The arrivals of each SMS, by which a backup's copy is matched with the one that came live.

use aura_core::copies;
use serde::Deserialize;

use crate::{Result, SignalKey, Tx, from_json, to_json};

pub type Sighting = copies::Sighting<SignalKey>;

/// A keyed hash of a message's sender and text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Content([u8; 16]);

impl Tx<'_> {
    pub fn content_of(&self, sender: &str, text: &str) -> Content {
        Content(self.store.hasher("sms")(copies::content(sender, text).as_bytes()))
    }

    pub fn sightings(&self, content: Content) -> Result<Vec<Sighting>> {
        self.all("SELECT sighting_json FROM sms_sightings WHERE content = ?", [content.0], |row| from_json(row, 0))
    }

    pub fn put_sightings(&self, all: &[(Content, Sighting)]) -> Result<()> {
        for (content, own) in all {
            // A copy is forgotten with its original.
            let at = own.copy_of.map_or(own.at, |(_, at)| at);
            let row = (content.0, own.key.half(), at.ms(), to_json(own));
            self.run("REPLACE INTO sms_sightings VALUES (?, ?, ?, ?)", row)?;
        }
        Ok(())
    }
}
