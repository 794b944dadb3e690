//! When a connection is sent a card, its updates and its end.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::types::time::MINUTE_MS;
use crate::{Card, DAY_MS, Moment, Outcome, Tap};

/// A card is followed on the phone for this long.
pub const FOLLOWED_MS: i64 = 7 * DAY_MS;

/// Each update waits six times as long as the last, since some phones show it as a new notification.
const FIRST_UPDATE_MS: i64 = 5000;
const LONGEST_WAIT_MS: i64 = 120 * MINUTE_MS;
/// An update has the lowest priority, and must not cut an alarm short.
const URGENT_RINGS_MS: i64 = MINUTE_MS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    New,
    Update,
    Clear,
    /// Tells the person that their Confirm did nothing.
    TooLate,
}

/// What one connection has been sent of one card.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sending {
    at: Moment,
    /// Stands for the wording that it has.
    version: String,
    updates: u32,
    is_cleared: bool,
    /// The connector left the card out, so there is nothing to update or clear.
    is_left_out: bool,
    was_too_late: bool,
    owes_too_late: bool,
}

impl Sending {
    /// Notes a Confirm that came too late. False if one has before, since the person is told once.
    pub fn owe_too_late(&mut self) -> bool {
        let is_first = !mem::replace(&mut self.was_too_late, true);
        self.owes_too_late |= is_first;
        is_first
    }

    pub fn note(&mut self, step: Step, version: String, was_taken: bool, now: Moment) {
        match step {
            Step::New => self.is_left_out = !was_taken,
            Step::Update => (self.updates, self.is_cleared) = (self.updates + 1, false),
            Step::Clear => self.is_cleared = true,
            Step::TooLate => self.owes_too_late = false,
        }
        (self.at, self.version) = (now, version);
    }

    /// What follows, and when. `card` is None once it has been erased, and `version` is its wording's.
    pub fn next(&self, card: Option<&Card>, version: &str, now: Moment) -> Option<(Step, Moment)> {
        if self.owes_too_late {
            return Some((Step::TooLate, now));
        }
        if self.is_left_out || now - self.at > FOLLOWED_MS {
            return None;
        }
        let Some(card) = card.filter(|card| card.wants_attention()) else {
            return (!self.is_cleared).then_some((Step::Clear, now));
        };
        let wait_ms = (FIRST_UPDATE_MS * 6_i64.pow(self.updates.min(5))).min(LONGEST_WAIT_MS);
        let due = self.at + if card.is_urgent() { wait_ms.max(URGENT_RINGS_MS) } else { wait_ms };
        (self.is_cleared || self.version != version).then_some((Step::Update, due))
    }
}

impl Card {
    /// Whether a connection that was made at `connected_at` is to get it. That a page has drawn it does not matter.
    pub fn is_news(&self, connected_at: Moment, now: Moment) -> bool {
        let is_good = now <= self.expires_at && self.answer_by.is_none_or(|by| now < by);
        self.is_unsettled() && is_good && (self.is_in_outbox() || self.at >= connected_at)
    }

    /// Whether it has been shown, and has neither ended nor been answered, whoever has acknowledged it.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.shown_on.is_some() && self.wants_attention() && self.outcome != Outcome::TimedOut
    }

    /// Whether this Confirm, which has yet to be recorded, is the first and can no longer do anything.
    pub fn is_too_late_to_confirm(&self) -> bool {
        self.confirm_required && self.answer_by.is_none() && !self.taps.contains(&Tap::Confirm)
    }

    fn wants_attention(&self) -> bool {
        !self.has_ended() && (self.taps.is_empty() || self.answer_by.is_some())
    }
}
