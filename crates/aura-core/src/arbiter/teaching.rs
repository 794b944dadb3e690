//! Learning from the person, and the day's plan that follows from it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Arbiter;
use crate::policy::learning::{Background, Evidence, Labels, Learned, Sign, label_of};
use crate::policy::pacing::{self, Arrival, Expected};
use crate::policy::score;
use crate::policy::trust::{HELD_DIGEST, is_safety};
use crate::policy::urgency::Origin;
use crate::privacy::retention::Class;
use crate::{CandidateState, Card, CardId, Change, Entry, Invalid, Moment, require};

const MAX_UNANSWERED: usize = 24;

/// A card that has had no answer yet. That counts as evidence only on the next day.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Unanswered {
    card: CardId,
    at: Moment,
    agent: String,
    kind: String,
    value: f64,
    /// The names of the lessons of its source and tags.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    labels: BTreeSet<String>,
}

impl Arbiter {
    /// If today has no plan yet, the time from which `plan_day` wants the past candidates.
    pub fn plan_needs(&self, now: Moment) -> Option<Moment> {
        (self.pace.day != Some(self.state.ledger.day())).then_some(now + -pacing::HISTORY_MS)
    }

    /// Takes stock of what was learned, and prices today's tokens. It follows `turn_day`.
    pub fn plan_day(&mut self, arrivals: &[Arrival], now: Moment) {
        let today = self.zone.date(now);
        self.weigh_silence(now);
        self.state.urgent_dismissals.forget_old(now);
        let past: Vec<&Arrival> =
            arrivals.iter().filter(|one| pacing::is_history(one, now, today, &self.zone)).collect();
        let first = past.iter().map(|one| one.at).min().map_or(today, |at| self.zone.date(at));
        let habits = self.lessons.habits(self.pace.background.habits);
        self.pace.background = Background { as_of: now, habits, per_day: pacing::rates(&past, first, today) };
        self.lessons.reconsider(&self.pace.background);

        let mut expected = Expected::new(first, today);
        for Arrival { agent, kind, at, value, surface, priority, source, tags, matches } in past {
            let (surface, local) = (self.settings.surface_for(kind).unwrap_or(*surface), self.zone.local(*at));
            let is_barred = self.settings.quiet_span(local).is_some()
                || self.settings.rules.holding(kind, agent, matches, local).is_some();
            // No token need be kept for what has extra cards to fall back on.
            let is_urgent =
                self.settings.urgency.applies_to(Origin { agent, source: source.as_deref() }, kind, *priority);
            if surface.interrupts() && !is_safety(agent, kind) && !is_barred && !is_urgent {
                let labels = Labels { source: source.as_deref(), tags };
                let worth = value + self.lessons.terms(agent, kind, labels, *value).iter().sum::<f64>();
                let night = self.state.waking.usual_cost(local);
                expected.add(local.date(), local.time(), score::gain(worth, surface) - night);
            }
        }
        self.pace.set_prices(&expected);
        self.pace.day = Some(self.state.ledger.day());
        self.journal.changes.push(Change::Pace(self.pace.clone()));
    }

    pub fn learned(&self) -> Vec<Learned> {
        self.lessons.learned(&self.pace.background)
    }

    /// "You should have told me."
    pub fn note_missed(&mut self, entry: &Entry, now: Moment) -> Result<(), Invalid> {
        require!(
            entry.standing.state != CandidateState::Shown,
            "that candidate was shown; mark its card useful instead"
        );
        let seen = Evidence { about: entry.serial, at: now, value: entry.candidate.value(), sign: Sign::Missed };
        for name in (Labels { source: entry.candidate.source.as_deref(), tags: &entry.candidate.tags }).names() {
            self.teach(&entry.agent, &name, seen);
        }
        self.learn_from(&entry.agent, &entry.candidate.kind, seen);
        Ok(())
    }

    /// The serials of an agent's candidates that were missed.
    pub fn missed(&self, agent: &str) -> BTreeSet<i64> {
        self.lessons.missed(agent)
    }

    pub fn was_missed(&self, entry: &Entry) -> bool {
        let evidence = self.lessons.evidence(&entry.agent, &entry.candidate.kind);
        evidence.iter().any(|seen| seen.about == entry.serial && seen.sign == Sign::Missed)
    }

    pub fn note_edit(&mut self, card: &Card, now: Moment) {
        if card.reception().is_some() {
            self.learn(card, Sign::Edited, now);
        }
    }

    /// Forgets what was learned of one agent, one kind, both or all. Returns the agents and kinds that lost anything.
    pub fn reset_learning(&mut self, agent: Option<&str>, kind: Option<&str>) -> Vec<(String, String)> {
        let is_picked = |own_agent: &str, own_kind: &str| {
            agent.is_none_or(|agent| agent == own_agent) && kind.is_none_or(|kind| kind == own_kind)
        };
        self.state.unanswered.retain(|card| !is_picked(&card.agent, &card.kind));
        self.drop_plan();
        self.forget(|agent, kind, _| is_picked(agent, kind))
    }

    /// Forgets the answers of erased times that would give away a source or a tag.
    pub fn erase_labels(&mut self, is_erased: impl Fn(Moment) -> bool) {
        let is_picked = |name: &str, at| label_of(name).is_some() && is_erased(at);
        for card in &mut self.state.unanswered {
            card.labels.retain(|name| !is_picked(name, card.at));
        }
        self.forget(|_, name, seen| is_picked(name, seen.at));
    }

    /// Evidence is kept as long as the daily counters.
    pub fn purge_evidence(&mut self, now: Moment) {
        if let Some(cutoff) = self.settings.cutoff(Class::Counters, now) {
            self.forget(|_, _, seen| seen.at < cutoff);
        }
    }

    pub(crate) fn learn_from(&mut self, agent: &str, kind: &str, seen: Evidence) {
        self.teach(agent, kind, seen);
        self.lessons.reconsider(&self.pace.background);
    }

    /// The next decision makes another.
    pub(super) fn drop_plan(&mut self) {
        if self.pace.day.take().is_some() {
            self.journal.changes.push(Change::Pace(self.pace.clone()));
        }
    }

    /// Takes an answer to a card as evidence. An urgent card gives none: people dismiss an alarm that they have heeded.
    pub(super) fn learn(&mut self, card: &Card, sign: Sign, at: Moment) {
        self.stop_awaiting(card.id);
        if card.is_urgent() || card.kinds[0] == HELD_DIGEST {
            return;
        }
        let labels = labels_of(card);
        let labels = labels.iter().zip(card.values.first().into_iter().cycle());
        for (kind, value) in card.kinds.iter().zip(&card.values).chain(labels) {
            self.teach(&card.agent, kind, Evidence { about: card.id.0, at, value: *value, sign });
        }
        self.lessons.reconsider(&self.pace.background);
    }

    pub(super) fn await_answer(&mut self, card: &Card) {
        let unanswered = &mut self.state.unanswered;
        let (agent, kind) = (card.agent.clone(), card.kinds[0].clone());
        unanswered.drain(..unanswered.len().saturating_sub(MAX_UNANSWERED - 1));
        unanswered.extend(card.values.first().map(|&value| Unanswered {
            card: card.id,
            at: card.at,
            agent,
            kind,
            value,
            labels: labels_of(card),
        }));
    }

    /// The lack of an answer says nothing of a card that never reached the person.
    pub(super) fn unlearn(&mut self, card: &Card) {
        self.stop_awaiting(card.id);
        self.forget(|_, _, seen| seen.about == card.id.0);
    }

    fn forget(&mut self, is_picked: impl Fn(&str, &str, &Evidence) -> bool) -> Vec<(String, String)> {
        let forgotten = self.lessons.forget(is_picked);
        forgotten.iter().for_each(|(agent, kind)| self.store_lesson(agent, kind));
        if !forgotten.is_empty() {
            self.lessons.reconsider(&self.pace.background);
        }
        forgotten
    }

    pub(super) fn stop_awaiting(&mut self, card: CardId) {
        self.state.unanswered.retain(|own| own.card != card);
    }

    fn weigh_silence(&mut self, now: Moment) {
        let is_past = |card: &mut Unanswered| self.zone.date(card.at) != self.zone.date(now);
        let past: Vec<Unanswered> = self.state.unanswered.extract_if(.., is_past).collect();
        for Unanswered { card, at, agent, kind, value, labels } in past {
            for name in labels.iter().chain([&kind]) {
                self.teach(&agent, name, Evidence { about: card.0, at, value, sign: Sign::Unanswered });
            }
        }
    }

    fn teach(&mut self, agent: &str, kind: &str, seen: Evidence) {
        if self.lessons.add(agent, kind, seen) {
            self.store_lesson(agent, kind);
        }
    }

    fn store_lesson(&mut self, agent: &str, kind: &str) {
        let evidence = self.lessons.evidence(agent, kind).to_vec();
        self.journal.changes.push(Change::Lesson { agent: agent.to_owned(), kind: kind.to_owned(), evidence });
    }
}

fn labels_of(card: &Card) -> BTreeSet<String> {
    Labels { source: card.source.as_deref(), tags: &card.tags }.names()
}
