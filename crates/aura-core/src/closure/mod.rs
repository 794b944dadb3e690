//! Closure Budgets: limits on a turn, a loop and a session, which end reflection in an answer.
//!
//! A [`Session`] is told what was spent and how much time has passed. It notes the [`Event`]s that the caller must store.

mod allowance;
mod care;
mod config;
mod deliberation;
mod energy;
mod event;
mod grants;
mod limits;
mod loops;
mod own;
mod record;
mod reports;
mod session;
mod summary;
#[cfg(test)]
mod tests;
mod turn;

pub use self::allowance::{Allowance, ModelBudget, ModelUse};
pub use self::config::Config;
pub use self::deliberation::{Deliberation, Spent};
pub use self::energy::{Charge, rounded};
pub use self::event::{Event, Name};
pub use self::grants::{Grant, Wish};
pub use self::limits::{Caps, Limit, Mode, Profile};
pub use self::loops::{Request, Style};
pub(crate) use self::own::OwnBooks;
pub use self::own::{is_own_session, own_session_id};
pub use self::reports::Report;
pub use self::session::{Session, SessionState};
pub use self::summary::{Cause, Note, Reflection, Summary};
pub use self::turn::ScopeId;
