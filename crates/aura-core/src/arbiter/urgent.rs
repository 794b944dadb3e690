//! The sources whose urgent cards are dismissed.

use super::Arbiter;
use crate::{Card, Moment, Tap};

impl Arbiter {
    /// The sources that can still be urgent though their last cards were all dismissed, each with how many.
    pub fn unwelcome_sources(&self) -> impl Iterator<Item = (&str, u32)> {
        self.state.urgent_dismissals.unwelcome().filter(|(name, _)| !self.settings.urgency.is_barred(name))
    }

    pub(super) fn note_urgent_tap(&mut self, card: &Card, tap: Tap, now: Moment) {
        let (dismissals, name) = (&mut self.state.urgent_dismissals, card.origin().name());
        if card.taps == [Tap::Dismiss] {
            dismissals.add(name, now);
        } else if tap != Tap::Dismiss {
            dismissals.end_run(name);
        }
    }
}
