//! The seven states of a decision. Each decision has its own, so an unanswered card never blocks the next.

use serde::{Deserialize, Serialize};

use crate::types::time::{HOUR_MS, MINUTE_MS};

/// An agent that takes longer to propose is left out.
pub const LISTENING_LIMIT_MS: i64 = 1000;
/// Past this, doing nothing wins.
pub const DELIBERATING_LIMIT_MS: i64 = 1500;
/// A confirmed action that has not begun by then has failed.
pub const EXECUTING_LIMIT_MS: i64 = HOUR_MS;
pub const COOLDOWN_MS: i64 = 30 * MINUTE_MS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Idle,
    Listening,
    Deliberating,
    AwaitingConfirm,
    Executing,
    LoggingTrace,
    Cooldown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Wake,
    Proposed,
    Ask,
    Proceed,
    Confirm,
    /// Dismissed, unanswered, undelivered, or called off before it was due.
    Abandon,
    Executed,
    Logged,
    Cooled,
}

impl Phase {
    /// Takes the step if this state allows it, and says whether it did.
    pub(crate) fn take(&mut self, step: Step) -> bool {
        *self = match (*self, step) {
            (Self::Idle, Step::Wake) => Self::Listening,
            (Self::Listening, Step::Proposed) => Self::Deliberating,
            (Self::Deliberating, Step::Ask) => Self::AwaitingConfirm,
            (Self::Deliberating, Step::Proceed) | (Self::AwaitingConfirm, Step::Confirm) => Self::Executing,
            (Self::Deliberating | Self::AwaitingConfirm, Step::Abandon) => Self::LoggingTrace,
            (Self::Executing, Step::Executed) => Self::LoggingTrace,
            (Self::LoggingTrace, Step::Logged) => Self::Cooldown,
            (Self::Cooldown, Step::Cooled) => Self::Idle,
            _ => return false,
        };
        true
    }

    /// Takes steps that the caller knows to be allowed.
    pub(crate) fn follow(&mut self, steps: &[Step]) {
        for step in steps {
            assert!(self.take(*step), "a decision cannot take {step:?} in {self:?}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Step::*;
    use super::*;

    #[test]
    fn a_confirmed_decision_visits_all_seven_states() {
        let mut phase = Phase::Idle;
        let visited = [Wake, Proposed, Ask, Confirm, Executed, Logged, Cooled].map(|step| {
            phase.follow(&[step]);
            format!("{phase:?}")
        });
        assert_eq!(visited.join(" "), "Listening Deliberating AwaitingConfirm Executing LoggingTrace Cooldown Idle");
    }

    #[test]
    fn only_a_confirm_leads_from_asking_to_executing() {
        for step in [Wake, Proposed, Ask, Proceed, Abandon, Executed, Logged, Cooled] {
            let mut phase = Phase::AwaitingConfirm;
            phase.take(step);
            assert_ne!(phase, Phase::Executing, "{step:?}");
        }
    }
}
