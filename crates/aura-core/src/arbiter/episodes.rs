//! Repeats of a topic, and its end.

use serde_json::json;

use super::{Admitted, Arbiter};
use crate::memory::Nodes;
use crate::trace::Failure;
use crate::types::card::{CardText, Delivery};
use crate::types::episode::AFTER_RESOLVING_MS;
use crate::{Candidate, CandidateState, Card, Entry, Episode, Listing, Moment, Outcome, Reason, Standing};

impl Arbiter {
    /// Folds `new` into the episode that `last` keeps, and `card` last told of.
    ///
    /// None if it competes after all: in an episode of its own, or because it is worse or a reminder is due.
    pub(super) fn fold_into(
        &mut self,
        last: Entry,
        card: Option<Card>,
        resolved_on_card: Option<Entry>,
        new: &mut Entry,
        private: &Option<CardText>,
    ) -> Option<Admitted> {
        let mut last = self.waiting.get(&last.serial).cloned().unwrap_or(last);
        let (at, goes_by_id) = (new.arrived_at, new.candidate.goes_by_id());
        let (mut episode, is_waiting) = (last.standing.episode?, last.is_held() && !self.has_expired(&last, at));
        let is_over = last.standing.resolved_at.is_some_and(|resolved| at - resolved >= AFTER_RESOLVING_MS);
        // To ask for consent to something else is a new question, whatever its title.
        if last.candidate.action != new.candidate.action
            || !(is_waiting || (!is_over && episode.reaches(at, goes_by_id)))
        {
            return None;
        }
        episode = episode.repeated(at, goes_by_id);
        let was_lost = card.as_ref().is_some_and(|card| card.delivery == Delivery::Failed);
        episode.told = episode.told.filter(|told| !was_lost && (told.card.is_some() || self.settings.shadow()));
        last.standing.episode = Some(episode);
        if let (Some(known), Some(own)) = (&mut last.standing.reworded, &mut new.standing.reworded) {
            known.share_titles(own);
        }
        let (repeat_of, trace, drew_on) = (last.id.clone(), last.standing.trace, new.standing.drew_on.clone());

        if is_waiting {
            let (held, latest) = (&last.candidate, (*new.candidate).clone());
            let value = Some(held.value().max(latest.value()));
            let priority = if held.priority.unwrap_or_default() > latest.priority.unwrap_or_default() {
                held.priority
            } else {
                latest.priority
            };
            let surface = if latest.surface.interrupts() { latest.surface } else { held.surface };
            let cuts_short = latest.value() < held.value() && new.expires_at(at) < last.expires_at(at);
            let expires = if cuts_short { held.expires } else { latest.expires };
            let candidate = Candidate { id: held.id.clone(), value, priority, surface, expires, ..latest };
            Nodes::extend(&mut last.standing.drew_on, drew_on.clone());
            self.replace_content(last, candidate, private.clone(), Some(at));
        } else {
            let level = self.situation(at, &self.state).level(new);
            let may_remind = !card.as_ref().is_some_and(Card::was_dismissed);
            if episode
                .told
                .is_none_or(|told| level.is_worse_than(told.level) || (may_remind && told.is_reminder_due(at)))
            {
                // The digest is to list a topic once.
                if last.standing.digest == Some(Listing::Owed) && !last.is_waiting() {
                    last.standing.repeat_of = Some(new.id.clone());
                    self.put_entry(last);
                }
                new.standing.episode = Some(episode);
                return None;
            }
            Nodes::extend(&mut last.standing.drew_on, drew_on.clone());
            last.standing.resolved_at = None;
            if let Some(card) = card {
                self.repeat_on_card(card, new, private, episode, resolved_on_card.is_some());
            }
            if let Some(mut shown) = resolved_on_card.filter(|shown| shown.serial != last.serial) {
                shown.standing.resolved_at = None;
                self.put_entry(shown);
            }
            self.put_entry(last);
        }

        // One that came with no id has no need of a row, since its caller is given the other's id.
        if new.candidate.id.is_some() {
            let (state, reason, repeat_of) = (CandidateState::Repeat, Some(Reason::Repeat), Some(repeat_of.clone()));
            let card = episode.told.and_then(|told| told.card).filter(|_| !is_waiting);
            let standing = Standing { state, reason, trace, card, repeat_of, drew_on, ..Standing::default() };
            self.put_entry(Entry { standing, ..new.clone() });
        }
        Some(Admitted { id: new.candidate.id.clone().unwrap_or_else(|| repeat_of.clone()), repeat_of: Some(repeat_of) })
    }

    /// Ends a candidate for good, whether it waits, is on `card`, or would be in the digest. False if it was over already.
    pub fn resolve(&mut self, entry: Entry, card: Option<Card>, now: Moment) -> bool {
        if entry.standing.resolved_at.is_some() {
            return false;
        }
        let mut entry = self.waiting.get(&entry.serial).cloned().unwrap_or(entry);
        if entry.is_waiting() {
            self.withdraw(&entry.agent, &entry.id, now);
            let standing = &mut entry.standing;
            (standing.state, standing.withdrawn_at, standing.card) = (CandidateState::Withdrawn, Some(now), None);
        } else if let Some(card) = card.filter(|_| entry.standing.state == CandidateState::Shown) {
            if card.is_unseen() && card.members() == 1 {
                entry.standing.episode = entry.standing.episode.map(|episode| Episode { told: None, ..episode });
            }
            self.resolve_on_card(card, now);
        }
        entry.standing.resolved_at = Some(now);
        self.put_entry(entry);
        true
    }

    /// A card for this topic alone takes the repeat's wording. A card that asks keeps the words that it asked in.
    fn repeat_on_card(
        &mut self,
        mut card: Card,
        new: &Entry,
        private: &Option<CardText>,
        episode: Episode,
        reopens: bool,
    ) {
        card.resolved = card.resolved.saturating_sub(reopens.into());
        if card.members() > 1 && !reopens {
            return;
        }
        if card.members() == 1 {
            card.repeats = Some(episode.repeats);
        }
        if card.members() == 1 && card.action.is_none() {
            (card.text, card.url) = (CardText::of(&new.candidate), new.candidate.url.clone().or(card.url));
            card.data.clone_from(&new.candidate.data);
            card.expires_at = card.expires_at.max(new.expires_at(new.arrived_at));
            self.private.put_card(&card, private.clone().unwrap_or_else(|| card.text.clone()));
        }
        if reopens {
            card.requeue(new.arrived_at);
        }
        self.announce_update(&card, new.arrived_at);
        self.put_card(card);
    }

    fn resolve_on_card(&mut self, mut card: Card, now: Moment) {
        card.resolved += 1;
        if !card.is_over() {
            self.announce_update(&card, now);
        } else if card.delivery != Delivery::Failed {
            if card.is_unseen() && card.members() == 1 {
                self.return_payment(&mut card);
                self.state.attention.forget(card.id);
                (card.storm, card.is_repaid) = (None, true);
            }
            if card.is_in_outbox() {
                card.delivery = Delivery::Lapsed;
            }
            if card.answer_by.is_some() {
                self.refuse(&mut card, Outcome::Failed, now);
                self.amend(&card, Some(Failure::Withdrawn), None, now);
            }
            // The person had no reason to tap it, so that they did not says nothing.
            self.stop_awaiting(card.id);
            self.emit("card_over", now, json!({"card_id": card.id, "tokens": self.tokens()}));
        }
        self.put_card(card);
    }

    /// Tells the host that a card has changed, unless the person has put it away.
    pub(super) fn announce_update(&mut self, card: &Card, now: Moment) {
        if !card.has_ended() {
            self.emit("card_updated", now, self.card_event(card));
        }
    }
}
