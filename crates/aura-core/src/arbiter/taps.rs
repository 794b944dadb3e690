//! The person's answers, and the lack of one.

use serde_json::json;

use super::Arbiter;
use super::cards::require_shown;
use crate::policy::learning::Sign;
use crate::types::card::Delivery;
use crate::types::phase::Step;
use crate::{BudgetChange, Card, Invalid, Moment, Outcome, Tap};

impl Arbiter {
    /// Returns the card's outcome, and whether a token came back. The same tap again changes nothing.
    pub fn tap(&mut self, mut card: Card, tap: Tap, now: Moment) -> Result<(Outcome, bool), Invalid> {
        require_shown(&card)?;
        if card.taps.contains(&tap) || card.delivery == Delivery::Failed {
            return Ok((card.outcome, false));
        }
        let tap_lat_ms = card.taps.is_empty().then(|| (now - card.at).max(0));
        let before = card.outcome;
        card.taps.push(tap);
        card.delivery = Delivery::Acknowledged;

        let may_refund = card.shown_on == Some(self.state.ledger.day()) && !card.is_repaid;
        let refunded = tap == Tap::Useful && may_refund && self.state.ledger.refund();
        if refunded {
            self.note_budget(BudgetChange::Refund);
        }
        self.emit("tap", now, json!({"card_id": card.id, "action": tap, "tokens": self.tokens()}));
        if card.is_urgent() {
            self.note_urgent_tap(&card, tap, now);
        } else {
            // An urgent card may have woken them.
            self.state.waking.note_tap(now, self.zone.local(now));
        }
        match tap {
            Tap::Useful => self.learn(&card, Sign::Useful, now),
            Tap::Confirm => self.confirm(&mut card, now),
            Tap::Dismiss => self.dismiss(&mut card, now),
        }
        if tap_lat_ms.is_some() || card.outcome != before {
            self.amend(&card, None, tap_lat_ms, now);
        }
        let outcome = card.outcome;
        self.put_card(card);
        Ok((outcome, refunded))
    }

    pub(super) fn time_out(&mut self, mut card: Card, at: Moment) {
        self.refuse(&mut card, Outcome::TimedOut, at);
        self.learn(&card, Sign::TimedOut, at);
        if card.is_in_outbox() {
            card.delivery = Delivery::Lapsed;
        }
        self.amend(&card, None, None, at);
        self.put_card(card);
    }

    fn confirm(&mut self, card: &mut Card, now: Moment) {
        if card.phase.take(Step::Confirm) {
            (card.outcome, card.answer_by) = (Outcome::Confirmed, None);
            self.learn(card, Sign::Confirmed, now);
            self.execute(card, now);
        }
    }

    fn dismiss(&mut self, card: &mut Card, now: Moment) {
        self.refuse(card, Outcome::Dismissed, now);
        // The record of an action that was confirmed must go on saying what became of it.
        if !matches!(card.outcome, Outcome::Confirmed | Outcome::Failed) {
            card.outcome = Outcome::Dismissed;
        }
        if card.safety {
            self.state.attention.dismiss_safety(&card.families[0], now);
        }
        self.learn(card, Sign::Dismissed, now);
    }

    /// Ends the wait for consent, if the card is in one.
    pub(super) fn refuse(&mut self, card: &mut Card, outcome: Outcome, at: Moment) {
        if card.phase.take(Step::Abandon) {
            card.phase.follow(&[Step::Logged]);
            (card.outcome, card.answer_by) = (outcome, None);
            self.announce_action(card, at);
        }
    }
}
