//! The passing of time: the day's turn, every timer, and the next deadline.

use serde_json::json;

use super::{Arbiter, Clock};
use crate::policy::attention::MEMORY_MS;
use crate::policy::gates::Situation;
use crate::trace::Failure;
use crate::types::card::Delivery;
use crate::types::phase::{COOLDOWN_MS, Step};
use crate::types::time::{HOUR_MS, MINUTE_MS};
use crate::{Budget, BudgetChange, CandidateState, Card, CardId, Change, Entry, HOST, Moment, Phase, Reason, Run};

/// A clock that goes back further than this was wrong before, or is wrong now.
const REBASE_MS: i64 = 48 * HOUR_MS;
/// On how many further dates such a clock must be seen before it is taken to be the right one.
const DATES_TO_PROVE: u8 = 7;
/// A pause that goes on is noted again this often. One that was last noted much longer ago ended while no engine ran,
/// and its candidates are too old for a fresh expiry.
const PAUSE_NOTED_MS: i64 = 12 * HOUR_MS;
const STALE_PAUSE_MS: i64 = 48 * HOUR_MS;
const AGENT_RETRY_MS: i64 = 5 * MINUTE_MS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Deliver(CardId),
    Unanswered(CardId),
    Unstarted(CardId),
    Unreported(CardId),
    CandidateExpired(i64),
    CardExpired(CardId),
    Cooled(CardId),
    StormOver(CardId),
}

impl Timer {
    /// Whether it can make a candidate wait again, return a token or teach, any of which may pause an expiry.
    fn bears_on_pauses(self) -> bool {
        matches!(self, Self::Deliver(_) | Self::Unanswered(_) | Self::CardExpired(_))
    }
}

impl Clock {
    fn is_far_ahead_of(&self, now: Moment) -> bool {
        self.latest.is_some_and(|latest| latest - now > REBASE_MS)
    }
}

impl Arbiter {
    /// The budget that a decision at `now` would find.
    pub fn budget_at(&self, now: Moment) -> Option<Budget> {
        let (mut ledger, today) = (self.state.ledger.clone(), self.zone.date(now));
        if self.state.clock.is_far_ahead_of(now) {
            ledger.rebase(today);
        } else {
            ledger.roll(today);
        }
        ledger.budget(self.settings.ceiling())
    }

    /// Moves the budget's day. Every call that decides or taps begins here. Returns whether the clock has gone far back.
    pub fn turn_day(&mut self, now: Moment) -> bool {
        let (today, yesterday) = (self.zone.date(now), self.budget());
        let clock = &mut self.state.clock;
        let was_far_ahead = clock.is_far_ahead_of(now);
        (clock.last, clock.latest) = (Some(now), if was_far_ahead { Some(now) } else { clock.latest.max(Some(now)) });
        if was_far_ahead {
            self.state.ledger.rebase(today);
            self.note_budget(BudgetChange::Rebase);
            self.journal.changes.extend(yesterday.map(Change::DayEnded));
            self.drop_plan();
            self.request_tick(now);
        } else if let Some(change) = self.state.ledger.roll(today) {
            self.note_budget(change);
            if change == BudgetChange::Reset {
                self.journal.changes.extend(yesterday.map(Change::DayEnded));
                self.emit("budget_reset", now, json!({"tokens": self.tokens()}));
            } else {
                self.drop_plan();
            }
        }
        was_far_ahead
    }

    /// Lets those of the `expired` wait again whose time, by this clock, has not run out.
    pub fn revive(&mut self, expired: Vec<Entry>, now: Moment) {
        for mut entry in expired {
            let standing = &entry.standing;
            let is_over = standing.resolved_at.or(standing.withdrawn_at).is_some() || standing.repeat_of.is_some();
            if !is_over && entry.arrived_at <= now && now <= entry.expires_at(now) {
                let standing = &mut entry.standing;
                (standing.state, standing.trace, standing.reason) = (CandidateState::Held, None, None);
                (standing.digest, standing.explained) = (None, Default::default());
                self.put_entry(entry);
            }
        }
    }

    /// Brings the working set up to `now`, as a call that goes on to deliberate must.
    pub fn catch_up(&mut self, now: Moment) {
        self.review_future(now);
        self.read_subjects();
        self.fire_due(now, true);
    }

    /// Closes what has lapsed, and shows nothing.
    pub fn run_timers(&mut self, now: Moment) {
        self.fire_due(now, false);
    }

    fn fire_due(&mut self, now: Moment, may_deliver: bool) {
        self.state.attention.forget_before(now);
        self.pause_expiries(now);
        loop {
            let must_wait = |timer: &Timer| {
                let Timer::Deliver(id) = timer else { return false };
                now <= self.cards[id].expires_at && (!may_deliver || self.must_ask(&self.cards[id].agent, now))
            };
            let mut due: Vec<_> = self.timers().filter(|(at, timer)| *at <= now && !must_wait(timer)).collect();
            if due.is_empty() {
                return;
            }
            due.sort_unstable();
            for &(at, timer) in &due {
                self.fire(timer, at, now);
            }
            if due.iter().any(|(_, timer)| timer.bears_on_pauses()) {
                self.pause_expiries(now);
            }
        }
    }

    /// Stops the default expiries that must not run at `now`, and gives a fresh one to each that may run again.
    pub fn pause_expiries(&mut self, now: Moment) {
        let situation = self.situation(now, &self.state);
        let change = |entry: &Entry| {
            let expires_at = entry.expires_at(now);
            // No call may have come between the start of a pause and the expiry.
            let caught_at = (expires_at < now && situation.at(expires_at).pauses(entry)).then_some(expires_at);
            let seen_paused_at = entry.standing.renewed_at.filter(|_| entry.standing.is_paused).or(caught_at);
            let is_paused = (expires_at >= now || caught_at.is_some()) && situation.pauses(entry);
            let renewed_at = match seen_paused_at {
                None => is_paused.then_some(now)?,
                Some(at) if entry.standing.is_paused && is_paused && now - at < PAUSE_NOTED_MS => return None,
                Some(at) if is_stale(entry, &situation.at(at), now) => {
                    return entry.standing.is_paused.then_some((entry.serial, false, at));
                }
                Some(_) => now,
            };
            // A slow clock must not shorten its life.
            Some((entry.serial, is_paused, entry.standing.renewed_at.map_or(renewed_at, |at| at.max(renewed_at))))
        };
        let by_default = self.waiting.values().filter(|entry| entry.is_held() && entry.candidate.expires.is_none());
        for (serial, is_paused, at) in by_default.filter_map(change).collect::<Vec<_>>() {
            self.update_entry(serial, |entry| {
                (entry.standing.is_paused, entry.standing.renewed_at) = (is_paused, Some(at))
            });
        }
    }

    /// Whether a waiting candidate's time has run out by `now`, though no timer has yet said so.
    pub fn has_expired(&self, entry: &Entry, now: Moment) -> bool {
        let expires_at = entry.expires_at(now);
        let is_caught = || {
            let then = self.situation(expires_at, &self.state);
            then.pauses(entry) && !is_stale(entry, &then, now)
        };
        entry.is_waiting() && now > expires_at && !is_caught()
    }

    /// When time alone may release a held candidate, and when it expires unless its expiry stands still.
    pub fn outlook(&self, entry: &Entry, now: Moment) -> [Option<Moment>; 2] {
        let situation = self.situation(now, &self.state);
        let lifts_at = entry.standing.reason.and_then(|reason| situation.lifts_at(reason, entry));
        if situation.pauses(entry) {
            return [lifts_at.map(|at| situation.pause_ends_at(entry).map_or(at, |end| end.max(at))), None];
        }
        [lifts_at, Some(entry.expires_at(now))]
    }

    /// Makes a tick due at once, since the agents have something new to look at.
    pub fn request_tick(&mut self, now: Moment) {
        self.state.clock.tick_requested_at = Some(now);
        self.state.clock.asked.clear();
    }

    /// Notes that a tick has asked the agent, and when it wants the next.
    pub fn set_wake(&mut self, agent: &str, at: Option<Moment>) {
        self.state.clock.asked.insert(agent.to_owned());
        match at {
            Some(at) => self.state.wakes.insert(agent.to_owned(), at),
            None => self.state.wakes.remove(agent),
        };
    }

    /// Whether the agent has yet to see something that might make it withdraw a candidate.
    pub(super) fn must_ask(&self, agent: &str, now: Moment) -> bool {
        let is_overdue = self.state.wakes.get(agent).is_some_and(|at| *at <= now);
        agent != HOST && (is_overdue || self.tick_requested_for(agent).is_some())
    }

    fn tick_requested_for(&self, agent: &str) -> Option<Moment> {
        self.state.clock.tick_requested_at.filter(|_| !self.state.clock.asked.contains(agent))
    }

    /// An agent that failed could not ask for its next tick, and may have had something to say.
    pub fn retry_agent(&mut self, agent: &str, now: Moment) {
        let own = self.state.wakes.get(agent).copied().filter(|at| *at > now);
        self.set_wake(agent, Some(own.map_or(now + AGENT_RETRY_MS, |at| at.min(now + AGENT_RETRY_MS))));
    }

    /// When a tick next has work, for an engine that runs `agents`.
    pub fn next_deadline(&self, agents: &[String]) -> Option<Moment> {
        self.next_work(agents, true).into_iter().chain(self.next_digest()).min()
    }

    /// Before this time, a tick at `now` or later changes nothing unless an agent has news. None if any tick may.
    ///
    /// It is stricter than the next deadline, which leaves out what can wait: a held candidate's new reason, the timers
    /// that only tidy up, and the chores.
    pub fn idle_until(&self, agents: &[String], now: Moment) -> Option<Moment> {
        let is_at_rest = self.state.clock.last.is_some_and(|last| last <= now)
            && self.state.behind.is_none()
            && self.plan_needs(now).is_none()
            && self.runs.is_empty()
            && !self.waiting.values().any(Entry::is_held);
        if !is_at_rest {
            return None;
        }
        let timers = self.timers().map(|(at, _)| at);
        let forgotten = self.mutes().iter().map(|mute| mute.end + MEMORY_MS);
        timers.chain(forgotten).chain(self.next_deadline(agents)).chain(self.next_chore()).min().filter(|at| *at > now)
    }

    /// The next deadline without the digest and, unless `with_expiries`, without the expiries, which only tell the host.
    pub(super) fn next_work(&self, agents: &[String], with_expiries: bool) -> Option<Moment> {
        // What waits for an agent that runs elsewhere is no work for this engine.
        let is_here = |agent: &String| agent == HOST || agents.contains(agent);
        let timers = self.timers().filter_map(|(at, timer)| match timer {
            Timer::Deliver(id) if !is_here(&self.cards[&id].agent) => Some(self.cards[&id].expires_at + 1),
            // These only tidy up, and can wait for the next call.
            Timer::CardExpired(_) | Timer::Cooled(_) | Timer::StormOver(_) => None,
            Timer::CandidateExpired(_) => with_expiries.then_some(at),
            _ => Some(at),
        });
        let wakes =
            agents.iter().flat_map(|agent| [self.state.wakes.get(agent).copied(), self.tick_requested_for(agent)]);
        let unreturned = self.cards.values().filter(|card| card.delivery == Delivery::New).map(|card| card.at);
        let held = self.waiting.values().filter(|entry| entry.is_held() && is_here(&entry.agent));
        let last = self.state.clock.last.map(|last| self.situation(last, &self.state));
        timers
            .chain(wakes.flatten())
            .chain(unreturned)
            .chain(held.filter_map(|entry| match self.is_unread(entry) {
                true => Some(last.as_ref().map_or(entry.arrived_at, |last| last.now)),
                false => next_contest(entry, last.as_ref()),
            }))
            .min()
    }

    fn timers(&self) -> impl Iterator<Item = (Moment, Timer)> {
        let cards = self.cards.values().flat_map(|card| {
            [
                (card.delivery == Delivery::Scheduled).then_some((card.at, Timer::Deliver(card.id))),
                card.answer_by.map(|at| (at, Timer::Unanswered(card.id))),
                card.is_in_outbox().then_some((card.expires_at + 1, Timer::CardExpired(card.id))),
                (card.phase == Phase::Cooldown).then_some((card.at + COOLDOWN_MS, Timer::Cooled(card.id))),
                card.shown_on.and(card.storm.as_ref()).map(|storm| (storm.until + 1, Timer::StormOver(card.id))),
            ]
        });
        let runs = self.runs.values().map(|run| match run.must_report_by() {
            Some(by) => Some((by, Timer::Unreported(run.card))),
            None => Some((run.must_start_by()?, Timer::Unstarted(run.card))),
        });
        // One that no trace has explained yet meets the `expired` gate instead.
        let held = self.waiting.values().filter(|entry| entry.is_held() && entry.standing.trace.is_some());
        let held = held.filter(|entry| !entry.standing.is_paused);
        cards
            .chain(runs)
            .flatten()
            .chain(held.map(|entry| (entry.expires_at(entry.arrived_at) + 1, Timer::CandidateExpired(entry.serial))))
    }

    fn fire(&mut self, timer: Timer, at: Moment, now: Moment) {
        let card = |id| self.cards.get(&id).cloned();
        match timer {
            Timer::Deliver(id) if let Some(card) = card(id) => self.deliver(card, now),
            Timer::Unanswered(id) | Timer::CardExpired(id) if let Some(card) = card(id).filter(Card::is_unseen) => {
                self.undo(card, at)
            }
            Timer::Unanswered(id) if let Some(card) = card(id) => self.time_out(card, at),
            Timer::CardExpired(id) if let Some(card) = card(id).filter(Card::is_in_outbox) => {
                self.put_card(Card { delivery: Delivery::Lapsed, ..card })
            }
            Timer::Cooled(id) if let Some(mut card) = card(id) => {
                card.phase.follow(&[Step::Cooled]);
                self.put_card(card);
            }
            Timer::StormOver(id) if let Some(card) = card(id) => self.put_card(Card { storm: None, ..card }),
            Timer::Unstarted(id) => self.finish_action(id, Some("no handler took it in time".into()), at),
            Timer::Unreported(id) => self.finish_action(id, Some("its host never reported an outcome".into()), at),
            Timer::CandidateExpired(serial) => self.expire(serial),
            _ => {}
        }
    }

    pub(super) fn expire(&mut self, serial: i64) {
        self.update_entry(serial, |entry| {
            entry.standing.state = CandidateState::Expired;
            // One that was scheduled or not due never lost to anything, and only those with a reason are listed.
            let lost_by = entry.standing.reason.filter(|reason| *reason != Reason::NotDue);
            entry.standing.reason = lost_by.or(Some(Reason::Expired));
        });
    }

    /// Deals with what bears a time far ahead of `now`. Either clock may be the wrong one, so what waits is kept until
    /// this one has run for a week.
    fn review_future(&mut self, now: Moment) {
        let is_far_ahead = |at: Moment| at - now > REBASE_MS;
        let storms = self.cards.values().filter(|card| {
            card.delivery != Delivery::Scheduled && card.storm.as_ref().is_some_and(|storm| is_far_ahead(storm.until))
        });
        for card in storms.cloned().collect::<Vec<Card>>() {
            self.put_card(Card { storm: None, ..card });
        }
        self.state.digest_owed_since =
            self.state.digest_owed_since.map(|since| if is_far_ahead(since) { now } else { since });
        self.state.attention.pull_back_to(now);

        let has_future = self.cards.values().any(|card| is_far_ahead(card.at))
            || self.runs.values().any(|run| is_far_ahead(run.confirmed_at))
            || self.mutes().iter().any(|mute| is_far_ahead(mute.start))
            || self.held_in_future(now).next().is_some()
            || self.state.waking.lies_ahead(self.zone.local(now));
        self.state.behind = has_future.then(|| {
            let today = self.zone.date(now);
            match self.state.behind {
                Some((last, dates)) if last <= today => (today, dates.saturating_add(u8::from(last < today))),
                _ => (today, 0),
            }
        });
        if self.state.behind.take_if(|(_, dates)| *dates >= DATES_TO_PROVE).is_some() {
            self.abandon_future(now);
        }
    }

    fn held_in_future(&self, now: Moment) -> impl Iterator<Item = i64> {
        let held = self.waiting.values().filter(|entry| entry.is_held() && entry.standing.trace.is_some());
        held.filter(move |entry| entry.arrived_at.max(entry.standing.renewed_at.unwrap_or(now)) - now > REBASE_MS)
            .map(|entry| entry.serial)
    }

    /// Gives up what was decided while the clock was far ahead, which would otherwise wait for that time to come round.
    fn abandon_future(&mut self, now: Moment) {
        let is_far_ahead = |at: Moment| at - now > REBASE_MS;
        for card in self.cards.values().filter(|card| is_far_ahead(card.at)).cloned().collect::<Vec<Card>>() {
            if card.delivery == Delivery::Scheduled {
                self.call_off(Card { at: now, ..card }, Failure::Expired, now);
            } else {
                self.put_card(Card { at: now, expires_at: now, answer_by: card.answer_by.map(|_| now), ..card });
            }
        }
        let runs: Vec<Run> = self.runs.values().filter(|run| is_far_ahead(run.confirmed_at)).cloned().collect();
        for run in runs {
            self.put_run(Run { confirmed_at: now, ..run });
        }
        for serial in self.held_in_future(now).collect::<Vec<_>>() {
            self.expire(serial);
        }
        self.drop_mutes(|mute| is_far_ahead(mute.start));
        if self.state.waking.lies_ahead(self.zone.local(now)) {
            self.erase_waking();
        }
    }
}

/// Whether a pause that was seen `then` ended, for all that is known, too long ago for a fresh expiry.
fn is_stale(entry: &Entry, then: &Situation, now: Moment) -> bool {
    now - then.now > STALE_PAUSE_MS && then.pause_ends_at(entry).is_none_or(|end| now - end > STALE_PAUSE_MS)
}

/// When a held candidate may next pass the gates, judged as of the last call.
fn next_contest(entry: &Entry, last: Option<&Situation>) -> Option<Moment> {
    let Some(last) = last else { return Some(entry.arrived_at) };
    let blocked = last.blocks(entry).filter(|_| entry.standing.trace.is_some());
    let Some(reason) = blocked else { return Some(last.now) };
    let pause_end =
        entry.standing.is_paused.then(|| if last.pauses(entry) { last.pause_ends_at(entry) } else { Some(last.now) });
    // So that a host which ticks only at deadlines never lets a long pause look stale.
    let noting =
        entry.standing.renewed_at.filter(|_| entry.standing.is_paused).map(|at| at + STALE_PAUSE_MS + -PAUSE_NOTED_MS);
    last.lifts_at(reason, entry).into_iter().chain(pause_end.flatten()).chain(noting).min()
}
