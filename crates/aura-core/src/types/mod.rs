//! What the rules work on: candidates, cards, actions, ids and times, and the journal of changes to them.

pub mod action;
pub mod candidate;
pub mod card;
pub mod episode;
pub mod id;
pub mod journal;
pub mod memory;
pub mod phase;
pub mod span;
pub mod time;
