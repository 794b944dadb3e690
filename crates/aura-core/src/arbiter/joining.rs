//! Candidates that join a card which is already shown: a storm's, and one source's urgent ones.

use std::collections::BTreeMap;

use super::{Arbiter, DecisionInputs};
use crate::policy::gates::Situation;
use crate::policy::score::Bar;
use crate::policy::urgency::JOINING_MS;
use crate::trace::{Considered, Draft, Status, Tokens};
use crate::types::card::{MAX_NAMED, Storm};
use crate::types::time::MINUTE_MS;
use crate::{Card, CardId, Change, Entry, Moment, Reason, TraceId};

/// A group's candidates join its card for this long after the last that did.
pub(super) const STORM_MS: i64 = 30 * MINUTE_MS;
const RAGING_MEMBERS: u32 = 3;

/// What lets more of their group join the card of `members`. None if they have no group, or the card acts.
pub(super) fn storm_of(members: &[&Entry], situation: &Situation) -> Option<Storm> {
    let group = members[0].candidate.group.clone().filter(|_| members[0].candidate.action.is_none())?;
    let level = members.iter().map(|member| situation.level(member)).reduce(|one, other| one.max(other))?;
    Some(Storm { group, until: situation.now + STORM_MS, level })
}

/// Whether a held candidate goes on this card, which has been shown or is about to be.
pub(super) fn joins(entry: &Entry, card: &Card, situation: &Situation) -> bool {
    // Joining makes no sound. So once the person is done with a card, another alarm rings, unless they pour in.
    let is_put_away = !card.taps.is_empty() || card.is_over();
    let is_raging =
        |storm: &Storm| card.members() >= RAGING_MEMBERS && situation.now + STORM_MS - storm.until <= JOINING_MS;
    let is_of_storm = card.storm.as_ref().is_some_and(|storm| {
        (&entry.agent, entry.candidate.group.as_ref()) == (&card.agent, Some(&storm.group))
            && situation.now <= storm.until
            && entry.is_safety() == card.safety
            && !situation.level(entry).is_worse_than(storm.level)
            && !(is_put_away && !is_raging(storm) && situation.is_urgent(entry))
    });
    let is_urgent_too = || {
        card.takes_urgent_members()
            && (0..=JOINING_MS).contains(&(situation.now - card.at))
            && card.origin() == entry.origin()
            && situation.claims_urgency(entry)
    };
    (is_of_storm || is_urgent_too()) && situation.may_join(entry)
}

impl Arbiter {
    /// Adds each held candidate to the latest card that it belongs on, if there is one.
    pub(super) fn join_cards(&mut self, now: Moment, inputs: &DecisionInputs) {
        let is_open = |card: &&Card| card.shown_on.is_some() && (card.storm.is_some() || card.takes_urgent_members());
        let open: Vec<&Card> = self.cards.values().rev().filter(is_open).collect();
        if open.is_empty() || self.settings.shadow() {
            return;
        }
        let (situation, mut joining) = (self.situation(now, &self.state), BTreeMap::<CardId, Vec<i64>>::new());
        for entry in self.waiting.values().filter(|entry| entry.is_held() && !self.must_ask(&entry.agent, now)) {
            if let Some(card) = open.iter().find(|card| joins(entry, card, &situation)) {
                joining.entry(card.id).or_default().push(entry.serial);
            }
        }
        for (card, serials) in joining {
            if self.join(&serials, card, now, inputs) {
                self.announce_update(&self.cards[&card].clone(), now);
            }
        }
    }

    /// Adds candidates under one trace. False if all of them failed, by spoiling it.
    fn join(&mut self, serials: &[i64], card: CardId, now: Moment, inputs: &DecisionInputs) -> bool {
        let id = TraceId(self.state.serials.next(now));
        let (situation, mut card) = (self.situation(now, &self.state), self.cards[&card].clone());
        let row = |serial: &i64| {
            let entry = &self.waiting[serial];
            let is_urgent = card.is_urgent && situation.claims_urgency(entry);
            let score = situation.score_as(entry, is_urgent).riding(Bar::default());
            Considered {
                entry,
                surface: situation.surface(entry),
                score,
                status: Status::Chosen,
                reason: None,
                is_urgent,
                ruling: None,
            }
        };
        let mut rows: Vec<Considered> = serials.iter().take(MAX_NAMED).map(row).collect();
        rows.sort_by_key(|row| -row.score.rank());
        let draft = Draft {
            id,
            now,
            zone: &self.zone,
            considered: &rows,
            omitted: serials.len() - rows.len(),
            cards: &[],
            joins: Some(card.id),
            agents: inputs.agents,
            tokens: Tokens { before: self.tokens(), after: self.tokens(), ceiling: self.settings.ceiling() },
            bar: Bar::default(),
            shadow: false,
            spent: inputs.turn.spent(None),
            worded: None,
        };
        match (draft.seal(), serials) {
            (Ok(trace), _) => self.journal.changes.push(Change::Trace(trace)),
            (Err(trace), [culprit]) => {
                self.journal.changes.push(Change::Quarantine(trace));
                self.fail(*culprit, Reason::InvalidTrace);
                return false;
            }
            (Err(_), _) => return serials.chunks(1).filter(|one| self.join(one, card.id, now, inputs)).count() > 0,
        }

        if card.is_over() {
            card.requeue(now);
        }
        let mut shown = self.private.of_card(&card).clone();
        for &serial in serials {
            let entry = &self.waiting[&serial];
            if card.add_member(entry) {
                shown.add(&self.private.of_candidate(entry));
            }
            if let Some(storm) =
                card.storm.as_mut().filter(|storm| entry.candidate.group.as_ref() == Some(&storm.group))
            {
                storm.until = now + STORM_MS;
            }
            if !card.taps.is_empty() {
                self.update_entry(serial, |entry| entry.standing.joined_dismissed = true);
            }
            self.mark_shown(serial, id, Some(card.id), now);
        }
        self.private.put_card(&card, shown);
        self.put_card(card);
        true
    }
}
