//! Urgent candidates that join their source's card, and the sources whose urgent cards are dismissed.

use std::collections::BTreeSet;

use super::{Arbiter, DecisionInputs};
use crate::policy::urgency::JOINING_MS;
use crate::trace::{Considered, Draft, Status, Tokens};
use crate::{CandidateState, Card, CardId, Change, Entry, Moment, Reason, Tap, TraceId};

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

    /// Adds each held urgent candidate to the card that its source raised in the last minute, if there is one.
    pub(super) fn join_urgent_cards(&mut self, now: Moment, inputs: &DecisionInputs) {
        let is_recent = |card: &&Card| card.takes_members() && (0..=JOINING_MS).contains(&(now - card.at));
        let recent: Vec<&Card> = self.cards.values().rev().filter(is_recent).collect();
        if recent.is_empty() || self.settings.shadow() {
            return;
        }
        let situation = self.situation(now, &self.state);
        let may_join =
            |entry: &&Entry| entry.is_held() && situation.may_join(entry) && !self.must_ask(&entry.agent, now);
        let card_for = |entry: &Entry| recent.iter().find(|card| card.origin() == entry.origin()).map(|card| card.id);
        let joins = self.waiting.values().filter(may_join).filter_map(|entry| Some((entry.serial, card_for(entry)?)));

        let joins: Vec<(i64, CardId)> = joins.collect();
        let joined = joins.into_iter().filter(|(serial, card)| self.join(*serial, *card, now, inputs));
        for card in joined.map(|(_, card)| card).collect::<BTreeSet<_>>() {
            let data = self.card_event(&self.cards[&card]);
            self.emit("card_updated", now, data);
        }
    }

    /// False if the candidate failed, by spoiling its trace.
    fn join(&mut self, serial: i64, card: CardId, now: Moment, inputs: &DecisionInputs) -> bool {
        let id = TraceId(self.state.serials.next(now));
        let (entry, situation) = (&self.waiting[&serial], self.situation(now, &self.state));
        let (surface, score) = (situation.surface(entry), situation.score_as(entry, true));
        let draft = Draft {
            id,
            now,
            zone: &self.zone,
            considered: &[Considered { entry, surface, score, status: Status::Chosen, reason: None, is_urgent: true }],
            omitted: 0,
            cards: &[],
            joins: Some(card),
            agents: inputs.agents,
            tokens: Tokens { before: self.tokens(), after: self.tokens(), ceiling: self.settings.ceiling() },
            bar: situation.bar,
            shadow: false,
            spent: inputs.turn.spent(None),
            worded: None,
        };
        match draft.seal() {
            Ok(trace) => self.journal.changes.push(Change::Trace(trace)),
            Err(trace) => {
                self.journal.changes.push(Change::Quarantine(trace));
                self.fail(serial, Reason::InvalidTrace);
                return false;
            }
        }

        let mut card = self.cards[&card].clone();
        let mut shown = self.private.of_card(&card).clone();
        if card.add_member(entry) {
            shown.add(&self.private.of_candidate(entry));
        }
        self.private.put_card(&card, shown);
        self.update_entry(serial, |entry| {
            let standing = &mut entry.standing;
            (standing.state, standing.reason) = (CandidateState::Shown, None);
            (standing.trace, standing.card) = (Some(id), Some(card.id));
        });
        self.put_card(card);
        true
    }
}
