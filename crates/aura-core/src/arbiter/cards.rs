//! A card's way from being chosen to leaving the outbox.

use serde_json::{Value, json};

use super::Arbiter;
use super::joining::STORM_MS;
use crate::trace::{Amendment, Failure};
use crate::types::card::{CardText, Delivery, Storm};
use crate::types::phase::Step;
use crate::types::time::MINUTE_MS;
use crate::{BudgetChange, CandidateState, Card, CardId, CardView, Change, Invalid, Moment, Outcome, TraceId, require};

/// A card that has been paid for gets at least this long to be picked up.
const SHORTEST_LIFE_MS: i64 = MINUTE_MS;

impl Arbiter {
    pub fn open_card(&self, id: CardId) -> Option<&Card> {
        self.cards.get(&id)
    }

    pub fn open_cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.values()
    }

    /// The outbox, less what has expired by `now`.
    pub fn outbox(&self, now: Option<Moment>) -> Vec<CardView> {
        self.in_outbox(now).map(|card| card.view(&self.zone, &self.private)).collect()
    }

    /// The same for a host that is to show them, so that they no longer count as unseen.
    pub fn pending(&mut self, now: Option<Moment>) -> Vec<CardView> {
        let views = self.outbox(now);
        for card in self.in_outbox(now).filter(|card| card.is_unseen()).cloned().collect::<Vec<Card>>() {
            self.put_card(Card { listed: true, ..card });
        }
        views
    }

    fn in_outbox(&self, now: Option<Moment>) -> impl Iterator<Item = &Card> {
        let is_live =
            move |card: &Card| now.is_none_or(|now| now <= card.expires_at && card.answer_by.is_none_or(|by| now < by));
        self.cards.values().filter(move |card| card.is_in_outbox() && is_live(card))
    }

    /// Returns the wanted cards among those that no call has returned yet, each once.
    pub fn hand_over(&mut self, is_wanted: impl Fn(&Card) -> bool) -> Vec<CardView> {
        let new = self.cards.values().filter(|card| card.delivery == Delivery::New && is_wanted(card));
        let new: Vec<Card> = new.cloned().collect();
        let views = new.iter().map(|card| card.view(&self.zone, &self.private)).collect();
        for card in new {
            self.put_card(Card { delivery: Delivery::Returned, ..card });
        }
        views
    }

    pub fn ack(&mut self, card: Card) -> Result<(), Invalid> {
        require_shown(&card)?;
        if card.is_in_outbox() {
            self.put_card(Card { delivery: Delivery::Acknowledged, ..card });
        }
        Ok(())
    }

    /// A card that was tapped did reach the person, whatever the host says.
    pub fn delivery_failed(&mut self, card: Card, now: Moment) -> Result<(), Invalid> {
        require_shown(&card)?;
        if card.taps.is_empty() && card.delivery != Delivery::Failed {
            self.undo(card, now);
        }
        Ok(())
    }

    /// Takes back a card that was shown in vain.
    pub(super) fn undo(&mut self, mut card: Card, now: Moment) {
        self.state.attention.forget(card.id);
        self.unlearn(&card);
        self.owe_digest(now);
        self.journal.changes.push(Change::Undelivered(card.clone()));
        self.give_up(&mut card, Failure::DeliveryFailed, now);
        self.put_card(card);
    }

    /// Shows a card that was just chosen, or keeps it until it is due.
    pub(super) fn place(&mut self, card: Card, now: Moment) {
        let shown = self.shown_text(&card);
        for serial in self.members(&card) {
            if card.at <= now {
                self.mark_shown(serial, card.trace, Some(card.id), now);
                continue;
            }
            self.update_entry(serial, |entry| {
                let standing = &mut entry.standing;
                (standing.state, standing.reason) = (CandidateState::Scheduled, None);
                (standing.trace, standing.card) = (Some(card.trace), Some(card.id));
            });
        }
        if card.at > now { self.put_card(card) } else { self.show(card, shown, now) }
    }

    /// Ends a waiting candidate as shown on `card`, or with none as shadowed.
    pub(super) fn mark_shown(&mut self, serial: i64, trace: TraceId, card: Option<CardId>, now: Moment) {
        let level = self.situation(now, &self.state).level(&self.waiting[&serial]);
        self.update_entry(serial, |entry| {
            let standing = &mut entry.standing;
            standing.state = if card.is_some() { CandidateState::Shown } else { CandidateState::Shadowed };
            (standing.reason, standing.trace, standing.card) = (None, Some(trace), card);
            standing.episode.iter_mut().for_each(|episode| episode.tell(card, now, level));
        });
    }

    /// Ends the candidates of a card that shadow mode keeps from the person. The card itself is not stored.
    pub(super) fn shadow(&mut self, card: &Card, now: Moment) {
        if card.paid_on.is_some() {
            self.state.ledger.note_shadowed(card.is_extra);
        }
        let title = self.shown_text(card).title;
        for serial in self.members(card) {
            self.mark_shown(serial, card.trace, None, now);
        }
        let data = json!({
            "trace_id": card.trace,
            "kinds": card.kinds,
            "candidate_ids": card.candidate_ids,
            "surface": card.surface,
            "title": title,
            "tokens": self.tokens(),
        });
        self.emit("shadow", now, data);
    }

    /// A scheduled card has come due.
    pub(super) fn deliver(&mut self, card: Card, now: Moment) {
        let situation = self.situation(now, &self.state);
        let is_urgent = card.is_urgent() && !self.settings.urgency.is_barred(card.origin().name());
        let stops = [
            (now > card.expires_at, Failure::Expired),
            (
                card.kinds.iter().any(|kind| situation.person_forbids(kind, &card.agent, card.surface, is_urgent))
                    || self.members(&card).iter().any(|own| situation.holding_rule(&self.waiting[own]).is_some()),
                Failure::UserRule,
            ),
            (!is_urgent && situation.dnd_stops(card.surface, card.safety), Failure::Dnd),
            (self.settings.shadow(), Failure::Shadow),
        ];
        if let Some((_, failure)) = stops.into_iter().find(|(applies, _)| *applies) {
            return self.call_off(card, failure, now);
        }
        if card.surface.interrupts() {
            self.state.attention.interrupt(&card, now, false);
        }
        if card.first_outcome() != card.outcome {
            self.amend(&Card { outcome: card.first_outcome(), ..card.clone() }, None, None, now);
        }
        let storm = card.storm.clone().map(|storm| Storm { until: now + STORM_MS, ..storm });
        self.place(Card { at: now, storm, ..card }, now);
    }

    /// Drops a scheduled card and returns its token. Its candidates are held again, and compete while they last.
    pub(super) fn call_off(&mut self, mut card: Card, failure: Failure, now: Moment) {
        for serial in self.members(&card) {
            self.update_entry(serial, |entry| {
                let standing = &mut entry.standing;
                (standing.state, standing.card) = (CandidateState::Held, None);
                standing.explained.clear();
            });
        }
        self.give_up(&mut card, failure, now);
        self.put_card(card);
    }

    fn show(&mut self, mut card: Card, shown: CardText, now: Moment) {
        (card.delivery, card.outcome) = (Delivery::New, card.first_outcome());
        (card.shown_on, card.expires_at) = (Some(self.state.ledger.day()), card.expires_at.max(now + SHORTEST_LIFE_MS));
        let answer_by = card.confirm_required.then(|| now + self.settings.confirm_timeout_ms());
        (card.answer_by, card.expires_at) = (answer_by, card.expires_at.max(answer_by.unwrap_or(now)));
        self.private.put_card(&card, shown);
        self.emit("card", now, self.card_event(&card));
        if card.interrupts() && !card.is_urgent() {
            self.await_answer(&card);
        }
        if card.confirm_required {
            card.phase.follow(&[Step::Ask]);
        } else {
            card.phase.follow(&[Step::Proceed]);
            self.execute(&mut card, now);
        }
        self.put_card(card);
    }

    /// What the host is told of a card that is new or has changed.
    pub(super) fn card_event(&self, card: &Card) -> Value {
        let view = card.view(&self.zone, &self.private);
        json!({
            "card_id": view.id,
            "trace_id": view.trace_id,
            "kinds": view.kinds,
            "candidate_ids": view.candidate_ids,
            "surface": view.surface,
            "title": view.title,
            "body": view.body,
            "data": view.data,
            "confirm_required": view.confirm_required,
            "urgent": view.urgent,
            "source": view.source,
            "topic": view.topic,
            "url": view.url,
            "count": view.count,
            "confirm_label": view.confirm_label,
            "tokens": self.tokens(),
        })
    }

    /// The card's wording with the private text of its candidates, which must still be waiting.
    fn shown_text(&self, card: &Card) -> CardText {
        let mut texts = self.members(card).into_iter().map(|serial| self.private.of_candidate(&self.waiting[&serial]));
        let mut shown = texts.next().unwrap_or_else(|| card.text.clone());
        texts.for_each(|text| shown.add(&text));
        shown
    }

    /// Gives back the token or the extra card that it took, if that was today.
    pub(super) fn return_payment(&mut self, card: &mut Card) {
        let was_paid_today = card.paid_on.take() == Some(self.state.ledger.day());
        if was_paid_today && card.is_extra {
            self.state.ledger.cancel_urgent(card.origin().share());
        } else if was_paid_today {
            self.state.ledger.cancel();
            self.note_budget(BudgetChange::Refund);
        }
    }

    /// Ends a card that never reached the person.
    fn give_up(&mut self, card: &mut Card, failure: Failure, now: Moment) {
        self.return_payment(card);
        if card.phase.take(Step::Abandon) {
            card.phase.follow(&[Step::Logged]);
        }
        (card.delivery, card.outcome, card.answer_by) = (Delivery::Failed, Outcome::Failed, None);
        card.storm = None;
        self.amend(card, Some(failure), None, now);
    }

    /// Brings the card's trace in line with its outcome.
    pub(super) fn amend(&mut self, card: &Card, failure: Option<Failure>, tap_lat_ms: Option<i64>, now: Moment) {
        let (id, leads, outcome) = (card.trace, card.owns_trace, card.outcome);
        let amendment = Amendment { id, card: card.id, leads, at: now, outcome, failure, tap_lat_ms };
        self.journal.changes.push(Change::Amend(amendment));
    }

    fn members(&self, card: &Card) -> Vec<i64> {
        card.candidate_ids.iter().filter_map(|id| Some(self.find_waiting(&card.agent, id)?.serial)).collect()
    }
}

pub(super) fn require_shown(card: &Card) -> Result<(), Invalid> {
    require!(card.shown_on.is_some(), "the card {} has not been shown", card.id);
    Ok(())
}
