//! A checkpoint: three lines of text that pin a log's first rows.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Hash;

const ORIGIN_PREFIX: &str = "aura-audit/";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    /// Tells one store's checkpoints from another's.
    pub store: String,
    pub size: u64,
    pub root: Hash,
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{ORIGIN_PREFIX}{}\n{}\n{}\n", self.store, self.size, self.root)
    }
}

impl FromStr for Checkpoint {
    type Err = &'static str;

    /// Any white space will do, since checkpoints get mailed, pasted and saved by Notepad.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words: Vec<&str> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
        let read = || {
            let [origin, size, root] = words[..] else { return None };
            let size = size.parse::<i64>().ok()?.try_into().ok()?;
            Some(Self { store: origin.strip_prefix(ORIGIN_PREFIX)?.into(), size, root: root.parse().ok()? })
        };
        read().ok_or("expected a checkpoint: the three lines that `aura audit checkpoint` prints")
    }
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Checkpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
