//! Aura's rules. Nothing here reads a clock, a file or a random source.
//!
//! The [`Arbiter`] holds what is still in play. Its methods take `now`, change it, and note in a [`Journal`] what
//! the caller must commit.

mod action;
mod arbiter;
mod attention;
mod budget;
mod candidate;
mod card;
pub mod closure;
mod gates;
pub mod health;
mod id;
mod journal;
mod learning;
pub mod memory;
mod model;
mod pacing;
mod phase;
mod private_text;
pub mod redaction;
pub mod rehearsal;
pub mod retention;
mod rule;
mod score;
mod settings;
mod span;
mod time;
pub mod trace;
mod trust;
mod urgency;

pub use action::{Action, Run, RunState};
pub use arbiter::{Arbiter, Occasion, Saved, State};
pub use attention::{Mute, PersonState};
pub use budget::{Budget, BudgetChange, Ledger};
pub use candidate::{Candidate, CandidateState, DO_NOTHING, Entry, Priority, Standing, Surface};
pub use card::{Card, CardRecord, CardView, Outcome, Tap};
pub use gates::Reason;
pub use id::{CandidateId, CardId, TraceId};
pub use jiff::civil::Date;
pub use journal::{Change, Event, Journal};
pub use learning::{Evidence, Learned};
pub use model::{ModelSettings, RATIONALE_LIMIT_MS};
pub use pacing::{Arrival, Pace};
pub use phase::{DELIBERATING_LIMIT_MS, LISTENING_LIMIT_MS, Phase};
pub use private_text::{Note, PrivateText};
pub use settings::Settings;
pub use time::{DAY_MS, Moment, Zone};
pub use trust::{HOST, is_reserved_name};

/// Input that the rules refuse. The message names the cause and quotes no one's text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Returns early with an [`Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
