//! What each of the engine's settings means, for `aura config --explain` and the reference.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Described {
    /// A part in capitals, as in `rule.NAME`, stands for any name.
    pub key: String,
    pub values: String,
    pub meaning: &'static str,
}

pub(crate) const SWITCH: &str = "true or false";

pub(crate) fn described(key: impl Into<String>, values: impl Into<String>, meaning: &'static str) -> Described {
    Described { key: key.into(), values: values.into(), meaning }
}

pub(crate) fn between<T: Display>(range: RangeInclusive<T>) -> String {
    format!("{} to {}", range.start(), range.end())
}
