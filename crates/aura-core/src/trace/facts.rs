//! A candidate's facts, as "What I saw" holds them.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Map, Value};

/// A fact is given as a bare value, or as `{value, usual?, phrase?}`.
pub struct Fact<'a> {
    value: &'a Value,
    usual: Option<&'a Value>,
    pub phrase: Option<&'a str>,
}

impl<'a> Fact<'a> {
    pub fn of(given: &'a Value) -> Self {
        let is_fact =
            |fields: &Map<String, Value>| fields.keys().all(|key| ["value", "usual", "phrase"].contains(&&**key));
        match given.get("value").filter(|_| given.as_object().is_some_and(is_fact)) {
            Some(value) => Self {
                value,
                usual: given.get("usual").filter(|usual| !usual.is_null()),
                phrase: given["phrase"].as_str(),
            },
            None => Self { value: given, usual: None, phrase: None },
        }
    }

    pub fn has_sound_range(&self) -> bool {
        let is_range = |ends: &Vec<Value>| ends.len() == 2 && ends.iter().all(Value::is_number);
        self.usual.is_none_or(|usual| usual.as_array().is_some_and(is_range))
    }
}

/// Written as one flat object.
pub struct Flat<'a>(pub &'a Map<String, Value>);

impl Serialize for Flat<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut flat = serializer.serialize_map(None)?;
        for (name, given) in self.0 {
            let fact = Fact::of(given);
            flat.serialize_entry(name, fact.value)?;
            if let Some(usual) = fact.usual {
                flat.serialize_entry(&format!("{name}_usual_low"), &usual[0])?;
                flat.serialize_entry(&format!("{name}_usual_high"), &usual[1])?;
            }
        }
        flat.end()
    }
}
