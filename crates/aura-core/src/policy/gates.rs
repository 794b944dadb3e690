//! The gates that a candidate must pass, in order.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::policy::learning::Lessons;
use crate::policy::pacing::next_slot;
use crate::policy::score::{self, Bar, Score};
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

impl Reason {
    /// A clause that can follow "because", as rationales and every view give it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Expired => "it was too late to matter",
            Self::UserRule => "one of your rules or snoozes says not to",
            Self::NotDue => "it is not due yet",
            Self::SilenceBudgetExhausted => "today's budget is spent",
            Self::DailyCap => "today's cap on cards is reached",
            Self::Dnd => "do-not-disturb or quiet hours are on",
            Self::Recovering => "you are still recovering",
            Self::Cooldown => "its kind was shown recently",
            Self::WindowCap => "a card was shown recently",
            Self::BelowThreshold => "it is not worth interrupting",
            Self::DeliberationTimeout => "deciding took too long",
            Self::InvalidTrace => "its trace was not valid",
            Self::DeliveryFailed => "it could not be delivered",
            Self::TooManyHeld => "too many others were waiting",
        }
    }
}

/// What a decision goes by, and does not change.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub settings: &'a Settings,
    pub lessons: &'a Lessons,
    pub pace: &'a Pace,
    pub zone: &'a Zone,
}

/// Everything that the gates and the score look at.
pub struct Situation<'a> {
    pub now: Moment,
    pub state: &'a State,
    pub policy: Policy<'a>,
    pub bar: Bar,
    local: DateTime,
}

impl<'a> Situation<'a> {
    pub fn new(now: Moment, state: &'a State, policy: Policy<'a>) -> Self {
        let mut situation = Self { now, state, policy, bar: Bar::default(), local: policy.zone.local(now) };
        let price = policy.pace.price(situation.local.time(), situation.cards_left());
        situation.bar = Bar::new(price, situation.tokens() == 1 && situation.room_under_cap() > 1);
        situation
    }

    pub fn surface(&self, entry: &Entry) -> Surface {
        self.policy.settings.surface_for(&entry.candidate.kind).unwrap_or(entry.candidate.surface)
    }

    pub fn score(&self, entry: &Entry) -> Score {
        self.score_as(entry, self.is_urgent(entry))
    }

    pub fn score_as(&self, entry: &Entry, is_urgent: bool) -> Score {
        score::of(entry, self, is_urgent)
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
        let (surface, zone) = (self.surface(entry), self.policy.zone);
        let due = entry.due_after(self.now);
        let (is_urgent, pays) = (self.is_urgent(entry), !entry.is_safety());
        // A card is not paid for now if its hour is one that would stop it.
        let when_due = due.filter(|due| zone.date(*due) == self.local.date()).map(|due| self.at(due));
        let at_either_time = |stops: &dyn Fn(&Self) -> bool| stops(self) || when_due.as_ref().is_some_and(stops);

        Some(match () {
            () if self.now > entry.expires_at() => Reason::Expired,
            () if at_either_time(&|then| {
                then.person_forbids(&entry.candidate.kind, &entry.agent, surface, is_urgent)
            }) =>
            {
                Reason::UserRule
            }
            () if due.is_some_and(|due| zone.date(due) > self.local.date()) => Reason::NotDue,
            () if !surface.interrupts() || is_urgent => return None,
            () if pays && self.tokens() == 0 => Reason::SilenceBudgetExhausted,
            () if pays && self.room_under_cap() == 0 => Reason::DailyCap,
            () if at_either_time(&|then| then.dnd_stops(surface, entry.is_safety())) => Reason::Dnd,
            () if self.waits_for(Reason::Recovering, entry) => Reason::Recovering,
            () if due.is_none() && self.waits_for(Reason::Cooldown, entry) => Reason::Cooldown,
            () if due.is_none() && self.waits_for(Reason::WindowCap, entry) => Reason::WindowCap,
            () if !self.bar.is_beaten_by(score()) => Reason::BelowThreshold,
            () => return None,
        })
    }

    /// Whether it claims urgency, and a token or an extra card is left for it. Past that it is an ordinary candidate.
    pub fn is_urgent(&self, entry: &Entry) -> bool {
        let (ledger, urgency) = (&self.state.ledger, &self.policy.settings.urgency);
        let has_share = || entry.origin().share().is_none_or(|name| ledger.urgent_of(name) < urgency.per_source());
        self.claims_urgency(entry) && (self.can_pay(entry) || (ledger.urgent() < urgency.per_day() && has_share()))
    }

    /// Whether its card would take a token, and there is one.
    pub fn can_pay(&self, entry: &Entry) -> bool {
        !entry.is_safety() && self.cards_left() > 0
    }

    /// Whether it could go on an urgent card that is already paid for.
    pub fn may_join(&self, entry: &Entry) -> bool {
        self.claims_urgency(entry)
            && self.now <= entry.expires_at()
            && entry.due_after(self.now).is_none()
            && entry.candidate.action.is_none()
            && !self.person_forbids(&entry.candidate.kind, &entry.agent, self.surface(entry), true)
    }

    /// When the passing of time alone may open the gate. None if it takes a signal, a tap or a setting.
    pub fn lifts_at(&self, reason: Reason, entry: &Entry) -> Option<Moment> {
        // Midnight brings new extra cards.
        let refill =
            (self.claims_urgency(entry) && !self.is_urgent(entry)).then(|| self.policy.zone.next_day(self.now));
        self.end_of(reason, entry).into_iter().chain(refill).min()
    }

    fn end_of(&self, reason: Reason, entry: &Entry) -> Option<Moment> {
        let (attention, Policy { settings, zone, .. }) = (&self.state.attention, self.policy);
        match reason {
            Reason::UserRule => match settings.rule(&entry.candidate.kind, &entry.agent, self.local) {
                Some(rule) => rule.span.end_after(self.now, zone),
                None => self
                    .snooze_end(&entry.candidate.kind, self.surface(entry), self.is_urgent(entry))
                    .or(entry.due_after(self.now)),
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
        let is_quiet = self.policy.settings.quiet_span(self.local).is_some();
        (self.state.attention.dnd() || is_quiet) && surface.interrupts() && !(safety && surface == Surface::Watch)
    }

    /// By a rule or a snooze.
    pub fn person_forbids(&self, kind: &str, agent: &str, surface: Surface, is_urgent: bool) -> bool {
        self.policy.settings.rule(kind, agent, self.local).is_some()
            || self.snooze_end(kind, surface, is_urgent).is_some()
    }

    fn claims_urgency(&self, entry: &Entry) -> bool {
        self.policy.settings.urgency.applies_to(entry.origin(), &entry.candidate.kind, entry.candidate.priority)
            && self.surface(entry).interrupts()
    }

    fn at(&self, then: Moment) -> Self {
        Self::new(then, self.state, self.policy)
    }

    fn tokens(&self) -> u32 {
        self.state.ledger.tokens(self.policy.settings.ceiling())
    }

    fn room_under_cap(&self) -> u32 {
        self.policy.settings.daily_cap().saturating_sub(self.state.ledger.charged())
    }

    fn snooze_end(&self, kind: &str, surface: Surface, is_urgent: bool) -> Option<Moment> {
        self.policy.settings.snoozed_until(kind, is_urgent).filter(|end| *end > self.now && surface.interrupts())
    }

    fn waits_for(&self, reason: Reason, entry: &Entry) -> bool {
        self.end_of(reason, entry).is_some_and(|end| end > self.now)
    }

    /// The first quarter of an hour in which the bar has fallen below the candidate, or else the next day's start.
    fn next_worth_it(&self, entry: &Entry) -> Moment {
        let midnight = self.policy.zone.next_day(self.now);
        let first = self.score(entry).has_hope().then(|| next_slot(self.now));
        std::iter::successors(first, |slot| Some(next_slot(*slot)))
            .take_while(|slot| *slot < midnight && *slot <= entry.expires_at())
            .map(|slot| self.at(slot))
            .find(|then| then.bar.is_beaten_by(then.score(entry)))
            .map_or(midnight, |then| then.now)
    }
}
