//! The gates that a candidate must pass, in order.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::rule::Rule;
use crate::score::{self, Feedbacks, Score};
use crate::{Entry, Moment, Settings, State, Surface, Zone};

/// Why a candidate is not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Expired,
    UserRule,
    NotDue,
    SilenceBudgetExhausted,
    DailyCap,
    Dnd,
    Recovering,
    Cooldown,
    WindowCap,
    BelowThreshold,
    DeliberationTimeout,
    // The rest end a candidate as failed, and are in no trace.
    InvalidTrace,
    DeliveryFailed,
    TooManyHeld,
}

/// Everything that the gates and the score look at.
pub struct Situation<'a> {
    pub now: Moment,
    pub state: &'a State,
    pub feedback: &'a Feedbacks,
    settings: &'a Settings,
    zone: &'a Zone,
    local: DateTime,
}

impl<'a> Situation<'a> {
    pub fn new(now: Moment, state: &'a State, settings: &'a Settings, zone: &'a Zone, feedback: &'a Feedbacks) -> Self {
        Self { now, state, feedback, settings, zone, local: zone.local(now) }
    }

    pub fn surface(&self, entry: &Entry) -> Surface {
        self.settings.surface_for(&entry.candidate.kind).unwrap_or(entry.candidate.surface)
    }

    pub fn score(&self, entry: &Entry) -> Score {
        score::of(entry, self)
    }

    /// The first gate that stops the candidate.
    pub fn blocks(&self, entry: &Entry) -> Option<Reason> {
        let ledger = &self.state.ledger;
        let surface = self.surface(entry);
        let due = entry.due_after(self.now);
        let pays = !entry.is_safety();
        // A card is not paid for now if its hour is one that would stop it.
        let when_due = due.filter(|due| self.zone.date(*due) == self.local.date());
        let when_due = when_due.map(|due| Self { now: due, local: self.zone.local(due), ..*self });
        let at_either_time = |stops: &dyn Fn(&Self) -> bool| stops(self) || when_due.as_ref().is_some_and(stops);
        let is_ahead = |reason| self.lifts_at(reason, entry).is_some_and(|end| end > self.now);

        Some(match () {
            () if self.now > entry.expires_at() => Reason::Expired,
            () if at_either_time(&|then| then.rule_against(&entry.candidate.kind, &entry.agent).is_some()) => {
                Reason::UserRule
            }
            () if due.is_some_and(|due| self.zone.date(due) > self.local.date()) => Reason::NotDue,
            () if !surface.interrupts() => return None,
            () if pays && ledger.tokens(self.settings.ceiling()) == 0 => Reason::SilenceBudgetExhausted,
            () if pays && ledger.charged() >= self.settings.daily_cap() => Reason::DailyCap,
            () if at_either_time(&|then| then.dnd_stops(surface, entry.is_safety())) => Reason::Dnd,
            () if is_ahead(Reason::Recovering) => Reason::Recovering,
            () if due.is_none() && is_ahead(Reason::Cooldown) => Reason::Cooldown,
            () if due.is_none() && is_ahead(Reason::WindowCap) => Reason::WindowCap,
            () if self.score(entry).total() <= score::DO_NOTHING => Reason::BelowThreshold,
            () => return None,
        })
    }

    /// When the passing of time alone may open the gate. None if it takes a signal, a tap or a setting.
    pub fn lifts_at(&self, reason: Reason, entry: &Entry) -> Option<Moment> {
        let attention = &self.state.attention;
        match reason {
            Reason::UserRule => match self.rule_against(&entry.candidate.kind, &entry.agent) {
                Some(rule) => rule.lifts_after(self.now, self.zone),
                None => entry.due_after(self.now),
            },
            Reason::NotDue | Reason::SilenceBudgetExhausted | Reason::DailyCap => Some(self.zone.next_day(self.now)),
            Reason::Dnd if !attention.dnd() => match self.settings.quiet_hours()? {
                hours if hours.contains(self.local.time()) => Some(hours.end_after(self.now, self.zone)),
                _ => entry.due_after(self.now),
            },
            Reason::Recovering => attention.recovery_end(),
            Reason::Cooldown => attention.cooldown_end(entry.family()),
            Reason::WindowCap => Some(attention.last_interruption()? + self.settings.window_ms()),
            Reason::BelowThreshold => score::next_rise(entry, self),
            _ => None,
        }
    }

    pub fn dnd_stops(&self, surface: Surface, safety: bool) -> bool {
        let is_quiet = self.settings.quiet_hours().is_some_and(|hours| hours.contains(self.local.time()));
        (self.state.attention.dnd() || is_quiet) && surface.interrupts() && !(safety && surface == Surface::Watch)
    }

    pub fn rule_against(&self, kind: &str, agent: &str) -> Option<&Rule> {
        self.settings.rules().find(|rule| rule.matches(kind, agent, self.local))
    }
}
