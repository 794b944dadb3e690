//! The working set's part in chores, erasing and restoring.

use serde_json::json;

use super::{Arbiter, State};
use crate::privacy::retention::Chores;
use crate::trace::Failure;
use crate::types::card::Delivery;
use crate::{BudgetChange, Card, CardId, Moment, Mute};

impl Arbiter {
    pub fn chores(&mut self) -> &mut Chores {
        &mut self.state.chores
    }

    /// When a tick would next purge or seal. Neither is urgent: a later call catches up.
    pub fn next_chore(&self) -> Option<Moment> {
        self.state.clock.last.map(|last| Chores::next_after(last, &self.zone))
    }

    /// For a working set that was loaded again from an unchanged store: takes back what `earlier` had not saved.
    pub fn keep_clock_of(&mut self, earlier: State) {
        self.state.clock = earlier.clock;
    }

    /// Notes that the person erased memory, after which no process may go on holding private text.
    pub fn note_memory_erased(&mut self) {
        self.state.chores.erasures += 1;
        self.state.urgent_dismissals = Default::default();
    }

    /// Tells the host to clear a card that is being erased, if it may still be on a surface.
    pub fn announce_erased(&mut self, card: &Card, now: Moment) {
        if card.shown_on.is_some() && !card.has_ended() {
            self.emit("card_over", now, json!({"card_id": card.id, "tokens": self.tokens()}));
        }
    }

    /// Forgets when the person was at their phone.
    pub fn erase_waking(&mut self) {
        self.state.waking = Default::default();
    }

    pub fn drop_mutes(&mut self, is_erased: impl Fn(&Mute) -> bool) {
        self.state.attention.drop_mutes(is_erased);
    }

    /// Makes a backup's working set safe to go on from. `replaced` is the state of the store that it replaces.
    ///
    /// Whatever was open in the backup may have been answered, run or refunded since, and must not be again.
    pub fn resume(&mut self, replaced: &State, now: Moment) {
        self.drop_actions_that_may_have_run(now);
        self.state.serials = self.state.serials.max(replaced.serials);
        self.state.chores.erasures = self.state.erasures().max(replaced.erasures()) + 1;
        self.state.ledger.resume(&replaced.ledger);
        self.state.clock.latest = self.state.clock.latest.max(replaced.clock.latest);
        self.note_budget(BudgetChange::Restore);
        for card in self.runs.keys().copied().collect::<Vec<CardId>>() {
            self.finish_action(card, Some("the store was restored before it had an outcome".into()), now);
        }
        for card in self.cards.values().filter(|card| card.answer_by.is_some()).cloned().collect::<Vec<Card>>() {
            self.time_out(card, now);
        }
        self.request_tick(now);
    }

    /// Their cards may have been shown and confirmed since. Only one that is still to come is sure not to have been.
    fn drop_actions_that_may_have_run(&mut self, now: Moment) {
        let is_past = |card: &&Card| card.delivery == Delivery::Scheduled && card.at <= now && card.action.is_some();
        for card in self.cards.values().filter(is_past).cloned().collect::<Vec<Card>>() {
            self.call_off(card, Failure::Expired, now);
        }
        let held = self.waiting.values().filter(|entry| entry.is_held() && entry.due_after(now).is_none());
        for serial in
            held.filter(|entry| entry.candidate.action.is_some()).map(|entry| entry.serial).collect::<Vec<_>>()
        {
            self.expire(serial);
        }
    }
}
