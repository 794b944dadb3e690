//! Aura's rules. Nothing here reads a clock, a file or a random source.
//!
//! The [`Arbiter`] holds what is still in play. Its methods take `now`, change it, and note in a [`Journal`] what
//! the caller must commit.

mod arbiter;
pub mod closure;
pub mod meaning;
mod policy;
mod privacy;
pub mod trace;
mod types;

pub use arbiter::{
    Admitted, Arbiter, CardInMind, DecisionInputs, Earlier, HeldView, Kinship, Saved, State, health, rehearsal,
};
pub use jiff::civil::Date;
pub use policy::attention::{Mute, PersonState};
pub use policy::budget::{Budget, BudgetChange, Ledger};
pub use policy::copies;
pub use policy::described::Described;
pub use policy::gates::Reason;
pub use policy::learning::{Evidence, Learned};
pub use policy::model::{ModelSettings, RATIONALE_LIMIT_MS};
pub use policy::pacing::{Arrival, Pace};
pub use policy::sending;
pub use policy::settings::Settings;
pub use policy::training;
pub use policy::trust::{HELD_DIGEST, HOST, agent_in_words, is_reserved_name, may_report_state};
pub use privacy::private_text::{Note, PrivateText};
pub use privacy::{erasure, outgoing, redaction, retention};
pub use types::action::{Action, Run, RunState};
pub use types::candidate::{Candidate, CandidateState, DO_NOTHING, Entry, Listing, Priority, Standing, Surface};
pub use types::candidate::{KIND_MARKS, MAX_BODY_CHARS, MAX_KIND_CHARS, MAX_TAG_CHARS, MAX_TAGS, is_link};
pub use types::card::{Card, CardRecord, CardView, Outcome, Tap};
pub use types::episode::{Episode, Topic, fold};
pub use types::id::{CandidateId, CardId, TraceId};
pub use types::journal::{Change, Event, Journal};
pub use types::memory;
pub use types::phase::{DELIBERATING_LIMIT_MS, LISTENING_LIMIT_MS, Phase};
pub use types::time::{DAY_MS, Moment, Zone};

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
