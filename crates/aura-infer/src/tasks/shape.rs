//! The shape of a JSON object that a model is to fill.

use std::fmt;

use serde_json::Value;

use crate::{Error, Result};

const MOST_FIELDS: usize = 32;
const MOST_CHOICES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub(super) fields: Vec<(String, Field)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    OneOf(Vec<Value>),
    Free { kind: Kind, nullable: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    String,
    Number,
    Integer,
}

impl Shape {
    /// Reads `{"amount": "number?", "paid": "boolean", "way": ["debit", "credit", null]}`.
    ///
    /// A field is a list of choices, or `string`, `number`, `integer` or `boolean`. A `?` after those allows null.
    pub fn from_json(given: &Value) -> Result<Self> {
        let fields = given.as_object().filter(|fields| (1..=MOST_FIELDS).contains(&fields.len()));
        let fields =
            fields.ok_or_else(|| Error::Invalid(format!("a shape is an object of 1 to {MOST_FIELDS} fields")))?;
        let read = |(name, given): (&String, &Value)| match Field::from_json(given) {
            Some(field) => Ok((name.clone(), field)),
            None => Err(Error::Invalid(format!(
                "the field {name:?} must be \"string\", \"number\", \"integer\" or \"boolean\", with a ? to allow null, \
                 or a list of 1 to {MOST_CHOICES} plain values"
            ))),
        };
        Ok(Self { fields: fields.iter().map(read).collect::<Result<_>>()? })
    }
}

impl Field {
    fn from_json(given: &Value) -> Option<Self> {
        if let Some(choices) = given.as_array() {
            let are_plain = choices.iter().all(|choice| !choice.is_array() && !choice.is_object());
            return (are_plain && (1..=MOST_CHOICES).contains(&choices.len())).then(|| Self::OneOf(choices.clone()));
        }
        let name = given.as_str()?;
        let (name, nullable) = name.strip_suffix('?').map_or((name, false), |name| (name, true));
        let kind = match name {
            "string" => Kind::String,
            "number" => Kind::Number,
            "integer" => Kind::Integer,
            "boolean" => {
                let choices = [true.into(), false.into()].into_iter().chain(nullable.then_some(Value::Null));
                return Some(Self::OneOf(choices.collect()));
            }
            _ => return None,
        };
        Some(Self::Free { kind, nullable })
    }
}

/// As the prompt shows it.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let described = |(name, field): &(String, Field)| {
            let values = match field {
                Field::OneOf(choices) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" or "),
                Field::Free { kind, nullable } => {
                    format!("{kind:?}{}", if *nullable { " or null" } else { "" }).to_lowercase()
                }
            };
            format!("{}: {values}", Value::from(name.as_str()))
        };
        write!(f, "{{{}}}", self.fields.iter().map(described).collect::<Vec<_>>().join(", "))
    }
}
