//! The gates that a candidate must pass, in order.

use std::cell::OnceCell;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::policy::learning::Lessons;
use crate::policy::night::{MORNING, is_night};
use crate::policy::pacing::next_slot;
use crate::policy::rule::Ruling;
use crate::policy::score::{self, Bar, Score};
use crate::types::episode::Level;
use crate::types::time::HOUR_MS;
use crate::{Entry, Moment, Pace, Priority, Settings, State, Surface, Zone};

/// Why a candidate is not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Expired,
    UserRule,
    NotDue,
    Night,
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
    /// It ends one as a repeat, and is in no trace either.
    Repeat,
}

impl Reason {
    /// A clause that can follow "because", as rationales and every view give it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Expired => "it was too late to matter",
            Self::UserRule => "one of your rules or snoozes says not to",
            Self::NotDue => "it is not due yet",
            Self::Night => "it waits for the morning",
            Self::Repeat => "it repeats an earlier one",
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
    morning: OnceCell<Option<Moment>>,
}

impl<'a> Situation<'a> {
    pub fn new(now: Moment, state: &'a State, policy: Policy<'a>) -> Self {
        let mut situation =
            Self { now, state, policy, bar: Bar::default(), local: policy.zone.local(now), morning: OnceCell::new() };
        let price = policy.pace.price(situation.local.time(), situation.cards_left());
        let is_last = situation.tokens() == 1 && situation.room_under_cap() > 1;
        situation.bar = Bar::new(price, is_last, state.waking.cost(now, situation.local));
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
            () if self.now > entry.expires_at(self.now) => Reason::Expired,
            () if at_either_time(&|then| then.person_holds(entry, surface, is_urgent)) => Reason::UserRule,
            () if due.is_some_and(|due| zone.date(due) > self.local.date()) => Reason::NotDue,
            () if surface.interrupts() && self.morning_for(entry).is_some() => Reason::Night,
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

    /// Whether it could go on a card that is already paid for. That costs nothing, so only the person's rules stop it.
    pub fn may_join(&self, entry: &Entry) -> bool {
        self.now <= entry.expires_at(self.now)
            && entry.due_after(self.now).is_none()
            && entry.candidate.action.is_none()
            && !self.person_holds(entry, self.surface(entry), true)
    }

    pub fn level(&self, entry: &Entry) -> Level {
        let stated = entry.candidate.priority.unwrap_or_default();
        Level {
            priority: if self.claims_urgency(entry) { Priority::Urgent } else { stated.min(Priority::High) },
            value: entry.candidate.value(),
            interrupts: self.surface(entry).interrupts(),
        }
    }

    /// Whether its default expiry stands still: the person is not to be disturbed, or it came at night and may yet win.
    pub fn pauses(&self, entry: &Entry) -> bool {
        let surface = self.surface(entry);
        let came_at_night = || is_night(self.policy.zone.local(entry.candidate.deliver_at.unwrap_or(entry.arrived_at)));
        entry.candidate.expires.is_none()
            && (self.dnd_stops(surface, entry.is_safety())
                || self.snooze_end(&entry.candidate.kind, surface, false).is_some()
                || self.morning_for(entry).is_some()
                || (surface.interrupts() && self.bar.is_night() && came_at_night() && self.score(entry).has_hope()))
    }

    /// Whether the person is taken to be asleep, and the candidate will still be good when they wake.
    pub fn can_wait_for_morning(&self, entry: &Entry) -> bool {
        let lasts = |expires: Moment| expires > self.policy.zone.next(MORNING, self.now);
        self.bar.is_night() && entry.candidate.expires.is_none_or(lasts)
    }

    /// When the passing of time alone may next start a paused expiry again.
    pub fn pause_ends_at(&self, entry: &Entry) -> Option<Moment> {
        let Policy { settings, zone, .. } = self.policy;
        let quiet = settings.quiet_span(self.local).and_then(|span| span.end_after(self.now, zone));
        let night = self.bar.is_night().then(|| zone.next(MORNING, self.now));
        let snooze = self.snooze_end(&entry.candidate.kind, self.surface(entry), false);
        let dnd = self.state.attention.dnd_end(self.now);
        [quiet, dnd, night, snooze, self.morning_for(entry)].into_iter().flatten().max()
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
            Reason::UserRule => match self.holding_rule(entry) {
                Some(ruling) => ruling.rule.span.end_after(self.now, zone),
                None => self
                    .snooze_end(&entry.candidate.kind, self.surface(entry), self.is_urgent(entry))
                    .or(entry.due_after(self.now)),
            },
            Reason::NotDue | Reason::SilenceBudgetExhausted | Reason::DailyCap => Some(zone.next_day(self.now)),
            Reason::Dnd if attention.dnd(self.now) => attention.dnd_end(self.now),
            Reason::Dnd => match settings.quiet_span(self.local) {
                Some(span) => span.end_after(self.now, zone),
                None => entry.due_after(self.now),
            },
            Reason::Night => self.morning_for(entry),
            Reason::Recovering => attention.recovery_end(),
            Reason::Cooldown => attention.cooldown_end(entry.family()),
            Reason::WindowCap => Some(attention.last_interruption()? + settings.window_ms()),
            Reason::BelowThreshold => Some(self.next_worth_it(entry)),
            _ => None,
        }
    }

    pub fn dnd_stops(&self, surface: Surface, safety: bool) -> bool {
        let is_quiet = self.policy.settings.quiet_span(self.local).is_some();
        (self.state.attention.dnd(self.now) || is_quiet)
            && surface.interrupts()
            && !(safety && surface == Surface::Watch)
    }

    /// The rule that holds it. One that goes by what it is about may be wrong, and so holds no alarm or safety card.
    pub fn holding_rule(&self, entry: &'a Entry) -> Option<Ruling<'a>> {
        let is_spared = || self.policy.settings.is_alarm(&entry.agent, &entry.candidate) || entry.is_safety();
        let matches = Some(entry.matches()).filter(|own| !own.is_empty() && !is_spared()).unwrap_or_default();
        self.policy.settings.rules.holding(&entry.candidate.kind, &entry.agent, matches, self.local)
    }

    /// The rule that says always to tell of it.
    pub fn wanting_rule(&self, entry: &'a Entry) -> Option<Ruling<'a>> {
        self.policy.settings.rules.wanting(&entry.candidate.kind, &entry.agent, entry.matches(), self.local)
    }

    /// The rule that a trace names beside a candidate that is `blocked`, or is not.
    pub fn ruling(&self, entry: &'a Entry, blocked: Option<Reason>) -> Option<Ruling<'a>> {
        match blocked {
            Some(Reason::UserRule) => {
                self.holding_rule(entry).or_else(|| self.at(entry.due_after(self.now)?).holding_rule(entry))
            }
            _ => self.wanting_rule(entry),
        }
    }

    fn person_holds(&self, entry: &Entry, surface: Surface, is_urgent: bool) -> bool {
        self.holding_rule(entry).is_some() || self.snooze_end(&entry.candidate.kind, surface, is_urgent).is_some()
    }

    /// By a snooze, or by a rule that has no subject.
    pub fn person_forbids(&self, kind: &str, agent: &str, surface: Surface, is_urgent: bool) -> bool {
        self.policy.settings.rules.holding(kind, agent, &[], self.local).is_some()
            || self.snooze_end(kind, surface, is_urgent).is_some()
    }

    pub fn claims_urgency(&self, entry: &Entry) -> bool {
        self.policy.settings.urgency.applies_to(entry.origin(), &entry.candidate.kind, entry.candidate.priority)
            && self.surface(entry).interrupts()
    }

    pub fn at(&self, then: Moment) -> Self {
        Self::new(then, self.state, self.policy)
    }

    /// When the morning comes, if it is still to and the candidate was left over for want of yesterday's tokens.
    fn morning_for(&self, entry: &Entry) -> Option<Moment> {
        let morning = (*self.morning.get_or_init(|| self.morning()))?;
        let wanted_token = [Reason::SilenceBudgetExhausted, Reason::DailyCap, Reason::BelowThreshold]
            .iter()
            .any(|reason| entry.standing.explained.contains(reason));
        let due_at = entry.candidate.deliver_at.unwrap_or(entry.arrived_at);
        (wanted_token && self.policy.zone.date(due_at) < self.local.date()).then_some(morning)
    }

    /// 07:00, or the end of tonight's quiet hours if that is sooner. None once that or the day's first unlock has come.
    fn morning(&self) -> Option<Moment> {
        let Policy { settings, zone, .. } = self.policy;
        let is_today = |at: &Moment| zone.date(*at) == self.local.date();
        if self.local.time() >= MORNING || self.state.waking.last_unlock().as_ref().is_some_and(is_today) {
            return None;
        }
        let seven = zone.next(MORNING, self.now);
        let hours = (1..=8).map(|before| seven + -before * HOUR_MS).filter(is_today);
        let quiet_end = hours.filter_map(|hour| settings.quiet_span(zone.local(hour))?.end_after(hour, zone)).max();
        Some(quiet_end.map_or(seven, |end| end.min(seven))).filter(|morning| *morning > self.now)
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
            .take_while(|slot| *slot < midnight && *slot <= entry.expires_at(*slot))
            .map(|slot| self.at(slot))
            .find(|then| then.bar.is_beaten_by(then.score(entry)))
            .map_or(midnight, |then| then.now)
    }
}
