//! The gates that a candidate must pass, in order.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::learning::Lessons;
use crate::pacing::next_slot;
use crate::score::{self, Bar, Score};
use crate::{Entry, Moment, Pace, Settings, State, Surface, Zone};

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

/// What a decision goes by, and does not change.
#[derive(Clone, Copy)]
pub struct Mind<'a> {
    pub settings: &'a Settings,
    pub lessons: &'a Lessons,
    pub pace: &'a Pace,
    pub zone: &'a Zone,
}

/// Everything that the gates and the score look at.
pub struct Situation<'a> {
    pub now: Moment,
    pub state: &'a State,
    pub mind: Mind<'a>,
    pub bar: Bar,
    local: DateTime,
}

impl<'a> Situation<'a> {
    pub fn new(now: Moment, state: &'a State, mind: Mind<'a>) -> Self {
        let mut situation = Self { now, state, mind, bar: Bar::default(), local: mind.zone.local(now) };
        let price = mind.pace.price(situation.local.time(), situation.cards_left());
        situation.bar = Bar::new(price, situation.tokens() == 1 && situation.room_under_cap() > 1);
        situation
    }

    pub fn surface(&self, entry: &Entry) -> Surface {
        self.mind.settings.surface_for(&entry.candidate.kind).unwrap_or(entry.candidate.surface)
    }

    pub fn score(&self, entry: &Entry) -> Score {
        score::of(entry, self)
    }

    /// How many more cards can be paid for today, barring refunds.
    pub fn cards_left(&self) -> u32 {
        self.tokens().min(self.room_under_cap())
    }

    /// The first gate that stops the candidate.
    pub fn blocks(&self, entry: &Entry) -> Option<Reason> {
        self.blocks_with(entry, || self.score(entry))
    }

    /// The same, for a caller that keeps the score. Only the last gate asks for it.
    pub fn blocks_with(&self, entry: &Entry, score: impl Fn() -> Score) -> Option<Reason> {
        let (surface, zone) = (self.surface(entry), self.mind.zone);
        let due = entry.due_after(self.now);
        let is_urgent = self.may_be_urgent(entry);
        let pays = !entry.is_safety() && !is_urgent;
        // A card is not paid for now if its hour is one that would stop it.
        let when_due = due.filter(|due| zone.date(*due) == self.local.date()).map(|due| self.at(due));
        let at_either_time = |stops: &dyn Fn(&Self) -> bool| stops(self) || when_due.as_ref().is_some_and(stops);

        Some(match () {
            () if self.now > entry.expires_at() => Reason::Expired,
            () if at_either_time(&|then| then.person_forbids(&entry.candidate.kind, &entry.agent, surface)) => {
                Reason::UserRule
            }
            () if due.is_some_and(|due| zone.date(due) > self.local.date()) => Reason::NotDue,
            () if !surface.interrupts() => return None,
            () if pays && self.tokens() == 0 => Reason::SilenceBudgetExhausted,
            () if pays && self.room_under_cap() == 0 => Reason::DailyCap,
            () if at_either_time(&|then| then.dnd_stops(surface, entry.is_safety())) => Reason::Dnd,
            () if self.waits_for(Reason::Recovering, entry) => Reason::Recovering,
            () if due.is_none() && self.waits_for(Reason::Cooldown, entry) => Reason::Cooldown,
            () if !is_urgent && self.window_stops(entry) => Reason::WindowCap,
            () if !self.bar.is_beaten_by(score()) => Reason::BelowThreshold,
            () => return None,
        })
    }

    /// Whether the person has marked its kind urgent, and has an extra card left for it.
    pub fn may_be_urgent(&self, entry: &Entry) -> bool {
        self.state.ledger.urgent() < self.mind.settings.urgent_allowance(&entry.candidate.kind)
    }

    /// Whether the budget, the cap or the window stands in its way, which only an urgent card gets past.
    pub fn takes_urgent_card(&self, entry: &Entry) -> bool {
        let lacks_token = !entry.is_safety() && self.cards_left() == 0;
        self.surface(entry).interrupts() && (lacks_token || self.window_stops(entry))
    }

    /// When the passing of time alone may open the gate. None if it takes a signal, a tap or a setting.
    pub fn lifts_at(&self, reason: Reason, entry: &Entry) -> Option<Moment> {
        let (attention, Mind { settings, zone, .. }) = (&self.state.attention, self.mind);
        match reason {
            Reason::UserRule => match settings.rule(&entry.candidate.kind, &entry.agent, self.local) {
                Some(rule) => rule.span.end_after(self.now, zone),
                None => self.snooze_end(&entry.candidate.kind, self.surface(entry)).or(entry.due_after(self.now)),
            },
            Reason::NotDue | Reason::SilenceBudgetExhausted | Reason::DailyCap => Some(zone.next_day(self.now)),
            Reason::Dnd if !attention.dnd() => match settings.quiet_span(self.local) {
                Some(span) => span.end_after(self.now, zone),
                None => entry.due_after(self.now),
            },
            Reason::Recovering => attention.recovery_end(),
            Reason::Cooldown => attention.cooldown_end(entry.family()),
            Reason::WindowCap => Some(attention.last_interruption()? + settings.window_ms()),
            Reason::BelowThreshold => Some(self.next_worth_it(entry)),
            _ => None,
        }
    }

    pub fn dnd_stops(&self, surface: Surface, safety: bool) -> bool {
        let is_quiet = self.mind.settings.quiet_span(self.local).is_some();
        (self.state.attention.dnd() || is_quiet) && surface.interrupts() && !(safety && surface == Surface::Watch)
    }

    /// By a rule or a snooze.
    pub fn person_forbids(&self, kind: &str, agent: &str, surface: Surface) -> bool {
        self.mind.settings.rule(kind, agent, self.local).is_some() || self.snooze_end(kind, surface).is_some()
    }

    fn at(&self, then: Moment) -> Self {
        Self::new(then, self.state, self.mind)
    }

    fn tokens(&self) -> u32 {
        self.state.ledger.tokens(self.mind.settings.ceiling())
    }

    fn room_under_cap(&self) -> u32 {
        self.mind.settings.daily_cap().saturating_sub(self.state.ledger.charged())
    }

    fn snooze_end(&self, kind: &str, surface: Surface) -> Option<Moment> {
        self.mind.settings.snoozed_until(kind).filter(|end| *end > self.now && surface.interrupts())
    }

    fn waits_for(&self, reason: Reason, entry: &Entry) -> bool {
        self.lifts_at(reason, entry).is_some_and(|end| end > self.now)
    }

    fn window_stops(&self, entry: &Entry) -> bool {
        entry.due_after(self.now).is_none() && self.waits_for(Reason::WindowCap, entry)
    }

    /// The first quarter of an hour in which the bar has fallen below the candidate, or else the next day's start.
    fn next_worth_it(&self, entry: &Entry) -> Moment {
        let midnight = self.mind.zone.next_day(self.now);
        let first = self.score(entry).has_hope().then(|| next_slot(self.now));
        std::iter::successors(first, |slot| Some(next_slot(*slot)))
            .take_while(|slot| *slot < midnight && *slot <= entry.expires_at())
            .map(|slot| self.at(slot))
            .find(|then| then.bar.is_beaten_by(then.score(entry)))
            .map_or(midnight, |then| then.now)
    }
}
